// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Delayed and periodic tasks, to the nanosecond. */
#include "stage.h"

static struct kpool_task a, b, c;

TEST(a_task_is_due_at_its_delay_and_an_idle_pool_does_not_wake_before)
{
	struct kpool_config config = sized(0, 1, 8);

	config.keep_alive_ns = 0;
	set_stage(config);
	ASSERT_EQ(0, schedule(&a, KPOOL_AFTER_DELAY, 5 * SECOND, 0));
	pass(5 * SECOND - 1);
	EXPECT_EQ(0, stage.ticks);
	EXPECT_EQ(0, stats().pool_size);
	pass(1);
	EXPECT_EQ(&a, step(0, false));
	EXPECT_EQ(NULL, step(0, false));
	pass(HOUR);
	EXPECT_EQ(1, stage.ticks);
	EXPECT_EQ(0, stats().pool_size);
}

TEST(tasks_that_are_due_together_keep_their_order)
{
	set_stage(sized(1, 1, 8));
	schedule(&b, KPOOL_AFTER_DELAY, 2 * MS, 0);
	schedule(&c, KPOOL_AFTER_DELAY, 2 * MS, 0);
	schedule(&a, KPOOL_AFTER_DELAY, MS, 0);
	pass(2 * MS);
	EXPECT_EQ(&a, step(0, false));
	EXPECT_EQ(&b, step(0, false));
	EXPECT_EQ(&c, step(0, false));
}

TEST(a_fixed_rate_does_not_drift_with_the_length_of_a_run)
{
	set_stage(sized(1, 1, 8));
	schedule(&a, KPOOL_FIXED_RATE, 100 * MS, 100 * MS);
	for (int tick = 1; tick <= 5; tick++) {
		ASSERT_EQ(START + tick * 100 * MS, stage.ex.armed);
		pass(stage.ex.armed - stage.now);
		ASSERT_EQ(&a, step(0, false));
		pass(30 * MS);
		ASSERT_EQ(NULL, step(0, true));
	}
	EXPECT_EQ(5, stats().completed);
	EXPECT_EQ(0, stats().missed_ticks);
}

TEST(a_fixed_delay_counts_from_the_end_of_a_run)
{
	set_stage(sized(1, 1, 8));
	schedule(&a, KPOOL_FIXED_DELAY, 0, 100 * MS);
	pass(0);
	ASSERT_EQ(&a, step(0, false));
	pass(330 * MS);
	step(0, true);
	EXPECT_EQ(START + 430 * MS, stage.ex.armed);
	EXPECT_EQ(0, stats().missed_ticks);
}

TEST(after_a_pause_there_is_one_run_in_the_old_phase_and_the_misses_are_counted)
{
	set_stage(sized(1, 1, 8));
	schedule(&a, KPOOL_FIXED_RATE, 100 * MS, 100 * MS);
	stage.now += 2050 * MS;
	pass(0);
	ASSERT_EQ(&a, step(0, false));
	EXPECT_EQ(NULL, step(0, true));
	EXPECT_EQ(START + 2100 * MS, stage.ex.armed);
	EXPECT_EQ(19, stats().missed_ticks);
}

TEST(replay_runs_every_missed_tick)
{
	int runs = 0;

	set_stage(sized(1, 1, 8));
	schedule(&a, KPOOL_FIXED_RATE_REPLAY, 100 * MS, 100 * MS);
	stage.now += 2050 * MS;
	for (pass(0); step(0, false); pass(0)) {
		step(0, true);
		runs++;
	}
	EXPECT_EQ(20, runs);
	EXPECT_EQ(0, stats().missed_ticks);
	EXPECT_EQ(START + 2100 * MS, stage.ex.armed);
}

TEST(a_run_that_outlasts_its_period_is_not_joined_by_another)
{
	set_stage(sized(2, 2, 8));
	schedule(&a, KPOOL_FIXED_RATE_REPLAY, 0, MS);
	pass(0);
	ASSERT_EQ(&a, step(0, false));
	pass(HOUR);
	EXPECT_EQ(1, stats().accepted);
	EXPECT_EQ(1, stats().pool_size);
}

