/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the replacements for libuv's and GLib's pools share. */
#ifndef PRELOAD_H
#define PRELOAD_H

#include "overrides.h"

#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/*
 * real(name) is the library's own function, which DECLARE_REAL(name) lets a file use.
 *
 * The first use takes the dynamic loader's lock. A constructor holds that lock and may
 * wait for a worker, so the first use must not be on a worker or under a lock of ours.
 */
#define DECLARE_REAL(name) static void *real_##name
#define real(name) ((typeof(&(name)))real_function(&real_##name, #name))

void *find_real_function(const char *name);

static inline void *real_function(void **cache, const char *name)
{
	/* Pairs with the store below: the function's library may only just have been loaded. */
	void *function = __atomic_load_n(cache, __ATOMIC_ACQUIRE);

	if (!function) {
		function = find_real_function(name);
		__atomic_store_n(cache, function, __ATOMIC_RELEASE);
	}
	return function;
}

/* The function's name, or else FILE+OFFSET. The text is never freed. Locks as real() does. */
const char *function_label(const void *function);

/* Initialises @config for a pool that never refuses, drops or interrupts a task. */
void preload_config(struct kpool_config *config);
/* Creates the pool NAME, or NAME.@suffix, with the user's settings laid over @defaults. */
int preload_create(const struct kpool_config *defaults, const char *suffix, struct kpool **pool);

#endif
