// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A pool's threads as good guests of the process. */
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>

#include "suite.h"

POOL_FIXTURE(threads);

static pid_t a_worker_of(const struct kpool_config *config)
{
	return start(create(config), gate())->run_tid;
}

TEST_F(threads, workers_bear_the_pools_name_as_far_as_it_fits)
{
	struct kpool_config config = sized(1, 1, 8);

	config.name = "ingest";
	EXPECT_STREQ("kpool/ingest", thread_status(a_worker_of(&config), "Name"));
	config.name = "a-rather-long-name";
	EXPECT_STREQ("kpool/a-rather-", thread_status(a_worker_of(&config), "Name"));
}

static int stack_kib(struct probe *task)
{
	pthread_attr_t attr;
	size_t size = 0;

	if (pthread_getattr_np(pthread_self(), &attr))
		die("pthread_getattr_np failed");
	pthread_attr_getstacksize(&attr, &size);
	pthread_attr_destroy(&attr);
	return size >> 10;
}

TEST_F(threads, workers_get_the_stack_size)
{
	struct kpool_config config = sized(1, 1, 8);

	/* The smaller comes first, or the C library would reuse the larger stack for it. */
	for (int kib = 2 << 10; kib <= 32 << 10; kib *= 16) {
		config.stack_size = (size_t)kib << 10;
		/* In whole MiB, since a sanitizer's thread-locals come on top. */
		EXPECT_EQ(kib >> 10, finish(give(create(&config), doing(stack_kib, NULL))) >> 10);
	}
}

TEST_F(threads, workers_get_the_nice_value_and_the_creator_keeps_its_own)
{
	struct kpool_config config = sized(1, 1, 8);
	int own = getpriority(PRIO_PROCESS, gettid());

	config.nice = 19;
	EXPECT_EQ(19, getpriority(PRIO_PROCESS, a_worker_of(&config)));
	EXPECT_EQ(own, getpriority(PRIO_PROCESS, gettid()));
}

static cpu_set_t only_this_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	return cpus;
}

TEST_F(threads, workers_run_on_a_copy_of_the_cpu_set)
{
	cpu_set_t wanted = only_this_cpu(), given = wanted, seen;
	struct kpool_config config = sized(1, 1, 8);
	struct kpool *pool;

	config.cpus = &given;
	config.cpus_size = sizeof(given);
	pool = create(&config);
	CPU_ZERO(&given);
	ASSERT_EQ(0, sched_getaffinity(start(pool, gate())->run_tid, sizeof(seen), &seen));
	EXPECT_TRUE(CPU_EQUAL(&wanted, &seen));
}

TEST_F(threads, a_pool_whose_workers_could_never_start_is_refused)
{
	struct kpool_config config = sized(1, 1, 8);
	struct kpool *pool;
	cpu_set_t none;

	CPU_ZERO(&none);
	config.cpus = &none;
	config.cpus_size = sizeof(none);
	EXPECT_EQ(-EINVAL, kpool_create(&config, &pool));

	config = sized(1, 1, 8);
	config.stack_size = 1;
	EXPECT_EQ(-ERANGE, kpool_create(&config, &pool));
}

static void require_blocked_signals(pid_t tid, void *arg)
{
	static const int signals[] = { SIGHUP,	SIGINT,	 SIGQUIT, SIGUSR1, SIGUSR2,
				       SIGALRM, SIGTERM, SIGCHLD, SIGURG,  SIGWINCH };
	uint64_t blocked = strtoull(thread_status(tid, "SigBlk"), NULL, 16);

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (!(blocked >> (signals[i] - 1) & 1))
			die("thread %d takes signal %d", tid, signals[i]);
}

TEST_F(threads, the_programs_signals_are_blocked_on_them_and_on_no_other)
{
	char *before = strdupa(thread_status(gettid(), "SigBlk"));

	occupy(make_pool(2, 2, 8), 2);
	AWAIT(for_pool_threads(require_blocked_signals, NULL) == 2 + helper_threads());
	EXPECT_STREQ(before, thread_status(gettid(), "SigBlk"));
}

