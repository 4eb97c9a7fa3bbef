// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* kpoolctl interrupt */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "words.h"

struct target {
	int tid;
	unsigned long long run; /* 0 for whichever it is at */
};

static struct target parse_target(const char *text)
{
	struct target target = {};
	char *end;
	long tid = strtol(text, &end, 10);
	bool has_run = *end == ':';

	if (has_run)
		target.run = strtoull(end + 1, &end, 10);
	if (*end || text[strspn(text, "0123456789:")] || tid <= 0 || tid > INT_MAX ||
	    (has_run && !target.run))
		usage_error("'%s' is not a worker's thread id, or THREAD:RUN", text);
	target.tid = (int)tid;
	return target;
}

static const struct kpool_worker *find_worker(const struct view *view, int tid)
{
	for (size_t i = 0; i < view->nr_workers; i++)
		if (view->workers[i].tid == tid)
			return &view->workers[i];
	return NULL;
}

/* Returns NULL, or why not. */
static const char *interrupt_run(const struct view *view, const struct kpool_worker *worker,
				 uint64_t run)
{
	static const char ended[] = "that task has ended";
	struct kpool *pool;
	int err;

	if (!view->info.rules.may_interrupt)
		return "the pool's creator has not allowed that, with outside_interrupt";
	if (!worker)
		return "it is not one of the pool's workers; 'kpoolctl show' lists them";
	if (run && run != worker->run)
		return ended;
	if (!worker->run)
		return "it is idle";

	err = kpool_open(view->name, &pool);
	if (err)
		return explain_error(view->name, err);
	err = kpool_interrupt_run(pool, worker->run);
	kpool_destroy(pool);
	if (err == -ESRCH)
		return ended;
	return err ? explain_error(view->name, err) : NULL;
}

static bool interrupt_target(const struct view *view, struct target target)
{
	const struct kpool_worker *worker = find_worker(view, target.tid);
	const char *why = interrupt_run(view, worker, target.run);
	char *label;

	if (why) {
		say("cannot interrupt thread %d of '%s': %s", target.tid, view->name, why);
		return false;
	}
	label = printable(worker->label);
	printf("%s: interrupted '%s' on thread %d, after %s\n", view->name, label, target.tid,
	       time_words(worker->busy_ns).text);
	free(label);
	return true;
}

static int interrupt(int argc, char **argv)
{
	struct view view;
	bool found, good;

	no_options(argc, argv);
	if (argc - optind < 2)
		usage_error("%s is missing", optind == argc ? "the pool's name" : "the thread id");
	for (int i = optind + 1; i < argc; i++)
		parse_target(argv[i]);

	found = view_only_pool(argv[optind], VIEW_WORKERS, &view);
	good = found;
	for (int i = optind + 1; found && i < argc; i++)
		good &= interrupt_target(&view, parse_target(argv[i]));
	free_view(&view);
	return good ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command interrupt_command = {
	.name = "interrupt",
	.synopsis = "NAME THREAD[:RUN]...",
	.summary = "Interrupt the task that a worker runs, if the pool's creator allows.",
	.help = "THREAD is a worker's id, from 'kpoolctl show' or 'kpoolctl stack'. With RUN, from\n"
		"'kpoolctl doctor' or 'kpoolctl show --json', a later task of that worker is spared.\n"
		"A task ends early only if it heeds the interrupt.\n"
		"\n"
		"Examples:\n"
		"  kpoolctl interrupt ingest 4711\n",
	.run = interrupt,
};
