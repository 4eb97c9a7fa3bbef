// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* kpoolctl show */
#include <stdio.h>

#include "json.h"
#include "table.h"
#include "words.h"

static struct libscols_table *summary_table(const struct view *view)
{
	struct libscols_table *table = new_table("KEY,VALUE");
	const struct kpool_stats *stats = &view->stats;
	json_t *counts = counts_json(stats), *count;
	const char *key;

	scols_table_enable_noheadings(table, true);
	add_row(table, "name", view->name);
	add_row(table, "state", view_state(view));
	add_row(table, "engine", engine_name(stats->engine));
	add_row(table, "process", process_words(view).text);
	add_row(table, "uid", words("%u", view->info.uid).text);
	add_row(table, "cgroup", view->cgroup);
	add_row(table, "uptime", time_words(stats->uptime_ns).text);
	add_row(table, "outside_stop", view->info.rules.no_stop ? "forbidden" : "allowed");
	add_row(table, "load", load_words(stats).text);
	add_row(table, "queue", queue_words(stats).text);
	add_row(table, "oldest_wait", oldest_words(stats).text);
	add_row(table, "alerts", alert_words(stats).text);
	json_object_foreach(counts, key, count)
		add_row(table, key, words("%lld", json_integer_value(count)).text);
	json_decref(counts);
	return table;
}

static struct libscols_table *settings_table(const struct view *view)
{
	struct libscols_table *table = new_table("SETTING,>VALUE,>CREATOR'S,ALLOWED");

	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++)
		add_row(table, kpool_key_name(key), setting_words(&view->config, key).text,
			value_words(key, view->info.intended.value[key]).text,
			rule_words(&view->info.rules, key).text);
	return table;
}

static void add_label(struct libscols_table *table, const struct kpool_label *label)
{
	const struct kpool_histogram *wait = &label->wait, *run = &label->run;

	add_row(table, label->name, words("%llu", label->count).text,
		words("%llu", label->errors).text, quantile_words(wait, 500000).text,
		quantile_words(wait, 900000).text, quantile_words(wait, 990000).text,
		quantile_words(wait, 999000).text, quantile_words(run, 500000).text,
		quantile_words(run, 900000).text, quantile_words(run, 990000).text,
		quantile_words(run, 999000).text);
}

static struct libscols_table *labels_table(const struct view *view)
{
	struct libscols_table *table = new_table(
		"LABEL,>COUNT,>ERRORS,>WAIT p50,>p90,>p99,>p99.9,>RUN p50,>p90,>p99,>p99.9");

	for (size_t i = 0; i < view->nr_labels; i++)
		if (view->labels[i].count)
			add_label(table, &view->labels[i]);
	return table;
}

static struct libscols_table *workers_table(const struct view *view)
{
	struct libscols_table *table = new_table("WORKER,STATE,>FOR,LABEL");

	for (size_t i = 0; i < view->nr_workers; i++) {
		const struct kpool_worker *worker = &view->workers[i];

		add_row(table, words("%d", worker->tid).text, worker_state(worker),
			worker->busy ? time_words(worker->busy_ns).text : NULL, worker->label);
	}
	return table;
}

static int print_tables(const struct view *view)
{
	static struct libscols_table *(*const makers[])(const struct view *) = {
		summary_table,
		settings_table,
		labels_table,
		workers_table,
	};
	int status = EXIT_SUCCESS;

	for (size_t i = 0; i < ARRAY_SIZE(makers); i++) {
		struct libscols_table *table = makers[i](view);

		if (i && !scols_table_is_empty(table))
			putchar('\n');
		status |= print_table(table);
	}
	return status;
}

static int show(int argc, char **argv)
{
	bool json = json_option(argc, argv);
	int status = EXIT_SUCCESS;
	struct pool_names names;
	struct view view;

	if (!find_only_pool(only_argument(argc, argv, "the pool's name"), &names))
		return EXIT_FAILURE;

	if (read_view(names.name[0], VIEW_PROCESS | VIEW_LABELS | VIEW_WORKERS, &view)) {
		say_cannot_open(view.name, view.err);
		status = EXIT_FAILURE;
	} else if (json) {
		print_pools_json(&view, 1, true);
	} else {
		status = print_tables(&view);
	}
	free_view(&view);
	free_pool_names(&names);
	return status;
}

const struct command show_command = {
	.name = "show",
	.synopsis = "[--json] NAME",
	.summary = "Print one pool's counts, settings, labels and workers.",
	.help = "NAME may lack its @ID if only one pool has that name.\n"
		"\n"
		"  --json  print as 'kpoolctl list --json' does, with creator, labels and workers\n"
		"\n"
		"Examples:\n"
		"  kpoolctl show system\n"
		"  kpoolctl show --json hash@7 | jq '.pools[0].labels'\n",
	.run = show,
};
