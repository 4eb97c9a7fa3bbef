// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The calls that wait for a pool: until idle, for termination, close and destroy. */
#include "suite.h"

POOL_FIXTURE(wait);

static int wait_idle(void *pool)
{
	return kpool_wait_idle(pool, KPOOL_FOREVER);
}

static int await_termination(void *pool)
{
	return kpool_await_termination(pool, KPOOL_FOREVER);
}

static int destroy(void *pool)
{
	kpool_destroy(pool);
	return 0;
}

TEST_F(wait, idle_polls_and_times_out)
{
	struct kpool *pool = make_pool(1, 1, 8);
	int64_t began = now();

	EXPECT_EQ(0, kpool_wait_idle(pool, 0));
	occupy(pool, 1);
	EXPECT_EQ(-ETIMEDOUT, kpool_wait_idle(pool, 0));
	EXPECT_EQ(-ETIMEDOUT, kpool_wait_idle(pool, BRIEF));
	EXPECT_GE(now() - began, BRIEF);
}

TEST_F(wait, idle_wakes_every_waiter_and_leaves_the_pool_running)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct actor *one, *two;

	occupy(pool, 1);
	one = actor_block(wait_idle, pool);
	two = actor_block(wait_idle, pool);
	release_all();
	EXPECT_EQ(0, actor_join(one));
	EXPECT_EQ(0, actor_join(two));
	EXPECT_EQ(0, finish(give(pool, probe())));
}

TEST_F(wait, idle_counts_delayed_tasks)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = give_later(pool, probe(), HOUR);
	struct actor *waiter = actor_block(wait_idle, pool);

	ASSERT_EQ(0, kpool_remove(pool, &task->task));
	EXPECT_EQ(0, actor_join(waiter));
}

TEST_F(wait, termination_polls_and_times_out)
{
	struct kpool *pool = make_pool(1, 1, 8);
	int64_t began = now();

	EXPECT_EQ(-ETIMEDOUT, kpool_await_termination(pool, BRIEF));
	EXPECT_GE(now() - began, BRIEF);
	occupy(pool, 1);
	ASSERT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(-ETIMEDOUT, kpool_await_termination(pool, 0));
	terminate(pool);
	EXPECT_EQ(0, kpool_await_termination(pool, 0));
}

TEST_F(wait, termination_wakes_waiters_that_came_before_the_shutdown)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct actor *one = actor_block(await_termination, pool);
	struct actor *two = actor_block(await_termination, pool);

	ASSERT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(0, actor_join(one));
	EXPECT_EQ(0, actor_join(two));
}

static void pass_a_gate(struct probe *task)
{
	probe_call(task->data);
}

TEST_F(wait, a_done_that_has_not_returned_holds_up_both_waits)
{
	static const enum kpool_reject policies[] = { KPOOL_REJECT_CALLER_RUNS,
						      KPOOL_REJECT_DISCARD };

	for (size_t i = 0; i < ARRAY_SIZE(policies); i++) {
		struct kpool *pool = make_rejecting(1, 0, policies[i]);
		struct probe *running = start(pool, gate());
		struct probe *in_done = gate(), *task = doing(NULL, in_done);
		struct actor *submitter;

		task->in_done = pass_a_gate;
		submitter = offer_blocking(pool, task);
		AWAIT_COUNT(&in_done->runs, 1);
		ASSERT_EQ(0, finish(running));
		ASSERT_EQ(0, kpool_shutdown(pool));
		EXPECT_EQ(-ETIMEDOUT, kpool_await_termination(pool, BRIEF));
		EXPECT_EQ(-ETIMEDOUT, kpool_wait_idle(pool, 0));
		terminate(pool);
		EXPECT_EQ(1, task->dones);
		EXPECT_EQ(0, actor_join(submitter));
	}
}

TEST_F(wait, a_negative_timeout_is_refused_and_changes_nothing)
{
	struct kpool *pool = make_pool(1, 1, 8);

	EXPECT_EQ(-EINVAL, kpool_wait_idle(pool, -1));
	EXPECT_EQ(-EINVAL, kpool_await_termination(pool, -1));
	EXPECT_EQ(-EINVAL, kpool_close(pool, -1, 0));
	EXPECT_EQ(-EINVAL, kpool_close(pool, 0, -1));
	EXPECT_EQ(KPOOL_RUNNING, stats(pool).state);
}

TEST_F(wait, the_longest_timeout_does_not_wrap)
{
	struct kpool *pool = make_pool(1, 1, 8);

	give_later(pool, probe(), BRIEF);
	EXPECT_EQ(0, kpool_wait_idle(pool, KPOOL_FOREVER - 1));
	give_later(pool, probe(), BRIEF);
	ASSERT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(0, kpool_await_termination(pool, KPOOL_FOREVER - 1));
}

