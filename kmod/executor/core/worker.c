// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A worker's life, as steps that its thread takes: start, next until that returns
 * NONE, exit. A worker is busy, with its duty on the list of duties; or idle; or retired.
 */
#include "internal.h"

static int retire(struct executor *ex, struct worker *worker)
{
	leave_idle(ex, worker);
	worker->retired = true;
	atomic_sub(1, &ex->ctl);
	growth_reset_limit(ex);
	return KPOOL_DUTY_NONE;
}

/* For a duty that the worker was given under both locks. */
static void enter_task(struct worker *worker)
{
	worker->duty.times = times_begin(&worker->times, &worker->sched);
	WRITE_ONCE(worker->sched.inside, worker->duty.serial);
}

static void take_first_task(struct executor *ex, struct worker *worker, struct duty *spawn)
{
	struct duty *duty = &worker->duty;

	ex->nr_first--;
	count_accepted(ex, spawn->task);
	duty_run(ex, duty, spawn->task);
	/* What was asked of the one duty holds for the other. */
	if (spawn->sealed)
		duty_seal(ex, duty);
	if (spawn->interrupt.raised)
		duty_interrupt(ex, duty);
	duty_conclude(ex, spawn);
	enter_task(worker);
}

/*
 * The calling thread becomes the worker that @spawn asked for, which ends that
 * duty. Returns RUN if there is a first task. May sleep.
 */
int exec_worker_start(struct executor *ex, struct worker *worker, struct duty *spawn)
{
	int kind;

	mutex_lock(&ex->main_lock);
	exec_lock(ex);
	if (spawn->task) {
		take_first_task(ex, worker, spawn);
	} else {
		ex->nr_spare--;
		worker->duty.thread = thread_self();
		enter_idle(ex, worker);
	}
	kind = worker->duty.kind;
	list_add_tail(&worker->member, &ex->workers);
	ex->largest_size = max(ex->largest_size, nr_active(ex) + ex->nr_idle);
	ex->stats.threads_started++;
	trace_kpool_worker(ex->name, true, worker_count(ex));
	ex->retry_gap = 0;
	exec_unlock(ex);
	mutex_unlock(&ex->main_lock);
	return kind;
}

/*
 * The worker is about to tell someone that its task has ended, and will run no more
 * of the caller's code for it. Whoever hears that must find the worker free. Needs no lock.
 */
void exec_worker_reports(struct executor *ex, struct worker *worker)
{
	if (worker->duty.reported || worker->duty.kind != KPOOL_DUTY_RUN)
		return;
	WRITE_ONCE(worker->duty.reported, true);
	/* The lock or exchange that then tells the hearer orders both stores. */
	atomic_add(1, &ex->out.reports);
}

static __always_inline void count_completed(struct executor *ex, struct worker *worker)
{
	ex->out.completed++;
	ex->out.reports_seen += worker->duty.reported;
	worker->duty.reported = false;
}

/* Returns END, and stays busy, if a periodic task that wants to repeat may not. */
static int end_duty(struct executor *ex, struct worker *worker, bool repeat)
{
	struct duty *duty = &worker->duty;
	bool sealed, goes_on;

	interrupt_withdraw(ex, &duty->interrupt);
	if (duty->kind == KPOOL_DUTY_RUN)
		count_completed(ex, worker);
	tally_flush(ex, &worker->tally);
	sealed = duty->sealed;
	goes_on = repeat && !duty->cancelled && timers_repeat(ex, duty->task);
	if (goes_on)
		strand_keep(duty->strand);
	duty_conclude(ex, duty);

	if (repeat && !goes_on) {
		duty_assign(ex, duty, KPOOL_DUTY_END, duty->task, -ECANCELED);
		if (sealed)
			duty_seal(ex, duty);
		return KPOOL_DUTY_END;
	}
	ex->nr_busy--;
	enter_idle(ex, worker);
	return KPOOL_DUTY_NONE;
}

