// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Who keeps a pool alive, what identifies a task, and what an unwound call leaves behind. */
#include <signal.h>

#include "suite.h"

POOL_FIXTURE(lifetime);

static void destroy_own_pool(struct probe *task)
{
	kpool_destroy(task->pool);
}

/* Whether the pool is still there when the call goes on is a race, so each is played often. */
static void each_round(void (*play)(struct kpool *pool))
{
	for (int round = 0; round < scaled(100); round++)
		play(disown(make_pool(1, 1, 8)));
}

TEST_F(lifetime, cancel_sync_survives_a_done_that_destroys_the_pool)
{
	for (int round = 0; round < scaled(400); round++) {
		struct kpool *pool = disown(make_pool(1, 1, 8));
		struct probe *task = probe();

		task->in_done = destroy_own_pool;
		give_later(pool, task, HOUR);
		ASSERT_EQ(0, kpool_cancel_sync(pool, &task->task));
		ASSERT_EQ(1, task->dones);
	}
}

static int await_termination(void *pool)
{
	return kpool_await_termination(pool, LONG_WAIT);
}

static void destroy_beside_waiters(struct kpool *pool)
{
	struct actor *waiters[4];

	for (int i = 0; i < ARRAY_SIZE(waiters); i++)
		waiters[i] = actor_block(await_termination, pool);
	kpool_destroy(pool);
	for (int i = 0; i < ARRAY_SIZE(waiters); i++)
		if (actor_join(waiters[i]))
			die("a waiter did not see the termination");
}

TEST_F(lifetime, waiters_for_termination_survive_the_destroy)
{
	each_round(destroy_beside_waiters);
}

static atomic_int cancels, stalls, destroys;

static int cancel_until_ended(void *future)
{
	while (!kpool_future_poll(future)) {
		kpool_future_cancel(future, false);
		cancels++;
	}
	return 0;
}

/* Only briefly, since the thread may have a lock that the destroy needs. */
static void stall_until_destroyed(int signal)
{
	int saved_errno = errno;

	bump(&stalls);
	count_reaches(&destroys, stalls, 5 * MS);
	errno = saved_errno;
}

/* The signal stops the canceller at a random place. AddressSanitizer is the judge. */
static void destroy_beside_a_cancel(struct kpool *pool)
{
	struct probe *task = give_future(pool, gate());
	struct actor *canceller = actor_start(cancel_until_ended, &task->future);

	AWAIT(cancels);
	pthread_kill(canceller->thread, SIGUSR1);
	AWAIT_COUNT(&stalls, destroys + 1);
	release(task);
	kpool_destroy(pool);
	bump(&destroys);
	actor_join(canceller);
	cancels = 0;
}

TEST_F(lifetime, a_future_may_be_cancelled_beside_a_destroy)
{
	struct sigaction action = { .sa_handler = stall_until_destroyed };

	ASSERT_EQ(0, sigaction(SIGUSR1, &action, NULL));
	each_round(destroy_beside_a_cancel);
}

static void stop_with_a_done_that_destroys(struct kpool *pool)
{
	struct probe *task = probe();

	task->in_done = destroy_own_pool;
	give_later(pool, task, HOUR);
	if (kpool_shutdown_now(pool, NULL) != 1)
		die("the stop did not cancel its task");
}

TEST_F(lifetime, a_stop_survives_a_done_that_destroys_the_pool)
{
	each_round(stop_with_a_done_that_destroys);
}

static struct kpool *the_pool;
static struct kpool_task reused;
static atomic_int old_run_stage, new_runs, new_result;

static int new_run(struct kpool_task *task)
{
	return ++new_runs;
}

static void new_done(struct kpool_task *task, int result)
{
	new_result = result;
}

/* As if it had freed its task, and malloc had given the same memory to a new one. */
static int replace_itself(struct kpool_task *task)
{
	reused = (struct kpool_task){ .run = new_run, .done = new_done };
	if (kpool_schedule(the_pool, &reused, HOUR))
		die("the new task was refused");
	bump(&old_run_stage);
	AWAIT_COUNT(&old_run_stage, 2);
	old_run_stage = kpool_interrupted() ? -1 : 3;
	return 0;
}

