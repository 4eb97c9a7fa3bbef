// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What an interrupt does to a task, with and without a signal. */
#include <signal.h>

#include "observed.h"
#include "suite.h"

POOL_FIXTURE(interrupt);

TEST_F(interrupt, outside_a_task_there_is_none_and_a_sleep_is_whole)
{
	int64_t began = now();

	EXPECT_FALSE(kpool_interrupted());
	EXPECT_EQ(0, kpool_sleep(0));
	EXPECT_EQ(0, kpool_sleep(BRIEF));
	EXPECT_GE(now() - began, BRIEF);
	EXPECT_EQ(-EINVAL, kpool_sleep(-1));
}

static int compute_until_interrupted(struct probe *task)
{
	while (!kpool_interrupted())
		;
	return 1;
}

TEST_F(interrupt, a_task_that_only_computes_sees_it)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = start(pool, doing(compute_until_interrupted, NULL));

	EXPECT_EQ(-EINPROGRESS, kpool_cancel(pool, &task->task, true));
	EXPECT_EQ(1, finish(task));
}

static int sleep_three_times(struct probe *task)
{
	return (kpool_sleep(KPOOL_FOREVER - 1) == -EINTR) + (kpool_sleep(HOUR) == -EINTR) +
	       (kpool_sleep(1) == -EINTR);
}

TEST_F(interrupt, it_stays_set_until_the_task_ends)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = start(pool, doing(sleep_three_times, NULL));

	AWAIT(thread_sleeps(task->run_tid));
	EXPECT_EQ(-EINPROGRESS, kpool_cancel(pool, &task->task, true));
	EXPECT_EQ(3, finish(task));
	EXPECT_TRUE(task->interrupted);
}

static int sleep_briefly(struct probe *task)
{
	return kpool_sleep(MS / 10);
}

TEST_F(interrupt, it_never_reaches_the_workers_next_task)
{
	struct kpool *pool = make_pool(1, 1, 8);

	for (int i = 0; i < 100; i++) {
		struct probe *task = give(pool, i % 2 ? sleeper() : probe());
		struct probe *next = give(pool, doing(sleep_briefly, NULL));

		AWAIT_COUNT(&task->runs, 1);
		kpool_cancel(pool, &task->task, true);
		ASSERT_EQ(0, finish(next));
		ASSERT_FALSE(next->interrupted);
	}
}

static int offer_and_look(void *arg)
{
	struct probe *task = arg;

	give(task->pool, task);
	return kpool_interrupted() || kpool_sleep(1);
}

TEST_F(interrupt, it_reaches_a_task_on_the_caller_and_ends_with_it)
{
	struct kpool *pool = make_rejecting(1, 0, KPOOL_REJECT_CALLER_RUNS);
	struct probe *task = sleeper();
	struct actor *caller;

	occupy(pool, 1);
	task->pool = pool;
	caller = actor_start(offer_and_look, task);
	AWAIT_COUNT(&task->runs, 1);
	ASSERT_EQ(0, kpool_shutdown_now(pool, NULL));
	EXPECT_EQ(0, actor_join(caller));
	EXPECT_EQ(-EINTR, task->result);
}

static int run_a_subtask_here(struct probe *task)
{
	return finish(give(task->pool, task->data));
}

TEST_F(interrupt, that_of_a_subtask_spares_the_task_that_runs_it)
{
	struct kpool *pool = make_rejecting(1, 0, KPOOL_REJECT_CALLER_RUNS);
	struct probe *inner = sleeper(), *outer = give(pool, doing(run_a_subtask_here, inner));

	AWAIT_COUNT(&inner->runs, 1);
	EXPECT_EQ(-EINPROGRESS, kpool_cancel(pool, &inner->task, true));
	EXPECT_EQ(-EINTR, finish(outer));
	EXPECT_FALSE(outer->interrupted);
}

static int sleep_after_a_subtask(struct probe *task)
{
	run_a_subtask_here(task);
	return kpool_sleep(KPOOL_FOREVER);
}

TEST_F(interrupt, that_of_a_task_outlasts_a_subtask_that_it_runs)
{
	struct kpool *pool = make_rejecting(1, 0, KPOOL_REJECT_CALLER_RUNS);
	struct probe *inner = gate(), *outer = give(pool, doing(sleep_after_a_subtask, inner));

	AWAIT_COUNT(&inner->runs, 1);
	EXPECT_EQ(-EINPROGRESS, kpool_cancel(pool, &outer->task, true));
	release(inner);
	EXPECT_EQ(-EINTR, finish(outer));
}

static int ends[2];

static int read_the_pipe(struct probe *task)
{
	char byte;

	return read(ends[0], &byte, 1) < 0 ? -errno : 0;
}

static struct kpool *pool_with_signal(int signal)
{
	struct kpool_config config = sized(1, 1, 8);

	if (pipe(ends))
		die("pipe: %m");
	config.name = "signal";
	config.interrupt_signal = signal;
	return create(&config);
}

