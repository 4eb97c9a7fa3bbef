// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Shedding. A pool is overloaded once its queue has stood for several intervals, with tasks
 * coming as fast as they are served. The queue that a burst leaves behind shrinks, however
 * long it is, and so is left alone.
 *
 * Under overload the newest task goes first, which is what keeps answers fresh. An old one
 * runs only where a worker would otherwise idle, so it costs nothing to keep it for a
 * while, and clients that send in batches do not leave workers without work.
 */
#include "executor/core/internal.h"

#define INTERVAL_MIN_NS (50 * NSEC_PER_MSEC) /* or a run time */
#define INTERVAL_TASKS 16 /* fewer say little about a rate */
#define MAX_EXCESS 12 /* that one interval counts for, so that a burst counts only once */
#define OVERLOAD (3 * MAX_EXCESS + 1)
#define STALE_MIN_NS (100 * NSEC_PER_MSEC)
#define STALE_RUNS 2
#define LOOKS 4 /* in an interval */

static s64 nr_waiting(struct executor *ex)
{
	return nr_queued(ex) + ex->strands.nr_held + ex->fair.nr_capped;
}

static s64 interval(struct executor *ex)
{
	return max_t(s64, runs_mean(&ex->meter.recent), INTERVAL_MIN_NS);
}

/* A task that gets the next free worker may wait for a long run to end, and is not stale. */
static s64 stale_after(struct executor *ex)
{
	return max_t(s64, STALE_RUNS * runs_weighted_mean(&ex->meter.recent), STALE_MIN_NS);
}

static s64 age(struct executor *ex, const struct kpool_task *task, s64 now)
{
	return task ? now - max(task->priv.queued_at, ex->metered_since) : 0;
}

static void begin_interval(struct executor *ex, s64 now)
{
	ex->shed.since = now;
	ex->shed.offered = ex->in.accepted + ex->nr_overloads;
	ex->shed.served = ex->out.completed;
}

void shed_reconcile(struct executor *ex)
{
	struct shed *shed = &ex->shed;

	assert_locked(ex);
	if (!ex->config.shed || !nr_waiting(ex) || exec_state(ex) >= KPOOL_STOP) {
		shed->overloaded = false;
		shed->excess = 0;
	} else if (shed->look_at == KPOOL_FOREVER) {
		begin_interval(ex, clock_now());
		shed->look_at = shed->since + interval(ex);
	}
}

bool shed_may_drop(struct executor *ex, const struct kpool_task *task)
{
	return ex->shed.overloaded && policy_may_drop(ex, task, KPOOL_KEY_SHED);
}

/* Ends @task if it is stale. */
bool shed_one(struct executor *ex, struct kpool_task *task)
{
	if (!task || !shed_may_drop(ex, task) || age(ex, task, clock_now()) < stale_after(ex))
		return false;

	task_drop(ex, task, -ESTALE, &ex->stats.tasks_shed);
	return true;
}

/*
 * A queue that shrinks by less than a sixteenth of what is served counts as standing. One that
 * more workers may yet clear, or that a trial of fewer has made, is no overload.
 */
static void judge_interval(struct executor *ex, s64 now)
{
	struct shed *shed = &ex->shed;
	s64 offered = ex->in.accepted + ex->nr_overloads - shed->offered;
	s64 served = ex->out.completed - shed->served;
	s64 oldest = max(age(ex, queue_oldest(ex), now), age(ex, strand_first_held(ex), now));

	if (now - shed->since < interval(ex) || offered < INTERVAL_TASKS)
		return;
	begin_interval(ex, now);

	shed->excess += clamp_t(s64, offered - served + served / 16, -MAX_EXCESS, MAX_EXCESS);
	shed->excess = clamp_t(s64, shed->excess, 0, OVERLOAD);
	if (!shed->excess)
		shed->overloaded = false;
	else if (shed->excess == OVERLOAD && oldest >= stale_after(ex) / 2 &&
		 ex->meter.recent.count && !adaptive_may_catch_up(ex))
		shed->overloaded = true;
}

void shed_look(struct executor *ex, s64 now)
{
	struct shed *shed = &ex->shed;
	unsigned int dropped = 0;

	assert_locked(ex);
	shed->look_at = KPOOL_FOREVER;
	if (!ex->config.shed || !nr_waiting(ex) || exec_state(ex) >= KPOOL_STOP)
		return;

	judge_interval(ex, now);
	while (dropped < LOCKED_BATCH && shed_one(ex, queue_oldest(ex)))
		dropped++;
	shed->look_at = dropped == LOCKED_BATCH ? now : now + interval(ex) / LOOKS;
	if (!shed->overloaded)
		shed->look_at = max(shed->look_at, shed->since + interval(ex));
}