static int take_task(struct executor *ex, struct worker *worker, struct kpool_task *task)
{
	if (task_is_stale(ex, task))
		return -ESTALE;

	queue_note_turn(ex, task);
	task_unlink(ex, task);
	leave_idle(ex, worker);
	ex->nr_busy++;
	return duty_run(ex, &worker->duty, task);
}

/*
 * Members that workers added will be run by those workers, if nobody is free. Any
 * others take turns with the queue, so that neither starves. Returns the kind of
 * duty, or -ESTALE after dropping a task.
 */
static int take_work(struct executor *ex, struct worker *worker)
{
	struct kpool_task *task;
	struct member member;

	blocking_refresh(ex);
	if (ex->nr_busy >= ex->limit)
		return KPOOL_DUTY_NONE;

	task = queue_next(ex);
	ex->members_turn = ex->nr_group_deques && !ex->members_turn;
	if ((!task || ex->members_turn) && members_next(ex, &member)) {
		leave_idle(ex, worker);
		ex->nr_busy++;
		return member_start(ex, &worker->duty, &member, worker->deque);
	}
	return task ? take_task(ex, worker, task) : KPOOL_DUTY_NONE;
}

static int await_work(struct executor *ex, struct worker *worker)
{
	s64 give_up = worker->idle_timeout ? deadline_after(worker->idle_timeout) : KPOOL_FOREVER;
	bool spun = false;
	int err = 0;

	for (;;) {
		int kind;

		note_awake(ex, worker);
		kind = workers_must_leave(ex) ? KPOOL_DUTY_NONE : take_work(ex, worker);
		if (kind > 0)
			return kind;
		if (kind == -ESTALE) {
			/* Any number behind that task may be stale too. */
			exec_unlock(ex);
			cond_resched();
			exec_lock(ex);
			continue;
		}

		if (workers_must_leave(ex) || !time_until(retirement_time(ex, worker)))
			return retire(ex, worker);
		if (err == -EINTR)
			return err;
		if (!time_until(give_up))
			return -EAGAIN;
		if (spun || !idle_spin(ex, worker))
			err = idle_sleep(ex, worker, give_up);
		spun = true;
	}
}

/* The per-task path: one plain task has ended, and @task, just out of the queue, begins. */
static __always_inline void swap_plain_task(struct executor *ex, struct worker *worker,
					    struct kpool_task *task, s64 now)
{
	struct tally *tally = &worker->tally;
	struct duty *duty = &worker->duty;
	struct sample sample;

	WRITE_ONCE(task->priv.waits_in, NULL);
	count_completed(ex, worker);
	sample = run_ends(ex, duty, now);
	if (ex->observer) {
		if (tally->count % ARRAY_SIZE(tally->samples) == 0)
			tally_make_room(ex, tally);
		tally->samples[tally->count++] = sample;
	}
	duty->task = task;
	duty->task_id = task->priv.id;
	run_begins(ex, duty, task, now);
	duty->serial = next_serial(ex);
	WRITE_ONCE(worker->sched.inside, duty->serial);
	if (unlikely(task->priv.flags & TASK_HAS_STRAND))
		duty->strand = strand_begin_run(ex, task, duty);
}

static noinline int next_with_both_locks(struct executor *ex, struct worker *worker, bool repeat)
{
	int kind = KPOOL_DUTY_NONE;

	members_leave_behind(ex, worker);
	if (worker->duty.kind != KPOOL_DUTY_NONE)
		kind = end_duty(ex, worker, repeat);
	if (kind == KPOOL_DUTY_NONE)
		kind = await_work(ex, worker);
	if (kind > 0)
		enter_task(worker);
	exec_unlock(ex);
	return kind;
}

static __always_inline bool may_swap(struct executor *ex, struct worker *worker)
{
	return worker->duty.plain && !ex->out.attention && !worker->duty.lane &&
	       !worker_has_members(worker);
}

