// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Direct hand-off, the bounded and the unbounded queue, and changes among them. */
#include "suite.h"

#define MANY 5000 /* more than the default capacity */

POOL_FIXTURE(queue);

static int nothing(struct kpool_task *task)
{
	return 0;
}

/* Returns how many tasks the pool took, up to @limit. */
static int fill(struct kpool *pool, int limit)
{
	static struct kpool_task tasks[MANY];
	static int used;
	int count;

	for (count = 0; count < limit; count++, used++) {
		tasks[used].run = nothing;
		if (kpool_execute(pool, &tasks[used]))
			break;
	}
	return count;
}

TEST_F(queue, tasks_start_in_the_order_in_which_they_came)
{
	struct kpool *pool = make_pool(1, 1, 20);
	struct probe *tasks[20];

	occupy(pool, 1);
	for (int i = 0; i < 20; i++)
		tasks[i] = give(pool, probe());
	drain(pool);
	for (int i = 0; i < 20; i++)
		EXPECT_EQ(i + 2, tasks[i]->turn);
}

TEST_F(queue, a_bounded_one_holds_exactly_its_capacity)
{
	struct kpool *pool = make_pool(1, 1, 7);

	occupy(pool, 1);
	EXPECT_EQ(7, fill(pool, 20));
	EXPECT_EQ(7, stats(pool).queued);
}

TEST_F(queue, an_unbounded_one_refuses_nothing)
{
	struct kpool *pool = make_pool(1, 1, KPOOL_UNBOUNDED);

	occupy(pool, 1);
	EXPECT_EQ(MANY, fill(pool, MANY));
	EXPECT_EQ(MANY, stats(pool).queued);
	drain(pool);
	EXPECT_EQ(MANY + 1, stats(pool).completed);
}

TEST_F(queue, hand_off_grows_the_pool_and_never_queues)
{
	struct kpool *pool = make_pool(0, 3, 0);

	occupy(pool, 3);
	EXPECT_EQ(-EBUSY, offer(pool, probe()));
	EXPECT_EQ(0, stats(pool).queued);
}

TEST_F(queue, hand_off_prefers_an_idle_worker_to_a_new_one)
{
	struct kpool *pool = make_pool(0, 8, 0);

	for (int i = 0; i < 10; i++) {
		give(pool, probe());
		drain(pool);
	}
	EXPECT_EQ(1, stats(pool).threads_started);
}

TEST_F(queue, hand_off_gives_each_idle_worker_one_task)
{
	struct kpool *pool = make_pool(2, 2, 0);

	occupy(pool, 2);
	drain(pool);
	EXPECT_EQ(0, offer(pool, gate()));
	EXPECT_EQ(0, offer(pool, gate()));
	EXPECT_EQ(-EBUSY, offer(pool, gate()));
}

TEST_F(queue, any_kind_changes_to_any_other_while_tasks_wait)
{
	static const unsigned int kinds[] = { 0, 4, KPOOL_UNBOUNDED };
	static const int room[3][3] = { { 0, 4, 9 }, { 0, 2, 9 }, { 0, 2, 9 } };

	for (int i = 0; i < 9; i++) {
		struct kpool *pool = make_pool(1, 1, kinds[i / 3]);
		int before, after;

		occupy(pool, 1);
		before = fill(pool, 2);
		ASSERT_EQ(0, kpool_set_queue_capacity(pool, kinds[i % 3]));
		EXPECT_EQ(kinds[i % 3], stats(pool).queue_capacity);
		after = fill(pool, 9);
		EXPECT_EQ(room[i / 3][i % 3], after);
		terminate(pool);
		EXPECT_EQ(1 + before + after, stats(pool).completed);
	}
}

TEST_F(queue, a_capacity_below_the_backlog_drops_nothing_and_admits_nothing)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *tasks[5];

	for (int i = 0; i < 5; i++)
		tasks[i] = give(pool, gate());
	AWAIT_COUNT(&tasks[0]->runs, 1);
	ASSERT_EQ(0, kpool_set_queue_capacity(pool, 2));
	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(4 - i, stats(pool).queued);
		EXPECT_EQ(-EBUSY, offer(pool, probe()));
		release(tasks[i]);
		AWAIT_COUNT(&tasks[i + 1]->runs, 1);
	}
	EXPECT_EQ(0, offer(pool, probe()));
	drain(pool);
	EXPECT_EQ(6, stats(pool).completed);
}

static long resident_kib(void)
{
	return strtol(thread_status(gettid(), "VmRSS"), NULL, 10);
}

TEST_F(queue, a_large_capacity_costs_no_memory)
{
	unsigned int capacity = 1 << 24;
	struct kpool *pool;
	long before;

	ASSERT_EQ(0, finish(give(make_pool(1, 1, 1), probe())));
	before = resident_kib();
	pool = make_pool(1, 1, capacity);
	ASSERT_EQ(0, finish(give(pool, probe())));
	EXPECT_EQ(capacity, stats(pool).queue_capacity);
	EXPECT_LT(resident_kib() - before, 16 << 10);
}

TEST_HARNESS_MAIN
