// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a submit to a full pool does, under each policy. */
#include "suite.h"

#define NESTING_LIMIT 128

POOL_FIXTURE(reject);

static struct probe *running, *queued;

/* One worker at a gate, and a second gate in a queue of one. */
static struct kpool *full_pool(enum kpool_reject reject)
{
	struct kpool *pool = make_rejecting(1, 1, reject);

	running = start(pool, gate());
	queued = give(pool, gate());
	return pool;
}

static int set_block_timeout(struct kpool *pool, int64_t ns)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;

	config.block_timeout_ns = ns;
	return kpool_reconfigure(pool, &config, KPOOL_FIELD(BLOCK_TIMEOUT), NULL);
}

TEST_F(reject, abort_refuses_without_calling_done)
{
	struct kpool *pool = full_pool(KPOOL_REJECT_ABORT);
	struct probe *task = probe();

	EXPECT_EQ(-EBUSY, offer(pool, task));
	terminate(pool);
	EXPECT_EQ(0, task->runs + task->dones);
	EXPECT_EQ(1, stats(pool).rejected);
	EXPECT_EQ(2, stats(pool).accepted);
}

TEST_F(reject, caller_runs_runs_and_ends_it_inside_the_submit)
{
	struct kpool *pool = full_pool(KPOOL_REJECT_CALLER_RUNS);
	struct probe *task = returning(-EIO);

	EXPECT_EQ(0, offer(pool, task));
	EXPECT_EQ(1, task->dones);
	EXPECT_EQ(-EIO, task->result);
	EXPECT_EQ(gettid(), task->run_tid);
	EXPECT_EQ(gettid(), task->done_tid);
	EXPECT_EQ(1, stats(pool).rejected);
	EXPECT_EQ(1, stats(pool).caller_ran);
	EXPECT_EQ(0, stats(pool).completed);
}

TEST_F(reject, discard_cancels_the_new_task_on_the_submitter)
{
	struct kpool *pool = full_pool(KPOOL_REJECT_DISCARD);
	struct probe *task = probe();

	EXPECT_EQ(0, offer(pool, task));
	EXPECT_EQ(1, task->dones);
	EXPECT_EQ(-ECANCELED, task->result);
	EXPECT_EQ(gettid(), task->done_tid);
	drain(pool);
	EXPECT_EQ(0, task->runs);
	EXPECT_EQ(1, queued->runs);
	EXPECT_EQ(1, stats(pool).rejected);
	EXPECT_EQ(1, stats(pool).discarded);
	EXPECT_EQ(2, stats(pool).completed);
}

TEST_F(reject, discard_oldest_cancels_the_head_of_the_queue_on_the_submitter)
{
	struct kpool *pool = make_rejecting(1, 2, KPOOL_REJECT_DISCARD_OLDEST);
	struct probe *oldest, *middle, *newest;

	occupy(pool, 1);
	oldest = give(pool, probe());
	middle = give(pool, probe());
	newest = give(pool, probe());
	EXPECT_EQ(1, oldest->dones);
	EXPECT_EQ(-ECANCELED, oldest->result);
	EXPECT_EQ(gettid(), oldest->done_tid);
	drain(pool);
	EXPECT_EQ(0, oldest->runs);
	EXPECT_EQ(2, middle->turn);
	EXPECT_EQ(3, newest->turn);
	EXPECT_EQ(1, stats(pool).rejected);
	EXPECT_EQ(1, stats(pool).discarded);
}

TEST_F(reject, discard_oldest_with_hand_off_drops_the_new_task)
{
	struct kpool *pool = make_rejecting(1, 0, KPOOL_REJECT_DISCARD_OLDEST);
	struct probe *task;

	occupy(pool, 1);
	task = give(pool, probe());
	EXPECT_EQ(1, task->dones);
	EXPECT_EQ(-ECANCELED, task->result);
	EXPECT_EQ(1, stats(pool).rejected);
}

TEST_F(reject, discard_oldest_evicts_one_task_even_from_an_overfull_queue)
{
	struct kpool *pool = make_rejecting(1, 4, KPOOL_REJECT_DISCARD_OLDEST);

	occupy(pool, 1);
	for (int i = 0; i < 4; i++)
		give(pool, probe());
	ASSERT_EQ(0, kpool_set_queue_capacity(pool, 1));
	give(pool, probe());
	EXPECT_EQ(1, stats(pool).discarded);
	EXPECT_EQ(4, stats(pool).queued);
}

TEST_F(reject, block_waits_for_room_and_is_no_rejection)
{
	struct kpool *pool = full_pool(KPOOL_REJECT_BLOCK);
	struct probe *task = probe();
	struct actor *submitter = offer_blocking(pool, task);

	release(running);
	EXPECT_EQ(0, actor_join(submitter));
	drain(pool);
	EXPECT_EQ(3, task->turn);
	EXPECT_EQ(0, stats(pool).rejected);
}

TEST_F(reject, block_admits_one_submitter_for_each_free_place)
{
	struct kpool *pool = full_pool(KPOOL_REJECT_BLOCK);
	struct actor *one = offer_blocking(pool, probe()), *two = offer_blocking(pool, probe());

	release(running);
	AWAIT(one->returned || two->returned);
	linger();
	EXPECT_EQ(1, one->returned + two->returned);
	release(queued);
	EXPECT_EQ(0, actor_join(one));
	EXPECT_EQ(0, actor_join(two));
}

