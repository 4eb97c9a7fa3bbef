// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Cancelling tasks, waiting for a pool, and ending it. */
#include "api.h"

/* Returns the duty, which it has carried out. */
static int cancel(struct kpool *pool, struct kpool_task *task, unsigned int flags)
{
	struct duty duty;
	int kind;

	if (pool_is_orphaned(pool))
		return -ECHILD;

	kind = pool->engine->cancel(pool, task, flags, &duty);
	if (kind == KPOOL_DUTY_END)
		pool_perform(pool, &duty, false);
	else if (kind == KPOOL_DUTY_KEEP)
		task_release(task);
	return kind;
}

int kpool_remove(struct kpool *pool, struct kpool_task *task)
{
	int kind = cancel(pool, task, KPOOL_CANCEL_KEEP);

	return min(kind, 0);
}
PORT_EXPORT(kpool_remove);

int kpool_cancel(struct kpool *pool, struct kpool_task *task, bool interrupt)
{
	int kind = cancel(pool, task, interrupt ? KPOOL_CANCEL_INTERRUPT : 0);

	return kind == KPOOL_DUTY_WAIT ? -EINPROGRESS : min(kind, 0);
}
PORT_EXPORT(kpool_cancel);

int kpool_cancel_sync(struct kpool *pool, struct kpool_task *task)
{
	struct frame *own = frame_of_pool(pool);
	int kind;

	if (frame_has_task(task))
		return -EDEADLK;

	kind = cancel(pool, task, KPOOL_CANCEL_INTERRUPT | KPOOL_CANCEL_SEAL);
	if (kind < 0)
		return kind == -ENOENT ? 0 : kind;
	/* Only the service thread can end an operation that a kthread has begun. */
	if (own && own->in_service && !pool_is_local(pool))
		return kind == KPOOL_DUTY_WAIT ? -EDEADLK : 0;
	return pool->engine->wait(pool, KPOOL_WAIT_TASK, task, KPOOL_FOREVER);
}
PORT_EXPORT(kpool_cancel_sync);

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

	return err ? err : pool->engine->wait(pool, what, NULL, deadline_after(timeout));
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
	if (pool_is_orphaned(pool))
		return -ECHILD;
	return pool->kind == POOL_SYSTEM ? -EPERM : pool->engine->shutdown(pool, flags);
}

int kpool_shutdown(struct kpool *pool)
{
	return begin_shutdown(pool, 0);
}
PORT_EXPORT(kpool_shutdown);

/* One task at a time, so that no lock is held for long however many wait. */
static int reclaim(struct kpool *pool, struct kpool_task **unrun)
{
	struct kpool_task *last = NULL;
	unsigned int count = 0;
	struct duty duty;
	int kind;

	while ((kind = pool->engine->cancel(pool, NULL, unrun ? KPOOL_CANCEL_KEEP : 0, &duty)) >
	       0) {
		if (kind == KPOOL_DUTY_END || !unrun) {
			count += !unrun;
			pool_perform(pool, &duty, false);
		} else {
			duty.task->priv.link.next = NULL;
			if (last)
				last->priv.link.next = &duty.task->priv.link;
			else
				*unrun = duty.task;
			last = duty.task;
			task_release(last);
			count++;
		}
		cond_resched();
	}
	return (int)min_t(unsigned int, count, INT_MAX);
}

int kpool_shutdown_now(struct kpool *pool, struct kpool_task **unrun)
{
	/* Only the owner can take tasks back; for anyone else the owner cancels them. */
	int ret = begin_shutdown(pool, KPOOL_SHUTDOWN_NOW |
					       (pool_is_handle(pool) ? 0 : KPOOL_SHUTDOWN_RECLAIM));

	if (unrun)
		*unrun = NULL;
	return ret > 0 ? reclaim(pool, unrun) : ret;
}
PORT_EXPORT(kpool_shutdown_now);

int kpool_close(struct kpool *pool, int64_t drain_ns, int64_t stop_ns)
{
	int ret = check_wait(pool, min(drain_ns, stop_ns));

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

void kpool_destroy(struct kpool *pool)
{
	if (pool && pool->kind != POOL_SYSTEM)
		host_release(pool, !frame_of_pool(pool));
}
PORT_EXPORT(kpool_destroy);
