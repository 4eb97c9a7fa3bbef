// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Priorities: who passes whom, and that nobody starves. */
#include "suite.h"

POOL_FIXTURE(priority);

static struct probe *tasks[64];
static size_t count;

/* Each letter queues a task: High, Normal or Low, in either case. */
static void enqueue(struct kpool *pool, const char *letters)
{
	for (; *letters; letters++) {
		struct probe *task = doing(NULL, (void *)letters);
		enum kpool_priority priority = KPOOL_PRIORITY_NORMAL;

		if (toupper(*letters) != 'N')
			priority = toupper(*letters) == 'H' ? KPOOL_PRIORITY_HIGH :
							      KPOOL_PRIORITY_LOW;
		if (kpool_task_set_priority(&task->task, priority))
			die("a priority was refused");
		tasks[count++] = give(pool, task);
	}
}

static struct kpool *held_pool(unsigned int queue)
{
	struct kpool *pool = make_rejecting(1, queue, KPOOL_REJECT_DISCARD_OLDEST);

	occupy(pool, 1);
	return pool;
}

/* The letters of the tasks that ran, in that order. */
static const char *order(struct kpool *pool)
{
	static char letters[ARRAY_SIZE(tasks) + 1];

	drain(pool);
	for (size_t i = 0; i < count; i++)
		if (tasks[i]->runs)
			letters[tasks[i]->turn - 2] = *(char *)tasks[i]->data;
	return letters;
}

TEST_F(priority, higher_goes_first_and_equals_keep_their_order)
{
	struct kpool *pool = held_pool(64);

	enqueue(pool, "lnhLNH");
	EXPECT_STREQ("hHnNlL", order(pool));
}

TEST_F(priority, normal_goes_next_after_being_passed_8_times)
{
	struct kpool *pool = held_pool(64);

	enqueue(pool, "nNhhhhhhhhHHHHHHHHh");
	EXPECT_STREQ("hhhhhhhhnHHHHHHHHNh", order(pool));
}

TEST_F(priority, low_goes_next_after_being_passed_16_times)
{
	struct kpool *pool = held_pool(64);

	enqueue(pool, "lnnnnnnnnnnnnnnnnNN");
	EXPECT_STREQ("nnnnnnnnnnnnnnnnlNN", order(pool));
}

TEST_F(priority, low_does_not_starve_behind_both_others)
{
	struct kpool *pool = held_pool(64);

	enqueue(pool, "lnnnhhhhhhhhhhhhhhhhhhhh");
	EXPECT_EQ(16, strcspn(order(pool), "l"));
}

TEST_F(priority, discard_oldest_drops_the_oldest_of_the_lowest)
{
	struct kpool *pool = held_pool(4);

	enqueue(pool, "hnlLN");
	EXPECT_STREQ("hnNL", order(pool));
}

TEST_F(priority, a_stop_hands_tasks_back_in_queue_order)
{
	struct kpool *pool = held_pool(64);
	struct kpool_task *unrun;
	char letters[5] = {};

	enqueue(pool, "lnhH");
	ASSERT_EQ(4, kpool_shutdown_now(pool, &unrun));
	for (int i = 0; i < 4; i++, unrun = kpool_task_next(unrun))
		letters[i] = *(char *)probe_of(unrun)->data;
	EXPECT_STREQ("hHnl", letters);
}

TEST_F(priority, a_task_keeps_it_for_later_submits_and_past_a_bad_value)
{
	struct kpool *pool = held_pool(64);

	enqueue(pool, "nh");
	ASSERT_EQ(0, kpool_remove(pool, &tasks[1]->task));
	EXPECT_EQ(-EINVAL, kpool_task_set_priority(&tasks[1]->task, KPOOL_PRIORITY_LOW + 1));
	give_later(pool, tasks[1], 0);
	AWAIT_STAT(pool, queued, 2);
	EXPECT_STREQ("hn", order(pool));
}

TEST_HARNESS_MAIN
