// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Adaptive growth. While tasks wait, the pool looks at itself a few times in each run
 * time, and search.c chooses the limit from what it sees. Two things cannot be learned
 * from finished tasks, and are decided here: that tasks only compute, and that none ends.
 */
#include "executor/core/internal.h"

#define LOOK_MIN_NS NSEC_PER_MSEC
#define LOOK_MAX_NS (100 * NSEC_PER_MSEC)
#define LOOK_COMPUTING_NS (20 * NSEC_PER_MSEC) /* a look takes a CPU from such tasks */
#define LOOKS 4 /* in a run time */
#define COUNT_NS (250 * NSEC_PER_USEC) /* between two counts, for each busy worker */
#define WORKERS_PER_BLOCKED 4
#define HANG_RUNS 4
#define HANG_MIN_NS (20 * NSEC_PER_MSEC)
#define HANG_MAX_NS (10 * NSEC_PER_SEC)
#define HANG_MAX_WAITS 64 /* times the first, if that is longer */

bool adaptive_is_on(const struct executor *ex)
{
	return ex->config.growth == KPOOL_GROW_ADAPTIVE && least_workers(ex) < ex->config.max_size;
}

static bool may_look(struct executor *ex)
{
	return adaptive_is_on(ex) && exec_state(ex) < KPOOL_STOP;
}

static bool wants_workers(struct executor *ex)
{
	return demand(ex) > 0 || ex->saturated || !list_empty(&ex->blocked);
}

enum kpool_limit_reason adaptive_reason(const struct executor *ex)
{
	const struct search *search = &ex->adaptive.search;

	if (search->reason == KPOOL_LIMIT_HUNG && !ex->meter.fresh.count)
		return KPOOL_LIMIT_HUNG;
	if (search->best == ex->config.max_size)
		return KPOOL_LIMIT_MAX_SIZE;
	return search->reason == KPOOL_LIMIT_HUNG ? KPOOL_LIMIT_DEMAND : search->reason;
}

/* Takes the runs that have ended. If there are any, the pool is no longer hung. */
static struct runs take_runs(struct executor *ex)
{
	struct adaptive *adaptive = &ex->adaptive;
	struct runs runs = ex->meter.fresh;

	ex->meter.fresh = (struct runs){};
	if (runs.count && adaptive->search.reason == KPOOL_LIMIT_HUNG) {
		adaptive->search.reason = KPOOL_LIMIT_DEMAND;
		adaptive->told_reason = KPOOL_LIMIT_DEMAND; /* no decision, so no event */
	}
	return runs;
}

/* Noise alone can tip a failed trial between no gain and harm, so that is no new decision. */
static enum kpool_limit_reason gist(enum kpool_limit_reason reason)
{
	return reason == KPOOL_LIMIT_HARM ? KPOOL_LIMIT_NO_GAIN : reason;
}

static void tell_decision(struct executor *ex)
{
	struct adaptive *adaptive = &ex->adaptive;
	const struct search *search = &adaptive->search;

	if (search->best == adaptive->told_limit &&
	    gist(search->reason) == gist(adaptive->told_reason))
		return;

	alert_limit(ex, adaptive->told_limit, search->best, search->reason);
	adaptive->told_limit = search->best;
	adaptive->told_reason = search->reason;
}

/*
 * The limit under new settings, or after a worker has retired: it does not outlast the
 * workers that earned it. A pool that has just become adaptive starts from its busy ones.
 */
unsigned int adaptive_limit(struct executor *ex)
{
	struct adaptive *adaptive = &ex->adaptive;
	struct search *search = &adaptive->search;
	unsigned int least = least_workers(ex);
	unsigned int most = clamp_t(unsigned int, worker_count(ex), least, ex->config.max_size);

	if (!adaptive_is_on(ex)) {
		search->best = 0;
		return ex->config.max_size;
	}
	if (!search->best) {
		search_start(search, clamp_t(unsigned int, ex->nr_busy, least, most));
		adaptive->blocked = search->best > least ? ONE : 0;
		adaptive->told_limit = search->best;
		adaptive->told_reason = search->reason;
	} else if (min(search->best, search->size) < least || search->best > most ||
		   search->size > ex->config.max_size) {
		search_move(search, clamp_t(unsigned int, search->best, least, most),
			    KPOOL_LIMIT_DEMAND);
		tell_decision(ex);
	}
	return search->size;
}

/* Is it still finding that more workers help, or trying how fewer do? */
bool adaptive_may_catch_up(struct executor *ex)
{
	const struct search *search = &ex->adaptive.search;

	if (!adaptive_is_on(ex) || search->size == ex->config.max_size)
		return false;
	return search->size < search->best ||
	       (search->reason == KPOOL_LIMIT_GAIN && search->size > search->best);
}

void adaptive_reconcile(struct executor *ex)
{
	struct adaptive *adaptive = &ex->adaptive;

	assert_locked(ex);
	if (adaptive->look_at != KPOOL_FOREVER || !may_look(ex) || !wants_workers(ex))
		return;

	adaptive->looked_at = clock_now();
	adaptive->wanted_at = adaptive->looked_at;
	adaptive->progress_at = adaptive->looked_at;
	adaptive->look_at = adaptive->looked_at + LOOK_MIN_NS;
	take_runs(ex);
}

