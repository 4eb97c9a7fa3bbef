// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* kpoolctl top */
#include <curses.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "top.h"

#define ESCAPE 27
#define TICK_MS 50

#define tell(top, ...) snprintf((top)->message, sizeof((top)->message), __VA_ARGS__)

/* Only one setting is edited at a time, so a size takes the other along rather than fail. */
static uint64_t keep_sizes_in_order(struct kpool_config *config, enum kpool_key key)
{
	if (config->core_size <= config->max_size)
		return 1ULL << key;
	if (key == KPOOL_KEY_CORE_SIZE)
		config->max_size = config->core_size;
	else
		config->core_size = config->max_size;
	return KPOOL_FIELD(CORE_SIZE) | KPOOL_FIELD(MAX_SIZE);
}

static void tell_change(struct top *top, const struct kpool_config *old,
			const struct kpool_config *new, uint64_t fields)
{
	char *end = top->message;

	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++)
		if (fields & 1ULL << key)
			end = stpcpy(end, words("%s %s -> %s  ", kpool_key_name(key),
						setting_words(old, key).text,
						setting_words(new, key).text)
						  .text);
}

static int edit_pool(struct top *top, struct kpool *pool, struct kpool_error *why)
{
	struct kpool_config old = KPOOL_CONFIG_INIT, new;
	enum kpool_key key = top->cursor[PAGE_SETTINGS];
	int ret = kpool_get_config(pool, &old);
	uint64_t fields;

	if (ret)
		return ret;
	new = old;
	ret = kpool_config_parse(&new, kpool_key_name(key), top->input, why);
	if (ret < 0)
		return ret;

	fields = keep_sizes_in_order(&new, key);
	ret = kpool_reconfigure(pool, &new, fields, why);
	if (!ret)
		tell_change(top, &old, &new, fields);
	return ret;
}

static void apply_input(struct top *top)
{
	struct kpool_error why = {};
	struct kpool *pool;
	int err = kpool_open(top->selected, &pool);

	if (!err) {
		err = edit_pool(top, pool, &why);
		kpool_destroy(pool);
	}
	if (err)
		tell(top, "Refused: %s",
		     why.text[0] ? why.text : explain_error(top->selected, err));
}

static bool is_enter(int key)
{
	return key == '\n' || key == KEY_ENTER;
}

/* @text is filled up with NULs. */
static void type_key(char *text, size_t size, int key)
{
	size_t length = strlen(text);

	if ((key == KEY_BACKSPACE || key == '\b' || key == 0x7f) && length)
		text[length - 1] = '\0';
	else if (key >= ' ' && key <= '~' && length + 1 < size)
		text[length] = (char)key;
}

static void edit_key(struct top *top, int key)
{
	if (is_enter(key) && top->input[0])
		apply_input(top);
	if (is_enter(key) || key == ESCAPE)
		top->mode = BROWSING;
	type_key(top->input, sizeof(top->input), key);
}

static void filter_key(struct top *top, int key)
{
	if (key == ESCAPE)
		memset(top->filter, 0, sizeof(top->filter));
	if (is_enter(key) || key == ESCAPE)
		top->mode = BROWSING;
	type_key(top->filter, sizeof(top->filter), key);
	arrange_rows(top);
}

/* The new order is shown from its top. */
static void next_order(struct top *top)
{
	top->order = (top->order + 1) % NR_ORDERS;
	top->touched = false;
	top->cursor[PAGE_POOLS] = 0;
	arrange_rows(top);
}

static int distance(int key)
{
	switch (key) {
	case KEY_UP:
	case 'k':
		return -1;
	case KEY_DOWN:
	case 'j':
		return 1;
	case KEY_PPAGE:
		return -LINES / 2;
	case KEY_NPAGE:
		return LINES / 2;
	case KEY_HOME:
		return INT_MIN / 2;
	case KEY_END:
		return INT_MAX / 2;
	default:
		return 0;
	}
}