/* Needs out.lock only, and drops it if the worker has its next task. */
static noinline bool swap_within_lane(struct executor *ex, struct worker *worker, s64 now)
{
	struct duty *duty = &worker->duty;
	struct kpool_task *task;

	if (!now || !duty->plain || !duty->lane || duty->strand || worker_has_members(worker))
		return false;
	task = fair_prolong_turn(ex, duty, now);
	if (!task)
		return false;
	swap_plain_task(ex, worker, task, now);
	spin_drop(&ex->out.lock);
	return true;
}

/* Needs out.lock only. */
static __always_inline bool next_may_have_expired(struct executor *ex, s64 now)
{
	s64 timeout = ex->config.queue_timeout_ns;

	return unlikely(timeout) &&
	       (!now || now - task_of(ex->out.tasks[KPOOL_PRIORITY_NORMAL].next)->priv.queued_at >=
				timeout);
}

/*
 * Ends the strand's turn, unless its next task is not plain. That task wakes no other worker,
 * since this one is about to take from the queue. Needs out.lock only.
 */
static noinline void leave_strand(struct executor *ex, struct duty *duty)
{
	struct kpool_task *next = strand_successor(duty->strand);

	if (next && !task_is_plain(next))
		return;
	if (next && !may_pass_newcomers(ex)) {
		spin_take(&ex->in.lock);
		queue_merge(ex);
		admission_grant(ex);
		spin_drop(&ex->in.lock);
	}
	strand_end_run(ex, duty->strand);
	duty->strand = NULL;
}

/*
 * Ends the worker's duty, if it has one, and sleeps until the next. @repeat says
 * that the task is periodic, still held, and wants to run again.
 *
 * Returns RUN, END, or NONE when the worker has retired. After -EINTR (a signal)
 * or -EAGAIN (its idle timeout) it is still idle, and must soon call again.
 */
int exec_worker_next(struct executor *ex, struct worker *worker, bool repeat)
{
	struct list_head *ready = &ex->out.tasks[KPOOL_PRIORITY_NORMAL];
	s64 now = observed_time(ex);
	bool plain;

	WRITE_ONCE(worker->sched.inside, 0);
	spin_take_giving_way(&ex->out.lock, &ex->out.holds);
	if (unlikely(ex->out.plain_lanes) && swap_within_lane(ex, worker, now))
		return KPOOL_DUTY_RUN;
	if (unlikely(worker->duty.strand) && may_swap(ex, worker))
		leave_strand(ex, &worker->duty);
	if (unlikely(list_empty(ready)) && may_swap(ex, worker) && !worker->duty.strand)
		let_tasks_gather(ex);
	plain = may_swap(ex, worker) && !worker->duty.strand;
	if (unlikely(!plain || list_empty(ready) || next_may_have_expired(ex, now))) {
		spin_take(&ex->in.lock);
		queue_merge(ex);
		if (!plain || list_empty(ready) || next_may_have_expired(ex, now))
			return next_with_both_locks(ex, worker, repeat);
		admission_grant(ex);
		spin_drop(&ex->in.lock);
	}
	swap_plain_task(ex, worker, queue_pop(ex), now);
	if (unlikely(ex->discarded))
		exec_unlock_out(ex);
	else
		spin_drop(&ex->out.lock);
	return KPOOL_DUTY_RUN;
}

/* The thread is leaving. If it has not retired, it is replaced. May sleep. */
void exec_worker_exit(struct executor *ex, struct worker *worker)
{
	mutex_lock(&ex->main_lock);
	exec_lock(ex);
	if (!worker->retired) {
		if (worker->duty.kind != KPOOL_DUTY_NONE)
			end_duty(ex, worker, false);
		note_awake(ex, worker);
		retire(ex, worker);
		if (exec_state(ex) == KPOOL_RUNNING && worker_count(ex) < ex->limit)
			order_workers(ex, 1);
	}
	if (worker->deque)
		deque_abandon(ex, worker);
	ex->members_run += worker->members_run;
	list_del(&worker->member);
	trace_kpool_worker(ex->name, false, worker_count(ex));
	try_terminate(ex);
	exec_unlock(ex);
	mutex_unlock(&ex->main_lock);
}
