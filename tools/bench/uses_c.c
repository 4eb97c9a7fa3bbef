// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The everyday uses through kpool's C API. */
#include <kpool.h>
#include <poll.h>
#include <stdatomic.h>

#include "uses.h"

static struct kpool *pool;

static struct kpool *new_pool(unsigned int capacity)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	struct kpool *made;

	config.core_size = options.workers;
	config.max_size = options.workers;
	config.queue_capacity = capacity;
	must(kpool_create(&config, &made), "kpool_create");
	return made;
}

static void start_default(void)
{
	pool = new_pool(4096);
}

static void start_unbounded(void)
{
	pool = new_pool(KPOOL_UNBOUNDED);
}

static int call_and_wait(struct kpool *on, int (*fn)(void *arg), void *arg)
{
	struct kpool_future future;
	int result;

	kpool_future_init(&future, fn, arg);
	must(kpool_submit(on, &future), "kpool_submit");
	must(kpool_future_wait(&future, KPOOL_FOREVER, &result), "kpool_future_wait");
	return result;
}

/* These two replace *arg with its Fibonacci number. */
static int fib_by_group(void *arg)
{
	long *n = arg, left = *n - 1, right = *n - 2;
	struct kpool_group group;

	if (*n < 2)
		return 0;
	kpool_group_init(&group, pool);
	kpool_group_call(&group, fib_by_group, &left);
	fib_by_group(&right);
	kpool_group_wait(&group, KPOOL_FOREVER);
	*n = left + right;
	return 0;
}

static int fib_by_future(void *arg)
{
	long *n = arg, left = *n - 1, right = *n - 2;
	struct kpool_future future;

	if (*n < 2)
		return 0;
	kpool_future_init(&future, fib_by_future, &left);
	kpool_submit(pool, &future);
	fib_by_future(&right);
	kpool_future_wait(&future, KPOOL_FOREVER, NULL);
	*n = left + right;
	return 0;
}

static long fib_groups(size_t size)
{
	long n = (long)size;

	call_and_wait(pool, fib_by_group, &n);
	return n;
}

static long fib_futures(size_t size)
{
	long n = (long)size;

	call_and_wait(pool, fib_by_future, &n);
	return n;
}

static int do_pieces(size_t begin, size_t end, void *sums)
{
	for (; begin < end; begin++)
		((long *)sums)[begin * 16] += piece();
	return 0;
}

static int do_piece(void *sum)
{
	return do_pieces(0, 1, sum);
}

static long total(const long *sums, size_t count)
{
	long sum = 0;

	while (count--)
		sum += sums[count * 16];
	return sum;
}

static long fan_out_loop(size_t size)
{
	long sums[PIECES * 16] = {};

	while (size--)
		must(kpool_parallel_for(pool, PIECES, do_pieces, sums), "kpool_parallel_for");
	return total(sums, PIECES);
}

static long fan_out_invoke(size_t size)
{
	struct kpool_future futures[PIECES];
	long sums[PIECES * 16] = {};

	while (size--) {
		for (size_t i = 0; i < PIECES; i++)
			kpool_future_init(&futures[i], do_piece, &sums[i * 16]);
		must(kpool_invoke_all(pool, futures, PIECES, KPOOL_FOREVER), "kpool_invoke_all");
	}
	return total(sums, PIECES);
}

static int one(void *unused)
{
	return 1;
}

static long round_trip(size_t size)
{
	long sum = 0;

	while (size--)
		sum += call_and_wait(pool, one, NULL);
	return sum;
}

static int task_one(struct kpool_task *task)
{
	return 1;
}

static long event_loop(size_t size)
{
	struct kpool_loop_request requests[IN_FLIGHT] = {}, *request;
	struct pollfd ready = { .events = POLLIN };
	struct kpool_loop *loop;
	size_t submitted = 0, sum = 0;

	must(kpool_loop_create(&loop), "kpool_loop_create");
	ready.fd = kpool_loop_fd(loop);
	for (; submitted < IN_FLIGHT && submitted < size; submitted++) {
		requests[submitted].task.run = task_one;
		must(kpool_loop_submit(loop, pool, &requests[submitted]), "kpool_loop_submit");
	}
	while (sum < size && poll(&ready, 1, -1) > 0) {
		while ((request = kpool_loop_reap(loop))) {
			sum += request->result;
			if (submitted++ < size)
				must(kpool_loop_submit(loop, pool, request), "kpool_loop_submit");
		}
	}
	kpool_loop_destroy(loop);
	return (long)sum;
}

struct step {
	struct kpool_task task;
	long *sum; /* of its strand */
};

static int take_step(struct kpool_task *task)
{
	++*((struct step *)task)->sum;
	return 0;
}

static long strands(size_t size)
{
	size_t count = strand_count();
	static struct step *steps;
	static long *sums;
	long before;

	if (!steps) {
		steps = touched_memory(size, sizeof(*steps));
		sums = touched_memory(count * 16, sizeof(*sums));
	}
	before = total(sums, count);
	for (size_t i = 0; i < size; i++) {
		steps[i].task.run = take_step;
		steps[i].sum = &sums[i % count * 16];
		kpool_task_set_strand(&steps[i].task, 1 + i % count);
		must(kpool_execute(pool, &steps[i].task), "kpool_execute");
	}
	kpool_wait_idle(pool, KPOOL_FOREVER);
	return total(sums, count) - before;
}

static void add_one(void *sum)
{
	++*(long *)sum;
}

static long create(size_t size)
{
	long sum = 0;

	while (size--) {
		struct kpool *brief = new_pool(4096);

		must(kpool_call(brief, add_one, &sum), "kpool_call");
		kpool_destroy(brief);
	}
	return sum;
}

static int count_range(size_t begin, size_t end, void *sum)
{
	*(atomic_long *)sum += (long)(end - begin);
	return 0;
}

static int count_member(void *sum)
{
	return count_range(0, 1, sum);
}

static long members(size_t size)
{
	struct kpool_group group;
	atomic_long sum = 0;

	kpool_group_init(&group, pool);
	while (size--)
		kpool_group_call(&group, count_member, &sum);
	must(kpool_group_wait(&group, KPOOL_FOREVER), "kpool_group_wait");
	return sum;
}

static long indices(size_t size)
{
	atomic_long sum = 0;

	must(kpool_parallel_for(pool, size, count_range, &sum), "kpool_parallel_for");
	return sum;
}

const struct use c_uses[] = {
	{ "fib", "kpool", start_default, fib_groups },
	{ "fib", "kpool-futures", start_default, fib_futures },
	{ "fan-out", "kpool", start_default, fan_out_loop },
	{ "fan-out", "kpool-invoke", start_default, fan_out_invoke },
	{ "round-trip", "kpool", start_default, round_trip },
	{ "event-loop", "kpool", start_default, event_loop },
	{ "strands", "kpool", start_unbounded, strands },
	{ "create", "kpool", NULL, create },
	{ "members", "kpool", start_default, members },
	{ "indices", "kpool", start_default, indices },
	{},
};
