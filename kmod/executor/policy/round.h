/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A round measures the mean run time at one size. It takes no locks. */
#ifndef KPOOL_POLICY_ROUND_H
#define KPOOL_POLICY_ROUND_H

#include "belief.h"
#include "meter.h"

/* In a lap, each busy worker ends one run on average. */

/* The pool at one moment. */
struct look {
	s64 ns; /* since the last look */
	unsigned int busy;
	const struct cohort *cohort; /* the runs that began in this round */
	s64 age_ns; /* the mean age of those that have not ended */
};

struct round {
	unsigned int size;
	unsigned int nr_lasting; /* runs that went on through all of the last round */
	s64 ns;
	s64 busy_ns; /* summed over the workers */
	struct runs kept; /* from before a pause; the cohort after it begins with these */
};

/* How much run times vary, as the rounds have shown. */
struct spread {
	s64 value; /* their variance, over the square of their mean */
	s64 nr_runs; /* behind that */
};

void spread_init(struct spread *spread);
void spread_set(struct spread *spread, s64 value);
s64 spread_of(const struct runs *runs, s64 long_ns);
s64 spread_error(const struct spread *spread, unsigned int size);

void round_note(struct round *round, const struct look *look);
s64 round_workers(const struct round *round);
bool round_pause(struct round *round, const struct look *look, const struct spread *spread);
unsigned int look_older(const struct look *look);
bool round_has_enough(const struct round *round, const struct look *look,
		      const struct spread *spread);
struct evidence round_conclude(const struct round *round, const struct look *look,
			       struct spread *spread);

#endif
