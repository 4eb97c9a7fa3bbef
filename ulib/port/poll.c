// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A thread whose recent waits were shorter than a sleep and a wake-up polls before it
 * sleeps. Each time that does not pay, it goes twice as long without trying.
 *
 * When two threads answer each other and both sleep, the first answer takes a wake-up to
 * come. So a thread polls for that long, and forgives one slow answer in a row.
 *
 * The thread that would answer may be waiting for this very CPU, so all but the briefest
 * polls yield it. An unrelated thread, a stranger, may then keep the CPU for milliseconds,
 * and a SCHED_DEADLINE thread loses it for the period. After such a loss the thread does not
 * yield for a while, and for longer if its next yield ends the same way.
 */
#include <sched.h>

#include "port.h"

#define PAYS_NS (16 * NSEC_PER_USEC)
#define POLL_NS (64 * NSEC_PER_USEC)
#define BRIEF_NS (4 * NSEC_PER_USEC)
#define STRANGER_NS (500 * NSEC_PER_USEC)
#define UNYIELDING_WAITS 4096U
#define MAX_STRANGERS 4
#define PAUSES 8 /* between two looks at the clock */
#define MAX_LOOKS 2048
#define MAX_GAP 1023

static void note_yield(struct polling *history, s64 took)
{
	if (took <= STRANGER_NS) {
		history->strangers = 0;
		return;
	}
	history->unyielding = UNYIELDING_WAITS << 4 * history->strangers;
	history->strangers = min(history->strangers + 1, MAX_STRANGERS);
}

/* Sets *@took, and returns whether @is_over said so. It is not called again after that. */
static __always_inline bool poll_for(bool (*is_over)(void *arg), void *arg, struct polling *history,
				     s64 began, s64 *took)
{
	s64 yield_after = history->was_long ? 0 : BRIEF_NS / 2;
	bool over = is_over(arg), yielded = false;
	unsigned int looks, pauses;

	if (history->unyielding) {
		history->unyielding--;
		yield_after = KPOOL_FOREVER;
	}
	for (looks = 0, *took = 0; !over && looks < MAX_LOOKS && *took < POLL_NS; looks++) {
		yielded = *took >= yield_after;
		if (yielded)
			sched_yield();
		for (pauses = 0; pauses < PAUSES && !(over = is_over(arg)); pauses++)
			cpu_relax();
		*took = clock_now() - began;
	}
	history->was_long = *took > BRIEF_NS;
	if (yielded)
		note_yield(history, *took);
	return over;
}

/* For a thread's start or end, which costs more than any poll and is seldom far off. */
bool poll_briefly(bool (*is_over)(void *arg), void *arg)
{
	s64 took;

	return poll_for(is_over, arg, &port_self.polling, clock_now(), &took);
}

static bool has_rung(void *bell)
{
	return READ_ONCE(((struct bell *)bell)->listening) != BELL_POLLED;
}

/* After bell_listen(). Returns true if the bell has rung. */
bool bell_poll(struct bell *bell, struct polling *history, s64 deadline)
{
	bool rang, slow;
	s64 began, took;

	if (history->skips) {
		history->skips--;
		history->unyielding -= !!history->unyielding;
		return false;
	}
	began = clock_now();
	if (deadline - began < POLL_NS)
		return false;
	if (cmpxchg(&bell->listening, BELL_AWAITED, BELL_POLLED) != BELL_AWAITED)
		return true;

	rang = poll_for(has_rung, bell, history, began, &took) ||
	       cmpxchg(&bell->listening, BELL_POLLED, BELL_AWAITED) != BELL_POLLED;
	slow = !rang || took > PAYS_NS;
	if (!slow) {
		history->gap /= 2;
	} else if (!rang || history->was_slow) {
		history->gap = min(2 * history->gap + 1, MAX_GAP);
		history->skips = history->gap;
	}
	history->was_slow = slow && rang && !history->was_slow;
	return rang;
}
