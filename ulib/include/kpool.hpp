/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * kpool for C++17, with co_await under C++20. Each member is one call of <kpool.h>,
 * whose rules apply. What C returns as a negative errno is thrown as kp::error.
 */
#ifndef KPOOL_HPP
#define KPOOL_HPP

#include <kpool.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <system_error>
#include <type_traits>
#include <utility>

#ifdef __cpp_impl_coroutine
#include <coroutine>
#endif

namespace kp
{

/* The clock of deadlines: on Linux it is CLOCK_MONOTONIC. */
using clock = std::chrono::steady_clock;

/* A refusal, or the reason why a task never ran. code() compares equal to a std::errc. */
class error : public std::system_error
{
public:
	error(int negative_errno, const char *what)
	    : std::system_error(-negative_errno, std::generic_category(), what)
	{
	}
};

/* What a task may have besides its function. Each setter returns the options, for chaining. */
class options
{
public:
	/* clang-format off */
	options &label(const char *text) { label_ = text; return *this; }
	options &priority(kpool_priority level) { priority_ = level; return *this; }
	options &strand(uint64_t key) { strand_ = key; return *this; }
	options &tenant(uint64_t key) { tenant_ = key; return *this; }
	options &deadline(clock::time_point when) { deadline_ = when; return *this; }
	/* Waits this long for room, whatever the pool's policy. Not for submit(). */
	options &wait_for_room(clock::duration time) { room_ = time; return *this; }
	/* clang-format on */

private:
	friend class pool;

	void apply(kpool_task &task) const;

	bool need_a_task() const
	{
		return priority_ || tenant_ || deadline_ || room_;
	}

	const char *label_ = nullptr;
	kpool_priority priority_ = KPOOL_PRIORITY_NORMAL;
	uint64_t strand_ = 0, tenant_ = 0;
	std::optional<clock::time_point> deadline_;
	std::optional<clock::duration> room_;
};

namespace detail
{

inline int check(int ret, const char *what)
{
	if (ret < 0)
		throw error(ret, what);
	return ret;
}

/* Returns false for a timeout. */
inline bool in_time(int ret, const char *what)
{
	return ret != -ETIMEDOUT && check(ret, what) >= 0;
}

/* A negative time polls, and one past the clock's range is for ever. */
template <class Rep, class Period> int64_t to_ns(std::chrono::duration<Rep, Period> time)
{
	if (time <= time.zero())
		return 0;
	if (std::chrono::duration<double, std::nano>(time).count() >= 9e18)
		return KPOOL_FOREVER;
	return std::chrono::ceil<std::chrono::nanoseconds>(time).count();
}

/* Calls @f, and gives what it threw. A thread that is exiting throws too, and goes on doing so. */
template <class F> std::exception_ptr attempt(F &&f)
{
	try {
		std::forward<F>(f)();
		return nullptr;
	} catch (...) {
		if (!std::current_exception())
			throw;
		return std::current_exception();
	}
}

/* Nobody waits for it, so an exception ends the program, as one from a std::thread does. */
template <class F> void run_alone(F &f)
{
	if (std::exception_ptr thrown = attempt(std::move(f)))
		[&]() noexcept { std::rethrow_exception(thrown); }();
}

template <class F> struct posted : kpool_task {
	template <class G> explicit posted(G &&given) : kpool_task(), f(std::forward<G>(given))
	{
		run = [](kpool_task *task) {
			run_alone(static_cast<posted *>(task)->f);
			return 0;
		};
		done = [](kpool_task *task, int) { delete static_cast<posted *>(task); };
		kpool_task_set_silent(this, true);
	}

	F f;
};

/* Can kpool_call_copy() carry it? That reuses its records, where a task needs a new one. */
template <class F>
constexpr bool fits_a_call = std::is_trivially_copyable_v<F> && sizeof(F) <= KPOOL_CALL_COPY_MAX &&
			     alignof(F) <= alignof(uint64_t);

template <class F> int call_copy(kpool *pool, const char *label, uint64_t strand, const F &f)
{
	auto call = [](void *copy) { run_alone(*static_cast<F *>(copy)); };

	return kpool_call_copy(pool, label, strand, call, std::addressof(f), sizeof(f));
}

template <class T> struct box {
	T value;
};

template <> struct box<void> {
};

template <class T> struct state {
	virtual ~state() = default;

	kpool_future future;
	kpool *pool = nullptr;
	std::optional<box<T>> result;
	std::exception_ptr thrown;
};

template <class T, class F> struct call final : state<T> {
	template <class G> explicit call(G &&given) : f(std::in_place, std::forward<G>(given))
	{
		kpool_future_init(&this->future, run, this);
	}

	static int run(void *arg)
	{
		call &self = *static_cast<call *>(arg);

		self.thrown = attempt([&] {
			if constexpr (std::is_void_v<T>)
				std::invoke(std::move(*self.f)), self.result.emplace();
			else
				self.result.emplace(box<T>{ std::invoke(std::move(*self.f)) });
		});
		self.f.reset();
		return self.thrown ? -EPROTO : 0;
	}

	std::optional<F> f;
};

/* The first exception among a group's members, for its waiter. */
class first_exception
{
public:
	template <class F> int attempt(F &&f)
	{
		std::exception_ptr thrown = detail::attempt(std::forward<F>(f));

		if (!thrown)
			return 0;
		/* An interrupted member often throws, but that is not why the group failed. */
		if (kpool_interrupted())
			return -EINTR;
		if (!taken_.exchange(true))
			thrown_ = thrown;
		return -EPROTO;
	}

