// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Who owns a task when, and the other ways to submit one. */
#include <limits.h>

#include "suite.h"

POOL_FIXTURE(task);

static atomic_int calls;

TEST_F(task, done_gets_the_result_on_the_worker)
{
	static const int results[] = { 0, 42, -EIO, -EAGAIN, INT_MAX, INT_MIN };
	struct kpool *pool = make_pool(1, 1, 8);

	for (size_t i = 0; i < ARRAY_SIZE(results); i++) {
		struct probe *task = give(pool, returning(results[i]));

		drain(pool);
		EXPECT_EQ(results[i], task->result);
		EXPECT_EQ(1, task->runs);
		EXPECT_EQ(1, task->dones);
		EXPECT_NE(gettid(), task->run_tid);
		EXPECT_EQ(task->run_tid, task->done_tid);
	}
}

TEST_F(task, one_without_a_run_is_refused)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = probe();

	task->task.run = NULL;
	EXPECT_EQ(-EINVAL, offer(pool, task));
	EXPECT_EQ(-EINVAL, kpool_schedule(pool, &task->task, 0));
	EXPECT_EQ(0, stats(pool).accepted);
	EXPECT_EQ(0, task->dones);
}

TEST_F(task, a_held_one_is_refused_by_every_pool)
{
	struct kpool *pool = make_pool(1, 1, 8), *other = make_pool(1, 1, 8);
	struct probe *held[3];

	held[0] = start(pool, gate());
	held[1] = give(pool, probe());
	held[2] = give_later(pool, probe(), HOUR);
	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(-EALREADY, offer(pool, held[i]));
		EXPECT_EQ(-EALREADY, offer(other, held[i]));
		EXPECT_EQ(-EALREADY, kpool_schedule(pool, &held[i]->task, 0));
		EXPECT_EQ(-EALREADY, kpool_task_set_priority(&held[i]->task, KPOOL_PRIORITY_LOW));
		EXPECT_EQ(-EALREADY, kpool_task_set_timeouts(&held[i]->task, 1, 1));
	}
	EXPECT_EQ(3, stats(pool).accepted);
	EXPECT_EQ(0, stats(other).accepted);
	EXPECT_EQ(0, finish(held[0]));
	EXPECT_EQ(0, finish(held[1]));
}

TEST_F(task, a_refused_one_is_still_the_callers)
{
	struct kpool *full = make_pool(1, 1, 0), *other = make_pool(1, 1, 0);
	struct probe *task = probe();

	occupy(full, 1);
	ASSERT_EQ(-EBUSY, offer(full, task));
	give(other, task);
	drain(other);
	drain(full);
	EXPECT_EQ(1, task->runs);
	EXPECT_EQ(1, task->dones);
}

static int count_run(struct kpool_task *task)
{
	bump(&calls);
	return 0;
}

/* A page of its own, so that a later touch faults in every build. */
static struct kpool_task *map_task(void)
{
	void *page = mmap(NULL, sizeof(struct kpool_task), PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		die("mmap: %m");
	return page;
}

static void unmap_in_done(struct kpool_task *task, int result)
{
	if (!mprotect(task, sizeof(*task), PROT_NONE))
		bump(&calls);
}

static int unmap_in_run(struct kpool_task *task)
{
	unmap_in_done(task, 0);
	return 0;
}

TEST_F(task, done_may_free_it_however_it_ended)
{
	struct kpool *pool = make_rejecting(1, 3, KPOOL_REJECT_DISCARD_OLDEST);
	struct kpool_task *tasks[4];

	occupy(pool, 1);
	for (int i = 0; i < 4; i++) {
		tasks[i] = map_task();
		tasks[i]->run = count_run;
		tasks[i]->done = unmap_in_done;
		ASSERT_EQ(0, kpool_execute(pool, tasks[i]));
	}
	ASSERT_EQ(0, kpool_cancel(pool, tasks[1], false));
	ASSERT_EQ(0, kpool_cancel_sync(pool, tasks[2]));
	drain(pool);
	EXPECT_EQ(4 + 1, calls);
}

TEST_F(task, without_a_done_run_may_free_it)
{
	struct kpool *pool = make_pool(1, 1, 8);

	for (int i = 0; i < 8; i++) {
		struct kpool_task *task = map_task();

		task->run = unmap_in_run;
		ASSERT_EQ(0, kpool_execute(pool, task));
	}
	drain(pool);
	EXPECT_EQ(8, calls);
}

static void again_in_done(struct probe *task)
{
	if (task->runs < 50)
		give(task->pool, task);
}

static int again_in_run(struct probe *task)
{
	again_in_done(task);
	return 0;
}

TEST_F(task, done_may_submit_it_again)
{
	struct kpool *pool = make_pool(2, 2, 8);
	struct probe *task = probe();

	task->in_done = again_in_done;
	give(pool, task);
	drain(pool);
	EXPECT_EQ(50, task->runs);
	EXPECT_EQ(50, task->dones);
}

TEST_F(task, without_a_done_run_may_submit_it_again)
{
	struct kpool *pool = make_pool(2, 2, 8);
	struct probe *task = doing(again_in_run, NULL);

	task->task.done = NULL;
	give(pool, task);
	drain(pool);
	EXPECT_EQ(50, task->runs);
}

static void add(void *amount)
{
	calls += *(int *)amount;
}

TEST_F(task, call_runs_a_function_with_its_argument)
{
	struct kpool *pool = make_pool(2, 2, 100);
	int amounts[100];

	for (int i = 0; i < 100; i++) {
		amounts[i] = i + 1;
		ASSERT_EQ(0, kpool_call(pool, add, &amounts[i]));
	}
	drain(pool);
	EXPECT_EQ(5050, calls);
}

TEST_F(task, a_call_that_never_runs_leaves_nothing_to_free)
{
	struct kpool *pool = make_pool(1, 1, 1);
	struct kpool_task *unrun;
	int one = 1;

	occupy(pool, 1);
	EXPECT_EQ(0, kpool_call(pool, add, &one));
	EXPECT_EQ(-EBUSY, kpool_call(pool, add, &one));
	ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_DISCARD_OLDEST));
	EXPECT_EQ(0, kpool_call(pool, add, &one));
	EXPECT_EQ(0, kpool_shutdown_now(pool, &unrun));
	EXPECT_NULL(unrun);
	EXPECT_EQ(-ESHUTDOWN, kpool_call(pool, add, &one));
	terminate(pool);
	EXPECT_EQ(0, calls);
}

