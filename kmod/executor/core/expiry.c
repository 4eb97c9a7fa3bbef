// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Tasks that have waited too long: queue timeouts and deadlines. */
#include "internal.h"

static s64 expiry_after(struct executor *ex, const struct kpool_task *task, s64 timeout)
{
	return time_limit(max(task->priv.queued_at, ex->timed_since), timeout);
}

/* A trigger promises a run, so only the task's own limits can end it unrun. */
static s64 pool_expiry(struct executor *ex, const struct kpool_task *task)
{
	if (task->priv.marks & TASK_TRIGGERED)
		return KPOOL_FOREVER;
	return expiry_after(ex, task, pool_queue_timeout(ex, task));
}

static s64 own_expiry(const struct kpool_task *task)
{
	return min(time_limit(task->priv.queued_at, task_queue_timeout(task)), task_deadline(task));
}

static s64 expiry(struct executor *ex, const struct kpool_task *task)
{
	return min(own_expiry(task), pool_expiry(ex, task));
}

/* The queue is in order of age, so there the pool's timeout needs no timer for each task. */
void expiry_watch(struct executor *ex, struct kpool_task *task)
{
	s64 when = task->priv.place == TASK_QUEUED ? own_expiry(task) : expiry(ex, task);

	if (when == KPOOL_FOREVER)
		return;
	task->priv.marks |= TASK_EXPIRES;
	ex->nr_expiring++;
	heap_add(&ex->timers, &task->priv.timer, when);
}

void expiry_unwatch(struct executor *ex, struct kpool_task *task)
{
	if (!(task->priv.marks & TASK_EXPIRES))
		return;
	task->priv.marks &= ~TASK_EXPIRES;
	ex->nr_expiring--;
	heap_remove(&ex->timers, &task->priv.timer);
}

/* Ends @task if its time is up. The tick does the same, but it may be late. */
bool task_expires(struct executor *ex, struct kpool_task *task)
{
	assert_locked(ex);
	if (time_until(expiry(ex, task)))
		return false;

	task_drop(ex, task, -ETIMEDOUT, &ex->stats.expired);
	return true;
}

/* Its timer has fired, but the pool's timeout may have been raised since that was set. */
void expiry_check(struct executor *ex, struct kpool_task *task)
{
	if (task_expires(ex, task))
		return;
	expiry_unwatch(ex, task);
	expiry_watch(ex, task);
}

/*
 * The pool's timeout watches two queued tasks: the oldest, and the oldest that it has not
 * spared. Returns when the first of them, @next, is due to be ended or spared.
 */
static s64 next_in_queue(struct executor *ex, struct kpool_task **next)
{
	s64 timeout = ex->config.queue_timeout_ns;
	struct kpool_task *unspared;

	*next = timeout ? queue_oldest(ex) : NULL;
	if (!*next)
		return KPOOL_FOREVER;

	unspared = queue_oldest_unspared(ex);
	if (!unspared || pool_expiry(ex, *next) <= expiry_after(ex, unspared, timeout))
		return pool_expiry(ex, *next);
	*next = unspared;
	return expiry_after(ex, unspared, timeout);
}

s64 expiry_of_queue(struct executor *ex)
{
	struct kpool_task *next;

	return next_in_queue(ex, &next);
}

/* Returns false if no queued task's time has come. */
bool expiry_check_queue(struct executor *ex, s64 now)
{
	struct kpool_task *next;

	if (next_in_queue(ex, &next) > now || !next)
		return false;
	if (!task_expires(ex, next))
		queue_spare(ex, next);
	return true;
}

/* Will a tick come before any task that is queued from now on can expire? */
bool expiry_is_watched(struct executor *ex)
{
	s64 timeout = ex->config.queue_timeout_ns;

	return !timeout || ex->armed <= deadline_after(timeout);
}
