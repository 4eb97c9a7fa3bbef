// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A worker that keeps up with a stream of short tasks would take them over one by
 * one, and stall the submitter for a cache miss each time, or go to sleep and cost
 * it a wake-up. So it stands back for a moment before it looks. Where no
 * stream comes in that time, the pool tries this ever more rarely.
 */
#include "internal.h"

#define GATHER_NS (8 * NSEC_PER_USEC) /* less than a wake-up takes */
#define MAX_PAUSES 1024
#define STREAM 2 /* tasks that have to come meanwhile, for it to be worth it */
#define PLENTY 512 /* tasks that need no more to join them */
#define MAX_GAP 1023

/* For a worker that has emptied out.tasks. Needs out.lock only, and may drop it meanwhile. */
void let_tasks_gather(struct executor *ex)
{
	unsigned int pauses;
	u64 before;
	s64 until;

	spin_assert_held(&ex->out.lock);
	if (ex->out.gather_in) {
		ex->out.gather_in--;
		return;
	}
	before = READ_ONCE(ex->in.pushed);
	if (before - ex->out.taken >= PLENTY)
		return;

	spin_drop(&ex->out.lock);
	until = deadline_after(GATHER_NS);
	for (pauses = 0; pauses < MAX_PAUSES && time_until(until) && !need_resched(); pauses++)
		cpu_relax();
	spin_take(&ex->out.lock);

	if (READ_ONCE(ex->in.pushed) - before >= STREAM)
		ex->out.gather_gap = 0;
	else
		ex->out.gather_gap = min(2 * ex->out.gather_gap + 1, MAX_GAP);
	ex->out.gather_in = ex->out.gather_gap;
}
