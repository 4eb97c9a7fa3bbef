// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A worker's life, as steps that a kthread, a pthread or an ioctl can take:
 * start, next until it returns NONE, exit. A worker is busy, with its duty on
 * the list of duties; or idle, with it on the idle list; or retired.
 */
#include "internal.h"

#define worker_of(entry) container_of(entry, struct worker, duty.node)

void wake_idle_worker(struct executor *ex, struct wakeup *wakeup)
{
	spin_assert_held(&ex->in.lock);
	ex->in.waking = worker_of(ex->idle.next);
	ex->in.may_wake = false;
	WRITE_ONCE(ex->in.spinner, NULL);
	wakeup_prepare(wakeup, ex->in.waking->duty.thread);
}

bool workers_must_leave(struct executor *ex)
{
	assert_locked(ex);
	if (exec_state(ex) >= KPOOL_STOP || worker_count(ex) > ex->config.max_size)
		return true;
	return exec_state(ex) == KPOOL_SHUTDOWN && !has_waiting_tasks(ex);
}

static void enter_idle(struct executor *ex, struct worker *worker)
{
	worker->duty.kind = KPOOL_DUTY_NONE;
	worker->duty.plain = false;
	worker->idle_since = 0;
	list_add(&worker->duty.node, &ex->idle);
	ex->nr_idle++;
}

static void leave_idle(struct executor *ex, struct worker *worker)
{
	if (ex->in.waking == worker)
		ex->in.waking = NULL;
	list_del(&worker->duty.node);
	ex->nr_idle--;
}

static int retire(struct executor *ex, struct worker *worker)
{
	leave_idle(ex, worker);
	worker->retired = true;
	atomic_sub(1, &ex->ctl);
	growth_reset_limit(ex);
	return KPOOL_DUTY_NONE;
}

/* What was asked of a duty still holds for the duty that follows from it. */
static void inherit_requests(struct executor *ex, struct duty *duty, const struct duty *from)
{
	duty->plain = false;
	duty->sealed = from->sealed;
	ex->nr_sealed += from->sealed;
	if (from->interrupted && duty->kind == KPOOL_DUTY_RUN)
		duty_interrupt(ex, duty);
}

/* For a duty that the worker was given under both locks. */
static void enter_task(struct worker *worker)
{
	worker->duty.times = times_begin(&worker->times, &worker->sched);
	WRITE_ONCE(worker->sched.inside, worker->duty.serial);
}

static void take_first_task(struct executor *ex, struct worker *worker, struct duty *duty)
{
	struct duty spawn = *duty;

	duty_conclude(ex, duty);
	ex->nr_first--;
	count_accepted(ex, spawn.task);
	duty_run(ex, &worker->duty, spawn.task);
	inherit_requests(ex, &worker->duty, &spawn);
	enter_task(worker);
}

/*
 * The calling thread becomes the worker that the SPAWN in @duty asked for,
 * which ends that duty. Returns RUN if there is a first task. May sleep.
 */
