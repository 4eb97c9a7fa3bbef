// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <sanitizer/lsan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pools.h"
#include "probe.h"
#include "proc.h"

#define MAX_POOLS 16

/* Only there under AddressSanitizer. */
#pragma weak __lsan_do_recoverable_leak_check

static struct kpool *pools[MAX_POOLS];
static enum kpool_engine engine;
static uint64_t descriptors;

enum kpool_engine engine_under_test(void)
{
	return engine;
}

struct kpool_config sized(unsigned int core, unsigned int max, unsigned int queue)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;

	config.core_size = core;
	config.max_size = max;
	config.queue_capacity = queue;
	/* However slow the machine, no worker retires unless the test asks for it. */
	config.keep_alive_ns = HOUR;
	return config;
}

static struct kpool **slot_of(const struct kpool *pool)
{
	for (int i = 0; i < MAX_POOLS; i++)
		if (pools[i] == pool)
			return &pools[i];
	die("%s", pool ? "not a pool of this test" : "too many pools");
}

struct kpool *create(const struct kpool_config *config)
{
	struct kpool **slot = slot_of(NULL);
	struct kpool_error why = {};
	int err = kpool_create_explained(config, slot, &why);

	if (err)
		die("a pool was refused: %d, %s", err, why.text);
	return *slot;
}

struct kpool *make_pool(unsigned int core, unsigned int max, unsigned int queue)
{
	struct kpool_config config = sized(core, max, queue);

	return create(&config);
}

struct kpool *make_rejecting(unsigned int workers, unsigned int queue, enum kpool_reject reject)
{
	struct kpool_config config = sized(workers, workers, queue);

	config.reject = reject;
	return create(&config);
}

struct kpool *disown(struct kpool *pool)
{
	*slot_of(pool) = NULL;
	return pool;
}

static const char *format_stats(const struct kpool_stats *s)
{
	static _Thread_local char text[512];

	snprintf(
		text, sizeof(text),
		"%s engine=%u workers=%u largest=%u active=%u accepted=%llu delayed=%llu queued=%llu starting=%llu running=%llu ended=%llu completed=%llu caller_ran=%llu discarded=%llu cancelled=%llu expired=%llu removed=%llu",
		kpool_state_name(s->state), s->engine, s->pool_size, s->largest_pool_size,
		s->active, s->accepted, s->delayed, s->queued, s->starting, s->running, s->ended,
		s->completed, s->caller_ran, s->discarded, s->cancelled, s->expired, s->removed);
	return text;
}

static bool balances(const struct kpool_stats *s)
{
	/* The sums alone would hide a count that has wrapped below zero. */
	if ((int64_t)(s->delayed | s->queued | s->starting | s->running | s->ended) < 0)
		return false;
	if (s->accepted != s->delayed + s->queued + s->starting + s->running + s->ended)
		return false;
	if (s->active > s->pool_size || s->pool_size > s->largest_pool_size)
		return false;
	return s->ended ==
	       s->completed + s->caller_ran + s->discarded + s->cancelled + s->expired + s->removed;
}

struct kpool_stats stats(struct kpool *pool)
{
	struct kpool_stats snapshot;
	int err = kpool_get_stats(pool, &snapshot);

	if (err)
		die("kpool_get_stats() gave %d", err);
	if (snapshot.engine != engine)
		die("engine %u was asked for: %s", engine, format_stats(&snapshot));
	if (!balances(&snapshot))
		die("a snapshot does not balance: %s", format_stats(&snapshot));
	return snapshot;
}

struct kpool_config config_of(struct kpool *pool)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	int err = kpool_get_config(pool, &config);

	if (err)
		die("kpool_get_config() gave %d", err);
	return config;
}

const char *describe(struct kpool *pool)
{
	struct kpool_stats snapshot = stats(pool);

	return format_stats(&snapshot);
}

void drain(struct kpool *pool)
{
	int err;

	release_all();
	err = kpool_wait_idle(pool, LONG_WAIT);
	if (err)
		die("kpool_wait_idle() gave %d: %s", err, describe(pool));
}

void terminate(struct kpool *pool)
{
	struct kpool_stats last;
	int err;

	kpool_shutdown(pool);
	release_all();
	err = kpool_await_termination(pool, LONG_WAIT);
	last = stats(pool);
	if (err || last.state != KPOOL_TERMINATED || last.pool_size || last.ended != last.accepted)
		die("kpool_await_termination() gave %d: %s", err, format_stats(&last));
}

void pools_setup(void)
{
	const char *name;

	setenv("KPOOL_ENGINE", "embedded", 0);
	name = getenv("KPOOL_ENGINE");
	engine = name && !strcmp(name, "kernel") ? KPOOL_ENGINE_KERNEL : KPOOL_ENGINE_EMBEDDED;
	descriptors = open_descriptors();
}

void pools_teardown(void)
{
	for (int i = 0; i < MAX_POOLS; i++)
		if (pools[i])
			kpool_shutdown_now(pools[i], NULL);
	for (int i = 0; i < MAX_POOLS; i++) {
		if (pools[i]) {
			terminate(pools[i]);
			kpool_destroy(disown(pools[i]));
		}
	}
	AWAIT(pool_threads() == 0);
	AWAIT(open_descriptors() == descriptors);
	/* The harness leaves by _exit(), which the sanitizer does not check. */
	if (__lsan_do_recoverable_leak_check && __lsan_do_recoverable_leak_check())
		die("memory leaked");
}
