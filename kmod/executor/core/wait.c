// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Threads that wait for a pool, and when they wake. */
#include "internal.h"

static bool wait_is_over(struct executor *ex, const struct waiter *waiter)
{
	switch (waiter->what) {
	case KPOOL_WAIT_IDLE:
		return is_idle(ex);
	case KPOOL_WAIT_TASK:
		return !task_is_sealed(ex, waiter->task);
	default:
		return !ex->nr_spare;
	}
}

static void wake(struct waiter *waiter)
{
	waiter->woken = true;
	thread_wake(waiter->thread);
}

/* Only the first blocked submitter is woken. Its leaving wakes the next. */
void wake_waiters(struct executor *ex)
{
	struct waiter *waiter;

	assert_locked(ex);
	if (!list_empty(&ex->blocked)) {
		waiter = list_first_entry(&ex->blocked, struct waiter, node);
		if (!waiter->woken && admission_may_unblock(ex))
			wake(waiter);
	}
	list_for_each_entry(waiter, &ex->waiters, node) {
		if (!waiter->woken && wait_is_over(ex, waiter))
			wake(waiter);
	}
}

/*
 * Returns 0, -ETIMEDOUT or -EINTR. It is enough that the condition held at one
 * moment, so a pool that is idle only briefly still releases its waiters.
 */
int exec_wait(struct executor *ex, enum kpool_wait what, const struct kpool_task *task,
	      s64 deadline, bool interruptible)
{
	struct waiter waiter = { .thread = thread_self(), .what = what, .task = task };
	int err = deadline ? 0 : -ETIMEDOUT;

	if (what == KPOOL_WAIT_TERMINATED)
		return completion_wait(&ex->terminated, deadline, interruptible);

	exec_lock(ex);
	waiter.woken = wait_is_over(ex, &waiter);
	list_add(&waiter.node, &ex->waiters);
	while (!waiter.woken && !err)
		err = exec_sleep(ex, deadline, interruptible);
	list_del(&waiter.node);
	exec_unlock(ex);
	return waiter.woken ? 0 : err;
}
