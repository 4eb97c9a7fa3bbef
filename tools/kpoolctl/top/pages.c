// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The three pages. Each is laid out afresh from the screen's size, so a resize needs no care. */
#include <curses.h>
#include <stdio.h>
#include <sys/param.h>

#include "top.h"

#define FOOTER_LINES 2
#define SUMMARY_LINES 5
#define BAR_WIDTH 8

/* The lines of a page that scroll. */
struct window {
	int y, height, first;
};

/* Keeps the cursor within @count lines, and in sight. */
static struct window scroll_window(struct top *top, int y, int count)
{
	int *cursor = &top->cursor[top->page], *first = &top->scroll[top->page];
	int height = MAX(LINES - FOOTER_LINES - y, 0);

	*cursor = MAX(MIN(*cursor, count - 1), 0);
	*first = MAX(MIN(MIN(*first, *cursor), count - height), MAX(*cursor - height + 1, 0));
	return (struct window){ y, height, *first };
}

/* Begins line @index of the window, if that is in sight. */
static bool begin_row(const struct window *window, int index, unsigned int attributes)
{
	if (index < window->first || index >= window->first + window->height)
		return false;
	begin_line(window->y + index - window->first, attributes);
	return true;
}

static void draw_line(int y, unsigned int attributes, const char *text)
{
	begin_line(y, attributes);
	put_text(COLS, text);
}

static double load_share(const struct kpool_stats *stats)
{
	return (double)stats->active / MAX(stats->max_size, 1);
}

/* The name and the history share what the other columns leave. */
static int name_width(void)
{
	return MAX(MIN(24 + (COLS - 80) / 2, 48), 12);
}

static void draw_pool(const struct row *row)
{
	const struct kpool_stats *stats = &row->view.stats;

	put_text(1, !row->view.err && stats->alerts ? "!" : "");
	put_text(name_width(), row->view.name);
	if (row->view.err || stats->state != KPOOL_RUNNING)
		put_text(row->view.err ? COLS : BAR_WIDTH, view_state(&row->view));
	else
		put_bar(BAR_WIDTH, load_share(stats));
	if (row->view.err)
		return;
	put_right(7, load_words(stats).text);
	put_right(11, queue_words(stats).text);
	put_right(6, oldest_words(stats).text);
	put_right(6, count_words(row->rate).text);
	put_sparkline(COLS - name_width() - 46, row->load, row->samples, 1);
}

static void draw_pools(struct top *top)
{
	struct window window = scroll_window(top, 2, (int)top->count);
	size_t alarmed = 0;

	for (int i = 0; i < (int)top->count; i++) {
		bool alarm = !top->rows[i].view.err && top->rows[i].view.stats.alerts;

		alarmed += alarm;
		if (begin_row(&window, i,
			      (alarm ? alarm_attributes() : 0) |
				      (i == top->cursor[PAGE_POOLS] ? A_REVERSE : 0)))
			draw_pool(&top->rows[i]);
	}
	draw_line(0, A_BOLD,
		  top->surveyed ? words("kpoolctl top: %zu pool%s, %zu with alerts", top->count,
					top->count == 1 ? "" : "s", alarmed)
					  .text :
				  "kpoolctl top: asking the pools");
	begin_line(1, A_UNDERLINE);
	put_text(1, "");
	put_text(name_width(), "POOL");
	put_text(BAR_WIDTH, "LOAD");
	put_right(7, "ACTIVE");
	put_right(11, "QUEUE");
	put_right(6, "OLDEST");
	put_right(6, "DONE/S");
	put_text(COLS, "HISTORY");
}

static void draw_summary(const struct row *row)
{
	const struct kpool_stats *stats = &row->view.stats;
	bool bounded = stats->queue_capacity && stats->queue_capacity != KPOOL_UNBOUNDED;
	char text[512];

	snprintf(text, sizeof(text), "%s  %s  %s", row->view.name, view_state(&row->view),
		 row->view.cgroup ?: "");
	draw_line(0, A_BOLD, text);
	begin_line(1, 0);
	put_text(5, "load");
	put_bar(2 * BAR_WIDTH, load_share(stats));
	put_right(11, load_words(stats).text);
	put_sparkline(COLS - 35, row->load, row->samples, 1);
	begin_line(2, 0);
	put_text(5, "queue");
	put_bar(2 * BAR_WIDTH, bounded ? (double)stats->queued / stats->queue_capacity : 0);
	put_right(11, queue_words(stats).text);
	put_sparkline(COLS - 35, row->queued, row->samples, 1);
	draw_line(3, 0,
		  words("oldest %s  done/s %s  completed %s  rejected %s  timeouts %s",
			oldest_words(stats).text, count_words(row->rate).text,
			count_words(stats->completed).text, count_words(stats->rejected).text,
			count_words(stats->expired + stats->overran).text)
			  .text);
}

