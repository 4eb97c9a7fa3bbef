// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Futures. A future's lock protects its state, result and waiters. Whoever
 * learns that it has ended does so under the lock, so the thread that ended it
 * is done with its memory by the time the owner can free it.
 */
#include "api.h"

enum future_state {
	FUTURE_RAN = KPOOL_FUTURE_RAN,
	FUTURE_DROPPED = KPOOL_FUTURE_DROPPED,
	FUTURE_NEW,
	FUTURE_PENDING,
	FUTURE_RUNNING,
};

struct future_waiter {
	struct list_head node;
	struct port_thread *thread;
};

/*
 * The futures of one kpool_invoke_any(). The goal is a future that is never
 * submitted: it ends with the winner's index, or when the last duty loses.
 */
struct race {
	struct kpool_future goal;
	struct kpool_future *futures;
	atomic_t left;
};

static bool has_ended(const struct kpool_future *future)
{
	return future->state <= FUTURE_DROPPED;
}

static void end(struct kpool_future *future, int result)
{
	struct future_waiter *waiter;

	spin_take(&future->lock);
	if (!has_ended(future)) {
		future->state = future->state == FUTURE_RUNNING ? FUTURE_RAN : FUTURE_DROPPED;
		future->result = result;
		list_for_each_entry(waiter, &future->waiters, node)
			thread_wake(waiter->thread);
	}
	spin_drop(&future->lock);
}

static int future_run(struct kpool_task *task)
{
	struct kpool_future *future = container_of(task, struct kpool_future, task);

	spin_take(&future->lock);
	future->state = FUTURE_RUNNING;
	spin_drop(&future->lock);
	return future->fn(future->arg);
}

static void future_done(struct kpool_task *task, int result)
{
	struct kpool_future *future = container_of(task, struct kpool_future, task);

	if (future->race) {
		struct race *race = container_of(future->race, struct race, goal);

		future->race = NULL;
		if (result >= 0)
			end(&race->goal, (int)(future - race->futures));
		else if (atomic_dec_and_test(&race->left))
			end(&race->goal, -ENODATA);
	}
	end(future, result);
}

void kpool_future_init(struct kpool_future *future, int (*fn)(void *arg), void *arg)
{
	*future = (struct kpool_future){
		.task = { .run = future_run, .done = future_done, .priv.flags = TASK_MUST_END },
		.fn = fn,
		.arg = arg,
		.state = FUTURE_NEW,
	};
	spin_init(&future->lock);
	INIT_LIST_HEAD(&future->waiters);
}
PORT_EXPORT(kpool_future_init);

static int submit(struct kpool *pool, struct kpool_future *future, struct kpool_future *race)
{
	int err = future->fn ? -EALREADY : -EINVAL;

	spin_take(&future->lock);
	if (future->fn && future->state <= FUTURE_NEW) {
		future->state = FUTURE_PENDING;
		future->pool = pool;
		future->race = race;
		err = 0;
	}
	spin_drop(&future->lock);
	if (err)
		return err;

	err = kpool_execute(pool, &future->task);
	if (err < 0)
		future_done(&future->task, err);
	return err;
}

int kpool_submit(struct kpool *pool, struct kpool_future *future)
{
	return submit(pool, future, NULL);
}
PORT_EXPORT(kpool_submit);

/* Returns the pool of a future that has been submitted and has not ended. */
static struct kpool *pending_in(struct kpool_future *future)
{
	struct kpool *pool;

	spin_take(&future->lock);
	pool = future->state >= FUTURE_PENDING ? future->pool : NULL;
	spin_drop(&future->lock);
	return pool;
}

/* Runs @future here if the caller is a task of its pool and it is still queued. */
static int help(struct kpool_future *future)
{
	struct kpool *pool = pending_in(future);
	struct frame *own = pool ? frame_of_pool(pool) : NULL;
	struct duty duty;

	if (!own)
		return 0;
	if (own->in_service || frame_has_task(&future->task) || !may_nest(current_frame()))
		return -EDEADLK;

	if (pool->engine->cancel(pool, &future->task, KPOOL_CANCEL_RUN, &duty) > 0)
		pool_perform(pool, &duty, true);
	return 0;
}

