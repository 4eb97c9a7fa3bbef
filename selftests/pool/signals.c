// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The signals that a pool's threads block, and the life of the interrupt signal's handler. */
#include <signal.h>
#include <sys/time.h>

#include "suite.h"

POOL_FIXTURE(signals);

static void set_own_mask(int how, int signal)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signal);
	pthread_sigmask(how, &set, NULL);
}

static bool blocks(int signal)
{
	sigset_t mask;

	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	return sigismember(&mask, signal);
}

static int task_blocks(struct probe *task)
{
	return blocks(*(int *)task->data);
}

static bool worker_blocks(struct kpool *pool, int signal)
{
	return finish(give(pool, doing(task_blocks, &signal)));
}

static _Thread_local atomic_int ticks;

static void tick(int signal)
{
	ticks = 1;
}

static int compute_until_sampled(struct probe *task)
{
	for (int64_t since = now(); !ticks;)
		if (now() - since > LONG_WAIT)
			return -ETIMEDOUT;
	return 0;
}

TEST_F(signals, a_profiler_gets_samples_in_a_task)
{
	static const int timers[][2] = { { ITIMER_PROF, SIGPROF }, { ITIMER_VIRTUAL, SIGVTALRM } };
	struct sigaction action = { .sa_handler = tick, .sa_flags = SA_RESTART };
	struct itimerval often = { { 0, 1000 }, { 0, 1000 } };

	for (size_t i = 0; i < ARRAY_SIZE(timers); i++) {
		struct kpool *pool = make_pool(1, 1, 8);

		/* Where a kernel prefers the main thread, it must not take the tick. */
		set_own_mask(SIG_BLOCK, timers[i][1]);
		ASSERT_EQ(0, sigaction(timers[i][1], &action, NULL));
		ASSERT_EQ(0, setitimer(timers[i][0], &often, NULL));
		EXPECT_EQ(0, finish(give(pool, doing(compute_until_sampled, NULL))));
		ASSERT_EQ(0, setitimer(timers[i][0], &(struct itimerval){}, NULL));
	}
}

TEST_F(signals, a_creator_that_blocks_the_profilers_signal_keeps_it_from_the_workers)
{
	set_own_mask(SIG_BLOCK, SIGPROF);
	EXPECT_TRUE(worker_blocks(make_pool(1, 1, 8), SIGPROF));
}

/* The creator blocks SIGUSR2 alone. */
static int fork_and_check_mask(struct probe *task)
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(blocks(SIGTERM) || blocks(SIGINT) || !blocks(SIGUSR2));
	if (child < 0 || waitpid(child, &status, 0) != child)
		die("no child: %m");
	return status || !blocks(SIGTERM);
}

TEST_F(signals, a_child_that_a_task_forks_has_the_creators_mask)
{
	struct kpool *pool;

	set_own_mask(SIG_BLOCK, SIGUSR2);
	pool = make_pool(1, 1, 8);
	set_own_mask(SIG_UNBLOCK, SIGUSR2);
	EXPECT_EQ(0, finish(give(pool, doing(fork_and_check_mask, NULL))));
}

static int create_a_pool(struct probe *task)
{
	task->pool = make_pool(1, 1, 8);
	return 0;
}

TEST_F(signals, so_has_one_from_a_pool_that_a_task_created)
{
	struct probe *creator = doing(create_a_pool, NULL);

	set_own_mask(SIG_BLOCK, SIGUSR2);
	finish(give(make_pool(1, 1, 8), creator));
	EXPECT_EQ(0, finish(give(creator->pool, doing(fork_and_check_mask, NULL))));
}

TEST_F(signals, the_creator_may_choose_the_workers_mask_but_for_the_interrupt_signal)
{
	struct kpool_config config = sized(1, 1, 8);
	struct kpool *pool;
	sigset_t mask;

	sigemptyset(&mask);
	sigaddset(&mask, SIGPROF);
	sigaddset(&mask, SIGURG);
	config.signal_mask = &mask;
	config.interrupt_signal = SIGURG;
	pool = create(&config);
	sigfillset(&mask);
	EXPECT_TRUE(worker_blocks(pool, SIGPROF));
	EXPECT_FALSE(worker_blocks(pool, SIGTERM));
	EXPECT_FALSE(worker_blocks(pool, SIGURG));
}

static struct kpool *interrupting_with(int signal)
{
	struct kpool_config config = sized(1, 1, 8);

	config.interrupt_signal = signal;
	return disown(create(&config));
}

static bool handler_is(int signal, sighandler_t handler)
{
	struct sigaction action;

	return !sigaction(signal, NULL, &action) && action.sa_handler == handler;
}

TEST_F(signals, the_handler_goes_with_the_last_pool_that_needs_it)
{
	static const sighandler_t originals[] = { SIG_DFL, SIG_IGN };

	for (size_t i = 0; i < ARRAY_SIZE(originals); i++) {
		struct kpool *first, *second;

		signal(SIGUSR1, originals[i]);
		first = interrupting_with(SIGUSR1);
		second = interrupting_with(SIGUSR1);
		kpool_destroy(first);
		EXPECT_FALSE(handler_is(SIGUSR1, originals[i]));
		kpool_destroy(second);
		EXPECT_TRUE(handler_is(SIGUSR1, originals[i]));
	}
}

static int destroy_own_pool(struct probe *task)
{
	kpool_destroy(task->pool);
	return 0;
}

TEST_F(signals, also_if_that_pool_frees_itself_or_is_refused)
{
	struct probe *task = doing(destroy_own_pool, NULL);
	struct kpool_config config = sized(1, 1, 8);
	cpu_set_t none = {};

	task->pool = interrupting_with(SIGUSR1);
	finish(give(task->pool, task));
	AWAIT(handler_is(SIGUSR1, SIG_DFL));

	config.interrupt_signal = SIGUSR1;
	config.cpus = &none;
	config.cpus_size = sizeof(none);
	ASSERT_EQ(-EINVAL, kpool_create(&config, &task->pool));
	EXPECT_TRUE(handler_is(SIGUSR1, SIG_DFL));
}

TEST_F(signals, a_handler_that_the_program_has_installed_since_stays)
{
	struct kpool *pool = interrupting_with(SIGUSR1);

	ASSERT_EQ(0, sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = tick }, NULL));
	kpool_destroy(pool);
	EXPECT_TRUE(handler_is(SIGUSR1, tick));
}

static int request_shutdown(void *pool)
{
	return kpool_request_shutdown(pool, false);
}

/* The sanitizers are the judges. */
TEST_F(signals, a_pool_may_be_destroyed_as_soon_as_a_requested_shutdown_has_ended_it)
{
	for (int i = 0; i < scaled(100); i++) {
		struct kpool *pool = disown(make_pool(1, 1, 8));
		struct actor *handler = actor_start(request_shutdown, pool);

		ASSERT_EQ(0, kpool_await_termination(pool, LONG_WAIT));
		kpool_destroy(pool);
		ASSERT_EQ(0, actor_join(handler));
	}
}

TEST_HARNESS_MAIN
