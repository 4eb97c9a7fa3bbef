// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What the pages share. Each is laid out afresh at every draw, so a resize needs no care. */
#include <curses.h>
#include <sys/param.h>

#include "pages.h"

struct window scroll_window(struct top *top, int y, int count)
{
	int *cursor = &top->cursor[top->page], *first = &top->scroll[top->page];
	int height = MAX(LINES - FOOTER_LINES - y, 0);

	*cursor = MAX(MIN(*cursor, count - 1), 0);
	*first = MAX(MIN(MIN(*first, *cursor), count - height), MAX(*cursor - height + 1, 0));
	return (struct window){ y, height, *first };
}

bool begin_row(const struct window *window, int index, unsigned int attributes)
{
	if (index < window->first || index >= window->first + window->height)
		return false;
	begin_line(window->y + index - window->first, attributes);
	return true;
}

void draw_line(int y, unsigned int attributes, const char *text)
{
	begin_line(y, attributes);
	put_text(COLS, text);
}

static void draw_footer(const struct top *top, const struct row *row)
{
	static const char *const keys[NR_PAGES] = {
		[PAGE_POOLS] =
			"Up/Down choose   Enter open   s settings   o order   / filter   q quit",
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
	if (top->mode == FILTERING)
		draw_line(LINES - 1, A_REVERSE,
			  words("Filter: [%s_]   Enter keep   Esc clear", top->filter).text);
	else
		draw_line(LINES - 1, A_REVERSE,
			  top->mode == EDITING ? "Type a value   Enter apply   Esc cancel" :
						 keys[top->page]);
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
