// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* When workers leave. */
#include "suite.h"

POOL_FIXTURE(retire);

static struct kpool *idle_pool(unsigned int core, unsigned int workers)
{
	struct kpool *pool = make_pool(core, workers, 0);

	occupy(pool, workers);
	drain(pool);
	return pool;
}

TEST_F(retire, surplus_workers_leave_after_keep_alive_and_core_ones_stay)
{
	struct kpool_config config = sized(2, 5, 0);
	struct kpool *pool;
	int64_t released;

	config.keep_alive_ns = BRIEF;
	pool = create(&config);
	occupy(pool, 5);
	linger();
	ASSERT_EQ(5, stats(pool).pool_size);

	released = now();
	release_all();
	AWAIT(stats(pool).pool_size < 5);
	EXPECT_GE(now() - released, BRIEF);
	AWAIT_STAT(pool, pool_size, 2);
	AWAIT(pool_threads() == 2 + helper_threads());
	linger();
	EXPECT_EQ(2, stats(pool).pool_size);
	EXPECT_EQ(5, stats(pool).largest_pool_size);
}

TEST_F(retire, a_shorter_keep_alive_reaches_idle_workers)
{
	struct kpool *pool = idle_pool(1, 3);

	linger();
	ASSERT_EQ(3, stats(pool).pool_size);
	ASSERT_EQ(0, kpool_set_keep_alive(pool, MS));
	AWAIT_STAT(pool, pool_size, 1);
}

TEST_F(retire, a_keep_alive_of_zero_keeps_no_surplus)
{
	struct kpool *pool = idle_pool(1, 3);

	ASSERT_EQ(0, kpool_set_keep_alive(pool, 0));
	AWAIT_STAT(pool, pool_size, 1);
}

TEST_F(retire, the_longest_keep_alive_does_not_wrap)
{
	struct kpool *pool = idle_pool(0, 2);

	for (int less = 0; less < 2; less++) {
		ASSERT_EQ(0, kpool_set_keep_alive(pool, KPOOL_FOREVER - less));
		linger();
		EXPECT_EQ(2, stats(pool).pool_size);
	}
}

TEST_F(retire, core_timeout_reaches_idle_core_workers)
{
	struct kpool *pool = idle_pool(2, 2);

	ASSERT_EQ(0, kpool_set_keep_alive(pool, MS));
	linger();
	ASSERT_EQ(2, stats(pool).pool_size);
	ASSERT_EQ(0, kpool_set_core_timeout(pool, true));
	AWAIT_STAT(pool, pool_size, 0);
	AWAIT(pool_threads() == helper_threads());
	EXPECT_EQ(0, finish(give(pool, probe())));
}

TEST_F(retire, core_timeout_can_be_turned_off_again)
{
	struct kpool *pool = idle_pool(2, 2);

	ASSERT_EQ(0, kpool_set_core_timeout(pool, true));
	ASSERT_EQ(0, kpool_set_core_timeout(pool, false));
	ASSERT_EQ(0, kpool_set_keep_alive(pool, MS));
	linger();
	EXPECT_EQ(2, stats(pool).pool_size);
}

TEST_F(retire, the_last_worker_never_strands_a_task)
{
	struct kpool_config config = sized(0, 1, 8);
	struct probe *task = probe();
	struct kpool *pool;

	config.keep_alive_ns = 0;
	pool = create(&config);
	/* Each submit races the retirement that follows the task before. */
	for (int i = 1; i <= 200; i++) {
		give(pool, task);
		AWAIT_COUNT(&task->dones, i);
	}
	AWAIT_STAT(pool, pool_size, 0);
	EXPECT_EQ(1, stats(pool).largest_pool_size);
}

TEST_F(retire, a_trickle_of_tasks_lets_the_other_workers_go)
{
	struct kpool *pool = idle_pool(1, 4);
	struct probe *task = probe();

	ASSERT_EQ(0, kpool_set_queue_capacity(pool, 8));
	ASSERT_EQ(0, kpool_set_keep_alive(pool, 5 * BRIEF));
	for (int64_t since = now(); stats(pool).pool_size > 1;) {
		ASSERT_LT(now() - since, LONG_WAIT);
		give(pool, task);
		drain(pool);
	}
}

TEST_F(retire, after_lowering_core_idle_workers_wait_for_keep_alive)
{
	struct kpool *pool = idle_pool(3, 3);

	ASSERT_EQ(0, kpool_resize(pool, 1, 3));
	linger();
	EXPECT_EQ(3, stats(pool).pool_size);
	ASSERT_EQ(0, kpool_set_keep_alive(pool, MS));
	AWAIT_STAT(pool, pool_size, 1);
}

TEST_F(retire, lowering_core_reaches_idle_workers)
{
	struct kpool *pool = idle_pool(3, 3);

	ASSERT_EQ(0, kpool_set_keep_alive(pool, MS));
	linger();
	ASSERT_EQ(0, kpool_resize(pool, 1, 3));
	AWAIT_STAT(pool, pool_size, 1);
}

TEST_F(retire, after_lowering_max_idle_workers_leave_at_once)
{
	struct kpool *pool = idle_pool(4, 4);

	ASSERT_EQ(0, kpool_resize(pool, 1, 2));
	AWAIT_STAT(pool, pool_size, 2);
	linger();
	EXPECT_EQ(2, stats(pool).pool_size);
}

TEST_F(retire, a_shrink_under_backlog_acts_as_tasks_end_and_interrupts_none)
{
	struct kpool *pool = make_pool(8, 8, 100);
	struct probe *running[8];

	for (int i = 0; i < 8; i++)
		running[i] = start(pool, gate());
	for (int i = 0; i < 100; i++)
		give(pool, gate());
	ASSERT_EQ(0, kpool_resize(pool, 2, 2));
	EXPECT_EQ(8, stats(pool).pool_size);

	for (int i = 0; i < 8; i++) {
		EXPECT_EQ(0, finish(running[i]));
		EXPECT_FALSE(running[i]->interrupted);
	}
	AWAIT_STAT(pool, completed, 8);
	AWAIT_STAT(pool, pool_size, 2);
	AWAIT_STAT(pool, queued, 98);
	drain(pool);
	EXPECT_EQ(108, stats(pool).completed);
	EXPECT_EQ(8, stats(pool).threads_started);
}

TEST_HARNESS_MAIN
