/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Calls and futures. Include <kpool.h> in a program and <linux/kpool.h> in a module. */
#ifndef KPOOL_FUTURE_H
#define KPOOL_FUTURE_H

/**
 * kpool_call() - Run fn(arg) on a pool, with nothing to allocate or free.
 * @pool: The pool that will run it.
 * @fn: The function. Nobody is told if the call is dropped or cancelled; where
 *	that matters, use kpool_post().
 * @arg: Its argument.
 *
 * Return: As kpool_execute(), or -ENOMEM.
 */
int kpool_call(struct kpool *pool, void (*fn)(void *arg), void *arg);

#define KPOOL_CALL_COPY_MAX 32

/**
 * kpool_call_copy() - Run a function on a copy of a few bytes, with nothing to free.
 * @pool: The pool that will run it.
 * @label: Optional. The kind of work, for statistics.
 * @strand: As for kpool_task_set_strand(), or 0.
 * @fn: As for kpool_call(). Its copy is aligned for a uint64_t, and lasts until it returns.
 * @data: What to copy. The caller may reuse it once this returns.
 * @size: From 1 to KPOOL_CALL_COPY_MAX bytes.
 *
 * Return: As kpool_call(), or -E2BIG.
 */
int kpool_call_copy(struct kpool *pool, const char *label, uint64_t strand, void (*fn)(void *copy),
		    const void *data, size_t size);

/**
 * kpool_post() - Run fn(arg) on a pool, for an argument that has to be freed.
 * @pool: The pool that will run it.
 * @label: Optional. The kind of work, for statistics.
 * @fn: The function.
 * @dropped: Optional. Called instead of @fn if the call is dropped, cancelled or
 *	waits too long, with the reason that a task's done would get.
 * @arg: The argument of either.
 *
 * Return: As kpool_call(). After 0, exactly one of @fn and @dropped is called.
 */
int kpool_post(struct kpool *pool, const char *label, void (*fn)(void *arg),
	       void (*dropped)(void *arg, int reason), void *arg);

/**
 * struct kpool_future - A call whose result can be awaited. Owned by the caller.
 * @task: May be given a label, a priority, a strand and times after kpool_future_init().
 *
 * A submitted future may be freed or reused once kpool_future_wait() has said
 * that it ended, or the pool has terminated.
 */
struct kpool_future {
	struct kpool_task task;
	/* private: */
	int (*fn)(void *arg);
	void *arg;
	struct kpool *pool;
	struct kpool_future *race;
	struct kpool_spinlock lock;
	struct kpool_link waiters;
	int state;
	int result;
	union {
		struct kpool_task *sequel;
		uint64_t reserved[2];
	};
};

/**
 * kpool_future_init() - Prepare a future.
 * @future: The future; it need not be zeroed.
 * @fn: What to call. A negative result counts as a failure.
 * @arg: Its argument.
 */
void kpool_future_init(struct kpool_future *future, int (*fn)(void *arg), void *arg);

/**
 * kpool_submit() - Hand a future to a pool.
 * @pool: The pool that will run it.
 * @future: Prepared, or ended. If refused it ends with the refusal as its reason.
 *
 * Return: As kpool_execute().
 */
int kpool_submit(struct kpool *pool, struct kpool_future *future);

/**
 * kpool_future_wait() - Wait for a future to end.
 * @future: The future. Any number of threads may wait for it.
 * @timeout_ns: How long at most; 0 polls.
 * @result: Optional. Receives what the function returned, or why it never ran:
 *	-ECANCELED, -ETIMEDOUT for a queue timeout, -ESTALE if it was shed, or the refusal.
 *
 * A task that waits for a future still queued in its own pool runs that future
 * itself, however long it takes, so subtasks cannot deadlock a pool. With a timeout,
 * it does so only if no other worker is free. A task with a deadline runs no future
 * that may outlast it.
 *
 * Return: KPOOL_FUTURE_RAN or KPOOL_FUTURE_DROPPED if it has ended. Otherwise
 * -ETIMEDOUT; -EINTR if the calling task is interrupted; -EINVAL if it was never
 * submitted; or -EDEADLK if the caller would wait for itself or for a later task of
 * its strand, or if its stack is nearly used up and no other worker is free.
 */
int kpool_future_wait(struct kpool_future *future, int64_t timeout_ns, int *result);

#define KPOOL_FUTURE_RAN 0
#define KPOOL_FUTURE_DROPPED 1

/**
 * kpool_future_poll() - Ask whether a future has ended.
 * @future: The future.
 *
 * Return: True if kpool_future_wait() would give its result at once.
 */
bool kpool_future_poll(struct kpool_future *future);

/**
 * kpool_future_cancel() - Cancel a future. One that has begun ends when it returns.
 * @future: The future.
 * @interrupt: Whether to interrupt it if it has begun.
 *
 * Return: As kpool_cancel().
 */
int kpool_future_cancel(struct kpool_future *future, bool interrupt);

/**
 * kpool_future_then() - Run a function when a future has ended, with no thread waiting.
 * @future: Submitted. It can have one such function at a time.
 * @pool: The pool that will run @fn. It needs no room there. With NULL, the thread
 *	that ends the future calls @fn, which then has to be brief.
 * @fn: Gets the result that kpool_future_wait() would give, and may free the future.
 * @dropped: Optional. As for kpool_post(), and also called if @pool has ended by then.
 * @arg: The argument of either.
 *
 * Return: 0, -EINVAL, -EALREADY, -ESHUTDOWN or -ENOMEM.
 */
int kpool_future_then(struct kpool_future *future, struct kpool *pool,
		      void (*fn)(void *arg, int result), void (*dropped)(void *arg, int reason),
		      void *arg);

/**
 * kpool_invoke_all() - Submit futures and wait for them all.
 * @pool: The pool that will run them.
 * @futures: An array, each prepared. All have ended when this returns: those
 *	left at a timeout or refusal are cancelled, interrupted and awaited.
 * @count: Of @futures.
 * @timeout_ns: How long before the rest are cancelled.
 *
 * The batch may be larger than the queue. While one of its futures is in the pool, the
 * next waits for room, or runs on the caller if that is a task of the pool or the policy
 * is caller-runs. Otherwise the pool's policy decides.
 *
 * Return: 0, -ETIMEDOUT, -EINTR, or the first refusal.
 */
int kpool_invoke_all(struct kpool *pool, struct kpool_future *futures, unsigned int count,
		     int64_t timeout_ns);

/**
 * kpool_invoke_any() - Submit futures and wait for the first that succeeds.
 * @pool: The pool that will run them.
 * @futures: As for kpool_invoke_all(). The losers are cancelled and awaited.
 * @count: Of @futures; not 0.
 * @timeout_ns: How long before all are cancelled.
 *
 * Return: The winner's index, -ENODATA if all failed, or as kpool_invoke_all().
 */
int kpool_invoke_any(struct kpool *pool, struct kpool_future *futures, unsigned int count,
		     int64_t timeout_ns);

#endif
