// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The pools as top knows them: the latest view of each, and what went before. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "top.h"

static void *poll_pools(void *data)
{
	struct poller *poller = data;
	struct pool_names names;

	poller->failed = !match_pools(poller->pattern, &names);
	poller->views = survey(&names, VIEW_PROCESS);
	poller->count = names.count;
	for (size_t i = 0; i < names.count; i++) {
		struct view *view = &poller->views[i];

		if (view->err || strcmp(view->name, poller->opened) != 0)
			continue;
		free_view(view);
		read_view(poller->opened, VIEW_ALL, view);
	}
	free_pool_names(&names);
	return NULL;
}

void start_poll(struct poller *poller, const struct top *top)
{
	snprintf(poller->opened, sizeof(poller->opened), "%s",
		 top->page == PAGE_POOLS ? "" : top->selected);
	poller->running = !pthread_create(&poller->thread, NULL, poll_pools, poller);
	if (!poller->running)
		poller->failed = true;
}

static void remember(float *history, float value)
{
	memmove(history, history + 1, (HISTORY - 1) * sizeof(*history));
	history[HISTORY - 1] = value;
}

static void update_row(struct row *row, const struct view *view)
{
	const struct kpool_stats *before = &row->view.stats, *now = &view->stats;

	if (is_silent(view))
		row->rate = 0;
	else if (row->samples && !view->err && !row->view.err && now->uptime_ns > before->uptime_ns)
		row->rate = (uint64_t)((double)(now->completed - before->completed) * NSEC_PER_SEC /
				       (double)(now->uptime_ns - before->uptime_ns));
	if (!view->err) {
		remember(row->load, (float)load_share(now));
		remember(row->queued, (float)now->queued);
		row->samples = MIN(row->samples + 1, HISTORY);
	}
	row->view = *view;
}

static int by_name(const void *a, const void *b)
{
	return strverscmp(((const struct row *)a)->view.name, ((const struct row *)b)->view.name);
}

static bool is_shown(const struct row *row, const char *filter)
{
	if (is_glob(filter))
		return name_matches(row->view.name, filter, FNM_CASEFOLD);
	return strcasestr(row->view.name, filter);
}

static int in_order(const void *a, const void *b, void *data)
{
	const struct row *x = a, *y = b;
	const struct top *top = data;
	int hidden = is_shown(y, top->filter) - is_shown(x, top->filter);

	/* DONE/S is a rate, which a view does not hold. */
	if (top->order == ORDER_DONE)
		return hidden ?: ORDER(y->rate, x->rate) ?: by_name(a, b);
	return hidden ?: compare_views(&x->view, &y->view, top->order);
}

void arrange_rows(struct top *top)
{
	const struct row *row;

	if (top->count)
		qsort_r(top->rows, top->count, sizeof(*top->rows), in_order, top);
	for (top->shown = 0; top->shown < top->count; top->shown++)
		if (!is_shown(&top->rows[top->shown], top->filter))
			break;

	/* An open page stays with its pool, lest an edit land on another. */
	row = top->touched ? selected_row(top) : NULL;
	if (row)
		select_row(top, (int)(row - top->rows));
	else if (top->page == PAGE_POOLS)
		select_row(top, top->cursor[PAGE_POOLS]);
}

/* Takes over the @views, which are sorted by name. */
static void merge(struct top *top, struct view *views, size_t count)
{
	struct row *rows = must(calloc(count + 1, sizeof(*rows)));
	size_t kept = 0, old = 0;

	if (top->count)
		qsort(top->rows, top->count, sizeof(*rows), by_name);
	for (size_t i = 0; i < count; i++) {
		if (is_gone(views[i].name, views[i].err)) {
			free_view(&views[i]);
			continue;
		}
		while (old < top->count && strverscmp(top->rows[old].view.name, views[i].name) < 0)
			old++;
		if (old < top->count && !strcmp(top->rows[old].view.name, views[i].name))
			rows[kept] = top->rows[old];
		update_row(&rows[kept++], &views[i]);
	}

	for (size_t i = 0; i < top->count; i++)
		free_view(&top->rows[i].view);
	free(top->rows);
	free(views);
	top->rows = rows;
	top->count = kept;
}

struct row *selected_row(const struct top *top)
{
	for (size_t i = 0; i < top->shown; i++)
		if (!strcmp(top->rows[i].view.name, top->selected))
			return &top->rows[i];
	return NULL;
}

void select_row(struct top *top, int index)
{
	if (!top->shown)
		return;
	index = MAX(MIN(index, (int)top->shown - 1), 0);
	top->cursor[PAGE_POOLS] = index;
	memcpy(top->selected, top->rows[index].view.name, sizeof(top->selected));
}

bool collect_poll(struct poller *poller, struct top *top)
{
	if (!poller->running || pthread_tryjoin_np(poller->thread, NULL))
		return false;

	poller->running = false;
	merge(top, poller->views, poller->count);
	top->surveyed = true;
	arrange_rows(top);
	return true;
}
