// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The running tasks grow old when the back end collapses, but also when one task in many is very
 * long. The laps that the workers make meanwhile tell the two apart. A collapse holds them all
 * within a long run. If one task in a hundred is long, they make a hundred laps before the last
 * is held.
 */
#include "tail.h"

#define LONG_RUN_PER_LAP 4 /* mean runs that each unexplained lap adds to a long run */
#define WIDER (ONE * 9 / 2) /* the factor by which a tail has to exceed the known spread */
#define LEAST_TAIL (ONE * 16) /* ordinary rounds learn a narrower spread soon enough */
#define PILING_UP (ONE * 9 / 4) /* runs pile up if their age grows so much as the round doubles */

/* @old says that the running tasks are older than the known spread explains. */
void tail_note(struct tail *tail, const struct look *look, unsigned int size, bool old)
{
	u64 ended = look->cohort->ended.count - tail->nr_ended;
	s64 workers = max((s64)size - look_older(look), 1LL);

	tail->nr_ended += ended;
	tail->laps = old ? tail->laps + div64_s64(ended * ONE, workers) : 0;
}

/* In mean runs. It is more than @spread says only after more laps than that explains. */
s64 tail_long_run(const struct tail *tail, const struct spread *spread)
{
	s64 known = ONE + spread->value;

	return known + LONG_RUN_PER_LAP * max(tail->laps - known, 0LL);
}

/*
 * Returns whether the round has to go on. Until long runs have ended, it would measure only the
 * short ones. So it doubles for as long as they pile up. If no more are added, as when a few
 * workers are stuck for good, their age only keeps pace with the round.
 */
bool tail_extend_round(struct tail *tail, const struct look *look)
{
	const struct runs *ended = &look->cohort->ended;
	s64 excess_ns = look->age_ns - runs_mean(ended) / 2;

	/* Runs about as long as those that go on have ended already. */
	if (runs_weighted_mean(ended) > excess_ns + runs_mean(ended))
		return false;
	if (ended->count < tail->awaited)
		return true;
	if (excess_ns < scale(tail->excess_ns, PILING_UP))
		return false;
	tail->awaited = 2 * ended->count;
	tail->excess_ns = excess_ns;
	return true;
}

/* Do the laps, and a spread of @value, both show that @spread is much too small? */
bool tail_is_wider(const struct tail *tail, s64 value, const struct spread *spread)
{
	return min(tail->laps, value) > max(scale(ONE + spread->value, WIDER), LEAST_TAIL);
}
