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

TEST_F(engine, a_pool_without_a_name_has_one_only_in_sysfs)
{
	const char *name = kpool_name(make_pool(1, 1, 8));

	EXPECT_STREQ(engine_under_test() == KPOOL_ENGINE_KERNEL ? "unnamed@" : "",
		     strndupa(name, strlen("unnamed@")));
}

static struct kpool *named(const char *name)
{
	struct kpool_config config = sized(1, 1, 8);

	config.name = name;
	return create(&config);
}

TEST_F(engine, the_name_is_copied_and_gets_an_id_of_its_own)
{
	char name[KPOOL_NAME_MAX + 1] = {};
	struct kpool *one, *two;

	memset(name, 'n', KPOOL_NAME_MAX);
	one = named(name);
	two = named(name);
	memset(name, 'x', KPOOL_NAME_MAX);
	EXPECT_EQ(KPOOL_NAME_MAX, strspn(kpool_name(one), "n"));
	EXPECT_EQ('@', kpool_name(one)[KPOOL_NAME_MAX]);
	EXPECT_STRNE(kpool_name(one), kpool_name(two));
}

TEST_F(engine, a_named_pool_can_be_retuned_and_stopped_from_outside)
{
	struct kpool *pool = named("shared"), *handle;
	struct probe *running = start(pool, sleeper()), *queued = give(pool, probe());

	ASSERT_EQ(0, kpool_open(kpool_name(pool), &handle));
	EXPECT_EQ(0, kpool_resize(handle, 1, 3));
	EXPECT_EQ(-EPERM, offer(handle, probe()));
	kpool_destroy(handle);
	EXPECT_EQ(3, stats(pool).max_size);
	EXPECT_EQ(KPOOL_RUNNING, stats(pool).state);

	ASSERT_EQ(0, kpool_open(kpool_name(pool), &handle));
	EXPECT_LE(0, kpool_shutdown_now(handle, NULL));
	kpool_destroy(handle);
	ASSERT_EQ(0, kpool_await_termination(pool, LONG_WAIT));
	EXPECT_EQ(-EINTR, running->result);
	EXPECT_EQ(-ECANCELED, queued->result);
	EXPECT_NE(gettid(), queued->done_tid);
}

TEST_HARNESS_MAIN
