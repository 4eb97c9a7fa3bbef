// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Workers that no submitter starts. A worker counts from the moment its slot is
 * reserved in ctl, long before it has a thread, so that none outlives the pool
 * and nobody orders it twice.
 */
#include "internal.h"

#define RETRY_MIN_NS NSEC_PER_MSEC
#define RETRY_MAX_NS NSEC_PER_SEC
#define SAMPLE_MIN_NS (250 * NSEC_PER_USEC)
#define SAMPLE_MAX_NS (4 * NSEC_PER_MSEC)
#define MAX_STAND_INS 4 /* for each core worker */

void reserve_workers(struct executor *ex, unsigned int count)
{
	assert_locked(ex);
	atomic_add((int)count, &ex->ctl);
}

/* Reserves workers and leaves their start as a chore. */
void order_workers(struct executor *ex, unsigned int count)
{
	reserve_workers(ex, count);
	ex->nr_spare += count;
	ex->nr_ordered += count;
}

int take_order(struct executor *ex, struct runner *claim)
{
	ex->nr_ordered--;
	return duty_assign(ex, claim, KPOOL_DUTY_SPAWN, NULL, 0);
}

static void cancel_orders(struct executor *ex, unsigned int count)
{
	atomic_sub((int)count, &ex->ctl);
	ex->nr_spare -= count;
	ex->nr_ordered -= count;
}

/* The next start would most likely fail too, so orders pause, longer each time. */
void spawn_failed(struct executor *ex, struct runner *claim)
{
	assert_locked(ex);
	if (claim->task) {
		ex->nr_busy--;
		ex->nr_first--;
	} else {
		ex->nr_spare--;
	}
	atomic_sub(1, &ex->ctl);
	cancel_orders(ex, ex->nr_ordered);
	ex->stats.threads_failed++;
	ex->retry_gap = clamp_t(s64, ex->retry_gap * 2, RETRY_MIN_NS, RETRY_MAX_NS);
	ex->retry_at = deadline_after(ex->retry_gap);
}

/* Returns SPAWN if a core worker is missing, else NONE. */
int exec_prestart(struct executor *ex, struct runner *claim)
{
	int duty = KPOOL_DUTY_NONE;

	exec_lock(ex);
	if (worker_count(ex) < ex->config.core_size && !workers_must_leave(ex)) {
		order_workers(ex, 1);
		duty = take_order(ex, claim);
	}
	exec_unlock(ex);
	return duty;
}

/* Under growth on blocking, a limit does not outlast the workers that earned it. */
void growth_reset_limit(struct executor *ex)
{
	unsigned int limit = ex->config.max_size;

	if (ex->config.growth == KPOOL_GROW_ON_BLOCK)
		limit = min(limit, max(least_workers(ex), min(ex->limit, worker_count(ex))));
	ex->limit = limit;
}

static bool wants_sample(struct executor *ex)
{
	if (ex->config.growth != KPOOL_GROW_ON_BLOCK || least_workers(ex) >= ex->config.max_size)
		return false;
	return backlog(ex) > 0 || ex->saturated || !list_empty(&ex->blocked);
}

void growth_settle(struct executor *ex)
{
	s64 ceiling, wanted;

	assert_locked(ex);
	if (ex->nr_ordered && worker_count(ex) > ex->config.max_size)
		cancel_orders(ex, min(ex->nr_ordered, worker_count(ex) - ex->config.max_size));
	if (ex->nr_ordered && workers_must_leave(ex) && worker_count(ex) <= ex->config.max_size)
		cancel_orders(ex, ex->nr_ordered);
	if (exec_state(ex) >= KPOOL_STOP)
		return;

	ceiling = ex->config.growth == KPOOL_GROW_QUEUE_FULL ? least_workers(ex) : ex->limit;
	wanted = min(ceiling - worker_count(ex), backlog(ex));
	if (wanted > 0 && !backing_off(ex))
		order_workers(ex, wanted);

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

	if (!run || thread_runnable(READ_ONCE(worker->runner.thread), often))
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