static int await(struct kpool_future *future, s64 deadline, bool interruptible, int *result)
{
	struct future_waiter waiter = { .thread = thread_self() };
	int ret = deadline ? 0 : -ETIMEDOUT;

	spin_take(&future->lock);
	if (future->state == FUTURE_NEW)
		ret = -EINVAL;
	else if (!has_ended(future) && pool_is_orphaned(future->pool))
		ret = -ECHILD;

	list_add(&waiter.node, &future->waiters);
	while (!has_ended(future) && !ret) {
		thread_prepare_sleep(interruptible);
		spin_drop(&future->lock);
		ret = thread_sleep(deadline, interruptible);
		spin_take(&future->lock);
	}
	list_del(&waiter.node);

	if (has_ended(future)) {
		ret = future->state;
		if (result)
			*result = future->result;
	}
	spin_drop(&future->lock);
	return ret;
}

static int help_and_await(struct kpool_future *future, s64 deadline, int *result)
{
	int err = time_until(deadline) ? help(future) : 0;

	return err ? err : await(future, deadline, true, result);
}

int kpool_future_wait(struct kpool_future *future, int64_t timeout_ns, int *result)
{
	if (timeout_ns < 0)
		return -EINVAL;
	return help_and_await(future, deadline_after(timeout_ns), result);
}
PORT_EXPORT(kpool_future_wait);

bool kpool_future_poll(struct kpool_future *future)
{
	return await(future, 0, false, NULL) >= 0;
}
PORT_EXPORT(kpool_future_poll);

int kpool_future_cancel(struct kpool_future *future, bool interrupt)
{
	struct kpool *pool = pending_in(future);

	return pool ? kpool_cancel(pool, &future->task, interrupt) : -ENOENT;
}
PORT_EXPORT(kpool_future_cancel);

/* From the last, so that no worker freed by an interrupt starts a later one. */
static void call_off(struct kpool_future *futures, unsigned int submitted, unsigned int count)
{
	unsigned int i;

	for (i = count; i > submitted; i--) {
		if (!pending_in(&futures[i - 1]))
			end(&futures[i - 1], -ECANCELED);
	}
	for (i = submitted; i > 0; i--)
		kpool_future_cancel(&futures[i - 1], true);
	for (i = 0; i < submitted; i++)
		await(&futures[i], KPOOL_FOREVER, false, NULL);
}

static int check_invoke(struct kpool *pool, unsigned int count, s64 timeout)
{
	struct frame *own = frame_of_pool(pool);

	if (timeout < 0 || count > INT_MAX)
		return -EINVAL;
	return own && own->in_service ? -EDEADLK : 0;
}

int kpool_invoke_all(struct kpool *pool, struct kpool_future *futures, unsigned int count,
		     int64_t timeout_ns)
{
	int ret = check_invoke(pool, count, timeout_ns);
	unsigned int submitted = 0, i;
	s64 deadline;

	if (ret)
		return ret;

	deadline = deadline_after(timeout_ns);
	while (submitted < count && (ret = submit(pool, &futures[submitted], NULL)) >= 0)
		submitted++;
	for (i = 0; i < submitted && ret >= 0; i++)
		ret = help_and_await(&futures[i], deadline, NULL);
	if (ret >= 0)
		return 0;

	call_off(futures, submitted, count);
	return ret;
}
PORT_EXPORT(kpool_invoke_all);

int kpool_invoke_any(struct kpool *pool, struct kpool_future *futures, unsigned int count,
		     int64_t timeout_ns)
{
	int ret = count ? check_invoke(pool, count, timeout_ns) : -EINVAL;
	struct race race = { .futures = futures };
	unsigned int submitted = 0, i;
	s64 deadline;
	int winner;

	if (ret)
		return ret;

	deadline = deadline_after(timeout_ns);
	kpool_future_init(&race.goal, NULL, NULL);
	race.goal.state = FUTURE_PENDING;
	race.goal.pool = pool;
	atomic_set(&race.left, (int)count);

	while (submitted < count && pending_in(&race.goal) &&
	       (ret = submit(pool, &futures[submitted], &race.goal)) >= 0)
		submitted++;
	for (i = 0; i < submitted && ret >= 0 && pending_in(&race.goal) && time_until(deadline);
	     i++)
		ret = help(&futures[i]);
	if (ret >= 0)
		ret = await(&race.goal, deadline, true, &winner);

	call_off(futures, submitted, count);
	return ret < 0 ? ret : winner;
}
PORT_EXPORT(kpool_invoke_any);
