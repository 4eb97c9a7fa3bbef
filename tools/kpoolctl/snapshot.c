// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <stdio.h>
#include <string.h>

#include "snapshot.h"

const char *engine_name(enum kpool_engine engine)
{
	static const char *const names[] = {
		[KPOOL_ENGINE_AUTO] = "auto",
		[KPOOL_ENGINE_KERNEL] = "kernel",
		[KPOOL_ENGINE_EMBEDDED] = "embedded",
	};

	return engine < ARRAY_SIZE(names) ? names[engine] : NULL;
}

/* Returns where the value goes. */
static char *add(struct snapshot *snapshot, const char *key)
{
	struct field *field = &snapshot->fields[snapshot->nr_fields++];

	field->key = key;
	return field->value;
}

static void add_word(struct snapshot *snapshot, const char *key, const char *word)
{
	snprintf(add(snapshot, key), VALUE_SIZE, "%s", word ? word : "unknown");
}

static void add_count(struct snapshot *snapshot, const char *key, unsigned long long count)
{
	snprintf(add(snapshot, key), VALUE_SIZE, "%llu", count);
}

static void add_counts(struct snapshot *snapshot, const struct kpool_stats *stats)
{
#define ADD(member) add_count(snapshot, #member, stats->member)
	ADD(pool_size);
	ADD(largest_pool_size);
	ADD(active);
	ADD(delayed);
	ADD(queued);
	ADD(starting);
	ADD(running);
	ADD(accepted);
	ADD(ended);
	ADD(completed);
	ADD(caller_ran);
	ADD(discarded);
	ADD(cancelled);
	ADD(expired);
	ADD(removed);
	ADD(rejected);
	ADD(overran);
	ADD(missed_ticks);
	ADD(threads_started);
	ADD(threads_failed);
#undef ADD
}

bool take_snapshot(struct kpool *pool, struct snapshot *snapshot)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	struct kpool_stats stats;
	int err = kpool_get_config(pool, &config);

	if (!err)
		err = kpool_get_stats(pool, &stats);
	if (err) {
		say("cannot read '%s': %s", kpool_name(pool), strerror(-err));
		return false;
	}

	snprintf(snapshot->name, sizeof(snapshot->name), "%s", kpool_name(pool));
	snapshot->nr_fields = 0;
	add_word(snapshot, "state", kpool_state_name(stats.state));
	add_word(snapshot, "engine", engine_name(stats.engine));
	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++)
		kpool_config_format(&config, key, add(snapshot, kpool_key_name(key)), VALUE_SIZE);
	add_counts(snapshot, &stats);
	return true;
}

const char *snapshot_value(const struct snapshot *snapshot, const char *key)
{
	if (!strcmp(key, "name"))
		return snapshot->name;
	for (size_t i = 0; i < snapshot->nr_fields; i++)
		if (!strcmp(key, snapshot->fields[i].key))
			return snapshot->fields[i].value;
	return NULL;
}
