/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Calls and futures. Include <kpool.h> in a program and <linux/kpool.h> in a module. */
#ifndef KPOOL_FUTURE_H
#define KPOOL_FUTURE_H

/**
 * kpool_call() - Run fn(arg) on a pool, with nothing to allocate or free.
 * @pool: The pool that will run it.
 * @fn: The function. Nobody is told if the call is dropped or cancelled; where
 *	that matters, use a future or a task.
 * @arg: Its argument.
 *
 * Return: As kpool_execute(), or -ENOMEM.
 */
int kpool_call(struct kpool *pool, void (*fn)(void *arg), void *arg);

/**
 * struct kpool_future - A call whose result can be awaited. Owned by the caller.
 * @task: May be given a label, a priority and timeouts after kpool_future_init().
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
	uint64_t reserved[2];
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
 *	-ECANCELED, -ETIMEDOUT for a queue timeout, or the refusal.
 *
 * A task that waits for a future still queued in its own pool runs that future
 * itself, however long it takes, so subtasks cannot deadlock a pool.
 *
 * Return: KPOOL_FUTURE_RAN or KPOOL_FUTURE_DROPPED if it has ended. Otherwise
 * -ETIMEDOUT, -EINTR if the calling task is interrupted, -EDEADLK if the caller
 * would wait for itself, or -EINVAL if it was never submitted.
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
 * kpool_invoke_all() - Submit futures and wait for them all.
 * @pool: The pool that will run them.
 * @futures: An array, each prepared. All have ended when this returns: those
 *	left at a timeout or refusal are cancelled, interrupted and awaited.
 * @count: Of @futures.
 * @timeout_ns: How long before the rest are cancelled.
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