TEST_F(reject, block_with_hand_off_waits_for_a_worker)
{
	struct kpool *pool = make_rejecting(1, 0, KPOOL_REJECT_BLOCK);
	struct probe *task = probe();
	struct actor *submitter;

	occupy(pool, 1);
	submitter = offer_blocking(pool, task);
	release_all();
	EXPECT_EQ(0, actor_join(submitter));
	EXPECT_EQ(0, finish(task));
}

TEST_F(reject, block_gives_up_at_its_timeout)
{
	struct kpool *pool = full_pool(KPOOL_REJECT_BLOCK);
	struct probe *task = probe();
	int64_t began = now();

	ASSERT_EQ(0, set_block_timeout(pool, BRIEF));
	EXPECT_EQ(-ETIMEDOUT, offer(pool, task));
	EXPECT_GE(now() - began, BRIEF);
	ASSERT_EQ(0, set_block_timeout(pool, 0));
	EXPECT_EQ(-ETIMEDOUT, offer(pool, task));
	terminate(pool);
	EXPECT_EQ(0, task->runs + task->dones);
	EXPECT_EQ(2, stats(pool).rejected);
}

TEST_F(reject, block_ends_when_room_is_made_in_any_other_way)
{
	struct kpool *pool = full_pool(KPOOL_REJECT_BLOCK);
	struct probe *task = gate();
	struct actor *submitter = offer_blocking(pool, task);

	ASSERT_EQ(0, kpool_remove(pool, &queued->task));
	EXPECT_EQ(0, actor_join(submitter));

	submitter = offer_blocking(pool, gate());
	ASSERT_EQ(0, kpool_cancel(pool, &task->task, false));
	EXPECT_EQ(0, actor_join(submitter));

	submitter = offer_blocking(pool, gate());
	ASSERT_EQ(0, kpool_set_queue_capacity(pool, 2));
	EXPECT_EQ(0, actor_join(submitter));

	submitter = offer_blocking(pool, gate());
	ASSERT_EQ(0, kpool_resize(pool, 1, 2));
	EXPECT_EQ(0, actor_join(submitter));
}

TEST_F(reject, a_new_policy_reaches_blocked_submitters)
{
	struct kpool *pool = full_pool(KPOOL_REJECT_BLOCK);
	struct probe *task = probe();
	struct actor *submitter = offer_blocking(pool, task);

	ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_ABORT));
	EXPECT_EQ(-EBUSY, actor_join(submitter));

	ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_BLOCK));
	submitter = offer_blocking(pool, task);
	ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_CALLER_RUNS));
	EXPECT_EQ(0, actor_join(submitter));
	EXPECT_EQ(1, stats(pool).caller_ran);
}

static int offer_a_subtask(struct probe *task)
{
	return offer(task->data, probe());
}

TEST_F(reject, block_never_blocks_the_pools_own_worker)
{
	struct kpool *pool = make_rejecting(1, 0, KPOOL_REJECT_BLOCK);

	EXPECT_EQ(-EDEADLK, finish(give(pool, doing(offer_a_subtask, pool))));
}

TEST_F(reject, block_does_block_another_pools_worker_until_it_is_interrupted)
{
	struct kpool *full = full_pool(KPOOL_REJECT_BLOCK), *other = make_pool(1, 1, 0);
	struct probe *task = start(other, doing(offer_a_subtask, full));

	AWAIT(thread_sleeps(task->run_tid));
	EXPECT_EQ(-EINPROGRESS, kpool_cancel(other, &task->task, true));
	EXPECT_EQ(-EINTR, finish(task));
}

static void resubmit(struct probe *task)
{
	int *refusal = task->data;
	int err = offer(task->pool, task);

	if (err)
		*refusal = err;
}

TEST_F(reject, resubmitting_from_done_is_refused_at_the_nesting_limit)
{
	static const enum kpool_reject policies[] = { KPOOL_REJECT_CALLER_RUNS,
						      KPOOL_REJECT_DISCARD,
						      KPOOL_REJECT_DISCARD_OLDEST };

	for (size_t i = 0; i < ARRAY_SIZE(policies); i++) {
		struct kpool *pool = make_rejecting(1, 0, policies[i]);
		int refusal = 0;
		struct probe *task = doing(NULL, &refusal);

		occupy(pool, 1);
		task->in_done = resubmit;
		EXPECT_EQ(0, offer(pool, task));
		EXPECT_EQ(-EBUSY, refusal);
		EXPECT_EQ(NESTING_LIMIT, task->dones);
		EXPECT_EQ(NESTING_LIMIT + 1, stats(pool).rejected);
	}
}

TEST_F(reject, two_tasks_that_evict_each_other_stop_at_the_nesting_limit)
{
	struct kpool *pool = full_pool(KPOOL_REJECT_DISCARD_OLDEST);
	int refusal = 0;
	struct probe *task = doing(NULL, &refusal);

	queued->data = &refusal;
	queued->in_done = resubmit;
	task->in_done = resubmit;
	EXPECT_EQ(0, offer(pool, task));
	EXPECT_EQ(-EBUSY, refusal);
	EXPECT_EQ(NESTING_LIMIT, task->dones + queued->dones);
	terminate(pool);
}

TEST_HARNESS_MAIN
