// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "proc.h"
#include "symbols.h"
#include "view.h"

bool is_silent(const struct view *view)
{
	return view->err ? view->err == -EHOSTDOWN : view->stats.stale_ns;
}

bool is_troubled(const struct view *view)
{
	return is_silent(view) || (!view->err && view->stats.alerts);
}

bool is_stuck(const struct view *view, const struct kpool_worker *worker)
{
	return worker->busy && view->config.alert_stuck_ns &&
	       worker->busy_ns >= view->config.alert_stuck_ns;
}

double load_share(const struct kpool_stats *stats)
{
	return (double)stats->active / (stats->max_size ?: 1);
}

const struct kpool_event *earlier_decision(const struct view *view, const struct kpool_event *event)
{
	for (size_t i = event ? (size_t)(event - view->events) : view->nr_events; i--;)
		if (view->events[i].kind == KPOOL_EVENT_LIMIT)
			return &view->events[i];
	return NULL;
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

bool has_kthreads(const struct view *view)
{
	return view->info.workers == KPOOL_WORKERS_KTHREAD || !strchr(view->name, '@');
}

/* A program could name any thread, so it has to be one of its own. */
int worker_thread(const struct view *view, const struct kpool_worker *worker)
{
	if (has_kthreads(view))
		return worker->tid;
	if (view->stats.engine == KPOOL_ENGINE_EMBEDDED)
		return outer_tid(view->info.pid, worker->tid);
	return has_thread(view->info.pid, worker->tid) ? worker->tid : 0;
}

void name_functions(struct view *view)
{
	Dwfl *symbols = NULL;
	bool opened = false;

	for (size_t i = 0; i < view->nr_workers; i++) {
		struct kpool_worker *worker = &view->workers[i];
		char *name;

		if (!worker->function)
			continue;
		if (!opened)
			symbols = open_symbols(view->info.pid);
		opened = true;
		name = name_address(symbols, worker->function);
		snprintf(worker->function_name, sizeof(worker->function_name), "%s", name);
		free(name);
	}
	dwfl_end(symbols);
}
