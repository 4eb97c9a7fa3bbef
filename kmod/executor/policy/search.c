// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The pool measures its throughput at the best size that it knows, and now and then
 * at a neighbouring one. More workers have to earn their place, and fewer have only to
 * do about as well, so the size drifts down wherever it makes no difference. A trial that
 * succeeds is followed at once by a bolder one. Runs that suddenly take much longer cut
 * the size without a trial.
 *
 * No time is fixed here. A measurement lasts until its error is small beside the
 * difference that it has to show: one run time where all runs are alike, a dozen where
 * they are not. selftests/core/adaptive.c shows what a change to a constant does.
 */
#include "search.h"

#define MIN_STEP (ONE / 12)
#define NOISY_STEP (ONE * 2 / 5) /* the most that noise raises the least step to */
#define MAX_STEP_UP ONE
#define NOISY_STEP_UP (ONE / 3) /* the most, where runs vary widely and the pool is not small */
#define SMALL_POOL 16
#define TINY_POOL 4
#define MAX_STEP_DOWN (ONE / 4) /* unless runs are slow */
#define STEP_PER_LOAD (ONE * 3 / 5) /* down, by at least this much of load() */
#define STEP_AFTER_HANG (ONE / 4)
#define WORTH (ONE * 3 / 20) /* of what the added workers could add, that they have to */
#define DOUBT (ONE * 2 / 5) /* more, at the most */

#define MIN_RUNS 8 /* behind any result */
#define MAX_ROUNDS 14 /* runs for each worker, after which a result has to do */
#define PRECISION 5 /* a step, over the error that is enough to judge it by */
#define SURE 10 /* tenths of the error that settle a trial before that */
#define SURE_OF_TREND 26 /* likewise, for a change at the same size */
#define MEMORY (ONE * 3 / 5) /* the most that earlier periods weigh, beside the latest */
#define FIRST_SPREAD (ONE / 2)
#define MAX_SPREAD_RISE (2 * ONE) /* in one period, which may hold a single huge run */
#define UNEVEN (ONE * 3 / 10) /* a spread at which runs no longer end in waves */

#define MAX_REST 4
#define LOADED (ONE * 23 / 20) /* a run time, over the unloaded one */
#define HEAVY_LOAD (ONE / 2) /* of load(), at which fewer workers are tried first */
#define TRIALS_PER_DOWN 8 /* while runs are quicker than that */
#define TRUSTED_RUNS 128 /* behind the unloaded run time, before it can overrule a result */
#define MAX_UNLOADED_RISE (ONE * 3 / 2) /* one result counts for no more than this, over it */
#define CHANCE 3 /* times its error, that luck can put a result off by */

#define SLOWDOWN (ONE * 7 / 10) /* the change to twice the run time */
#define SURE_OF_SLOWDOWN 45
#define DEEPEST_CUT (ONE / 7)

/* From -2 to 2, and close to the logarithm of the ratio, so that changes add up. */
static s64 change(s64 from, s64 to)
{
	return div64_s64(2 * ONE * (to - from), max_t(s64, to + from, 1));
}

static s64 scale(s64 value, s64 ratio)
{
	return div64_s64(value * ratio, ONE);
}

static void blend(s64 *mean, s64 value)
{
	*mean += div64_s64(value - *mean, 4);
}

static s64 share_of(const struct result *result, s64 count)
{
	return div64_s64(ONE * result->count, count);
}

static void set_size(struct search *search, unsigned int size)
{
	search->settling = max(size, search->size);
	search->size = size;
	search->period = (struct period){};
}

static void plan_trial(struct search *search, bool upwards)
{
	search->upwards = upwards;
	search->failures = 0;
	search->rest = 0;
}

/* Takes @size for the best, without a trial. */
void search_move(struct search *search, unsigned int size, enum kpool_limit_reason reason)
{
	set_size(search, size);
	search->best = size;
	search->reason = reason;
	search->step = MAX_STEP_UP;
	plan_trial(search, true);
	search->known.count = 0;
}

/*
 * Like search_move(), but the measurement goes on. What looks like a hang may be a slowdown,
 * which only this period and the old run time can show.
 */
