/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The name and settings that a user gives to a program's pools. kpoolctl run shares this. */
#ifndef PRELOAD_OVERRIDES_H
#define PRELOAD_OVERRIDES_H

#include <kpool.h>

#define NAME_VARIABLE "KPOOL_NAME"
#define SETTINGS_VARIABLE "KPOOL_SETTINGS"

#define SIZE_FIELDS (KPOOL_FIELD(CORE_SIZE) | KPOOL_FIELD(MAX_SIZE))

/*
 * The settings that cannot make a pool refuse, drop or interrupt a task. All the
 * others are locked, so a setting that is added later is safe until it is listed here.
 */
#define TUNABLE_FIELDS                                                                             \
	(SIZE_FIELDS | KPOOL_FIELD(KEEP_ALIVE) | KPOOL_FIELD(CORE_TIMEOUT) | KPOOL_FIELD(GROWTH) | \
	 KPOOL_FIELD(SPIN) | KPOOL_FIELD(ALERT_LOAD) | KPOOL_FIELD(ALERT_AGE) |                    \
	 KPOOL_FIELD(ALERT_CALM) | KPOOL_FIELD(ALERT_FILL) | KPOOL_FIELD(ALERT_REJECTIONS) |       \
	 KPOOL_FIELD(ALERT_TIMEOUTS) | KPOOL_FIELD(ALERT_STUCK) | KPOOL_FIELD(FAIR))

struct overrides {
	struct kpool_config values;
	uint64_t fields; /* which of the values were given */
};

/* Adds one KEY=VALUE. Returns the key, or a negative errno and the reason. */
int overrides_add(struct overrides *overrides, const char *assignment, struct kpool_error *why);
/* Copies to @config the values that it does not lock. */
void overrides_apply(const struct overrides *overrides, struct kpool_config *config);
/* Writes the last part of @path as a valid name for a pool. */
void name_after_program(const char *path, char name[KPOOL_NAME_MAX + 1]);

#endif
