// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Growth on blocking, with workers whose state the test makes up. */
#include "stage.h"

static struct kpool_task tasks[100];

static struct port_thread threads[STAGE_WORKERS];
static char states[STAGE_WORKERS];

/* The linker sends the executor's calls here; see ../build.mk. */
bool __wrap_thread_runnable(struct port_thread *thread, bool often)
{
	return thread == thread_self() || states[thread - threads] == 'R';
}

static void set_state(unsigned int worker, char state)
{
	states[worker] = state;
	stage.workers[worker].duty.thread = &threads[worker];
}

static void fill(unsigned int core, unsigned int max, unsigned int count)
{
	struct kpool_config config = sized(core, max, 128);

	config.growth = KPOOL_GROW_ON_BLOCK;
	set_stage(config);
	for (unsigned int i = 0; i < count; i++)
		submit(&tasks[i]);
}

/* Lets time pass until the pool stops growing, while each worker sleeps in its task. */
static void let_all_block(void)
{
	for (unsigned int i = 0; i < stage.nr_workers; i++) {
		if (stage.workers[i].duty.kind == KPOOL_DUTY_NONE)
			step(i, false);
		set_state(i, 'S');
		pass(20 * MS);
	}
}

TEST(runnable_workers_never_grow_the_pool_not_even_behind_a_full_queue)
{
	fill(2, 64, 100);
	set_state(0, 'R');
	set_state(1, 'R');
	set(KPOOL_KEY_QUEUE_CAPACITY, 1);
	pass(SECOND);
	EXPECT_EQ(-EBUSY, submit(&(struct kpool_task){}));
	pass(SECOND);
	EXPECT_EQ(2, stats().largest_pool_size);
}

TEST(one_blocked_worker_is_made_up_for_within_a_sample)
{
	fill(2, 64, 100);
	set_state(0, 'S');
	pass(250 * NSEC_PER_USEC);
	EXPECT_EQ(3, stats().pool_size);
	pass(SECOND);
	EXPECT_EQ(3, stats().pool_size);
}

TEST(eight_sleeping_tasks_get_eight_workers_and_then_the_sampling_stops)
{
	fill(1, 1000, 8);
	let_all_block();
	EXPECT_EQ(8, stats().largest_pool_size);
	EXPECT_EQ(8, stats().active);
	EXPECT_EQ(KPOOL_FOREVER, stage.ex.armed);
}

TEST(short_sleeps_get_stand_ins_in_advance_and_only_while_they_last)
{
	fill(2, 64, 100);
	set_state(0, 'S');
	set_state(1, 'S');
	pass(250 * NSEC_PER_USEC);
	EXPECT_EQ(4, stage.ex.limit);
	for (unsigned int i = 0; i < 2; i++) {
		step(i, false);
		set_state(i, 'S');
	}
	pass(250 * NSEC_PER_USEC);
	EXPECT_EQ(6, stage.ex.limit);
	pass(20 * MS);
	EXPECT_EQ(4, stage.ex.limit);
}

TEST(growth_stops_at_the_maximum)
{
	fill(2, 5, 100);
	let_all_block();
	EXPECT_EQ(5, stats().largest_pool_size);
}

TEST(when_the_blocked_wake_the_surplus_stands_down_and_retires)
{
	fill(2, 6, 100);
	let_all_block();
	for (unsigned int i = 0; i < 6; i++)
		set_state(i, 'R');
	pass(20 * MS);
	for (unsigned int i = 0; i < 6; i++)
		EXPECT_EQ(i >= 4, !!step(i, false));
	EXPECT_EQ(2, stats().active);

	pass(60 * SECOND);
	for (unsigned int i = 0; i < 4; i++)
		step(i, false);
	EXPECT_EQ(2, stats().pool_size);
}

TEST_HARNESS_MAIN
