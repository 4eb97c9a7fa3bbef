// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A pool holds a few descriptors whatever its size, all above 2, and does not spin without. */
#include <fcntl.h>
#include <sys/resource.h>

#include <kpool-ops.h>

#include "suite.h"

POOL_FIXTURE(descriptors);

/* Returns the old limit. */
static rlim_t set_limit(rlim_t files)
{
	struct rlimit old;

	if (getrlimit(RLIMIT_NOFILE, &old) ||
	    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files, old.rlim_max }))
		die("cannot set the limit: %m");
	return old.rlim_cur;
}

TEST_F(descriptors, on_block_grows_past_the_limit_and_leaves_them_to_the_tasks)
{
	struct kpool_config config = sized(8, 48, 64);
	uint64_t before = open_descriptors();
	struct kpool *pool;

	config.name = "many";
	config.growth = KPOOL_GROW_ON_BLOCK;
	set_limit(32);
	pool = create(&config);
	for (int i = 0; i < 50; i++)
		give(pool, gate());
	AWAIT_STAT(pool, running, 48);
	EXPECT_GE(8, __builtin_popcountll(open_descriptors() & ~before));
}

static struct kpool *named_pool(enum kpool_workers workers)
{
	struct kpool_config config = sized(1, 1, 8);

	config.name = "daemon";
	config.workers = workers;
	return create(&config);
}

static void run_a_nop(struct kpool *pool)
{
	struct kpool_task nop = {};

	kpool_prep_nop(&nop);
	if (kpool_execute(pool, &nop))
		die("a nop was refused");
	drain(pool);
}

TEST_F(descriptors, a_daemon_may_redirect_the_standard_streams_afterwards)
{
	int saved[3], watch, err;
	struct kpool *pools[2], *handle;
	struct kpool_loop *loop;
	struct kpool_stats seen;
	uint64_t taken;

	for (int fd = 0; fd < 3; fd++)
		saved[fd] = fcntl(fd, F_DUPFD_CLOEXEC, 3);
	for (int fd = 0; fd < 3; fd++)
		close(fd);
	pools[0] = named_pool(KPOOL_WORKERS_PROCESS);
	pools[1] = named_pool(KPOOL_WORKERS_KTHREAD);
	err = kpool_loop_create(&loop);
	watch = kpool_watch(kpool_name(pools[0]));
	err = err ?: kpool_open(kpool_name(pools[0]), &handle);
	/* Once it has answered, the control thread opens no more. The pool's lock tells TSan so. */
	err = err ?: kpool_get_stats(handle, &seen) ?: kpool_get_stats(pools[0], &seen);
	taken = open_descriptors() & 7;
	for (int fd = 0; fd < 3; fd++) {
		dup2(saved[fd], fd);
		close(saved[fd]);
	}

	ASSERT_EQ(0, taken);
	ASSERT_EQ(0, err);
	ASSERT_LT(2, watch);
	run_a_nop(pools[0]);
	run_a_nop(pools[1]);
	close(watch);
	kpool_destroy(handle);
	EXPECT_EQ(0, kpool_loop_destroy(loop));
}

/* Over a pause, the process used next to no CPU. One that spins never does. */
static bool rests(void)
{
	struct timespec before, after;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &before);
	kpool_sleep(10 * BRIEF);
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &after);
	return (after.tv_sec - before.tv_sec) * SECOND + after.tv_nsec - before.tv_nsec < BRIEF / 4;
}

TEST_F(descriptors, with_a_limit_of_0_a_pool_works_and_rests)
{
	struct kpool *pools[] = { named_pool(KPOOL_WORKERS_PROCESS),
				  named_pool(KPOOL_WORKERS_KTHREAD) };
	rlim_t limit = set_limit(0);

	for (size_t i = 0; i < ARRAY_SIZE(pools); i++) {
		run_a_nop(pools[i]);
		/* An event, which wakes every thread that serves the pool. */
		ASSERT_EQ(0, kpool_set_keep_alive(pools[i], 2 * HOUR));
		run_a_nop(pools[i]);
	}
	AWAIT(rests());
	set_limit(limit);
}

TEST_HARNESS_MAIN
