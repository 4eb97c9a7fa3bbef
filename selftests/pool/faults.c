// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Threads that fail to start, start slowly, or die in a task. build.mk wraps pthread_create(). */
#include <limits.h>

#include "suite.h"

POOL_FIXTURE(faults);

static atomic_int threads_allowed = INT_MAX;
static atomic_int held_starts; /* have arrived at the start gate */
static struct probe *_Atomic start_gate;

typeof(pthread_create) __real_pthread_create;

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*fn)(void *arg),
			  void *arg)
{
	int err = atomic_fetch_sub(&threads_allowed, 1) > 0 ? 0 : EAGAIN;

	/* An actor has no attributes, and must not be held. */
	if (!err && attr && start_gate) {
		bump(&held_starts);
		probe_call(start_gate);
	}
	return err ?: __real_pthread_create(thread, attr, fn, arg);
}

TEST_F(faults, create_fails_cleanly_without_its_service_thread)
{
	struct kpool_config config = sized(1, 1, 8);
	struct kpool_error why = {};
	struct kpool *pool;

	threads_allowed = 0;
	EXPECT_EQ(-EAGAIN, kpool_create_explained(&config, &pool, &why));
	EXPECT_NE(NULL, strstr(why.text, "thread"));
}

TEST_F(faults, with_no_thread_tasks_queue_or_are_refused_and_run_when_the_fault_lifts)
{
	struct kpool *pool = make_pool(4, 4, 8);
	struct probe *tasks[8 + 4 + 1];
	int accepted = 0, err;

	/* While a start is being retried, that worker counts as room for one more. */
	threads_allowed = 0;
	do {
		tasks[accepted] = probe();
		err = offer(pool, tasks[accepted]);
	} while (!err && ++accepted < ARRAY_SIZE(tasks));
	EXPECT_EQ(-EBUSY, err);
	EXPECT_LE(8, accepted);
	EXPECT_EQ(0, stats(pool).pool_size);
	EXPECT_EQ(0, stats(pool).largest_pool_size);
	EXPECT_LT(0, stats(pool).threads_failed);
	AWAIT(pool_threads() == helper_threads());

	threads_allowed = INT_MAX;
	drain(pool);
	for (int i = 0; i < accepted; i++)
		EXPECT_EQ(1, tasks[i]->runs);
}

TEST_F(faults, one_thread_does_the_work_until_the_others_can_start)
{
	struct kpool *pool = make_pool(4, 4, 8);

	threads_allowed = 1;
	for (int i = 0; i < 6; i++)
		ASSERT_EQ(0, finish(give(pool, probe())));
	for (int i = 0; i < 6; i++)
		give(pool, gate());
	AWAIT_STAT(pool, running, 1);
	EXPECT_EQ(1, stats(pool).pool_size);
	EXPECT_EQ(1 + helper_threads(), pool_threads());

	threads_allowed = INT_MAX;
	AWAIT_STAT(pool, running, 4);
	EXPECT_EQ(4 + helper_threads(), pool_threads());
}

TEST_F(faults, with_hand_off_a_failed_start_falls_to_the_rejection_policy)
{
	struct kpool *pool = make_pool(1, 4, 0);
	struct probe *task = probe();

	threads_allowed = 0;
	EXPECT_EQ(-EBUSY, offer(pool, task));
	ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_CALLER_RUNS));
	EXPECT_EQ(gettid(), give(pool, task)->run_tid);
	EXPECT_EQ(1, stats(pool).accepted);
}

static int offer_to_its_pool(void *task)
{
	return offer(((struct probe *)task)->pool, task);
}

/* It may block only briefly, since a start that is being retried counts as room. */
TEST_F(faults, a_blocked_submitter_gets_through_when_the_fault_lifts)
{
	struct kpool *pool = make_rejecting(1, 0, KPOOL_REJECT_BLOCK);
	struct probe *task = probe();
	struct actor *submitter;

	threads_allowed = 1;
	task->pool = pool;
	submitter = actor_start(offer_to_its_pool, task);
	AWAIT(stats(pool).threads_failed > 0);
	threads_allowed = INT_MAX;
	EXPECT_EQ(0, actor_join(submitter));
	EXPECT_EQ(0, finish(task));
}

TEST_F(faults, a_shutdown_still_drains_when_the_fault_lifts)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task;

	threads_allowed = 0;
	task = give(pool, probe());
	ASSERT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(-ETIMEDOUT, kpool_await_termination(pool, BRIEF));
	threads_allowed = INT_MAX;
	terminate(pool);
	EXPECT_EQ(1, task->runs);
}

TEST_F(faults, a_stop_terminates_though_the_fault_stays)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task;

	threads_allowed = 0;
	task = give(pool, probe());
	EXPECT_EQ(1, kpool_shutdown_now(pool, NULL));
	terminate(pool);
	EXPECT_EQ(-ECANCELED, task->result);
}

