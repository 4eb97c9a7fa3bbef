// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Idle workers: which of them wakes, and which retires. The most recently idle is
 * woken first, so that the rest time out. Only the one that has idled longest
 * sleeps with a timer, so a change of settings concerns that one alone.
 */
#include "internal.h"

#define worker_of(entry) container_of(entry, struct worker, duty.node)

bool workers_must_leave(struct executor *ex)
{
	assert_locked(ex);
	if (exec_state(ex) >= KPOOL_STOP || worker_count(ex) > ex->config.max_size)
		return true;
	if (exec_state(ex) == KPOOL_RUNNING)
		return false;
	if (ex->draining)
		return is_idle(ex);
	return !has_waiting_tasks(ex) && list_empty(&ex->offers);
}

static bool keep_alive_applies(struct executor *ex)
{
	return ex->config.core_timeout || worker_count(ex) > ex->config.core_size;
}

void enter_idle(struct executor *ex, struct worker *worker)
{
	worker->duty.kind = KPOOL_DUTY_NONE;
	worker->duty.plain = false;
	worker->idle_since = keep_alive_applies(ex) ? clock_now() : 0;
	worker->wakes_at = 0;
	list_add(&worker->duty.node, &ex->idle);
	ex->nr_idle++;
}

/* The worker looks at the queue now, so another may be woken. */
void note_awake(struct executor *ex, struct worker *worker)
{
	worker->wakes_at = 0;
	if (!worker->woken)
		return;

	worker->woken = false;
	ex->in.nr_waking--;
	list_move(&worker->duty.node, &ex->idle);
	ex->may_fan_out = true;
}

void leave_idle(struct executor *ex, struct worker *worker)
{
	list_del(&worker->duty.node);
	ex->nr_idle--;
}

void wake_idle_worker(struct executor *ex, struct wakeup *wakeup)
{
	struct worker *worker = worker_of(ex->idle.next);

	spin_assert_held(&ex->in.lock);
	list_move(&worker->duty.node, &ex->waking);
	worker->woken = true;
	ex->in.nr_waking++;
	ex->in.may_wake = false;
	WRITE_ONCE(ex->in.spinner, NULL);
	wakeup_prepare(wakeup, worker->duty.thread);
}

/* Keep-alive counts from when it began to apply, if the worker was idle before that. */
s64 retirement_time(struct executor *ex, const struct worker *worker)
{
	if (!keep_alive_applies(ex))
		return KPOOL_FOREVER;
	if (!ex->surplus_since)
		ex->surplus_since = worker->idle_since ?: clock_now();
	return time_add(max(worker->idle_since, ex->surplus_since), ex->config.keep_alive_ns);
}

static bool has_work_for_another(struct executor *ex)
{
	unsigned int waking = ex->in.nr_waking;

	if (workers_must_leave(ex))
		return !waking || exec_state(ex) != KPOOL_RUNNING ||
		       worker_count(ex) > ex->config.max_size + waking;
	return ex->nr_busy + waking < ex->limit && nr_runnable(ex) > waking;
}

/*
 * A submitter wakes a worker only if none is on its way. Each one that arrives wakes
 * up to two more, so a burst reaches n idle workers in log n wake-ups in a row.
 */
void idle_reconcile(struct executor *ex, struct wakeups *wakeups)
{
	unsigned int budget = ex->may_fan_out ? 2 : !ex->in.nr_waking;
	struct worker *oldest;

	ex->may_fan_out = false;
	for (; budget && !list_empty(&ex->idle) && has_work_for_another(ex); budget--)
		wake_idle_worker(ex, wakeups_add(wakeups));

	ex->in.may_wake = !list_empty(&ex->idle) && !ex->in.nr_waking && ex->nr_busy < ex->limit;
	if (ex->surplus_since && !keep_alive_applies(ex))
		ex->surplus_since = 0;
	if (list_empty(&ex->idle))
		return;

	oldest = worker_of(ex->idle.prev);
	if (retirement_time(ex, oldest) < oldest->wakes_at) {
		oldest->wakes_at = 0;
		wakeup_prepare(wakeups_add(wakeups), oldest->duty.thread);
	}
}

/* Only the worker that would be woken next polls. A newer idler takes the role over. */
bool idle_spin(struct executor *ex, struct worker *worker)
{
	s64 until;

	if (!ex->config.spin_ns || worker_of(ex->idle.next) != worker)
		return false;

	until = deadline_after(ex->config.spin_ns);
	WRITE_ONCE(ex->in.spinner, worker);
	exec_unlock(ex);
	while (READ_ONCE(ex->in.spinner) == worker && time_until(until) && !need_resched())
		cpu_relax();
	exec_lock(ex);
	if (ex->in.spinner == worker)
		WRITE_ONCE(ex->in.spinner, NULL);
	return true;
}

int idle_sleep(struct executor *ex, struct worker *worker, s64 deadline)
{
	if (worker_of(ex->idle.prev) == worker)
		deadline = min(deadline, retirement_time(ex, worker));
	worker->wakes_at = deadline;
	return exec_sleep(ex, deadline, true);
}
