// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Delayed and periodic tasks, queue timeouts, and the tick that drives all that is timed. */
#include "internal.h"

static void delay(struct executor *ex, struct kpool_task *task, s64 tick)
{
	WRITE_ONCE(task->priv.waits_in, ex);
	task->priv.place = TASK_DELAYED;
	task->priv.tick = tick;
	list_add_tail(&task->priv.link, &ex->delayed[task_is_periodic(task)]);
	heap_add(&ex->timers, task, tick);
	ex->stats.delayed++;
	count_accepted(ex, task);
}

int timers_add(struct executor *ex, struct kpool_task *task)
{
	assert_locked(ex);
	if (ex->stats.delayed >= ex->config.max_delayed) {
		count_overload(ex, task);
		return -ENOSPC;
	}
	delay(ex, task, time_add(clock_now(), task->priv.tick));
	return KPOOL_DUTY_NONE;
}

static bool shutdown_drops(struct executor *ex, bool periodic)
{
	if (exec_state(ex) == KPOOL_RUNNING)
		return false;
	return !(periodic ? ex->config.periodic_after_shutdown : ex->config.delayed_after_shutdown);
}

static s64 next_tick(struct executor *ex, const struct kpool_task *task)
{
	s64 period = task->priv.period;
	s64 tick = time_add(task->priv.tick, period);
	s64 now = clock_now();
	s64 missed;

	if (task->priv.schedule == KPOOL_FIXED_DELAY)
		return time_add(now, period);
	if (task->priv.schedule == KPOOL_FIXED_RATE_REPLAY || tick >= now)
		return tick;

	missed = div64_s64(now - tick - 1, period) + 1;
	ex->stats.missed_ticks += missed;
	return tick + missed * period;
}

/* Called when a run has ended, which is why runs never overlap. */
bool timers_repeat(struct executor *ex, struct kpool_task *task)
{
	assert_locked(ex);
	if (exec_state(ex) >= KPOOL_STOP || shutdown_drops(ex, true))
		return false;

	delay(ex, task, next_tick(ex, task));
	return true;
}

static void drop(struct executor *ex, struct kpool_task *task)
{
	task_withdraw(ex, task);
	task_end_later(ex, task, -ECANCELED);
	ex->stats.cancelled++;
}

static void expire(struct executor *ex, struct kpool_task *task)
{
	task_withdraw(ex, task);
	task_end_later(ex, task, -ETIMEDOUT);
	ex->stats.expired++;
}

static s64 pool_expiry(struct executor *ex, const struct kpool_task *task)
{
	return time_limit(max(task->priv.queued_at, ex->timed_since), ex->config.queue_timeout_ns);
}

/* Ends a queued task that must not run. The tick does the same, but it may be late. */
bool task_is_stale(struct executor *ex, struct kpool_task *task)
{
	s64 expiry = time_limit(task->priv.queued_at, task_queue_timeout(task));

	assert_locked(ex);
	if (task_is_periodic(task) && shutdown_drops(ex, true))
		drop(ex, task);
	else if (!time_until(min(expiry, pool_expiry(ex, task))))
		expire(ex, task);
	else
		return false;
	return true;
}

static struct kpool_task *next_to_drop(struct executor *ex)
{
	if (shutdown_drops(ex, true) && !list_empty(&ex->delayed[true]))
		return first_task(&ex->delayed[true]);
	return shutdown_drops(ex, false) ? first_task(&ex->delayed[false]) : NULL;
}

/* Queues are in order of age, so the pool's own timeout need only watch the oldest task. */
static struct kpool_task *next_to_expire(struct executor *ex)
{
	return ex->config.queue_timeout_ns ? queue_oldest(ex) : NULL;
}

s64 timers_next_tick(struct executor *ex)
{
	s64 when = min(ex->scan_at, min(ex->sample_at, ex->retry_at));
	struct kpool_task *oldest;

	if (may_terminate(ex))
		return 0;
	if (exec_state(ex) >= KPOOL_STOP)
		return when;
	if (next_to_drop(ex))
		return 0;

	oldest = next_to_expire(ex);
	if (oldest)
		when = min(when, pool_expiry(ex, oldest));
	return ex->timers.top ? min(when, ex->timers.top->priv.due) : when;
}

/* Returns false when no task's time has come. */
static bool move_one_task(struct executor *ex, s64 now)
{
	struct kpool_task *task = ex->timers.top;
	bool due = task && task->priv.due <= now;

	if (exec_state(ex) >= KPOOL_STOP)
		return false;

	/* A delayed task that was already due counts as queued, and survives a shutdown. */
	if (due && task->priv.place == TASK_QUEUED) {
		expire(ex, task);
	} else if (due && !(task_is_periodic(task) && shutdown_drops(ex, true))) {
		task_withdraw(ex, task);
		admit_due(ex, task);
	} else if (next_to_drop(ex)) {
		drop(ex, next_to_drop(ex));
	} else {
		task = next_to_expire(ex);
		if (!task || pool_expiry(ex, task) > now)
			return false;
		expire(ex, task);
	}
	return true;
}

/*
 * Does a bounded share of what is due, and arms the timer for the rest, even if
 * that is at once. One thread at a time. May sleep.
 */
void exec_tick(struct executor *ex)
{
	s64 now = clock_now();
	unsigned int moved = 0;
	bool sample, finished;

	exec_lock(ex);
	if (ex->retry_at <= now)
		ex->retry_at = KPOOL_FOREVER;
	if (ex->scan_at <= now)
		scan_duties(ex, now);
	while (moved < LOCKED_BATCH && move_one_task(ex, now))
		moved++;

	sample = ex->sample_at <= now;
	finished = may_terminate(ex);
	WRITE_ONCE(ex->armed, sample || finished ? 0 : KPOOL_FOREVER);
	exec_unlock(ex);
	if (!sample && !finished)
		return;

	if (sample)
		growth_sample(ex);
	mutex_lock(&ex->main_lock);
	exec_lock(ex);
	try_terminate(ex);
	WRITE_ONCE(ex->armed, KPOOL_FOREVER);
	exec_unlock(ex);
	mutex_unlock(&ex->main_lock);
}
