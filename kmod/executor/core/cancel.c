// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Taking tasks out of turn: remove, cancel, steal, and emptying a stopped pool. */
#include "internal.h"

/* A task that resubmits itself can be with several threads, and queued as well. */
static int cancel_begun(struct executor *ex, unsigned long id, unsigned int flags, bool *reruns)
{
	struct duty *duty;
	int ret = -ENOENT;

	for_each_duty_of(duty, ex, id) {
		duty->cancelled = true;
		if (duty->rerun) {
			duty->rerun = RERUN_CANCELLED;
			*reruns = true;
		}
		if (flags & KPOOL_CANCEL_SEAL)
			duty_seal(ex, duty);
		if (flags & KPOOL_CANCEL_INTERRUPT)
			duty_interrupt(ex, duty);
		ret = KPOOL_DUTY_WAIT;
	}
	return ret;
}

static int hand_back(struct executor *ex, struct kpool_task *task, struct duty *duty)
{
	task_withdraw(ex, task);
	waits_note_removal(ex, task);
	task->priv.place = TASK_UNRUN;
	ex->stats.removed++;
	duty->task = task;
	return KPOOL_DUTY_KEEP;
}

static int cancel_waiting(struct executor *ex, struct kpool_task *task, unsigned int flags,
			  struct duty *duty)
{
	bool ending = task->priv.place == TASK_ENDING;

	if (task->priv.place == TASK_BLOCKED)
		blocked_accept(ex, task);
	if (flags & KPOOL_CANCEL_KEEP) {
		if (ending)
			return -ENOENT;
		if (!(task->priv.flags & TASK_MUST_END))
			return hand_back(ex, task, duty);
	}

	if (ending && task->priv.ending.rerun)
		task->priv.ending.rerun = RERUN_CANCELLED;
	if (flags & EXEC_CANCEL_DEFER) {
		if (!ending)
			task_drop(ex, task, -ECANCELED, &ex->stats.cancelled);
		return KPOOL_DUTY_NONE;
	}
	task_end_now(ex, task, duty);
	if (flags & KPOOL_CANCEL_SEAL)
		duty_seal(ex, duty);
	return KPOOL_DUTY_END;
}

static int cancel_task(struct executor *ex, struct kpool_task *task, unsigned int flags,
		       struct duty *duty)
{
	bool reruns = false, waits;
	int ret = -ENOENT;

	if (!(flags & KPOOL_CANCEL_KEEP))
		review_all(ex);
	waits = READ_ONCE(task->priv.waits_in) == ex;
	if (task_id(task) && !(flags & KPOOL_CANCEL_KEEP) &&
	    !(waits && (flags & EXEC_CANCEL_DEFER)))
		ret = cancel_begun(ex, task_id(task), flags, &reruns);
	if (waits)
		ret = cancel_waiting(ex, task, flags, duty);
	if (ret == KPOOL_DUTY_WAIT && duty)
		duty->rerun = reruns ? RERUN_CANCELLED : RERUN_NONE;
	return ret;
}

/*
 * Applies KPOOL_CANCEL_* @flags to @task or, if it is NULL, to the next task of
 * a reclaiming shutdown. Returns KEEP or END if the task was waiting, WAIT if it
 * has begun, or -ENOENT. @duty->rerun then says if a trigger's run has yet to end.
 */
int exec_cancel(struct executor *ex, struct kpool_task *task, unsigned int flags, struct duty *duty)
{
	int ret = -ENOENT;

	exec_lock(ex);
	if (task)
		ret = cancel_task(ex, task, flags, duty);
	else if (ex->reclaiming && next_unrun(ex))
		ret = cancel_waiting(ex, next_unrun(ex), flags, duty);
	else
		ex->reclaiming = false;
	exec_unlock(ex);
	return ret;
}

/* Undoes a KEEP during a reclaim: the task counts as new, and as cancelled. */
void exec_give_back(struct executor *ex, struct kpool_task *task)
{
	exec_lock(ex);
	count_accepted(ex, task);
	task_end_later(ex, task, -ECANCELED, &ex->stats.cancelled);
	exec_unlock(ex);
}

/* A task that runs inside a waiter holds up its timeout, and shares its interrupt. */
static bool may_outlast_waiter(const struct kpool_task *task, const struct steal *how)
{
	if (task == how->task)
		return task_deadline(task) > how->deadline;
	return min(how->give_up, how->deadline) != KPOOL_FOREVER;
}

static int steal(struct executor *ex, struct kpool_task *task, struct steal *how, struct duty *duty)
{
	if (task->priv.place == TASK_BLOCKED)
		blocked_accept(ex, task);
	if (task->priv.place == TASK_HELD_BACK) {
		if (strand_runs_here(ex, task))
			return -EDEADLK;
		task = strand_first(ex, task);
	}
	if (!task || task->priv.place != TASK_QUEUED || task_is_periodic(task) ||
	    task_is_stale(ex, task) || may_outlast_waiter(task, how))
		return -ENOENT;

	if ((how->reluctant || !how->has_stack) && backlog(ex) <= 0)
		return -ENOENT;
	if (!how->has_stack)
		return others_can_work(ex) ? -ENOENT : -EDEADLK;

	task_unlink(ex, task);
	duty_run(ex, duty, task);
	duty->stolen = true;
	if (duty->task == how->task) {
		duty->give_up = how->give_up;
		overrun_watch(ex, duty);
	}
	return KPOOL_DUTY_RUN;
}

/*
 * For a task that waits for another of its pool. Returns RUN for that one, or for the
 * one ahead of it in its strand; -ENOENT if there is none to take now; or -EDEADLK.
 */
int exec_steal(struct executor *ex, struct steal *how, struct duty *duty)
{
	int ret = -ENOENT;

	exec_lock(ex);
	if (READ_ONCE(how->task->priv.waits_in) == ex && exec_state(ex) < KPOOL_STOP)
		ret = steal(ex, how->task, how, duty);
	if (ret == KPOOL_DUTY_RUN && duty->plain && !ex->out.attention) {
		admission_grant(ex);
		spin_drop(&ex->in.lock);
		exec_unlock_out(ex);
	} else {
		exec_unlock(ex);
	}
	return ret;
}
