// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Duties from assignment to finish, and chores: the duties that fall to no caller. */
#include "internal.h"

static bool is_listed(const struct duty *duty)
{
	return duty->task || duty->member.group;
}

static void duty_init(struct executor *ex, struct duty *duty, enum kpool_duty_kind kind, int result)
{
	assert_locked(ex);
	duty->task = NULL;
	duty->task_id = 0;
	WRITE_ONCE(duty->thread, thread_self());
	duty->serial = next_serial(ex);
	duty->kind = kind;
	duty->result = result;
	duty->times = NULL;
	duty->plain = false;
	duty->stolen = false;
	duty->periodic = false;
	duty->cancelled = false;
	duty->sealed = false;
	duty->overran = false;
	duty->reported = false;
	duty->flushing = false;
	WRITE_ONCE(duty->interrupt.raised, false);
	duty->interrupt.thread = NULL;
	duty->epoch = 0;
	duty->deadline = KPOOL_FOREVER;
	duty->overrun_at = KPOOL_FOREVER;
	duty->give_up = KPOOL_FOREVER;
	duty->timer.key = KPOOL_FOREVER;
	duty->lane = NULL;
	duty->strand = NULL;
	duty->rerun = RERUN_NONE;
	duty->member.group = NULL;
	duty->awaited = NULL;
	duty->inside_of = NULL;
}

static void duty_list(struct executor *ex, struct duty *duty)
{
	list_add(&duty->node, &ex->duties);
	ex->nr_duties++;
	ex->nr_running += duty->kind == KPOOL_DUTY_RUN;
}

/* Gives the calling thread a duty. Returns @kind. */
int duty_assign(struct executor *ex, struct duty *duty, enum kpool_duty_kind kind,
		struct kpool_task *task, int result)
{
	duty_init(ex, duty, kind, result);
	if (!task)
		return kind;

	duty->task = task;
	duty->task_id = task->priv.id;
	duty->label = task->priv.label;
	duty->flushing = flush_take(ex, task);
	task->priv.place = TASK_UNRUN;
	duty_list(ex, duty);
	return kind;
}

static s64 start_time(struct executor *ex, const struct kpool_task *task)
{
	bool timed = ex->config.run_timeout_ns || task_run_timeout(task) || ex->fair.contested;

	return timed ? clock_now() : observed_time(ex);
}

/* The task is out of the queue, but still has its place in its strand. */
int duty_run(struct executor *ex, struct duty *duty, struct kpool_task *task)
{
	duty_assign(ex, duty, KPOOL_DUTY_RUN, task, 0);
	duty->plain = task_is_plain(task) && !ex->config.run_timeout_ns && !duty->flushing;
	run_begins(ex, duty, task, start_time(ex, task));
	duty->strand = strand_begin_run(ex, task, duty);
	if (ex->fair.contested)
		fair_begin_run(ex, task, duty);
	if (duty->plain)
		return KPOOL_DUTY_RUN;

	duty->periodic = task_is_periodic(task);
	duty->deadline = task_deadline(task);
	duty->overrun_at = min(duty->deadline,
			       time_limit(duty->started_at, task_run_timeout(task)));
	overrun_watch(ex, duty);
	return KPOOL_DUTY_RUN;
}

/* A member of a group that has failed is only ended. */
int duty_assign_member(struct executor *ex, struct duty *duty, const struct member *member)
{
	struct kpool_group *group = member->group;

	duty_init(ex, duty, group->result ? KPOOL_DUTY_END : KPOOL_DUTY_RUN, group->result);
	duty->member = *member;
	duty->function = member->fn;
	duty->label = group->label;
	duty->started_at = has_timeouts(ex) ? clock_now() : observed_time(ex);
	duty->deadline = group->deadline;
	duty->overrun_at = group->deadline;
	ex->in.accepted++;
	ex->stats.cancelled += duty->kind == KPOOL_DUTY_END;
	if (duty->kind == KPOOL_DUTY_RUN)
		meter_run_begins(ex, duty);
	duty_list(ex, duty);
	overrun_watch(ex, duty);
	return duty->kind;
}

