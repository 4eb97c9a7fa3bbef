// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Where a task goes: to a new worker, to the queue, to a surplus worker, or back. */
#include "suite.h"

POOL_FIXTURE(admission);

TEST_F(admission, create_starts_no_worker)
{
	struct kpool *pool = make_pool(4, 8, 8);

	linger();
	EXPECT_EQ(KPOOL_RUNNING, stats(pool).state);
	EXPECT_EQ(0, stats(pool).threads_started);
	EXPECT_EQ(0, stats(pool).pool_size);
	AWAIT(pool_threads() == helper_threads());
}

TEST_F(admission, below_core_a_task_starts_a_worker_though_one_is_idle)
{
	struct kpool *pool = make_pool(2, 2, 8);
	struct probe *first = give(pool, probe()), *second;

	drain(pool);
	second = start(pool, probe());
	EXPECT_NE(first->run_tid, second->run_tid);
	EXPECT_EQ(2, stats(pool).pool_size);
}

TEST_F(admission, core_then_queue_then_max_then_rejection)
{
	static const struct {
		int result, workers, queued;
	} steps[] = {
		{ 0, 1, 0 }, { 0, 2, 0 }, { 0, 2, 1 },	    { 0, 2, 2 },
		{ 0, 3, 2 }, { 0, 4, 2 }, { -EBUSY, 4, 2 },
	};
	struct kpool *pool = make_pool(2, 4, 2);

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		ASSERT_EQ(steps[i].result, offer(pool, gate()));
		AWAIT_STAT(pool, starting, 0);
		ASSERT_EQ(steps[i].workers, stats(pool).pool_size);
		ASSERT_EQ(steps[i].workers, stats(pool).active);
		ASSERT_EQ(steps[i].queued, stats(pool).queued);
	}
	AWAIT(pool_threads() == 4 + helper_threads());
	drain(pool);
	EXPECT_EQ(6, stats(pool).completed);
	EXPECT_EQ(1, stats(pool).rejected);
}

TEST_F(admission, a_workers_first_task_passes_the_queue)
{
	struct kpool *pool = make_pool(1, 2, 1);
	struct probe *queued, *first;

	occupy(pool, 1);
	queued = give(pool, probe());
	first = start(pool, gate());
	EXPECT_EQ(0, queued->runs);

	release(first);
	EXPECT_EQ(0, finish(queued));
	EXPECT_EQ(first->run_tid, queued->run_tid);
}

TEST_F(admission, with_no_core_a_queued_task_still_gets_a_worker)
{
	struct kpool *pool = make_pool(0, 4, 8);

	EXPECT_EQ(0, finish(give(pool, probe())));
	EXPECT_EQ(1, stats(pool).threads_started);
}

TEST_F(admission, at_core_an_idle_worker_is_reused)
{
	struct kpool *pool = make_pool(1, 4, 8);

	for (int i = 0; i < 10; i++)
		ASSERT_EQ(0, finish(give(pool, probe())));
	EXPECT_EQ(1, stats(pool).threads_started);
}

TEST_F(admission, the_most_recently_idle_worker_is_woken_first)
{
	struct kpool *pool = make_pool(3, 3, 8);
	struct probe *gates[3];

	for (int i = 0; i < 3; i++)
		gates[i] = start(pool, gate());
	for (int i = 0; i < 3; i++) {
		release(gates[i]);
		AWAIT_STAT(pool, active, 2 - i);
		AWAIT(thread_sleeps(gates[i]->run_tid));
	}
	for (int i = 2; i >= 0; i--)
		EXPECT_EQ(gates[i]->run_tid, start(pool, gate())->run_tid);
}

TEST_F(admission, prestart_starts_the_missing_core_workers)
{
	struct kpool *pool = make_pool(3, 8, 8);

	occupy(pool, 1);
	EXPECT_EQ(2, kpool_prestart(pool));
	EXPECT_EQ(3, stats(pool).pool_size);
	EXPECT_EQ(1, stats(pool).active);
	EXPECT_EQ(0, kpool_prestart(pool));
}

TEST_F(admission, prestarted_workers_take_tasks)
{
	struct kpool *pool = make_pool(2, 8, 8);

	ASSERT_EQ(2, kpool_prestart(pool));
	occupy(pool, 2);
	EXPECT_EQ(2, stats(pool).threads_started);
}

TEST_F(admission, prestart_starts_nothing_after_shutdown)
{
	struct kpool *pool = make_pool(2, 2, 8);

	occupy(pool, 1);
	ASSERT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(0, kpool_prestart(pool));
	EXPECT_EQ(1, stats(pool).threads_started);
}

TEST_HARNESS_MAIN
