// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * What follows from a change. Code under both locks only edits the executor's
 * data; every wake-up, order for a worker and timer is derived here, from the
 * data alone, as the locks are dropped. So no path can forget one.
 */
#include "internal.h"

/*
 * At most one worker is on its way to the queue. It wakes the next when it gets
 * there, so a burst costs the submitter one wake-up however many workers idle.
 */
static void reconcile_idle_workers(struct executor *ex, struct wakeup *wakeup)
{
	ex->in.may_wake = false;
	if (!ex->nr_idle || ex->in.waking)
		return;

	ex->in.may_wake = ex->nr_busy < ex->limit;
	if ((ex->in.may_wake && queue_length(ex)) || workers_must_leave(ex))
		wake_idle_worker(ex, wakeup);
}

static bool needs_attention(struct executor *ex)
{
	return ex->nr_unplain || has_timeouts(ex) || ex->nr_busy > ex->limit ||
	       blocking_has_stand_ins(ex) || workers_must_leave(ex) ||
	       (!list_empty(&ex->blocked) &&
		!list_first_entry(&ex->blocked, struct waiter, node)->woken);
}

static void reconcile_service(struct executor *ex)
{
	s64 alert_at = alerts_reconcile(ex);
	unsigned int chores = pending_chores(ex);
	unsigned int fresh = chores & ~ex->chores;
	s64 when = min(alert_at, timers_next_tick(ex));

	if (chores != ex->chores)
		WRITE_ONCE(ex->chores, chores);
	if (fresh || ex->news) {
		ex->news = false;
		ex->ops->notify(ex);
	}
	if (when < ex->armed) {
		WRITE_ONCE(ex->armed, when);
		ex->ops->arm(ex, when);
	}
}

/* Once out.lock is dropped the pool may terminate and be freed. */
void exec_unlock(struct executor *ex)
{
	struct wakeup wakeup = {};

	assert_locked(ex);
	growth_reconcile(ex);
	reconcile_idle_workers(ex, &wakeup);
	wake_waiters(ex);
	reconcile_service(ex);
	ex->in.credit = admission_credit(ex);
	ex->out.attention = needs_attention(ex);

	spin_drop(&ex->in.lock);
	spin_drop(&ex->out.lock);
	wakeup_send(&wakeup);
}

/* Drops the locks and takes them again. May return 0 for no reason. */
int exec_sleep(struct executor *ex, s64 deadline, bool interruptible)
{
	int err;

	thread_prepare_sleep(interruptible);
	exec_unlock(ex);
	err = thread_sleep(deadline, interruptible);
	exec_lock(ex);
	return err;
}
