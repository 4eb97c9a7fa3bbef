// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* <kpool.hpp>. cxx.sh builds this against an installation, and runs the case that it names. */
#include <kpool.hpp>

#include <pthread.h>

#include <cstdio>
#include <cstdlib>
#include <future>
#include <map>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

static std::map<std::string, void (*)()> cases;

#define CHECK(condition) \
	((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))
#define CASE(name)                                                  \
	static void name();                                         \
	static const bool has_##name = (cases[#name] = name, true); \
	static void name()

/* What @f threw: the errno of a kp::error, -1 for a std::logic_error, or 0. */
template <class F> static int thrown_by(F &&f)
{
	try {
		f();
		return 0;
	} catch (const kp::error &error) {
		return error.code().value();
	} catch (const std::logic_error &) {
		return -1;
	}
}

static kp::pool sized(unsigned int workers, unsigned int queue)
{
	kp::config config(KPOOL_PRESET_FIXED, workers);

	config.queue_capacity = queue;
	return kp::pool(config);
}

static void sleep_for_ever()
{
	kp::sleep_for(std::chrono::hours::max());
}

CASE(futures_carry_values_references_and_exceptions)
{
	kp::pool pool;
	int number = 0;

	CHECK(*pool.submit([box = std::make_unique<int>(7)]() mutable {
			   return std::move(box);
		   }).get() == 7);
	CHECK(&pool.submit([&]() -> int & { return number; }).get() == &number);
	pool.submit([&] { number = 3; }).get();
	CHECK(number == 3);

	kp::future<int> failed = pool.submit([]() -> int { throw std::logic_error("no"); });

	CHECK(thrown_by([&] { failed.get(); }) == -1);
	CHECK(!failed.valid() && thrown_by([&] { failed.get(); }) == EINVAL);
}

CASE(refusals_and_drops_are_thrown_and_free_the_function)
{
	auto token = std::make_shared<int>();
	kp::pool pool = sized(1, 2);
	auto running = pool.submit(sleep_for_ever);
	auto queued = pool.submit([token] {});
	kp::config wrong;

	pool.post([token] {});
	CHECK(thrown_by([&] { pool.submit([token] {}); }) == EBUSY);
	CHECK(pool.try_post([token] {}, kp::options().wait_for_room(1ms)) == -ETIMEDOUT);
	CHECK(pool.try_post([token] {}, kp::options().deadline({})) == -ETIMEDOUT);
	CHECK(!queued.wait_for(1ms) && queued.cancel());
	CHECK(thrown_by([&] { queued.get(); }) == ECANCELED);
	CHECK(pool.shutdown_now() == 1 && token.use_count() == 1);

	wrong.max_size = 0;
	CHECK(thrown_by([&] { kp::pool refused(wrong); }) == ERANGE);
}

CASE(a_small_posted_function_keeps_its_captures_and_its_options)
{
	kp::pool pool = sized(1, 8);
	auto running = pool.submit(sleep_for_ever);
	std::string order;

	for (char letter : { 'a', 'b' })
		pool.post([&order, letter]() mutable { order += ++letter; });
	pool.post([&order] { order += 'a'; }, kp::options().priority(KPOOL_PRIORITY_HIGH));
	CHECK(pool.try_post([&order] { order += '!'; }, kp::options().deadline({})) == -ETIMEDOUT);
	running.cancel();
	CHECK(pool.drain() && order == "abc");
}

CASE(a_future_that_is_dropped_neither_waits_nor_cancels)
{
	std::promise<void> gate;
	bool ran = false;
	kp::pool pool;

	pool.submit([&] {
		gate.get_future().wait();
		return std::string(100, ran = true);
	});
	gate.set_value();
	CHECK(pool.drain() && ran);
}

CASE(a_thread_may_exit_inside_a_task)
{
	kp::pool pool;

	CHECK(thrown_by([&] { pool.submit([] { pthread_exit(nullptr); }).get(); }) == ECANCELED);
}

CASE(a_thread_may_exit_inside_a_function_that_it_runs_for_a_full_pool)
{
	kp::config config(KPOOL_PRESET_FIXED, 1);

	config.queue_capacity = 0;
	config.reject = KPOOL_REJECT_CALLER_RUNS;

	kp::pool pool(config);
	auto token = std::make_shared<int>();

	pool.post(sleep_for_ever);
	std::thread([&] { pool.post([token] { pthread_exit(nullptr); }); }).join();
	std::thread([&] { pool.submit([token] { pthread_exit(nullptr); }); }).join();
	CHECK(token.use_count() == 1);
	pool.shutdown_now();
}

CASE(a_future_may_outlive_its_pool)
{
	kp::future<int> late = kp::pool().submit([] { return 6; });
	int seen = 0;

	late.then([&](kp::future<int> six) { seen = six.get(); });
	CHECK(seen == 6);
}