TEST_F(lifetime, a_new_task_at_an_old_address_is_not_the_old_one)
{
	the_pool = make_pool(1, 1, 8);
	reused.run = replace_itself;
	ASSERT_EQ(0, kpool_execute(the_pool, &reused));
	AWAIT_COUNT(&old_run_stage, 1);

	EXPECT_EQ(0, kpool_cancel(the_pool, &reused, true));
	EXPECT_EQ(-ECANCELED, new_result);
	EXPECT_EQ(-ENOENT, kpool_cancel(the_pool, &reused, true));
	bump(&old_run_stage);
	drain(the_pool);
	EXPECT_EQ(3, old_run_stage);
	EXPECT_EQ(0, new_runs);
}

static void exit_thread(struct probe *task)
{
	bump(&task->dones);
	pthread_exit(NULL);
}

static void *stop_pool(void *pool)
{
	kpool_shutdown_now(pool, NULL);
	return pool;
}

/* Returns whether the thread was unwound. */
static bool unwinds(void *(*call)(void *arg), void *arg)
{
	pthread_t thread;
	void *result;

	if (pthread_create(&thread, NULL, call, arg) || pthread_join(thread, &result))
		die("no thread");
	return !result;
}

TEST_F(lifetime, a_stop_that_is_unwound_leaves_its_tasks_to_the_pool)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *tasks[4];

	start(pool, sleeper());
	for (int i = 0; i < ARRAY_SIZE(tasks); i++) {
		tasks[i] = probe();
		tasks[i]->in_done = exit_thread;
		give(pool, tasks[i]);
	}
	EXPECT_TRUE(unwinds(stop_pool, pool));
	terminate(pool);
	for (int i = 0; i < ARRAY_SIZE(tasks); i++) {
		EXPECT_EQ(1, tasks[i]->dones);
		EXPECT_EQ(-ECANCELED, tasks[i]->result);
	}
}

static int exit_in_run(struct probe *task)
{
	pthread_exit(NULL);
}

static struct probe *racers[3];

static void *invoke_on_a_doomed_stack(void *pool)
{
	struct kpool_future futures[ARRAY_SIZE(racers)];

	for (int i = 0; i < ARRAY_SIZE(racers); i++)
		kpool_future_init(&futures[i], probe_call, racers[i]);
	kpool_invoke_any(pool, futures, ARRAY_SIZE(racers), KPOOL_FOREVER);
	return pool;
}

TEST_F(lifetime, an_invoke_that_is_unwound_takes_its_futures_out_of_the_pool)
{
	struct kpool *pool = make_rejecting(1, 1, KPOOL_REJECT_CALLER_RUNS);

	racers[0] = sleeper();
	racers[1] = probe();
	racers[2] = doing(exit_in_run, NULL);
	EXPECT_TRUE(unwinds(invoke_on_a_doomed_stack, pool));
	ASSERT_EQ(0, stats(pool).queued);
	ASSERT_EQ(0, kpool_wait_idle(pool, LONG_WAIT));
	EXPECT_EQ(0, racers[1]->runs);
}

static atomic_int hooks_called;

static void exit_in_worker_stop(void *slot, void *data)
{
	hooks_called++;
	pthread_exit(NULL);
}

static void exit_in_state_hook(struct kpool *pool, enum kpool_state state, void *data)
{
	pthread_exit(NULL);
}

static void count_hook(struct kpool *pool, void *data)
{
	hooks_called++;
}

TEST_F(lifetime, a_hook_that_exits_skips_no_other_step)
{
	static const struct kpool_hooks hooks = {
		.worker_stop = exit_in_worker_stop,
		.state_changed = exit_in_state_hook,
		.shutdown = count_hook,
		.terminated = count_hook,
	};
	struct kpool_config config = sized(1, 1, 8);
	struct kpool *pool;

	config.hooks = &hooks;
	pool = create(&config);
	finish(give(pool, probe()));
	terminate(pool);
	EXPECT_EQ(3, hooks_called);
}

static int submit_future(void *arg)
{
	struct probe *task = arg;

	return kpool_submit(task->pool, &task->future);
}

static int wait_once_submitted(struct probe *waiter)
{
	struct probe *task = waiter->data;
	int how;

	do
		how = kpool_future_wait(&task->future, LONG_WAIT, NULL);
	while (how == -EINVAL);
	return how;
}

