// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The everyday uses through <kpool.hpp>. */
#include <kpool.hpp>

#include <atomic>

#include "uses_cxx.hpp"

static kp::pool *pool;

static kp::config settings()
{
	kp::config config(KPOOL_PRESET_FIXED, options.workers);

	config.queue_capacity = KPOOL_UNBOUNDED;
	return config;
}

static void start()
{
	pool = new kp::pool(settings());
}

static long fib(long n)
{
	if (n < 2)
		return n;

	kp::group group(*pool);
	long left, right;

	group.run([&] { left = fib(n - 1); });
	right = fib(n - 2);
	group.wait();
	return left + right;
}

static long fib_from_outside(size_t size)
{
	return pool->submit([size] { return fib(size); }).get();
}

static long fan_out(size_t size)
{
	sums sums(PIECES);

	while (size--)
		pool->parallel_for(PIECES, [&](size_t i) { sums[i] += piece(); });
	return sums.total();
}

static long round_trip(size_t size)
{
	long sum = 0;

	while (size--)
		sum += pool->submit([] { return 1; }).get();
	return sum;
}

static long strands(size_t size)
{
	size_t count = strand_count();
	sums sums(count);

	for (size_t i = 0; i < size; i++)
		kp::strand(*pool, 1 + i % count).post([&sum = sums[i % count]] { sum++; });
	pool->wait_idle();
	return sums.total();
}

static long posts(size_t size)
{
	std::atomic<long> sum{ 0 };

	while (size--)
		pool->post([&] { sum++; });
	pool->wait_idle();
	return sum;
}

static long members(size_t size)
{
	std::atomic<long> sum{ 0 };
	kp::group group(*pool);

	while (size--)
		group.run([&] { sum++; });
	group.wait();
	return sum;
}

static long create(size_t size)
{
	long sum = 0;

	while (size--)
		kp::pool(settings()).post([&] { sum++; });
	return sum;
}

const struct use cxx_uses[] = {
	{ "fib", "kpool-cxx", start, fib_from_outside },
	{ "fan-out", "kpool-cxx", start, fan_out },
	{ "round-trip", "kpool-cxx", start, round_trip },
	{ "strands", "kpool-cxx", start, strands },
	{ "posts", "kpool-cxx", start, posts },
	{ "members", "kpool-cxx", start, members },
	{ "create", "kpool-cxx", nullptr, create },
	{},
};
