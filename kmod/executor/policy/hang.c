// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * When no run can begin in an adaptive pool, one more worker shows whether the back end has
 * recovered, or runs the task that the others wait for. Such probes come ever more slowly,
 * since the back end may be slow for having too many.
 */
#include "executor/core/internal.h"

#define FIRST_GAP_RUNS 4 /* long ones */
#define FIRST_GAP_MIN_NS (20 * NSEC_PER_MSEC)
#define MAX_GAP_NS (10 * NSEC_PER_SEC)
#define MAX_GAP_RUNS 256 /* where that is longer */

static s64 longest_gap(struct executor *ex)
{
	return max_t(s64, MAX_GAP_RUNS * runs_weighted_mean(&ex->meter.recent), MAX_GAP_NS);
}

static s64 first_gap(struct executor *ex)
{
	s64 run = search_long_run(&ex->adaptive.search) ?: runs_weighted_mean(&ex->meter.recent);

	return clamp_t(s64, FIRST_GAP_RUNS * run, FIRST_GAP_MIN_NS, longest_gap(ex));
}

/* Where it returns true, it counts the probe as added, and the caller has to add it. */
bool hang_wants_probe(struct executor *ex, s64 now)
{
	struct adaptive *adaptive = &ex->adaptive;
	struct hang *hang = &adaptive->hang;
	unsigned int busy = nr_active(ex);
	s64 gap = max(first_gap(ex), hang->gap_ns);

	if (now - adaptive->begun_at < gap || busy < adaptive->search.size ||
	    busy >= adaptive->search.most || adaptive->blocked < ONE / 2)
		return false;

	hang->busy = hang->busy ?: busy;
	hang->probed_at = now;
	hang->gap_ns = min(2 * gap, longest_gap(ex));
	adaptive->begun_at = now;
	return true;
}

/*
 * A hang is over when a third of its workers have come back. They may have stood down since,
 * or, if the probe ran what they waited for, have gone on to other tasks.
 */
void hang_note_returns(struct executor *ex, s64 now)
{
	const struct cohort *cohort = &ex->meter.cohort;
	struct adaptive *adaptive = &ex->adaptive;
	unsigned int busy = adaptive->hang.busy;
	bool freed = cohort->ended.count && 3 * cohort->older.count > busy &&
		     runs_mean(&cohort->older) >= first_gap(ex);

	if (!busy || (!freed && 3 * nr_active(ex) >= 2 * busy))
		return;
	adaptive->hang = (struct hang){};
	adaptive->begun_at = now; /* no probe at once, lest the rest begin runs as they come back */
}

/*
 * A round has ended. That alone does not end a hang, since a probe may get through many tasks
 * that need no back end. All the round's runs have to have ended, or the next probe to be past due.
 */
void hang_note_round(struct executor *ex, s64 now)
{
	struct hang *hang = &ex->adaptive.hang;

	if (!ex->meter.cohort.running || now - hang->probed_at >= hang->gap_ns)
		*hang = (struct hang){};
}
