/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* One moment of a pool, as named text: what tables and JSON are made from. */
#ifndef KPOOLCTL_SNAPSHOT_H
#define KPOOLCTL_SNAPSHOT_H

#include "kpoolctl.h"

#define VALUE_SIZE 32

struct field {
	const char *key; /* as in sysfs */
	char value[VALUE_SIZE];
};

struct snapshot {
	char name[KPOOL_NAME_SIZE];
	size_t nr_fields; /* 0 for a pool that we may not read */
	struct field fields[64];
};

const char *engine_name(enum kpool_engine engine);

/* Says why if it fails. */
bool take_snapshot(struct kpool *pool, struct snapshot *snapshot);
/* Returns NULL if there is no such field. */
const char *snapshot_value(const struct snapshot *snapshot, const char *key);

#endif
