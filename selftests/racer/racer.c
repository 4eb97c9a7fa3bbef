// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Uses of a pool for ThreadSanitizer to judge; host/tsan.sh builds this. Those whose names
 * begin with "race" have one. Threads are steered by relaxed atomics, which order nothing.
 */
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <kpool.h>

#define MANY 300
#define must(call) ((call) < 0 ? abort() : (void)0)

static struct kpool *pool;
static long shared, each[MANY];

static void signal_flag(int *flag)
{
	__atomic_fetch_add(flag, 1, __ATOMIC_RELAXED);
}

static void await_flag(int *flag, int count)
{
	while (__atomic_load_n(flag, __ATOMIC_RELAXED) < count)
		sched_yield();
}

static void add_one(void *number)
{
	++*(long *)number;
}

static int add_one_and_succeed(void *number)
{
	add_one(number);
	return 0;
}

static int touch_shared(struct kpool_task *task)
{
	return add_one_and_succeed(&shared);
}

static void touch_all(void)
{
	add_one(&shared);
	for (int i = 0; i < MANY; i++)
		add_one(&each[i]);
}

static void calls(void)
{
	for (int i = 0; i < MANY; i++)
		must(kpool_call(pool, add_one, &each[i]));
	must(kpool_wait_idle(pool, KPOOL_FOREVER));
	touch_all();
	must(kpool_call(pool, add_one, &shared));
	must(kpool_shutdown(pool));
	must(kpool_await_termination(pool, KPOOL_FOREVER));
}

static void futures(void)
{
	struct kpool_future future;

	for (int i = 0; i < MANY; i++) {
		kpool_future_init(&future, add_one_and_succeed, &shared);
		must(kpool_submit(pool, &future));
		must(kpool_future_wait(&future, KPOOL_FOREVER, NULL));
		shared++;
	}
}

static int add_to_range(size_t begin, size_t end, void *unused)
{
	while (begin < end)
		add_one(&each[begin++]);
	return 0;
}

static void groups(void)
{
	struct kpool_group group;

	kpool_group_init(&group, pool);
	for (int i = 0; i < MANY; i++)
		must(kpool_group_call(&group, add_one_and_succeed, &each[i]));
	must(kpool_group_wait(&group, KPOOL_FOREVER));
	touch_all();
	must(kpool_parallel_for(pool, MANY, add_to_range, NULL));
}

static int runs;

static int touch_and_count(struct kpool_task *task)
{
	touch_shared(task);
	signal_flag(&runs);
	return 0;
}

static void touch_when_done(struct kpool_task *task, int result)
{
	touch_shared(task);
}

static void periodic(void)
{
	struct kpool_task task = { .run = touch_and_count, .done = touch_when_done };

	must(kpool_schedule_periodic(pool, &task, 0, 100000, KPOOL_FIXED_DELAY));
	await_flag(&runs, 20);
	must(kpool_cancel_sync(pool, &task));
}

static void loop(void)
{
	struct kpool_loop_request request = { .task.run = touch_shared };
	struct kpool_loop *results;

	must(kpool_loop_create(&results));
	must(kpool_loop_submit(results, pool, &request));
	while (!kpool_loop_reap(results))
		poll(&(struct pollfd){ .fd = kpool_loop_fd(results), .events = POLLIN }, 1, -1);
	must(kpool_loop_destroy(results));
}

struct hold {
	int began, over;
};

static void stay(void *arg)
{
	struct hold *hold = arg;

	signal_flag(&hold->began);
	await_flag(&hold->over, 1);
}

static void hold_a_worker(struct hold *hold)
{
	must(kpool_call(pool, stay, hold));
	await_flag(&hold->began, 1);
}

/* @first's tasks end on one worker before @second's begin on the other. Each counts in runs. */
static void on_different_workers(int (*first)(void), int (*second)(void))
{
	static struct hold holds[2];
	int count;

	hold_a_worker(&holds[0]);
	count = first();
	await_flag(&runs, count);
	hold_a_worker(&holds[1]);
	signal_flag(&holds[0].over);
	await_flag(&runs, count + second());
	signal_flag(&holds[1].over);
	must(kpool_wait_idle(pool, KPOOL_FOREVER));
}

static int submit_in_strand(uint64_t strand)
{
	static struct kpool_task tasks[2], *next = tasks;

	next->run = touch_and_count;
	must(kpool_task_set_strand(next, strand));
	must(kpool_execute(pool, next++));
	return 1;
}

static int plain_task(void)
{
	return submit_in_strand(0);
}

static int task_of_strand_1(void)
{
	return submit_in_strand(1);
}

static int task_of_strand_2(void)
{
	return submit_in_strand(2);
}

static void touch_and_count_call(void *unused)
{
	touch_and_count(NULL);
}

/* Enough for the pool to use their memory again. */
static int many_calls(void)
{
	for (int i = 0; i < MANY; i++)
		must(kpool_call(pool, touch_and_count_call, NULL));
	return MANY;
}

static int one_call(void)
{
	must(kpool_call(pool, touch_and_count_call, NULL));
	return 1;
}

static void count(void *unused)
{
	signal_flag(&runs);
}

static void post_labelled(void *unused)
{
	must(kpool_post(pool, "first seen on a worker", count, NULL, NULL));
}

static int labelling_call(void)
{
	must(kpool_call(pool, post_labelled, NULL));
	return 1;
}

static void labels(void)
{
	on_different_workers(labelling_call, labelling_call);
}

static void strand(void)
{
	on_different_workers(task_of_strand_1, task_of_strand_1);
}

static void race_of_tasks(void)
{
	on_different_workers(plain_task, plain_task);
}

static void race_of_calls(void)
{
	on_different_workers(many_calls, one_call);
}

static void race_of_strands(void)
{
	on_different_workers(task_of_strand_1, task_of_strand_2);
}

static void race_with_the_submitter(void)
{
	await_flag(&runs, plain_task());
	must(kpool_call(pool, count, NULL));
	await_flag(&runs, 2);
}

/* clang-format off */
#define USE(function) { #function, function }
/* clang-format on */

static const struct {
	const char *name;
	void (*play)(void);
} uses[] = {
	USE(calls),
	USE(futures),
	USE(groups),
	USE(periodic),
	USE(loop),
	USE(labels),
	USE(strand),
	USE(race_of_tasks),
	USE(race_of_calls),
	USE(race_of_strands),
	USE(race_with_the_submitter),
};

/* With no argument, lists the uses. */
int main(int argc, char **argv)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;

	config.name = "racer";
	config.core_size = 2;
	config.max_size = 2;
	for (size_t i = 0; i < sizeof(uses) / sizeof(*uses); i++) {
		if (argc < 2)
			puts(uses[i].name);
		if (argc < 2 || strcmp(argv[1], uses[i].name) != 0)
			continue;

		must(kpool_create(&config, &pool));
		/* The start of a thread would be an order of its own. */
		must(kpool_prestart(pool));
		touch_all();
		uses[i].play();
		touch_all();
		kpool_destroy(pool);
	}
	return 0;
}
