/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* model.c reads the pools, pages.c draws them with screen.c, and top.c takes the keys. */
#ifndef KPOOLCTL_TOP_H
#define KPOOLCTL_TOP_H

#include <pthread.h>

#include "../order.h"
#include "../words.h"

#define HISTORY 128

struct row {
	struct view view;
	uint64_t rate; /* tasks completed each second */
	unsigned int samples;
	float load[HISTORY], queued[HISTORY]; /* the latest is last */
};

/* A survey in the background, so that a silent program does not hold up the keys. */
struct poller {
	pthread_t thread;
	bool running;
	/* The thread's while it runs: */
	const char *pattern;
	char opened[KPOOL_NAME_SIZE];
	bool failed;
	struct view *views;
	size_t count;
};

enum page {
	PAGE_POOLS,
	PAGE_DETAIL,
	PAGE_SETTINGS,
	NR_PAGES,
};

struct top {
	struct row *rows; /* in order, with those that the filter hides at the end */
	size_t count, shown;
	enum order order;
	char filter[32];
	bool surveyed;
	char selected[KPOOL_NAME_SIZE];
	bool touched; /* until a key is pressed, the cursor stays on the first row */
	enum page page;
	int cursor[NR_PAGES], scroll[NR_PAGES];
	enum {
		BROWSING,
		EDITING,
		FILTERING
	} mode;
	char input[32];
	char message[256];
};

/* model.c */
void start_poll(struct poller *poller, const struct top *top);
/* Returns whether a survey has ended, and is now in @top. */
bool collect_poll(struct poller *poller, struct top *top);
/* After a change of the order or the filter. */
void arrange_rows(struct top *top);
/* NULL if that pool has gone. */
struct row *selected_row(const struct top *top);
void select_row(struct top *top, int index);

/* pages.c */
void draw(struct top *top);

/* screen.c. Each put_*() draws @width columns at the pen, and moves it past them and one blank. */
bool open_screen(void);
void begin_line(int y, unsigned int attributes);
void put_text(int width, const char *text);
/* A pool's name. If it is too long, its middle gives way, since names often differ at the end. */
void put_name(int width, const char *name);
void put_right(int width, const char *text);
void put_bar(int width, double share);
void put_sparkline(int width, const float *history, unsigned int samples, float least_scale);
unsigned int alarm_attributes(void);

#endif
