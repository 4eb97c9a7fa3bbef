// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The page with a line for each pool. */
#include <curses.h>
#include <sys/param.h>

#include "pages.h"

/* The name and the history share what the other columns leave. */
static int name_width(void)
{
	return MAX(MIN(24 + (COLS - 80) / 2, 80), 12);
}

/* Where there is room for only one of them, the history gives way if the order is by this age. */
static bool shows_longest(const struct top *top)
{
	return COLS >= 96 || top->order == ORDER_LONGEST;
}

/* A word that says more than the bar of the load would, or NULL. */
static const char *warning(const struct view *view)
{
	if (view->stats.stale_ns)
		return "stale";
	if (view->stats.alerts & 1U << KPOOL_EVENT_STUCK)
		return "stuck";
	return view->stats.state == KPOOL_RUNNING ? NULL : view_state(view);
}

static void draw_pool(const struct top *top, const struct row *row)
{
	const struct kpool_stats *stats = &row->view.stats;

	put_text(1, is_troubled(&row->view) ? "!" : "");
	put_name(name_width(), row->view.name);
	if (row->view.err) {
		put_text(COLS, view_state(&row->view));
		return;
	}
	if (warning(&row->view))
		put_text(BAR_WIDTH, warning(&row->view));
	else
		put_bar(BAR_WIDTH, load_share(stats));
	put_right(7, load_words(stats).text);
	put_right(11, queue_words(stats).text);
	put_right(6, oldest_words(stats).text);
	put_right(6, count_words(row->rate).text);
	if (shows_longest(top))
		put_right(7, longest_words(stats).text);
	put_sparkline(COLS - name_width() - (shows_longest(top) ? 54 : 46), row->load, row->samples,
		      1);
}

static void draw_title(const struct top *top)
{
	size_t troubled = 0;
	char *title;

	for (size_t i = 0; i < top->shown; i++)
		troubled += is_troubled(&top->rows[i].view);
	title = format("kpoolctl top: %zu pool%s, %zu with alerts, by %s%s", top->shown,
		       plural(top->shown), troubled, order_name(top->order),
		       top->filter[0] ?
			       words("; '%s' hides %zu", top->filter, top->count - top->shown)
				       .text :
			       "");
	draw_line(0, A_BOLD, top->surveyed ? title : "kpoolctl top: asking the pools");
	free(title);
}

void draw_pools(struct top *top)
{
	struct window window = scroll_window(top, 2, (int)top->shown);

	for (int i = 0; i < (int)top->shown; i++)
		if (begin_row(&window, i,
			      (is_troubled(&top->rows[i].view) ? alarm_attributes() : 0) |
				      (i == top->cursor[PAGE_POOLS] ? A_REVERSE : 0)))
			draw_pool(top, &top->rows[i]);
	draw_title(top);
	begin_line(1, A_UNDERLINE);
	put_text(1, "");
	put_text(name_width(), "POOL");
	put_text(BAR_WIDTH, "LOAD");
	put_right(7, "ACTIVE");
	put_right(11, "QUEUE");
	put_right(6, "OLDEST");
	put_right(6, "DONE/S");
	if (shows_longest(top))
		put_right(7, "LONGEST");
	put_text(COLS, "HISTORY");
}