	int rethrow_or(int result)
	{
		if (result == -EPROTO && thrown_) {
			taken_ = false;
			std::rethrow_exception(std::exchange(thrown_, nullptr));
		}
		if (result && result != -EDEADLK) {
			taken_ = false;
			thrown_ = nullptr;
		}
		return result;
	}

private:
	std::atomic<bool> taken_{ false };
	std::exception_ptr thrown_;
};

} /* namespace detail */

inline void options::apply(kpool_task &task) const
{
	task.label = label_;
	if (priority_)
		detail::check(kpool_task_set_priority(&task, priority_), "kp::options::priority");
	if (strand_)
		kpool_task_set_strand(&task, strand_);
	if (tenant_)
		kpool_task_set_tenant(&task, tenant_);
	if (deadline_) {
		int64_t when = detail::to_ns(deadline_->time_since_epoch());

		kpool_task_set_deadline(&task, when ? when : 1);
	}
}

/* Whether the calling task should give up. */
inline bool interrupted()
{
	return kpool_interrupted();
}

/* Returns false if the calling task was interrupted. */
template <class Rep, class Period> bool sleep_for(std::chrono::duration<Rep, Period> time)
{
	return !kpool_sleep(detail::to_ns(time));
}

/* The result of pool::submit(). To destroy it neither waits for the task nor cancels it. */
template <class T> class future
{
public:
	future() = default;

	bool valid() const
	{
		return state_ != nullptr;
	}

	bool ready() const
	{
		return kpool_future_poll(native());
	}

	void wait() const
	{
		detail::check(kpool_future_wait(native(), KPOOL_FOREVER, nullptr),
			      "kp::future::wait");
	}

	/* Returns false if the time ran out. */
	template <class Rep, class Period>
	bool wait_for(std::chrono::duration<Rep, Period> time) const
	{
		return detail::in_time(kpool_future_wait(native(), detail::to_ns(time), nullptr),
				       "kp::future::wait_for");
	}

	/* Waits, and gives the task's value or throws its exception. That uses the future up. */
	T get()
	{
		int result = 0;

		detail::check(kpool_future_wait(native(), KPOOL_FOREVER, &result),
			      "kp::future::get");

		std::unique_ptr<detail::state<T>> ended(state_.release());

		if (ended->thrown)
			std::rethrow_exception(ended->thrown);
		detail::check(result, "the task did not run to its end");
		if constexpr (!std::is_void_v<T>)
			return std::forward<T>(ended->result->value);
	}

	/* Returns true if the task had not begun, and so never will. */
	bool cancel(bool interrupt = true)
	{
		return !kpool_future_cancel(native(), interrupt);
	}

	/*
	 * Uses the future up. When it has ended, a worker calls @f with it; if the pool
	 * has been stopped, the thread that finds that out does. If it has ended already,
	 * the caller does.
	 */
	template <class F> void then(F &&f)
	{
		struct sequel {
			std::decay_t<F> f;
			future ended;
		};
		auto resume = [](void *arg, int) {
			std::unique_ptr<sequel> self(static_cast<sequel *>(arg));
			auto call = [&] {
				std::invoke(std::move(self->f), std::move(self->ended));
			};

			detail::run_alone(call);
		};
		kpool_future *awaited = native();
		kpool *pool = ready() ? nullptr : state_->pool; /* which may be gone by then */
		std::unique_ptr<sequel> next(new sequel{ std::forward<F>(f), std::move(*this) });
		int err = kpool_future_then(awaited, pool, resume, resume, next.get());

		if (err)
			*this = std::move(next->ended);
		detail::check(err, "kp::future::then");
		(void)next.release();
	}

#ifdef __cpp_impl_coroutine
	/* co_await gives what get() does. If it has to wait, the coroutine goes on on a worker. */
	bool await_ready() const
	{
		return ready();
	}

	void await_suspend(std::coroutine_handle<> coroutine)
	{
		auto resume = [](void *arg, int) { std::coroutine_handle<>::from_address(arg)(); };

		detail::check(kpool_future_then(native(), state_->pool, resume, resume,
						coroutine.address()),
			      "co_await");
	}

	T await_resume()
	{
		return get();
	}
#endif

	kpool_future *native() const
	{
		if (!state_)
			throw error(-EINVAL, "the future is empty");
		return &state_->future;
	}

private:
	friend class pool;

	struct detach {
		void operator()(detail::state<T> *state) const noexcept
		{
			auto release = [](void *arg, int) {
				delete static_cast<detail::state<T> *>(arg);
			};

			/* Without the memory to free it later, all that is left is to wait. */
			while (!kpool_future_poll(&state->future)) {
				int err = kpool_future_then(&state->future, nullptr, release,
							    nullptr, state);

				if (!err ||
				    kpool_future_wait(&state->future, 1000000, nullptr) == -ECHILD)
					return;
			}
			delete state;
		}
	};

	explicit future(detail::state<T> *state) : state_(state)
	{
	}

	std::unique_ptr<detail::state<T>, detach> state_;
};

/* A struct kpool_config with the defaults. Set its members, and give it to a pool. */
struct config : kpool_config {
	config() : kpool_config(KPOOL_CONFIG_INIT)
	{
	}

