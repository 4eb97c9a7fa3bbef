// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Taking tasks back: remove, cancel and cancel-and-wait. */
#include "suite.h"

POOL_FIXTURE(cancel);

TEST_F(cancel, remove_takes_a_task_from_anywhere_in_the_queue_without_done)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *tasks[5];

	occupy(pool, 1);
	for (int i = 0; i < 5; i++)
		tasks[i] = give(pool, probe());
	for (int i = 0; i < 5; i += 2)
		EXPECT_EQ(0, kpool_remove(pool, &tasks[i]->task));
	EXPECT_EQ(2, stats(pool).queued);
	drain(pool);
	for (int i = 0; i < 5; i++) {
		EXPECT_EQ(i % 2, tasks[i]->runs);
		EXPECT_EQ(i % 2, tasks[i]->dones);
	}
	EXPECT_LT(tasks[1]->turn, tasks[3]->turn);
	EXPECT_EQ(3, stats(pool).removed);
}

TEST_F(cancel, a_removed_task_can_be_submitted_again)
{
	struct kpool *pool = make_pool(1, 1, 1);
	struct probe *task;

	occupy(pool, 1);
	task = give(pool, probe());
	ASSERT_EQ(0, kpool_remove(pool, &task->task));
	EXPECT_EQ(-ENOENT, kpool_remove(pool, &task->task));
	give(pool, task);
	drain(pool);
	EXPECT_EQ(1, task->runs);
}

TEST_F(cancel, remove_finds_no_task_that_is_new_running_or_ended)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = gate();

	EXPECT_EQ(-ENOENT, kpool_remove(pool, &task->task));
	start(pool, task);
	EXPECT_EQ(-ENOENT, kpool_remove(pool, &task->task));
	drain(pool);
	EXPECT_EQ(-ENOENT, kpool_remove(pool, &task->task));
	EXPECT_EQ(1, task->dones);
}

TEST_F(cancel, one_pool_cannot_take_a_task_from_another)
{
	struct kpool *pool = make_pool(1, 1, 8), *other = make_pool(1, 1, 8);
	struct probe *task;

	occupy(pool, 1);
	task = give(pool, probe());
	EXPECT_EQ(-ENOENT, kpool_remove(other, &task->task));
	EXPECT_EQ(-ENOENT, kpool_cancel(other, &task->task, true));
	drain(pool);
	EXPECT_EQ(1, task->runs);
}

TEST_F(cancel, a_queued_task_ends_on_the_canceller)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task;

	occupy(pool, 1);
	task = give(pool, probe());
	EXPECT_EQ(0, kpool_cancel(pool, &task->task, false));
	EXPECT_EQ(1, task->dones);
	EXPECT_EQ(-ECANCELED, task->result);
	EXPECT_EQ(gettid(), task->done_tid);
	EXPECT_EQ(-ENOENT, kpool_cancel(pool, &task->task, false));
	drain(pool);
	EXPECT_EQ(0, task->runs);
	EXPECT_EQ(1, stats(pool).cancelled);
}

TEST_F(cancel, without_interrupt_a_running_task_is_left_alone)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = start(pool, gated(returning(7)));

	EXPECT_EQ(-EINPROGRESS, kpool_cancel(pool, &task->task, false));
	EXPECT_EQ(7, finish(task));
	EXPECT_FALSE(task->interrupted);
}

TEST_F(cancel, with_interrupt_only_that_task_is_interrupted_and_it_counts_as_completed)
{
	struct kpool *pool = make_pool(2, 2, 8);
	struct probe *task = start(pool, sleeper()), *bystander = start(pool, gate());

	EXPECT_EQ(-EINPROGRESS, kpool_cancel(pool, &task->task, true));
	EXPECT_EQ(-EINTR, finish(task));
	drain(pool);
	EXPECT_FALSE(bystander->interrupted);
	EXPECT_EQ(2, stats(pool).completed);
	EXPECT_EQ(0, stats(pool).cancelled);
}

TEST_F(cancel, a_task_on_its_way_to_a_new_worker_is_not_missed)
{
	for (int i = 0; i < 10; i++) {
		struct kpool *pool = make_pool(1, 1, 8);
		struct probe *task = give(pool, sleeper());
		int err = kpool_cancel(pool, &task->task, true);

		ASSERT_TRUE(err == 0 || err == -EINPROGRESS);
		EXPECT_EQ(err ? -EINTR : -ECANCELED, finish(task));
	}
}

TEST_F(cancel, sync_ends_a_queued_task)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task;

	occupy(pool, 1);
	task = give(pool, probe());
	EXPECT_EQ(0, kpool_cancel_sync(pool, &task->task));
	EXPECT_EQ(1, task->dones);
	EXPECT_EQ(-ECANCELED, task->result);
}

