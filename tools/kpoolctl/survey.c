// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "ask.h"
#include "survey.h"

#define WORKERS_AT_ONCE (KPOOL_INSPECT_MAX / sizeof(struct kpool_worker))
/* As many as Linux has thread ids. A program could go on answering for ever. */
#define MOST_WORKERS (1 << 22)

/* Up to the first NUL, which these files do not hold. */
static char *read_proc_file(int pid, const char *file)
{
	char path[64], *text = NULL;
	FILE *stream;
	ssize_t length;
	size_t size;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	stream = fopen(path, "re");
	if (!stream)
		return NULL;
	length = getdelim(&text, &size, '\0', stream);
	fclose(stream);
	if (length <= 0) {
		free(text);
		return NULL;
	}
	text[length - 1] = '\0';
	return text;
}

char *read_proc(int pid, const char *file, const char *prefix)
{
	char *text = read_proc_file(pid, file), *rest = text, *line, *found = NULL;

	while (!found && (line = strsep(&rest, "\n")))
		if (!strncmp(line, prefix, strlen(prefix)))
			found = must(strdup(line + strlen(prefix)));
	free(text);
	return found;
}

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

	GROW(view->events, KPOOL_EVENTS_KEPT);
	while (view->nr_events < KPOOL_EVENTS_KEPT && after < view->stats.events) {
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

const char *view_state(const struct view *view)
{
	if (!view->err)
		return kpool_state_name(view->stats.state) ?: "unknown";
	if (is_gone(view->name, view->err))
		return "gone";
	if (view->err == -EHOSTDOWN)
		return "not answering";
	return is_forbidden(view->err) ? "no access" : "unreadable";
}
