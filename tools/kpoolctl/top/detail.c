// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The two pages of one pool: its labels and workers, and its settings. */
#include <curses.h>
#include <stdio.h>
#include <sys/param.h>

#include "pages.h"

#define SUMMARY_LINES 6
#define DECISIONS_SHOWN 3

void draw_summary(const struct row *row)
{
	const struct kpool_stats *stats = &row->view.stats;
	bool bounded = stats->queue_capacity && stats->queue_capacity != KPOOL_UNBOUNDED;
	char text[512];

	snprintf(text, sizeof(text), "%s  %s  %s", row->view.name, state_word(&row->view),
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
	snprintf(text, sizeof(text), "longest %s  shed %s  limit %s", longest_words(stats).text,
		 count_words(stats->tasks_shed).text, limit_words(stats).text);
	draw_line(4, 0, text);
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

static void put_worker_cells(const struct words cells[NR_WORKER_CELLS])
{
	int share = MAX((COLS - 26) / 3, 8);

	put_text(7, cells[0].text);
	put_text(7, cells[1].text);
	put_right(6, cells[2].text);
	put_text(MIN(share + 2, 40), cells[3].text);
	put_text(MIN(share, 28), cells[4].text);
	put_text(COLS, cells[5].text);
}

static int draw_decisions(const struct window *window, int line, const struct view *view)
{
	const struct kpool_event *event = NULL;
	char text[EVENT_TEXT_SIZE];

	for (int i = 0; i < DECISIONS_SHOWN && (event = earlier_decision(view, event)); i++) {
		if (!begin_row(window, line++, 0))
			continue;
		kpool_event_format(event, text, sizeof(text));
		put_right(10, words("%s ago", time_words(kpool_now() - event->time_ns).text).text);
		put_text(COLS, text);
	}
	return line + !!line;
}

/* Returns how many lines there are, in sight or not. */
static int draw_details(const struct window *window, const struct view *view)
{
	static const struct words headings[NR_WORKER_CELLS] = {
		{ "WORKER" }, { "STATE" }, { "FOR" }, { "FUNCTION" }, { "SLEEPS IN" }, { "LABEL" },
	};
	int line = draw_decisions(window, 0, view);
	struct words cells[NR_WORKER_CELLS];

	if (begin_row(window, line++, A_UNDERLINE))
		put_label_cells((const char *[]){ "LABEL", "COUNT", "ERRORS", "WAIT p50", "p99",
						  "p99.9", "RUN p50", "p99", "p99.9" });
	for (size_t i = 0; i < view->nr_labels; i++)
		if (view->labels[i].count && begin_row(window, line++, 0))
			draw_label(&view->labels[i]);

	line++;
	if (begin_row(window, line++, A_UNDERLINE))
		put_worker_cells(headings);
	for (size_t i = 0; i < view->nr_workers; i++) {
		if (!begin_row(window, line++,
			       is_stuck(view, &view->workers[i]) ? alarm_attributes() : 0))
			continue;
		worker_cells(view, &view->workers[i], cells);
		put_worker_cells(cells);
	}
	return line;
}

/* This page has no cursor to show, so the cursor is its first line. */
void draw_detail_page(struct top *top, const struct view *view)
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

void draw_settings(struct top *top, const struct view *view)
{
	/* New settings go last, so an older pool has the first ones. */
	int count = __builtin_popcountll(view->info.intended.fields & KPOOL_ALL_FIELDS);
	struct window window = scroll_window(top, SUMMARY_LINES + 1, count);

	begin_line(SUMMARY_LINES, A_UNDERLINE);
	put_setting_cells("SETTING", "VALUE", "CREATOR'S", "ALLOWED");
	for (int key = 0; key < count; key++) {
		bool current = key == top->cursor[PAGE_SETTINGS];

		if (begin_row(&window, key, current ? A_REVERSE : 0))
			put_setting_cells(kpool_key_name(key),
					  current && top->mode == EDITING ?
						  words("[%s_]", top->input).text :
						  setting_words(&view->config, key).text,
					  value_words(key, view->info.intended.value[key]).text,
					  rule_words(&view->info.rules, key).text);
	}
}
