// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Queue and run timeouts, keep-alive, and the pause after a failed start, to the nanosecond. */
#include "stage.h"

static struct kpool_task a, b, c;

/* Each of these tasks is submitted by the one before it, so standing back gains nothing. */
TEST(a_worker_seldom_stands_back_for_a_stream_that_does_not_come)
{
	unsigned int pauses = 0;

	set_stage(sized(1, 1, 8));
	submit(&a);
	for (int i = 0; i < 4096; i++) {
		unsigned long long reads = stage.clock_reads;

		submit(i % 2 ? &a : &b);
		ASSERT_NE(NULL, step(0, false));
		pauses += stage.clock_reads != reads;
	}
	EXPECT_LT(0, pauses);
	EXPECT_GT(16, pauses);
}

TEST(a_pool_without_a_name_or_a_timeout_reads_no_clock_for_its_tasks)
{
	set_stage(sized(1, 1, 8));
	submit(&a);
	submit(&b);
	submit(&c);
	EXPECT_EQ(2, stats().queued);
	EXPECT_EQ(&b, step(0, false));
	EXPECT_EQ(&c, step(0, false));
	EXPECT_EQ(2, stats().completed);
	EXPECT_EQ(0, stage.clock_reads);
	EXPECT_EQ(KPOOL_FOREVER, stage.ex.armed);
}

TEST(the_shorter_of_the_two_queue_timeouts_applies)
{
	set_stage(sized(1, 1, 8));
	set(KPOOL_KEY_QUEUE_TIMEOUT, 50 * MS);
	kpool_task_set_timeouts(&b, HOUR, 0);
	kpool_task_set_timeouts(&c, 10 * MS, 0);
	submit(&a);
	submit(&b);
	submit(&c);
	pass(10 * MS - 1);
	EXPECT_EQ(0, stats().expired);
	pass(1);
	EXPECT_EQ(&c, ended_with(-ETIMEDOUT));
	pass(40 * MS - 1);
	EXPECT_EQ(1, stats().expired);
	pass(1);
	EXPECT_EQ(&b, ended_with(-ETIMEDOUT));
}

TEST(an_expired_task_does_not_run_even_if_the_timer_is_late)
{
	set_stage(sized(1, 1, 8));
	kpool_task_set_timeouts(&b, MS, 0);
	submit(&a);
	submit(&b);
	submit(&c);
	stage.now += MS;
	EXPECT_EQ(&c, step(0, false));
	EXPECT_EQ(&b, ended_with(-ETIMEDOUT));
}

TEST(timeouts_that_are_turned_on_count_from_then)
{
	set_stage(sized(1, 1, 8));
	submit(&a);
	submit(&b);
	pass(HOUR);
	set(KPOOL_KEY_QUEUE_TIMEOUT, 10 * MS);
	set(KPOOL_KEY_RUN_TIMEOUT, 20 * MS);
	pass(10 * MS - 1);
	EXPECT_EQ(0, stats().ending);
	pass(10 * MS);
	EXPECT_EQ(&b, ended_with(-ETIMEDOUT));
	EXPECT_EQ(1, stats().expired);
	EXPECT_EQ(0, stats().overran);
	pass(1);
	EXPECT_EQ(1, stats().overran);
}

TEST(an_overrun_is_counted_once_and_interrupted_until_it_ends)
{
	set_stage(sized(1, 1, 8));
	kpool_task_set_timeouts(&a, 0, 10 * MS);
	submit(&a);
	submit(&b);
	pass(10 * MS - 1);
	EXPECT_EQ(0, stage.interrupts);
	pass(1);
	EXPECT_EQ(1, stage.interrupts);
	pass(SECOND);
	EXPECT_LT(5, stage.interrupts);
	EXPECT_GT(20, stage.interrupts);
	EXPECT_EQ(1, stats().overran);

	ASSERT_EQ(&b, step(0, false));
	EXPECT_FALSE(stage.workers[0].duty.interrupt.raised);
	stage.interrupts = 0;
	pass(HOUR);
	EXPECT_EQ(0, stage.interrupts);
	EXPECT_EQ(KPOOL_FOREVER, stage.ex.armed);
}

TEST(a_surplus_worker_retires_at_its_keep_alive_however_often_it_is_woken)
{
	set_stage(sized(1, 2, 0));
	submit(&a);
	submit(&b);
	step(1, false);
	EXPECT_EQ(START + 60 * SECOND, stage.slept_until);
	pass(60 * SECOND - 1);
	step(1, false);
	EXPECT_EQ(2, stats().pool_size);
	pass(1);
	step(1, false);
	EXPECT_EQ(1, stats().pool_size);
	step(0, false);
	EXPECT_EQ(KPOOL_FOREVER, stage.slept_until);
}

TEST(failed_starts_are_retried_ever_more_slowly_and_need_no_other_submit)
{
	set_stage(sized(4, 4, 8));
	stage.fail_spawns = true;
	ASSERT_EQ(0, submit(&a));
	pass(SECOND);
	EXPECT_EQ(10, stats().threads_failed);
	pass(10 * SECOND);
	EXPECT_EQ(20, stats().threads_failed);
	EXPECT_EQ(0, stats().pool_size);

	stage.fail_spawns = false;
	pass(SECOND);
	EXPECT_EQ(&a, step(0, false));
	EXPECT_EQ(1, stats().pool_size);
}

TEST_HARNESS_MAIN
