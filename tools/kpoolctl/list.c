// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* kpoolctl list */
#include <errno.h>

#include "json.h"
#include "order.h"
#include "table.h"
#include "words.h"

static void add_pool(struct libscols_table *table, const struct view *view)
{
	const struct kpool_stats *stats = &view->stats;

	add_row(table, view->name, state_word(view), engine_name(stats->engine),
		process_words(view).text, load_words(stats).text, queue_words(stats).text,
		oldest_words(stats).text, words("%llu", stats->completed).text,
		words("%llu", stats->rejected).text, alert_words(stats).text,
		longest_words(stats).text, view->cgroup);
}

static int print_rows(const struct view *views, size_t count)
{
	struct libscols_table *table = new_table(
		"NAME,STATE,ENGINE,PROCESS,>LOAD,>QUEUE,>OLDEST,>COMPLETED,>REJECTED,ALERTS,>LONGEST,CGROUP");

	for (size_t i = 0; i < count; i++) {
		if (!views[i].err)
			add_pool(table, &views[i]);
		else if (!is_gone(views[i].name, views[i].err))
			add_row(table, views[i].name, view_state(&views[i]));
	}
	fit_terminal(table, "CGROUP,ENGINE,COMPLETED,PROCESS,REJECTED,LONGEST,OLDEST");
	return print_table(table);
}

/* A pool that is silent or someone else's is news for the table, not a failure. */
static int explain_gaps(const struct view *views, size_t count)
{
	int status = EXIT_SUCCESS, explained = 0;

	for (size_t i = 0; i < count; i++) {
		int err = views[i].err;

		if (!err || err == -EPERM || err == -EHOSTDOWN || err == explained ||
		    is_gone(views[i].name, err))
			continue;
		say_cannot_open(views[i].name, err);
		explained = err;
		if (err != -EACCES && err != -ENOENT)
			status = EXIT_FAILURE;
	}
	return status;
}

static int compare(const void *a, const void *b, void *order)
{
	return compare_views(a, b, *(enum order *)order);
}

static int list(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ SORT_OPTION },
		{ HELP_OPTION },
		{},
	};
	int option, status = EXIT_SUCCESS;
	enum order order = ORDER_NAME;
	struct pool_names names;
	struct view *views;
	bool json = false;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 'j')
			json = true;
		else
			order = parse_order(optarg);
	}
	if (!match_pools(optional_pattern(argc, argv), &names))
		return EXIT_FAILURE;

	views = survey(&names, VIEW_PROCESS);
	qsort_r(views, names.count, sizeof(*views), compare, &order);
	if (json)
		print_pools_json(views, names.count, false);
	else
		status = print_rows(views, names.count);
	status |= explain_gaps(views, names.count);
	free_survey(views, names.count);
	free_pool_names(&names);
	return status;
}

const struct command list_command = {
	.name = "list",
	.synopsis = "[--json] [--sort ORDER] [PATTERN]",
	.summary = "Print a line for each pool of this machine.",
	.help = "LOAD is active workers / max_size, and QUEUE is waiting tasks / queue_capacity.\n"
		"OLDEST is the longest wait among them, and LONGEST the age of the oldest running\n"
		"task. A terminal shows only the columns that fit; a pipe gets them all.\n"
		"\n"
		"  --json        print every setting and count, under its name in sysfs\n"
		"  --sort ORDER  " ORDER_NAMES "\n"
		"\n"
		"Examples:\n"
		"  kpoolctl list\n"
		"  kpoolctl list --json | jq -r '.pools[] | select(.queued > 0).name'\n",
	.run = list,
};
