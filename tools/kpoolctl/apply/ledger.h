/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Which settings of which pools came from one configuration. It outlives the
 * command, so that a later run knows what to give back when a line is removed.
 */
#ifndef KPOOLCTL_APPLY_LEDGER_H
#define KPOOLCTL_APPLY_LEDGER_H

#include "../notes.h"

struct ledger {
	struct notes notes;
	json_t *pools; /* for each pool's name, an array of keys' names */
};

/* Reads the ledger of the configuration at @path, and forgets pools that are not among @pools. */
void open_ledger(const char *path, const struct pool_names *pools, struct ledger *ledger);
void close_ledger(struct ledger *ledger);
/* These take and give KPOOL_FIELD()s. */
uint64_t ledger_get(const struct ledger *ledger, const char *pool);
void ledger_set(struct ledger *ledger, const char *pool, uint64_t fields);
/* Says why if it fails. */
bool save_ledger(struct ledger *ledger);

#endif