void search_shift(struct search *search, unsigned int size, enum kpool_limit_reason reason)
{
	struct period period = search->period;
	struct result known = search->known;

	search_move(search, size, reason);
	search->period = period;
	search->known = known;
	if (known.run_ns)
		search->step = STEP_AFTER_HANG;
}

void search_start(struct search *search, unsigned int size)
{
	*search = (struct search){ .spread = FIRST_SPREAD };
	search_move(search, size, KPOOL_LIMIT_DEMAND);
}

/* No task waits any more. A trial of fewer workers ends, lest it be what makes them wait again. */
void search_pause(struct search *search)
{
	set_size(search, max(search->size, search->best));
	search->unfinished_ns = 0;
}

/* Long runs show in the workers' time well before they end. Added workers have none yet. */
static s64 spread_in_period(const struct search *search)
{
	const struct runs *runs = &search->period.runs;
	unsigned int workers = search->size > search->best ? 0 : search->settling;
	s64 age = div64_s64(search->unfinished_ns, max(workers, search->best) ?: 1);
	s64 long_run = max(runs_weighted_mean(runs), age);
	s64 spread = div64_s64(ONE * long_run, runs_mean(runs) ?: 1) - ONE;

	return min(spread, search->spread + MAX_SPREAD_RISE);
}

static s64 spread(const struct search *search)
{
	return max(search->spread, (search->spread + spread_in_period(search)) / 2);
}

/*
 * Workers' time over the runs that ended is the true cost of a run. But runs that are
 * alike end in waves, and a period may just miss one. So the time of one wave is left out
 * then, and the mean of the runs themselves counts, unless some have stopped ending.
 */
static struct result examine(const struct search *search)
{
	const struct period *period = &search->period;
	s64 busy = div64_s64(period->busy_ns, period->ns / ONE + 1);
	s64 mean = runs_mean(&period->runs), count = period->runs.count;
	s64 unfinished = period->busy_ns - period->runs.sum_ns;

	if (spread(search) < UNEVEN || search->settling)
		unfinished = max_t(s64, unfinished - scale(scale(mean, busy), ONE + spread(search)),
				   0);
	return (struct result){ busy, mean + div64_s64(unfinished, count), count };
}

/* The square of the relative error in @result. */
static s64 variance(const struct search *search, const struct result *result)
{
	return div64_s64(spread(search) * ONE, result->count);
}

/* Is @margin more than @sure tenths of the error in comparing @result with the known one? */
static bool is_clear(const struct search *search, const struct result *result, s64 margin, int sure)
{
	return 100 * margin * margin >
	       sure * sure * (variance(search, result) + variance(search, &search->known));
}

/* Can @result tell sizes apart that differ by @step, or has that taken long enough? */
static bool is_enough(const struct search *search, const struct result *result, s64 step)
{
	return variance(search, result) * PRECISION * PRECISION <= step * step ||
	       result->count >= (s64)MAX_ROUNDS * max(search->size, 4U);
}

/* Noise would hide the effect of a small step. */
static s64 least_step(const struct search *search)
{
	return clamp_t(s64, MIN_STEP + div64_s64(search->spread, search->best), MIN_STEP,
		       NOISY_STEP);
}

static unsigned int neighbour(const struct search *search)
{
	s64 best = search->best, ratio = ONE + search->step, size;

	if (search->upwards)
		size = max(best + 1, (best * ratio + ONE / 2) / ONE);
	else
		size = min(best - 1, div64_s64(best * ONE + ratio / 2, ratio));
	return clamp_t(s64, size, search->least, max(search->most, search->best));
}

/* How far runs are past the time at which the back end counts as loaded; below 0 if not. */
static s64 load(const struct search *search, const struct result *result)
{
	if (!search->unloaded.count)
		return -ONE;
	return change(scale(search->unloaded.run_ns, LOADED), result->run_ns);
}

static bool is_loaded(const struct search *search, const struct result *result)
{
	return load(search, result) >= 0;
}

/*
 * Slow runs make each trial slow, so the way down from there has to take few trials. Where runs
 * vary widely, harm shows late, and the size may already be too large when the next step begins.
 * But a tiny pool would take hundreds of such runs to tell what one more worker does.
 */
