// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A thread whose recent waits were shorter than a sleep and a wake-up polls before it
 * sleeps. Each time that does not pay, it goes twice as long without trying.
 *
 * When two threads answer each other and both sleep, the first answer takes a wake-up to
 * come. So a thread polls for that long, and forgives one slow answer in a row.
 */
#include "port.h"

#define PAYS_NS (16 * NSEC_PER_USEC)
#define POLL_NS (64 * NSEC_PER_USEC)
#define PAUSES 8 /* between two looks at the clock */
#define MAX_LOOKS 2048
#define MAX_GAP 1023

static bool poll_until(struct bell *bell, s64 until)
{
	unsigned int looks, pauses;

	for (looks = 0; looks < MAX_LOOKS && clock_now() < until; looks++) {
		for (pauses = 0; pauses < PAUSES; pauses++) {
			if (READ_ONCE(bell->listening) != BELL_POLLED)
				return true;
			cpu_relax();
		}
	}
	return cmpxchg(&bell->listening, BELL_POLLED, BELL_AWAITED) != BELL_POLLED;
}

/* After bell_listen(). Returns true if the bell has rung. */
bool bell_poll(struct bell *bell, struct polling *history, s64 deadline)
{
	bool rang, slow;
	s64 began;

	if (history->skips) {
		history->skips--;
		return false;
	}
	began = clock_now();
	if (deadline - began < POLL_NS)
		return false;
	if (cmpxchg(&bell->listening, BELL_AWAITED, BELL_POLLED) != BELL_AWAITED)
		return true;

	rang = poll_until(bell, began + POLL_NS);
	slow = clock_now() - began > PAYS_NS;
	if (!slow) {
		history->gap /= 2;
	} else if (!rang || history->was_slow) {
		history->gap = min(2 * history->gap + 1, MAX_GAP);
		history->skips = history->gap;
	}
	history->was_slow = slow && rang && !history->was_slow;
	return rang;
}
