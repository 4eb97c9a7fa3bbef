// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Parallel loops. */
#include "suite.h"

POOL_FIXTURE(parallel);

static struct kpool *pool;
static atomic_int arrived;

static int mark(size_t begin, size_t end, void *marks)
{
	if (begin >= end)
		die("an empty range");
	while (begin < end)
		((char *)marks)[begin++]++;
	return 0;
}

static int covers_once(size_t count)
{
	char *marks = calloc(count + 1, 1);
	int result = kpool_parallel_for(pool, count, mark, marks);

	for (size_t i = 0; i <= count && !result; i++)
		result = marks[i] == (i < count) ? 0 : -EDOM;
	free(marks);
	return result;
}

TEST_F(parallel, each_index_is_covered_once)
{
	static const size_t counts[] = { 0, 1, 2, 3, 17, 1000, 100003 };

	pool = make_pool(3, 3, 0);
	for (int i = 0; i < ARRAY_SIZE(counts); i++)
		EXPECT_EQ(0, covers_once(counts[i]));
	EXPECT_EQ(-EINVAL, kpool_parallel_for(pool, 1, NULL, NULL));
}

static int nest(size_t begin, size_t end, void *depth)
{
	int result = 0;

	for (; begin < end && !result; begin++)
		result = depth ? kpool_parallel_for(pool, 4, nest, (char *)depth - 1) :
				 covers_once(9);
	return result;
}

TEST_F(parallel, loops_nest)
{
	pool = make_pool(2, 2, 0);
	EXPECT_EQ(0, kpool_parallel_for(pool, 4, nest, (void *)3));
}

static int add_length(size_t begin, size_t end, void *total)
{
	*(atomic_size_t *)total += end - begin;
	return 0;
}

TEST_F(parallel, the_largest_count_does_not_wrap)
{
	atomic_size_t total = 0;

	EXPECT_EQ(0, kpool_parallel_for(make_pool(2, 2, 0), SIZE_MAX, add_length, &total));
	EXPECT_EQ(SIZE_MAX, total);
}

TEST_F(parallel, the_caller_does_it_all_on_a_full_pool)
{
	pool = make_pool(2, 2, 0);
	occupy(pool, 2);
	EXPECT_EQ(0, covers_once(1000));
	/* Nothing of the loop is left for the workers. */
	EXPECT_EQ(2, stats(pool).accepted - stats(pool).ended);
}

static int meet_then_fail(size_t begin, size_t end, void *arg)
{
	int place = atomic_fetch_add(&arrived, 1);

	return place == 3 ? -EIO : kpool_sleep(KPOOL_FOREVER);
}

TEST_F(parallel, as_many_threads_as_workers_take_part_and_a_failure_stops_them)
{
	EXPECT_EQ(-EIO, kpool_parallel_for(make_pool(4, 4, 0), 1000000, meet_then_fail, NULL));
	EXPECT_EQ(4, arrived);
}

static int await_interrupt(size_t begin, size_t end, void *arg)
{
	kpool_sleep(KPOOL_FOREVER);
	return 0;
}

static int loop_for_ever(struct probe *task)
{
	return kpool_parallel_for(task->pool, SIZE_MAX, await_interrupt, NULL);
}

TEST_F(parallel, a_loop_ends_at_its_tasks_deadline)
{
	struct probe *task = doing(loop_for_ever, NULL);
	int err;

	pool = make_pool(2, 2, 0);
	for (int64_t time = BRIEF; !task->runs; time *= 2) {
		kpool_task_set_deadline(&task->task, kpool_now() + time);
		err = offer(pool, task);
		ASSERT_TRUE(!err || err == -ETIMEDOUT);
		drain(pool);
	}
	EXPECT_EQ(-ETIMEDOUT, task->result);
}

TEST_F(parallel, a_pool_that_has_been_shut_down_says_so)
{
	pool = make_pool(1, 1, 0);
	kpool_shutdown(pool);
	EXPECT_EQ(-ESHUTDOWN, covers_once(10));
}

TEST_HARNESS_MAIN