static void bound_step(struct search *search)
{
	s64 for_load = scale(load(search, &search->known), STEP_PER_LOAD);

	if (!search->upwards)
		search->step = clamp_t(s64, for_load, search->step, ONE);
	else if (search->spread > ONE && search->best > SMALL_POOL)
		search->step = min(search->step, NOISY_STEP_UP);
	else if (search->spread > ONE && search->best <= TINY_POOL)
		search->step = MAX_STEP_UP;
}

/* Where runs vary widely, luck could let a loaded back end pass a trial of more workers. */
static bool is_likely_too_large(const struct search *search)
{
	return search->best > search->least && search->spread > ONE && !search->failures &&
	       search->reason != KPOOL_LIMIT_GAIN && search->known.count &&
	       load(search, &search->known) > HEAVY_LOAD;
}

static void begin_trial(struct search *search)
{
	if (is_likely_too_large(search))
		search->upwards = false;
	bound_step(search);
	if (neighbour(search) != search->best) {
		set_size(search, neighbour(search));
		return;
	}
	search->upwards = !search->upwards;
	search->step = least_step(search);
	search->rest = search->upwards ? 0 : MAX_REST;
}

static void remember(struct search *search, const struct result *result)
{
	search->known = *result;
	blend(&search->spread, spread_in_period(search));
	blend(&search->unfinished_ns, 0);
	search->period = (struct period){};
}

/*
 * If the back end thrashes, run times grow about as the square of the excess. If tasks have
 * only become longer, the cut was a mistake, which the next trials undo.
 */
static bool cut_after_slowdown(struct search *search, const struct result *result)
{
	s64 excess = div64_s64(ONE * max(search->settling, search->size), search->best);
	s64 expected, slower, share = ONE;

	if (!search->known.count || search->best <= search->least)
		return false;
	excess = max(excess, ONE);
	expected = scale(scale(search->known.run_ns, excess), excess);
	slower = change(expected, result->run_ns);
	if (slower < SLOWDOWN || !is_clear(search, result, slower - SLOWDOWN / 2, SURE_OF_SLOWDOWN))
		return false;

	while (share > DEEPEST_CUT && scale(scale(result->run_ns, share), share) > expected)
		share -= share / 16;
	search_move(search, max_t(s64, scale(search->best, share), search->least),
		    KPOOL_LIMIT_HARM);
	search->step = MAX_STEP_UP / 2;
	return true;
}

/* At the best size. Runs that get slower or quicker there point the way. */
static void hold(struct search *search, const struct result *result)
{
	struct result *known = &search->known, before = *known;
	s64 slower = change(before.run_ns, result->run_ns);

	if (before.count && !is_enough(search, result, change(ONE, ONE + search->step)))
		return;
	if (before.count && max(slower, -slower) > MIN_STEP / 2 &&
	    is_clear(search, result, slower, SURE_OF_TREND)) {
		plan_trial(search, slower < 0);
		before.count = 0;
	}

	remember(search, result);
	before.count = min(before.count, scale(result->count, MEMORY));
	known->count += before.count;
	known->run_ns += scale(before.run_ns - result->run_ns, share_of(&before, known->count));
	if (search->rest)
		search->rest--;
	else
		begin_trial(search);
}

static void accept(struct search *search, const struct result *result, bool wholly)
{
	s64 most = search->upwards ? MAX_STEP_UP : MAX_STEP_DOWN;
	s64 step = search->step;

	/* One gain after failed trials may be luck, at the edge of what the back end can bear. */
	if (!wholly)
		step /= 2;
	else if (!search->upwards || !search->failures)
		step *= 2;
	search->best = search->size;
	search->step = min(max(step, least_step(search)), most);
	search->failures = 0;
	remember(search, result);
	begin_trial(search);
}

/*
 * The gain that @step more workers than @few have to bring. Where runs are slow already, a
 * gain is more likely to be noise, and accepting each such one would let the size creep up.
 */
static s64 price(const struct search *search, const struct result *few, s64 step)
{
	s64 doubt = is_loaded(search, few) ? scale(min_t(s64, search->spread, ONE), DOUBT) : 0;

	return scale(step, WORTH + doubt);
}

