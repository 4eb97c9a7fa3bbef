/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef KPOOL_POLICY_ADAPTIVE_H
#define KPOOL_POLICY_ADAPTIVE_H

#include "search.h"

/* From the first probe until tasks get through again. */
struct hang {
	unsigned int busy; /* workers, at that probe; 0 if there is no hang */
	s64 probed_at; /* when the latest probe was added */
	s64 gap_ns; /* the least time to the next probe */
};

/* Protected by both of the executor's locks. */
struct adaptive {
	struct search search;
	s64 look_at; /* KPOOL_FOREVER while no task waits */
	s64 looked_at;
	s64 wanted_at; /* when tasks were last seen waiting */
	s64 begun_at; /* when a run was last seen to begin, or the wait for a probe restarted */
	u64 nr_begun, nr_ended; /* the meter's, at the last look */
	struct hang hang;
	s64 count_at; /* when to count the blocked workers again; also under main_lock */
	s64 blocked; /* their share of the busy ones, smoothed, in units of 1 / ONE */

	/* The last decision that an event has told of. */
	unsigned int told_limit;
	enum kpool_limit_reason told_reason;
};

#endif
