/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Signs, within one round, of a tail: rare runs, longer than any seen so far. It takes no locks. */
#ifndef KPOOL_POLICY_TAIL_H
#define KPOOL_POLICY_TAIL_H

#include "round.h"

struct tail {
	u64 nr_ended; /* of the round's runs, at the last look */
	s64 laps; /* since the running ones became old, in units of 1 / ONE */
	u64 awaited; /* the round has been extended until so many have ended */
	s64 excess_ns; /* their mean age less half a mean run, at that time */
};

void tail_note(struct tail *tail, const struct look *look, unsigned int size, bool old);
s64 tail_long_run(const struct tail *tail, const struct spread *spread);
bool tail_extend_round(struct tail *tail, const struct look *look);
bool tail_is_wider(const struct tail *tail, s64 value, const struct spread *spread);

#endif