	explicit config(enum kpool_preset preset, unsigned int workers = 0) : config()
	{
		detail::check(kpool_preset(this, preset, workers), "kp::config");
	}
};

/* Its destructor waits for every task that it has accepted. */
class pool
{
public:
	pool() : pool(config())
	{
	}

	explicit pool(const kpool_config &settings)
	{
		kpool_error why = {};
		kpool *made = nullptr;

		detail::check(kpool_create_explained(&settings, &made, &why), why.text);
		pool_.reset(made);
	}

	/* Runs @f, and gives its result or its exception to whoever has the future. */
	template <class F> auto submit(F &&f, const options &how = {})
	{
		using result = std::invoke_result_t<std::decay_t<F>>;

		detail::check(how.room_ ? -EINVAL : 0, "kp::pool::submit cannot wait for room");

		auto task =
			std::make_unique<detail::call<result, std::decay_t<F>>>(std::forward<F>(f));

		how.apply(task->future.task);
		task->pool = native();

		future<result> made(task.release());

		detail::check(kpool_submit(native(), made.native()), "kp::pool::submit");
		return made;
	}

	/* Runs @f with nobody waiting. Returns 0, or the refusal as a negative errno. */
	template <class F> [[nodiscard]] int try_post(F &&f, const options &how = {})
	{
		using function = std::decay_t<F>;
		using task = detail::posted<function>;

		if constexpr (detail::fits_a_call<function>) {
			if (!how.need_a_task())
				return detail::call_copy<function>(native(), how.label_,
								   how.strand_, f);
		}
		return hand_over(native(), std::make_unique<task>(std::forward<F>(f)), how);
	}

	template <class F> void post(F &&f, const options &how = {})
	{
		detail::check(try_post(std::forward<F>(f), how), "kp::pool::post");
	}

	/* Calls f(index), or f(begin, end) if it takes two, to cover 0 to @count - 1. */
	template <class F> void parallel_for(size_t count, F &&f)
	{
		detail::first_exception first;
		auto cover = [&](size_t begin, size_t end) {
			return first.attempt([&] {
				if constexpr (std::is_invocable_v<F &, size_t, size_t>)
					f(begin, end);
				else
					for (size_t i = begin; i < end; i++)
						f(i);
			});
		};
		auto call = [](size_t begin, size_t end, void *arg) {
			return (*static_cast<decltype(cover) *>(arg))(begin, end);
		};

		detail::check(first.rethrow_or(kpool_parallel_for(native(), count, call, &cover)),
			      "kp::pool::parallel_for");
	}

	void wait_idle()
	{
		detail::check(kpool_wait_idle(native(), KPOOL_FOREVER), "kp::pool::wait_idle");
	}

	/* See kpool_drain(). Returns false if the time ran out. */
	template <class Rep = clock::rep, class Period = clock::period>
	bool drain(std::chrono::duration<Rep, Period> time = clock::duration::max())
	{
		return detail::in_time(kpool_drain(native(), detail::to_ns(time)),
				       "kp::pool::drain");
	}

	void shutdown()
	{
		detail::check(kpool_shutdown(native()), "kp::pool::shutdown");
	}

