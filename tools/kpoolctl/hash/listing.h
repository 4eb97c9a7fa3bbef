/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A directory's regular files and subdirectories, in order, in bounded memory. */
#ifndef KPOOLCTL_HASH_LISTING_H
#define KPOOLCTL_HASH_LISTING_H

#include <stdbool.h>
#include <stddef.h>

/* Starts as zeros, apart from its budget. */
struct listing {
	size_t budget; /* bytes */
	size_t used;
	char **names;
	size_t count, capacity;
	size_t next;
	char *floor; /* names up to this one were handed out by earlier passes */
	char *ceiling; /* names from this one on are left to later passes */
	bool started;
};

/*
 * Returns 1 and a name that lasts until the next call, 0 at the end, or an error. A
 * subdirectory's name ends in a slash, so that whole paths come in byte order too.
 */
int listing_next(struct listing *listing, int dir_fd, const char **name);
void listing_free(struct listing *listing);

#endif
