// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Runs that have to end by some time: run timeouts, deadlines, and a waiter's timeout. */
#include "internal.h"

static s64 overrun_time(struct executor *ex, const struct duty *duty)
{
	s64 since = max(duty->started_at, ex->timed_since);

	if (duty->overran)
		return KPOOL_FOREVER;
	return min(duty->overrun_at, time_limit(since, ex->config.run_timeout_ns));
}

void overrun_unwatch(struct executor *ex, struct duty *duty)
{
	if (duty->timer.key != KPOOL_FOREVER)
		heap_remove(&ex->overruns, &duty->timer);
	duty->timer.key = KPOOL_FOREVER;
}

void overrun_watch(struct executor *ex, struct duty *duty)
{
	s64 when = min(overrun_time(ex, duty), duty->give_up);

	assert_locked(ex);
	overrun_unwatch(ex, duty);
	if (duty->kind != KPOOL_DUTY_RUN || when == KPOOL_FOREVER)
		return;

	duty->plain = false;
	heap_add(&ex->overruns, &duty->timer, when);
}

/* Returns false if no run's time has come. A timeout may have been raised since it was set. */
bool overrun_check_one(struct executor *ex, s64 now)
{
	struct duty *duty;

	if (heap_least(&ex->overruns) > now)
		return false;

	duty = container_of(ex->overruns.top, struct duty, timer);
	if (overrun_time(ex, duty) <= now) {
		duty->overran = true;
		ex->stats.overran++;
		duty_interrupt(ex, duty);
		if (duty->member.group)
			group_fail(ex, duty->member.group, -ETIMEDOUT);
	}
	if (duty->give_up <= now) {
		duty->give_up = KPOOL_FOREVER;
		if (duty->awaited)
			group_fail(ex, duty->awaited, -ETIMEDOUT);
		else
			duty_interrupt(ex, duty);
	}
	overrun_watch(ex, duty);
	return true;
}
