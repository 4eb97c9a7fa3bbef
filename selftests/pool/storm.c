// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A short storm under each rejection policy. $KPOOL_SEED chooses other scenarios. */
#include "storm.h"
#include "suite.h"

static struct entry ledger[1200];

FIXTURE_VARIANT(storm)
{
	enum kpool_reject reject;
};

POOL_FIXTURE(storm);

FIXTURE_VARIANT_ADD(storm, abort) {
	KPOOL_REJECT_ABORT
};
FIXTURE_VARIANT_ADD(storm, caller_runs) {
	KPOOL_REJECT_CALLER_RUNS
};
FIXTURE_VARIANT_ADD(storm, discard) {
	KPOOL_REJECT_DISCARD
};
FIXTURE_VARIANT_ADD(storm, discard_oldest) {
	KPOOL_REJECT_DISCARD_OLDEST
};
FIXTURE_VARIANT_ADD(storm, block) {
	KPOOL_REJECT_BLOCK
};

static long tasks_run(enum kpool_reject reject, void (*midway)(void))
{
	struct storm storm = {
		.seed = setting("KPOOL_SEED", 1),
		.pool = make_rejecting(2, 4, reject),
		.ledger = ledger,
		.tasks = ARRAY_SIZE(ledger),
		.rarity = 8,
		.midway = midway,
	};

	return storm_run(&storm);
}

TEST_F(storm, every_task_ends_exactly_once)
{
	EXPECT_LT(0, tasks_run(variant->reject, NULL));
}

TEST_F(storm, no_task_is_lost_to_a_shutdown)
{
	EXPECT_LT(0, tasks_run(variant->reject, storm_shut_down));
}

TEST_F(storm, no_task_is_lost_to_a_stop)
{
	EXPECT_LT(0, tasks_run(variant->reject, storm_stop));
}

TEST_HARNESS_MAIN