/* While runs are as quick as ever, fewer workers can hardly do as well, and are rarely tried. */
static void turn_back(struct search *search)
{
	set_size(search, search->best);
	if (search->step > 2 * least_step(search) && search->best > 2) {
		search->step /= 2;
		return;
	}
	search->step = least_step(search);
	search->rest = min_t(unsigned int, search->failures++, MAX_REST);
	search->upwards = !search->upwards || (!is_loaded(search, &search->known) &&
					       search->failures % TRIALS_PER_DOWN);
}

/*
 * More workers than @few have helped. A back end that is recovering can make any growth look
 * good, so only a failed trial of fewer workers shows that tasks have got longer.
 */
static void note_unloaded(struct search *search, const struct result *few)
{
	struct result *unloaded = &search->unloaded;
	s64 run_ns = few->run_ns;

	if (unloaded->count >= TRUSTED_RUNS) {
		if (search->upwards && is_loaded(search, few))
			return;
		run_ns = min(run_ns, scale(unloaded->run_ns, MAX_UNLOADED_RISE));
	}
	/* Results count by their runs, and the latest for at least a quarter. */
	unloaded->count = min(unloaded->count, 3 * few->count) + few->count;
	unloaded->run_ns += scale(run_ns - unloaded->run_ns, share_of(few, unloaded->count));
}

/*
 * A period that happened to draw few long tasks seems quicker than the unloaded back end, and
 * no larger size could match it. So it is averaged with that, unless luck cannot explain it.
 */
static s64 likely_run(const struct search *search, const struct result *few)
{
	const struct result *unloaded = &search->unloaded;
	s64 quicker = change(few->run_ns, unloaded->run_ns);

	if (quicker <= 0 || quicker * quicker > CHANCE * CHANCE * variance(search, few))
		return few->run_ns;
	return unloaded->run_ns +
	       scale(few->run_ns - unloaded->run_ns, share_of(few, unloaded->count + few->count));
}

/*
 * What is left of the last size flatters a larger one. So while that wears off, a trial
 * can already fail, but not yet succeed.
 */
static void judge(struct search *search, const struct result *result)
{
	bool up = search->upwards;
	const struct result *few = up ? &search->known : result;
	const struct result *many = up ? result : &search->known;
	s64 step = up ? change(search->best, search->size) : change(search->size, search->best);
	s64 added = change(few->busy, many->busy);
	s64 gain = added - change(likely_run(search, few), many->run_ns);
	s64 margin = gain - price(search, few, step);
	bool clear = is_clear(search, result, margin, SURE);

	if (search->settling ? !(up && clear && margin < 0 && added > step * 3 / 4) :
			       !clear && !is_enough(search, result, step))
		return;

	if (margin > 0) {
		note_unloaded(search, few);
		if (up)
			search->reason = KPOOL_LIMIT_GAIN;
	} else {
		search->reason = gain < -step / 4 ? KPOOL_LIMIT_HARM : KPOOL_LIMIT_NO_GAIN;
	}

	if (up == (margin > 0))
		accept(search, result, up ? gain > step * 3 / 4 : gain < step / 8);
	else
		turn_back(search);
}

/* Has the period seen a run for each worker, and lasted as long as a long one? */
static bool has_lasted(const struct search *search)
{
	const struct period *period = &search->period;
	s64 run = runs_mean(&period->runs);

	if (search->size >= search->best && search->known.count)
		run = max(run, search->known.run_ns);
	return period->runs.count >= search->size && period->ns >= scale(run, ONE + spread(search));
}

void search_advance(struct search *search, const struct period *latest)
{
	struct period *period = &search->period;
	struct result result;

	search->unfinished_ns += latest->busy_ns - latest->runs.sum_ns;
	search->unfinished_ns = max_t(s64, search->unfinished_ns, 0);
	/* Until the surplus has stood down, no run begins, so those that end are not typical. */
	if (latest->busy_ns > latest->ns * search->size)
		return;

	period->ns += latest->ns;
	period->busy_ns += latest->busy_ns;
	runs_merge(&period->runs, &latest->runs);
	if (period->runs.count < MIN_RUNS)
		return;

	result = examine(search);
	if (cut_after_slowdown(search, &result))
		return;

	if (search->settling && has_lasted(search)) {
		search->settling = 0;
		*period = (struct period){};
	} else if (search->settling || has_lasted(search)) {
		if (search->size != search->best)
			judge(search, &result);
		else if (!search->settling)
			hold(search, &result);
	}
}