static void count_run(struct executor *ex, struct duty *duty)
{
	s64 now = observed_time(ex);
	struct sample sample;

	ex->nr_running--;
	fair_end_run(ex, duty, now);
	if (!duty->task) {
		meter_run_ends(ex, duty, now);
		return;
	}

	sample = run_ends(ex, duty, now);
	if (ex->observer)
		observer_count(ex, &sample);
}

/* Its interrupt has been withdrawn. */
void duty_conclude(struct executor *ex, struct duty *duty)
{
	spin_assert_held(&ex->out.lock);
	if (!is_listed(duty))
		return;

	duty_will_move(ex, duty);
	list_del(&duty->node);
	ex->nr_duties--;
	if (duty->inside_of)
		WRITE_ONCE(duty->inside_of->nested, duty->outer);
	if (duty->epoch)
		index_remove(&ex->duties_by_task, &duty->by_task);
	ex->nr_sealed -= duty->sealed;
	overrun_unwatch(ex, duty);
	WRITE_ONCE(duty->interrupt.raised, false);
	if (duty->kind == KPOOL_DUTY_RUN)
		count_run(ex, duty);

	if (duty->member.group)
		group_member_ends(ex, duty);
	if (duty->strand)
		strand_end_run(ex, duty->strand);
	if (duty->rerun)
		trigger_rerun(ex, duty);
	waits_note_duty(ex, duty);
}

/* Like a worker's plain task, one that ran inside another has no consequences by ending. */
static bool finish_stolen(struct executor *ex, struct duty *duty)
{
	bool is_plain;

	spin_take_giving_way(&ex->out.lock, &ex->out.holds);
	is_plain = duty->plain && !duty->strand && !duty->lane && !ex->out.attention &&
		   ex->nr_duties > 1;
	if (is_plain) {
		ex->out.completed++;
		duty_conclude(ex, duty);
	}
	exec_unlock_out(ex);
	return is_plain;
}

/* For any duty but a worker's. Only ANNOUNCE may sleep. */
void exec_finish(struct executor *ex, struct duty *duty)
{
	if (duty->kind == KPOOL_DUTY_ANNOUNCE) {
		announce_finish(ex, duty);
		return;
	}
	if (duty->stolen && finish_stolen(ex, duty))
		return;

	exec_lock(ex);
	interrupt_withdraw(ex, &duty->interrupt);
	if (duty->kind == KPOOL_DUTY_SPAWN)
		spawn_failed(ex, duty);
	else if (duty->kind == KPOOL_DUTY_RUN && (duty->stolen || duty->member.group))
		ex->out.completed++;
	else if (duty->kind == KPOOL_DUTY_RUN)
		ex->stats.caller_ran++;
	duty_conclude(ex, duty);
	exec_unlock(ex);
}

/* After a stop, whatever has not begun and that nobody is taking back. */
static bool has_unrun(struct executor *ex)
{
	if (exec_state(ex) != KPOOL_STOP)
		return false;
	return !list_empty(&ex->offers) || (!ex->reclaiming && has_waiting_tasks(ex));
}

unsigned int pending_chores(struct executor *ex)
{
	unsigned int chores = 0;

	assert_locked(ex);
	if (ex->nr_ordered)
		chores |= KPOOL_DUTY_BIT(SPAWN);
	if (ex->unannounced && !ex->announcing)
		chores |= KPOOL_DUTY_BIT(ANNOUNCE);
	if (!list_empty(&ex->ending) || has_unrun(ex))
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

	if (task)
		return task_end_now(ex, task, duty);
	if (members_take(ex, duty))
		return duty->kind;
	return has_unrun(ex) ? task_end_now(ex, next_unrun(ex), duty) : KPOOL_DUTY_NONE;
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
