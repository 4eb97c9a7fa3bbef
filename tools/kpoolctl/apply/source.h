/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The text of a configuration: one file, or the *.conf and *.ini files of a directory. */
#ifndef KPOOLCTL_APPLY_SOURCE_H
#define KPOOLCTL_APPLY_SOURCE_H

#include "../kpoolctl.h"

/* How long a file that lacks its last newline must rest, if its writer cannot be seen. */
#define UNSEEN_WRITER_S 5

struct source_file {
	char *path;
	char *text; /* followed by two NULs */
	size_t length;
	int err; /* why there is no text */
};

struct source {
	struct source_file *files; /* in the order of their names */
	size_t count;
};

/* Returns false, and leaves nothing to free, if one of the files is still being written. */
bool read_source(const char *path, struct source *source);
void free_source(struct source *source);
/* Returns a text to free() that changes when a file is written, replaced, added or removed. */
char *source_version(const char *path);

#endif
