// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A worker that keeps up with a stream of short tasks would take them over one by
 * one, and stall the submitter for a cache miss each time, or go to sleep and cost
 * it a wake-up. So it stands back for a moment before it looks. A submitter that
 * finds the queue full does likewise, before it blocks and is woken for each place.
 * Where nothing comes in that time, the pool tries this ever more rarely.
 */
#include "internal.h"

#define GATHER_NS (8 * NSEC_PER_USEC) /* less than a wake-up takes */
#define MAX_PAUSES 1024
#define PAUSES_PER_LOOK 16 /* at a line that others are writing */
#define STREAM 2 /* tasks that have to come or go meanwhile, for it to be worth it */
#define PLENTY 512 /* tasks that need no more to join them */
#define MAX_GAP 1023
#define UNTIMED_TURNS 3 /* after each brief one, since the clock costs as much as a turn */

static bool use_a_skip(struct gathering *gathering)
{
	if (!gathering->skips)
		return false;
	gathering->skips--;
	return true;
}

static void note_outcome(struct gathering *gathering, u64 tasks)
{
	gathering->gap = tasks >= STREAM ? 0 : min(2 * gathering->gap + 1, MAX_GAP);
	gathering->skips = gathering->gap;
}

/* Returns false when the wait has to end. */
static bool pause_once(unsigned int pauses, s64 until)
{
	cpu_relax();
	return pauses < MAX_PAUSES && time_until(until) && !need_resched();
}

static bool queue_has_filled(struct executor *ex)
{
	return READ_ONCE(ex->awaits_room) && READ_ONCE(ex->in.pushed) != READ_ONCE(ex->out.taken);
}

/* For a worker that has emptied out.tasks. Needs out.lock only, and may drop it meanwhile. */
void let_tasks_gather(struct executor *ex)
{
	unsigned int pauses = 0;
	u64 before;
	s64 until;

	spin_assert_held(&ex->out.lock);
	if (use_a_skip(&ex->out.gathering))
		return;
	before = READ_ONCE(ex->in.pushed);
	if (before - ex->out.taken >= PLENTY)
		return;

	spin_drop(&ex->out.lock);
	until = deadline_after(GATHER_NS);
	while (!queue_has_filled(ex) && pause_once(pauses++, until))
		continue;
	spin_take(&ex->out.lock);
	if (pauses)
		note_outcome(&ex->out.gathering, READ_ONCE(ex->in.pushed) - before);
}

/*
 * A strand's next task joins the queue behind all that have been submitted, and a look for
 * those stalls their submitter. So where turns are brief, it may pass them for as long as
 * tasks would gather. Needs out.lock only.
 */
bool may_pass_newcomers(struct executor *ex)
{
	s64 since;

	if (ex->out.untimed_turns) {
		ex->out.untimed_turns--;
		return true;
	}

	since = clock_now() - ex->out.looked_at;
	if (since && since < GATHER_NS) {
		ex->out.untimed_turns = UNTIMED_TURNS;
		return true;
	}
	ex->out.looked_at += since;
	return false;
}

/* For a submitter that would be the first to block. Returns true if it dropped the locks. */
bool let_room_gather(struct executor *ex, s64 deadline)
{
	u64 before = ex->out.serial, enough = min_t(s64, nr_queued(ex), PLENTY);
	s64 until = deadline_after(GATHER_NS);
	unsigned int pauses = 0;

	if (enough < STREAM || deadline < until || ex->awaits_room || !list_empty(&ex->blocked) ||
	    use_a_skip(&ex->in.gathering))
		return false;

	WRITE_ONCE(ex->awaits_room, true);
	exec_unlock(ex);
	while (pause_once(++pauses, until) &&
	       (pauses % PAUSES_PER_LOOK || READ_ONCE(ex->out.serial) - before < enough / 2))
		continue;
	exec_lock(ex);
	WRITE_ONCE(ex->awaits_room, false);
	note_outcome(&ex->in.gathering, ex->out.serial - before);
	return true;
}
