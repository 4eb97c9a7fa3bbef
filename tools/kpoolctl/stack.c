// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* kpoolctl stack */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "stack/trace.h"
#include "words.h"

static bool are_alike(const struct trace *a, const struct trace *b)
{
	return a->err == b->err && a->worker->busy == b->worker->busy &&
	       !strcmp(a->frames, b->frames);
}

static int longest_first(const void *a, const void *b)
{
	const struct kpool_worker *x = ((const struct trace *)a)->worker;
	const struct kpool_worker *y = ((const struct trace *)b)->worker;

	return y->busy - x->busy ?: ORDER(y->busy_ns, x->busy_ns) ?: ORDER(x->tid, y->tid);
}

static const char *explain_trace(const struct view *view, int err)
{
	if (is_forbidden(err) && has_kthreads(view))
		return "only root may read a kernel thread's stack";
	if (is_forbidden(err))
		return "tracing it is not permitted, or a debugger has it; run this as root";
	switch (err) {
	case -ESRCH:
	case -ENOENT:
		return "the thread has ended, or is in a PID namespace that cannot be seen from here";
	case -ETIMEDOUT:
		return "it sleeps in the kernel and cannot be stopped; root can see where";
	case -ENODATA:
		return has_kthreads(view) ? "it is on a CPU; try again" : "it cannot be unwound";
	default:
		return strerror(-err);
	}
}

static void print_line(const char *indent, const char *text)
{
	char *safe = printable(text);

	printf("%s%s\n", indent, safe);
	free(safe);
}

static void print_worker(const struct view *view, const struct kpool_worker *worker)
{
	char *line = format("thread %d: '%s', %s for %s", worker->tid, worker->label,
			    is_stuck(view, worker) ? "stuck" : "busy",
			    time_words(worker->busy_ns).text);

	print_line("  ", worker->busy ? line : words("thread %d: idle", worker->tid).text);
	free(line);
}

/* Prints @first and the traces before @end that are like it, and marks those as printed. */
static void print_group(const struct view *view, struct trace *first, struct trace *end)
{
	struct trace sample = *first;
	size_t count = 0;
	char *line;

	for (struct trace *trace = first; trace < end; trace++)
		count += trace->worker && are_alike(trace, &sample);
	printf("\n%zu worker%s:\n", count, plural(count));
	for (struct trace *trace = first; trace < end; trace++) {
		if (trace->worker && are_alike(trace, &sample)) {
			print_worker(view, trace->worker);
			trace->worker = NULL;
		}
	}

	if (sample.err)
		printf("    no stack: %s\n", explain_trace(view, sample.err));
	while ((line = strsep(&sample.frames, "\n")))
		if (*line)
			print_line("    ", line);
}

/* A thread that has ended or is on a CPU is no failure, as long as some stack could be read. */
static int print_stacks(const struct view *view)
{
	struct trace *traces = trace_workers(view), *end = traces + view->nr_workers;
	int status = view->nr_workers ? EXIT_FAILURE : EXIT_SUCCESS;

	qsort(traces, view->nr_workers, sizeof(*traces), longest_first);
	printf("%s: %zu worker%s, %u active\n", view->name, view->nr_workers,
	       plural(view->nr_workers), view->stats.active);
	for (struct trace *trace = traces; trace < end; trace++) {
		if (!trace->err)
			status = EXIT_SUCCESS;
		if (trace->worker)
			print_group(view, trace, end);
		free(trace->frames);
	}
	free(traces);
	if (status)
		say("cannot read any stack of '%s'", view->name);
	return status;
}

static int stack(int argc, char **argv)
{
	int status = EXIT_FAILURE;
	struct view view;

	no_options(argc, argv);
	if (view_only_pool(only_argument(argc, argv, "the pool's name"), VIEW_WORKERS, &view))
		status = print_stacks(&view);
	free_view(&view);
	return status;
}

const struct command stack_command = {
	.name = "stack",
	.synopsis = "NAME",
	.summary = "Print where a pool's workers are, with equal stacks together.",
	.help = "The longest task comes first. Each of a program's workers is stopped for a moment,\n"
		"which takes the right to trace it. Kernel threads' stacks are for root.\n"
		"\n"
		"Examples:\n"
		"  kpoolctl stack ingest\n",
	.run = stack,
};
