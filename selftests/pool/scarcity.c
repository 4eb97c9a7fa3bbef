// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Each allocation and thread start of the library fails in turn, in a pool's whole life. */
#include <kpool-ops.h>

#include "suite.h"

static atomic_int countdown;

static bool fails(void)
{
	if (atomic_fetch_sub(&countdown, 1) != 1)
		return false;
	errno = ENOMEM;
	return true;
}

/* The linker sends the library's calls here; see build.mk. */
typeof(malloc) __real_malloc;
typeof(calloc) __real_calloc;
typeof(aligned_alloc) __real_aligned_alloc;
typeof(reallocarray) __real_reallocarray;
typeof(pthread_create) __real_pthread_create;

void *__wrap_malloc(size_t size)
{
	return fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
	return fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
	return fails() ? NULL : __real_aligned_alloc(alignment, size);
}

void *__wrap_reallocarray(void *old, size_t count, size_t size)
{
	return fails() ? NULL : __real_reallocarray(old, count, size);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *),
			  void *arg)
{
	return fails() ? EAGAIN : __real_pthread_create(thread, how, run, arg);
}

static atomic_int ended;

static void count_call(void *arg)
{
	ended++;
}

static void count_done(struct kpool_task *task, int result)
{
	ended++;
}

/* Returns how many tasks were accepted. */
static int use(struct kpool *pool)
{
	static struct kpool_task tasks[3];
	struct kpool_task *batch[] = { &tasks[0], &tasks[1], &tasks[2] };
	struct kpool *handle;
	int accepted;

	for (int i = 0; i < ARRAY_SIZE(tasks); i++) {
		kpool_prep_nop(&tasks[i]);
		tasks[i].done = count_done;
		tasks[i].label = "label";
	}
	accepted = kpool_execute_batch(pool, batch, ARRAY_SIZE(batch));
	if (accepted != ARRAY_SIZE(batch))
		die("a batch that the queue had room for gave %d", accepted);
	accepted += !kpool_call(pool, count_call, NULL);
	if (!kpool_open(kpool_name(pool), &handle))
		kpool_destroy(handle);
	return accepted;
}

POOL_FIXTURE(scarcity);

TEST_F(scarcity, a_pool_is_refused_whole_or_ends_every_task)
{
	struct kpool_config config = sized(2, 2, 8);
	int nth = 0, refusals = 0;

	config.name = "scarce";
	do {
		struct kpool *pool = NULL;
		int err, accepted = 0;

		ended = 0;
		countdown = ++nth;
		err = kpool_create(&config, &pool);
		ASSERT_TRUE(!err || err == -ENOMEM || err == -EAGAIN);
		refusals += !!err;
		if (!err)
			accepted = use(pool);
		kpool_destroy(pool);
		ASSERT_EQ(accepted, ended);
	} while (atomic_exchange(&countdown, 0) <= 0);
	EXPECT_LT(0, refusals);
	EXPECT_LT(refusals + 4, nth);
}

TEST_HARNESS_MAIN
