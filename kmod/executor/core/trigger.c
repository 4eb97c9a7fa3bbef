// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Triggers: a task runs at least once more, and never beside itself. One that is
 * busy is not queued, but gets a note in its duty, and is queued when that ends.
 */
#include "internal.h"

/* The caller has just taken hold of the task. A time of 0 is now. */
static void add_run(struct executor *ex, struct kpool_task *task, unsigned int label, s64 when)
{
	task_begin(task);
	task->priv.schedule = KPOOL_AFTER_DELAY;
	task->priv.marks = TASK_TRIGGERED;
	task->priv.label = label;
	count_accepted(ex, task);
	if (time_until(when))
		task_delay(ex, task, when);
	else
		admit_due(ex, task);
}

/* @duty has ended. If the task is held, its owner has submitted it, and that run will do. */
void trigger_rerun(struct executor *ex, struct duty *duty)
{
	struct kpool_task *task = duty->task;

	if (!task_hold(task))
		return;

	add_run(ex, task, duty->label, duty->rerun_at);
	if (duty->rerun == RERUN_CANCELLED || exec_state(ex) >= KPOOL_STOP)
		task_drop(ex, task, -ECANCELED, &ex->stats.cancelled);
	flush_add_rerun(ex, duty);
}

/* Returns 1 if that adds a run. One that was cancelled has not ended yet, and is revived. */
static int note_rerun(enum rerun *rerun, s64 *rerun_at, const struct trigger *how)
{
	bool is_new = *rerun == RERUN_NONE;

	if (*rerun != RERUN_DUE || how->moves)
		*rerun_at = how->when;
	*rerun = RERUN_DUE;
	return is_new;
}

static int trigger_ending(struct kpool_task_ending *ending, const struct trigger *how)
{
	enum rerun rerun = ending->rerun;
	s64 rerun_at = ending->rerun_at;
	int added = note_rerun(&rerun, &rerun_at, how);

	ending->rerun = rerun;
	ending->rerun_at = rerun_at;
	return added;
}

static void move(struct executor *ex, struct kpool_task *task, s64 when)
{
	bool due = !time_until(when);

	if (due && task->priv.place != TASK_DELAYED)
		return;

	task_unlink(ex, task);
	if (task->priv.place == TASK_QUEUED)
		strand_pass_turn(ex, task);
	flush_forget(ex, task);
	task->priv.marks &= ~TASK_INHERITS_DEADLINE;
	task_delay(ex, task, due ? clock_now() : when);
	if (due) {
		task_unlink(ex, task);
		admit_due(ex, task);
	}
}

/* The run of an ordinary submit now stands for a trigger too, so no policy may drop it. */
static void promise_run(struct executor *ex, struct kpool_task *task)
{
	if (task->priv.place == TASK_QUEUED)
		ex->nr_unplain += task_is_plain(task);
	task->priv.schedule = task->priv.schedule ?: KPOOL_AFTER_DELAY;
	task->priv.marks |= TASK_TRIGGERED;
}

static int trigger_waiting(struct executor *ex, struct kpool_task *task, const struct trigger *how)
{
	if (task->priv.place == TASK_ENDING)
		return trigger_ending(&task->priv.ending, how);
	if (task->priv.place == TASK_BLOCKED)
		blocked_accept(ex, task);
	promise_run(ex, task);
	if (how->moves)
		move(ex, task, how->when);
	return 0;
}

/* A callback that has submitted its task again may still be running beside the new run. */
static struct duty *latest_duty(struct executor *ex, const struct kpool_task *task)
{
	struct duty *duty, *latest = NULL;

	for_each_duty_of(duty, ex, task_id(task)) {
		if (duty->task && (!latest || duty->serial > latest->serial))
			latest = duty;
	}
	return latest;
}

static int trigger(struct executor *ex, struct kpool_task *task, const struct trigger *how,
		   unsigned int label)
{
	struct duty *duty;
	int err;

	review_all(ex);
	err = admission_refusal(ex, task, how->flags);
	if (err)
		return err;
	if (READ_ONCE(task->priv.waits_in) == ex)
		return trigger_waiting(ex, task, how);
	if (task_strand(task))
		return -EINVAL;

	duty = latest_duty(ex, task);
	if (duty && (duty->kind == KPOOL_DUTY_SPAWN || duty->periodic))
		return 0;
	if (duty)
		return note_rerun(&duty->rerun, &duty->rerun_at, how);
	if (!task_hold(task))
		return -EALREADY;
	if (ex->tells_tenants)
		tenant_identify(task);
	add_run(ex, task, label, how->when);
	return 1;
}

/* The caller does not hold @task. Returns 1 if this adds a run, 0 or an error. Never sleeps. */
int exec_trigger(struct executor *ex, struct kpool_task *task, const struct trigger *how)
{
	unsigned int label = task->label ? exec_label(ex, task->label, false) : LABEL_NONE;
	int ret;

	exec_lock(ex);
	ret = trigger(ex, task, how, label);
	exec_unlock(ex);
	return ret;
}
