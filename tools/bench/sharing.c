// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * What would limit a pool on many cores: for each task, the locks taken and the cache lines
 * written that another thread writes too. The library is compiled so that each of its stores
 * and locks calls this file; see build.mk. A line counts once in each submit and each run.
 */
#include <err.h>
#include <kpool.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "bench.h"
#include "sharing.h"

#define LINE_SHIFT 6
#define NR_LINES (1 << 22) /* 256 MiB, after which addresses share an entry */
#define MAX_SEEN 64
#define SHARED 255
#define DEPTH 16

static const char choices[] = "kpool: plain named call strands futures members spawns\n";

static struct kpool *pool;
static atomic_long locks, lines, spawns;
static atomic_uchar writers[NR_LINES], nr_threads;

static _Thread_local struct {
	unsigned char number;
	unsigned int nr_seen;
	uintptr_t seen[MAX_SEEN];
} self;

void count_lock(void)
{
	locks++;
}

void count_store(uintptr_t address)
{
	uintptr_t line = address >> LINE_SHIFT;
	atomic_uchar *writer = &writers[line % NR_LINES];

	self.number = self.number ?: ++nr_threads;
	if (!*writer)
		*writer = self.number;
	if (*writer == self.number)
		return;

	*writer = SHARED;
	for (unsigned int i = 0; i < self.nr_seen; i++) {
		if (self.seen[i] == line)
			return;
	}
	if (self.nr_seen < MAX_SEEN)
		self.seen[self.nr_seen++] = line;
	lines++;
}

static void count_afresh(void)
{
	for (size_t i = 0; i < NR_LINES; i++)
		atomic_store_explicit(&writers[i], 0, memory_order_relaxed);
	locks = 0;
	lines = 0;
}

static void next_step(void)
{
	self.nr_seen = 0;
}

static void run_call(void *unused)
{
	next_step();
}

static int run_task(struct kpool_task *task)
{
	next_step();
	return 0;
}

static int run_member(void *unused)
{
	next_step();
	return 0;
}

static bool is(const char *workload)
{
	return !strcmp(options.workload, workload);
}

static int fork_and_join(void *depth)
{
	char *deeper = (char *)depth - 1;
	struct kpool_future future;
	struct kpool_group group;

	next_step();
	if (!depth)
		return 0;

	spawns++;
	if (is("futures")) {
		kpool_future_init(&future, fork_and_join, deeper);
		must(kpool_submit(pool, &future), "kpool_submit");
		fork_and_join(deeper);
		return kpool_future_wait(&future, KPOOL_FOREVER, NULL);
	}
	kpool_group_init(&group, pool);
	kpool_group_call(&group, fork_and_join, deeper);
	fork_and_join(deeper);
	return kpool_group_wait(&group, KPOOL_FOREVER);
}

static pthread_barrier_t all_busy;

static void keep_busy(void *unused)
{
	if (pthread_barrier_wait(&all_busy))
		count_afresh();
	pthread_barrier_wait(&all_busy);
	fork_and_join((void *)DEPTH);
	pthread_barrier_wait(&all_busy);
}

/* Returns the number of tasks. */
static long play(struct kpool_task *tasks)
{
	bool forks = is("futures") || is("spawns");
	struct kpool_group group;

	spawns = 0;
	kpool_group_init(&group, pool);
	for (size_t i = 0; i < (forks ? options.workers : options.tasks); i++, next_step()) {
		if (forks)
			must(kpool_call(pool, keep_busy, NULL), "kpool_call");
		else if (is("call"))
			must(kpool_call(pool, run_call, NULL), "kpool_call");
		else if (is("members"))
			must(kpool_group_call(&group, run_member, NULL), "kpool_group_call");
		else
			must(kpool_execute(pool, &tasks[i]), "kpool_execute");
	}
	must(kpool_group_wait(&group, KPOOL_FOREVER), "kpool_group_wait");
	must(kpool_wait_idle(pool, KPOOL_FOREVER), "kpool_wait_idle");
	return forks ? spawns : (long)options.tasks;
}

int main(int argc, char **argv)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	struct kpool_task *tasks;
	long count;

	parse_options(argc, argv, choices);
	if (!strstr(choices, options.workload))
		errx(2, "no workload '%s'\n%s", options.workload, choices);

	options.tasks = options.tasks ?: 50000;
	tasks = touched_memory(options.tasks, sizeof(*tasks));
	for (size_t i = 0; i < options.tasks; i++) {
		tasks[i].run = run_task;
		kpool_task_set_strand(&tasks[i], is("strands") ? 1 + i % 64 : 0);
	}
	config.name = is("named") ? "bench" : NULL;
	config.core_size = options.workers;
	config.max_size = options.workers;
	config.queue_capacity = KPOOL_UNBOUNDED;
	must(kpool_create(&config, &pool), "kpool_create");
	pthread_barrier_init(&all_busy, NULL, options.workers);

	play(tasks);
	count_afresh();
	span_begin();
	count = play(tasks);
	span_end();
	report("locks", (double)locks / (double)count);
	report("shared_lines", (double)lines / (double)count);
	report_end(count);
	kpool_destroy(pool);
	return 0;
}
