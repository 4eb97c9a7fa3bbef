// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* kpoolctl list */
#include <errno.h>
#include <stdio.h>

#include "pools.h"
#include "table.h"

static const struct {
	const char *heading;
	const char *key;
	int flags;
} columns[] = {
	{ "NAME", "name", 0 },
	{ "STATE", "state", 0 },
	{ "ENGINE", "engine", 0 },
	{ "CORE", "core_size", SCOLS_FL_RIGHT },
	{ "MAX", "max_size", SCOLS_FL_RIGHT },
	{ "SIZE", "pool_size", SCOLS_FL_RIGHT },
	{ "ACTIVE", "active", SCOLS_FL_RIGHT },
	{ "QUEUED", "queued", SCOLS_FL_RIGHT },
	{ "CAPACITY", "queue_capacity", SCOLS_FL_RIGHT },
	{ "COMPLETED", "completed", SCOLS_FL_RIGHT },
	{ "REJECTED", "rejected", SCOLS_FL_RIGHT },
};

static int print_rows(const struct snapshot *snapshots, size_t count)
{
	struct libscols_table *table = must(scols_new_table());

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		must(scols_table_new_column(table, columns[i].heading, 0, columns[i].flags));

	for (size_t row = 0; row < count; row++) {
		struct libscols_line *line = must(scols_table_new_line(table, NULL));

		for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
			const char *value = snapshot_value(&snapshots[row], columns[i].key);

			set_cell(line, i, value ? value : "-");
		}
	}
	return print_table(table);
}

/* Returns how many snapshots it took, or -1. */
static ssize_t take_snapshots(const struct pool_names *names, struct snapshot *snapshots)
{
	struct snapshot *next = snapshots;

	for (size_t i = 0; i < names->count; i++) {
		struct kpool *pool;
		int err = kpool_open(names->name[i], &pool);

		if (!err) {
			bool taken = take_snapshot(pool, next++);

			kpool_destroy(pool);
			if (!taken)
				return -1;
		} else if (err == -EPERM) {
			snprintf(next->name, sizeof(next->name), "%s", names->name[i]);
			next++;
		} else if (err != -ENOENT || (next == snapshots && i + 1 == names->count)) {
			/* One pool may have ended meanwhile. If all have, the device is missing. */
			say_cannot_open(names->name[i], err);
			return -1;
		}
	}
	return next - snapshots;
}

static int list(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ HELP_OPTION },
		{},
	};
	int status = EXIT_FAILURE;
	struct snapshot *snapshots;
	struct pool_names names;
	bool json = false;
	ssize_t count;

	while (next_option(argc, argv, options) == 'j')
		json = true;
	if (optind < argc)
		usage_error("unexpected argument '%s'", argv[optind]);
	if (!find_pools("*", &names))
		return EXIT_FAILURE;

	snapshots = must(calloc(names.count, sizeof(*snapshots)));
	count = take_snapshots(&names, snapshots);
	if (count >= 0)
		status = json ? print_json(snapshots, count) : print_rows(snapshots, count);
	free(snapshots);
	free_pool_names(&names);
	return status;
}

const struct command list_command = {
	.name = "list",
	.synopsis = "[--json]",
	.summary = "Print a line for each pool of this machine.",
	.help = "SIZE is the number of workers. Another user's pool shows only its name.\n"
		"\n"
		"  --json  print every setting and count, under its name in sysfs\n"
		"\n"
		"Examples:\n"
		"  kpoolctl list\n"
		"  kpoolctl list --json | jq -r '.pools[] | select(.queued > 0).name'\n",
	.run = list,
};
