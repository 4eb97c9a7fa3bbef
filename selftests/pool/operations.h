/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Pools of kthreads, and probes that are operations. */
#ifndef SELFTESTS_OPERATIONS_H
#define SELFTESTS_OPERATIONS_H

#include <kpool-ops.h>

#include "suite.h"

static inline struct kpool *kthreads(unsigned int core, unsigned int max, unsigned int queue)
{
	struct kpool_config config = sized(core, max, queue);

	config.workers = KPOOL_WORKERS_KTHREAD;
	return create(&config);
}

static inline struct probe *nap(int64_t ns)
{
	struct probe *task = probe();

	kpool_prep_sleep(&task->task, ns);
	return task;
}

static inline struct probe *hold_a_worker(struct kpool *pool)
{
	uint64_t running = stats(pool).running;
	struct probe *task = give(pool, nap(HOUR));

	AWAIT_STAT(pool, running, running + 1);
	return task;
}

#endif
