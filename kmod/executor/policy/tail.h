/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Signs, within one round, of rare runs that are longer than any seen so far. It takes no locks. */
#ifndef KPOOL_POLICY_TAIL_H
#define KPOOL_POLICY_TAIL_H

#include "round.h"

struct tail {
	u64 calm_runs; /* had ended when the running ones were last of a usual age */
	s64 laps; /* since then */
	u64 awaited_runs; /* the round goes on until so many have ended */
	s64 excess_ns; /* of the running ones' age over half a run, when it decided that */
};

void tail_note(struct tail *tail, const struct look *look, bool calm);
s64 tail_long_run(const struct tail *tail, const struct spread *spread);
bool tail_prolongs_round(struct tail *tail, const struct look *look);
bool tail_is_wider(const struct tail *tail, s64 value, const struct spread *spread);

#endif
