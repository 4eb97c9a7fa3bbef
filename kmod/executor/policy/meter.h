/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* How long tasks run. The policies scale their times to this, and so need none from the user. */
#ifndef KPOOL_POLICY_METER_H
#define KPOOL_POLICY_METER_H

#include "port.h"

#define RUNS_UNIT_SHIFT 10 /* squares are of microseconds, near enough */
#define RUNS_LONGEST (1ULL << 26) /* in those units: a minute, the most that a run weighs */
#define RUNS_REMEMBERED 256

struct runs {
	u64 count;
	u64 sum_ns;
	u64 squares;
};

/* Protected by out.lock. */
struct meter {
	struct runs recent; /* halved from time to time */
	struct runs fresh; /* since adaptive growth last took them */
};

static inline void runs_merge(struct runs *into, const struct runs *more)
{
	into->count += more->count;
	into->sum_ns += more->sum_ns;
	into->squares += min(more->squares, ~into->squares);
}

static inline s64 runs_mean(const struct runs *runs)
{
	return runs->count ? (s64)div64_u64(runs->sum_ns, runs->count) : 0;
}

/*
 * The mean with each run weighted by its length: how long the run is in which a
 * busy worker is found. It equals the mean only if all runs are alike.
 */
static inline s64 runs_weighted_mean(const struct runs *runs)
{
	u64 units = div64_u64(runs->squares, (runs->sum_ns >> RUNS_UNIT_SHIFT) + 1);

	return max_t(s64, units << RUNS_UNIT_SHIFT, runs_mean(runs));
}

static inline void meter_count(struct meter *meter, s64 ran)
{
	/* The clock is read outside the locks, so an interval can come out negative. */
	u64 ns = max_t(s64, ran, 1);
	u64 units = min_t(u64, ns >> RUNS_UNIT_SHIFT, ~0ULL / RUNS_LONGEST);
	struct runs run = { 1, ns, units * min_t(u64, units, RUNS_LONGEST) };
	struct runs *recent = &meter->recent;

	if (recent->count == RUNS_REMEMBERED)
		*recent = (struct runs){ recent->count / 2, recent->sum_ns / 2,
					 recent->squares / 2 };
	runs_merge(recent, &run);
	runs_merge(&meter->fresh, &run);
}

#endif
