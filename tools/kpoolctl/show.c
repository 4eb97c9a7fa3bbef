// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* kpoolctl show */
#include <stdio.h>
#include <string.h>

#include "json.h"
#include "table.h"
#include "words.h"

#define DECISIONS_SHOWN 5

/* The ages and the limit have their rows further up. A time is shown with its unit, not "_ns". */
static void add_counter(struct libscols_table *table, const struct kpool_counter *counter,
			const struct kpool_stats *stats)
{
	bool time = counter->unit == KPOOL_UNIT_NS;

	if ((time && counter->kind == KPOOL_COUNTER_GAUGE) ||
	    counter->offset == offsetof(struct kpool_stats, limit))
		return;
	add_row(table,
		time ? words("%.*s_time", (int)(strlen(counter->name) - strlen("_ns")),
			     counter->name)
				.text :
		       counter->name,
		counter_words(counter, stats).text);
}

static struct libscols_table *summary_table(const struct view *view)
{
	struct libscols_table *table = new_table("KEY,VALUE");
	const struct kpool_stats *stats = &view->stats;
	const struct kpool_counter *counter;

	scols_table_enable_noheadings(table, true);
	add_row(table, "name", view->name);
	add_row(table, "state", view_state(view));
	if (stats->stale_ns)
		add_row(table, "stale",
			words("its program is not answering; these figures are %s old",
			      time_words(stats->stale_ns).text)
				.text);
	add_row(table, "engine", engine_name(stats->engine));
	add_row(table, "process", process_words(view).text);
	add_row(table, "uid", words("%u", view->info.uid).text);
	add_row(table, "cgroup", view->cgroup);
	add_row(table, "uptime", time_words(stats->uptime_ns).text);
	add_row(table, "outside_stop", view->info.rules.no_stop ? "forbidden" : "allowed");
	add_row(table, "outside_interrupt",
		view->info.rules.may_interrupt ? "allowed" : "forbidden");
	add_row(table, "load", load_words(stats).text);
	add_row(table, "limit", limit_words(stats).text);
	add_row(table, "queue", queue_words(stats).text);
	add_row(table, "oldest_wait", oldest_words(stats).text);
	add_row(table, "longest_run", longest_words(stats).text);
	add_row(table, "alerts", alert_words(stats).text);
	for (unsigned int i = 0; (counter = kpool_counter_at(i)); i++)
		add_counter(table, counter, stats);
	return table;
}

static struct libscols_table *settings_table(const struct view *view)
{
	struct libscols_table *table = new_table("SETTING,>VALUE,>CREATOR'S,ALLOWED");

	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++)
		if (has_setting(&view->info, key))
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

static struct words part_words(uint64_t ns, uint64_t total_ns)
{
	return words("%s %3.0f%%", time_words((int64_t)ns).text,
		     100.0 * (double)ns / (double)total_ns);
}

/* Only the module can measure this, so on the embedded engine the table is empty. */
static struct libscols_table *time_table(const struct view *view)
{
	struct libscols_table *table = new_table("LABEL,>ON A CPU,>BLOCKED,>WAITING FOR A CPU");

	for (size_t i = 0; i < view->nr_labels; i++) {
		const struct kpool_label *label = &view->labels[i];
		uint64_t total = label->cpu_ns + label->blocked_ns + label->cpu_wait_ns;

		if (total)
			add_row(table, label->name, part_words(label->cpu_ns, total).text,
				part_words(label->blocked_ns, total).text,
				part_words(label->cpu_wait_ns, total).text);
	}
	return table;
}

static struct libscols_table *workers_table(const struct view *view)
{
	struct libscols_table *table = new_table("WORKER,STATE,>FOR,FUNCTION,SLEEPS IN,LABEL");
	struct words cells[NR_WORKER_CELLS];

	for (size_t i = 0; i < view->nr_workers; i++) {
		worker_cells(view, &view->workers[i], cells);
		add_row(table, cells[0].text, cells[1].text, cells[2].text, cells[3].text,
			cells[4].text, cells[5].text);
	}
	return table;
}

static struct libscols_table *decisions_table(const struct view *view)
{
	struct libscols_table *table = new_table(">AGO,DECISION");
	const struct kpool_event *event = NULL;
	char text[EVENT_TEXT_SIZE];

	for (int i = 0; i < DECISIONS_SHOWN && (event = earlier_decision(view, event)); i++) {
		kpool_event_format(event, text, sizeof(text));
		add_row(table, time_words(kpool_now() - event->time_ns).text, text);
	}
	return table;
}

static int print_tables(const struct view *view)
{
	static struct libscols_table *(*const makers[])(const struct view *) = {
		summary_table, settings_table, labels_table,
		time_table,    workers_table,  decisions_table,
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
	struct view view;

	if (!view_only_pool(only_argument(argc, argv, "the pool's name"), VIEW_ALL, &view))
		status = EXIT_FAILURE;
	else if (json)
		print_pools_json(&view, 1, true);
	else
		status = print_tables(&view);
	free_view(&view);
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
