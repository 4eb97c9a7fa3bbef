// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* From RUNNING to TERMINATED. The transitions are listed with enum kpool_state. */
#include "internal.h"

static void advance(struct executor *ex, enum kpool_state state)
{
	mutex_assert_held(&ex->main_lock);
	assert_locked(ex);
	atomic_set(&ex->ctl, ctl_pack(state, worker_count(ex)));
	ex->unannounced |= ex->announces & ANNOUNCE_BIT(state);
	trace_kpool_state(ex->name, state);
	if (state == KPOOL_TERMINATED)
		complete_all(&ex->terminated);
	ex->news = true;
	blocked_tell_all(ex);
}

bool may_terminate(struct executor *ex)
{
	enum kpool_state state = exec_state(ex);

	assert_locked(ex);
	if (state != KPOOL_SHUTDOWN && state != KPOOL_STOP)
		return false;
	return !worker_count(ex) && list_empty(&ex->workers) && is_idle(ex) && !ex->nr_pins &&
	       !ex->reclaiming;
}

/* Whoever cannot take main_lock leaves this to exec_tick(). */
void try_terminate(struct executor *ex)
{
	if (!may_terminate(ex))
		return;

	advance(ex, KPOOL_TIDYING);
	if (!(ex->announces & ANNOUNCE_BIT(KPOOL_TIDYING)))
		advance(ex, KPOOL_TERMINATED);
}

/* One state at a time, so that the owner hears of them in order. */
int announce_next(struct executor *ex, struct duty *duty)
{
	int state = __builtin_ctz(ex->unannounced);

	ex->unannounced &= ~ANNOUNCE_BIT(state);
	ex->announcing = true;
	return duty_assign(ex, duty, KPOOL_DUTY_ANNOUNCE, NULL, state);
}

void announce_finish(struct executor *ex, struct duty *duty)
{
	mutex_lock(&ex->main_lock);
	exec_lock(ex);
	ex->announcing = false;
	if (duty->result == KPOOL_TIDYING)
		advance(ex, KPOOL_TERMINATED);
	exec_unlock(ex);
	mutex_unlock(&ex->main_lock);
}

/* When this returns, every running task has been interrupted. Drops the locks meanwhile. */
static bool stop(struct executor *ex, bool reclaim, const struct kpool_actor *outsider)
{
	advance(ex, KPOOL_STOP);
	alert_stop(ex, outsider);
	reclaim = reclaim && has_waiting_tasks(ex);
	ex->reclaiming = reclaim;
	review_all_again(ex);
	review_all(ex);
	return reclaim;
}

/*
 * Returns 1 if the caller now has the waiting tasks to reclaim, else 0. Without
 * KPOOL_SHUTDOWN_RECLAIM, a stop leaves their cancellation as a chore.
 * @outsider is NULL for the pool's creator. May sleep.
 */
int exec_shutdown(struct executor *ex, unsigned int flags, const struct kpool_actor *outsider)
{
	bool reclaim = false;

	if (outsider && ex->rules.no_stop)
		return -EPERM;

	mutex_lock(&ex->main_lock);
	exec_lock(ex);
	if (!(flags & KPOOL_SHUTDOWN_DRAIN))
		ex->draining = false;
	if ((flags & KPOOL_SHUTDOWN_NOW) && exec_state(ex) < KPOOL_STOP) {
		reclaim = stop(ex, flags & KPOOL_SHUTDOWN_RECLAIM, outsider);
	} else if (exec_state(ex) == KPOOL_RUNNING) {
		advance(ex, KPOOL_SHUTDOWN);
		alert_stop(ex, outsider);
		ex->draining = flags & KPOOL_SHUTDOWN_DRAIN;
	}
	ex->drained |= !!(flags & KPOOL_SHUTDOWN_DRAIN);
	if (flags & KPOOL_SHUTDOWN_ABANDON)
		ex->reclaiming = false;
	try_terminate(ex);
	exec_unlock(ex);
	mutex_unlock(&ex->main_lock);
	return reclaim;
}

/* A pin stands for tasks whose done runs elsewhere, and holds off termination. */
void exec_pin(struct executor *ex, int change)
{
	exec_lock(ex);
	ex->nr_pins += change;
	exec_unlock(ex);
}
