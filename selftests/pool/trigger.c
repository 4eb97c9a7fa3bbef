// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Triggers, flushes and the other calls of a workqueue. */
#include "suite.h"

POOL_FIXTURE(trigger);

TEST_F(trigger, a_run_that_is_due_takes_in_further_triggers)
{
	struct kpool *pool = make_pool(1, 1, 0);
	struct probe *task = probe();

	occupy(pool, 1);
	EXPECT_EQ(1, kpool_trigger(pool, &task->task));
	EXPECT_EQ(0, kpool_trigger(pool, &task->task));
	drain(pool);
	EXPECT_EQ(1, task->runs);
	EXPECT_EQ(1, task->dones);
}

TEST_F(trigger, a_running_task_runs_once_more_and_not_beside_itself)
{
	for (int has_done = 0; has_done < 2; has_done++) {
		struct kpool *pool = make_pool(2, 2, 8);
		struct probe *task = gate();

		if (!has_done)
			task->task.done = NULL;
		start(pool, task);
		EXPECT_EQ(1, kpool_trigger(pool, &task->task));
		EXPECT_EQ(0, kpool_trigger(pool, &task->task));
		finish(give(pool, probe()));
		EXPECT_EQ(1, task->runs);
		drain(pool);
		EXPECT_EQ(2, task->runs);
	}
}

static atomic_int second_run_may_end, first_done_may_return;

static int hold_the_second_run(struct probe *task)
{
	if (task->runs == 2)
		AWAIT_COUNT(&second_run_may_end, 1);
	return 0;
}

static void submit_again_and_linger(struct probe *task)
{
	if (task->runs > 1)
		return;
	kpool_execute(task->pool, &task->task);
	AWAIT_COUNT(&first_done_may_return, 1);
}

TEST_F(trigger, a_run_that_began_before_it_does_not_count_while_an_older_done_lingers)
{
	struct kpool *pool = make_pool(2, 2, 8);
	struct probe *task = doing(hold_the_second_run, NULL);

	task->in_done = submit_again_and_linger;
	give(pool, task);
	AWAIT_COUNT(&task->runs, 2);
	EXPECT_EQ(1, kpool_trigger(pool, &task->task));
	bump(&first_done_may_return);
	AWAIT(stats(pool).completed == 1);
	bump(&second_run_may_end);
	drain(pool);
	EXPECT_EQ(3, task->runs);
}

TEST_F(trigger, no_policy_or_timeout_of_the_pool_drops_a_triggered_run)
{
	struct kpool_config config = sized(1, 1, 1);
	struct probe *task = probe(), *other = probe();
	struct kpool *pool;

	config.reject = KPOOL_REJECT_DISCARD_OLDEST;
	config.queue_timeout_ns = MS;
	pool = create(&config);
	occupy(pool, 1);
	ASSERT_EQ(1, kpool_trigger(pool, &task->task));
	EXPECT_EQ(-ECANCELED, finish(give(pool, other)));
	linger();
	drain(pool);
	EXPECT_EQ(1, task->runs);
}

static int trigger_itself(struct probe *task)
{
	kpool_trigger(task->pool, &task->task);
	return 0;
}

TEST_F(trigger, cancel_sync_ends_a_task_that_triggers_itself)
{
	struct kpool *pool = make_pool(2, 2, 8);

	for (int round = 1; round < 20; round++) {
		struct probe *task = doing(trigger_itself, NULL);
		int runs;

		task->pool = pool;
		ASSERT_EQ(1, kpool_trigger(pool, &task->task));
		AWAIT_COUNT(&task->runs, round);
		ASSERT_EQ(0, kpool_cancel_sync(pool, &task->task));
		runs = task->runs;
		ASSERT_EQ(0, kpool_wait_idle(pool, LONG_WAIT));
		ASSERT_EQ(runs, task->runs);
	}
}

static int cancel_wait(void *arg)
{
	struct probe *task = arg;

	return kpool_cancel_wait(task->pool, &task->task);
}

TEST_F(trigger, cancel_wait_lets_the_run_finish_and_ends_the_one_that_was_due)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = start(pool, gate());
	struct actor *canceller;

	ASSERT_EQ(1, kpool_trigger(pool, &task->task));
	canceller = actor_block(cancel_wait, task);
	AWAIT(kpool_trigger(pool, &task->task) == -ECANCELED);
	release(task);
	EXPECT_EQ(0, actor_join(canceller));
	EXPECT_FALSE(task->interrupted);
	EXPECT_EQ(1, task->runs);
	EXPECT_EQ(2, task->dones);
	EXPECT_EQ(-ECANCELED, task->result);
}

TEST_F(trigger, only_reschedule_moves_a_time)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = probe(), *holder;

	EXPECT_EQ(1, kpool_trigger_after(pool, &task->task, HOUR));
	EXPECT_EQ(0, kpool_trigger_after(pool, &task->task, 0));
	EXPECT_EQ(1, stats(pool).delayed);

	holder = start(pool, gate());
	EXPECT_EQ(0, kpool_reschedule(pool, &task->task, 0));
	EXPECT_EQ(1, stats(pool).queued);
	EXPECT_EQ(0, kpool_reschedule(pool, &task->task, HOUR));
	EXPECT_EQ(1, stats(pool).delayed);
	finish(holder);

	EXPECT_EQ(0, kpool_reschedule(pool, &task->task, MS));
	EXPECT_EQ(0, finish(task));
	drain(pool);
	EXPECT_EQ(1, kpool_reschedule(pool, &task->task, 0));
	drain(pool);
	EXPECT_EQ(2, task->runs);
}

