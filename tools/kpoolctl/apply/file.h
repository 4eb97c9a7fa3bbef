/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A configuration, parsed and checked. */
#ifndef KPOOLCTL_APPLY_FILE_H
#define KPOOLCTL_APPLY_FILE_H

#include "../pools.h"
#include "source.h"

/* Some settings, and where each came from. Lines are numbered on from one file to the next. */
struct wishes {
	struct kpool_config values;
	int line[KPOOL_NR_KEYS]; /* 0 for a key that is not among them */
};

struct section {
	char *glob;
	int line;
	struct wishes wishes;
};

/* One of a directory's files, or the only file. */
struct part {
	char *path;
	int lines_before;
};

struct config_file {
	const char *path;
	struct part *parts;
	size_t nr_parts;
	struct section *sections;
	size_t count;
};

/* Names the line and the cause of every mistake, and then leaves nothing to free. */
bool parse_config_file(const char *path, const struct source *source, struct config_file *file);
void free_config_file(struct config_file *file);
/* As say(), after "FILE:LINE: ". For line 0 it names only the configuration. */
__printf(3, 4) void say_at(const struct config_file *file, int line, const char *format, ...);

/* Merges the sections that match @pool, later over earlier. Returns their KPOOL_FIELD()s. */
uint64_t wishes_for(const struct config_file *file, const char *pool, struct wishes *wishes);
/* Notes sections that look like a mistake. With @all_pools_are_up, those that match no pool too. */
void note_odd_sections(const struct config_file *file, const struct pool_names *pools,
		       bool all_pools_are_up);

/* Gives @config the wished values. */
void grant_wishes(const struct wishes *wishes, struct kpool_config *config);
/* The last line whose key @why speaks of, or else the first of all. */
int line_to_blame(const struct wishes *wishes, const char *why);
bool same_value(const struct kpool_config *a, const struct kpool_config *b, enum kpool_key key);

#endif
