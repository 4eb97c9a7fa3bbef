// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Parallel loops: the members of one group take ranges, each first from a part of its own. */
#include "api.h"

/* So that a costly stretch of indices is shared, wherever it lies. */
#define RANGES_A_THREAD 16

#define MAX_PARTS 8
/* Not L1_CACHE_BYTES, which on some processors would make a loop too large for a kernel stack. */
#define PART_BYTES 64

struct part {
	size_t next, end;
} __aligned(PART_BYTES);

struct loop {
	struct kpool_group group;
	int (*fn)(size_t begin, size_t end, void *arg);
	void *arg;
	size_t longest; /* range */
	unsigned int threads;
	unsigned int nr_parts;
	bool is_over;
	atomic_t members; /* that have started */
	struct part parts[MAX_PARTS];
};

/* Ranges shrink towards the end, so that all threads finish together. */
static bool take_range(struct loop *loop, struct part *part, size_t *begin, size_t *end)
{
	do {
		*begin = READ_ONCE(part->next);
		if (*begin == part->end)
			return false;
		*end = *begin +
		       clamp_t(size_t, (part->end - *begin) / loop->threads, 1, loop->longest);
	} while (cmpxchg(&part->next, *begin, *end) != *begin);
	return true;
}

static bool has_ranges(struct loop *loop)
{
	struct part *part;

	for (part = loop->parts; part < loop->parts + loop->nr_parts; part++) {
		if (READ_ONCE(part->next) != part->end)
			return true;
	}
	return false;
}

static int work(void *arg);

/* Each member that starts adds two more, until there are enough. */
static void recruit(struct loop *loop, unsigned int number)
{
	unsigned int i;

	for (i = 2 * number + 1; i <= 2 * number + 2 && i < loop->threads && has_ranges(loop); i++)
		kpool_group_call(&loop->group, work, loop);
}

static int work_on(struct loop *loop, struct part *part)
{
	size_t begin, end;

	while (take_range(loop, part, &begin, &end)) {
		int result = loop->fn(begin, end, loop->arg);

		if (result < 0)
			return result;
		if (is_interrupted() && has_ranges(loop))
			return -EINTR;
	}
	return 0;
}

static int work(void *arg)
{
	struct loop *loop = arg;
	unsigned int i, number = atomic_inc_return(&loop->members) - 1;
	int result = 0;

	recruit(loop, number);
	for (i = 0; i < loop->nr_parts && !result; i++)
		result = work_on(loop, &loop->parts[(number + i) % loop->nr_parts]);
	return result;
}

static void divide(struct loop *loop, size_t count, unsigned int width)
{
	size_t begin = 0;
	unsigned int i;

	/* The caller takes the place of one worker, or there would be more threads than CPUs. */
	loop->threads = min_t(size_t, max(width, 2U), count);
	loop->longest = max_t(size_t, count / loop->threads / RANGES_A_THREAD, 1);
	loop->nr_parts = min_t(unsigned int, loop->threads, MAX_PARTS);
	for (i = 0; i < loop->nr_parts; i++) {
		loop->parts[i].next = begin;
		begin += (count - begin) / (loop->nr_parts - i);
		loop->parts[i].end = begin;
	}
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
	struct loop loop __cleanup(abandon) = { .fn = fn, .arg = arg };
	struct member first = { .group = &loop.group, .fn = work, .arg = &loop };
	int result;

	kpool_group_init(&loop.group, pool);
	divide(&loop, count, exec_width(pool_exec(pool)));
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
