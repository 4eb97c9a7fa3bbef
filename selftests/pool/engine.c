// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Which engine a pool gets, and how others find it. */
#include "suite.h"

POOL_FIXTURE(engine);

static bool module_is_usable(void)
{
	return !access("/dev/kpool", R_OK | W_OK);
}

/* Returns the engine in use, or the refusal. */
static int engine_of(const char *name, enum kpool_workers workers, enum kpool_engine engine)
{
	struct kpool_config config = sized(1, 1, 8);
	struct kpool_stats seen;
	struct kpool *pool;
	int err;

	config.name = name;
	config.workers = workers;
	config.engine = engine;
	err = kpool_create(&config, &pool);
	if (err)
		return err;
	err = kpool_get_stats(pool, &seen);
	kpool_destroy(pool);
	return err ?: (int)seen.engine;
}

TEST_F(engine, the_environment_decides_for_every_auto_pool)
{
	EXPECT_EQ(engine_under_test(), engine_of(NULL, KPOOL_WORKERS_PROCESS, KPOOL_ENGINE_AUTO));
	EXPECT_EQ(engine_under_test(), engine_of("x", KPOOL_WORKERS_PROCESS, KPOOL_ENGINE_AUTO));
	EXPECT_EQ(engine_under_test(), engine_of(NULL, KPOOL_WORKERS_KTHREAD, KPOOL_ENGINE_AUTO));
}

TEST_F(engine, the_program_overrules_the_environment)
{
	setenv("KPOOL_ENGINE", "kernel", 1);
	EXPECT_EQ(KPOOL_ENGINE_EMBEDDED,
		  engine_of("x", KPOOL_WORKERS_PROCESS, KPOOL_ENGINE_EMBEDDED));
}

TEST_F(engine, an_unknown_word_in_the_environment_is_refused)
{
	setenv("KPOOL_ENGINE", "kernal", 1);
	EXPECT_EQ(-EINVAL, engine_of(NULL, KPOOL_WORKERS_PROCESS, KPOOL_ENGINE_AUTO));
}

TEST_F(engine, auto_takes_the_kernel_only_for_a_name_or_kthreads)
{
	enum kpool_engine best = module_is_usable() ? KPOOL_ENGINE_KERNEL : KPOOL_ENGINE_EMBEDDED;

	unsetenv("KPOOL_ENGINE");
	EXPECT_EQ(KPOOL_ENGINE_EMBEDDED, engine_of(NULL, KPOOL_WORKERS_PROCESS, KPOOL_ENGINE_AUTO));
	EXPECT_EQ(best, engine_of("x", KPOOL_WORKERS_PROCESS, KPOOL_ENGINE_AUTO));
	EXPECT_EQ(best, engine_of(NULL, KPOOL_WORKERS_KTHREAD, KPOOL_ENGINE_AUTO));
}

TEST_F(engine, asking_for_the_kernel_never_falls_back)
{
	int expected = module_is_usable() ? KPOOL_ENGINE_KERNEL : -errno;

	EXPECT_EQ(expected, engine_of(NULL, KPOOL_WORKERS_PROCESS, KPOOL_ENGINE_KERNEL));
	setenv("KPOOL_ENGINE", "kernel", 1);
	EXPECT_EQ(expected, engine_of(NULL, KPOOL_WORKERS_PROCESS, KPOOL_ENGINE_AUTO));
}

static struct kpool *named(const char *name)
{
	struct kpool_config config = sized(1, 1, 8);

	config.name = name;
	return create(&config);
}

TEST_F(engine, the_name_is_copied_and_gets_an_id_of_its_own_when_published)
{
	bool published = engine_under_test() == KPOOL_ENGINE_KERNEL;
	char name[KPOOL_NAME_MAX + 1] = {};
	struct kpool *one, *two;

	memset(name, 'n', KPOOL_NAME_MAX);
	one = named(name);
	two = named(name);
	memset(name, 'x', KPOOL_NAME_MAX);
	EXPECT_EQ(KPOOL_NAME_MAX, strspn(kpool_name(one), "n"));
	EXPECT_EQ(published ? '@' : '\0', kpool_name(one)[KPOOL_NAME_MAX]);
	EXPECT_EQ(published, strcmp(kpool_name(one), kpool_name(two)) != 0);
}

TEST_F(engine, only_a_published_pool_can_be_retuned_and_stopped_from_outside)
{
	struct kpool *pool = named("shared"), *handle;
	struct probe *running = start(pool, sleeper()), *queued = give(pool, probe());
	int err = kpool_open(kpool_name(pool), &handle);

	ASSERT_EQ(engine_under_test() == KPOOL_ENGINE_KERNEL, err == 0);
	if (err)
		return;
	EXPECT_EQ(0, kpool_resize(handle, 1, 3));
	EXPECT_EQ(-EPERM, offer(handle, probe()));
	kpool_destroy(handle);
	EXPECT_EQ(3, stats(pool).max_size);
	EXPECT_EQ(KPOOL_RUNNING, stats(pool).state);

	ASSERT_EQ(0, kpool_open(kpool_name(pool), &handle));
	EXPECT_LE(0, kpool_shutdown_now(handle, NULL));
	EXPECT_EQ(0, kpool_await_termination(handle, LONG_WAIT));
	kpool_destroy(handle);
	EXPECT_EQ(-EINTR, running->result);
	EXPECT_EQ(-ECANCELED, queued->result);
	EXPECT_NE(gettid(), queued->done_tid);
}

TEST_HARNESS_MAIN