static int count_deadlock_errors(struct probe *task)
{
	return (wait_idle(task->pool) == -EDEADLK) + (await_termination(task->pool) == -EDEADLK) +
	       (kpool_close(task->pool, KPOOL_FOREVER, KPOOL_FOREVER) == -EDEADLK);
}

static void count_them_in_done(struct probe *task)
{
	task->result += count_deadlock_errors(task);
}

TEST_F(wait, a_task_cannot_wait_for_its_own_pool_wherever_it_runs)
{
	struct kpool *pool = make_rejecting(1, 0, KPOOL_REJECT_CALLER_RUNS);

	for (int on_caller = 0; on_caller < 2; on_caller++) {
		struct probe *task = doing(count_deadlock_errors, NULL);

		task->in_done = count_them_in_done;
		occupy(pool, on_caller);
		EXPECT_EQ(3 + 3, finish(give(pool, task)));
		drain(pool);
		EXPECT_EQ(on_caller, stats(pool).caller_ran);
	}
	EXPECT_EQ(KPOOL_RUNNING, stats(pool).state);
}

static int close_another_pool(struct probe *task)
{
	return kpool_close(task->data, KPOOL_FOREVER, 0);
}

TEST_F(wait, a_task_may_wait_for_another_pool)
{
	struct kpool *pool = make_pool(1, 1, 8), *other = make_pool(1, 1, 8);

	give_later(other, probe(), BRIEF);
	EXPECT_EQ(0, finish(give(pool, doing(close_another_pool, other))));
	EXPECT_EQ(1, stats(other).completed);
}

TEST_F(wait, close_lets_tasks_end_by_themselves)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = give_later(pool, probe(), BRIEF);

	EXPECT_EQ(0, kpool_close(pool, LONG_WAIT, 0));
	EXPECT_EQ(1, task->runs);
	EXPECT_FALSE(task->interrupted);
	EXPECT_EQ(KPOOL_TERMINATED, stats(pool).state);
}

TEST_F(wait, close_stops_what_is_left_after_the_time_to_drain)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *running = start(pool, sleeper()), *queued = give(pool, probe());
	int64_t began = now();

	EXPECT_EQ(1, kpool_close(pool, BRIEF, LONG_WAIT));
	EXPECT_EQ(-EINTR, running->result);
	EXPECT_GE(running->done_at - began, BRIEF);
	EXPECT_EQ(-ECANCELED, queued->result);
	EXPECT_EQ(KPOOL_TERMINATED, stats(pool).state);
}

TEST_F(wait, close_reports_a_task_that_will_not_stop)
{
	struct kpool *pool = make_pool(1, 1, 8);

	occupy(pool, 1);
	EXPECT_EQ(-ETIMEDOUT, kpool_close(pool, 0, BRIEF));
	EXPECT_EQ(KPOOL_STOP, stats(pool).state);
}

TEST_F(wait, destroy_waits_for_every_accepted_task)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *running = start(pool, gate()), *queued = give(pool, probe());
	struct probe *delayed = give_later(pool, probe(), BRIEF);
	struct actor *destroyer = actor_block(destroy, disown(pool));

	release(running);
	actor_join(destroyer);
	EXPECT_FALSE(running->interrupted);
	EXPECT_EQ(3, running->runs + queued->runs + delayed->runs);
	EXPECT_EQ(3, running->dones + queued->dones + delayed->dones);
}

TEST_F(wait, destroy_accepts_null)
{
	struct kpool *pool = make_pool(1, 1, 8);

	kpool_destroy(NULL);
	EXPECT_EQ(KPOOL_RUNNING, stats(pool).state);
}

static int destroy_in_run(struct probe *task)
{
	return destroy(task->pool);
}

static void destroy_in_done(struct probe *task)
{
	destroy(task->pool);
}

/* In these three, the teardown sees the pool's threads, descriptors and memory go. */
TEST_F(wait, destroy_from_a_task_returns_at_once_and_the_rest_still_run)
{
	struct kpool *pool = disown(make_pool(2, 2, 8));
	struct probe *other = start(pool, gate());
	struct probe *task = start(pool, gated(doing(destroy_in_run, NULL)));
	struct probe *queued = give(pool, probe());

	EXPECT_EQ(0, finish(task));
	EXPECT_EQ(0, finish(queued));
	EXPECT_EQ(0, finish(other));
}

TEST_F(wait, destroy_from_a_done_on_a_worker)
{
	struct probe *task = gate();

	task->in_done = destroy_in_done;
	EXPECT_EQ(0, finish(give(disown(make_pool(1, 1, 8)), task)));
}

TEST_F(wait, destroy_from_a_task_that_the_caller_runs)
{
	struct kpool *pool = disown(make_rejecting(1, 0, KPOOL_REJECT_CALLER_RUNS));
	struct probe *running = start(pool, gate());

	EXPECT_EQ(gettid(), give(pool, doing(destroy_in_run, NULL))->run_tid);
	EXPECT_EQ(0, finish(running));
}

TEST_HARNESS_MAIN
