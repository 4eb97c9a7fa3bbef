// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Cancelling tasks, waiting for a pool, and ending it. */
#include "api.h"

/* Returns the kind of duty, which it has carried out. *@reruns: a trigger's run has yet to end. */
static int cancel(struct kpool *pool, struct kpool_task *task, unsigned int flags, bool *reruns)
{
	DEFINE_POOL_REF(pool);
	struct duty duty;
	int kind;

	if (pool_is_orphaned(pool))
		return -ECHILD;

	duty.rerun = RERUN_NONE;
	kind = pool->engine->cancel(pool, task, flags, &duty);
	if (reruns)
		*reruns = duty.rerun;
	if (kind == KPOOL_DUTY_END) {
		pool_perform(pool, &duty, false);
	} else if (kind == KPOOL_DUTY_KEEP) {
		happens_after(task);
		task_release(task);
	}
	return kind;
}

int kpool_remove(struct kpool *pool, struct kpool_task *task)
{
	int kind = cancel(pool, task, KPOOL_CANCEL_KEEP, NULL);

	return min(kind, 0);
}
PORT_EXPORT(kpool_remove);

int kpool_cancel(struct kpool *pool, struct kpool_task *task, bool interrupt)
{
	int kind = cancel(pool, task, interrupt ? KPOOL_CANCEL_INTERRUPT : 0, NULL);

	return kind == KPOOL_DUTY_WAIT ? -EINPROGRESS : min(kind, 0);
}
PORT_EXPORT(kpool_cancel);

/* Its done may free the task, unless that was triggered, so the wait goes by its id. */
static int cancel_and_wait(struct kpool *pool, struct kpool_task *task, unsigned int flags)
{
	struct frame *own = frame_of_pool(pool);
	unsigned long id = task_id(task);
	bool reruns = true;
	DEFINE_POOL_REF(pool);
	int ret = 0;

	if (frame_has_task(task))
		return -EDEADLK;

	while (reruns && !ret) {
		int kind = cancel(pool, task, flags | KPOOL_CANCEL_SEAL, &reruns);

		if (kind < 0 && kind != -ENOENT)
			return kind;
		/* Only the service thread can end an operation that a kthread has begun. */
		if (own && own->in_service && !pool_is_local(pool))
			return kind == KPOOL_DUTY_WAIT ? -EDEADLK : 0;
		if (kind != -ENOENT)
			ret = pool->engine->wait(pool, KPOOL_WAIT_TASK, id, KPOOL_FOREVER);
	}
	happens_after(pool_ended(pool));
	return ret;
}

int kpool_cancel_sync(struct kpool *pool, struct kpool_task *task)
{
	return cancel_and_wait(pool, task, KPOOL_CANCEL_INTERRUPT);
}
PORT_EXPORT(kpool_cancel_sync);

int kpool_cancel_wait(struct kpool *pool, struct kpool_task *task)
{
	return cancel_and_wait(pool, task, 0);
}
PORT_EXPORT(kpool_cancel_wait);

static int check_wait(struct kpool *pool, s64 timeout)
{
	if (pool_is_orphaned(pool))
		return -ECHILD;
	if (timeout < 0)
		return -EINVAL;
	return frame_of_pool(pool) ? -EDEADLK : 0;
}

static int wait_for(struct kpool *pool, enum kpool_wait what, s64 timeout)
{
	int err = check_wait(pool, timeout);
	DEFINE_POOL_REF(pool);

	if (!err)
		err = pool->engine->wait(pool, what, 0, deadline_after(timeout));
	if (!err)
		happens_after(pool_ended(pool));
	return err;
}

int kpool_wait_idle(struct kpool *pool, int64_t timeout_ns)
{
	return wait_for(pool, KPOOL_WAIT_IDLE, timeout_ns);
}
PORT_EXPORT(kpool_wait_idle);

int kpool_await_termination(struct kpool *pool, int64_t timeout_ns)
{
	return wait_for(pool, KPOOL_WAIT_TERMINATED, timeout_ns);
}
PORT_EXPORT(kpool_await_termination);

static int begin_shutdown(struct kpool *pool, unsigned int flags)
{
	DEFINE_POOL_REF(pool);

	if (pool_is_orphaned(pool))
		return -ECHILD;
	return pool->kind == POOL_SYSTEM ? -EPERM : pool->engine->shutdown(pool, flags);
}

