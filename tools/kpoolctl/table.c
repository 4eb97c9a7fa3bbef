// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <string.h>

#include "table.h"

struct libscols_table *new_table(const char *headings)
{
	struct libscols_table *table = must(scols_new_table());
	char *copy = must(strdup(headings)), *rest = copy, *heading;

	/* The cells are escaped already, and a narrow terminal is no reason to cut a name. */
	scols_table_enable_noencoding(table, true);
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	while ((heading = strsep(&rest, ","))) {
		bool right = *heading == '>';

		must(scols_table_new_column(table, heading + right, 0, right ? SCOLS_FL_RIGHT : 0));
	}
	free(copy);
	return table;
}

void add_cells(struct libscols_table *table, const char *const *cells)
{
	struct libscols_line *line = must(scols_table_new_line(table, NULL));

	for (size_t i = 0; i < scols_table_get_ncols(table); i++)
		scols_line_refer_data(line, i, printable(*cells ? *cells++ : "-"));
}

int print_table(struct libscols_table *table)
{
	int err = scols_print_table(table);

	scols_unref_table(table);
	if (err)
		say("cannot print a table: %s", strerror(-err));
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