static void check_short_timer_beside_huge_times(struct __test_metadata *_metadata, bool short_first)
{
	struct kpool_config config = sized(0, 1, 8);

	config.keep_alive_ns = KPOOL_FOREVER - 1;
	config.queue_timeout_ns = KPOOL_FOREVER - 1;
	config.run_timeout_ns = KPOOL_FOREVER - 1;
	set_stage(config);
	if (short_first)
		schedule(&a, KPOOL_FIXED_RATE, 10 * MS, KPOOL_FOREVER);
	ASSERT_EQ(0, schedule(&b, KPOOL_AFTER_DELAY, KPOOL_FOREVER, 0));
	ASSERT_EQ(0, schedule(&c, KPOOL_FIXED_DELAY, KPOOL_FOREVER - 1, KPOOL_FOREVER));
	if (!short_first)
		schedule(&a, KPOOL_FIXED_RATE, 10 * MS, KPOOL_FOREVER);

	ASSERT_EQ(START + 10 * MS, stage.ex.armed);
	pass(10 * MS);
	ASSERT_EQ(&a, step(0, false));
	EXPECT_EQ(NULL, step(0, true));
	EXPECT_EQ(KPOOL_FOREVER, stage.slept_until);
	EXPECT_EQ(KPOOL_FOREVER, stage.ex.armed);
	EXPECT_EQ(3, stats().delayed);
}

TEST(huge_times_saturate_after_a_short_timer)
{
	check_short_timer_beside_huge_times(_metadata, true);
}

TEST(huge_times_saturate_before_a_short_timer)
{
	check_short_timer_beside_huge_times(_metadata, false);
}

TEST(a_due_task_joins_a_full_queue_and_is_not_discarded_from_it)
{
	struct kpool_config config = sized(1, 1, 0);
	struct submission sub = {};
	struct duty duty;

	config.reject = KPOOL_REJECT_DISCARD_OLDEST;
	set_stage(config);
	submit(&a);
	schedule(&b, KPOOL_AFTER_DELAY, MS, 0);
	pass(MS);
	EXPECT_EQ(1, stats().queued);
	ASSERT_EQ(KPOOL_DUTY_END, exec_submit(&stage.ex, &c, &sub, &duty));
	EXPECT_EQ(&c, duty.task);
	exec_finish(&stage.ex, &duty);
	EXPECT_EQ(&b, step(0, false));
}

TEST(a_shutdown_drops_periodic_tasks_and_waits_for_delayed_ones)
{
	set_stage(sized(1, 1, 8));
	schedule(&a, KPOOL_AFTER_DELAY, HOUR, 0);
	schedule(&b, KPOOL_FIXED_RATE, SECOND, SECOND);
	exec_shutdown(&stage.ex, 0, NULL);
	pass(0);
	EXPECT_EQ(&b, ended_with(-ECANCELED));
	pass(HOUR - 1);
	EXPECT_EQ(KPOOL_SHUTDOWN, stats().state);
	pass(1);
	EXPECT_EQ(&a, step(0, false));
	EXPECT_EQ(NULL, step(0, false));
	EXPECT_EQ(KPOOL_TERMINATED, stats().state);
}

TEST(the_setting_for_delayed_tasks_acts_after_the_shutdown_too)
{
	set_stage(sized(1, 1, 8));
	schedule(&a, KPOOL_AFTER_DELAY, HOUR, 0);
	exec_shutdown(&stage.ex, 0, NULL);
	set(KPOOL_KEY_DELAYED_AFTER_SHUTDOWN, false);
	pass(0);
	EXPECT_EQ(&a, ended_with(-ECANCELED));
	pass(0);
	EXPECT_EQ(KPOOL_TERMINATED, stats().state);
}

/* Against a model: after any mix of cancels, the rest come in order of time. */
TEST(random_timers_fire_in_order_and_cancelled_ones_never)
{
	enum {
		COUNT = 20000
	};
	static struct kpool_task tasks[COUNT];
	static s64 due[COUNT];
	unsigned int seed = 1, left = COUNT;
	struct kpool_task *task;
	long last = -1;

	set_stage(sized(1, 1, 8));
	for (int i = 0; i < COUNT; i++) {
		int victim = rand_r(&seed) % (i + 1);

		due[i] = (1 + rand_r(&seed) % 5000) * MS;
		ASSERT_EQ(0, schedule(&tasks[i], KPOOL_AFTER_DELAY, due[i], 0));
		ASSERT_EQ(due[victim] ? KPOOL_DUTY_END : -ENOENT, cancel(&tasks[victim]));
		left -= !!due[victim];
		due[victim] = 0;
		ASSERT_GE(15, stage.ex.timers.top ? stage.ex.timers.top->rank : 0);
	}
	pass(HOUR);
	for (; (task = step(0, false)); left--) {
		long i = task - tasks;

		ASSERT_NE(0, due[i]);
		ASSERT_TRUE(last < 0 || due[last] < due[i] || (due[last] == due[i] && last < i));
		last = i;
	}
	EXPECT_EQ(0, left);
}

TEST_HARNESS_MAIN
