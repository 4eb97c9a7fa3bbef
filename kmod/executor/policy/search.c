// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The search goes in rounds. Each tells its measurement to the belief, which names the best size.
 * The next round is at that size, or tries one near it. selftests/core/adaptive.c shows what
 * a change to a constant does, here or in round.c, tail.c or belief.c.
 */
#include "search.h"

/*
 * Runs are overdue when their mean age is above OVERDUE_NS, above OVERDUE_RUNS run times, and above
 * 1 / 2 + OVERDUE_BY_ROOT / sqrt(size) + OVERDUE_BY_SIZE / size long runs. Half a long run is the
 * usual mean age, and the rest allows for chance.
 */
#define OVERDUE_NS (2 * NSEC_PER_MSEC) /* less may be a wait for a CPU */
#define OVERDUE_RUNS (ONE * 7 / 4)
#define OVERDUE_BY_ROOT (ONE * 17 / 8)
#define OVERDUE_BY_SIZE (ONE * 6)
#define LEAST_SLOWDOWN (ONE * 2) /* that overdue runs are taken for */
#define MAX_RUN_RISE 4 /* the factor by which they can raise the expected run time */
#define SUSPICION \
	(ONE * 5 / 2) /* runs are suspect if they would be overdue at this times their age */
#define OLD (ONE * 4 / 5) /* suspect runs are old once their age is this part of a long run */
#define LONGEST_NS (OLDEST_NS / 2) /* of a long run */

/* A round lasts at least one long run. In a hang, a probe may first get only the easy tasks. */
#define PROBE_LONG_RUNS 12

/* A trial's step, in errors of a round. */
#define STEP_UP (ONE * 11 / 20)
#define STEP_DOWN (ONE / 3)
#define ROUTINE_STEP_UP (ONE * 11 / 10)
#define ROUTINE_STEP_DOWN (ONE * 3 / 5)
#define LEAST_STEP (ONE / 25) /* of the size */

/* The chance that the capacity is beyond such a step, which is worth a trial. */
#define DOUBT_UP (ONE / 4)
#define DOUBT_DOWN (ONE * 5 / 18)

#define REST (ONE * 5) /* rounds between routine trials */
#define REST_IF_ALIKE (ONE * 6) /* more, where runs are alike and so one trial tells all */
#define CAUTION (ONE * 11 / 20) /* for each ONE of spread, up to 4 */
#define BOLDNESS (ONE * 2) /* workers that any pool may add at once */

static void begin_round(struct search *search, unsigned int size)
{
	search->size = size;
	search->round = (struct round){ .size = size };
	search->tail = (struct tail){};
	search->stuck_ns = 0;
	search->stuck_before_ns = 0;
}

static bool has_braked(const struct search *search)
{
	return search->size < search->round.size;
}

/* Takes @size for the best, whatever the belief says. */
void search_move(struct search *search, unsigned int size, enum kpool_limit_reason reason)
{
	search->best = size;
	search->reason = reason;
	begin_round(search, size);
}

void search_start(struct search *search, unsigned int size)
{
	memset(search, 0, sizeof(*search));
	spread_init(&search->spread);
	search_move(search, size, KPOOL_LIMIT_DEMAND);
}

/*
 * Takes over a much wider @spread, and returns whether it did. The belief has then seen
 * only short runs, and is forgotten.
 */
static bool adopt_tail(struct search *search, s64 spread)
{
	if (!tail_is_wider(&search->tail, spread, &search->spread))
		return false;
	spread_set(&search->spread, spread);
	memset(&search->belief, 0, sizeof(search->belief));
	search->tail.laps = 0;
	return true;
}

/* The long runs are too slow to wait for, so the laps are all that is known of them. */
static void guess_tail(struct search *search)
{
	if (adopt_tail(search, search->tail.laps))
		search->run_ns *= MAX_RUN_RISE;
}

/* Takes @size because no run can begin with fewer. */
void search_probe(struct search *search, unsigned int size)
{
	s64 stuck_ns = search->stuck_ns;

	guess_tail(search);
	search_move(search, size, KPOOL_LIMIT_HUNG);
	search->stuck_before_ns = stuck_ns;
	search->round.nr_lasting = size - 1;
}

