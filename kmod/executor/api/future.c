// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Futures. A future's lock protects its state, result, pool and waiters. Whoever
 * learns that it has ended does so under the lock, so the thread that ended it
 * is done with its memory by the time the owner can free it.
 *
 * A future is pending from just before its submit. Until it runs there are moments
 * when no executor has it, so a thread that fails to find it there looks again.
 */
#include "future.h"

#define LOOK_AGAIN_MIN_NS (50 * NSEC_PER_USEC)
#define LOOK_AGAIN_MAX_NS (10 * NSEC_PER_MSEC)

#define future_of(pointer) container_of(pointer, struct kpool_future, task)

struct future_waiter {
	struct list_head node;
	struct port_thread *thread;
};

/* Once it has ended, each waiter that leaves wakes the next. */
static void unlock_and_wake(struct kpool_future *future)
{
	struct wakeup wakeup = {};

	if (future_has_ended(future) && !list_empty(&future->waiters))
		wakeup_prepare(&wakeup,
			       list_first_entry(&future->waiters, struct future_waiter, node)
				       ->thread);
	spin_drop(&future->lock);
	wakeup_send(&wakeup);
}

/* Returns false if it had ended already. */
bool future_end(struct kpool_future *future, int result)
{
	struct kpool_task *sequel = NULL;
	bool ends;

	happens_before(&future->result);
	spin_take(&future->lock);
	ends = !future_has_ended(future);
	if (ends) {
		WRITE_ONCE(future->state,
			   future->state == FUTURE_RUNNING ? FUTURE_RAN : FUTURE_DROPPED);
		future->result = result;
		swap(sequel, future->sequel);
	}
	unlock_and_wake(future);
	if (sequel)
		sequel_start(sequel, result);
	return ends;
}

static int future_run(struct kpool_task *task)
{
	struct kpool_future *future = future_of(task);

	/* Nobody else changes the state of a future that is out. */
	WRITE_ONCE(future->state, FUTURE_RUNNING);
	return future->fn(future->arg);
}

static void future_done(struct kpool_task *task, int result)
{
	struct kpool_future *future = future_of(task);

	pool_task_reports(task);
	if (future->race)
		race_report(future, result);
	future_end(future, result);
}

void kpool_future_init(struct kpool_future *future, int (*fn)(void *arg), void *arg)
{
	*future = (struct kpool_future){
		.task = { .run = future_run, .done = future_done, .priv.flags = TASK_MUST_END },
		.fn = fn,
		.arg = arg,
		.state = FUTURE_NEW,
	};
	future->task.priv.call.function = fn;
	spin_init(&future->lock);
	INIT_LIST_HEAD(&future->waiters);
}
PORT_EXPORT(kpool_future_init);

/* A rejected hook gets the task, and may give it to any pool. Does nothing for other tasks. */
void future_moves(struct kpool_task *task, struct kpool *pool)
{
	struct kpool_future *future = future_of(task);

	if (task->done != future_done || future->pool == pool)
		return;
	spin_take(&future->lock);
	WRITE_ONCE(future->pool, pool);
	spin_drop(&future->lock);
}

int future_arm(struct kpool_future *future, struct kpool *pool, struct kpool_future *race)
{
	int err = future->fn ? -EALREADY : -EINVAL;

	spin_take(&future->lock);
	if (future->fn && !future_is_out(future)) {
		WRITE_ONCE(future->pool, pool);
		future->race = race;
		/* Pairs with future_is_out(). */
		smp_store_release(&future->state, FUTURE_PENDING);
		err = 0;
	}
	spin_drop(&future->lock);
	return err;
}

/* A rejected hook that is unwound before it has passed the future on. */
static void end_unwound_future(struct kpool_future **future)
{
	if (*future && READ_ONCE((*future)->state) == FUTURE_PENDING && !(*future)->pool)
		future_done(&(*future)->task, -ECANCELED);
}

/* For an armed future. A refusal ends it. */
int future_submit(struct kpool_future *future, struct kpool *pool, struct submission *sub)
{
	struct kpool_future *unwound __cleanup(end_unwound_future) = future;
	int err = pool_submit(pool, &future->task, NULL, sub);

	unwound = NULL;
	if (err < 0)
		future_done(&future->task, err);
	return err;
}

int kpool_submit(struct kpool *pool, struct kpool_future *future)
{
	struct submission sub = {};

	return future_arm(future, pool, NULL) ?: future_submit(future, pool, &sub);
}
PORT_EXPORT(kpool_submit);

/* Returns 0, or 1 with its *@result if the future has ended, or an error. */
int future_add_sequel(struct kpool_future *future, struct kpool_task *sequel, int *result)
{
	int ret = 0;

	spin_take(&future->lock);
	*result = future->result;
	if (future_has_ended(future))
		ret = 1;
	else if (READ_ONCE(future->state) == FUTURE_NEW)
		ret = -EINVAL;
	else if (future->sequel)
		ret = -EALREADY;
	else
		future->sequel = sequel;
	spin_drop(&future->lock);
	if (ret > 0)
		happens_after(&future->result);
	return ret;
}

