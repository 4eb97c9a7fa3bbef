/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Drawing top's pages. */
#ifndef KPOOLCTL_TOP_PAGES_H
#define KPOOLCTL_TOP_PAGES_H

#include "top.h"

#define FOOTER_LINES 2
#define BAR_WIDTH 8

/* The lines of a page that scroll. */
struct window {
	int y, height, first;
};

/* Keeps the cursor within @count lines, and in sight. */
struct window scroll_window(struct top *top, int y, int count);
/* Begins line @index of the window, if that is in sight. */
bool begin_row(const struct window *window, int index, unsigned int attributes);
void draw_line(int y, unsigned int attributes, const char *text);

/* overview.c */
void draw_pools(struct top *top);

/* detail.c. Each of the two pages goes below the summary. */
void draw_summary(const struct row *row);
void draw_detail_page(struct top *top, const struct view *view);
void draw_settings(struct top *top, const struct view *view);

#endif
