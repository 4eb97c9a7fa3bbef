// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Sending settings to an executor that may be older than this library. */
#include "executor/settings/config.h"
#include "remote.h"

static const struct kpool_config defaults = KPOOL_CONFIG_INIT;

/* The settings that the first release lacks and that have their default in @values. */
static u64 unused_fields(const struct kpool_values *values, bool or_off)
{
	u64 newer = values->fields & ~config_fields(CONFIG_FIRST_SIZE), unused = 0;
	unsigned int key;

	for (key = 0; key < KPOOL_NR_KEYS; key++) {
		if (has_key(newer, key) && (values->value[key] == config_get(&defaults, key) ||
					    (or_off && !values->value[key])))
			unused |= 1ULL << key;
	}
	return unused;
}

/* A module that knows such a setting gives it the same default. */
void trim_first_settings(struct kpool_values *values)
{
	values->fields &= ~unused_fields(values, false);
}

/* kpool_get_config() reports a setting that the pool lacks as off, and it may come back so. */
void trim_changed_settings(struct kpool *pool, struct kpool_values *values)
{
	u64 unused = unused_fields(values, true);
	struct kpool_values known;

	if (unused && !pool->engine->query(pool, NULL, &known))
		values->fields &= known.fields | ~unused;
}
