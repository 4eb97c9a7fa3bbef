// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A pool that asks for kthreads keeps the executor's rules, though its tasks end by another
 * road. On the embedded engine it runs the fallbacks.
 */
#include "operations.h"

POOL_FIXTURE(kthread);

TEST_F(kthread, a_function_is_refused_on_either_engine)
{
	struct kpool *pool = kthreads(1, 1, 8);

	EXPECT_EQ(-EOPNOTSUPP, offer(pool, probe()));
	EXPECT_EQ(-EOPNOTSUPP, kpool_call(pool, free, NULL));
	EXPECT_EQ(0, stats(pool).accepted);
}

TEST_F(kthread, the_kernel_engine_needs_no_thread_of_the_program_but_the_service_one)
{
	struct kpool *pool = kthreads(3, 3, 8);
	struct probe *task;

	EXPECT_EQ(3, kpool_prestart(pool));
	task = give(pool, nap(0));
	EXPECT_EQ(0, finish(task));
	EXPECT_NE(gettid(), task->done_tid);
	AWAIT_STAT(pool, pool_size, 3);
	AWAIT(pool_threads() == (engine_under_test() == KPOOL_ENGINE_KERNEL ? 1 : 3 + 1));
}

TEST_F(kthread, core_then_queue_then_max_then_rejection)
{
	struct kpool *pool = kthreads(1, 2, 1);
	struct probe *queued, *refused = nap(0);

	hold_a_worker(pool);
	queued = give(pool, nap(0));
	hold_a_worker(pool);
	EXPECT_EQ(-EBUSY, offer(pool, refused));
	EXPECT_EQ(-EALREADY, offer(pool, queued));
	ASSERT_EQ(0, kpool_resize(pool, 3, 3));
	EXPECT_EQ(0, finish(queued));
	EXPECT_EQ(0, refused->dones);
}

TEST_F(kthread, caller_runs_runs_the_fallback_and_each_discard_drops_its_task)
{
	struct kpool *pool = kthreads(1, 1, 1);
	struct probe *ended[3];

	hold_a_worker(pool);
	ended[2] = give(pool, nap(0));
	for (int i = 0; i < 3; i++) {
		struct probe *task = nap(0);

		ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_CALLER_RUNS + i));
		give(pool, task);
		if (i < 2)
			ended[i] = task;
		EXPECT_EQ(i ? -ECANCELED : 0, finish(ended[i]));
	}
	EXPECT_EQ(gettid(), ended[0]->done_tid);
	EXPECT_EQ(3, stats(pool).rejected);
}

TEST_F(kthread, block_waits_for_room_or_a_shutdown)
{
	struct kpool *pool = kthreads(1, 1, 0);
	struct probe *running = hold_a_worker(pool);
	struct actor *submitter;

	ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_BLOCK));
	submitter = offer_blocking(pool, nap(HOUR));
	ASSERT_EQ(0, kpool_cancel_sync(pool, &running->task));
	EXPECT_EQ(0, actor_join(submitter));
	submitter = offer_blocking(pool, nap(0));
	ASSERT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(-ESHUTDOWN, actor_join(submitter));
}

TEST_F(kthread, a_queued_operation_can_be_removed_cancelled_or_handed_back)
{
	struct kpool *pool = kthreads(1, 1, 8);
	struct probe *running = hold_a_worker(pool), *tasks[3];
	struct kpool_task *unrun;

	for (int i = 0; i < 3; i++)
		tasks[i] = give(pool, nap(0));
	EXPECT_EQ(0, kpool_remove(pool, &tasks[0]->task));
	EXPECT_EQ(0, kpool_cancel(pool, &tasks[1]->task, false));
	EXPECT_EQ(-ECANCELED, tasks[1]->result);
	EXPECT_EQ(1, kpool_shutdown_now(pool, &unrun));
	EXPECT_EQ(&tasks[2]->task, unrun);
	terminate(pool);
	EXPECT_EQ(-EINTR, running->result);
	EXPECT_EQ(1, tasks[0]->dones + tasks[1]->dones + tasks[2]->dones);
}

