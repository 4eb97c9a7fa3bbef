// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Only runs that began in a round count for it, so what is left of another size cannot mislead.
 * No time is fixed here: a round takes two or three run times where all runs are alike, and
 * the more they vary, the longer it takes.
 */
#include "round.h"

/* The runs that a round needs, and how many more for each ONE of spread. */
#define RUNS (ONE * 8)
#define RUNS_PER_SPREAD (ONE * 13 / 2)
#define LAPS (ONE * 2) /* likewise, for each worker */
#define LAPS_PER_SPREAD (ONE * 2)
#define FEW_OLDER 16 /* older runs count as few, up to one for so many of the round's own */

#define FIRST_SPREAD (ONE * 6 / 5)
#define FIRST_RUNS 11 /* that it counts for */
#define WIDE_SPREAD (ONE * 25 / 4) /* assumed where long runs may be yet to show */
#define MAX_SPREAD (ONE * 1000)
/* Lest one huge run decide, a round shows at most this much more spread, or 50% more. */
#define MAX_SPREAD_RISE (ONE * 7 / 3)
#define SUDDEN_FALL 8 /* a round with so many times less spread replaces the known one */
#define SPREAD_RUNS 680 /* that are remembered; one round adds at most a quarter as many */
#define NOISE (ONE * 9 / 5) /* a round's variance, over that of as many independent runs */

void spread_init(struct spread *spread)
{
	*spread = (struct spread){ FIRST_SPREAD, FIRST_RUNS };
}

void spread_set(struct spread *spread, s64 value)
{
	spread->value = min(value, MAX_SPREAD);
}

/* Takes their long runs to last at least @long_ns. */
s64 spread_of(const struct runs *runs, s64 long_ns)
{
	return div64_s64(max(runs_weighted_mean(runs), long_ns) * ONE, runs_mean(runs) ?: 1) - ONE;
}

static s64 runs_needed(s64 spread, s64 workers)
{
	s64 runs = RUNS + scale(RUNS_PER_SPREAD, spread);
	s64 laps = LAPS + scale(LAPS_PER_SPREAD, spread);

	return max(runs, workers * laps) / ONE;
}

/* The relative error to be expected of a round at @size. */
s64 spread_error(const struct spread *spread, unsigned int size)
{
	return int_sqrt64(div64_s64(spread->value * ONE, runs_needed(spread->value, size)));
}

/* Long runs may outlast every round, so older and unfinished ones count too. */
static s64 latest_spread(const struct look *look, const struct spread *spread)
{
	struct runs runs = look->cohort->ended;
	s64 most = spread->value + max(MAX_SPREAD_RISE, spread->value / 2);

	runs_merge(&runs, &look->cohort->older);
	return min(spread_of(&runs, look->age_ns), min(most, MAX_SPREAD));
}

/* Workers beyond the size are about to stand down, and begin no run. */
void round_note(struct round *round, const struct look *look)
{
	round->ns += look->ns;
	round->busy_ns += look->ns * min(look->busy, round->size);
}

/* The mean of the busy ones. */
s64 round_workers(const struct round *round)
{
	return max(div64_s64(round->busy_ns, round->ns / ONE + 1), ONE);
}

/* Runs from before the round that have not ended. */
unsigned int look_older(const struct look *look)
{
	return look->busy - min_t(u64, look->busy, look->cohort->running);
}

/*
 * A round that is shorter than the long runs sees only the short ones, which may be those that
 * need no back end. Older runs that still go on are a sign of that.
 */
bool round_has_enough(const struct round *round, const struct look *look,
		      const struct spread *spread)
{
	s64 ended = look->cohort->ended.count, running = look->cohort->running;
	s64 older = look_older(look), held = older - round->nr_lasting, likely;

	if (!ended)
		return false;

	likely = max(spread->value, (spread->value + latest_spread(look, spread)) / 2);
	if (held > 0 || older * FEW_OLDER > running)
		likely = max(likely, WIDE_SPREAD);
	return ended >= runs_needed(likely, running);
}

/*
 * The runs that have not ended are the long ones, and on average half done. But where runs are
 * alike they begin in waves, and such a run will take as long as the others, whatever its age.
 */
static s64 mean_run(const struct look *look, const struct spread *spread)
{
	const struct cohort *cohort = look->cohort;
	s64 mean = runs_mean(&cohort->ended);
	s64 unfinished = mean + scale(2 * look->age_ns - mean, min(spread->value, ONE));

	return div64_u64(cohort->ended.sum_ns + cohort->running * max(unfinished, look->age_ns),
			 cohort->ended.count + cohort->running);
}

/*
 * Returns whether the round can go on after the pause. Only a wide spread makes rounds so long that
 * no burst may fill one. Otherwise, a pool whose tasks wait only for moments is best left alone.
 */
bool round_pause(struct round *round, const struct look *look, const struct spread *spread)
{
	const struct cohort *cohort = look->cohort;

	if (!cohort->ended.count || spread->value < WIDE_SPREAD)
		return false;
	round->kept = cohort->ended;
	round->kept.count += cohort->running;
	round->kept.sum_ns = round->kept.count * mean_run(look, spread);
	return true;
}

/* A run of the round has to have ended. */
struct evidence round_conclude(const struct round *round, const struct look *look,
			       struct spread *spread)
{
	const struct cohort *cohort = look->cohort;
	struct evidence evidence = { round_workers(round), max(mean_run(look, spread), 1LL), 0 };
	s64 count = min_t(u64, cohort->ended.count, SPREAD_RUNS / 4);
	s64 latest = latest_spread(look, spread), unseen, assumed;

	spread->nr_runs = min_t(s64, spread->nr_runs + count, SPREAD_RUNS);
	spread->value += div64_s64((latest - spread->value) * count, spread->nr_runs);
	/* If the round had room for several long runs and saw none, they have ceased. */
	if (SUDDEN_FALL * max(latest, WIDE_SPREAD) < spread->value &&
	    (s64)cohort->ended.count >= runs_needed(spread->value, 1))
		spread->value = max(latest, WIDE_SPREAD);

	/* A pool's first runs may be all alike only because no long one was among them. */
	unseen = div64_s64(WIDE_SPREAD * (SPREAD_RUNS - spread->nr_runs), SPREAD_RUNS);
	assumed = max(unseen, max(spread->value, latest));
	evidence.variance = div64_u64(assumed * NOISE, cohort->ended.count + cohort->running);
	return evidence;
}
