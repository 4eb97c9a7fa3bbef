/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef KPOOL_POLICY_ADAPTIVE_H
#define KPOOL_POLICY_ADAPTIVE_H

#include "search.h"

/* From the first probe until tasks get through again. */
struct hang {
	s64 wait_ns; /* from progress_at to the next probe; 0 if there is no hang */
	s64 since; /* when the last run before it ended */
	u64 nr_ended; /* runs, since then */
	s64 probed_at;
	unsigned int overruled; /* a best size below the busy workers, which a probe raised; or 0 */
};

/* Protected by both of the executor's locks. */
struct adaptive {
	struct search search;
	s64 look_at; /* KPOOL_FOREVER while no task waits */
	s64 looked_at;
	s64 wanted_at; /* when tasks were last seen waiting */
	s64 progress_at; /* when a run last ended, or a worker was added because none did */
	struct hang hang;
	s64 count_at; /* when to count the blocked workers again; also under main_lock */
	s64 blocked; /* their share of the busy ones, smoothed, in units of 1 / ONE */

	/* The last decision that an event has told of. */
	unsigned int told_limit;
	enum kpool_limit_reason told_reason;
};

#endif
