// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Waiting for all of some futures, or for the first success. */
#include "suite.h"

#define COUNT 3

POOL_FIXTURE(invoke);

static struct kpool_future futures[COUNT];
static struct probe *tasks[COUNT];

static void prepare(struct probe *first, struct probe *second, struct probe *third)
{
	tasks[0] = first;
	tasks[1] = second;
	tasks[2] = third;
	for (int i = 0; i < COUNT; i++)
		kpool_future_init(&futures[i], probe_call, tasks[i]);
}

/* Insists that the future has ended. */
static int result_of(int i)
{
	int result;

	if (kpool_future_wait(&futures[i], 0, &result) < 0)
		die("future %d has not ended", i);
	return result;
}

/* A sleeper can only have been cancelled, or interrupted if it had begun. */
static bool called_off(int i)
{
	return result_of(i) == (tasks[i]->runs ? -EINTR : -ECANCELED);
}

static int invoke_all(void *pool)
{
	return kpool_invoke_all(pool, futures, COUNT, KPOOL_FOREVER);
}

static int invoke_any(void *pool)
{
	return kpool_invoke_any(pool, futures, COUNT, KPOOL_FOREVER);
}

TEST_F(invoke, all_waits_for_each_even_after_a_failure)
{
	struct actor *invoker;

	prepare(returning(-EIO), gated(returning(1)), returning(2));
	invoker = actor_block(invoke_all, make_pool(2, 2, 8));
	AWAIT(kpool_future_poll(&futures[0]) && kpool_future_poll(&futures[2]));
	EXPECT_FALSE(invoker->returned);
	release_all();
	EXPECT_EQ(0, actor_join(invoker));
	EXPECT_EQ(-EIO, result_of(0));
	EXPECT_EQ(1, result_of(1));
	EXPECT_EQ(2, result_of(2));
}

TEST_F(invoke, a_timeout_calls_off_the_rest)
{
	struct kpool *pool = make_pool(1, 1, 8);

	for (int any = 0; any < 2; any++) {
		int64_t began = now();

		prepare(sleeper(), sleeper(), sleeper());
		EXPECT_EQ(-ETIMEDOUT, any ? kpool_invoke_any(pool, futures, COUNT, BRIEF) :
					    kpool_invoke_all(pool, futures, COUNT, BRIEF));
		EXPECT_GE(now() - began, BRIEF);
		EXPECT_TRUE(called_off(0));
		EXPECT_EQ(-ECANCELED, result_of(1));
		EXPECT_EQ(-ECANCELED, result_of(2));
	}
}

TEST_F(invoke, a_refusal_calls_off_the_rest)
{
	for (int any = 0; any < 2; any++) {
		struct kpool *pool = make_pool(1, 1, 0);

		occupy(pool, 1);
		prepare(probe(), probe(), probe());
		EXPECT_EQ(-EBUSY, any ? invoke_any(pool) : invoke_all(pool));
		EXPECT_EQ(-EBUSY, result_of(0));
		EXPECT_EQ(-ECANCELED, result_of(1));
		EXPECT_EQ(-ECANCELED, result_of(2));
	}
}

TEST_F(invoke, any_gives_the_first_success_and_calls_off_the_losers)
{
	prepare(returning(-EIO), sleeper(), returning(7));
	EXPECT_EQ(2, invoke_any(make_pool(2, 2, 8)));
	EXPECT_EQ(-EIO, result_of(0));
	EXPECT_TRUE(called_off(1));
	EXPECT_EQ(7, result_of(2));
}

TEST_F(invoke, any_waits_for_a_loser_that_ignores_the_interrupt)
{
	struct actor *invoker;

	prepare(gate(), gated(returning(7)), sleeper());
	invoker = actor_block(invoke_any, make_pool(3, 3, 8));
	AWAIT_COUNT(&tasks[2]->runs, 1);
	release(tasks[1]);
	AWAIT(kpool_future_poll(&futures[2]));
	linger();
	EXPECT_FALSE(invoker->returned);
	release(tasks[0]);
	EXPECT_EQ(1, actor_join(invoker));
}

TEST_F(invoke, any_says_when_all_failed_or_were_dropped)
{
	struct kpool *pool = make_rejecting(1, 8, KPOOL_REJECT_DISCARD);

	prepare(returning(-EIO), returning(-EIO), returning(-EPERM));
	EXPECT_EQ(-ENODATA, invoke_any(pool));
	EXPECT_EQ(-EPERM, result_of(2));

	occupy(pool, 1);
	ASSERT_EQ(0, kpool_set_queue_capacity(pool, 0));
	prepare(probe(), probe(), probe());
	EXPECT_EQ(-ENODATA, invoke_any(pool));
}

TEST_F(invoke, no_futures_or_a_negative_timeout_submit_nothing)
{
	struct kpool *pool = make_pool(1, 1, 8);

	prepare(probe(), probe(), probe());
	EXPECT_EQ(0, kpool_invoke_all(pool, futures, 0, 0));
	EXPECT_EQ(-EINVAL, kpool_invoke_any(pool, futures, 0, 0));
	EXPECT_EQ(-EINVAL, kpool_invoke_all(pool, futures, COUNT, -1));
	EXPECT_EQ(-EINVAL, kpool_invoke_any(pool, futures, COUNT, -1));
	EXPECT_EQ(0, stats(pool).accepted);
}

static int all_from_a_task(struct probe *task)
{
	return invoke_all(task->data);
}

static int any_from_a_task(struct probe *task)
{
	return invoke_any(task->data);
}

TEST_F(invoke, a_pools_only_worker_may_invoke_on_it)
{
	struct kpool *pool = make_pool(1, 1, 8);

	prepare(returning(1), returning(2), returning(3));
	EXPECT_EQ(0, finish(give(pool, doing(all_from_a_task, pool))));
	EXPECT_EQ(3, result_of(2));

	prepare(returning(-EIO), returning(2), sleeper());
	EXPECT_EQ(1, finish(give(pool, doing(any_from_a_task, pool))));
	EXPECT_EQ(-ECANCELED, result_of(2));
}

TEST_F(invoke, an_interrupt_of_the_invoker_calls_off_the_rest)
{
	struct kpool *pool = make_pool(1, 1, 8), *other = make_pool(1, 1, 8);

	for (int any = 0; any < 2; any++) {
		struct probe *invoker = doing(any ? any_from_a_task : all_from_a_task, other);

		prepare(sleeper(), sleeper(), sleeper());
		give(pool, invoker);
		AWAIT_COUNT(&tasks[0]->runs, 1);
		EXPECT_EQ(-EINPROGRESS, kpool_cancel(pool, &invoker->task, true));
		EXPECT_EQ(-EINTR, finish(invoker));
		EXPECT_TRUE(called_off(0) && called_off(1) && called_off(2));
	}
}

TEST_HARNESS_MAIN
