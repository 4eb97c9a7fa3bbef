/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A silent task has nobody to tell that it was dropped. Its creator has allowed for the settings
 * that it chose itself, but not for an outsider's: those drop only the other tasks.
 */
#ifndef KPOOL_SETTINGS_CONSENT_H
#define KPOOL_SETTINGS_CONSENT_H

#include "config.h"
#include "executor/core/executor.h"

static inline bool task_is_silent(const struct kpool_task *task)
{
	return !task->done || (task->priv.flags & TASK_SILENT);
}

/* Whether the setting @key, as it is now, may end @task unrun. Needs either lock. */
static inline bool task_may_drop(const struct executor *ex, const struct kpool_task *task,
				 enum kpool_key key)
{
	return !task_is_silent(task) || config_get(&ex->config, key) == ex->intended.value[key];
}

/* The pool's queue timeout as it applies to @task, or 0. Needs either lock. */
static inline s64 pool_queue_timeout(const struct executor *ex, const struct kpool_task *task)
{
	s64 timeout = ex->config.queue_timeout_ns;
	s64 intended = ex->intended.value[KPOOL_KEY_QUEUE_TIMEOUT];

	if (!timeout || !task_is_silent(task))
		return timeout;
	return intended ? max(timeout, intended) : 0;
}

#endif
