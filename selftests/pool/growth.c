// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* When a pool goes beyond its core size. */
#include "suite.h"

POOL_FIXTURE(growth);

static struct kpool *growing(unsigned int core, unsigned int max, unsigned int queue,
			     enum kpool_growth growth)
{
	struct kpool_config config = sized(core, max, queue);

	config.growth = growth;
	return create(&config);
}

static void give_gates(struct kpool *pool, int count)
{
	while (count--)
		give(pool, gate());
}

TEST_F(growth, by_default_max_is_never_reached_behind_an_unbounded_queue)
{
	struct kpool *pool = make_pool(0, 8, KPOOL_UNBOUNDED);

	give_gates(pool, 8);
	linger();
	AWAIT_STAT(pool, running, 1);
	EXPECT_EQ(1, stats(pool).threads_started);
}

TEST_F(growth, eager_reaches_max_before_it_queues)
{
	struct kpool *pool = growing(0, 8, KPOOL_UNBOUNDED, KPOOL_GROW_EAGER);

	give_gates(pool, 10);
	AWAIT_STAT(pool, running, 8);
	EXPECT_EQ(2, stats(pool).queued);
	EXPECT_EQ(8, stats(pool).threads_started);
}

TEST_F(growth, eager_starts_none_while_one_is_idle)
{
	struct kpool *pool = growing(0, 8, 8, KPOOL_GROW_EAGER);

	occupy(pool, 3);
	drain(pool);
	give_gates(pool, 3);
	AWAIT_STAT(pool, running, 3);
	EXPECT_EQ(3, stats(pool).threads_started);
	occupy(pool, 1);
}

TEST_F(growth, a_new_rule_reaches_tasks_that_already_wait)
{
	for (int growth = KPOOL_GROW_EAGER; growth <= KPOOL_GROW_ON_BLOCK; growth++) {
		struct kpool *pool = make_pool(1, 4, 8);

		give_gates(pool, 6);
		ASSERT_EQ(0, kpool_set_growth(pool, growth));
		AWAIT_STAT(pool, running, 4);
	}
}

TEST_F(growth, on_block_replaces_sleeping_workers_up_to_max)
{
	struct kpool *pool = growing(1, 5, 64, KPOOL_GROW_ON_BLOCK);

	give_gates(pool, 8);
	AWAIT_STAT(pool, running, 5);
	linger();
	EXPECT_EQ(5, stats(pool).threads_started);
}

TEST_F(growth, on_block_starts_no_more_workers_than_there_are_tasks)
{
	struct kpool *pool = growing(1, 1000, 64, KPOOL_GROW_ON_BLOCK);

	for (int round = 0; round < 5; round++) {
		give_gates(pool, 8);
		AWAIT_STAT(pool, running, 8);
		drain(pool);
	}
	EXPECT_EQ(8, stats(pool).threads_started);
}

static atomic_int computing;
static atomic_bool enough;

/* Not a probe: that makes system calls, in which it might sleep. */
static int compute(struct kpool_task *task)
{
	computing++;
	while (!atomic_load_explicit(&enough, memory_order_relaxed))
		;
	return 0;
}

static void keep_computing(struct kpool *pool, int count)
{
	static struct kpool_task tasks[8];

	for (int i = 0; i < count; i++) {
		tasks[i].run = compute;
		if (kpool_execute(pool, &tasks[i]))
			die("a task was refused");
	}
	AWAIT(computing == count);
}

TEST_F(growth, on_block_never_grows_for_tasks_that_compute_or_wait_for_a_cpu)
{
	struct kpool *pool = growing(4, 16, 64, KPOOL_GROW_ON_BLOCK);

	keep_computing(pool, 4);
	give_gates(pool, 8);
	linger();
	linger();
	EXPECT_EQ(4, stats(pool).threads_started);
	enough = true;
}

TEST_F(growth, on_block_lets_the_surplus_go_when_the_sleepers_wake)
{
	struct kpool *pool = growing(1, 8, 64, KPOOL_GROW_ON_BLOCK);
	struct probe *waiting;

	occupy(pool, 3);
	keep_computing(pool, 1);
	waiting = give(pool, probe());
	linger();
	EXPECT_EQ(0, waiting->runs);

	release_all();
	ASSERT_EQ(0, kpool_set_keep_alive(pool, MS));
	AWAIT_STAT(pool, pool_size, 1);
	enough = true;
	EXPECT_EQ(0, finish(waiting));
}

TEST_HARNESS_MAIN
