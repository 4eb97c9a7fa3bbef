// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What kpool's calls cost as the queue or the set of timers grows, and what idling costs. */
#include <err.h>
#include <glob.h>
#include <kpool.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench.h"
#include "contestant.h"
#include "job.h"

#define HOUR (3600000 * MS)
/* As many are taken from a long queue as from a short one, so that only its length differs. */
#define MOST_TAKEN 20000

static const char choices[] = "contestants: kpool kpool-named kpool-on-block\n"
			      "workloads:   queued remove cancel timers idle\n";

struct slot {
	_Alignas(64) struct kpool_task task;
};

static struct kpool *pool;
static struct slot *slots; /* one more than the tasks, for the marker */
static unsigned int *shuffled;
static sem_t arrived, gate;

static int run_job(struct kpool_task *task)
{
	job_run((struct slot *)task - slots);
	return 0;
}

static void wait_at_gate(void *unused)
{
	sem_post(&arrived);
	sem_wait(&gate);
}

static void hold_workers(void)
{
	for (unsigned int i = 0; i < options.workers; i++) {
		must(kpool_call(pool, wait_at_gate, NULL), "kpool_call");
		sem_wait(&arrived);
	}
}

static void release_workers(void)
{
	for (unsigned int i = 0; i < options.workers; i++)
		sem_post(&gate);
}

static void execute(size_t count)
{
	for (size_t i = 0; i < count; i++)
		must(kpool_execute(pool, &slots[i].task), "kpool_execute");
}

static size_t queued(void)
{
	hold_workers();
	span_begin();
	execute(options.tasks + 1);
	release_workers();
	jobs_await();
	span_end();
	return options.tasks;
}

static int cancel(struct kpool *from, struct kpool_task *task)
{
	return kpool_cancel(from, task, false);
}

static size_t take_at_random(int (*take)(struct kpool *from, struct kpool_task *task))
{
	size_t count = options.tasks < MOST_TAKEN ? options.tasks : MOST_TAKEN;

	hold_workers();
	execute(options.tasks);
	span_begin();
	for (size_t i = 0; i < count; i++)
		must(take(pool, &slots[shuffled[i]].task), options.workload);
	span_end();
	release_workers();
	return count;
}

static size_t removed(void)
{
	return take_at_random(kpool_remove);
}

static size_t cancelled(void)
{
	return take_at_random(cancel);
}

static double resident_bytes(void)
{
	FILE *file = fopen("/proc/self/smaps_rollup", "re");
	char line[128];

	while (file && fgets(line, sizeof(line), file)) {
		if (!strncmp(line, "Anonymous:", 10)) {
			fclose(file);
			return strtod(line + 10, NULL) * 1024;
		}
	}
	errx(1, "/proc/self/smaps_rollup gives no size");
}

static void schedule_all(void)
{
	for (size_t i = 0; i < options.tasks; i++)
		must(kpool_schedule(pool, &slots[i].task, HOUR + shuffled[i] * MS),
		     "kpool_schedule");
}

static void cancel_all(void)
{
	for (size_t i = 0; i < options.tasks; i++)
		must(cancel(pool, &slots[i].task), "kpool_cancel");
}

static size_t timers(void)
{
	double before = resident_bytes();
	int64_t schedule_ns;

	/* Reading the size takes milliseconds, so it gets a pass of its own. */
	schedule_all();
	report("bytes_each", (resident_bytes() - before) / options.tasks);
	report("task_bytes", sizeof(struct kpool_task));
	cancel_all();

	span_begin();
	schedule_ns = now_ns();
	schedule_all();
	schedule_ns = now_ns() - schedule_ns;
	cancel_all();
	report("cancel_ns", (double)(span_end() - schedule_ns) / options.tasks);
	report("schedule_ns", (double)schedule_ns / options.tasks);
	return options.tasks;
}

/* Adds up the CPU time and the turns on a CPU of every thread but the main one. */
static void add_pool_threads(double sign, double *cpu_ns, double *turns)
{
	char line[128], *rest;
	glob_t files;

	if (glob("/proc/self/task/*/schedstat", 0, NULL, &files))
		errx(1, "this kernel has no /proc/self/task/*/schedstat");
	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *path = files.gl_pathv[i];
		FILE *file;

		if (strtol(path + strlen("/proc/self/task/"), NULL, 10) == getpid())
			continue;
		file = fopen(path, "re");
		if (!file || !fgets(line, sizeof(line), file))
			err(1, "%s", path);
		fclose(file);
		*cpu_ns += sign * strtod(line, &rest);
		*turns += sign * strtod(strrchr(rest, ' '), NULL);
	}
	globfree(&files);
}

static size_t idle(void)
{
	double cpu_ns = 0, turns = 0, seconds;

	execute(options.tasks + 1);
	jobs_await();
	/* Past the end of its start: a named pool begins to watch its socket after 100 ms. */
	sleep_ns(250 * MS * options.stretch);

	add_pool_threads(-1, &cpu_ns, &turns);
	span_begin();
	sleep_ns(200 * MS * options.stretch);
	seconds = span_end() / 1e9;
	add_pool_threads(1, &cpu_ns, &turns);
	report("cpu_us_per_s", cpu_ns / US / seconds);
	report("wakeups_per_s", turns / seconds);
	return 1;
}

static const struct workload {
	const char *name;
	size_t (*measure)(void); /* returns how many tasks its span dealt with */
} workloads[] = {
	{ "queued", queued }, { "remove", removed }, { "cancel", cancelled },
	{ "timers", timers }, { "idle", idle },
};

static void make_tasks(void)
{
	slots = touched_memory(options.tasks + 1, sizeof(*slots));
	for (size_t i = 0; i <= options.tasks; i++)
		slots[i].task.run = run_job;
	jobs_define(options.tasks, NULL);

	shuffled = touched_memory(options.tasks, sizeof(*shuffled));
	for (size_t i = 0; i < options.tasks; i++) {
		size_t other = random() % (i + 1);

		shuffled[i] = shuffled[other];
		shuffled[other] = i;
	}
}

static void make_pool(void)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;

	config.core_size = options.workers;
	config.max_size = options.workers;
	config.queue_capacity = KPOOL_UNBOUNDED;
	config.max_delayed = options.tasks;
	if (!strcmp(options.contestant, "kpool-named")) {
		config.name = "bench";
	} else if (!strcmp(options.contestant, "kpool-on-block")) {
		config.growth = KPOOL_GROW_ON_BLOCK;
		config.max_size = 32 * options.workers;
	} else if (strcmp(options.contestant, "kpool") != 0) {
		errx(2, "no contestant '%s'\n%s", options.contestant, choices);
	}
	must(kpool_create(&config, &pool), "kpool_create");
	must(kpool_prestart(pool), "kpool_prestart");
}

int main(int argc, char **argv)
{
	const struct workload *workload = workloads;

	parse_options(argc, argv, choices);
	while (strcmp(workload->name, options.workload) != 0) {
		if (++workload == workloads + ARRAY_SIZE(workloads))
			errx(2, "no workload '%s'\n%s", options.workload, choices);
	}
	options.tasks = options.tasks ?: 100000;
	sem_init(&arrived, 0, 0);
	sem_init(&gate, 0, 0);
	make_tasks();
	make_pool();
	for (unsigned int i = 0; i < options.rounds; i++) {
		report_end(workload->measure());
		must(kpool_wait_idle(pool, KPOOL_FOREVER), "kpool_wait_idle");
	}
	kpool_destroy(pool);
	return 0;
}
