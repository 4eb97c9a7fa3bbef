// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* kpoolctl doctor */
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "../ask.h"
#include "doctor.h"

#define LOOKS 11

struct visit {
	struct evidence *evidence; /* of each pool */
	unsigned int parts;
};

static void weigh(struct evidence *evidence, const struct view *view)
{
	const struct kpool_stats *stats = &view->stats;

	if (evidence->looks++) {
		evidence->peak_rejected = MAX(evidence->peak_rejected,
					      stats->rejected - evidence->last.stats.rejected);
	} else {
		evidence->first = *stats;
		sum_runs(view, &evidence->first_runs, &evidence->first_run_ns);
	}
	evidence->looks_queued += stats->queued > 0;
	/* A worker may just have taken a task, so a queue within a tenth of full counts. */
	evidence->looks_full += stats->active >= MAX(stats->core_size, 1) &&
				10 * (stats->queued + 1) >= 9ULL * stats->queue_capacity &&
				(stats->queued || stats->active >= stats->max_size);
	for (size_t i = 0; i < view->nr_workers; i++) {
		evidence->busy += view->workers[i].busy;
		evidence->blocked += view->workers[i].busy && view->workers[i].blocked;
	}
}

static int look(const char *name, size_t i, void *data)
{
	const struct visit *visit = data;
	struct evidence *evidence = &visit->evidence[i];
	struct view view;

	if (evidence->last.err)
		return evidence->last.err;
	if (!read_view(name, visit->parts, &view))
		weigh(evidence, &view);
	free_view(&evidence->last);
	evidence->last = view;
	return view.err;
}

static struct evidence *gather(const struct pool_names *names, int64_t span_ns)
{
	struct visit visit = { .evidence =
				       must(calloc(names->count + 1, sizeof(*visit.evidence))) };
	int64_t gap = span_ns / (LOOKS - 1);

	for (int round = 1; round <= LOOKS && names->count; round++) {
		int *errs;

		visit.parts = VIEW_WORKERS;
		if (round == 1 || round == LOOKS)
			visit.parts |= VIEW_LABELS | VIEW_EVENTS;
		errs = ask_pools(names, look, &visit);
		for (size_t i = 0; i < names->count; i++)
			visit.evidence[i].last.err = errs[i];
		free(errs);
		if (round < LOOKS)
			nanosleep(&(struct timespec){ gap / NSEC_PER_SEC, gap % NSEC_PER_SEC },
				  NULL);
	}
	return visit.evidence;
}

/* The process id in a name may be a container's, and mean another process here. */
static bool serves_a_pool(int pid)
{
	char pattern[64];
	bool found = false;
	glob_t threads;

	snprintf(pattern, sizeof(pattern), "/proc/%d/task/*", pid);
	if (glob(pattern, GLOB_NOSORT, NULL, &threads))
		return false;
	for (size_t i = 0; i < threads.gl_pathc && !found; i++) {
		int tid = (int)strtol(strrchr(threads.gl_pathv[i], '/') + 1, NULL, 10);
		char *name = read_proc(tid, "comm", "kpool-ctl/");

		found = name;
		free(name);
	}
	globfree(&threads);
	return found;
}

static void tell_silence(const char *name)
{
	int pid = pid_in_name(name);
	char *state = read_proc(pid, "status", "State:\t");

	if (state && *state == 'T' && serves_a_pool(pid))
		printf("%s: Its program is not answering, because it is stopped.\n  cure: kill -CONT %d\n",
		       name, pid);
	else
		printf("%s: Its program is not answering: it is frozen, hung or held by a debugger.\n",
		       name);
	free(state);
}

/* Returns whether all is well. Under a glob, other users' pools are none of our business. */
static bool report(const char *pattern, const char *name, const struct evidence *evidence,
		   int64_t too_long_ns)
{
	int err = evidence->last.err;

	if (!err)
		return !diagnose(evidence, too_long_ns);
	if (is_gone(name, err) || (is_glob(pattern) && is_forbidden(err)))
		return true;
	if (err == -EHOSTDOWN)
		tell_silence(name);
	else
		say_cannot_open(name, err);
	return false;
}

static int doctor(int argc, char **argv)
{
	static const struct option options[] = {
		{ "for", required_argument, NULL, 'f' },
		{ "long", required_argument, NULL, 'l' },
		{ HELP_OPTION },
		{},
	};
	int64_t span_ns = NSEC_PER_SEC, too_long_ns = 120 * NSEC_PER_SEC;
	int option, status = EXIT_SUCCESS;
	struct evidence *evidence;
	struct pool_names names;
	const char *pattern;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 'f')
			span_ns = parse_time("--for", optarg);
		else
			too_long_ns = parse_time("--long", optarg);
	}
	pattern = optional_pattern(argc, argv);
	if (!(optind < argc ? find_pools : match_pools)(pattern, &names))
		return EXIT_FAILURE;

	evidence = gather(&names, span_ns);
	for (size_t i = 0; i < names.count; i++) {
		if (!report(pattern, names.name[i], &evidence[i], too_long_ns))
			status = EXIT_FAILURE;
		free_view(&evidence[i].last);
	}
	free(evidence);
	free_pool_names(&names);
	return status;
}

const struct command doctor_command = {
	.name = "doctor",
	.synopsis = "[--for TIME] [--long TIME] [PATTERN]",
	.summary = "Say what ails each pool, and which command cures it.",
	.help = "It changes nothing. It is silent, and exits with 0, if all is well.\n"
		"\n"
		"  --for TIME   how long to observe (1s)\n"
		"  --long TIME  how long a task may run before it is reported (2min)\n"
		"\n"
		"Examples:\n"
		"  kpoolctl doctor\n"
		"  kpoolctl doctor --for 30s ingest\n",
	.run = doctor,
};