	/* Interrupts the running tasks, and returns how many waiting ones it cancelled. */
	int shutdown_now()
	{
		return detail::check(kpool_shutdown_now(native(), nullptr),
				     "kp::pool::shutdown_now");
	}

#ifdef __cpp_impl_coroutine
	/* co_await pool.schedule() goes on on a worker, or throws the reason why it cannot. */
	auto schedule(const options &how = {})
	{
		struct hop : std::suspend_always {
			/* The coroutine may end, and free this, while the task still runs. */
			struct step : kpool_task {
				hop *from;
			};

			void await_suspend(std::coroutine_handle<> suspended)
			{
				auto task = std::make_unique<step>();

				coroutine = suspended;
				task->from = this;
				task->run = [](kpool_task *self) {
					static_cast<step *>(self)->from->coroutine();
					return 0;
				};
				task->done = [](kpool_task *self, int ending) {
					std::unique_ptr<step> ended(static_cast<step *>(self));

					if (kpool_task_ran(self))
						return;
					ended->from->result = ending;
					ended->from->coroutine();
				};
				detail::check(hand_over(target, std::move(task), how),
					      "kp::pool::schedule");
			}

			void await_resume() const
			{
				detail::check(result, "kp::pool::schedule");
			}

			kpool *target;
			options how;
			std::coroutine_handle<> coroutine;
			int result;
		};

		return hop{ {}, native(), how, {}, 0 };
	}
#endif

	kpool *native() const
	{
		return pool_.get();
	}

private:
	/* The task's done frees it. The call may be unwound after it has accepted the task. */
	template <class T>
	static int hand_over(kpool *target, std::unique_ptr<T> task, const options &how)
	{
		how.apply(*task);

		bool waits = how.room_.has_value();
		int64_t timeout = waits ? detail::to_ns(*how.room_) : 0;
		T *given = task.release();
		int err = waits ? kpool_execute_timed(target, given, timeout) :
				  kpool_execute(target, given);

		if (err < 0)
			delete given;
		return err;
	}

	struct destroy {
		void operator()(kpool *doomed) const
		{
			kpool_destroy(doomed);
		}
	};

	std::unique_ptr<kpool, destroy> pool_;
};

/* A key of a pool, whose tasks run one at a time and in order. It owns nothing. */
class strand
{
public:
	strand(pool &owner, uint64_t key) : pool_(&owner), key_(key)
	{
	}

	template <class F> void post(F &&f, options how = {}) const
	{
		pool_->post(std::forward<F>(f), how.strand(key_));
	}

	template <class F> auto submit(F &&f, options how = {}) const
	{
		return pool_->submit(std::forward<F>(f), how.strand(key_));
	}

private:
	pool *pool_;
	uint64_t key_;
};

/* See struct kpool_group. Its destructor cancels the members that are left, and waits. */
class group
{
public:
	explicit group(pool &owner)
	{
		kpool_group_init(&group_, owner.native());
	}

	group(const group &) = delete;
	group &operator=(const group &) = delete;

	~group()
	{
		if (!unawaited_.load(std::memory_order_relaxed))
			return;
		kpool_group_cancel(&group_);
		kpool_group_wait(&group_, KPOOL_FOREVER);
	}

	/* An exception from @f makes the group fail, and goes to its waiter. */
	template <class F> void run(F &&f)
	{
		struct member {
			std::decay_t<F> f;
			detail::first_exception *first;
		};
		auto call = [](void *arg) {
			std::unique_ptr<member> self(static_cast<member *>(arg));

			return self->first->attempt(std::move(self->f));
		};
		auto drop = [](void *arg, int) { delete static_cast<member *>(arg); };
		auto *added = new member{ std::forward<F>(f), &first_ };

		unawaited_.store(true, std::memory_order_relaxed);
		if (int err = kpool_group_post(&group_, call, drop, added)) {
			delete added;
			throw error(err, "kp::group::run");
		}
	}

	void wait()
	{
		detail::check(finish(KPOOL_FOREVER), "kp::group::wait");
	}

	/* These two return false if the time ran out. Every member has ended all the same. */
	template <class Rep, class Period> bool wait_for(std::chrono::duration<Rep, Period> time)
	{
		return detail::in_time(finish(detail::to_ns(time)), "kp::group::wait");
	}

	bool wait_until(clock::time_point deadline)
	{
		clock::time_point now = clock::now();

		return wait_for(std::max(deadline, now) - now);
	}

	void cancel()
	{
		kpool_group_cancel(&group_);
	}

	kpool_group *native()
	{
		return &group_;
	}

private:
	int finish(int64_t timeout)
	{
		int result = kpool_group_wait(&group_, timeout);

		if (result != -EDEADLK)
			unawaited_.store(false, std::memory_order_relaxed);
		return first_.rethrow_or(result);
	}

	kpool_group group_;
	detail::first_exception first_;
	std::atomic<bool> unawaited_{ false };
};

} /* namespace kp */

#endif
