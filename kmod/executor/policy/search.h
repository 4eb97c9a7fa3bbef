/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The search for the number of workers that finishes the most tasks. It takes no locks. */
#ifndef KPOOL_POLICY_SEARCH_H
#define KPOOL_POLICY_SEARCH_H

#include "meter.h"

/* Ratios, and means of counts, are in units of 1 / ONE. */
#define ONE 1024LL

/* A period in which tasks were waiting. */
struct period {
	s64 ns;
	s64 busy_ns; /* summed over the workers */
	struct runs runs; /* that ended in it */
};

/* What a period showed. By Little's law, the throughput is busy / run_ns. */
struct result {
	s64 busy; /* workers, on average */
	s64 run_ns;
	s64 count; /* of the runs behind it; 0 if there is no result */
};

struct search {
	unsigned int least, most; /* the caller sets these before each search_advance() */
	unsigned int best; /* the size that it has decided on */
	unsigned int size; /* in force: the best, or another that is on trial */
	enum kpool_limit_reason reason; /* for the best */

	struct period period; /* at this size */
	unsigned int settling; /* the larger of this size and the last, until that has worn off */
	struct result known; /* at the best size */
	struct result unloaded; /* averaged over sizes where more workers still helped */
	s64 unfinished_ns; /* workers' time in runs that have yet to end, roughly */
	s64 spread; /* the variance of run times, over the square of their mean */

	s64 step; /* by which the larger size of the next trial exceeds the smaller */
	bool upwards; /* the direction of the next trial */
	unsigned int failures; /* of trials, in a row */
	unsigned int rest; /* periods until the next trial */
};

void search_start(struct search *search, unsigned int size);
void search_move(struct search *search, unsigned int size, enum kpool_limit_reason reason);
void search_shift(struct search *search, unsigned int size, enum kpool_limit_reason reason);
void search_pause(struct search *search);
void search_advance(struct search *search, const struct period *latest);

#endif
