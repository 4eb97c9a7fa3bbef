/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Putting one question to many pools, some of whose programs may never answer. */
#ifndef KPOOLCTL_ASK_H
#define KPOOLCTL_ASK_H

#include "pools.h"

/* Returns the process id in an embedded pool's name, as its own namespace counts, or 0. */
int pid_in_name(const char *name);

/*
 * Calls @ask for each pool, on several threads, and returns an array of the results to free().
 * Once a program has given -EHOSTDOWN, so do its pools that have not been asked yet.
 */
int *ask_pools(const struct pool_names *names, int (*ask)(const char *name, size_t i, void *data),
	       void *data);

#endif
