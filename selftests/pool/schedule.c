// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Delayed and periodic tasks: their order, and that none is early. */
#include <malloc.h>
#include <signal.h>

#include "machine.h"
#include "suite.h"

#define PERIOD (2 * MS)

POOL_FIXTURE(schedule);

static struct probe *repeat(struct kpool *pool, struct probe *task, int64_t period,
			    enum kpool_schedule schedule)
{
	int err = kpool_schedule_periodic(pool, &task->task, 0, period, schedule);

	if (err)
		die("a periodic task was refused with %d", err);
	return task;
}

static int set(struct kpool *pool, const char *name, const char *text)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	int key = kpool_config_parse(&config, name, text, NULL);

	return key < 0 ? key : kpool_reconfigure(pool, &config, 1ULL << key, NULL);
}

TEST_F(schedule, a_task_runs_once_and_not_before_its_delay)
{
	struct kpool *pool = make_pool(1, 1, 8);
	int64_t began = now();
	struct probe *task = give_later(pool, returning(7), BRIEF);

	drain(pool);
	EXPECT_GE(task->run_at - began, BRIEF);
	EXPECT_EQ(1, task->runs);
	EXPECT_EQ(7, task->result);
}

TEST_F(schedule, tasks_run_in_the_order_in_which_they_are_due)
{
	struct kpool *pool = make_pool(1, 1, 8);
	int64_t earliest[16], latest[16];
	struct probe *tasks[16];

	for (int i = 0; i < 16; i++) {
		int64_t delay = i * 7 % 16 * PERIOD;

		earliest[i] = now() + delay;
		tasks[i] = give_later(pool, probe(), delay);
		latest[i] = now() + delay;
	}
	drain(pool);
	for (int i = 0; i < 16; i++) {
		EXPECT_GE(tasks[i]->run_at, earliest[i]);
		for (int j = 0; j < 16; j++)
			EXPECT_TRUE(latest[i] >= earliest[j] || tasks[i]->turn < tasks[j]->turn);
	}
}

TEST_F(schedule, a_due_task_joins_even_a_full_queue)
{
	for (unsigned int capacity = 0; capacity < 2; capacity++) {
		struct kpool *pool = make_rejecting(1, capacity, KPOOL_REJECT_DISCARD_OLDEST);
		struct probe *task;

		occupy(pool, 1);
		give(pool, probe());
		task = give_later(pool, probe(), MS);
		AWAIT_STAT(pool, queued, capacity + 1);
		for (int i = 0; i < 3; i++)
			give(pool, probe());
		drain(pool);
		EXPECT_EQ(1, task->runs);
	}
}

TEST_F(schedule, the_longest_times_neither_wrap_nor_delay_a_short_one)
{
	for (int short_first = 0; short_first < 2; short_first++) {
		struct kpool *pool = make_pool(1, 1, 8);
		struct probe *soon = probe(), *never, *once;

		if (short_first)
			give_later(pool, soon, 10 * MS);
		never = give_later(pool, probe(), KPOOL_FOREVER - short_first);
		once = repeat(pool, probe(), KPOOL_FOREVER - short_first, KPOOL_FIXED_RATE);
		if (!short_first)
			give_later(pool, soon, 10 * MS);
		EXPECT_EQ(0, finish(soon));
		AWAIT_STAT(pool, completed, 2);
		linger();
		EXPECT_EQ(0, never->runs);
		EXPECT_EQ(1, once->runs);
	}
}

TEST_F(schedule, bad_arguments_are_refused)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct kpool_task *task = &probe()->task;

	EXPECT_EQ(-EINVAL, kpool_schedule(pool, task, -1));
	EXPECT_EQ(-EINVAL, kpool_schedule_periodic(pool, task, -1, MS, KPOOL_FIXED_RATE));
	EXPECT_EQ(-EINVAL, kpool_schedule_periodic(pool, task, 0, -1, KPOOL_FIXED_RATE));
	EXPECT_EQ(-ERANGE, kpool_schedule_periodic(pool, task, 0, 0, KPOOL_FIXED_RATE));
	EXPECT_EQ(-ERANGE, kpool_schedule_periodic(pool, task, 0, KPOOL_MIN_PERIOD_NS - 1,
						   KPOOL_FIXED_DELAY));
	EXPECT_EQ(-EINVAL, kpool_schedule_periodic(pool, task, 0, MS, KPOOL_AFTER_DELAY));
	EXPECT_EQ(-EINVAL, kpool_schedule_periodic(pool, task, 0, MS, KPOOL_FIXED_DELAY + 1));
	task->done = NULL;
	EXPECT_EQ(-EINVAL, kpool_schedule_periodic(pool, task, 0, MS, KPOOL_FIXED_RATE));
	EXPECT_EQ(0, stats(pool).accepted);
	ASSERT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(-ESHUTDOWN, kpool_schedule(pool, task, 0));
}

