// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Workers that no submitter starts. A worker counts from the moment its slot is
 * reserved in ctl, long before it has a thread, so that none outlives the pool
 * and nobody orders it twice.
 */
#include "internal.h"

#define RETRY_MIN_NS NSEC_PER_MSEC
#define RETRY_MAX_NS NSEC_PER_SEC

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

int take_order(struct executor *ex, struct duty *duty)
{
	ex->nr_ordered--;
	return duty_assign(ex, duty, KPOOL_DUTY_SPAWN, NULL, 0);
}

static void cancel_orders(struct executor *ex, unsigned int count)
{
	atomic_sub((int)count, &ex->ctl);
	ex->nr_spare -= count;
	ex->nr_ordered -= count;
}

/* The next start would most likely fail too, so orders pause, longer each time. */
void spawn_failed(struct executor *ex, struct duty *duty)
{
	assert_locked(ex);
	if (duty->task) {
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
int exec_prestart(struct executor *ex, struct duty *duty)
{
	int kind = KPOOL_DUTY_NONE;

	exec_lock(ex);
	if (worker_count(ex) < ex->config.core_size && !workers_must_leave(ex)) {
		order_workers(ex, 1);
		kind = take_order(ex, duty);
	}
	exec_unlock(ex);
	return kind;
}

/* How many workers a computation can expect to get. Needs neither lock. */
unsigned int exec_width(struct executor *ex)
{
	unsigned int width;

	spin_take(&ex->out.lock);
	width = min(ex->limit, max(least_workers(ex), worker_count(ex)));
	if (ex->config.growth == KPOOL_GROW_EAGER)
		width = ex->limit;
	spin_drop(&ex->out.lock);
	return width;
}

/* A limit below max_size does not outlast the workers that earned it. */
void growth_reset_limit(struct executor *ex)
{
	unsigned int limit = adaptive_limit(ex);

	if (ex->config.growth == KPOOL_GROW_ON_BLOCK)
		limit = min(limit, max(least_workers(ex), min(ex->limit, worker_count(ex))));
	ex->limit = limit;
}

void growth_reconcile(struct executor *ex)
{
	s64 ceiling, wanted;

	assert_locked(ex);
	if (ex->nr_ordered && worker_count(ex) > ex->config.max_size)
		cancel_orders(ex, min(ex->nr_ordered, worker_count(ex) - ex->config.max_size));
	if (ex->nr_ordered && workers_must_leave(ex) && worker_count(ex) <= ex->config.max_size)
		cancel_orders(ex, ex->nr_ordered);
	blocking_reconcile(ex);
	if (exec_state(ex) >= KPOOL_STOP)
		return;

	ceiling = ex->config.growth == KPOOL_GROW_QUEUE_FULL ? least_workers(ex) : ex->limit;
	wanted = min(ceiling - worker_count(ex), demand(ex));
	if (wanted > 0 && !backing_off(ex))
		order_workers(ex, wanted);
}
