// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Both shutdowns, and the way to TERMINATED. */
#include <signal.h>

#include "suite.h"

POOL_FIXTURE(shutdown);

TEST_F(shutdown, queued_tasks_still_run_and_none_is_interrupted)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *running = start(pool, gate()), *queued = give(pool, probe());

	ASSERT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(KPOOL_SHUTDOWN, stats(pool).state);
	terminate(pool);
	EXPECT_EQ(1, queued->runs);
	EXPECT_FALSE(running->interrupted || queued->interrupted);
}

TEST_F(shutdown, every_policy_refuses_afterwards)
{
	for (int i = 0; i < 2 * (KPOOL_REJECT_BLOCK + 1); i++) {
		struct kpool *pool = make_rejecting(1, 1, i / 2);
		struct probe *task = probe();

		occupy(pool, 1);
		give(pool, probe());
		ASSERT_EQ(i % 2, i % 2 ? kpool_shutdown_now(pool, NULL) : kpool_shutdown(pool));
		EXPECT_EQ(-ESHUTDOWN, offer(pool, task));
		terminate(pool);
		EXPECT_EQ(-ESHUTDOWN, offer(pool, task));
		EXPECT_EQ(0, task->runs + task->dones);
		EXPECT_EQ(2, stats(pool).rejected);
		EXPECT_EQ(0, stats(pool).discarded);
	}
}

TEST_F(shutdown, either_wakes_blocked_submitters)
{
	for (int at_once = 0; at_once < 2; at_once++) {
		struct kpool *pool = make_rejecting(1, 0, KPOOL_REJECT_BLOCK);
		struct actor *submitters[3];

		occupy(pool, 1);
		for (int i = 0; i < 3; i++)
			submitters[i] = offer_blocking(pool, probe());
		ASSERT_EQ(0, at_once ? kpool_shutdown_now(pool, NULL) : kpool_shutdown(pool));
		for (int i = 0; i < 3; i++)
			EXPECT_EQ(-ESHUTDOWN, actor_join(submitters[i]));
	}
}

TEST_F(shutdown, terminated_is_reached_with_nobody_waiting)
{
	struct kpool *unused = make_pool(2, 2, 8), *pool = make_pool(3, 3, 8);

	ASSERT_EQ(0, kpool_shutdown(unused));
	AWAIT_STAT(unused, state, KPOOL_TERMINATED);

	ASSERT_EQ(3, kpool_prestart(pool));
	occupy(pool, 1);
	ASSERT_EQ(0, kpool_shutdown(pool));
	AWAIT_STAT(pool, pool_size, 1);
	release_all();
	AWAIT_STAT(pool, state, KPOOL_TERMINATED);
}

TEST_F(shutdown, states_only_advance_and_repeats_succeed)
{
	struct kpool *pool = make_pool(1, 1, 8);

	occupy(pool, 1);
	give(pool, probe());
	EXPECT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(KPOOL_SHUTDOWN, stats(pool).state);
	EXPECT_EQ(1, kpool_shutdown_now(pool, NULL));
	EXPECT_EQ(0, kpool_shutdown_now(pool, NULL));
	EXPECT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(KPOOL_STOP, stats(pool).state);
	terminate(pool);
	EXPECT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(0, kpool_shutdown_now(pool, NULL));
	EXPECT_EQ(KPOOL_TERMINATED, stats(pool).state);
}

TEST_F(shutdown, taking_back_the_last_task_lets_the_pool_terminate)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = give_later(pool, probe(), HOUR);

	ASSERT_EQ(0, kpool_shutdown(pool));
	ASSERT_EQ(0, kpool_remove(pool, &task->task));
	EXPECT_EQ(0, kpool_await_termination(pool, LONG_WAIT));
}

TEST_F(shutdown, now_interrupts_every_running_task)
{
	struct kpool *pool = make_pool(3, 3, 8);
	struct probe *tasks[3];

	for (int i = 0; i < 3; i++)
		tasks[i] = start(pool, sleeper());
	EXPECT_EQ(0, kpool_shutdown_now(pool, NULL));
	ASSERT_EQ(0, kpool_await_termination(pool, LONG_WAIT));
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(-EINTR, tasks[i]->result);
	EXPECT_EQ(3, stats(pool).completed);
}

TEST_F(shutdown, now_does_not_miss_a_task_whose_worker_is_starting)
{
	for (int i = 0; i < 10; i++) {
		struct kpool *pool = make_pool(1, 1, 8);
		struct probe *task = give(pool, sleeper());
		int cancelled = kpool_shutdown_now(pool, NULL);

		EXPECT_EQ(cancelled ? -ECANCELED : -EINTR, finish(task));
	}
}

