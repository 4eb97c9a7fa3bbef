// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A task with nobody to tell is dropped by its creator's settings, and never by an outsider's. */
#include <kpool-ops.h>

#include "observed.h"
#include "suite.h"

POOL_FIXTURE(silent);

static struct probe *silenced(struct probe *probe)
{
	probe->task.done = NULL;
	return probe;
}

static void call_probe(void *probe)
{
	probe_call(probe);
}

static struct kpool *unlocked(struct kpool_config config)
{
	config.locked = 0;
	return create(&config);
}

static void meddle(struct kpool *pool, const char *key, const char *value)
{
	struct kpool *outside = open_from_outside(pool);

	if (set_text(outside, key, value))
		die("%s=%s was refused: %s", key, value, last_refusal.text);
	kpool_destroy(outside);
}

TEST_F(silent, a_queue_timeout_from_outside_ends_only_the_tasks_that_can_be_told)
{
	struct kpool *pool = make_named(1, 1, 16);
	struct probe *kept[] = { silenced(probe()), probe(), probe(), silenced(probe()) }, *told[2];

	occupy(pool, 1);
	give(pool, kept[0]);
	told[0] = give(pool, probe());
	ASSERT_EQ(0, kpool_call(pool, call_probe, kept[1]));
	meddle(pool, "queue_timeout_ms", "1");
	ASSERT_EQ(0, kpool_post(pool, NULL, call_probe, NULL, kept[2]));
	give(pool, kept[3]);
	told[1] = give(pool, probe());

	/* While the silent ones still wait in front of them. */
	EXPECT_EQ(-ETIMEDOUT, finish(told[0]));
	EXPECT_EQ(-ETIMEDOUT, finish(told[1]));
	drain(pool);
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		EXPECT_EQ(i + 2, kept[i]->turn);
}

TEST_F(silent, a_spared_task_can_leave_the_queue_in_any_way)
{
	struct kpool *pool = make_named(1, 1, 16);
	struct probe *spared[3];

	occupy(pool, 1);
	meddle(pool, "queue_timeout_ms", "1");
	for (int i = 0; i < 3; i++)
		spared[i] = give(pool, silenced(probe()));
	for (int i = 2; i >= 0; i--) {
		EXPECT_EQ(-ETIMEDOUT, finish(give(pool, probe())));
		ASSERT_EQ(0, i % 2 ? kpool_remove(pool, &spared[i]->task) :
				     kpool_cancel(pool, &spared[i]->task, false));
	}
	EXPECT_EQ(-ETIMEDOUT, finish(give(pool, probe())));
}

TEST_F(silent, one_that_waits_for_its_strand_is_spared_too)
{
	struct kpool *pool = make_named(2, 2, 16);
	struct probe *strand[] = { gate(), silenced(probe()), probe() };

	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(0, kpool_task_set_strand(&strand[i]->task, 7));
		give(pool, strand[i]);
	}
	AWAIT_COUNT(&strand[0]->runs, 1);
	meddle(pool, "queue_timeout_ms", "1");
	linger();
	drain(pool);
	EXPECT_EQ(1, strand[1]->runs);
	EXPECT_EQ(-ETIMEDOUT, strand[2]->result);
}

TEST_F(silent, the_creators_own_timeout_still_ends_it)
{
	struct kpool *pool = make_named(1, 1, 16);
	int64_t queued;

	occupy(pool, 1);
	ASSERT_EQ(0, set_text(pool, "queue_timeout_ms", "100"));
	meddle(pool, "queue_timeout_ms", "1");
	queued = now();
	give(pool, silenced(probe()));
	AWAIT_STAT(pool, expired, 1);
	EXPECT_GE(now() - queued, 100 * MS);

	/* The creator may also make the outsider's value its own. */
	ASSERT_EQ(0, set_text(pool, "queue_timeout_ms", "off"));
	meddle(pool, "queue_timeout_ms", "1");
	give(pool, silenced(probe()));
	EXPECT_EQ(-ETIMEDOUT, finish(give(pool, probe())));
	ASSERT_EQ(0, set_text(pool, "queue_timeout_ms", "1"));
	AWAIT_STAT(pool, expired, 3);
}

TEST_F(silent, a_policy_from_outside_refuses_it_rather_than_discard_it)
{
	static const char *const policies[] = { "discard", "discard_oldest" };

	for (size_t i = 0; i < ARRAY_SIZE(policies); i++) {
		struct kpool *pool = unlocked(named(1, 1, 1));
		struct probe *queued;

		occupy(pool, 1);
		queued = give(pool, silenced(probe()));
		meddle(pool, "reject", policies[i]);
		EXPECT_EQ(-EBUSY, offer(pool, silenced(probe())));
		EXPECT_EQ(-EBUSY, kpool_call(pool, call_probe, probe()));
		EXPECT_EQ(-ECANCELED, finish(give(pool, probe())));

		ASSERT_EQ(0, set_text(pool, "reject", "discard"));
		EXPECT_EQ(0, offer(pool, silenced(probe())));
		drain(pool);
		EXPECT_EQ(1, queued->runs);
	}
}

TEST_F(silent, a_delayed_one_outlives_a_shutdown_unless_its_creator_says_otherwise)
{
	struct kpool *pool = make_named(1, 1, 8);
	struct probe *soon = silenced(probe()), *told;

	meddle(pool, "delayed_after_shutdown", "0");
	give_later(pool, silenced(probe()), HOUR);
	told = give_later(pool, probe(), HOUR);
	give_later(pool, soon, 5 * BRIEF);
	ASSERT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(-ECANCELED, finish(told));
	AWAIT_COUNT(&soon->runs, 1);
	EXPECT_EQ(1, stats(pool).delayed);

	ASSERT_EQ(0, set_text(pool, "delayed_after_shutdown", "0"));
	EXPECT_EQ(0, kpool_await_termination(pool, LONG_WAIT));
}

TEST_F(silent, an_operation_without_a_done_is_spared_too)
{
	struct kpool_config config = named(1, 1, 8);
	struct probe *first = probe(), *spared = silenced(probe()), *told = probe();
	struct kpool *pool;

	config.workers = KPOOL_WORKERS_KTHREAD;
	pool = create(&config);
	kpool_prep_sleep(&first->task, HOUR);
	kpool_prep_nop(&spared->task);
	kpool_prep_nop(&told->task);
	give(pool, first);
	AWAIT_STAT(pool, running, 1);
	meddle(pool, "queue_timeout_ms", "1");
	give(pool, spared);
	EXPECT_EQ(-ETIMEDOUT, finish(give(pool, told)));
	kpool_cancel(pool, &first->task, true);
	drain(pool);
	EXPECT_EQ(2, stats(pool).completed);
}

TEST_HARNESS_MAIN
