/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What one user may have of the module. A NULL quota has no limits. */
#ifndef KPOOL_QUOTA_H
#define KPOOL_QUOTA_H

enum quota_item {
	QUOTA_POOLS,
	QUOTA_WORKERS,
	QUOTA_TASKS,
	NR_QUOTA_ITEMS,
};

struct quota;

struct quota *quota_of_current(void);
struct quota *quota_get(struct quota *quota);
void quota_put(struct quota *quota);
unsigned int quota_limit(enum quota_item item);
int quota_charge(struct quota *quota, enum quota_item item);
void quota_uncharge(struct quota *quota, enum quota_item item);

#endif
