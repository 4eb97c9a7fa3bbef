/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Visits the regular files below a directory, in the byte order of their paths. */
#ifndef KPOOLCTL_HASH_WALK_H
#define KPOOLCTL_HASH_WALK_H

#include <stdbool.h>

struct visitor {
	/* As openat(), but returns a negative errno. */
	int (*open)(void *data, int dir_fd, const char *name, int flags);
	/* Takes over @fd, or learns why @path is unreadable. Returns false to end the walk. */
	bool (*visit)(void *data, const char *path, int fd_or_error);
	void *data;
	unsigned int max_open_dirs; /* at least 2 */
};

/* Takes over @dir_fd. Returns false if the visitor ended the walk. */
bool walk_tree(const struct visitor *visitor, const char *path, int dir_fd);

#endif