TEST_F(faults, prestart_reports_what_started_or_why_none_did)
{
	struct kpool *pool = make_pool(4, 4, 8);

	threads_allowed = 0;
	EXPECT_EQ(-EAGAIN, kpool_prestart(pool));
	threads_allowed = 3;
	EXPECT_EQ(3, kpool_prestart(pool));
	EXPECT_EQ(3, stats(pool).pool_size);
}

static atomic_int start_error, stops;

static int start_or_fail(void **slot, void *data)
{
	return start_error;
}

static void count_stop(void *slot, void *data)
{
	stops++;
}

TEST_F(faults, a_worker_start_hook_that_fails_is_retried_while_tasks_wait)
{
	struct kpool_hooks hooks = { .worker_start = start_or_fail, .worker_stop = count_stop };
	struct kpool_config config = sized(1, 1, 8);
	struct probe *task;
	struct kpool *pool;

	config.hooks = &hooks;
	pool = create(&config);
	start_error = -EMFILE;
	EXPECT_EQ(-EMFILE, kpool_prestart(pool));
	task = give(pool, probe());
	AWAIT(stats(pool).threads_failed >= 4);
	EXPECT_EQ(0, task->runs);

	start_error = 0;
	EXPECT_EQ(0, finish(task));
	terminate(pool);
	EXPECT_EQ(1, stats(pool).threads_started);
	EXPECT_EQ(1, stops);
}

TEST_F(faults, a_thread_that_is_starting_counts_against_max_and_holds_up_termination)
{
	struct kpool *pool = make_pool(0, 1, 0);
	struct probe *task = probe();
	struct actor *submitter;

	start_gate = gate();
	submitter = offer_blocking(pool, task);
	AWAIT_COUNT(&held_starts, 1);
	EXPECT_EQ(-EBUSY, offer(pool, probe()));
	ASSERT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(-ETIMEDOUT, kpool_await_termination(pool, BRIEF));
	terminate(pool);
	EXPECT_EQ(!actor_join(submitter), task->runs);
}

static int dawdle(struct probe *task)
{
	return usleep(200);
}

TEST_F(faults, no_slowly_starting_thread_outlives_its_pool)
{
	start_gate = doing(dawdle, NULL);
	for (int round = 0; round < 10; round++) {
		struct kpool *pool = make_pool(0, 16, 1);
		struct probe *tasks[12];

		/* The service thread starts the workers of delayed tasks, behind our back. */
		for (int i = 0; i < 12; i++)
			tasks[i] = i % 2 ? give_later(pool, probe(), 0) : give(pool, probe());
		kpool_destroy(disown(pool));
		for (int i = 0; i < 12; i++)
			ASSERT_EQ(1, tasks[i]->dones);
		AWAIT(pool_threads() == 0);
	}
}

static int exit_thread(struct probe *task)
{
	pthread_exit(NULL);
}

/* Only a call that does not return tells AddressSanitizer that the stack is about to unwind. */
static _Noreturn void meet_cancellation(void)
{
	for (;;)
		pthread_testcancel();
}

static int get_cancelled(struct probe *task)
{
	pthread_cancel(pthread_self());
	meet_cancellation();
}

TEST_F(faults, a_worker_that_dies_in_a_task_ends_it_and_is_replaced)
{
	struct kpool *pool = make_pool(1, 1, 8);

	for (int i = 1; i <= 2; i++) {
		struct probe *task = gated(doing(i == 1 ? exit_thread : get_cancelled, NULL));
		struct probe *next;

		start(pool, task);
		next = give(pool, probe());
		EXPECT_EQ(-ECANCELED, finish(task));
		drain(pool);
		EXPECT_EQ(1, task->dones);
		EXPECT_EQ(1, next->runs);
		EXPECT_EQ(1, stats(pool).pool_size);
		EXPECT_EQ(1 + i, stats(pool).threads_started);
		AWAIT(!thread_exists(task->run_tid));
	}
}

TEST_F(faults, a_worker_that_dies_after_shutdown_strands_no_task)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *queued;

	start(pool, gated(doing(exit_thread, NULL)));
	queued = give(pool, probe());
	terminate(pool);
	EXPECT_EQ(1, queued->runs);
}

static void exit_in_done(struct probe *task)
{
	bump(&task->dones);
	pthread_exit(NULL);
}

TEST_F(faults, a_worker_that_dies_in_done_does_not_end_the_task_twice)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = returning(7);

	task->in_done = exit_in_done;
	give(pool, task);
	EXPECT_EQ(0, finish(give(pool, probe())));
	EXPECT_EQ(1, task->dones);
	EXPECT_EQ(7, task->result);
}

TEST_F(faults, a_caller_that_dies_in_a_task_ends_it)
{
	struct kpool *pool = make_rejecting(1, 0, KPOOL_REJECT_CALLER_RUNS);
	struct probe *task = gated(doing(exit_thread, NULL));
	struct actor *caller;

	occupy(pool, 1);
	caller = offer_blocking(pool, task);
	EXPECT_EQ(-ECANCELED, finish(task));
	actor_join(caller);
	drain(pool);
	EXPECT_EQ(1, stats(pool).caller_ran);
}

TEST_HARNESS_MAIN
