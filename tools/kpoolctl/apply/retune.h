/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Giving pools what a file asks for. */
#ifndef KPOOLCTL_APPLY_RETUNE_H
#define KPOOLCTL_APPLY_RETUNE_H

#include "file.h"

enum progress {
	UNTRIED,
	SILENT, /* its program has not answered yet */
	REFUSED,
	RETUNED, /* or it needed nothing, or has gone */
};

/*
 * Retunes those of @pools whose @progress is UNTRIED or SILENT, prints the changes and says what
 * failed. Returns whether all of them have their settings, and the ledger knows.
 */
bool retune_pools(const struct config_file *file, const struct pool_names *pools,
		  enum progress *progress, bool dry_run);

/* Applies the file at @path now and whenever there is cause to. Returns the exit status. */
int follow_file(const char *path);

#endif
