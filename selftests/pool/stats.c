// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What the statistics count. storm.c reads them under load. */
#include "suite.h"

POOL_FIXTURE(stats);

TEST_F(stats, a_new_pool_has_counted_nothing)
{
	struct kpool_stats seen, expected = {
		.state = KPOOL_RUNNING,
		.engine = engine_under_test(),
		.core_size = 2,
		.max_size = 4,
		.queue_capacity = 8,
		.limit = 4,
	};

	memset(&seen, 0xff, sizeof(seen));
	ASSERT_EQ(0, kpool_get_stats(make_pool(2, 4, 8), &seen));
	EXPECT_EQ(0, memcmp(&expected, &seen, sizeof(seen)));
}

TEST_F(stats, each_live_task_is_in_one_place)
{
	struct kpool *pool = make_rejecting(2, 3, KPOOL_REJECT_CALLER_RUNS);
	struct probe *on_caller = gate();
	struct kpool_stats seen;
	struct actor *caller;

	occupy(pool, 2);
	for (int i = 0; i < 3; i++)
		give(pool, probe());
	give_later(pool, probe(), HOUR);
	caller = offer_blocking(pool, on_caller);
	AWAIT_COUNT(&on_caller->runs, 1);

	seen = stats(pool);
	EXPECT_EQ(7, seen.accepted);
	EXPECT_EQ(1, seen.delayed);
	EXPECT_EQ(3, seen.queued);
	EXPECT_EQ(3, seen.running);
	EXPECT_EQ(2, seen.active);
	EXPECT_EQ(0, seen.ended);
	release(on_caller);
	EXPECT_EQ(0, actor_join(caller));
}

TEST_F(stats, each_ending_has_its_own_counter_and_reading_resets_none)
{
	struct kpool *pool = make_rejecting(1, 1, KPOOL_REJECT_CALLER_RUNS);
	struct kpool_stats seen, again;
	struct probe *impatient = probe();

	start(pool, gated(returning(-EIO)));
	ASSERT_EQ(0, kpool_remove(pool, &give(pool, probe())->task));
	ASSERT_EQ(0, kpool_cancel(pool, &give(pool, probe())->task, false));
	ASSERT_EQ(0, kpool_task_set_timeouts(&impatient->task, 1, 0));
	ASSERT_EQ(-ETIMEDOUT, finish(give(pool, impatient)));
	give(pool, probe());
	give(pool, probe());
	ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_DISCARD));
	give(pool, probe());
	ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_ABORT));
	ASSERT_EQ(-EBUSY, offer(pool, probe()));
	drain(pool);

	seen = stats(pool);
	EXPECT_EQ(7, seen.accepted);
	EXPECT_EQ(2, seen.completed);
	EXPECT_EQ(1, seen.removed);
	EXPECT_EQ(1, seen.cancelled);
	EXPECT_EQ(1, seen.expired);
	EXPECT_EQ(1, seen.caller_ran);
	EXPECT_EQ(1, seen.discarded);
	EXPECT_EQ(3, seen.rejected);
	again = stats(pool);
	EXPECT_EQ(0, memcmp(&seen, &again, sizeof(seen)));
}

TEST_F(stats, the_largest_size_outlasts_the_workers)
{
	struct kpool *pool = make_pool(1, 3, 0);

	occupy(pool, 3);
	terminate(pool);
	EXPECT_EQ(3, stats(pool).largest_pool_size);
	EXPECT_EQ(3, stats(pool).threads_started);
	EXPECT_EQ(0, stats(pool).threads_failed);
}

TEST_HARNESS_MAIN