TEST_F(lifetime, the_only_worker_may_wait_for_a_future_that_is_being_submitted)
{
	struct kpool *pool = make_pool(1, 1, 8);

	for (int round = 0; round < scaled(400); round++) {
		struct probe *task = probe(),
			     *waiter = start(pool, doing(wait_once_submitted, task));

		give_future(pool, task);
		ASSERT_EQ(KPOOL_FUTURE_RAN, finish(waiter));
	}
}

TEST_F(lifetime, the_only_worker_may_wait_for_a_future_whose_submit_blocks)
{
	struct kpool *pool = make_rejecting(1, 0, KPOOL_REJECT_BLOCK);
	struct probe *task = probe(),
		     *waiter = start(pool, gated(doing(wait_once_submitted, task)));
	struct actor *submitter;

	task->pool = pool;
	submitter = actor_block(submit_future, task);
	EXPECT_EQ(KPOOL_FUTURE_RAN, finish(waiter));
	EXPECT_EQ(0, actor_join(submitter));
}

TEST_F(lifetime, a_future_whose_submit_blocks_can_be_cancelled)
{
	struct kpool *pool = make_rejecting(1, 0, KPOOL_REJECT_BLOCK);
	struct probe *task = probe();
	struct actor *submitter;
	int result;

	occupy(pool, 1);
	task->pool = pool;
	submitter = actor_block(submit_future, task);
	AWAIT(kpool_future_wait(&task->future, 0, NULL) == -ETIMEDOUT);
	EXPECT_EQ(0, kpool_future_cancel(&task->future, false));
	drain(pool);
	EXPECT_EQ(0, actor_join(submitter));
	EXPECT_EQ(KPOOL_FUTURE_DROPPED, kpool_future_wait(&task->future, LONG_WAIT, &result));
	EXPECT_EQ(-ECANCELED, result);
	EXPECT_EQ(0, task->runs);
}

static int pass_on(struct kpool *pool, struct kpool_task *task, void *other)
{
	return kpool_execute(other, task);
}

TEST_F(lifetime, a_future_follows_its_task_to_the_pool_that_a_hook_chose)
{
	static const struct kpool_hooks hooks = { .rejected = pass_on };
	struct kpool *other = make_pool(1, 1, 8), *full;
	struct kpool_config config = sized(1, 1, 0);
	struct probe *task;

	config.hooks = &hooks;
	config.hook_data = other;
	full = create(&config);
	occupy(full, 1);
	occupy(other, 1);
	task = give_future(full, probe());
	EXPECT_EQ(0, kpool_future_cancel(&task->future, false));
	EXPECT_EQ(1, stats(other).cancelled);
}

static int exit_in_rejected(struct kpool *pool, struct kpool_task *task, void *data)
{
	pthread_exit(NULL);
}

static void *submit_in_thread(void *task)
{
	return (void *)(intptr_t)submit_future(task);
}

TEST_F(lifetime, a_future_ends_if_the_rejected_hook_exits)
{
	static const struct kpool_hooks hooks = { .rejected = exit_in_rejected };
	struct kpool_config config = sized(1, 1, 0);
	struct probe *task = probe();
	pthread_t thread;

	config.hooks = &hooks;
	task->pool = create(&config);
	occupy(task->pool, 1);
	ASSERT_EQ(0, pthread_create(&thread, NULL, submit_in_thread, task));
	pthread_join(thread, NULL);
	EXPECT_EQ(KPOOL_FUTURE_DROPPED, kpool_future_wait(&task->future, 0, NULL));
}

static int await_a_subtask_without_deadline(struct probe *task)
{
	struct probe *subtask = task->data;

	kpool_task_set_deadline(&subtask->future.task, KPOOL_FOREVER);
	give_future(task->pool, subtask);
	return kpool_future_wait(&subtask->future, 5 * MS, NULL);
}

TEST_F(lifetime, a_subtask_that_may_outlive_a_deadline_does_not_run_under_it)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = doing(await_a_subtask_without_deadline, probe());

	kpool_task_set_deadline(&task->task, kpool_now() + LONG_WAIT);
	EXPECT_EQ(-ETIMEDOUT, finish(give(pool, task)));
}

TEST_HARNESS_MAIN
