// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Futures: the result, or the reason why there is none. */
#include "suite.h"

POOL_FIXTURE(future);

static int result;

static int wait_for(struct probe *task)
{
	return kpool_future_wait(&task->future, LONG_WAIT, &result);
}

/* Gives the result of a future that ran, and 1000 more for one that was dropped. */
static int outcome(void *arg)
{
	struct probe *task = arg;
	int value = 0;
	int how = kpool_future_wait(&task->future, KPOOL_FOREVER, &value);

	return how < 0 ? how : value + 1000 * (how == KPOOL_FUTURE_DROPPED);
}

TEST_F(future, it_keeps_its_result_and_tells_a_failure_from_a_drop)
{
	struct probe *task = give_future(make_pool(1, 1, 8), returning(-ECANCELED));

	EXPECT_EQ(KPOOL_FUTURE_RAN, wait_for(task));
	EXPECT_EQ(-ECANCELED, result);
	EXPECT_TRUE(kpool_future_poll(&task->future));
	EXPECT_EQ(KPOOL_FUTURE_RAN, kpool_future_wait(&task->future, 0, NULL));
}

TEST_F(future, a_wait_polls_and_times_out_without_harming_it)
{
	struct probe *task = give_future(make_pool(1, 1, 8), gated(returning(7)));
	int64_t began = now();

	EXPECT_FALSE(kpool_future_poll(&task->future));
	EXPECT_EQ(-ETIMEDOUT, kpool_future_wait(&task->future, 0, &result));
	EXPECT_EQ(-ETIMEDOUT, kpool_future_wait(&task->future, BRIEF, &result));
	EXPECT_GE(now() - began, BRIEF);
	EXPECT_EQ(-EINVAL, kpool_future_wait(&task->future, -1, &result));
	release(task);
	EXPECT_EQ(7, outcome(task));
	EXPECT_FALSE(task->interrupted);
}

TEST_F(future, any_number_of_threads_may_wait)
{
	struct probe *task = give_future(make_pool(1, 1, 8), gated(returning(7)));
	struct actor *waiters[3];

	for (int i = 0; i < 3; i++)
		waiters[i] = actor_block(outcome, task);
	release(task);
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(7, actor_join(waiters[i]));
}

TEST_F(future, one_that_was_never_submitted_cannot_be_awaited)
{
	struct kpool_future future;

	memset(&future, 0xff, sizeof(future));
	kpool_future_init(&future, probe_call, probe());
	EXPECT_EQ(-EINVAL, kpool_future_wait(&future, KPOOL_FOREVER, NULL));
	EXPECT_FALSE(kpool_future_poll(&future));
	EXPECT_EQ(-ENOENT, kpool_future_cancel(&future, true));
	ASSERT_EQ(0, kpool_submit(make_pool(1, 1, 8), &future));
	EXPECT_EQ(KPOOL_FUTURE_RAN, kpool_future_wait(&future, LONG_WAIT, NULL));
}

TEST_F(future, it_may_be_submitted_again_only_when_it_has_ended)
{
	struct kpool *pool = make_pool(2, 2, 8);
	struct probe *task = give_future(pool, gate());

	EXPECT_EQ(-EALREADY, kpool_submit(pool, &task->future));
	release(task);
	for (int i = 1; i <= 50; i++) {
		ASSERT_EQ(KPOOL_FUTURE_RAN, wait_for(task));
		ASSERT_EQ(i, task->runs);
		give_future(pool, task);
	}
}

TEST_F(future, it_may_be_freed_as_soon_as_a_wait_has_returned)
{
	struct kpool *pool = make_pool(2, 2, 8);
	struct probe *task = probe();

	for (int i = 0; i < 100; i++) {
		struct kpool_future *future = mmap(NULL, sizeof(*future), PROT_READ | PROT_WRITE,
						   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		ASSERT_NE(MAP_FAILED, future);
		kpool_future_init(future, probe_call, task);
		ASSERT_EQ(0, kpool_submit(pool, future));
		ASSERT_EQ(KPOOL_FUTURE_RAN, kpool_future_wait(future, LONG_WAIT, NULL));
		ASSERT_EQ(0, mprotect(future, sizeof(*future), PROT_NONE));
	}
}

TEST_F(future, its_result_outlives_the_pool)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = give_future(pool, returning(7));

	kpool_destroy(disown(pool));
	EXPECT_EQ(7, outcome(task));
	EXPECT_EQ(-ENOENT, kpool_future_cancel(&task->future, true));
}