int kpool_shutdown(struct kpool *pool)
{
	return begin_shutdown(pool, 0);
}
PORT_EXPORT(kpool_shutdown);

int kpool_drain(struct kpool *pool, int64_t timeout_ns)
{
	DEFINE_POOL_REF(pool);

	return check_wait(pool, timeout_ns)						     ?:
		       begin_shutdown(pool, pool_is_handle(pool) ? 0 : KPOOL_SHUTDOWN_DRAIN) ?:
		       kpool_await_termination(pool, timeout_ns);
}
PORT_EXPORT(kpool_drain);

/* The tasks that a stop has taken back so far. They stay held until it has them all. */
struct reclaim {
	struct kpool *pool;
	struct kpool_task *first, *last;
	bool is_over;
};

/* On an unwind the caller will never see the list, so the service thread cancels all. */
static void abandon_reclaim(struct reclaim *reclaim)
{
	struct kpool *pool = reclaim->pool;

	if (reclaim->is_over || pool_is_orphaned(pool))
		return;

	while (reclaim->first && pool_is_local(pool)) {
		struct kpool_task *task = reclaim->first;

		reclaim->first = kpool_task_next(task);
		exec_give_back(pool_exec(pool), task);
	}
	pool->engine->shutdown(pool, KPOOL_SHUTDOWN_ABANDON);
}

static void keep(struct reclaim *reclaim, struct kpool_task *task)
{
	happens_after(task);
	task->priv.link.next = NULL;
	if (reclaim->last)
		reclaim->last->priv.link.next = &task->priv.link;
	else
		reclaim->first = task;
	reclaim->last = task;
}

/* One task at a time, so that no lock is held for long however many wait. */
static int reclaim_all(struct kpool *pool, struct kpool_task **unrun)
{
	struct reclaim reclaim __cleanup(abandon_reclaim) = { .pool = pool };
	unsigned int flags = unrun ? KPOOL_CANCEL_KEEP : 0, count = 0;
	struct kpool_task *task, *next;
	struct duty duty;
	int kind;

	while (!pool_is_orphaned(pool) &&
	       (kind = pool->engine->cancel(pool, NULL, flags, &duty)) > 0) {
		count += !unrun || kind == KPOOL_DUTY_KEEP;
		if (kind == KPOOL_DUTY_KEEP)
			keep(&reclaim, duty.task);
		else
			pool_perform(pool, &duty, false);
		cond_resched();
	}
	reclaim.is_over = true;

	for (task = reclaim.first; task; task = next) {
		next = kpool_task_next(task);
		task_release(task);
	}
	if (unrun)
		*unrun = reclaim.first;
	return (int)min_t(unsigned int, count, INT_MAX);
}

int kpool_shutdown_now(struct kpool *pool, struct kpool_task **unrun)
{
	/* Only the owner can take tasks back; for anyone else the owner cancels them. */
	unsigned int flags = pool_is_handle(pool) ? 0 : KPOOL_SHUTDOWN_RECLAIM;
	DEFINE_POOL_REF(pool);
	int ret = begin_shutdown(pool, KPOOL_SHUTDOWN_NOW | flags);

	if (unrun)
		*unrun = NULL;
	return ret > 0 ? reclaim_all(pool, unrun) : ret;
}
PORT_EXPORT(kpool_shutdown_now);

int kpool_close(struct kpool *pool, int64_t drain_ns, int64_t stop_ns)
{
	int ret = check_wait(pool, min(drain_ns, stop_ns));
	DEFINE_POOL_REF(pool);

	if (!ret)
		ret = kpool_shutdown(pool);
	if (!ret)
		ret = kpool_await_termination(pool, drain_ns);
	if (ret != -ETIMEDOUT)
		return ret;

	kpool_shutdown_now(pool, NULL);
	ret = kpool_await_termination(pool, stop_ns);
	return ret ? ret : 1;
}
PORT_EXPORT(kpool_close);

static void destroy(struct kpool *pool)
{
	bool waits = !frame_of_pool(pool);
	DEFINE_POOL_REF(pool);

	host_release(pool, waits);
	if (waits)
		happens_after(pool_ended(pool));
}

void kpool_destroy(struct kpool *pool)
{
	if (pool && pool->kind != POOL_SYSTEM)
		destroy(pool);
}
PORT_EXPORT(kpool_destroy);
