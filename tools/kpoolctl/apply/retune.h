/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Giving pools what a file asks for. */
#ifndef KPOOLCTL_APPLY_RETUNE_H
#define KPOOLCTL_APPLY_RETUNE_H

#include "../pools.h"
#include "file.h"

enum progress {
	UNTRIED,
	SILENT, /* its program has not answered yet */
	REFUSED,
	RETUNED, /* or it needed nothing, or has gone */
};

#define RETUNE_DRY_RUN (1U << 0)
/* Leaving any pool's settings at odds with each other is a mistake of the file. */
#define RETUNE_STRICT (1U << 1)

/*
 * Retunes those of @pools whose @progress is UNTRIED or SILENT, prints the changes
 * and says what failed. False for a mistake of the file, with nothing changed.
 */
bool retune_pools(const struct config_file *file, const struct pool_names *pools,
		  enum progress *progress, unsigned int flags);

/* Applies the file at @path now and whenever there is cause to. Returns the exit status. */
int follow_file(const char *path);

#endif