static void close_the_pipe(void)
{
	close(ends[1]);
	close(ends[0]);
}

TEST_F(interrupt, with_a_signal_a_blocked_read_gives_eintr)
{
	struct kpool *pool = pool_with_signal(SIGURG);
	struct probe *task = start(pool, doing(read_the_pipe, NULL));

	AWAIT(thread_sleeps(task->run_tid));
	ASSERT_EQ(0, kpool_shutdown_now(pool, NULL));
	EXPECT_EQ(0, kpool_await_termination(pool, LONG_WAIT));
	EXPECT_EQ(-EINTR, task->result);
	close_the_pipe();
}

TEST_F(interrupt, with_a_signal_a_read_that_begins_late_gives_eintr_too)
{
	struct kpool *pool = pool_with_signal(SIGRTMIN);
	struct probe *task = start(pool, gated(doing(read_the_pipe, NULL)));

	EXPECT_EQ(-EINPROGRESS, kpool_cancel(pool, &task->task, true));
	linger();
	EXPECT_EQ(-EINTR, finish(task));
	close_the_pipe();
}

static int nap(struct probe *task)
{
	return usleep(500) ? -errno : 0;
}

TEST_F(interrupt, the_signal_never_reaches_the_workers_next_task)
{
	struct kpool *pool = pool_with_signal(SIGURG);

	for (int i = 0; i < 50; i++) {
		struct probe *task = give(pool, i % 2 ? sleeper() : probe());
		struct probe *next = give(pool, doing(nap, NULL));

		AWAIT_COUNT(&task->runs, 1);
		kpool_cancel(pool, &task->task, true);
		ASSERT_EQ(0, finish(next));
	}
	close_the_pipe();
}

TEST_F(interrupt, without_a_signal_the_wait_times_out_and_the_stuck_task_is_found)
{
	struct kpool *pool = pool_with_signal(0);
	struct probe *task = start(pool, labelled(doing(read_the_pipe, NULL), "reader"));
	struct kpool_worker worker;

	ASSERT_EQ(0, kpool_shutdown_now(pool, NULL));
	EXPECT_EQ(-ETIMEDOUT, kpool_await_termination(pool, 100 * MS));
	ASSERT_EQ(1, kpool_get_workers(pool, 0, &worker, 1));
	EXPECT_STREQ("reader", worker.label);
	EXPECT_EQ(task->run_tid, worker.tid);
	EXPECT_EQ(-EINPROGRESS, kpool_cancel(pool, &task->task, false));
	ASSERT_EQ(1, write(ends[1], "", 1));
	EXPECT_EQ(0, finish(task));
	EXPECT_TRUE(task->interrupted);
	close_the_pipe();
}

static atomic_int handled;

static void own_handler(int signal)
{
	handled++;
}

TEST_F(interrupt, the_programs_own_handler_stays_unless_it_would_restart_the_call)
{
	struct sigaction action = { .sa_handler = own_handler, .sa_flags = SA_RESTART };
	struct kpool_config config = sized(1, 1, 8);
	struct kpool *pool;

	config.interrupt_signal = SIGUSR1;
	ASSERT_EQ(0, sigaction(SIGUSR1, &action, NULL));
	EXPECT_EQ(-EBUSY, kpool_create(&config, &pool));

	action.sa_flags = 0;
	ASSERT_EQ(0, sigaction(SIGUSR1, &action, NULL));
	pool = pool_with_signal(SIGUSR1);
	EXPECT_EQ(0, kpool_cancel_sync(pool, &start(pool, doing(read_the_pipe, NULL))->task));
	AWAIT(handled > 0);
	close_the_pipe();
}

TEST_F(interrupt, a_signal_that_cannot_be_caught_is_refused)
{
	static const int signals[] = { SIGKILL, SIGSTOP, -1, 1000 };
	struct kpool_config config = sized(1, 1, 8);
	struct kpool *pool;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		struct kpool_error why = {};

		config.interrupt_signal = signals[i];
		EXPECT_EQ(-EINVAL, kpool_create_explained(&config, &pool, &why));
		EXPECT_NE(NULL, strstr(why.text, "signal"));
	}
}

static atomic_int members_asleep;

static int sleep_as_a_member(void *unused)
{
	bump(&members_asleep);
	return kpool_sleep(KPOOL_FOREVER);
}

/* That is more than one hold of the locks may interrupt. */
TEST_F(interrupt, a_cancel_reaches_300_running_members_of_a_group)
{
	struct kpool_config config = sized(300, 300, 0);
	struct kpool_group group;

	config.stack_size = 1 << 20;
	kpool_group_init(&group, create(&config));
	for (int i = 1; i <= 300; i++) {
		ASSERT_EQ(0, kpool_group_call(&group, sleep_as_a_member, NULL));
		AWAIT_COUNT(&members_asleep, i);
	}
	kpool_group_cancel(&group);
	EXPECT_EQ(-ECANCELED, kpool_group_wait(&group, KPOOL_FOREVER));
}

TEST_HARNESS_MAIN
