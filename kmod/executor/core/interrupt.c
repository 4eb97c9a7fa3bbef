// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Interrupts and run timeouts. The flag in the duty is the truth; waking or
 * signalling the thread only makes it look. A signal that lands just before a
 * system call is lost on it, so it is sent again until the task ends.
 */
#include "internal.h"

#define RESEND_MIN_NS NSEC_PER_MSEC
#define RESEND_MAX_NS (256 * NSEC_PER_MSEC)

static void send_interrupt(struct executor *ex, struct duty *duty)
{
	ex->ops->interrupt(ex, duty);
	ex->news = true;
}

/* A first task takes the flag with it when its worker starts. */
void duty_interrupt(struct executor *ex, struct duty *duty)
{
	assert_locked(ex);
	if (duty->interrupted || duty->kind == KPOOL_DUTY_END)
		return;

	duty->plain = false;
	WRITE_ONCE(duty->interrupted, true);
	if (duty->kind != KPOOL_DUTY_RUN)
		return;

	send_interrupt(ex, duty);
	ex->scan_gap = RESEND_MIN_NS;
	ex->scan_at = min(ex->scan_at, deadline_after(ex->scan_gap));
}

static s64 run_deadline(struct executor *ex, struct duty *duty)
{
	s64 since = max(duty->started_at, ex->timed_since);

	if (duty->overran)
		return KPOOL_FOREVER;
	return min(time_limit(duty->started_at, duty->run_timeout),
		   time_limit(since, ex->config.run_timeout_ns));
}

void watch_run_timeout(struct executor *ex, struct duty *duty)
{
	ex->scan_at = min(ex->scan_at, run_deadline(ex, duty));
}

void scan_duties(struct executor *ex, s64 now)
{
	struct duty *duty;

	assert_locked(ex);
	ex->scan_at = KPOOL_FOREVER;
	ex->scan_gap = min_t(s64, ex->scan_gap * 2, RESEND_MAX_NS);
	list_for_each_entry(duty, &ex->duties, node) {
		if (duty->kind != KPOOL_DUTY_RUN)
			continue;
		if (duty->interrupted) {
			send_interrupt(ex, duty);
			ex->scan_at = min(ex->scan_at, now + ex->scan_gap);
		}
		if (run_deadline(ex, duty) <= now) {
			duty->overran = true;
			ex->stats.overran++;
			duty_interrupt(ex, duty);
		}
		watch_run_timeout(ex, duty);
	}
}

/* Returns how many runs are interrupted, and stores the serials of up to @count. */
unsigned int exec_list_interrupted(struct executor *ex, u64 *serials, unsigned int count)
{
	struct duty *duty;
	unsigned int n = 0;

	spin_take(&ex->out.lock);
	list_for_each_entry(duty, &ex->duties, node) {
		if (!duty->interrupted || duty->kind != KPOOL_DUTY_RUN)
			continue;
		if (n < count)
			serials[n] = duty->serial;
		n++;
	}
	spin_drop(&ex->out.lock);
	return n;
}