static void fill(struct kpool_task **tasks, int count, struct probe *(*make)(void))
{
	for (int i = 0; i < count; i++)
		tasks[i] = &make()->task;
}

TEST_F(task, a_batch_runs_in_order)
{
	struct kpool *pool = make_pool(1, 1, 300);
	struct kpool_task *tasks[300];

	fill(tasks, 300, probe);
	ASSERT_EQ(300, kpool_execute_batch(pool, tasks, 300));
	drain(pool);
	for (int i = 0; i < 300; i++)
		ASSERT_EQ(i + 1, probe_of(tasks[i])->turn);
}

TEST_F(task, a_batch_is_admitted_like_single_tasks_up_to_the_first_refusal)
{
	struct kpool *pool = make_pool(1, 2, 2);
	struct kpool_task *tasks[6];

	fill(tasks, 6, gate);
	ASSERT_EQ(4, kpool_execute_batch(pool, tasks, 6));
	EXPECT_EQ(1, stats(pool).rejected);
	AWAIT_COUNT(&probe_of(tasks[0])->runs, 1);
	AWAIT_COUNT(&probe_of(tasks[3])->runs, 1);
	EXPECT_EQ(-EBUSY, kpool_execute_batch(pool, tasks + 4, 2));

	drain(pool);
	for (int i = 0; i < 6; i++)
		EXPECT_EQ(i < 4, probe_of(tasks[i])->dones);
	EXPECT_EQ(2, kpool_execute_batch(pool, tasks + 4, 2));
}

TEST_F(task, a_batch_stops_at_a_task_that_it_already_holds)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct kpool_task *tasks[4];

	occupy(pool, 1);
	fill(tasks, 4, probe);
	tasks[2] = tasks[0];
	EXPECT_EQ(2, kpool_execute_batch(pool, tasks, 4));
	EXPECT_EQ(2, stats(pool).queued);
	EXPECT_EQ(0, kpool_execute(pool, tasks[3]));
}

TEST_F(task, a_batch_obeys_the_rejection_policy)
{
	struct kpool *pool = make_rejecting(1, 2, KPOOL_REJECT_CALLER_RUNS);
	struct kpool_task *tasks[5];

	occupy(pool, 1);
	fill(tasks, 5, probe);
	EXPECT_EQ(5, kpool_execute_batch(pool, tasks, 5));
	EXPECT_EQ(2, stats(pool).queued);
	EXPECT_EQ(3, stats(pool).caller_ran);
}

TEST_F(task, a_batch_wakes_enough_idle_workers)
{
	struct kpool *pool = make_pool(4, 4, 8);
	struct kpool_task *tasks[4];

	ASSERT_EQ(4, kpool_prestart(pool));
	fill(tasks, 4, gate);
	ASSERT_EQ(4, kpool_execute_batch(pool, tasks, 4));
	AWAIT_STAT(pool, running, 4);
}

TEST_F(task, an_empty_or_oversized_batch_submits_nothing)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct kpool_task *task = &probe()->task;

	EXPECT_EQ(0, kpool_execute_batch(pool, &task, 0));
	EXPECT_EQ(-EINVAL, kpool_execute_batch(pool, &task, INT_MAX + 1U));
	EXPECT_EQ(0, stats(pool).accepted);
}

TEST_HARNESS_MAIN
