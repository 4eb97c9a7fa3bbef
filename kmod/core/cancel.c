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
	struct runner *runner;

	assert_locked(ex);
	if (!ex->nr_sealed)
		return false;
	list_for_each_entry(runner, &ex->runners, node) {
		if (runner->sealed && runner->task == task)
			return true;
	}
	return false;
}

static void seal(struct executor *ex, struct runner *runner)
{
	ex->nr_sealed += !runner->sealed;
	runner->sealed = true;
}

/* A task that resubmits itself can be with several threads, and queued as well. */
static int cancel_begun(struct executor *ex, const struct kpool_task *task, unsigned int flags)
{
	struct runner *runner;
	int ret = -ENOENT;

	list_for_each_entry(runner, &ex->runners, node) {
		if (runner->task != task)
			continue;
		runner->plain = false;
		runner->cancelled = true;
		if (flags & KPOOL_CANCEL_SEAL)
			seal(ex, runner);
		if (flags & KPOOL_CANCEL_INTERRUPT)
			interrupt_runner(ex, runner);
		ret = KPOOL_DUTY_WAIT;
	}
	return ret;
}

static int steal(struct executor *ex, struct kpool_task *task, struct runner *claim)
{
	if (task->priv.place != TASK_QUEUED || task_is_periodic(task))
		return -ENOENT;
	if (exec_state(ex) >= KPOOL_STOP || task_is_stale(ex, task))
		return -ENOENT;

	task_withdraw(ex, task);
	duty_run(ex, claim, task);
	claim->stolen = true;
	return KPOOL_DUTY_RUN;
}

static int cancel_waiting(struct executor *ex, struct kpool_task *task, unsigned int flags,
			  struct runner *claim)
{
	bool ending = task->priv.place == TASK_ENDING;
	int result = ending ? task->priv.result : -ECANCELED;

	if (flags & KPOOL_CANCEL_RUN)
		return steal(ex, task, claim);
	if (ending && (flags & KPOOL_CANCEL_KEEP))
		return -ENOENT;

	task_withdraw(ex, task);
	if ((flags & KPOOL_CANCEL_KEEP) && !(task->priv.flags & TASK_MUST_END)) {
		ex->stats.removed++;
		claim->task = task;
		return KPOOL_DUTY_KEEP;
	}
	ex->stats.cancelled += !ending;
	if (flags & EXEC_CANCEL_DEFER) {
		task_end_later(ex, task, result);
		return KPOOL_DUTY_NONE;
	}
	duty_assign(ex, claim, KPOOL_DUTY_END, task, result);
	if (flags & KPOOL_CANCEL_SEAL)
		seal(ex, claim);
	return KPOOL_DUTY_END;
}

static int reclaim_next(struct executor *ex, unsigned int flags, struct runner *claim)
{
	struct kpool_task *task = ex->reclaiming ? next_unrun(ex) : NULL;

	if (task)
		return cancel_waiting(ex, task, flags, claim);
	ex->reclaiming = false;
	return -ENOENT;
}

/*
 * Applies KPOOL_CANCEL_* @flags to @task or, if it is NULL, to the next task of
 * a reclaiming shutdown. Returns KEEP, END or RUN if the task was waiting, WAIT
 * if it has begun, or -ENOENT.
 */
int exec_cancel(struct executor *ex, struct kpool_task *task, unsigned int flags,
		struct runner *claim)
{
	int ret = -ENOENT;

	exec_lock(ex);
	if (!task) {
		ret = reclaim_next(ex, flags, claim);
	} else {
		bool waits = READ_ONCE(task->priv.waits_in) == ex;

		if (!(flags & (KPOOL_CANCEL_KEEP | KPOOL_CANCEL_RUN)) &&
		    !(waits && (flags & EXEC_CANCEL_DEFER)))
			ret = cancel_begun(ex, task, flags);
		if (waits)
			ret = cancel_waiting(ex, task, flags, claim);
	}
	exec_unlock(ex);
	return ret;
}
