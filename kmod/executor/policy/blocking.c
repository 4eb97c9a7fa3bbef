// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Growth on blocking: a worker that sleeps in a task does not count against the core size. */
#include "executor/core/internal.h"

#define SAMPLE_MIN_NS (250 * NSEC_PER_USEC)
#define SAMPLE_MAX_NS (4 * NSEC_PER_MSEC)
#define MAX_STAND_INS 4 /* for each core worker */

static bool wants_sample(struct executor *ex)
{
	if (ex->config.growth != KPOOL_GROW_ON_BLOCK || least_workers(ex) >= ex->config.max_size)
		return false;
	return backlog(ex) > 0 || ex->saturated || !list_empty(&ex->blocked);
}

void blocking_reconcile(struct executor *ex)
{
	if (ex->sample_at == KPOOL_FOREVER && wants_sample(ex)) {
		ex->sample_gap = SAMPLE_MIN_NS;
		ex->sample_at = deadline_after(ex->sample_gap);
	}
}

/*
 * The serial of the run in which @worker sleeps, or 0. One that waits for a lock
 * of the executor, or for a CPU, is not blocked.
 */
u64 blocked_run(struct worker *worker, bool often)
{
	u64 run = READ_ONCE(worker->inside);

	if (!run || thread_runnable(READ_ONCE(worker->duty.thread), often))
		return 0;
	return READ_ONCE(worker->inside) == run ? run : 0;
}

/*
 * How many workers may be busy: those that are blocked, plus the core size. Where
 * sleeps are short, others will have blocked before the next look, about as many
 * as have woken since the last. Those get their stand-ins in advance.
 */
static unsigned int sample_limit(struct executor *ex, unsigned int *blocked)
{
	unsigned int woken = 0;
	struct worker *worker;

	mutex_assert_held(&ex->main_lock);
	list_for_each_entry(worker, &ex->workers, member) {
		u64 run = blocked_run(worker, true);

		woken += worker->last_blocked && worker->last_blocked != run;
		worker->last_blocked = run;
		*blocked += !!run;
	}
	return *blocked + least_workers(ex) + min(woken, MAX_STAND_INS * least_workers(ex));
}

/* A lower limit sends the surplus to the idle list as their tasks end. */
void growth_sample(struct executor *ex)
{
	unsigned int blocked = 0, limit;

	mutex_lock(&ex->main_lock);
	limit = min(sample_limit(ex, &blocked), ex->config.max_size);

	exec_lock(ex);
	ex->sample_at = KPOOL_FOREVER;
	if (wants_sample(ex) && exec_state(ex) < KPOOL_STOP) {
		/* A look costs CPU time for each worker, so a pool that had enough gets fewer. */
		if (limit > ex->limit && blocked + least_workers(ex) > ex->limit)
			ex->sample_gap = SAMPLE_MIN_NS;
		else
			ex->sample_gap = min_t(s64, ex->sample_gap * 2, SAMPLE_MAX_NS);
		ex->sample_at = deadline_after(ex->sample_gap);
		ex->limit = limit;
	}
	ex->saturated = false;
	exec_unlock(ex);
	mutex_unlock(&ex->main_lock);
}
