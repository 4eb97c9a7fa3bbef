// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Delayed and periodic tasks, and the tick that drives all that is timed. */
#include "internal.h"

static bool shutdown_drops(struct executor *ex, bool periodic)
{
	if (exec_state(ex) == KPOOL_RUNNING)
		return false;
	if (periodic)
		return ex->drained || !ex->config.periodic_after_shutdown;
	return !ex->config.delayed_after_shutdown;
}

/* Due tasks join even a full queue. Those that lie past its capacity still count here. */
bool timers_are_full(struct executor *ex, const struct kpool_task *task)
{
	s64 room = min(queue_room(ex), owner_room(ex, task));

	return ex->stats.delayed + max_t(s64, -room, 0) >= ex->config.max_delayed;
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

	count_accepted(ex, task);
	task_delay(ex, task, next_tick(ex, task));
	return true;
}

static void drop(struct executor *ex, struct kpool_task *task)
{
	task_drop(ex, task, -ECANCELED, &ex->stats.cancelled);
}

/* Ends a queued task that must not run. */
bool task_is_stale(struct executor *ex, struct kpool_task *task)
{
	if (!task_is_periodic(task) || !shutdown_drops(ex, true))
		return task_expires(ex, task) || shed_one(ex, task);

	drop(ex, task);
	return true;
}

static struct kpool_task *next_to_drop(struct executor *ex)
{
	if (shutdown_drops(ex, true) && !list_empty(&ex->delayed[true]))
		return first_task(&ex->delayed[true]);
	return shutdown_drops(ex, false) ? first_task(&ex->delayed[false]) : NULL;
}

static void drop_or_spare(struct executor *ex, struct kpool_task *task)
{
	if (task_is_periodic(task) || task_may_drop(ex, task, KPOOL_KEY_DELAYED_AFTER_SHUTDOWN))
		drop(ex, task);
	else
		list_move_tail(&task->priv.link, &ex->spared_delayed);
}

s64 timers_next_tick(struct executor *ex)
{
	s64 when = min(ex->sample_at, ex->retry_at);

	if (may_terminate(ex) || ex->review_due || !list_empty(&ex->to_interrupt))
		return 0;

	when = min(when, policies_next_tick(ex));
	when = min(when, heap_least(&ex->resends));
	when = min(when, heap_least(&ex->overruns));
	if (exec_state(ex) >= KPOOL_STOP)
		return when;
	if (next_to_drop(ex))
		return 0;

	when = min(when, expiry_of_queue(ex));
	return min(when, heap_least(&ex->timers));
}

/* Returns false when no task's time has come. */
static bool move_one_task(struct executor *ex, s64 now)
{
	struct kpool_task *due = NULL;

	if (exec_state(ex) >= KPOOL_STOP)
		return false;
	if (heap_least(&ex->timers) <= now)
		due = task_of_timer(ex->timers.top);

	/* A delayed task that was already due counts as queued, and survives a shutdown. */
	if (due && due->priv.place != TASK_DELAYED) {
		expiry_check(ex, due);
	} else if (due && !(task_is_periodic(due) && shutdown_drops(ex, true))) {
		task_unlink(ex, due);
		admit_due(ex, due);
	} else if (next_to_drop(ex)) {
		drop_or_spare(ex, next_to_drop(ex));
	} else {
		return expiry_check_queue(ex, now);
	}
	return true;
}

static bool do_one_due(struct executor *ex, s64 now)
{
	return overrun_check_one(ex, now) || interrupts_repeat_one(ex, now) ||
	       move_one_task(ex, now);
}

/*
 * Does a bounded share of what is due, and arms the timer for the rest, even if
 * that is at once. One thread at a time. May sleep.
 */
void exec_tick(struct executor *ex)
{
	s64 now = clock_now();
	unsigned int done = 0;
	bool sample, look, stuck, more;

	exec_lock(ex);
	if (ex->retry_at <= now)
		ex->retry_at = KPOOL_FOREVER;
	if (ex->review_due)
		review_some(ex);
	while (done < LOCKED_BATCH && do_one_due(ex, now))
		done++;
	if (ex->shed.look_at <= now)
		shed_look(ex, now);

	sample = ex->sample_at <= now;
	look = ex->adaptive.look_at <= now;
	stuck = ex->observer && ex->observer->stuck_at <= now;
	more = sample || look || stuck || may_terminate(ex);
	WRITE_ONCE(ex->armed, more ? 0 : KPOOL_FOREVER);
	exec_unlock(ex);
	if (!more)
		return;

	if (sample)
		blocking_sample(ex);
	if (look)
		adaptive_look(ex);
	mutex_lock(&ex->main_lock);
	exec_lock(ex);
	if (stuck)
		look_for_stuck(ex);
	try_terminate(ex);
	WRITE_ONCE(ex->armed, KPOOL_FOREVER);
	exec_unlock(ex);
	mutex_unlock(&ex->main_lock);
}