TEST_F(kthread, an_interrupt_spares_the_workers_next_sleep)
{
	struct kpool *pool = kthreads(1, 1, 8);
	struct probe *running = hold_a_worker(pool), *next = give(pool, nap(BRIEF));
	int64_t began = now();

	EXPECT_EQ(-EINPROGRESS, kpool_cancel(pool, &running->task, true));
	EXPECT_EQ(0, finish(next));
	EXPECT_GE(next->done_at - began, BRIEF);
}

TEST_F(kthread, timeouts_and_priority_survive_the_preparation)
{
	struct kpool *pool = kthreads(1, 1, 8);
	struct probe *running = hold_a_worker(pool), *normal = give(pool, nap(HOUR));
	struct probe *impatient = probe(), *urgent = probe();

	ASSERT_EQ(0, kpool_task_set_timeouts(&impatient->task, MS, 0));
	kpool_prep_nop(&impatient->task);
	EXPECT_EQ(-ETIMEDOUT, finish(give(pool, impatient)));

	ASSERT_EQ(0, kpool_task_set_timeouts(&urgent->task, 0, MS));
	ASSERT_EQ(0, kpool_task_set_priority(&urgent->task, KPOOL_PRIORITY_HIGH));
	kpool_prep_sleep(&urgent->task, HOUR);
	give(pool, urgent);
	ASSERT_EQ(0, kpool_cancel_sync(pool, &running->task));
	EXPECT_EQ(-EINTR, finish(urgent));
	EXPECT_EQ(0, normal->dones);
}

TEST_F(kthread, an_operation_can_be_delayed_or_repeated)
{
	struct kpool *pool = kthreads(1, 1, 8);
	struct probe *delayed = nap(0), *periodic = nap(0);
	int64_t began = now();

	EXPECT_EQ(0, finish(give_later(pool, delayed, BRIEF)));
	EXPECT_GE(delayed->done_at - began, BRIEF);
	ASSERT_EQ(0, kpool_schedule_periodic(pool, &periodic->task, 0, MS, KPOOL_FIXED_RATE));
	AWAIT(stats(pool).completed >= 5);
	EXPECT_EQ(0, periodic->dones);
	EXPECT_EQ(0, kpool_cancel_sync(pool, &periodic->task));
	EXPECT_EQ(1, periodic->dones);
}

TEST_F(kthread, sleeping_workers_make_the_pool_grow_and_idle_ones_retire)
{
	struct kpool *pool = kthreads(1, 8, 8);
	struct probe *tasks[4];

	ASSERT_EQ(0, kpool_set_growth(pool, KPOOL_GROW_ON_BLOCK));
	for (int i = 0; i < 4; i++)
		tasks[i] = hold_a_worker(pool);
	ASSERT_EQ(0, kpool_set_keep_alive(pool, MS));
	for (int i = 0; i < 4; i++)
		ASSERT_EQ(0, kpool_cancel_sync(pool, &tasks[i]->task));
	AWAIT_STAT(pool, pool_size, 1);
}

static void again(struct probe *task)
{
	if (task->dones < 2)
		give(task->data, task);
}

TEST_F(kthread, idle_means_that_every_done_has_returned_and_what_it_submitted)
{
	struct kpool *pool = kthreads(4, 4, 400);
	struct kpool_task *tasks[300];

	for (int i = 0; i < 300; i++) {
		tasks[i] = &doing(NULL, pool)->task;
		kpool_prep_nop(tasks[i]);
		probe_of(tasks[i])->pool = pool;
	}
	probe_of(tasks[299])->in_done = again;
	ASSERT_EQ(300, kpool_execute_batch(pool, tasks, 300));
	drain(pool);
	for (int i = 0; i < 299; i++)
		ASSERT_EQ(1, probe_of(tasks[i])->dones);
	EXPECT_LE(3, probe_of(tasks[299])->dones);
}

static void destroy_the_pool(struct probe *task)
{
	AWAIT_COUNT(&((struct probe *)task->data)->open, 1);
	kpool_destroy(task->pool);
}

TEST_F(kthread, done_may_destroy_the_pool)
{
	struct kpool *pool = disown(kthreads(1, 1, 8));
	struct probe *task = nap(0), *later = gated(nap(MS));

	task->data = later;
	task->in_done = destroy_the_pool;
	give(pool, task);
	EXPECT_EQ(0, finish(give(pool, later)));
}

TEST_HARNESS_MAIN