TEST_F(schedule, too_many_timers_are_refused_until_one_is_cancelled)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *first, *extra = probe();

	ASSERT_EQ(0, set(pool, "max_delayed", "2"));
	first = give_later(pool, probe(), HOUR);
	give_later(pool, probe(), HOUR);
	EXPECT_EQ(-ENOSPC, kpool_schedule(pool, &extra->task, HOUR));
	EXPECT_EQ(0, kpool_cancel(pool, &first->task, false));
	EXPECT_EQ(-ECANCELED, first->result);
	EXPECT_EQ(0, kpool_schedule(pool, &extra->task, HOUR));
}

/* The process's heap, and the kernel's where the tasks are kept there. */
static long memory_in_use(void)
{
	const char *slab = strstr(read_text("/proc/meminfo"), "SUnreclaim:");
	long bytes = (long)mallinfo2().uordblks;

	/* KASAN keeps freed memory in quarantine. kmemleak looks for leaks there instead. */
	if (engine_under_test() == KPOOL_ENGINE_KERNEL && scaled(20) == 20)
		bytes += 1024 * strtol(slab + strlen("SUnreclaim:"), NULL, 10);
	return bytes;
}

TEST_F(schedule, cancelled_timers_do_not_pile_up)
{
	static struct kpool_task tasks[100000];
	int count = scaled(ARRAY_SIZE(tasks));
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *live = give_later(pool, probe(), HOUR);
	long before = memory_in_use();

	for (int i = 0; i < count; i++) {
		tasks[i].run = live->task.run;
		ASSERT_EQ(0, kpool_schedule(pool, &tasks[i], HOUR));
	}
	for (int i = 0; i < count; i++)
		ASSERT_EQ(0, kpool_cancel(pool, &tasks[i], false));
	EXPECT_EQ(1, stats(pool).delayed);
	EXPECT_EQ(count, stats(pool).cancelled);
	AWAIT(memory_in_use() < before + 64L * count);
}

TEST_F(schedule, by_default_shutdown_keeps_delayed_tasks_and_ends_periodic_ones)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *periodic = repeat(pool, probe(), HOUR, KPOOL_FIXED_RATE);
	struct probe *delayed = give_later(pool, probe(), BRIEF);

	terminate(pool);
	EXPECT_EQ(1, delayed->runs);
	EXPECT_EQ(1, periodic->dones);
	EXPECT_EQ(-ECANCELED, periodic->result);
}

TEST_F(schedule, a_setting_lets_shutdown_end_delayed_tasks_even_afterwards)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = give_later(pool, probe(), HOUR);

	ASSERT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(-ETIMEDOUT, kpool_await_termination(pool, BRIEF));
	ASSERT_EQ(0, set(pool, "delayed_after_shutdown", "no"));
	terminate(pool);
	EXPECT_EQ(-ECANCELED, task->result);
}

TEST_F(schedule, a_setting_lets_periodic_tasks_go_on_until_a_stop)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = repeat(pool, probe(), PERIOD, KPOOL_FIXED_DELAY);

	ASSERT_EQ(0, set(pool, "periodic_after_shutdown", "yes"));
	ASSERT_EQ(0, kpool_shutdown(pool));
	AWAIT_COUNT(&task->runs, task->runs + 3);
	kpool_shutdown_now(pool, NULL);
	EXPECT_EQ(-ECANCELED, finish(task));
}

#define RUNS 6

static int64_t starts[RUNS], ends[RUNS];

/* The first run takes several periods, and the last one fails. */
static int timed_run(struct probe *task)
{
	int run = task->runs - 1;

	starts[run] = now();
	if (run == 0)
		kpool_sleep(5 * PERIOD);
	ends[run] = now();
	return run == RUNS - 1 ? -EIO : 0;
}

static struct kpool_stats run_to_the_end(enum kpool_schedule schedule)
{
	struct kpool *pool = make_pool(4, 4, 8);
	struct probe *task = repeat(pool, doing(timed_run, NULL), PERIOD, schedule);

	drain(pool);
	if (task->runs != RUNS || task->dones != 1 || task->result != -EIO)
		die("%d runs, %d dones with %d", task->runs, task->dones, task->result);
	return stats(pool);
}