/*
 * No task waits any more. A cut or a probe ends with that. So does a trial of fewer workers, lest
 * it be what makes them wait again.
 */
void search_pause(struct search *search, const struct look *look)
{
	bool steady = !has_braked(search) && !search->stuck_before_ns &&
		      search->size >= search->best;

	if (steady && round_pause(&search->round, look, &search->spread))
		search->tail = (struct tail){ .nr_ended = search->round.kept.count };
	else
		begin_round(search, max(search->size, search->best));
}

/* The time of so many mean @runs, which are in units of 1 / ONE. */
static s64 time_of(const struct search *search, s64 runs)
{
	return scale(search->run_ns, min(runs, div64_s64(LONGEST_NS * ONE, search->run_ns + 1)));
}

/* The run in which a busy worker is usually found; 0 before the first round has ended. */
static s64 usual_long_run(const struct search *search)
{
	return time_of(search, ONE + search->spread.value);
}

/* That, or more while there are signs of longer runs. */
s64 search_long_run(const struct search *search)
{
	return time_of(search, tail_long_run(&search->tail, &search->spread));
}

static unsigned int to_size(const struct search *search, s64 workers)
{
	return clamp_t(s64, (workers + ONE / 2) / ONE, search->least, search->most);
}

/* Never 0, so that it can divide. */
static s64 root(s64 value)
{
	return int_sqrt64(value * ONE) ?: 1;
}

static bool is_overdue(const struct search *search, s64 age_ns, s64 long_run)
{
	s64 size = search->round.size * ONE;
	s64 long_runs = ONE / 2 + div64_s64(OVERDUE_BY_ROOT * ONE, root(size)) +
			div64_s64(OVERDUE_BY_SIZE * ONE, size);

	return search->run_ns && age_ns > OVERDUE_NS &&
	       age_ns > scale(search->run_ns, OVERDUE_RUNS) && age_ns > scale(long_run, long_runs);
}

/* They may be the first long runs of a tail, but also only chance. */
static bool are_suspect(const struct search *search, const struct look *look)
{
	return is_overdue(search, scale(look->age_ns, SUSPICION), usual_long_run(search));
}

static bool are_old(const struct search *search, const struct look *look)
{
	return are_suspect(search, look) && look->age_ns >= scale(usual_long_run(search), OLD);
}

/*
 * A back end that collapses may end no run for a long time, and every run that begins meanwhile
 * makes that longer. So overdue runs cut the size at once, as far as if the back end thrashed.
 * If it has only paused, or tasks have become longer, the next rounds undo that.
 */
static void brake(struct search *search, s64 age_ns)
{
	s64 slowdown;
	unsigned int size;

	guess_tail(search);
	search->stuck_ns = min(search->stuck_before_ns + age_ns, OLDEST_NS);
	slowdown = div64_s64(search->stuck_ns * ONE, search_long_run(search));
	slowdown = clamp_t(s64, slowdown, LEAST_SLOWDOWN, ONE * ONE * ONE);
	size = to_size(search, div64_s64(round_workers(&search->round) * ONE, root(slowdown)));
	search->size = min(search->size, size);
	if (size >= search->best)
		return;
	search->best = size;
	if (search->reason != KPOOL_LIMIT_HUNG)
		search->reason = KPOOL_LIMIT_HARM;
}

/*
 * May extend the round instead. After a cut, the round waits for its runs to end, and so sees
 * how slow they are.
 */
static bool is_over(struct search *search, const struct look *look)
{
	s64 long_runs = search->stuck_before_ns ? PROBE_LONG_RUNS : 1;

	if (!has_braked(search))
		return search->round.ns >= long_runs * usual_long_run(search) &&
		       round_has_enough(&search->round, look, &search->spread) &&
		       !(are_suspect(search, look) && tail_extend_round(&search->tail, look));
	return look->cohort->ended.count && (look->busy <= search->size || !look->cohort->running);
}

/* Overdue runs may have hung, and probes must not then wait for as long again. */
static void note_run_time(struct search *search)
{
	s64 run_ns = belief_run_ns(&search->belief, search->best);

	search->run_ns = has_braked(search) ? min(run_ns, search->run_ns * MAX_RUN_RISE) : run_ns;
}