TEST_F(shutdown, now_hands_back_queued_then_delayed_tasks_without_done)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct kpool_task *unrun;
	struct probe *tasks[4];

	occupy(pool, 1);
	tasks[3] = give_later(pool, probe(), HOUR);
	for (int i = 0; i < 3; i++)
		tasks[i] = give(pool, probe());
	ASSERT_EQ(4, kpool_shutdown_now(pool, &unrun));
	terminate(pool);
	for (int i = 0; i < 4; i++) {
		ASSERT_EQ(&tasks[i]->task, unrun);
		EXPECT_EQ(0, tasks[i]->runs + tasks[i]->dones);
		unrun = kpool_task_next(unrun);
	}
	EXPECT_NULL(unrun);
	EXPECT_EQ(4, stats(pool).removed);
}

TEST_F(shutdown, handed_back_tasks_outlive_the_pool_and_run_elsewhere)
{
	struct kpool *pool = make_pool(1, 1, 8), *other = make_pool(1, 1, 8);
	struct kpool_task *task, *next;

	start(pool, sleeper());
	for (int i = 0; i < 3; i++)
		give(pool, probe());
	ASSERT_EQ(3, kpool_shutdown_now(pool, &task));
	kpool_destroy(disown(pool));
	for (; task; task = next) {
		next = kpool_task_next(task);
		ASSERT_EQ(0, kpool_execute(other, task));
	}
	drain(other);
	EXPECT_EQ(3, stats(other).completed);
}

TEST_F(shutdown, now_with_nothing_queued_gives_an_empty_list)
{
	struct kpool_task *unrun = &probe()->task;

	EXPECT_EQ(0, kpool_shutdown_now(make_pool(1, 1, 8), &unrun));
	EXPECT_NULL(unrun);
}

TEST_F(shutdown, now_without_a_list_cancels_each_task)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *tasks[2];

	occupy(pool, 1);
	tasks[0] = give(pool, probe());
	tasks[1] = give_later(pool, probe(), HOUR);
	EXPECT_EQ(2, kpool_shutdown_now(pool, NULL));
	terminate(pool);
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(0, tasks[i]->runs);
		EXPECT_EQ(1, tasks[i]->dones);
		EXPECT_EQ(-ECANCELED, tasks[i]->result);
	}
	EXPECT_EQ(2, stats(pool).cancelled);
}

static int stop_own_pool(struct probe *task)
{
	return kpool_shutdown_now(task->pool, NULL);
}

TEST_F(shutdown, a_task_may_stop_its_own_pool)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = start(pool, gated(doing(stop_own_pool, NULL)));

	give(pool, probe());
	EXPECT_EQ(1, finish(task));
	EXPECT_TRUE(task->interrupted);
	EXPECT_EQ(0, kpool_await_termination(pool, LONG_WAIT));
}

static struct kpool *signalled_pool;
static atomic_int request_result, errno_after;

static void request_shutdown(int signal)
{
	int saved = errno;

	errno = EDOM;
	request_result = kpool_request_shutdown(signalled_pool, signal == SIGUSR2);
	errno_after = errno;
	errno = saved;
}

static void install_handlers(void)
{
	struct sigaction action = { .sa_handler = request_shutdown };

	if (sigaction(SIGUSR1, &action, NULL) || sigaction(SIGUSR2, &action, NULL))
		die("sigaction: %m");
}

TEST_F(shutdown, a_signal_handler_may_request_either)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *running = start(pool, sleeper()), *queued = give(pool, probe());

	signalled_pool = pool;
	install_handlers();
	raise(SIGUSR1);
	EXPECT_EQ(0, request_result);
	EXPECT_EQ(EDOM, errno_after);
	AWAIT_STAT(pool, state, KPOOL_SHUTDOWN);
	EXPECT_EQ(0, running->dones + queued->dones);

	raise(SIGUSR2);
	ASSERT_EQ(0, kpool_await_termination(pool, LONG_WAIT));
	EXPECT_EQ(-EINTR, running->result);
	EXPECT_EQ(-ECANCELED, queued->result);
}

static int submit_until_refused(void *arg)
{
	struct probe *task = arg;
	int err;

	while (!(err = offer(task->pool, task)))
		kpool_cancel(task->pool, &task->task, false);
	return err;
}

TEST_F(shutdown, a_request_may_interrupt_a_call_on_the_same_pool)
{
	install_handlers();
	for (int i = 0; i < 10; i++) {
		struct probe *task = probe();
		struct actor *submitter;

		signalled_pool = make_pool(1, 1, 8);
		task->pool = signalled_pool;
		occupy(task->pool, 1);
		submitter = actor_start(submit_until_refused, task);
		AWAIT(task->dones > 0);
		ASSERT_EQ(0, pthread_kill(submitter->thread, SIGUSR1));
		EXPECT_EQ(-ESHUTDOWN, actor_join(submitter));
	}
}

TEST_HARNESS_MAIN
