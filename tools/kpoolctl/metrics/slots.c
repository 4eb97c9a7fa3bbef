// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A series must outlive a restart, so it cannot hold a pool's ID. Pools that share a name get
 * numbered slots instead. Each keeps its slot for life, or its counters would seem to jump, and a
 * newcomer takes the lowest that is free: after a restart, that of the pool that it replaces.
 */
#include <string.h>

#include "../notes.h"
#include "scrape.h"

static bool share_a_name(const char *a, const char *b)
{
	size_t length = strcspn(a, "@");

	return length == strcspn(b, "@") && !strncmp(a, b, length);
}

static bool has_a_namesake(const char *name, const struct pool_names *all)
{
	for (size_t i = 0; i < all->count; i++)
		if (share_a_name(name, all->name[i]) && strcmp(name, all->name[i]) != 0)
			return true;
	return false;
}

/* Among n namesakes one of the first n + 1 slots is free, however high the others' are. */
static unsigned int free_slot(json_t *slots, const char *name)
{
	size_t count = json_object_size(slots) + 2;
	bool *taken = must(calloc(count, sizeof(*taken)));
	unsigned int slot = 1;
	const char *other;
	json_t *value;

	json_object_foreach(slots, other, value)
	{
		if (share_a_name(name, other) && (uint64_t)json_integer_value(value) < count)
			taken[json_integer_value(value)] = true;
	}
	while (taken[slot])
		slot++;
	free(taken);
	return slot;
}

/* A pool that was alone is in no notes, and is older than those that have joined it. */
static int oldest_first(const void *a, const void *b)
{
	const struct pool_sample *x = a, *y = b;

	return !x->err - !y->err ?: ORDER(y->stats.uptime_ns, x->stats.uptime_ns);
}

static void save(struct notes *notes, const json_t *slots)
{
	static bool complained;
	int err = save_notes(notes, slots);

	if (err && !complained)
		say("cannot write '%s': %s; pools that share a name may swap their series",
		    notes->path, strerror(-err));
	complained |= err != 0;
}

void assign_slots(struct pool_sample *pools, size_t count, const struct pool_names *all)
{
	struct notes notes;
	json_t *slots;

	open_notes("slots", &notes);
	slots = notes_on_pools(&notes, all);
	qsort(pools, count, sizeof(*pools), oldest_first);
	for (struct pool_sample *pool = pools; pool < pools + count; pool++) {
		pool->slot = json_integer_value(json_object_get(slots, pool->name));
		if (pool->slot)
			continue;
		pool->slot = free_slot(slots, pool->name);
		if (has_a_namesake(pool->name, all))
			json_put(slots, pool->name, json_integer(pool->slot));
	}
	save(&notes, slots);
	json_decref(slots);
	close_notes(&notes);
}
