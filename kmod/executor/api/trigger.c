// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The calls of a workqueue: triggers, which never sleep, and flushes. */
#include "api.h"

static int check_local(struct kpool *pool, s64 time)
{
	if (pool_is_orphaned(pool))
		return -ECHILD;
	if (time < 0)
		return -EINVAL;
	return pool_is_local(pool) ? 0 : -EOPNOTSUPP;
}

static int check_trigger(struct kpool *pool, const struct kpool_task *task, s64 delay)
{
	int err = check_local(pool, delay);

	if (err)
		return err;
	if (!task->run || (task->priv.flags & TASK_MUST_END))
		return -EINVAL;
	if (task->priv.flags & KPOOL_TASK_IS_OPERATION)
		return task->priv.check ? task->priv.check(&task->priv.op) : 0;
	return pool_takes_functions(pool) ? 0 : -EOPNOTSUPP;
}

static int trigger(struct kpool *pool, struct kpool_task *task, s64 delay, bool moves)
{
	struct trigger how = { .moves = moves };
	int ret = check_trigger(pool, task, delay);

	if (ret)
		return ret;

	how.when = deadline_after(delay);
	if (!thread_in_interrupt() && frame_of_pool(pool))
		how.flags = KPOOL_SUBMIT_FROM_TASK;
	happens_before(task);
	if (PORT_NOTIFIES_UNDER_LOCKS)
		return exec_trigger(pool_exec(pool), task, &how);

	pool_get(pool);
	ret = exec_trigger(pool_exec(pool), task, &how);
	pool_put(pool);
	return ret;
}

int kpool_trigger(struct kpool *pool, struct kpool_task *task)
{
	return trigger(pool, task, 0, false);
}
PORT_EXPORT(kpool_trigger);

int kpool_trigger_after(struct kpool *pool, struct kpool_task *task, int64_t delay_ns)
{
	return trigger(pool, task, delay_ns, false);
}
PORT_EXPORT(kpool_trigger_after);

int kpool_reschedule(struct kpool *pool, struct kpool_task *task, int64_t delay_ns)
{
	return trigger(pool, task, delay_ns, true);
}
PORT_EXPORT(kpool_reschedule);

static int flush(struct kpool *pool, const struct kpool_task *task, s64 timeout)
{
	int err = check_local(pool, timeout);
	DEFINE_POOL_REF(pool);

	if (err)
		return err;
	if (frame_of_pool(pool))
		return -EDEADLK;

	if (task)
		err = exec_flush_task(pool_exec(pool), task, deadline_after(timeout));
	else
		err = exec_flush(pool_exec(pool), deadline_after(timeout));
	happens_after(pool_ended(pool));
	return err;
}

int kpool_flush(struct kpool *pool, int64_t timeout_ns)
{
	return flush(pool, NULL, timeout_ns);
}
PORT_EXPORT(kpool_flush);

int kpool_flush_task(struct kpool *pool, struct kpool_task *task, int64_t timeout_ns)
{
	return flush(pool, task, timeout_ns);
}
PORT_EXPORT(kpool_flush_task);