TEST_F(schedule, a_fixed_delay_counts_from_the_end_of_a_run)
{
	struct kpool_stats last = run_to_the_end(KPOOL_FIXED_DELAY);

	for (int i = 1; i < RUNS; i++)
		EXPECT_GE(starts[i] - ends[i - 1], PERIOD);
	EXPECT_EQ(0, last.missed_ticks);
	EXPECT_EQ(RUNS, last.accepted);
	EXPECT_EQ(RUNS, last.completed);
}

TEST_F(schedule, a_fixed_rate_skips_and_counts_missed_ticks_and_never_overlaps)
{
	int64_t began = now();
	struct kpool_stats last = run_to_the_end(KPOOL_FIXED_RATE);

	for (int i = 1; i < RUNS; i++)
		EXPECT_GE(starts[i], ends[i - 1]);
	EXPECT_GE(last.missed_ticks, 5);
	EXPECT_GE(starts[RUNS - 1] - began, (RUNS - 1 + last.missed_ticks) * PERIOD);
}

TEST_F(schedule, a_replayed_rate_misses_no_tick_and_never_overlaps)
{
	int64_t began = now();

	EXPECT_EQ(0, run_to_the_end(KPOOL_FIXED_RATE_REPLAY).missed_ticks);
	for (int i = 1; i < RUNS; i++) {
		EXPECT_GE(starts[i], ends[i - 1]);
		EXPECT_GE(starts[i] - began, i * PERIOD);
	}
}

static int tick_through_a_pause(void)
{
	struct kpool *pool = make_pool(1, 1, 8);
	int64_t began = now();
	struct probe *task = repeat(pool, probe(), PERIOD, KPOOL_FIXED_RATE);
	int64_t missed;

	AWAIT_COUNT(&task->runs, 1);
	raise(SIGSTOP);
	AWAIT_COUNT(&task->runs, task->runs + 3);
	missed = stats(pool).missed_ticks;
	kpool_cancel_sync(pool, &task->task);
	/* Every tick so far was run or missed, and a burst would have run those of the pause. */
	return missed < BRIEF / PERIOD - 2 || task->runs + missed > (now() - began) / PERIOD + 2;
}

TEST_F(schedule, a_stopped_process_counts_its_missed_ticks_and_does_not_burst)
{
	pid_t child = fork();
	int status;

	ASSERT_LE(0, child);
	if (child == 0)
		_exit(tick_through_a_pause());
	ASSERT_EQ(child, waitpid(child, &status, WUNTRACED));
	ASSERT_TRUE(WIFSTOPPED(status));
	linger();
	ASSERT_EQ(0, kill(child, SIGCONT));
	ASSERT_EQ(child, waitpid(child, &status, 0));
	EXPECT_EQ(0, status);
}

TEST_F(schedule, any_result_but_zero_ends_a_periodic_task)
{
	struct probe *task = repeat(make_pool(1, 1, 8), returning(1), KPOOL_MIN_PERIOD_NS,
				    KPOOL_FIXED_RATE);

	EXPECT_EQ(1, finish(task));
	EXPECT_EQ(1, task->runs);
}

TEST_F(schedule, a_periodic_task_is_held_between_runs_and_can_be_taken_back)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = repeat(pool, probe(), HOUR, KPOOL_FIXED_DELAY);

	AWAIT_STAT(pool, completed, 1);
	EXPECT_EQ(-EALREADY, offer(pool, task));
	EXPECT_EQ(-ETIMEDOUT, kpool_wait_idle(pool, 0));
	EXPECT_EQ(0, kpool_remove(pool, &task->task));
	give(pool, task);
	drain(pool);
	EXPECT_EQ(2, task->runs);
	EXPECT_EQ(1, task->dones);
}

TEST_F(schedule, a_periodic_task_that_is_cancelled_in_a_run_does_not_run_again)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = repeat(pool, gate(), PERIOD, KPOOL_FIXED_RATE);

	AWAIT_COUNT(&task->runs, 1);
	EXPECT_EQ(-EINPROGRESS, kpool_cancel(pool, &task->task, false));
	drain(pool);
	EXPECT_EQ(1, task->runs);
	EXPECT_EQ(1, task->dones);
	EXPECT_EQ(-ECANCELED, task->result);
}

TEST_F(schedule, cancel_and_wait_ends_a_periodic_task_at_any_moment)
{
	struct kpool *pool = make_pool(2, 2, 8);

	for (int i = 0; i < 50; i++) {
		struct probe *task = repeat(pool, probe(), KPOOL_MIN_PERIOD_NS, KPOOL_FIXED_RATE);

		AWAIT_COUNT(&task->runs, i % 3);
		ASSERT_EQ(0, kpool_cancel_sync(pool, &task->task));
		ASSERT_EQ(1, task->dones);
		ASSERT_EQ(-ECANCELED, task->result);
	}
}

TEST_HARNESS_MAIN
