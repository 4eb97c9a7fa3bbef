// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "table.h"

void set_cell(struct libscols_line *line, size_t column, const char *text)
{
	scols_line_refer_data(line, column, must(strdup(text)));
}

int print_table(struct libscols_table *table)
{
	int err = scols_print_table(table);

	scols_unref_table(table);
	if (err)
		say("cannot print a table: %s", strerror(-err));
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

/*
 * libsmartcols types whole columns, but a capacity is 64 or "unbounded". So the columns are
 * numbers, which it prints as they are, and the library's few words are quoted here.
 */
static void set_json_cell(struct libscols_line *line, size_t column, const char *value)
{
	char quoted[VALUE_SIZE + 2];

	if (value[strspn(value, "0123456789.")]) {
		snprintf(quoted, sizeof(quoted), "\"%s\"", value);
		value = quoted;
	}
	set_cell(line, column, value);
}

static void add_json_columns(struct libscols_table *table, const struct snapshot *model)
{
	for (size_t i = 0; i < model->nr_fields; i++) {
		struct libscols_column *column;

		column = must(scols_table_new_column(table, model->fields[i].key, 0, 0));
		scols_column_set_json_type(column, SCOLS_JSON_NUMBER);
	}
}

int print_json(const struct snapshot *snapshots, size_t count)
{
	struct libscols_table *table = must(scols_new_table());

	scols_table_enable_json(table, true);
	scols_table_set_name(table, "pools");
	must(scols_table_new_column(table, "name", 0, 0));
	for (size_t i = 0; i < count && scols_table_get_ncols(table) == 1; i++)
		add_json_columns(table, &snapshots[i]);

	for (size_t i = 0; i < count; i++) {
		struct libscols_line *line = must(scols_table_new_line(table, NULL));

		set_cell(line, 0, snapshots[i].name);
		for (size_t j = 0; j < snapshots[i].nr_fields; j++)
			set_json_cell(line, j + 1, snapshots[i].fields[j].value);
	}
	return print_table(table);
}