CASE(the_earliest_time_has_passed)
{
	kp::pool pool;
	kp::group group(pool);

	group.run(sleep_for_ever);
	CHECK(!group.wait_until(kp::clock::time_point::min()));
}

CASE(a_continuation_gets_the_ended_future)
{
	std::promise<int> seen;
	kp::pool pool;

	pool.submit([] { return 6; }).then([&](kp::future<int> six) {
		seen.set_value(six.get() * 7);
	});
	CHECK(seen.get_future().get() == 42);
}

static long fib(kp::pool &pool, int n)
{
	long left = n, right = 0;
	kp::group halves(pool);

	if (n > 1) {
		halves.run([&] { left = fib(pool, n - 1); });
		right = fib(pool, n - 2);
		halves.wait();
	}
	return left + right;
}

CASE(groups_nest_time_out_and_rethrow)
{
	auto token = std::make_shared<int>();
	std::atomic<int> begun{ 0 };
	kp::pool pool = sized(2, 0);
	kp::group group(pool);

	CHECK(pool.submit([&] { return fib(pool, 15); }).get() == 610);
	for (int i = 0; i < 10; i++)
		group.run([token] { sleep_for_ever(); });
	CHECK(!group.wait_for(5ms) && token.use_count() == 1);

	for (int i = 0; i < 10; i++) {
		group.run([&begun, token] {
			if (!begun++)
				throw std::logic_error("first");
			sleep_for_ever();
			throw kp::error(-EINTR, "interrupted");
		});
	}
	CHECK(thrown_by([&] { group.wait(); }) == -1 && token.use_count() == 1);
}

CASE(a_group_that_goes_out_of_scope_ends_its_members)
{
	auto token = std::make_shared<int>();
	kp::pool pool;

	kp::group(pool).run([token] { sleep_for_ever(); });
	CHECK(token.use_count() == 1);
}

CASE(loops_take_an_index_or_a_range_and_rethrow)
{
	std::vector<int> counts(1000);
	kp::pool pool;

	pool.parallel_for(counts.size(), [&](size_t i) { counts[i]++; });
	pool.parallel_for(counts.size(), [&](size_t begin, size_t end) {
		while (begin < end)
			counts[begin++]++;
	});
	CHECK(counts == std::vector<int>(counts.size(), 2));
	CHECK(thrown_by([&] { pool.parallel_for(2000, [&](size_t i) { (void)counts.at(i); }); }) ==
	      -1);
}

CASE(a_strand_keeps_its_order)
{
	std::vector<int> seen, expected(1000);
	kp::pool pool = sized(4, 4096);
	kp::strand strand(pool, 1);

	std::iota(expected.begin(), expected.end(), 0);
	for (int i : expected)
		strand.post([&seen, i] { seen.push_back(i); });
	CHECK(strand.submit([&] { return seen == expected; }).get());
}

#ifdef __cpp_impl_coroutine
struct detached {
	struct promise_type : std::suspend_never {
		/* clang-format off */
		detached get_return_object() { return {}; }
		std::suspend_never initial_suspend() { return {}; }
		std::suspend_never final_suspend() noexcept { return {}; }
		void return_void() {}
		void unhandled_exception() { abort(); }
		/* clang-format on */
	};
};

static int six()
{
	return 6;
}

static detached hop_and_await(kp::pool &pool, std::promise<int> &result)
{
	pthread_t caller = pthread_self();

	try {
		co_await pool.schedule();
		CHECK(!pthread_equal(caller, pthread_self()));
		result.set_value(7 * co_await pool.submit(six));
	} catch (const kp::error &error) {
		result.set_value(-error.code().value());
	}
}

static detached hop_with(kp::pool &pool, kp::clock::time_point deadline,
			 std::promise<int64_t> &seen)
{
	co_await pool.schedule(kp::options().deadline(deadline));
	seen.set_value(kpool_deadline());
}

CASE(a_coroutine_goes_on_under_its_deadline)
{
	auto deadline = kp::clock::now() + std::chrono::hours(1);
	std::promise<int64_t> seen;
	kp::pool pool;

	hop_with(pool, deadline, seen);
	CHECK(seen.get_future().get() == deadline.time_since_epoch().count());
}

CASE(a_coroutine_moves_to_the_only_worker_and_awaits_without_holding_it)
{
	std::promise<int> answer, cancelled, refused;
	kp::pool pool = sized(1, 8);

	hop_and_await(pool, answer);
	CHECK(answer.get_future().get() == 42);
	pool.post(sleep_for_ever);
	hop_and_await(pool, cancelled);
	pool.shutdown_now();
	CHECK(cancelled.get_future().get() == -ECANCELED);
	hop_and_await(pool, refused);
	CHECK(refused.get_future().get() == -ESHUTDOWN);
}
#endif

int main(int argc, char **argv)
{
	for (const auto &[name, run] : cases) {
		if (argc == 1)
			puts(name.c_str());
		else if (name == argv[1])
			return run(), 0;
	}
	return argc > 1;
}
