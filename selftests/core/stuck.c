// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The alert for a stuck task: when it comes, and what it costs. */
#include "stage.h"

#define STUCK (1U << KPOOL_EVENT_STUCK)
#define THRESHOLD (60 * SECOND)
#define CALM (5 * SECOND)

static struct kpool_task tasks[200];

/* The first tasks start the workers, and the others wait. */
static void begin(unsigned int workers, unsigned int count)
{
	struct kpool_config config = sized(workers, workers, 1000);

	config.name = "stage";
	config.alert_age_ns = 0;
	set_stage(config);
	for (unsigned int i = 0; i < count; i++) {
		if (submit(&tasks[i]))
			abort();
	}
}

/* Unlike stats(), this gives the executor no occasion to look. */
static bool is_raised(void)
{
	return stage.ex.stats.alerts & STUCK;
}

TEST(it_comes_at_the_threshold_though_nothing_else_happens)
{
	begin(1, 1);
	pass(THRESHOLD - 1);
	EXPECT_FALSE(is_raised());
	pass(1);
	EXPECT_TRUE(is_raised());
	EXPECT_EQ(1, stage.ticks);

	pass(HOUR);
	EXPECT_EQ(1, stats().events);
	EXPECT_EQ(THRESHOLD + HOUR, stats().longest_run_ns);
}

TEST(a_task_that_follows_another_at_once_has_its_own_time)
{
	begin(1, 3);
	pass(40 * SECOND);
	ASSERT_EQ(&tasks[1], step(0, false));
	pass(THRESHOLD - 1);
	EXPECT_FALSE(is_raised());
	pass(1);
	EXPECT_TRUE(is_raised());
}

TEST(a_busy_pool_looks_about_once_in_a_threshold_and_an_idle_one_never)
{
	begin(1, 180);
	for (int i = 1; i <= 180; i++) {
		pass(SECOND);
		ASSERT_EQ(i < 180 ? &tasks[i] : NULL, step(0, false));
	}
	EXPECT_LE(stage.ticks, 3);
	pass(THRESHOLD);
	EXPECT_EQ(KPOOL_FOREVER, stage.ex.armed);
	EXPECT_EQ(0, stats().events);
}

TEST(it_recovers_once_the_stuck_task_has_ended_though_others_run)
{
	begin(2, 100);
	pass(THRESHOLD);
	ASSERT_NE(NULL, step(0, false));
	pass(3 * CALM);
	EXPECT_TRUE(is_raised());
	ASSERT_NE(NULL, step(1, false));
	pass(2 * CALM);
	EXPECT_FALSE(is_raised());
	EXPECT_EQ(2, stats().events);
}

TEST(a_new_threshold_applies_to_what_is_running)
{
	begin(1, 1);
	ASSERT_EQ(0, set(KPOOL_KEY_ALERT_STUCK, 0));
	pass(HOUR);
	EXPECT_FALSE(is_raised());
	ASSERT_EQ(0, set(KPOOL_KEY_ALERT_STUCK, HOUR + SECOND));
	pass(SECOND - 1);
	EXPECT_FALSE(is_raised());
	pass(1);
	EXPECT_TRUE(is_raised());
}

/* Under caller-runs, since the stage has too few workers, and such a run needs only a duty. */
TEST(the_oldest_of_many_runs_is_found_in_several_holds_of_the_locks)
{
	static struct kpool_task many[2000];
	static struct duty duties[2000];
	struct submission sub = {};
	unsigned int holds;

	begin(1, 1);
	ASSERT_EQ(0, set(KPOOL_KEY_QUEUE_CAPACITY, 0));
	ASSERT_EQ(0, set(KPOOL_KEY_REJECT, KPOOL_REJECT_CALLER_RUNS));
	for (unsigned int i = 0; i < 2000; i++, stage.now += MS)
		ASSERT_EQ(KPOOL_DUTY_RUN, exec_submit(&stage.ex, &many[i], &sub, &duties[i]));
	step(0, false);
	exec_finish(&stage.ex, &duties[0]);

	holds = stage.ex.out.holds;
	EXPECT_EQ(1999 * MS, stats().longest_run_ns);
	EXPECT_LE(8, stage.ex.out.holds - holds);
	EXPECT_EQ(0, exec_interrupt_run(&stage.ex, duties[1].serial, NULL));
	EXPECT_TRUE(duties[1].interrupt.raised);
}

TEST_HARNESS_MAIN
