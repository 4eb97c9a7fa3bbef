/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* One run of kpoolctl hash, from its paths to its output. */
#ifndef KPOOLCTL_HASH_RUN_H
#define KPOOLCTL_HASH_RUN_H

#include "../kpoolctl.h"

struct hash_options {
	struct kpool_config config; /* of the pool to create */
	const char *pool; /* or the one to borrow */
	enum kpool_digest algorithm;
	bool verbose;
};

/* @paths ends in NULL. Returns the exit status. */
int hash_paths(const struct hash_options *options, char *const *paths);

#endif
