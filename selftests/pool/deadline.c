// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Queue timeouts and run timeouts, of a pool and of a task. */
#include "suite.h"

#define TIMEOUTS (KPOOL_FIELD(QUEUE_TIMEOUT) | KPOOL_FIELD(RUN_TIMEOUT))

POOL_FIXTURE(deadline);

static void set_timeouts(struct kpool *pool, int64_t queue_ns, int64_t run_ns)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;

	config.queue_timeout_ns = queue_ns;
	config.run_timeout_ns = run_ns;
	if (kpool_reconfigure(pool, &config, TIMEOUTS, NULL))
		die("the pool's timeouts were refused");
}

static struct probe *timed(struct probe *task, int64_t queue_ns, int64_t run_ns)
{
	if (kpool_task_set_timeouts(&task->task, queue_ns, run_ns))
		die("the task's timeouts were refused");
	return task;
}

/* The pool's and the task's. In each pair the shorter one is BRIEF. */
static const int64_t pairs[][2] = {
	{ BRIEF, 0 },
	{ 0, BRIEF },
	{ BRIEF, KPOOL_FOREVER },
	{ KPOOL_FOREVER - 1, BRIEF },
};

TEST_F(deadline, a_task_that_waits_too_long_ends_unrun_while_the_workers_are_busy)
{
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		struct kpool *pool = make_pool(1, 1, 8);
		struct probe *running = start(pool, gate());
		struct probe *task = timed(probe(), pairs[i][1], 0);
		int64_t began;

		set_timeouts(pool, pairs[i][0], 0);
		began = now();
		EXPECT_EQ(-ETIMEDOUT, finish(give(pool, task)));
		EXPECT_GE(task->done_at - began, BRIEF);
		EXPECT_NE(gettid(), task->done_tid);
		drain(pool);
		EXPECT_EQ(0, task->runs);
		EXPECT_FALSE(running->interrupted);
		EXPECT_EQ(1, stats(pool).expired);
	}
}

TEST_F(deadline, a_task_that_runs_too_long_is_interrupted_and_counted)
{
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		struct kpool *pool = make_pool(1, 1, 8);
		struct probe *task = timed(sleeper(), 0, pairs[i][1]);
		int64_t began = now();

		set_timeouts(pool, 0, pairs[i][0]);
		EXPECT_EQ(-EINTR, finish(give(pool, task)));
		EXPECT_GE(task->done_at - began, BRIEF);
		drain(pool);
		EXPECT_EQ(1, stats(pool).overran);
		EXPECT_EQ(1, stats(pool).completed);
	}
}

TEST_F(deadline, a_task_expires_from_the_middle_of_the_queue_and_makes_room)
{
	struct kpool *pool = make_rejecting(1, 3, KPOOL_REJECT_BLOCK);
	struct probe *first, *task, *last;

	occupy(pool, 1);
	first = give(pool, probe());
	task = give(pool, timed(probe(), BRIEF, 0));
	last = give(pool, timed(probe(), KPOOL_FOREVER, KPOOL_FOREVER));
	give(pool, probe());
	EXPECT_EQ(-ETIMEDOUT, finish(task));
	drain(pool);
	EXPECT_EQ(2, first->turn);
	EXPECT_EQ(3, last->turn);
	EXPECT_FALSE(last->interrupted);
}

TEST_F(deadline, a_new_timeout_reaches_tasks_that_already_wait_or_run)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *running = start(pool, sleeper()), *queued = give(pool, probe());

	set_timeouts(pool, MS, 0);
	EXPECT_EQ(-ETIMEDOUT, finish(queued));
	set_timeouts(pool, 0, MS);
	EXPECT_EQ(-EINTR, finish(running));
}

TEST_F(deadline, a_timeout_can_be_turned_off)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *running, *queued;

	set_timeouts(pool, MS, MS);
	set_timeouts(pool, 0, 0);
	running = start(pool, timed(timed(gate(), MS, MS), 0, 0));
	queued = give(pool, timed(timed(probe(), MS, MS), 0, 0));
	linger();
	drain(pool);
	EXPECT_FALSE(running->interrupted);
	EXPECT_EQ(1, queued->runs);
}

TEST_F(deadline, the_run_timeout_does_not_count_the_time_in_the_queue)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task;
	int64_t released;

	occupy(pool, 1);
	task = give(pool, timed(sleeper(), 0, BRIEF));
	linger();
	released = now();
	drain(pool);
	EXPECT_GE(task->done_at - released, BRIEF);
}

TEST_F(deadline, the_queue_timeout_does_not_count_a_delay)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = timed(probe(), BRIEF, 0);
	int64_t began;

	occupy(pool, 1);
	began = now();
	EXPECT_EQ(-ETIMEDOUT, finish(give_later(pool, task, BRIEF)));
	EXPECT_GE(task->done_at - began, 2 * BRIEF);
}

TEST_F(deadline, an_overrun_counts_once_and_a_task_keeps_its_timeouts)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = start(pool, timed(gated(sleeper()), 0, MS));

	AWAIT_STAT(pool, overran, 1);
	linger();
	drain(pool);
	give(pool, task);
	drain(pool);
	EXPECT_EQ(2, stats(pool).overran);
}

TEST_F(deadline, a_negative_time_is_refused_and_sets_neither)
{
	struct probe *task = gate();

	EXPECT_EQ(-EINVAL, kpool_task_set_timeouts(&task->task, -1, 1));
	EXPECT_EQ(-EINVAL, kpool_task_set_timeouts(&task->task, 1, -1));
	start(make_pool(1, 1, 8), task);
	linger();
	EXPECT_EQ(0, finish(task));
	EXPECT_FALSE(task->interrupted);
}

TEST_HARNESS_MAIN
