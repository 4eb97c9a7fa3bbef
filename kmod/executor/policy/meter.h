/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* How long tasks run. The policies scale their times to this, and so need none from the user. */
#ifndef KPOOL_POLICY_METER_H
#define KPOOL_POLICY_METER_H

#include "port.h"

#define RUNS_UNIT_SHIFT 10 /* squares are of microseconds, near enough */
#define RUNS_LONGEST (1ULL << 26) /* in those units: a minute, the most that a run weighs */
#define RUNS_REMEMBERED 256
#define OLDEST_NS (1LL << 50) /* 13 days: no age counts for more, lest products overflow */

struct runs {
	u64 count;
	u64 sum_ns;
	u64 squares;
};

/* The runs that began after some moment. Those from before say nothing about what changed then. */
struct cohort {
	u64 after; /* the serial of the last duty before them */
	struct runs ended;
	struct runs older; /* that began before them, and have ended since */
	u64 running;
	u64 starts; /* the sum of the running ones' starting times, which may wrap */
};

/* Protected by out.lock. */
struct meter {
	struct runs recent; /* halved from time to time */
	u64 nr_begun, nr_ended;
	struct cohort cohort; /* for adaptive growth */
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

/* The mean age of those that are running. */
static inline s64 cohort_age(const struct cohort *cohort, s64 now)
{
	s64 sum = (s64)(cohort->running * now - cohort->starts);

	return cohort->running ? clamp_t(s64, div64_s64(sum, cohort->running), 0, OLDEST_NS) : 0;
}

static inline void meter_begin(struct meter *meter, s64 now)
{
	meter->nr_begun++;
	meter->cohort.running++;
	meter->cohort.starts += now;
}

static inline void meter_end(struct meter *meter, u64 serial, s64 started_at, s64 ran)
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
	meter->nr_ended++;
	if (serial <= meter->cohort.after) {
		runs_merge(&meter->cohort.older, &run);
		return;
	}
	runs_merge(&meter->cohort.ended, &run);
	meter->cohort.running--;
	meter->cohort.starts -= started_at;
}

#endif
