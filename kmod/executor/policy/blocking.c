// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Growth on blocking: a worker that sleeps in a task does not count against the core size.
 *
 * With scheduler events the limit is read afresh wherever it matters, and an alarm covers
 * the time in which nobody looks. The thread that it wakes reads the limit once more, so a
 * sleep that is shorter than a wake-up gets no stand-in. Without events, a timer samples.
 */
#include "executor/core/internal.h"

#define SAMPLE_MIN_NS (250 * NSEC_PER_USEC)
#define SAMPLE_MAX_NS (4 * NSEC_PER_MSEC)
#define MAX_STAND_INS 4 /* for each core worker */

static bool follows_events(struct executor *ex)
{
	return ex->events.on && ex->config.growth == KPOOL_GROW_ON_BLOCK;
}

static bool work_waits(struct executor *ex)
{
	return demand(ex) > 0 || !list_empty(&ex->blocked);
}

static bool wants_sample(struct executor *ex)
{
	if (ex->config.growth != KPOOL_GROW_ON_BLOCK || ex->events.on)
		return false;
	return least_workers(ex) < ex->config.max_size && (work_waits(ex) || ex->saturated);
}

void blocking_refresh(struct executor *ex)
{
	if (follows_events(ex))
		ex->limit = min_t(u64, (u64)READ_ONCE(ex->events.pool.blocked) + least_workers(ex),
				  ex->config.max_size);
}

/* Will the pool notice, by itself, that a worker has blocked while tasks wait? */
bool blocking_is_watched(struct executor *ex)
{
	return ex->sample_at != KPOOL_FOREVER || ex->events.pool.alarm_at;
}

/* No event says that a sleeper has woken, so these must look after each task. */
bool blocking_has_stand_ins(struct executor *ex)
{
	return follows_events(ex) && ex->nr_busy > least_workers(ex);
}

/* The number of blocked workers at which one more may be busy. */
static u32 alarm_level(struct executor *ex)
{
	unsigned int taken = max(ex->nr_busy, ex->limit);

	return taken < ex->config.max_size ? taken - least_workers(ex) + 1 : UINT_MAX;
}

/* The worker that would take the task, so that it costs one wake-up and not two. */
static u32 alarm_thread(struct executor *ex)
{
	if (list_empty(&ex->idle))
		return READ_ONCE(ex->events.service.id);
	return READ_ONCE(list_first_entry(&ex->idle, struct worker, duty.node)->sched.id);
}

static bool alarm_is_due(struct executor *ex)
{
	u32 level = READ_ONCE(ex->events.pool.alarm_at);

	return level && READ_ONCE(ex->events.pool.blocked) >= level;
}

static void set_alarm(struct executor *ex)
{
	WRITE_ONCE(ex->events.pool.alarm_thread, alarm_thread(ex));
	do {
		blocking_refresh(ex);
		/* Pairs with set_counted(): it sees this alarm, or this sees its block. */
		xchg(&ex->events.pool.alarm_at, alarm_level(ex));
	} while (ex->limit < ex->config.max_size && alarm_is_due(ex));
}

void blocking_reconcile(struct executor *ex)
{
	blocking_refresh(ex);
	if (follows_events(ex) && exec_state(ex) < KPOOL_STOP && work_waits(ex))
		set_alarm(ex);
	else if (ex->events.pool.alarm_at)
		WRITE_ONCE(ex->events.pool.alarm_at, 0);

	if (ex->sample_at == KPOOL_FOREVER && exec_state(ex) < KPOOL_STOP && wants_sample(ex)) {
		ex->sample_gap = SAMPLE_MIN_NS;
		ex->sample_at = deadline_after(ex->sample_gap);
	}
}

/* Returns whether the alarm was due. Never sleeps. */
bool exec_check_alarm(struct executor *ex)
{
	if (!alarm_is_due(ex))
		return false;

	exec_lock(ex);
	exec_unlock(ex);
	return true;
}

/* For each thread, once the host knows whether it has events for it. One failure is for good. */
void exec_set_events(struct executor *ex, bool on)
{
	exec_lock(ex);
	ex->events.failed |= !on;
	WRITE_ONCE(ex->events.on, !ex->events.failed);
	exec_unlock(ex);
}

/*
 * The serial of the run in which @worker sleeps, or 0. One that waits for a lock
 * of the executor, or for a CPU, is not blocked.
 */
u64 blocked_run(struct worker *worker, bool often)
{
	u64 run = READ_ONCE(worker->sched.inside);

	if (READ_ONCE(worker->sched.id))
		return READ_ONCE(worker->sched.blocked) ? run : 0;
	if (!run || thread_runnable(READ_ONCE(worker->duty.thread), often))
		return 0;
	return READ_ONCE(worker->sched.inside) == run ? run : 0;
}

unsigned int blocked_workers(struct executor *ex)
{
	unsigned int blocked = 0;
	struct worker *worker;

	mutex_assert_held(&ex->main_lock);
	if (READ_ONCE(ex->events.on))
		return READ_ONCE(ex->events.pool.blocked);

	list_for_each_entry(worker, &ex->workers, member)
		blocked += !!blocked_run(worker, true);
	return blocked;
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
void blocking_sample(struct executor *ex)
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
