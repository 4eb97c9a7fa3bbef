// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Duties from assignment to finish, and chores: the duties that fall to no caller. */
#include "internal.h"

/* Gives the calling thread a duty. Returns @duty. */
int duty_assign(struct executor *ex, struct runner *runner, enum kpool_duty_kind duty,
		struct kpool_task *task, int result)
{
	assert_locked(ex);
	runner->task = task;
	WRITE_ONCE(runner->thread, thread_self());
	runner->serial = ++ex->out.serial;
	runner->duty = duty;
	runner->result = result;
	runner->plain = false;
	runner->stolen = false;
	runner->cancelled = false;
	runner->sealed = false;
	runner->overran = false;
	WRITE_ONCE(runner->interrupted, false);
	if (task)
		list_add(&runner->node, &ex->runners);
	return duty;
}

int duty_run(struct executor *ex, struct runner *runner, struct kpool_task *task)
{
	duty_assign(ex, runner, KPOOL_DUTY_RUN, task, 0);
	ex->stats.running++;
	runner->plain = task_is_plain(task) && !has_timeouts(ex);
	runner->run_timeout = task_run_timeout(task);
	run_begins(ex, runner, task, runner->plain ? observed_time(ex) : clock_now());
	watch_run_timeout(ex, runner);
	return KPOOL_DUTY_RUN;
}

void duty_conclude(struct executor *ex, struct runner *runner)
{
	struct lap lap;

	assert_locked(ex);
	if (runner->task)
		list_del(&runner->node);
	ex->nr_sealed -= runner->sealed;
	if (runner->duty != KPOOL_DUTY_RUN)
		return;

	ex->stats.running--;
	lap = run_ends(ex, runner, observed_time(ex));
	if (ex->observer)
		observer_count(ex, &lap);
	/* Under the lock, so that no interrupt can fall between this and the next task. */
	if (runner->interrupted)
		thread_clear_interrupt();
	WRITE_ONCE(runner->interrupted, false);
}

/* For any duty but a worker's. Only ANNOUNCE may sleep. */
void exec_finish(struct executor *ex, struct runner *claim)
{
	if (claim->duty == KPOOL_DUTY_ANNOUNCE) {
		announce_finish(ex, claim);
		return;
	}

	exec_lock(ex);
	if (claim->duty == KPOOL_DUTY_SPAWN)
		spawn_failed(ex, claim);
	else if (claim->duty == KPOOL_DUTY_RUN && claim->stolen)
		ex->out.completed++;
	else if (claim->duty == KPOOL_DUTY_RUN)
		ex->stats.caller_ran++;
	duty_conclude(ex, claim);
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

static int take_ending(struct executor *ex, struct runner *claim)
{
	struct kpool_task *task = first_task(&ex->ending);
	int result = task ? task->priv.result : -ECANCELED;

	if (!task) {
		task = next_unrun(ex);
		ex->stats.cancelled++;
	}
	task_withdraw(ex, task);
	return duty_assign(ex, claim, KPOOL_DUTY_END, task, result);
}

/* Takes a chore of one of @kinds. Once stirred, a host calls this until NONE. */
int exec_next_chore(struct executor *ex, unsigned int kinds, struct runner *claim)
{
	int duty = KPOOL_DUTY_NONE;

	exec_lock(ex);
	kinds &= pending_chores(ex);
	if (kinds & KPOOL_DUTY_BIT(SPAWN))
		duty = take_order(ex, claim);
	else if (kinds & KPOOL_DUTY_BIT(ANNOUNCE))
		duty = announce_next(ex, claim);
	else if (kinds & KPOOL_DUTY_BIT(END))
		duty = take_ending(ex, claim);
	exec_unlock(ex);
	return duty;
}
