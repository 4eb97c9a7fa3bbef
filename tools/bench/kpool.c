// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The ways to use kpool. $KPOOL_ENGINE picks the engine. */
#include <kpool.h>

#include "bench.h"
#include "contestant.h"

#define BATCH 32
#define GROWTH_LIMIT 64

struct slot {
	_Alignas(64) struct kpool_task task;
};

static struct kpool_config config = KPOOL_CONFIG_INIT;
static struct kpool *pool;
static struct slot *slots;

static int run_task(struct kpool_task *task)
{
	job_run((struct slot *)task - slots);
	return 0;
}

static void run_call(void *number)
{
	job_run((size_t)number);
}

static void start_pool(unsigned int workers, size_t jobs)
{
	config.core_size = workers;
	if (config.max_size == KPOOL_DEFAULT_SIZE) {
		config.max_size = workers;
		config.queue_capacity = KPOOL_UNBOUNDED;
	}
	must(kpool_create(&config, &pool), "kpool_create");
	must(kpool_prestart(pool), "kpool_prestart");
}

static void start(unsigned int workers, size_t jobs)
{
	slots = touched_memory(jobs, sizeof(*slots));
	for (size_t i = 0; i < jobs; i++) {
		slots[i].task.run = run_task;
		slots[i].task.label = config.name ? "job" : NULL;
	}
	start_pool(workers, jobs);
}

static void start_named(unsigned int workers, size_t jobs)
{
	config.name = "bench";
	start(workers, jobs);
}

/* Named too, to stand beside kpool-named where that has the kernel engine. */
static void start_embedded(unsigned int workers, size_t jobs)
{
	config.engine = KPOOL_ENGINE_EMBEDDED;
	start_named(workers, jobs);
}

static void start_spinning(unsigned int workers, size_t jobs)
{
	config.spin_ns = 500 * US;
	start(workers, jobs);
}

/* The queue never fills, so Java's rule never goes beyond the core size. */
static void start_java_rule(unsigned int workers, size_t jobs)
{
	config.max_size = GROWTH_LIMIT;
	config.queue_capacity = 2 * jobs;
	start(workers, jobs);
}

static void start_on_block(unsigned int workers, size_t jobs)
{
	config.growth = KPOOL_GROW_ON_BLOCK;
	start_java_rule(workers, jobs);
}

static void start_server(unsigned int workers, size_t jobs)
{
	must(kpool_preset(&config, KPOOL_PRESET_SERVER, workers), "kpool_preset");
	config.queue_capacity = KPOOL_UNBOUNDED;
	start(workers, jobs);
}

static void start_server_of_4(unsigned int workers, size_t jobs)
{
	static const char *const labels[] = { "north", "east", "south", "west" };

	start_server(workers, jobs);
	for (size_t i = 0; i < jobs; i++)
		slots[i].task.label = labels[i % ARRAY_SIZE(labels)];
}

static void start_bounded(unsigned int workers, size_t jobs)
{
	config.max_size = workers;
	config.queue_capacity = 64;
	config.reject = KPOOL_REJECT_BLOCK;
	start(workers, jobs);
}

static void start_with_timeout(unsigned int workers, size_t jobs)
{
	config.queue_timeout_ns = 10000 * MS;
	start(workers, jobs);
}

static void execute(size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		int ret = kpool_execute(pool, &slots[i].task);

		if (ret)
			must(ret, "kpool_execute");
	}
}

static void execute_batches(size_t first, size_t end)
{
	struct kpool_task *batch[BATCH];

	while (first < end) {
		unsigned int count = end - first < BATCH ? end - first : BATCH;

		for (unsigned int i = 0; i < count; i++)
			batch[i] = &slots[first + i].task;
		first += must(kpool_execute_batch(pool, batch, count), "kpool_execute_batch");
	}
}

static void call(size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		int ret = kpool_call(pool, run_call, (void *)i);

		if (ret)
			must(ret, "kpool_call");
	}
}

static void never_dropped(void *number, int reason)
{
	must(reason, "a posted call");
}

static void post(size_t first, size_t end)
{
	for (size_t i = first; i < end; i++)
		must(kpool_post(pool, NULL, run_call, never_dropped, (void *)i), "kpool_post");
}

static unsigned int largest(void)
{
	struct kpool_stats stats;

	must(kpool_get_stats(pool, &stats), "kpool_get_stats");
	return stats.largest_pool_size;
}

static void stop(void)
{
	kpool_destroy(pool);
}

const struct contestant kpool_contestants[] = {
	{ "kpool", start, execute, .stop = stop },
	{ "kpool-named", start_named, execute, .stop = stop },
	{ "kpool-embedded", start_embedded, execute, .stop = stop },
	{ "kpool-spin", start_spinning, execute, .stop = stop },
	{ "kpool-call", start_pool, call, .stop = stop },
	{ "kpool-post", start_pool, post, .stop = stop },
	{ "kpool-bounded", start_bounded, execute, .stop = stop },
	{ "kpool-timeout", start_with_timeout, execute, .stop = stop },
	{ "kpool-batch", start, execute_batches, .stop = stop },
	{ "kpool-on-block", start_on_block, execute, .largest = largest, .stop = stop },
	{ "kpool-java-rule", start_java_rule, execute, .largest = largest, .stop = stop },
	{ "kpool-server", start_server, execute, .stop = stop },
	{ "kpool-server-4", start_server_of_4, execute, .stop = stop },
	{},
};