static void note_blocked(struct executor *ex, unsigned int blocked, s64 now)
{
	struct adaptive *adaptive = &ex->adaptive;
	unsigned int busy = nr_active(ex);
	s64 share = div64_s64(min(blocked, busy) * ONE, busy);

	adaptive->blocked = (7 * adaptive->blocked + share) / 8;
	adaptive->count_at = now + COUNT_NS * busy;
}

/* Only workers that sleep earn the pool more than its core size. */
static unsigned int ceiling(struct executor *ex)
{
	s64 earned = ex->adaptive.blocked * ex->limit * WORKERS_PER_BLOCKED / ONE;

	return min_t(s64, least_workers(ex) + earned, ex->config.max_size);
}

/*
 * One more worker shows whether the back end has recovered, or runs the task that the others
 * wait for. They come ever more slowly, since the back end may be slow for having too many.
 */
static void probe_if_hung(struct executor *ex, s64 now)
{
	struct adaptive *adaptive = &ex->adaptive;
	struct search *search = &adaptive->search;
	struct hang *hang = &adaptive->hang;
	s64 first = max_t(s64, HANG_RUNS * runs_weighted_mean(&ex->meter.recent), HANG_MIN_NS);
	s64 wait = hang->wait_ns ?: first;

	if (now - adaptive->progress_at < wait || nr_active(ex) < search->size ||
	    search->size >= search->most || adaptive->blocked < ONE / 2)
		return;

	if (!hang->wait_ns)
		*hang = (struct hang){ .since = adaptive->progress_at };
	if (!hang->overruled && nr_active(ex) > search->best)
		hang->overruled = search->best;
	hang->wait_ns = min(2 * wait, max_t(s64, HANG_MAX_WAITS * first, HANG_MAX_NS));
	hang->probed_at = now;
	adaptive->progress_at = now;
	search_shift(search, min(nr_active(ex) + 1, search->most), KPOOL_LIMIT_HUNG);
}

/*
 * A probe may get through a few tasks that need no back end, and then hang like the others.
 * So a hang lasts until a run has ended for each worker and no further probe was needed, or
 * until a run that hung ends. In that case the back end was only slow, and a decision for
 * fewer workers holds after all.
 */
static void note_progress(struct adaptive *adaptive, const struct runs *runs, s64 now)
{
	struct search *search = &adaptive->search;
	struct hang *hang = &adaptive->hang;
	bool was_slow = (s64)runs->sum_ns >= now - hang->since;

	adaptive->progress_at = now;
	if (!hang->wait_ns)
		return;

	hang->nr_ended += runs->count;
	if (was_slow && hang->overruled)
		search_shift(search,
			     clamp_t(unsigned int, hang->overruled, search->least, search->best),
			     KPOOL_LIMIT_DEMAND);
	if (was_slow || (hang->nr_ended >= search->size && now - hang->probed_at >= hang->wait_ns))
		hang->wait_ns = 0;
}

static void steer(struct executor *ex, s64 now)
{
	struct adaptive *adaptive = &ex->adaptive;
	struct search *search = &adaptive->search;
	struct period latest = { .ns = now - adaptive->looked_at, .runs = take_runs(ex) };

	latest.busy_ns = latest.ns * nr_active(ex);
	search->least = least_workers(ex);
	search->most = ceiling(ex);
	if (latest.runs.count)
		note_progress(adaptive, &latest.runs, now);

	if (search->size > search->most)
		search_move(search, min(search->best, search->most), KPOOL_LIMIT_COMPUTING);
	else if (search->most == search->least && adaptive->blocked < ONE / 8 && latest.runs.count)
		search_move(search, search->least, KPOOL_LIMIT_COMPUTING);
	else
		search_advance(search, &latest);
	probe_if_hung(ex, now);
	tell_decision(ex);
}

static s64 look_gap(struct executor *ex, s64 now)
{
	const struct search *search = &ex->adaptive.search;
	s64 run = max(search->known.run_ns, now - ex->adaptive.progress_at);
	bool computing = search->reason == KPOOL_LIMIT_COMPUTING && search->most == search->least;

	return clamp_t(s64, run / LOOKS, computing ? LOOK_COMPUTING_NS : LOOK_MIN_NS, LOOK_MAX_NS);
}

/* Needs neither lock. May sleep. */
void adaptive_look(struct executor *ex)
{
	struct adaptive *adaptive = &ex->adaptive;
	unsigned int blocked = 0;
	bool counts;
	s64 now;

	mutex_lock(&ex->main_lock);
	counts = adaptive->count_at <= clock_now();
	if (counts)
		blocked = blocked_workers(ex);

	exec_lock(ex);
	now = clock_now();
	adaptive->look_at = KPOOL_FOREVER;
	if (may_look(ex)) {
		/* With no worker busy, a count would make any task seem to compute. */
		if (counts && nr_active(ex))
			note_blocked(ex, blocked, now);
		if (wants_workers(ex))
			adaptive->wanted_at = now;

		/* If tasks come at random, even an overloaded queue is empty now and then. */
		if (now - adaptive->wanted_at <= runs_weighted_mean(&ex->meter.recent)) {
			steer(ex, now);
			adaptive->look_at = now + look_gap(ex, now);
		} else {
			search_pause(&adaptive->search);
		}
		ex->limit = adaptive->search.size;
		ex->saturated = false;
	}
	adaptive->looked_at = now;
	take_runs(ex);
	exec_unlock(ex);
	mutex_unlock(&ex->main_lock);
}
