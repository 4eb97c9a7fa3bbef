// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <errno.h>
#include <stdio.h>

#include "ask.h"
#include "proc.h"
#include "survey.h"

#define WORKERS_AT_ONCE (KPOOL_INSPECT_MAX / sizeof(struct kpool_worker))
/* As many as Linux has thread ids. A program could go on answering for ever. */
#define MOST_WORKERS (1 << 22)
/* A pool keeps its decisions beside its other events. */
#define MOST_EVENTS (2 * (size_t)KPOOL_EVENTS_KEPT)

static int read_labels(struct kpool *pool, struct view *view)
{
	for (;; view->nr_labels++) {
		int err;

		GROW(view->labels, view->nr_labels + 1);
		err = kpool_get_label(pool, view->nr_labels, &view->labels[view->nr_labels]);
		if (err)
			return err == -ENOENT ? 0 : err;
	}
}

static int read_workers(struct kpool *pool, struct view *view)
{
	int count;

	do {
		GROW(view->workers, view->nr_workers + WORKERS_AT_ONCE);
		count = kpool_get_workers(pool, view->nr_workers, &view->workers[view->nr_workers],
					  WORKERS_AT_ONCE);
		if (count < 0)
			return count;
		view->nr_workers += count;
	} while (count == WORKERS_AT_ONCE && view->nr_workers < MOST_WORKERS);
	return 0;
}

static int read_events(struct kpool *pool, struct view *view)
{
	uint64_t after = 0;

	GROW(view->events, MOST_EVENTS);
	while (view->nr_events < MOST_EVENTS && after < view->stats.events) {
		int err = kpool_get_event(pool, after, &view->events[view->nr_events]);

		if (err)
			return err == -ENOENT ? 0 : err;
		after = view->events[view->nr_events++].number;
	}
	return 0;
}

static int read_parts(struct kpool *pool, unsigned int parts, struct view *view)
{
	int err = kpool_get_stats(pool, &view->stats);

	if (!err)
		err = kpool_get_config(pool, &view->config);
	if (!err)
		err = kpool_get_info(pool, &view->info);
	if (!err && (parts & VIEW_LABELS))
		err = read_labels(pool, view);
	if (!err && (parts & VIEW_WORKERS))
		err = read_workers(pool, view);
	if (!err && (parts & VIEW_FUNCTIONS))
		name_functions(view);
	if (!err && (parts & VIEW_EVENTS))
		err = read_events(pool, view);
	if (!err && (parts & VIEW_PROCESS) && view->info.pid) {
		view->process = read_proc_file(view->info.pid, "comm");
		view->cgroup = read_proc(view->info.pid, "cgroup", "0::");
	}
	return err;
}

int read_view(const char *name, unsigned int parts, struct view *view)
{
	struct kpool *pool;

	*view = (struct view){ .config = KPOOL_CONFIG_INIT };
	snprintf(view->name, sizeof(view->name), "%s", name);
	view->err = kpool_open(name, &pool);
	if (!view->err) {
		view->err = read_parts(pool, parts, view);
		kpool_destroy(pool);
	}
	return view->err;
}

bool view_only_pool(const char *pattern, unsigned int parts, struct view *view)
{
	struct pool_names names;

	*view = (struct view){};
	if (!find_only_pool(pattern, &names))
		return false;
	if (read_view(names.name[0], parts, view))
		say_cannot_open(view->name, view->err);
	free_pool_names(&names);
	return !view->err;
}

void free_view(struct view *view)
{
	free(view->process);
	free(view->cgroup);
	free(view->labels);
	free(view->workers);
	free(view->events);
}

struct questions {
	unsigned int parts;
	struct view *views;
};

static int ask_view(const char *name, size_t i, void *data)
{
	const struct questions *questions = data;

	return read_view(name, questions->parts, &questions->views[i]);
}

struct view *survey(const struct pool_names *names, unsigned int parts)
{
	struct view *views = must(calloc(names->count + 1, sizeof(*views)));
	int *errs = ask_pools(names, ask_view, &(struct questions){ parts, views });

	for (size_t i = 0; i < names->count; i++) {
		snprintf(views[i].name, sizeof(views[i].name), "%s", names->name[i]);
		views[i].err = errs[i];
	}
	free(errs);
	return views;
}

void free_survey(struct view *views, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free_view(&views[i]);
	free(views);
}