TEST_F(threads, no_signal_handler_is_installed_by_default)
{
	struct sigaction before[NSIG] = {}, after;
	struct kpool *pool;

	for (int signal = 1; signal < NSIG; signal++)
		sigaction(signal, NULL, &before[signal]);
	pool = make_pool(1, 1, 8);
	ASSERT_EQ(0, kpool_cancel_sync(pool, &start(pool, sleeper())->task));
	for (int signal = 1; signal < NSIG; signal++)
		if (!sigaction(signal, NULL, &after))
			EXPECT_TRUE(before[signal].sa_handler == after.sa_handler);
}

static atomic_int caught;

static void count_signal(int signal)
{
	bump(&caught);
}

static int wait_in_every_way(void *arg)
{
	struct probe *task = arg;
	int err = offer(task->pool, task);

	bump(task->data);
	err = err ?: kpool_wait_idle(task->pool, KPOOL_FOREVER);
	bump(task->data);
	return err ?: kpool_await_termination(task->pool, KPOOL_FOREVER);
}

TEST_F(threads, a_signal_of_the_program_ends_no_wait)
{
	struct kpool *pool = make_rejecting(1, 0, KPOOL_REJECT_BLOCK);
	struct sigaction action = { .sa_handler = count_signal };
	struct probe *running = start(pool, gate()), *task;
	atomic_int waits_over = 0;
	struct actor *waiter;

	ASSERT_EQ(0, sigaction(SIGUSR1, &action, NULL));
	task = gated(doing(NULL, &waits_over));
	task->pool = pool;
	waiter = actor_start(wait_in_every_way, task);
	for (int i = 0; i < 3; i++) {
		AWAIT(waits_over == i && thread_sleeps(waiter->tid));
		ASSERT_EQ(0, pthread_kill(waiter->thread, SIGUSR1));
		linger();
		ASSERT_TRUE(waits_over == i && !waiter->returned);
		release(i ? task : running);
	}
	ASSERT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(0, actor_join(waiter));
	EXPECT_LT(0, caught);
}

static void add_switches(pid_t tid, void *sum)
{
	*(long *)sum += strtol(thread_status(tid, "voluntary_ctxt_switches"), NULL, 10) +
			strtol(thread_status(tid, "nonvoluntary_ctxt_switches"), NULL, 10);
	/* One that spins alone on a CPU is never switched. */
	if (!thread_sleeps(tid))
		*(long *)sum += now();
}

static bool nothing_stirs(void)
{
	long before = 0, after = 0;

	for_pool_threads(add_switches, &before);
	kpool_sleep(SECOND + BRIEF);
	for_pool_threads(add_switches, &after);
	return before && before == after;
}

TEST_F(threads, idle_pools_have_no_wake_ups)
{
	for (int growth = 0; growth <= KPOOL_GROW_ON_BLOCK; growth++) {
		struct kpool_config config = sized(2, 4, 8);
		struct kpool *pool;

		config.name = "idle";
		config.growth = growth;
		config.queue_timeout_ns = HOUR;
		config.run_timeout_ns = MS;
		pool = create(&config);
		for (int i = 0; i < 8; i++)
			give(pool, gate());
		drain(pool);
	}
	AWAIT(nothing_stirs());
}

TEST_F(threads, a_pool_with_no_core_and_no_keep_alive_sleeps_until_its_timer)
{
	struct kpool *pool = make_pool(0, 1, 8);

	ASSERT_EQ(0, kpool_set_keep_alive(pool, 0));
	give_later(pool, probe(), HOUR);
	AWAIT(nothing_stirs());
	EXPECT_GE(1, stats(pool).threads_started);
	EXPECT_EQ(0, finish(give_later(pool, probe(), MS)));
}

TEST_HARNESS_MAIN
