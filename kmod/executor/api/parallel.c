// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Parallel loops: the members of one group take ranges from a shared counter. */
#include "api.h"

/* So that a costly stretch of indices is shared, wherever it lies. */
#define RANGES_A_THREAD 16

struct loop {
	struct kpool_group group;
	int (*fn)(size_t begin, size_t end, void *arg);
	void *arg;
	size_t count;
	size_t longest; /* range */
	unsigned int threads;
	atomic_t helpers; /* that may still be added */
	bool is_over;
	size_t next ____cacheline_aligned;
};

/* Ranges shrink towards the end, so that all threads finish together. */
static bool take_range(struct loop *loop, size_t *begin, size_t *end)
{
	do {
		*begin = READ_ONCE(loop->next);
		if (*begin == loop->count)
			return false;
		*end = *begin + clamp_t(size_t, (loop->count - *begin) / loop->threads / 2, 1,
					loop->longest);
	} while (cmpxchg(&loop->next, *begin, *end) != *begin);
	return true;
}

static int work(void *arg);

/* Each member that starts adds two more, until there are enough. */
static void recruit(struct loop *loop)
{
	unsigned int i;

	for (i = 0; i < 2 && READ_ONCE(loop->next) != loop->count; i++) {
		if (atomic_dec_return(&loop->helpers) < 0)
			return;
		kpool_group_call(&loop->group, work, loop);
	}
}

static int work(void *arg)
{
	struct loop *loop = arg;
	size_t begin, end;

	recruit(loop);
	while (take_range(loop, &begin, &end)) {
		int result = loop->fn(begin, end, loop->arg);

		if (result < 0)
			return result;
		if (is_interrupted() && READ_ONCE(loop->next) != loop->count)
			return -EINTR;
	}
	return 0;
}

/* On an unwind, since the members use this stack. */
static void abandon(struct loop *loop)
{
	if (loop->is_over)
		return;
	kpool_group_cancel(&loop->group);
	kpool_group_wait(&loop->group, KPOOL_FOREVER);
}

static int run_loop(struct kpool *pool, size_t count,
		    int (*fn)(size_t begin, size_t end, void *arg), void *arg)
{
	struct loop loop __cleanup(abandon) = { .fn = fn, .arg = arg, .count = count };
	struct member first = { .group = &loop.group, .fn = work, .arg = &loop };
	int result;

	kpool_group_init(&loop.group, pool);
	/* The caller takes the place of one worker, or there would be more threads than CPUs. */
	loop.threads = max(exec_width(pool_exec(pool)), 2U);
	loop.longest = max_t(size_t, count / loop.threads / RANGES_A_THREAD, 1);
	atomic_set(&loop.helpers, (int)min_t(size_t, loop.threads, count) - 1);

	/* A refusal becomes the group's result. */
	group_add(&first, true);
	result = kpool_group_wait(&loop.group, KPOOL_FOREVER);
	loop.is_over = true;
	return result;
}

int kpool_parallel_for(struct kpool *pool, size_t count,
		       int (*fn)(size_t begin, size_t end, void *arg), void *arg)
{
	DEFINE_POOL_REF(pool);

	if (!fn)
		return -EINVAL;
	if (!pool_takes_functions(pool))
		return pool_function_refusal(pool);
	return count ? run_loop(pool, count, fn, arg) : 0;
}
PORT_EXPORT(kpool_parallel_for);