TEST_F(cancel, sync_interrupts_a_running_task_and_leaves_it_reusable)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = sleeper();

	for (int i = 1; i <= 2; i++) {
		start(pool, task);
		EXPECT_EQ(0, kpool_cancel_sync(pool, &task->task));
		EXPECT_EQ(i, task->dones);
		EXPECT_EQ(-EINTR, task->result);
	}
}

TEST_F(cancel, sync_of_an_idle_task_does_nothing)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = probe();

	EXPECT_EQ(0, kpool_cancel_sync(pool, &task->task));
	EXPECT_EQ(0, task->dones);
	EXPECT_EQ(0, finish(give(pool, task)));
}

static int cancel_and_wait(void *arg)
{
	struct probe *task = arg;

	return kpool_cancel_sync(task->pool, &task->task);
}

TEST_F(cancel, sync_waits_for_a_run_with_or_without_a_done)
{
	struct kpool *pool = make_pool(1, 1, 8);

	for (int i = 0; i < 2; i++) {
		struct probe *task = gate();
		struct actor *one, *two;

		if (i)
			task->task.done = NULL;
		start(pool, task);
		one = actor_block(cancel_and_wait, task);
		two = actor_block(cancel_and_wait, task);
		linger();
		EXPECT_FALSE(one->returned || two->returned);
		release(task);
		EXPECT_EQ(0, actor_join(one));
		EXPECT_EQ(0, actor_join(two));
	}
}

static void pass_a_gate(struct probe *task)
{
	probe_call(task->data);
}

TEST_F(cancel, sync_waits_for_done)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *in_done = gate(), *task = doing(NULL, in_done);
	struct actor *canceller;

	task->in_done = pass_a_gate;
	give(pool, task);
	AWAIT_COUNT(&in_done->runs, 1);
	canceller = actor_block(cancel_and_wait, task);
	linger();
	EXPECT_FALSE(canceller->returned);
	release(in_done);
	EXPECT_EQ(0, actor_join(canceller));
	EXPECT_EQ(1, task->dones);
}

static void resubmit(struct probe *task)
{
	*(atomic_int *)task->data = offer(task->pool, task);
}

TEST_F(cancel, sync_refuses_a_task_that_submits_itself_again)
{
	struct kpool *pool = make_pool(2, 2, 8);
	struct probe *task = sleeper();
	atomic_int answer = 0;

	task->data = &answer;
	task->in_done = resubmit;
	start(pool, task);
	EXPECT_EQ(0, kpool_cancel_sync(pool, &task->task));
	EXPECT_EQ(-ECANCELED, answer);
	EXPECT_EQ(1, task->runs);
}

TEST_F(cancel, sync_stops_a_task_that_keeps_submitting_itself)
{
	struct kpool *pool = make_pool(2, 2, 8);
	atomic_int answer;

	for (int i = 1; i <= 50; i++) {
		struct probe *task = doing(NULL, &answer);
		int dones;

		task->in_done = resubmit;
		give(pool, task);
		AWAIT_COUNT(&task->runs, i % 5);
		ASSERT_EQ(0, kpool_cancel_sync(pool, &task->task));
		dones = task->dones;
		drain(pool);
		ASSERT_EQ(dones, task->dones);
	}
}

static int cancel_self_in_run(struct probe *task)
{
	return cancel_and_wait(task);
}

static void cancel_self_in_done(struct probe *task)
{
	task->result = cancel_and_wait(task);
}

TEST_F(cancel, sync_on_itself_is_an_error)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = probe();

	EXPECT_EQ(-EDEADLK, finish(give(pool, doing(cancel_self_in_run, NULL))));
	task->in_done = cancel_self_in_done;
	EXPECT_EQ(-EDEADLK, finish(give(pool, task)));
}

static int cancel_another(struct probe *task)
{
	return cancel_and_wait(task->data);
}

TEST_F(cancel, sync_from_one_task_on_another_waits)
{
	struct kpool *pool = make_pool(2, 2, 8);
	struct probe *victim = start(pool, sleeper());

	EXPECT_EQ(0, finish(give(pool, doing(cancel_another, victim))));
	EXPECT_EQ(1, victim->dones);
}

static int have_a_subtask_cancel_us(struct probe *task)
{
	return finish(give(task->pool, doing(cancel_another, task)));
}

TEST_F(cancel, sync_on_a_task_further_up_the_same_stack_is_an_error)
{
	struct kpool *pool = make_rejecting(1, 0, KPOOL_REJECT_CALLER_RUNS);

	EXPECT_EQ(-EDEADLK, finish(give(pool, doing(have_a_subtask_cancel_us, NULL))));
}

TEST_HARNESS_MAIN
