/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The private side of a task.
 *
 * held is set from submit until just before the task's last callback, and
 * belongs to whoever calls those. waits_in is the executor in whose lists the
 * task lies, or NULL; it changes under that executor's locks, and only while it
 * names an executor may that executor read the other members of a task that a
 * third party points at.
 */
#ifndef KPOOL_CORE_TASK_H
#define KPOOL_CORE_TASK_H

#include "port.h"

#define TASK_PRIORITY_MASK 3U
#define TASK_HAS_TIMEOUTS (1U << 2)
#define TASK_MUST_END (1U << 3) /* its owner cannot take it back: it needs its done */

enum task_place {
	TASK_QUEUED,
	TASK_DELAYED,
	TASK_ENDING, /* has its result and waits for a thread to call its done */
};

#define task_of(entry) container_of(entry, struct kpool_task, priv.link)

static inline struct kpool_task *first_task(const struct list_head *list)
{
	return list_empty(list) ? NULL : task_of(list->next);
}

static inline bool task_is_periodic(const struct kpool_task *task)
{
	return task->priv.schedule > KPOOL_AFTER_DELAY;
}

/* Only plain tasks take the paths that hold a single lock. */
static inline bool task_is_plain(const struct kpool_task *task)
{
	return !(task->priv.schedule |
		 (task->priv.flags & (TASK_PRIORITY_MASK | TASK_HAS_TIMEOUTS)));
}

static inline enum kpool_priority task_priority(const struct kpool_task *task)
{
	return task->priv.flags & TASK_PRIORITY_MASK;
}

static inline s64 task_queue_timeout(const struct kpool_task *task)
{
	return task->priv.flags & TASK_HAS_TIMEOUTS ? task->priv.queue_timeout : 0;
}

static inline s64 task_run_timeout(const struct kpool_task *task)
{
	return task->priv.flags & TASK_HAS_TIMEOUTS ? task->priv.run_timeout : 0;
}

static inline bool task_hold(struct kpool_task *task)
{
	return cmpxchg(&task->priv.held, 0, 1) == 0;
}

static inline void task_release(struct kpool_task *task)
{
	/* Pairs with task_hold(): the next submit sees all that this one wrote. */
	smp_store_release(&task->priv.held, 0);
}

/* When a task is to run. */
struct timing {
	enum kpool_schedule schedule;
	s64 delay;
	s64 period;
};

int task_set_timing(struct kpool_task *task, const struct timing *timing);

#endif