static void browse_key(struct top *top, int key)
{
	const struct row *row = selected_row(top);

	top->touched = true;
	top->message[0] = '\0';
	if (key == ESCAPE || key == KEY_LEFT) {
		top->page = PAGE_POOLS;
	} else if (key == 's' && row) {
		top->page = top->page == PAGE_SETTINGS ? PAGE_DETAIL : PAGE_SETTINGS;
	} else if (is_enter(key) && row && top->page == PAGE_POOLS) {
		top->page = PAGE_DETAIL;
	} else if (is_enter(key) && row && !row->view.err && top->page == PAGE_SETTINGS) {
		memset(top->input, 0, sizeof(top->input));
		top->mode = EDITING;
	} else if (key == '/' && top->page == PAGE_POOLS) {
		top->mode = FILTERING;
	} else if (key == 'o' && top->page == PAGE_POOLS) {
		next_order(top);
	}

	if (top->page == PAGE_POOLS)
		select_row(top, top->cursor[PAGE_POOLS] + distance(key));
	else if (row && !row->view.err)
		top->cursor[top->page] += distance(key);
}

static void take_key(struct top *top, int key)
{
	if (top->mode == EDITING)
		edit_key(top, key);
	else if (top->mode == FILTERING)
		filter_key(top, key);
	else
		browse_key(top, key);
}

/* Where SIGHUP is ignored, getch() would fail at once, for ever. */
static bool terminal_has_gone(void)
{
	struct pollfd input = { .fd = STDIN_FILENO };

	return poll(&input, 1, 0) > 0;
}

static void run_top(struct top *top, struct poller *poller, int64_t delay_ns)
{
	int64_t poll_at = 0;

	timeout(TICK_MS);
	draw(top);
	while (!terminal_has_gone()) {
		bool news = collect_poll(poller, top);
		int key;

		if (!poller->running && !poller->failed && kpool_now() >= poll_at) {
			poll_at = kpool_now() + delay_ns;
			start_poll(poller, top);
		}
		if (!poller->running && poller->failed)
			return;
		if (news)
			draw(top);

		key = getch();
		if (key == ERR)
			continue;
		if (key == 'q' && top->mode == BROWSING)
			return;
		if (key != KEY_RESIZE)
			take_key(top, key);
		/* What was opened or changed should show at once. */
		if (is_enter(key) || key == 's')
			poll_at = 0;
		draw(top);
	}
}

static int top(int argc, char **argv)
{
	static const struct option options[] = {
		{ "delay", required_argument, NULL, 'd' },
		{ SORT_OPTION },
		{ HELP_OPTION },
		{},
	};
	/* Quitting does not wait for a survey, so these outlive the function. */
	static struct poller poller;
	static struct top state;
	int64_t delay_ns = NSEC_PER_SEC;
	struct pool_names names;
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 'd')
			delay_ns = parse_time("--delay", optarg);
		else
			state.order = parse_order(optarg);
	}
	poller.pattern = optional_pattern(argc, argv);

	/* A complaint would be lost on the other screen. */
	if (!match_pools(poller.pattern, &names))
		return EXIT_FAILURE;
	free_pool_names(&names);
	if (!open_screen())
		return EXIT_FAILURE;

	run_top(&state, &poller, delay_ns);
	endwin();
	if (poller.running)
		pthread_detach(poller.thread);
	if (poller.running || !poller.failed)
		return EXIT_SUCCESS;
	say("cannot look for pools any more; 'kpoolctl list' may tell why");
	return EXIT_FAILURE;
}

const struct command top_command = {
	.name = "top",
	.synopsis = "[--delay TIME] [--sort ORDER] [PATTERN]",
	.summary = "Follow the pools on a full screen, and retune them there.",
	.help = "Enter opens a pool's labels and workers, and s its settings, where Enter edits\n"
		"one. Esc goes back, o changes the order, / filters by name, and q quits.\n"
		"\n"
		"  --delay TIME  between two readings (1s)\n"
		"  --sort ORDER  " ORDER_NAMES " (alerts)\n"
		"\n"
		"Examples:\n"
		"  kpoolctl top\n"
		"  kpoolctl top --delay 250ms 'ingest*'\n",
	.run = top,
};