static void put_label_cells(const char *const cells[9])
{
	put_text(MAX(MIN(COLS - 62, KPOOL_LABEL_SIZE), 8), cells[0]);
	for (int i = 1; i < 9; i++)
		put_right(i == 3 || i == 6 ? 9 : 6, cells[i]);
}

static void draw_label(const struct kpool_label *label)
{
	put_label_cells((const char *[]){
		label->name, count_words(label->count).text, count_words(label->errors).text,
		quantile_words(&label->wait, 500000).text,
		quantile_words(&label->wait, 990000).text,
		quantile_words(&label->wait, 999000).text, quantile_words(&label->run, 500000).text,
		quantile_words(&label->run, 990000).text,
		quantile_words(&label->run, 999000).text });
}

static void put_worker_cells(const char *tid, const char *state, const char *time,
			     const char *label)
{
	put_text(8, tid);
	put_text(8, state);
	put_right(7, time);
	put_text(COLS, label);
}

/* Returns how many lines there are, in sight or not. */
static int draw_details(const struct window *window, const struct view *view)
{
	int line = 0;

	if (begin_row(window, line++, A_UNDERLINE))
		put_label_cells((const char *[]){ "LABEL", "COUNT", "ERRORS", "WAIT p50", "p99",
						  "p99.9", "RUN p50", "p99", "p99.9" });
	for (size_t i = 0; i < view->nr_labels; i++)
		if (view->labels[i].count && begin_row(window, line++, 0))
			draw_label(&view->labels[i]);

	line++;
	if (begin_row(window, line++, A_UNDERLINE))
		put_worker_cells("WORKER", "STATE", "FOR", "LABEL");
	for (size_t i = 0; i < view->nr_workers; i++) {
		const struct kpool_worker *worker = &view->workers[i];

		if (begin_row(window, line++, 0))
			put_worker_cells(words("%d", worker->tid).text, worker_state(worker),
					 worker->busy ? time_words(worker->busy_ns).text : "",
					 worker->label);
	}
	return line;
}

/* This page has no cursor to show, so the cursor is its first line. */
static void draw_detail_page(struct top *top, const struct view *view)
{
	struct window window = { .y = SUMMARY_LINES };
	int count = draw_details(&window, view), *first = &top->cursor[PAGE_DETAIL];

	window.height = MAX(LINES - FOOTER_LINES - SUMMARY_LINES, 0);
	*first = MAX(MIN(*first, count - window.height), 0);
	window.first = *first;
	draw_details(&window, view);
}

static void put_setting_cells(const char *key, const char *value, const char *intended,
			      const char *rule)
{
	put_text(24, key);
	put_right(15, value);
	put_right(15, intended);
	put_text(0, "");
	put_text(COLS, rule);
}

static void draw_settings(struct top *top, const struct view *view)
{
	struct window window = scroll_window(top, SUMMARY_LINES + 1, KPOOL_NR_KEYS);

	begin_line(SUMMARY_LINES, A_UNDERLINE);
	put_setting_cells("SETTING", "VALUE", "CREATOR'S", "ALLOWED");
	for (int key = 0; key < KPOOL_NR_KEYS; key++) {
		bool current = key == top->cursor[PAGE_SETTINGS];

		if (begin_row(&window, key, current ? A_REVERSE : 0))
			put_setting_cells(kpool_key_name(key),
					  current && top->editing ?
						  words("[%s_]", top->input).text :
						  setting_words(&view->config, key).text,
					  value_words(key, view->info.intended.value[key]).text,
					  rule_words(&view->info.rules, key).text);
	}
}

static void draw_footer(const struct top *top, const struct row *row)
{
	static const char *const keys[NR_PAGES] = {
		[PAGE_POOLS] = "Up/Down choose   Enter open   s settings   q quit",
		[PAGE_DETAIL] = "Up/Down scroll   s settings   Esc pools   q quit",
		[PAGE_SETTINGS] = "Up/Down choose   Enter edit   s labels   Esc pools   q quit",
	};

	if (top->message[0])
		draw_line(LINES - 2, A_BOLD, top->message);
	else if (row && !row->view.err)
		draw_line(LINES - 2, 0,
			  words("%s engine  %s  alerts: %s", engine_name(row->view.stats.engine),
				process_words(&row->view).text, alert_words(&row->view.stats).text)
				  .text);
	draw_line(LINES - 1, A_REVERSE,
		  top->editing ? "Type a value   Enter apply   Esc cancel" : keys[top->page]);
}

void draw(struct top *top)
{
	const struct row *row = selected_row(top);

	erase();
	if (top->page == PAGE_POOLS) {
		draw_pools(top);
	} else if (!row || row->view.err) {
		draw_line(0, A_BOLD, top->selected);
		draw_line(1, 0, row ? explain_error(top->selected, row->view.err) : "it has gone");
	} else {
		draw_summary(row);
		if (top->page == PAGE_DETAIL)
			draw_detail_page(top, &row->view);
		else
			draw_settings(top, &row->view);
	}
	draw_footer(top, row);
	refresh();
}