TEST_F(trigger, what_cannot_be_triggered_says_why)
{
	struct kpool *pool = make_pool(1, 1, 8), *other = make_pool(1, 1, 8);
	struct probe *foreign = give_later(other, probe(), HOUR), *ordered = probe();
	struct kpool_task empty = {};

	kpool_task_set_strand(&ordered->task, 1);
	EXPECT_EQ(-EALREADY, kpool_trigger(pool, &foreign->task));
	EXPECT_EQ(-EINVAL, kpool_trigger(pool, &empty));
	EXPECT_EQ(-EINVAL, kpool_trigger(pool, &ordered->task));
	EXPECT_EQ(-EINVAL, kpool_trigger(pool, &probe()->future.task));
	EXPECT_EQ(-EINVAL, kpool_trigger_after(pool, &probe()->task, -1));
	kpool_shutdown(pool);
	EXPECT_EQ(-ESHUTDOWN, kpool_trigger(pool, &probe()->task));
}

TEST_F(trigger, a_run_that_was_due_survives_a_shutdown_and_is_cancelled_by_a_stop)
{
	for (int stops = 0; stops < 2; stops++) {
		struct kpool *pool = make_pool(1, 1, 8);
		struct probe *task = start(pool, gate());

		ASSERT_EQ(1, kpool_trigger(pool, &task->task));
		if (stops)
			kpool_shutdown_now(pool, NULL);
		terminate(pool);
		EXPECT_EQ(2 - stops, task->runs);
		EXPECT_EQ(2, task->dones);
	}
}

static int flush(void *pool)
{
	return kpool_flush(pool, KPOOL_FOREVER);
}

TEST_F(trigger, a_flush_waits_for_earlier_tasks_and_for_no_others)
{
	struct kpool *pool = make_pool(2, 2, 8);
	struct probe *running = start(pool, gate()), *holder = start(pool, gate());
	struct probe *queued = gate(), *later = gate();
	struct actor *flusher;

	kpool_task_set_priority(&later->task, KPOOL_PRIORITY_HIGH);
	give(pool, queued);
	give_later(pool, probe(), HOUR);
	ASSERT_EQ(1, kpool_trigger(pool, &running->task));
	flusher = actor_block(flush, pool);
	give(pool, later);

	finish(holder);
	AWAIT_COUNT(&later->runs, 1);
	release(running);
	AWAIT_COUNT(&queued->runs, 1);
	EXPECT_FALSE(flusher->returned);
	EXPECT_EQ(-ETIMEDOUT, kpool_flush(pool, MS));
	release(queued);
	EXPECT_EQ(0, actor_join(flusher));
	EXPECT_EQ(2, running->dones);
	EXPECT_EQ(0, later->dones);
}

static int flush_own_pool(struct probe *task)
{
	return kpool_flush(task->pool, KPOOL_FOREVER);
}

TEST_F(trigger, a_flush_of_an_idle_pool_returns_and_one_from_a_task_is_refused)
{
	struct kpool *pool = make_pool(1, 1, 8);

	EXPECT_EQ(0, kpool_flush(pool, 0));
	EXPECT_EQ(0, kpool_flush_task(pool, &probe()->task, 0));
	EXPECT_EQ(-EDEADLK, finish(give(pool, doing(flush_own_pool, NULL))));
}

TEST_F(trigger, flushing_a_task_waits_for_its_runs_so_far_though_it_goes_on)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = gated(doing(trigger_itself, NULL));

	start(pool, task);
	EXPECT_EQ(-ETIMEDOUT, kpool_flush_task(pool, &task->task, MS));
	release(task);
	for (int round = 0; round < 20; round++) {
		int runs = task->runs;

		ASSERT_LE(0, kpool_trigger(pool, &task->task));
		ASSERT_EQ(0, kpool_flush_task(pool, &task->task, LONG_WAIT));
		ASSERT_LT(runs, task->dones);
	}
	EXPECT_EQ(0, kpool_cancel_sync(pool, &task->task));
}

TEST_F(trigger, it_makes_a_queued_task_safe_from_the_policy)
{
	struct kpool *pool = make_rejecting(1, 1, KPOOL_REJECT_DISCARD_OLDEST);
	struct probe *task = probe();

	occupy(pool, 1);
	give(pool, task);
	EXPECT_EQ(0, kpool_trigger(pool, &task->task));
	EXPECT_EQ(-ECANCELED, finish(give(pool, probe())));
	drain(pool);
	EXPECT_EQ(1, task->runs);
}

static int flush_for_ever(void *pool)
{
	return kpool_flush(pool, KPOOL_FOREVER);
}

TEST_F(trigger, flushes_that_gave_up_make_no_later_one_wait_for_more_or_less)
{
	/* The second is more than there are colours. */
	static const int polls[] = { 3, 600 };

	for (int i = 0; i < ARRAY_SIZE(polls); i++) {
		struct kpool *pool = make_pool(1, 1, 8);
		struct probe *running = start(pool, gate()), *queued = give(pool, gate());
		struct actor *flusher;

		for (int poll = 0; poll < polls[i]; poll++)
			ASSERT_EQ(-ETIMEDOUT, kpool_flush(pool, 0));
		flusher = actor_block(flush_for_ever, pool);
		if (!i)
			give(pool, gate());
		finish(running);
		AWAIT_COUNT(&queued->runs, 1);
		EXPECT_EQ(-ETIMEDOUT, kpool_flush(pool, 0));
		finish(queued);
		EXPECT_EQ(0, actor_join(flusher));
	}
}

TEST_HARNESS_MAIN
