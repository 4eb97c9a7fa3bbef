/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef KPOOL_POLICY_ADAPTIVE_H
#define KPOOL_POLICY_ADAPTIVE_H

#include "search.h"

/* Protected by both of the executor's locks. */
struct adaptive {
	struct search search;
	s64 look_at; /* KPOOL_FOREVER while no task waits */
	s64 looked_at;
	s64 wanted_at; /* when tasks were last seen waiting */
	s64 progress_at; /* when a run last ended, or a worker was added because none did */
	s64 hang_ns; /* how long after that the next is added; 0 while runs end */
	s64 count_at; /* when to count the blocked workers again; also under main_lock */
	s64 blocked; /* their share of the busy ones, smoothed, in units of 1 / ONE */

	/* The last decision that an event has told of. */
	unsigned int told_limit;
	enum kpool_limit_reason told_reason;
};

#endif
