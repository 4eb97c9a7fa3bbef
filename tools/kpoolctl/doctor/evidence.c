// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <sys/param.h>

#include "../ask.h"
#include "evidence.h"

#define LOOKS 11
#define FEWEST_RUNS 4 /* for a mean run time to be believed */

struct visit {
	struct evidence *evidence; /* of each pool */
	unsigned int parts;
};

static int64_t cpu_time(const struct view *view)
{
	struct timespec used;
	clockid_t clock;

	if (has_kthreads(view) || !view->info.pid || clock_getcpuclockid(view->info.pid, &clock) ||
	    clock_gettime(clock, &used))
		return -1;
	return used.tv_sec * NSEC_PER_SEC + used.tv_nsec;
}

static void weigh(struct evidence *evidence, const struct view *view, const struct view *before)
{
	const struct kpool_stats *stats = &view->stats;

	if (evidence->looks++)
		evidence->peak_rejected = MAX(evidence->peak_rejected,
					      stats->rejected - before->stats.rejected);
	evidence->looks_queued += stats->queued > 0;
	/* A worker may just have taken a task, so a queue within a tenth of full counts. */
	evidence->looks_full += stats->active >= MAX(stats->core_size, 1) &&
				10 * (stats->queued + 1) >= 9ULL * stats->queue_capacity &&
				(stats->queued ||
				 stats->active >= (stats->limit ?: stats->max_size));
	evidence->looks_held_back += stats->queued && !stats->starting &&
				     stats->active < stats->core_size;
	evidence->shrinking |= stats->active > stats->max_size;
	evidence->peak_active = MAX(evidence->peak_active, stats->active);
	for (size_t i = 0; i < view->nr_workers; i++) {
		evidence->busy += view->workers[i].busy;
		evidence->blocked += view->workers[i].busy && view->workers[i].blocked;
	}
}

static int look(const char *name, size_t i, void *data)
{
	const struct visit *visit = data;
	struct evidence *evidence = &visit->evidence[i];
	bool first = !evidence->looks;
	struct look now;

	if (evidence->last.view.err || is_silent(&evidence->last.view))
		return evidence->last.view.err;

	now.time_ns = kpool_now();
	if (read_view(name, visit->parts, &now.view)) {
		free_view(&now.view);
		return now.view.err;
	}
	now.cpu_ns = cpu_time(&now.view);
	weigh(evidence, &now.view, &evidence->last.view);
	free_view(&evidence->last.view);
	evidence->last = now;
	if (first) {
		evidence->first = now;
		evidence->last.view = (struct view){ .stats = now.view.stats,
						     .info = now.view.info };
	}
	return 0;
}

struct evidence *gather_evidence(const struct pool_names *names, int64_t span_ns)
{
	struct visit visit = { must(calloc(names->count + 1, sizeof(*visit.evidence))), 0 };

	for (int round = 1; round <= LOOKS && names->count; round++) {
		int *errs;

		visit.parts = VIEW_WORKERS;
		if (round == 1 || round == LOOKS)
			visit.parts |= VIEW_LABELS;
		if (round == LOOKS)
			visit.parts |= VIEW_EVENTS;
		errs = ask_pools(names, look, &visit);
		for (size_t i = 0; i < names->count; i++)
			visit.evidence[i].last.view.err = errs[i];
		free(errs);
		if (round < LOOKS)
			sleep_ns(span_ns / (LOOKS - 1));
	}
	return visit.evidence;
}

void free_evidence(struct evidence *evidence, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		free_view(&evidence[i].first.view);
		free_view(&evidence[i].last.view);
	}
	free(evidence);
}

static struct runs runs_so_far(const struct view *view, size_t label)
{
	if (label >= view->nr_labels)
		return (struct runs){};
	return (struct runs){ view->labels[label].count, (double)view->labels[label].run.sum_ns,
			      (double)view->labels[label].wait.sum_ns };
}

struct runs label_runs(const struct evidence *evidence, size_t label)
{
	struct runs first = runs_so_far(&evidence->first.view, label);
	struct runs last = runs_so_far(&evidence->last.view, label);

	return (struct runs){ last.count - first.count, last.run_ns - first.run_ns,
			      last.wait_ns - first.wait_ns };
}

int64_t observed_ns(const struct evidence *evidence)
{
	return MAX(RISE(evidence, uptime_ns), 1);
}

double per_second(const struct evidence *evidence, uint64_t count)
{
	return (double)count * NSEC_PER_SEC / (double)observed_ns(evidence);
}

/* A rejected task that its caller ran, or that was discarded, is also among the accepted. */
uint64_t offered(const struct evidence *evidence)
{
	uint64_t rejected = RISE(evidence, rejected);
	uint64_t twice = RISE(evidence, caller_ran) + RISE(evidence, discarded) -
			 RISE(evidence, tasks_shed);

	return RISE(evidence, accepted) + rejected - MIN(twice, rejected);
}

double mean_run_ns(const struct evidence *evidence)
{
	struct runs lately = {}, ever = {};

	for (size_t i = 0; i < evidence->last.view.nr_labels; i++) {
		lately.count += label_runs(evidence, i).count;
		lately.run_ns += label_runs(evidence, i).run_ns;
		ever.count += runs_so_far(&evidence->last.view, i).count;
		ever.run_ns += runs_so_far(&evidence->last.view, i).run_ns;
	}
	if (lately.count >= FEWEST_RUNS)
		return lately.run_ns / (double)lately.count;
	return ever.count ? ever.run_ns / (double)ever.count : 0;
}

/* Both measures are upper bounds: a runnable worker may lack a CPU, and other threads run too. */
double cpus_used(const struct evidence *evidence)
{
	double runnable = (double)(evidence->busy - evidence->blocked) / evidence->looks;

	if (evidence->first.cpu_ns < 0 || evidence->last.cpu_ns < 0)
		return runnable;
	return MIN(runnable, (double)(evidence->last.cpu_ns - evidence->first.cpu_ns) /
				     (double)observed_ns(evidence));
}

bool has_stalled(const struct evidence *evidence)
{
	const struct kpool_stats *stats = &evidence->last.view.stats;

	return !RISE(evidence, completed) && evidence->first.view.stats.active &&
	       stats->active == evidence->first.view.stats.active &&
	       (stats->queued || RISE(evidence, rejected) || stats->blocked_submitters ||
		stats->active >= stats->core_size);
}
