/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The main thread's loop: opens files as fast as there is room, and prints what has ended. */
#ifndef KPOOLCTL_HASH_FEED_H
#define KPOOLCTL_HASH_FEED_H

#include "report.h"

struct feed {
	struct jobs jobs;
	struct results results;
	struct report report;
	unsigned int max_open_dirs;
	unsigned int fresh; /* results added since the last turn of the loop */
	int64_t next_tick;
};

/* Returns false if a signal, a write error or the pool's refusal left files unhashed. */
bool feed_paths(struct feed *feed, char *const *paths);

#endif
