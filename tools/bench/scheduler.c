// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What scheduler events gain a pool, and what they cost everyone else. Needs kpool.ko. */
#include <err.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <kpool.h>

#include "bench.h"

#define SLEEP_EVERY 8
#define SLEEP_NS (10 * MS)
#define WAKE_UPS 100
#define YIELD_ROUNDS 20
#define PROBES_LINGER_NS (1500 * MS)

static const char choices[] = "stand-in: kpool kpool-sampling\n"
			      "switch:   kpool no-pool\n";

static bool is(const char *contestant)
{
	return !strcmp(options.contestant, contestant);
}

static int compare(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

static double median(int64_t *values, size_t count)
{
	if (!count)
		errx(1, "too few tasks for a median");
	qsort(values, count, sizeof(*values), compare);
	count /= 2;
	return values[count];
}

static void compute(int64_t ns)
{
	for (int64_t until = now_ns() + ns; now_ns() < until;)
		continue;
}

static atomic_int turn;
static _Atomic int64_t woken_at;
static int64_t wake_ups[WAKE_UPS];

static void *be_woken(void *unused)
{
	for (int i = 0; i < WAKE_UPS; i++) {
		while (turn == i)
			syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, i, NULL);
		wake_ups[i] = now_ns() - woken_at;
	}
	return NULL;
}

/* The unit: a thread that has computed for @gap_ns wakes another, and then sleeps. */
static double futex_wake_up_ns(int64_t gap_ns)
{
	pthread_t sleeper;

	turn = 0;
	must(-pthread_create(&sleeper, NULL, be_woken, NULL), "pthread_create");
	for (int i = 0; i < WAKE_UPS; i++) {
		compute(gap_ns);
		woken_at = now_ns();
		turn++;
		syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, 1);
		sleep_ns(MS);
	}
	pthread_join(sleeper, NULL);
	return median(wake_ups, WAKE_UPS);
}

struct job {
	struct kpool_task task;
	size_t index;
	int64_t started_at;
	int64_t blocked_at; /* 0 unless it then left no other computing */
	bool overlapped;
};

static atomic_int computing;

static int run_job(struct kpool_task *task)
{
	struct job *job = (struct job *)task;
	bool alone;

	job->started_at = now_ns();
	job->overlapped = computing++;
	compute(2 * MS + job->index * 389 % 1000 * US);
	alone = !--computing;
	if (job->index % SLEEP_EVERY == SLEEP_EVERY - 1) {
		job->blocked_at = alone ? now_ns() : 0;
		sleep_ns(SLEEP_NS);
	}
	return 0;
}

static void run_jobs(struct kpool *pool, struct job *jobs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		jobs[i] = (struct job){ .task.run = run_job, .index = i };
		must(kpool_execute(pool, &jobs[i].task), "kpool_execute");
	}
	must(kpool_wait_idle(pool, KPOOL_FOREVER), "kpool_wait_idle");
}

static struct kpool *make_pool(unsigned int core, enum kpool_engine engine)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	struct kpool *pool;

	config.name = "bench";
	config.engine = engine;
	config.core_size = core;
	config.max_size = core + 63;
	config.queue_capacity = KPOOL_UNBOUNDED;
	config.growth = KPOOL_GROW_ON_BLOCK;
	must(kpool_create(&config, &pool), "kpool_create");
	return pool;
}

static void stand_in(void)
{
	struct kpool *pool = make_pool(1,
				       is("kpool") ? KPOOL_ENGINE_KERNEL : KPOOL_ENGINE_EMBEDDED);
	struct job *jobs = touched_memory(options.tasks, sizeof(*jobs));
	int64_t *gaps = touched_memory(options.tasks, sizeof(*gaps));
	/* A rare wake-up finds colder caches and CPUs, so the unit comes as seldom as a block. */
	double unit = futex_wake_up_ns(SLEEP_EVERY * (2500 * US));
	double warm_unit = futex_wake_up_ns(2 * MS);
	size_t nr_gaps = 0, overlapped = 0;
	struct kpool_stats stats;

	run_jobs(pool, jobs, options.tasks / 8);
	span_begin();
	run_jobs(pool, jobs, options.tasks);
	span_end();
	for (size_t i = 0; i < options.tasks; i++) {
		overlapped += jobs[i].overlapped;
		if (i && jobs[i - 1].blocked_at && jobs[i].started_at > jobs[i - 1].blocked_at)
			gaps[nr_gaps++] = jobs[i].started_at - jobs[i - 1].blocked_at;
	}
	must(kpool_get_stats(pool, &stats), "kpool_get_stats");
	kpool_destroy(pool);

	report("wake_ups", median(gaps, nr_gaps) / unit);
	report("warm_wake_ups", median(gaps, nr_gaps) / warm_unit);
	report("median_us", median(gaps, nr_gaps) / US);
	report("overlap_percent", 100.0 * overlapped / options.tasks);
	report("threads", stats.largest_pool_size);
}

static atomic_bool enough;

static void *yield_until_enough(void *unused)
{
	while (!enough)
		sched_yield();
	return NULL;
}

/* Two threads of no pool take turns on one CPU. The quickest round has the least noise. */
static void unrelated_switches(void)
{
	struct kpool *pool = is("kpool") ? make_pool(options.workers, KPOOL_ENGINE_KERNEL) : NULL;
	int64_t least = INT64_MAX;
	pthread_t other;
	cpu_set_t cpus;

	if (pool)
		must(kpool_prestart(pool), "kpool_prestart");
	else
		sleep_ns(PROBES_LINGER_NS);
	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "sched_setaffinity");
	must(-pthread_create(&other, NULL, yield_until_enough, NULL), "pthread_create");

	for (int round = 0; round < YIELD_ROUNDS; round++) {
		int64_t took;

		span_begin();
		for (size_t i = 0; i < options.tasks / 2; i++)
			sched_yield();
		took = span_end();
		least = took < least ? took : least;
	}
	enough = true;
	pthread_join(other, NULL);
	kpool_destroy(pool);
	report("switch_ns", (double)least / options.tasks);
}

int main(int argc, char **argv)
{
	parse_options(argc, argv, choices);
	if (!strcmp(options.workload, "stand-in") && (is("kpool") || is("kpool-sampling"))) {
		options.tasks = options.tasks ?: 640;
		stand_in();
	} else if (!strcmp(options.workload, "switch") && (is("kpool") || is("no-pool"))) {
		options.tasks = options.tasks ?: 4000;
		unrelated_switches();
	} else {
		errx(2, "no such contestant or workload\n%s", choices);
	}
	report_end(options.tasks);
	return 0;
}