TEST_F(future, a_refusal_is_its_reason)
{
	struct kpool *pool = make_pool(1, 1, 0);
	struct probe *task = probe();

	occupy(pool, 1);
	EXPECT_EQ(-EBUSY, kpool_submit(pool, &task->future));
	EXPECT_EQ(1000 - EBUSY, outcome(task));
	ASSERT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(-ESHUTDOWN, kpool_submit(pool, &task->future));
	EXPECT_EQ(1000 - ESHUTDOWN, outcome(task));
}

TEST_F(future, either_discard_ends_it_and_wakes_its_waiter)
{
	struct kpool *pool = make_rejecting(1, 1, KPOOL_REJECT_DISCARD);
	struct actor *waiter;

	occupy(pool, 1);
	waiter = actor_block(outcome, give_future(pool, probe()));
	EXPECT_EQ(1000 - ECANCELED, outcome(give_future(pool, probe())));
	EXPECT_FALSE(waiter->returned);
	ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_DISCARD_OLDEST));
	give(pool, probe());
	EXPECT_EQ(1000 - ECANCELED, actor_join(waiter));
	EXPECT_EQ(2, stats(pool).discarded);
}

TEST_F(future, a_stop_ends_it_and_does_not_list_it)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct kpool_task *unrun;
	struct actor *waiter;
	struct probe *plain;

	occupy(pool, 1);
	waiter = actor_block(outcome, give_future(pool, probe()));
	plain = give(pool, probe());
	EXPECT_EQ(1, kpool_shutdown_now(pool, &unrun));
	EXPECT_EQ(1000 - ECANCELED, actor_join(waiter));
	EXPECT_EQ(1, stats(pool).cancelled);
	ASSERT_EQ(&plain->task, unrun);
	EXPECT_NULL(kpool_task_next(unrun));
}

TEST_F(future, a_queue_timeout_is_its_reason)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = probe();

	occupy(pool, 1);
	ASSERT_EQ(0, kpool_task_set_timeouts(&task->future.task, MS, 0));
	EXPECT_EQ(1000 - ETIMEDOUT, outcome(give_future(pool, task)));
}

TEST_F(future, a_cancel_drops_a_queued_one)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task;

	occupy(pool, 1);
	task = give_future(pool, probe());
	EXPECT_EQ(0, kpool_future_cancel(&task->future, false));
	EXPECT_TRUE(kpool_future_poll(&task->future));
	EXPECT_EQ(1000 - ECANCELED, outcome(task));
	drain(pool);
	EXPECT_EQ(0, task->runs);
}

TEST_F(future, a_cancelled_one_that_has_begun_ends_when_it_returns)
{
	struct kpool *pool = make_pool(1, 1, 8);

	for (int interrupt = 0; interrupt < 2; interrupt++) {
		struct probe *task = give_future(pool, gated(returning(7)));

		AWAIT_COUNT(&task->runs, 1);
		if (interrupt)
			task->body = sleeper()->body;
		EXPECT_EQ(-EINPROGRESS, kpool_future_cancel(&task->future, interrupt));
		EXPECT_FALSE(kpool_future_poll(&task->future));
		release(task);
		EXPECT_EQ(interrupt ? -EINTR : 7, outcome(task));
		EXPECT_EQ(interrupt, task->interrupted);
	}
}

static int await_other(struct probe *task)
{
	return outcome(task->data);
}

TEST_F(future, an_interrupt_ends_a_tasks_wait)
{
	struct kpool *pool = make_pool(2, 2, 8);
	struct probe *awaited = give_future(pool, gate()), *task;

	AWAIT_COUNT(&awaited->runs, 1);
	task = start(pool, doing(await_other, awaited));
	AWAIT(thread_sleeps(task->run_tid));
	EXPECT_EQ(-EINPROGRESS, kpool_cancel(pool, &task->task, true));
	EXPECT_EQ(-EINTR, finish(task));
}

TEST_F(future, waiting_for_itself_is_an_error)
{
	struct probe *task = doing(await_other, NULL);

	task->data = task;
	EXPECT_EQ(KPOOL_FUTURE_RAN, wait_for(give_future(make_pool(2, 2, 8), task)));
	EXPECT_EQ(-EDEADLK, result);
}

TEST_HARNESS_MAIN
