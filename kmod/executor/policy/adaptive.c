// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Adaptive growth. While tasks wait, the pool looks at itself a few times in each run
 * time, and search.c chooses the limit from what it sees. Two things cannot be learned
 * from finished tasks: that tasks only compute, which is decided here, and that none ends,
 * which hang.c sees to.
 */
#include "executor/core/internal.h"

#define LOOK_MIN_NS NSEC_PER_MSEC
#define LOOK_MAX_NS (100 * NSEC_PER_MSEC)
#define LOOK_COMPUTING_NS (20 * NSEC_PER_MSEC) /* a look takes a CPU from such tasks */
#define LOOKS 4 /* in a run time */
#define COUNT_NS (250 * NSEC_PER_USEC) /* between two counts, for each busy worker */
#define WORKERS_PER_BLOCKED 4
#define CATCH_UP_RUNS 64 /* a trial that takes longer is no reason to put off shedding */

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

static bool has_run_ended(const struct executor *ex)
{
	return ex->meter.nr_ended != ex->adaptive.nr_ended;
}

enum kpool_limit_reason adaptive_reason(const struct executor *ex)
{
	const struct search *search = &ex->adaptive.search;

	if (search->reason == KPOOL_LIMIT_HUNG && !has_run_ended(ex))
		return KPOOL_LIMIT_HUNG;
	if (search->best == ex->config.max_size)
		return KPOOL_LIMIT_MAX_SIZE;
	return search->reason == KPOOL_LIMIT_HUNG ? KPOOL_LIMIT_DEMAND : search->reason;
}

/* Returns whether a run has ended. If so, the pool is no longer hung. */
static bool note_runs(struct executor *ex, s64 now)
{
	struct adaptive *adaptive = &ex->adaptive;
	bool ended = has_run_ended(ex);

	if (ex->meter.nr_begun != adaptive->nr_begun)
		adaptive->begun_at = now;
	adaptive->nr_begun = ex->meter.nr_begun;
	adaptive->nr_ended = ex->meter.nr_ended;
	if (ended && adaptive->search.reason == KPOOL_LIMIT_HUNG) {
		adaptive->search.reason = KPOOL_LIMIT_DEMAND;
		adaptive->told_reason = KPOOL_LIMIT_DEMAND; /* no decision, so no event */
	}
	return ended;
}

/* The search has begun a round, or goes on with one after a pause. */
static void begin_cohort(struct executor *ex)
{
	ex->meter.cohort = (struct cohort){ .after = ex->out.serial,
					    .ended = ex->adaptive.search.round.kept };
}

static void move_limit(struct executor *ex, unsigned int size, enum kpool_limit_reason reason)
{
	search_move(&ex->adaptive.search, size, reason);
	begin_cohort(ex);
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
		begin_cohort(ex);
		adaptive->blocked = search->best > least ? ONE : 0;
		adaptive->told_limit = search->best;
		adaptive->told_reason = search->reason;
	} else if (min(search->best, search->size) < least || search->best > most ||
		   search->size > ex->config.max_size) {
		move_limit(ex, clamp_t(unsigned int, search->best, least, most),
			   KPOOL_LIMIT_DEMAND);
		tell_decision(ex);
	}
	return search->size;
}

/* Is it still finding that more workers help, or trying how fewer do? */
bool adaptive_may_catch_up(struct executor *ex)
{
	const struct search *search = &ex->adaptive.search;

	if (!adaptive_is_on(ex) || search->size == ex->config.max_size ||
	    ex->adaptive.look_at == KPOOL_FOREVER ||
	    search->round.ns > CATCH_UP_RUNS * max_t(s64, search->run_ns, LOOK_MIN_NS))
		return false;
	return (search->size < search->best && nr_active(ex) <= search->size) ||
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
	adaptive->begun_at = adaptive->looked_at;
	adaptive->look_at = adaptive->looked_at + LOOK_MIN_NS;
	hang_note_returns(ex, adaptive->looked_at);
	note_runs(ex, adaptive->looked_at);
	begin_cohort(ex);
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
	s64 earned = ex->adaptive.blocked * max(ex->limit, nr_active(ex)) * WORKERS_PER_BLOCKED /
		     ONE;

	return min_t(s64, least_workers(ex) + earned, ex->config.max_size);
}

static struct look take_look(struct executor *ex, s64 now)
{
	return (struct look){ .ns = now - ex->adaptive.looked_at,
			      .busy = nr_active(ex),
			      .cohort = &ex->meter.cohort,
			      .age_ns = cohort_age(&ex->meter.cohort, now) };
}

static void steer(struct executor *ex, s64 now, bool ended)
{
	struct adaptive *adaptive = &ex->adaptive;
	struct search *search = &adaptive->search;
	struct look look = take_look(ex, now);

	search->least = least_workers(ex);
	search->most = ceiling(ex);
	hang_note_returns(ex, now);
	if (search->size > search->most) {
		move_limit(ex, min(search->best, search->most), KPOOL_LIMIT_COMPUTING);
	} else if (search->most == search->least && adaptive->blocked < ONE / 8 && ended) {
		move_limit(ex, search->least, KPOOL_LIMIT_COMPUTING);
	} else if (search_advance(search, &look)) {
		hang_note_round(ex, now);
		begin_cohort(ex);
	}
	if (hang_wants_probe(ex, now)) {
		search_probe(search, look.busy + 1);
		begin_cohort(ex);
	}
	tell_decision(ex);
}

static s64 look_gap(struct executor *ex, s64 now)
{
	const struct search *search = &ex->adaptive.search;
	s64 run = max(search->run_ns, (now - ex->adaptive.begun_at) / 4);
	bool computing = search->reason == KPOOL_LIMIT_COMPUTING && search->most == search->least;

	return clamp_t(s64, run / LOOKS, computing ? LOOK_COMPUTING_NS : LOOK_MIN_NS, LOOK_MAX_NS);
}

/* Needs neither lock. May sleep. */
void adaptive_look(struct executor *ex)
{
	struct adaptive *adaptive = &ex->adaptive;
	unsigned int blocked = 0;
	bool counts, ended;
	s64 now;

	mutex_lock(&ex->main_lock);
	counts = adaptive->count_at <= clock_now();
	if (counts)
		blocked = blocked_workers(ex);

	exec_lock(ex);
	now = clock_now();
	adaptive->look_at = KPOOL_FOREVER;
	ended = note_runs(ex, now);
	if (may_look(ex)) {
		/* With no worker busy, a count would make any task seem to compute. */
		if (counts && nr_active(ex))
			note_blocked(ex, blocked, now);
		if (wants_workers(ex))
			adaptive->wanted_at = now;

		/* If tasks come at random, even an overloaded queue is empty now and then. */
		if (now - adaptive->wanted_at <= runs_weighted_mean(&ex->meter.recent)) {
			steer(ex, now, ended);
			adaptive->look_at = now + look_gap(ex, now);
		} else {
			struct look look = take_look(ex, now);

			search_pause(&adaptive->search, &look);
		}
		ex->limit = adaptive->search.size;
		ex->saturated = false;
	}
	adaptive->looked_at = now;
	exec_unlock(ex);
	mutex_unlock(&ex->main_lock);
}
