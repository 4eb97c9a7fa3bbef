// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A program in trouble, for kpoolctl doctor. Its pool has 2 workers and a queue
 * of 32, unless settings say otherwise. It prints the pool's name, and runs
 * until it is killed.
 *
 *	incident NAME WORK BATCH RATE [KEY=VALUE...]
 *
 * BATCH tasks arrive at once, and then RATE each second. WORK is what they do:
 *	sleep		100 ms
 *	plateau		the same, on a back end that shares its time among more than 2
 *	thrash		the same, on one that gets less done the more it has beyond 2
 *	compute		for 20 ms
 *	deadlock	the first two take two mutexes in opposite order; the rest sleep
 *	hang		until it is interrupted, which operators are allowed to do
 *	strand		sleep, all in one strand
 *	mixed		sleep, but each fifth task has another label and ends at once
 */
#include <err.h>
#include <kpool.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define MS 1000000LL
#define RUN_NS (100 * MS)
#define KNEE 2

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, journal = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold_one;

static int sleep_a_while(struct kpool_task *task)
{
	return kpool_sleep(RUN_NS);
}

static int end_at_once(struct kpool_task *task)
{
	return 0;
}

static int call_back_end(int power)
{
	static atomic_int callers;
	int crowd = ++callers;
	int64_t time = RUN_NS;

	while (crowd > KNEE && power--)
		time = time * crowd / KNEE;
	kpool_sleep(time);
	callers--;
	return 0;
}

static int plateau(struct kpool_task *task)
{
	return call_back_end(1);
}

static int thrash(struct kpool_task *task)
{
	return call_back_end(2);
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static int compute(struct kpool_task *task)
{
	int64_t end = read_clock(CLOCK_THREAD_CPUTIME_ID) + 20 * MS;

	while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end)
		;
	return 0;
}

static int hang(struct kpool_task *task)
{
	return kpool_sleep(KPOOL_FOREVER);
}

static int debit_account(struct kpool_task *task)
{
	pthread_mutex_lock(&accounts);
	pthread_barrier_wait(&both_hold_one);
	pthread_mutex_lock(&journal);
	abort();
}

static int write_journal(struct kpool_task *task)
{
	pthread_mutex_lock(&journal);
	pthread_barrier_wait(&both_hold_one);
	pthread_mutex_lock(&accounts);
	abort();
}

static void choose_work(struct kpool_task *task, const char *work, long serial)
{
	static const struct {
		const char *name;
		int (*run)(struct kpool_task *task);
	} works[] = {
		{ "plateau", plateau },
		{ "thrash", thrash },
		{ "compute", compute },
		{ "hang", hang },
	};

	task->run = sleep_a_while;
	task->label = "job";
	for (size_t i = 0; i < sizeof(works) / sizeof(*works); i++)
		if (!strcmp(work, works[i].name))
			task->run = works[i].run;
	if (!strcmp(work, "deadlock") && serial < 2)
		task->run = serial ? write_journal : debit_account;
	if (!strcmp(work, "strand"))
		kpool_task_set_strand(task, 1);
	if (!strcmp(work, "mixed") && serial % 5 == 0) {
		task->run = end_at_once;
		task->label = "ping";
	}
}

static void forget(struct kpool_task *task, int result)
{
	free(task);
}

static void submit(struct kpool *pool, const char *work)
{
	struct kpool_task *task = calloc(1, sizeof(*task));
	static long serial;

	if (!task)
		err(1, "cannot make a task");
	choose_work(task, work, serial++);
	task->done = forget;
	if (kpool_execute(pool, task))
		free(task);
}

/* It keeps its pace on a slow machine, but does not make up for time that it was held back. */
static void produce(struct kpool *pool, const char *work, int64_t period_ns)
{
	for (int64_t next = 0;; next += period_ns) {
		int64_t early = next - read_clock(CLOCK_MONOTONIC);

		if (early > 0)
			usleep(early / 1000);
		else
			next -= early;
		submit(pool, work);
	}
}

int main(int argc, char **argv)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	struct kpool_error why;
	struct kpool *pool;
	long rate;

	if (argc < 5)
		errx(2, "usage: incident NAME WORK BATCH RATE [KEY=VALUE...]");
	config.name = argv[1];
	config.core_size = 2;
	config.max_size = 2;
	config.queue_capacity = 32;
	config.outside_interrupt = !strcmp(argv[2], "hang");
	for (int i = 5; i < argc; i++) {
		char *value = argv[i], *key = strsep(&value, "=");

		if (kpool_config_parse(&config, key, value ?: "", &why) < 0)
			errx(2, "%s", why.text);
	}
	if (kpool_create_explained(&config, &pool, &why))
		errx(1, "%s", why.text);
	/* Yama would keep an ordinary user's kpoolctl out. */
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	pthread_barrier_init(&both_hold_one, NULL, 2);

	for (long i = strtol(argv[3], NULL, 10); i; i--)
		submit(pool, argv[2]);
	puts(kpool_name(pool));
	fflush(stdout);
	rate = strtol(argv[4], NULL, 10);
	if (rate)
		produce(pool, argv[2], 1000 * MS / rate);
	for (;;)
		pause();
}