int future_await(struct kpool_future *future, s64 deadline, bool interruptible, int *result)
{
	struct future_waiter waiter = { .thread = thread_self() };
	int ret = deadline ? 0 : -ETIMEDOUT;

	spin_take(&future->lock);
	if (READ_ONCE(future->state) == FUTURE_NEW)
		ret = -EINVAL;
	else if (future_is_out(future) && future->pool && pool_is_orphaned(future->pool))
		ret = -ECHILD;

	list_add_tail(&waiter.node, &future->waiters);
	while (!future_has_ended(future) && !ret) {
		thread_prepare_sleep(interruptible);
		spin_drop(&future->lock);
		ret = thread_sleep(deadline, interruptible);
		spin_take(&future->lock);
	}
	list_del(&waiter.node);

	if (future_has_ended(future)) {
		ret = future->state;
		happens_after(&future->result);
		if (result)
			*result = future->result;
	}
	unlock_and_wake(future);
	return ret;
}

/*
 * Runs @future here, or the task ahead of it in its strand, if the caller is a task of its
 * pool. Returns RUN if it did, -EAGAIN if that may be possible later, 0, or -EDEADLK.
 */
int future_help(struct kpool_future *future, struct steal *how)
{
	struct kpool *pool;
	struct frame *own;
	struct duty duty;
	int ret;

	if (!current_frame())
		return 0;
	/* Another thread may be about to submit it. */
	if (!future_is_out(future))
		return -EAGAIN;

	pool = READ_ONCE(future->pool);
	if (!pool)
		return -EAGAIN;
	own = frame_of_pool(pool);
	if (!own || !pool_takes_functions(pool))
		return 0;
	if (own->in_service)
		return -EDEADLK;
	if (is_interrupted())
		return 0;

	how->task = &future->task;
	how->deadline = kpool_deadline();
	how->has_stack = has_stack();
	ret = exec_steal(pool_exec(pool), how, &duty);
	if (ret == KPOOL_DUTY_RUN)
		pool_perform(pool, &duty, false);
	if (ret != -ENOENT)
		return ret;
	if (frame_has_task(&future->task))
		return -EDEADLK;
	return READ_ONCE(future->state) == FUTURE_RUNNING ? 0 : -EAGAIN;
}

int future_help_and_await(struct kpool_future *future, struct steal *how, s64 deadline, int *result)
{
	s64 gap = 0;
	int ret;

	while (time_until(deadline) && (ret = future_help(future, how))) {
		if (ret == -EAGAIN) {
			ret = future_await(future, min(deadline, deadline_after(gap)), true,
					   result);
			gap = min_t(s64, 2 * gap + LOOK_AGAIN_MIN_NS, LOOK_AGAIN_MAX_NS);
			if (ret != -ETIMEDOUT)
				return ret;
		} else if (ret < 0) {
			return ret;
		}
	}
	return future_await(future, deadline, true, result);
}

/* A timeout does not cancel, so a future that another worker is about to take is left to it. */
int kpool_future_wait(struct kpool_future *future, int64_t timeout_ns, int *result)
{
	struct steal how = { .reluctant = timeout_ns != KPOOL_FOREVER, .give_up = KPOOL_FOREVER };

	if (timeout_ns < 0)
		return -EINVAL;
	return future_help_and_await(future, &how, deadline_after(timeout_ns), result);
}
PORT_EXPORT(kpool_future_wait);

bool kpool_future_poll(struct kpool_future *future)
{
	return future_await(future, 0, false, NULL) >= 0;
}
PORT_EXPORT(kpool_future_poll);

static int cancel_in(struct kpool *kept, struct kpool_future *future, bool interrupt)
{
	struct kpool *pool __cleanup(pool_put_kept) = kept;
	int ret = kpool_cancel(pool, &future->task, interrupt);

	return ret == -ENOENT ? -EAGAIN : ret;
}

/* A pool cannot end while it has the future, so a reference taken under the lock is safe. */
static int cancel_once(struct kpool_future *future, bool interrupt)
{
	struct kpool *pool = NULL;

	spin_take(&future->lock);
	if (future_is_out(future) && future->pool)
		pool = pool_get(future->pool);
	spin_drop(&future->lock);
	return pool ? cancel_in(pool, future, interrupt) : -ENOENT;
}

int kpool_future_cancel(struct kpool_future *future, bool interrupt)
{
	int ret;

	while ((ret = cancel_once(future, interrupt)) == -EAGAIN)
		future_await(future, deadline_after(LOOK_AGAIN_MIN_NS), false, NULL);
	return ret;
}
PORT_EXPORT(kpool_future_cancel);
