// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Interrupts and run timeouts. The flag in the runner is the truth; waking or
 * signalling the thread only makes it look. A signal that lands just before a
 * system call is lost on it, so it is sent again until the task ends.
 */
#include "internal.h"

#define RESEND_MIN_NS NSEC_PER_MSEC
#define RESEND_MAX_NS (256 * NSEC_PER_MSEC)

static void send_interrupt(struct executor *ex, struct runner *runner)
{
	ex->ops->interrupt(ex, runner);
	ex->news = true;
}

/* A first task takes the flag with it when its worker starts. */
void interrupt_runner(struct executor *ex, struct runner *runner)
{
	assert_locked(ex);
	if (runner->interrupted || runner->duty == KPOOL_DUTY_END)
		return;

	runner->plain = false;
	WRITE_ONCE(runner->interrupted, true);
	if (runner->duty != KPOOL_DUTY_RUN)
		return;

	send_interrupt(ex, runner);
	ex->scan_gap = RESEND_MIN_NS;
	ex->scan_at = min(ex->scan_at, deadline_after(ex->scan_gap));
}

static s64 run_deadline(struct executor *ex, struct runner *runner)
{
	s64 since = max(runner->started_at, ex->timed_since);

	if (runner->overran)
		return KPOOL_FOREVER;
	return min(time_limit(runner->started_at, runner->run_timeout),
		   time_limit(since, ex->config.run_timeout_ns));
}

void watch_run_timeout(struct executor *ex, struct runner *runner)
{
	ex->scan_at = min(ex->scan_at, run_deadline(ex, runner));
}

void scan_runners(struct executor *ex, s64 now)
{
	struct runner *runner;

	assert_locked(ex);
	ex->scan_at = KPOOL_FOREVER;
	ex->scan_gap = min_t(s64, ex->scan_gap * 2, RESEND_MAX_NS);
	list_for_each_entry(runner, &ex->runners, node) {
		if (runner->duty != KPOOL_DUTY_RUN)
			continue;
		if (runner->interrupted) {
			send_interrupt(ex, runner);
			ex->scan_at = min(ex->scan_at, now + ex->scan_gap);
		}
		if (run_deadline(ex, runner) <= now) {
			runner->overran = true;
			ex->stats.overran++;
			interrupt_runner(ex, runner);
		}
		watch_run_timeout(ex, runner);
	}
}

/* Returns how many runs are interrupted, and stores the serials of up to @count. */
unsigned int exec_list_interrupted(struct executor *ex, u64 *serials, unsigned int count)
{
	struct runner *runner;
	unsigned int n = 0;

	spin_take(&ex->out.lock);
	list_for_each_entry(runner, &ex->runners, node) {
		if (!runner->interrupted || runner->duty != KPOOL_DUTY_RUN)
			continue;
		if (n < count)
			serials[n] = runner->serial;
		n++;
	}
	spin_drop(&ex->out.lock);
	return n;
}