int exec_worker_start(struct executor *ex, struct worker *worker, struct duty *duty)
{
	int kind;

	mutex_lock(&ex->main_lock);
	exec_lock(ex);
	if (duty->task) {
		take_first_task(ex, worker, duty);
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

/* Returns END, and stays busy, if a periodic task that wants to repeat may not. */
static int end_duty(struct executor *ex, struct worker *worker, bool repeat)
{
	struct duty *duty = &worker->duty;
	struct duty last = *duty;

	if (last.kind == KPOOL_DUTY_RUN)
		ex->out.completed++;
	tally_flush(ex, &worker->tally);
	duty_conclude(ex, duty);
	if (repeat && (last.cancelled || !timers_repeat(ex, last.task))) {
		duty_assign(ex, duty, KPOOL_DUTY_END, last.task, -ECANCELED);
		inherit_requests(ex, duty, &last);
		return KPOOL_DUTY_END;
	}
	ex->nr_busy--;
	enter_idle(ex, worker);
	return KPOOL_DUTY_NONE;
}

static bool take_task(struct executor *ex, struct worker *worker)
{
	struct kpool_task *task = ex->nr_busy < ex->limit ? queue_next(ex) : NULL;

	if (!task || task_is_stale(ex, task))
		return false;

	queue_note_turn(ex, task);
	task_withdraw(ex, task);
	leave_idle(ex, worker);
	ex->nr_busy++;
	duty_run(ex, &worker->duty, task);
	return true;
}

static s64 retirement_time(struct executor *ex, struct worker *worker)
{
	if (!ex->config.core_timeout && worker_count(ex) <= ex->config.core_size) {
		worker->idle_since = 0;
		return KPOOL_FOREVER;
	}
	if (!worker->idle_since)
		worker->idle_since = clock_now();
	return time_add(worker->idle_since, ex->config.keep_alive_ns);
}

/* Only the worker that would be woken next polls. A newer idler takes the role over. */
static void spin(struct executor *ex, struct worker *worker)
{
	s64 until = deadline_after(ex->config.spin_ns);

	WRITE_ONCE(ex->in.spinner, worker);
	exec_unlock(ex);
	while (READ_ONCE(ex->in.spinner) == worker && time_until(until) && !need_resched())
		cpu_relax();
	exec_lock(ex);
	if (ex->in.spinner == worker)
		WRITE_ONCE(ex->in.spinner, NULL);
}

static int await_task(struct executor *ex, struct worker *worker)
{
	s64 give_up = worker->idle_timeout ? deadline_after(worker->idle_timeout) : KPOOL_FOREVER;
	bool may_spin = ex->config.spin_ns;
	int err = 0;

	for (;;) {
		s64 retire_at;

		if (ex->in.waking == worker)
			ex->in.waking = NULL;
		if (workers_must_leave(ex))
			return retire(ex, worker);
		blocking_refresh(ex);
		if (take_task(ex, worker))
			return KPOOL_DUTY_RUN;
		if (queue_length(ex) && ex->nr_busy < ex->limit) {
			/* The head was stale, and any number behind it may be. */
			exec_unlock(ex);
			cond_resched();
			exec_lock(ex);
			continue;
		}

		retire_at = retirement_time(ex, worker);
		if (!time_until(retire_at))
			return retire(ex, worker);
		if (err == -EINTR)
			return err;
		if (!time_until(give_up))
			return -EAGAIN;
		if (may_spin && worker_of(ex->idle.next) == worker)
			spin(ex, worker);
		else
			err = exec_sleep(ex, min(retire_at, give_up), true);
		may_spin = false;
	}
}

/* The per-task path: one plain task has ended, and the next one begins. */
static __always_inline void swap_plain_task(struct executor *ex, struct worker *worker, s64 now)
{
	struct kpool_task *task = queue_pop(ex);
	struct tally *tally = &worker->tally;
	struct sample sample;

	WRITE_ONCE(task->priv.waits_in, NULL);
	ex->out.completed++;
	sample = run_ends(ex, &worker->duty, now);
	if (ex->observer) {
		if (tally->count % ARRAY_SIZE(tally->samples) == 0)
			tally_make_room(ex, tally);
		tally->samples[tally->count++] = sample;
	}
	worker->duty.task = task;
	run_begins(ex, &worker->duty, task, now);
	worker->duty.serial = ++ex->out.serial;
	WRITE_ONCE(worker->sched.inside, worker->duty.serial);
}

static noinline int next_with_both_locks(struct executor *ex, struct worker *worker, bool repeat)
{
	int kind = KPOOL_DUTY_NONE;

	if (worker->duty.kind != KPOOL_DUTY_NONE)
		kind = end_duty(ex, worker, repeat);
	if (kind == KPOOL_DUTY_NONE)
		kind = await_task(ex, worker);
	if (kind > 0)
		enter_task(worker);
	exec_unlock(ex);
	return kind;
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
	spin_take(&ex->out.lock);
	if (unlikely(list_empty(ready)) && worker->duty.plain && !ex->out.attention)
		let_tasks_gather(ex);
	plain = worker->duty.plain && !ex->out.attention;
	if (unlikely(!plain || list_empty(ready))) {
		spin_take(&ex->in.lock);
		queue_collect(ex);
		if (!plain || list_empty(ready))
			return next_with_both_locks(ex, worker, repeat);
		ex->in.credit = admission_credit(ex);
		spin_drop(&ex->in.lock);
	}
	swap_plain_task(ex, worker, now);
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
		retire(ex, worker);
		if (exec_state(ex) == KPOOL_RUNNING && worker_count(ex) < ex->limit)
			order_workers(ex, 1);
	}
	list_del(&worker->member);
	trace_kpool_worker(ex->name, false, worker_count(ex));
	try_terminate(ex);
	exec_unlock(ex);
	mutex_unlock(&ex->main_lock);
}
