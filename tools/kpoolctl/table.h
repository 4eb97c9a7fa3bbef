/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Aligned tables on the standard output. */
#ifndef KPOOLCTL_TABLE_H
#define KPOOLCTL_TABLE_H

#include <libsmartcols/libsmartcols.h>

#include "kpoolctl.h"

/* @headings: separated by commas. One that starts with '>' is aligned to the right. */
struct libscols_table *new_table(const char *headings);
/* Takes strings of any bytes. Cells that are left out show a dash. */
#define add_row(table, ...) add_cells(table, (const char *[]){ __VA_ARGS__, NULL })
void add_cells(struct libscols_table *table, const char *const *cells);
/* On a terminal, hides columns until the lines fit. @headings: which, separated by commas. */
void fit_terminal(struct libscols_table *table, const char *headings);
/* Frees the table too, and returns an exit status. */
int print_table(struct libscols_table *table);

#endif
