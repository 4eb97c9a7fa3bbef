/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Aligned tables and JSON on the standard output. The printers return an exit status. */
#ifndef KPOOLCTL_TABLE_H
#define KPOOLCTL_TABLE_H

#include <libsmartcols/libsmartcols.h>

#include "snapshot.h"

void set_cell(struct libscols_line *line, size_t column, const char *text);
/* Frees the table too. */
int print_table(struct libscols_table *table);
int print_json(const struct snapshot *snapshots, size_t count);

#endif
