// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Taking tasks out of turn: remove, cancel, steal, and emptying a stopped pool. */
#include "internal.h"

/* Queued tasks in their order, then delayed ones in theirs. */
struct kpool_task *next_unrun(struct executor *ex)
{
	struct kpool_task *task = queue_next(ex);

	return task ? task : ex->timers.top;
}

bool task_is_sealed(struct executor *ex, const struct kpool_task *task)
{
	struct duty *duty;

	assert_locked(ex);
	if (!ex->nr_sealed)
		return false;
	list_for_each_entry(duty, &ex->duties, node) {
		if (duty->sealed && duty->task == task)
			return true;
	}
	return false;
}

static void seal(struct executor *ex, struct duty *duty)
{
	ex->nr_sealed += !duty->sealed;
	duty->sealed = true;
}

/* A task that resubmits itself can be with several threads, and queued as well. */
static int cancel_begun(struct executor *ex, const struct kpool_task *task, unsigned int flags)
{
	struct duty *duty;
	int ret = -ENOENT;

	list_for_each_entry(duty, &ex->duties, node) {
		if (duty->task != task)
			continue;
		duty->plain = false;
		duty->cancelled = true;
		if (flags & KPOOL_CANCEL_SEAL)
			seal(ex, duty);
		if (flags & KPOOL_CANCEL_INTERRUPT)
			duty_interrupt(ex, duty);
		ret = KPOOL_DUTY_WAIT;
	}
	return ret;
}

static int steal(struct executor *ex, struct kpool_task *task, struct duty *duty)
{
	if (task->priv.place != TASK_QUEUED || task_is_periodic(task))
		return -ENOENT;
	if (exec_state(ex) >= KPOOL_STOP || task_is_stale(ex, task))
		return -ENOENT;

	task_withdraw(ex, task);
	duty_run(ex, duty, task);
	duty->stolen = true;
	return KPOOL_DUTY_RUN;
}

static int cancel_waiting(struct executor *ex, struct kpool_task *task, unsigned int flags,
			  struct duty *duty)
{
	bool ending = task->priv.place == TASK_ENDING;
	int result = ending ? task->priv.result : -ECANCELED;

	if (flags & KPOOL_CANCEL_RUN)
		return steal(ex, task, duty);
	if (ending && (flags & KPOOL_CANCEL_KEEP))
		return -ENOENT;

	task_withdraw(ex, task);
	if ((flags & KPOOL_CANCEL_KEEP) && !(task->priv.flags & TASK_MUST_END)) {
		ex->stats.removed++;
		duty->task = task;
		return KPOOL_DUTY_KEEP;
	}
	ex->stats.cancelled += !ending;
	if (flags & EXEC_CANCEL_DEFER) {
		task_end_later(ex, task, result);
		return KPOOL_DUTY_NONE;
	}
	duty_assign(ex, duty, KPOOL_DUTY_END, task, result);
	if (flags & KPOOL_CANCEL_SEAL)
		seal(ex, duty);
	return KPOOL_DUTY_END;
}

static int reclaim_next(struct executor *ex, unsigned int flags, struct duty *duty)
{
	struct kpool_task *task = ex->reclaiming ? next_unrun(ex) : NULL;

	if (task)
		return cancel_waiting(ex, task, flags, duty);
	ex->reclaiming = false;
	return -ENOENT;
}

/*
 * Applies KPOOL_CANCEL_* @flags to @task or, if it is NULL, to the next task of
 * a reclaiming shutdown. Returns KEEP, END or RUN if the task was waiting, WAIT
 * if it has begun, or -ENOENT.
 */
int exec_cancel(struct executor *ex, struct kpool_task *task, unsigned int flags, struct duty *duty)
{
	int ret = -ENOENT;

	exec_lock(ex);
	if (!task) {
		ret = reclaim_next(ex, flags, duty);
	} else {
		bool waits = READ_ONCE(task->priv.waits_in) == ex;

		if (!(flags & (KPOOL_CANCEL_KEEP | KPOOL_CANCEL_RUN)) &&
		    !(waits && (flags & EXEC_CANCEL_DEFER)))
			ret = cancel_begun(ex, task, flags);
		if (waits)
			ret = cancel_waiting(ex, task, flags, duty);
	}
	exec_unlock(ex);
	return ret;
}
