/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Filesystems of a test's own, which go when its processes have. */
#ifndef SELFTESTS_MOUNTS_H
#define SELFTESTS_MOUNTS_H

#include "machine.h"

/* Enters a mount namespace, and there an empty directory. Comes before any thread. */
void mounts_begin(void);
/* Both make the directory, which is named after the type. */
void mount_in_memory(const char *type);
void mount_ext4(void);

/* A FUSE filesystem of one file, whose bytes are all 'f', served by a child process. */
struct fuse_server {
	int device;
	int file; /* open */
	atomic_int reads; /* that have arrived */
	atomic_int answers; /* how many of them may be answered */
};

/* The result is shared with the child. */
struct fuse_server *fuse_start(void);

#endif
