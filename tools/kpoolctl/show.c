// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* kpoolctl show */
#include "pools.h"
#include "table.h"

static void add_pair(struct libscols_table *table, const char *key, const char *value)
{
	struct libscols_line *line = must(scols_table_new_line(table, NULL));

	set_cell(line, 0, key);
	set_cell(line, 1, value);
}

static int print_pairs(const struct snapshot *snapshot)
{
	struct libscols_table *table = must(scols_new_table());

	scols_table_enable_noheadings(table, true);
	must(scols_table_new_column(table, "KEY", 0, 0));
	must(scols_table_new_column(table, "VALUE", 0, 0));
	add_pair(table, "name", snapshot->name);
	for (size_t i = 0; i < snapshot->nr_fields; i++)
		add_pair(table, snapshot->fields[i].key, snapshot->fields[i].value);
	return print_table(table);
}

static int show(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ HELP_OPTION },
		{},
	};
	int status = EXIT_FAILURE;
	struct snapshot snapshot;
	struct kpool *pool;
	bool json = false;

	while (next_option(argc, argv, options) == 'j')
		json = true;
	pool = open_only_pool(only_argument(argc, argv, "the pool's name"));
	if (!pool)
		return EXIT_FAILURE;

	if (take_snapshot(pool, &snapshot))
		status = json ? print_json(&snapshot, 1) : print_pairs(&snapshot);
	kpool_destroy(pool);
	return status;
}

const struct command show_command = {
	.name = "show",
	.synopsis = "[--json] NAME",
	.summary = "Print every setting and count of one pool.",
	.help = "NAME may lack its @ID if only one pool has that name.\n"
		"\n"
		"  --json  print as 'kpoolctl list --json' does\n"
		"\n"
		"Examples:\n"
		"  kpoolctl show system\n"
		"  kpoolctl show --json hash@7\n",
	.run = show,
};
