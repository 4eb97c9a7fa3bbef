/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A configuration file, read and checked. */
#ifndef KPOOLCTL_APPLY_FILE_H
#define KPOOLCTL_APPLY_FILE_H

#include "../kpoolctl.h"

/* Some settings, and where each came from. */
struct wishes {
	struct kpool_config values;
	int line[KPOOL_NR_KEYS]; /* 0 for a key that is not among them */
};

struct section {
	char *glob;
	struct wishes wishes;
};

struct config_file {
	const char *path;
	struct section *sections;
	size_t count;
};

/* Names the line and the cause if it fails, and then leaves nothing to free. */
bool read_config_file(const char *path, struct config_file *file);
void free_config_file(struct config_file *file);

/* Merges the sections that match @pool, later over earlier. False if they set nothing. */
bool wishes_for(const struct config_file *file, const char *pool, struct wishes *wishes);
bool section_matches(const struct section *section, const char *pool);

/* Gives @config the wished values. */
void grant_wishes(const struct wishes *wishes, struct kpool_config *config);
/* The last line whose key @why speaks of, or else the first of all. */
int line_to_blame(const struct wishes *wishes, const char *why);
bool same_value(const struct kpool_config *a, const struct kpool_config *b, enum kpool_key key);

#endif
