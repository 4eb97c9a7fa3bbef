// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A slow done holds up its worker, and so in the end the submitters. But an operation's
 * done is called in its program, while the kthread goes on. So each result that waits for
 * the program takes one of the pool's places, be that a worker's or one in the queue.
 * It does so only for that program's own tasks, since one that is stopped collects nothing.
 * Such a task's call.arg points to its program's count of results that wait.
 */
#include "internal.h"

static s64 places_left(struct executor *ex, u64 uncollected)
{
	s64 used = uncollected + nr_ready(ex) + nr_parked(ex) + ex->nr_busy;

	if (!uncollected || ex->config.queue_capacity == KPOOL_UNBOUNDED)
		return KPOOL_FOREVER / 2;
	return (s64)ex->config.queue_capacity + ex->config.max_size + nr_reporting(ex) - used;
}

/* How many more tasks the owner of @task may have. With NULL, what every owner may. */
s64 owner_room(struct executor *ex, const struct kpool_task *task)
{
	assert_locked(ex);
	if (!task)
		return places_left(ex, ex->stats.uncollected);
	return places_left(ex, task->priv.marks & TASK_OWNER_COLLECTS ?
				       *(u64 *)task->priv.call.arg :
				       0);
}

/* The result of @task begins (1) or ceases (-1) to wait for its owner. Needs neither lock. */
void exec_count_uncollected(struct executor *ex, const struct kpool_task *task, int change)
{
	if (!(task->priv.marks & TASK_OWNER_COLLECTS))
		return;

	exec_lock(ex);
	*(u64 *)task->priv.call.arg += change;
	ex->stats.uncollected += change;
	exec_unlock(ex);
}
