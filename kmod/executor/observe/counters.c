// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The one table of a pool's figures, behind sysfs, JSON and the metrics. */
#include "records.h"

/* clang-format off */
#define ROW(member, kind, unit, metric, help) \
	{ #member, metric, help, KPOOL_COUNTER_##kind, KPOOL_UNIT_##unit, \
	  offsetof(struct kpool_stats, member), sizeof(((struct kpool_stats *)NULL)->member) }
#define GAUGE(member, metric, help) ROW(member, GAUGE, COUNT, metric, help)
#define TOTAL(member, metric, help) ROW(member, TOTAL, COUNT, metric "_total", help)
#define OUTCOME(member, help) ROW(member, OUTCOME, COUNT, NULL, help)
#define AGE(stem, help) ROW(stem##_ns, GAUGE, NS, #stem "_seconds", help)
#define TIME(stem, metric, help) ROW(stem##_ns, TOTAL, NS, metric "_seconds_total", help)

static const struct kpool_counter counters[] = {
	GAUGE(pool_size, "workers", "Workers that have a thread."),
	GAUGE(largest_pool_size, "largest_workers", "The most workers there have been."),
	GAUGE(active, "active_workers", "Workers that have a task."),
	GAUGE(limit, "worker_limit", "Workers that may be busy now."),
	GAUGE(delayed, "delayed_tasks", "Tasks that are not due yet."),
	GAUGE(queued, "queued_tasks", "Tasks that wait for a worker."),
	GAUGE(starting, "starting_tasks", "Tasks that a worker is on its way to."),
	GAUGE(running, "running_tasks", "Tasks that run, on workers and on callers."),
	GAUGE(ending, "ending_tasks", "Tasks that ended unrun, and whose done is still to come."),
	GAUGE(uncollected, "uncollected_tasks", "Ended operations that wait for their program."),
	GAUGE(blocked_submitters, "blocked_submitters", "Submitters that wait for room."),
	TOTAL(accepted, "tasks_accepted", "Tasks that the pool took on."),
	ROW(ended, TOTAL, COUNT, NULL, "Tasks that ended."),
	OUTCOME(completed, "Tasks that a worker ran, whatever they returned."),
	OUTCOME(caller_ran, "Tasks that their submitter ran."),
	OUTCOME(discarded, "Tasks dropped by the rejection policy, by shedding or for fairness."),
	OUTCOME(cancelled, "Tasks that were cancelled before they began."),
	OUTCOME(expired, "Tasks that waited past their queue timeout."),
	OUTCOME(removed, "Tasks that their owner took back."),
	TOTAL(rejected, "tasks_rejected",
	      "Submits that were refused, ran on the caller or caused a discard."),
	TOTAL(tasks_shed, "tasks_shed", "Discarded tasks that were stale under overload."),
	TOTAL(blocked_submits, "submits_blocked", "Submits that had to wait for room."),
	TIME(blocked, "submits_blocked", "Time that submits have waited for room."),
	TOTAL(overran, "tasks_overran", "Tasks interrupted at their run timeout."),
	TOTAL(missed_ticks, "missed_ticks", "Skipped runs of periodic tasks."),
	TOTAL(threads_started, "threads_started", "Workers that started."),
	TOTAL(threads_failed, "threads_failed", "Workers that could not start."),
	TOTAL(events, "events", "Alerts, recoveries, changed settings and stops."),
	AGE(oldest_wait, "Age of the oldest queued task."),
	AGE(longest_run, "How long the oldest running task has run."),
	AGE(stale, "Age of these figures if the program did not answer, else 0."),
	AGE(uptime, "Age of the pool."),
};

/* clang-format on */

const struct kpool_counter *kpool_counter_at(unsigned int index)
{
	return index < ARRAY_SIZE(counters) ? &counters[index] : NULL;
}
PORT_EXPORT(kpool_counter_at);

uint64_t kpool_counter_read(const struct kpool_counter *counter, const struct kpool_stats *stats,
			    size_t size)
{
	const void *member = (const char *)stats + counter->offset;

	if (counter->offset + counter->size > size)
		return 0;
	return counter->size == sizeof(u32) ? *(const u32 *)member : *(const u64 *)member;
}
PORT_EXPORT(kpool_counter_read);
