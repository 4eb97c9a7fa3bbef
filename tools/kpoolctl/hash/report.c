// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "../words.h"
#include "../clock.h"
#include "report.h"

/* A short run is over before anyone could read its progress. */
#define PROGRESS_DELAY_NS (250 * NSEC_PER_MSEC)
#define MIB (1024.0 * 1024)

static void tell_state(struct kpool *pool, enum kpool_state state, void *data)
{
	say("%s: state %s", kpool_name(pool), kpool_state_name(state));
}

const struct kpool_hooks narrating_hooks = { .state_changed = tell_state };

void report_start(struct report *report, struct kpool *pool, bool verbose)
{
	struct kpool_stats stats;

	*report = (struct report){
		.verbose = verbose,
		.progress = isatty(STDERR_FILENO),
		.started = kpool_now(),
	};
	snprintf(report->name, sizeof(report->name), "%s", kpool_name(pool));
	if (!verbose || kpool_get_stats(pool, &stats))
		return;
	say("%s: %s engine, core_size %u, max_size %u", report->name, engine_name(stats.engine),
	    stats.core_size, stats.max_size);
	tell_state(pool, stats.state, NULL);
	report->pool_size = stats.pool_size;
}

void report_growth(struct report *report, struct kpool *pool)
{
	struct kpool_stats stats;

	/* Once it is shut down, the states tell the story. */
	if (!report->verbose || kpool_get_stats(pool, &stats) || stats.state != KPOOL_RUNNING ||
	    stats.pool_size == report->pool_size)
		return;
	say("%s: pool_size %u -> %u", report->name, report->pool_size, stats.pool_size);
	report->pool_size = stats.pool_size;
}

static double seconds_so_far(const struct report *report)
{
	return (double)(kpool_now() - report->started) / NSEC_PER_SEC;
}

void report_progress(const struct report *report, const struct jobs *jobs,
		     const struct results *results)
{
	char text[128];

	if (!report->progress || kpool_now() - report->started < PROGRESS_DELAY_NS)
		return;
	snprintf(text, sizeof(text), "%" PRIu64 " hashed, %.1f MiB, %u in flight, %.0f s",
		 results->files, results->bytes / MIB, jobs_busy(jobs), seconds_so_far(report));
	show_status(text);
}

void report_last_counts(struct report *report, const struct jobs *jobs)
{
	kpool_get_stats(jobs->pool, &report->pool);
	kpool_get_stats(jobs->fallbacks, &report->fallbacks);
}

void report_summary(const struct report *report, const struct results *results)
{
	if (!report->verbose)
		return;
	say("%s: completed %llu, largest_pool_size %u", report->name, report->pool.completed,
	    report->pool.largest_pool_size);
	if (report->fallbacks.completed)
		say("fallbacks on our own threads: completed %llu", report->fallbacks.completed);
	say("files %" PRIu64 ", bytes %" PRIu64 ", unreadable %" PRIu64 ", time %.3f s",
	    results->files, results->bytes, results->unreadable, seconds_so_far(report));
}