/* A size that no round has measured can be tried, but is not yet the best. */
static void decide(struct search *search)
{
	const struct belief *belief = &search->belief;
	unsigned int before = search->best;
	unsigned int known = max(before, to_size(search, round_workers(&search->round)));

	search->best = belief_best_size(belief, search->least,
					has_braked(search) ? search->size : known);
	note_run_time(search);
	if (search->best > before)
		search->reason = KPOOL_LIMIT_GAIN;
	else if (search->best < known)
		search->reason = belief_curve(belief) == CURVE_THRASH ? KPOOL_LIMIT_HARM :
									KPOOL_LIMIT_NO_GAIN;
}

/* Noise would hide the effect of a small step. */
static s64 step_ratio(const struct search *search, s64 errors)
{
	return ONE + max(scale(spread_error(&search->spread, search->best), errors), LEAST_STEP);
}

static unsigned int step_up(const struct search *search, s64 errors)
{
	s64 best = search->best * ONE;

	return to_size(search, max(scale(best, step_ratio(search, errors)), best + ONE));
}

static unsigned int step_down(const struct search *search, s64 errors)
{
	s64 best = search->best * ONE;

	return to_size(search, min(div64_s64(best * ONE, step_ratio(search, errors)), best - ONE));
}

/*
 * About doubles the workers that are not @stuck. Where runs vary widely, harm shows late, and
 * so it adds fewer.
 */
static unsigned int boldest(const struct search *search, unsigned int stuck)
{
	s64 best = search->best * ONE, working = max(best - stuck * ONE, 0LL);
	s64 caution = ONE + scale(min(search->spread.value, 4 * ONE), CAUTION);

	return to_size(search, best + div64_s64(working * ONE, caution) + BOLDNESS);
}

/*
 * At one size alone, a change of capacity can go unnoticed or be taken for a change of tasks. So
 * another size is tried when the belief has doubts, and as a routine even if it has none. A trial
 * that left the best size at @before is not repeated at once, since only a contrast tells anything.
 */
static unsigned int next_size(struct search *search, unsigned int before, unsigned int stuck)
{
	const struct belief *belief = &search->belief;
	unsigned int best = search->best, tried = search->round.size;
	unsigned int more = step_up(search, STEP_UP), fewer = step_down(search, STEP_DOWN);
	unsigned int hoped = belief_best_size(belief, best, boldest(search, stuck));
	s64 rest = REST + scale(max(ONE - search->spread.value, 0LL), REST_IF_ALIKE);

	search->rested++;
	if (more > best && (tried <= before || best > before) &&
	    (hoped > more || belief_chance_above(belief, more) > DOUBT_UP))
		return max(more, hoped);
	if (fewer < best && (tried >= before || best < before) &&
	    ONE - belief_chance_above(belief, fewer) > DOUBT_DOWN)
		return fewer;
	if (search->rested * ONE < rest)
		return best;

	search->rested = 0;
	search->tried_more = !search->tried_more || fewer == best;
	if (search->tried_more)
		return max(hoped, min(step_up(search, ROUTINE_STEP_UP), boldest(search, stuck)));
	return step_down(search, ROUTINE_STEP_DOWN);
}

bool search_advance(struct search *search, const struct look *look)
{
	struct evidence evidence;
	unsigned int before, size;

	if (!has_braked(search)) {
		round_note(&search->round, look);
		tail_note(&search->tail, look, search->size, are_old(search, look));
	}
	if (is_overdue(search, look->age_ns, search_long_run(search)))
		brake(search, look->age_ns);
	if (!is_over(search, look))
		return false;

	adopt_tail(search, spread_of(&look->cohort->ended, 0));
	evidence = round_conclude(&search->round, look, &search->spread);
	belief_learn(&search->belief, &evidence, search->least);
	before = search->best;
	decide(search);
	size = has_braked(search) ? search->best : next_size(search, before, look_older(look));
	begin_round(search, size);
	search->round.nr_lasting = look_older(look);
	return true;
}
