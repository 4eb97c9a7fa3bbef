/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The search for the number of workers that finishes the most tasks. It takes no locks. */
#ifndef KPOOL_POLICY_SEARCH_H
#define KPOOL_POLICY_SEARCH_H

#include "tail.h"

struct search {
	unsigned int least, most; /* the caller sets these before each search_advance() */
	unsigned int best; /* the size that it has decided on */
	unsigned int size; /* in force: the best, or another that is on trial */
	enum kpool_limit_reason reason; /* for the best */

	struct round round;
	struct tail tail;
	s64 stuck_ns; /* the age of overdue runs, summed over this round and the hang before it */
	s64 stuck_before_ns; /* the hang's part of that */
	unsigned int rested; /* rounds since the last routine trial */
	bool tried_more; /* in that one */

	s64 run_ns; /* to be expected at the best size; 0 before the first round has ended */
	struct spread spread;
	struct belief belief;
};

/* Each of these begins a new round, and so does search_advance() where it returns true. */
void search_start(struct search *search, unsigned int size);
void search_move(struct search *search, unsigned int size, enum kpool_limit_reason reason);
void search_probe(struct search *search, unsigned int size);
bool search_advance(struct search *search, const struct look *look);

void search_pause(struct search *search, const struct look *look);
s64 search_long_run(const struct search *search);

#endif
