// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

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

static size_t column_width(struct libscols_table *table, size_t column)
{
	struct libscols_cell *cell = scols_column_get_header(scols_table_get_column(table, column));
	size_t width = strlen(scols_cell_get_data(cell));

	for (size_t i = 0; i < scols_table_get_nlines(table); i++) {
		cell = scols_line_get_cell(scols_table_get_line(table, i), column);
		width = MAX(width, strlen(scols_cell_get_data(cell)));
	}
	return width;
}

/* Returns the width that this saves. */
static size_t hide_column(struct libscols_table *table, const char *heading)
{
	for (size_t i = 0; i < scols_table_get_ncols(table); i++) {
		struct libscols_column *column = scols_table_get_column(table, i);

		if (!strcmp(scols_cell_get_data(scols_column_get_header(column)), heading)) {
			scols_column_set_flags(column, SCOLS_FL_HIDDEN);
			return column_width(table, i) + 1;
		}
	}
	return 0;
}

void fit_terminal(struct libscols_table *table, const char *headings)
{
	char *copy, *rest, *heading;
	struct winsize window;
	size_t width = 0;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) || !window.ws_col)
		return;
	for (size_t i = 0; i < scols_table_get_ncols(table); i++)
		width += column_width(table, i) + !!i;
	copy = must(strdup(headings));
	for (rest = copy; width > window.ws_col && (heading = strsep(&rest, ","));)
		width -= hide_column(table, heading);
	free(copy);
}

int print_table(struct libscols_table *table)
{
	int err = scols_print_table(table);

	scols_unref_table(table);
	if (err)
		say("cannot print a table: %s", strerror(-err));
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
