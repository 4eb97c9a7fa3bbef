/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a pool believes about the back end that its tasks wait for. It takes no locks. */
#ifndef KPOOL_POLICY_BELIEF_H
#define KPOOL_POLICY_BELIEF_H

#include "port.h"

/* Ratios, and means of counts, are in units of 1 / ONE. So are logarithms, whose base is 2. */
#define ONE 1024LL

static inline s64 scale(s64 value, s64 ratio)
{
	return value * ratio / ONE;
}

/* How runs slow down as the workers pass the back end's capacity. */
enum curve {
	CURVE_THRASH, /* at once, and so much that fewer tasks end */
	CURVE_PLATEAU, /* at once, and as many tasks end as before */
	CURVE_GRADUAL, /* long before, so that each further worker adds less */
	NR_CURVES,
};

#define NR_CAPACITIES 40
#define CERTAIN (1LL << 30)

/* That the back end has a certain curve and capacity. */
struct guess {
	u32 weight; /* its probability, in units of 1 / CERTAIN */
	s32 base; /* the logarithm of the run time without load, if it is right */
	u32 variance; /* of that */
};

struct belief {
	s64 lowest; /* the logarithm of the first capacity; the others follow in equal steps */
	s64 noise; /* a variance that all measurements have, beyond their own */
	struct guess guesses[NR_CURVES][NR_CAPACITIES]; /* the last stands for all above it too */
};

/* The mean run time with some number of workers. */
struct evidence {
	s64 workers; /* on average */
	s64 run_ns;
	s64 variance; /* the square of its relative error */
};

void belief_learn(struct belief *belief, const struct evidence *evidence, unsigned int least);
unsigned int belief_best_size(const struct belief *belief, unsigned int least, unsigned int most);
s64 belief_chance_above(const struct belief *belief, unsigned int size);
s64 belief_run_ns(const struct belief *belief, unsigned int size);
enum curve belief_curve(const struct belief *belief);

#endif
