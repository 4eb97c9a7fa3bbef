// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Duties from assignment to finish, and chores: the duties that fall to no caller. */
#include "internal.h"

/* Gives the calling thread a duty. Returns @kind. */
int duty_assign(struct executor *ex, struct duty *duty, enum kpool_duty_kind kind,
		struct kpool_task *task, int result)
{
	assert_locked(ex);
	duty->task = task;
	WRITE_ONCE(duty->thread, thread_self());
	duty->serial = ++ex->out.serial;
	duty->kind = kind;
	duty->result = result;
	duty->times = NULL;
	duty->plain = false;
	duty->stolen = false;
	duty->cancelled = false;
	duty->sealed = false;
	duty->overran = false;
	WRITE_ONCE(duty->interrupted, false);
	if (task)
		list_add(&duty->node, &ex->duties);
	return kind;
}

int duty_run(struct executor *ex, struct duty *duty, struct kpool_task *task)
{
	duty_assign(ex, duty, KPOOL_DUTY_RUN, task, 0);
	ex->stats.running++;
	duty->plain = task_is_plain(task) && !has_timeouts(ex);
	duty->run_timeout = task_run_timeout(task);
	run_begins(ex, duty, task, duty->plain ? observed_time(ex) : clock_now());
	watch_run_timeout(ex, duty);
	return KPOOL_DUTY_RUN;
}

void duty_conclude(struct executor *ex, struct duty *duty)
{
	struct sample sample;

	assert_locked(ex);
	if (duty->task)
		list_del(&duty->node);
	ex->nr_sealed -= duty->sealed;
	if (duty->kind != KPOOL_DUTY_RUN)
		return;

	ex->stats.running--;
	sample = run_ends(ex, duty, observed_time(ex));
	if (ex->observer)
		observer_count(ex, &sample);
	/* Under the lock, so that no interrupt can fall between this and the next task. */
	if (duty->interrupted)
		thread_clear_interrupt();
	WRITE_ONCE(duty->interrupted, false);
}

/* For any duty but a worker's. Only ANNOUNCE may sleep. */
void exec_finish(struct executor *ex, struct duty *duty)
{
	if (duty->kind == KPOOL_DUTY_ANNOUNCE) {
		announce_finish(ex, duty);
		return;
	}

	exec_lock(ex);
	if (duty->kind == KPOOL_DUTY_SPAWN)
		spawn_failed(ex, duty);
	else if (duty->kind == KPOOL_DUTY_RUN && duty->stolen)
		ex->out.completed++;
	else if (duty->kind == KPOOL_DUTY_RUN)
		ex->stats.caller_ran++;
	duty_conclude(ex, duty);
	exec_unlock(ex);
}

unsigned int pending_chores(struct executor *ex)
{
	unsigned int chores = 0;

	assert_locked(ex);
	if (ex->nr_ordered)
		chores |= KPOOL_DUTY_BIT(SPAWN);
	if (ex->unannounced && !ex->announcing)
		chores |= KPOOL_DUTY_BIT(ANNOUNCE);
	if (!list_empty(&ex->ending) ||
	    (exec_state(ex) == KPOOL_STOP && !ex->reclaiming && has_waiting_tasks(ex)))
		chores |= KPOOL_DUTY_BIT(END);
	return chores;
}

/* The KPOOL_DUTY_BIT()s of the chores that are pending. */
unsigned int exec_chores(struct executor *ex)
{
	unsigned int chores;

	spin_take(&ex->out.lock);
	chores = ex->chores;
	spin_drop(&ex->out.lock);
	return chores;
}

static int take_ending(struct executor *ex, struct duty *duty)
{
	struct kpool_task *task = first_task(&ex->ending);
	int result = task ? task->priv.result : -ECANCELED;

	if (!task) {
		task = next_unrun(ex);
		ex->stats.cancelled++;
	}
	task_withdraw(ex, task);
	return duty_assign(ex, duty, KPOOL_DUTY_END, task, result);
}

/* Takes a chore of one of @kinds. Once notified, a host calls this until NONE. */
int exec_next_chore(struct executor *ex, unsigned int kinds, struct duty *duty)
{
	int kind = KPOOL_DUTY_NONE;

	exec_lock(ex);
	kinds &= pending_chores(ex);
	if (kinds & KPOOL_DUTY_BIT(SPAWN))
		kind = take_order(ex, duty);
	else if (kinds & KPOOL_DUTY_BIT(ANNOUNCE))
		kind = announce_next(ex, duty);
	else if (kinds & KPOOL_DUTY_BIT(END))
		kind = take_ending(ex, duty);
	exec_unlock(ex);
	return kind;
}
