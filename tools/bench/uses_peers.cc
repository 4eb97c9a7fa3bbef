// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The everyday uses on oneTBB, OpenMP, asio and libuv. For the first two the caller is a worker. */
#include <asio/post.hpp>
#include <asio/strand.hpp>
#include <asio/thread_pool.hpp>
#include <asio/use_future.hpp>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_group.h>
#include <uv.h>

#include <atomic>
#include <string>

#include "uses_cxx.hpp"

static void tbb_start()
{
	new tbb::global_control(tbb::global_control::max_allowed_parallelism, options.workers);
}

static long tbb_fib(size_t n)
{
	if (n < 2)
		return n;

	tbb::task_group group;
	long left, right;

	group.run([&] { left = tbb_fib(n - 1); });
	right = tbb_fib(n - 2);
	group.wait();
	return left + right;
}

static long tbb_fan_out(size_t size)
{
	sums sums(PIECES);

	while (size--)
		tbb::parallel_for(0, PIECES, [&](int i) { sums[i] += piece(); });
	return sums.total();
}

static long tbb_members(size_t size)
{
	std::atomic<long> sum{ 0 };
	tbb::task_group group;

	while (size--)
		group.run([&] { sum++; });
	group.wait();
	return sum;
}

static long tbb_indices(size_t size)
{
	std::atomic<long> sum{ 0 };

	tbb::parallel_for(tbb::blocked_range<size_t>(0, size),
			  [&](const tbb::blocked_range<size_t> &range) { sum += range.size(); });
	return sum;
}

static long openmp_fan_out(size_t size)
{
	sums sums(PIECES);

	while (size--) {
#pragma omp parallel for num_threads(options.workers)
		for (int i = 0; i < PIECES; i++)
			sums[i] += piece();
	}
	return sums.total();
}

static asio::thread_pool *asio_pool;

static void asio_start()
{
	asio_pool = new asio::thread_pool(options.workers);
}

static long asio_round_trip(size_t size)
{
	long sum = 0;

	while (size--)
		sum += asio::post(*asio_pool, asio::use_future([] { return 1; })).get();
	return sum;
}

static long asio_posts(size_t size)
{
	std::atomic<size_t> sum{ 0 };
	std::promise<void> all_ended;

	for (size_t i = 0; i < size; i++) {
		asio::post(*asio_pool, [&, size] {
			if (++sum == size)
				all_ended.set_value();
		});
	}
	all_ended.get_future().wait();
	return sum;
}

static long asio_strands(size_t size)
{
	static std::vector<asio::strand<asio::thread_pool::executor_type>> strands;
	size_t count = strand_count();
	std::atomic<size_t> left{ std::min(count, size) };
	std::promise<void> all_ended;
	sums sums(count);

	while (strands.size() < count)
		strands.push_back(asio::make_strand(*asio_pool));
	for (size_t i = 0; i < size; i++) {
		asio::post(strands[i % count],
			   [&, &sum = sums[i % count], last = i + count >= size] {
				   sum++;
				   if (last && !--left)
					   all_ended.set_value();
			   });
	}
	all_ended.get_future().wait();
	return sums.total();
}

static long asio_create(size_t size)
{
	long sum = 0;

	while (size--) {
		asio::thread_pool brief(options.workers);

		asio::post(brief, [&] { sum++; });
		brief.join();
	}
	return sum;
}

static void libuv_start()
{
	setenv("UV_THREADPOOL_SIZE", std::to_string(options.workers).c_str(), 1);
}

static size_t libuv_left, libuv_sum;

static void libuv_submit(uv_work_t *request)
{
	if (!libuv_left)
		return;
	libuv_left--;
	uv_queue_work(
		uv_default_loop(), request, [](uv_work_t *) {},
		[](uv_work_t *ended, int status) {
			libuv_sum += !status;
			libuv_submit(ended);
		});
}

static long libuv_event_loop(size_t size)
{
	uv_work_t requests[IN_FLIGHT];

	libuv_left = size;
	libuv_sum = 0;
	for (uv_work_t &request : requests)
		libuv_submit(&request);
	uv_run(uv_default_loop(), UV_RUN_DEFAULT);
	return libuv_sum;
}

const struct use peer_uses[] = {
	{ "fib", "tbb", tbb_start, tbb_fib },
	{ "fan-out", "tbb", tbb_start, tbb_fan_out },
	{ "fan-out", "openmp", nullptr, openmp_fan_out },
	{ "members", "tbb", tbb_start, tbb_members },
	{ "indices", "tbb", tbb_start, tbb_indices },
	{ "posts", "tbb", tbb_start, tbb_members },
	{ "posts", "asio", asio_start, asio_posts },
	{ "round-trip", "asio", asio_start, asio_round_trip },
	{ "strands", "asio", asio_start, asio_strands },
	{ "create", "asio", nullptr, asio_create },
	{ "event-loop", "libuv", libuv_start, libuv_event_loop },
	{},
};
