// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What an owner may set on a task. */
#include "task.h"

int kpool_task_set_priority(struct kpool_task *task, enum kpool_priority priority)
{
	if ((unsigned int)priority > KPOOL_PRIORITY_LOW)
		return -EINVAL;
	if (!task_hold(task))
		return -EALREADY;

	task->priv.flags = (task->priv.flags & ~TASK_PRIORITY_MASK) | priority;
	task_release(task);
	return 0;
}
PORT_EXPORT(kpool_task_set_priority);

int kpool_task_set_timeouts(struct kpool_task *task, int64_t queue_ns, int64_t run_ns)
{
	if (queue_ns < 0 || run_ns < 0)
		return -EINVAL;
	if (!task_hold(task))
		return -EALREADY;

	task->priv.queue_timeout = queue_ns;
	task->priv.run_timeout = run_ns;
	task->priv.flags &= ~TASK_HAS_TIMEOUTS;
	if (queue_ns || run_ns)
		task->priv.flags |= TASK_HAS_TIMEOUTS;
	task_release(task);
	return 0;
}
PORT_EXPORT(kpool_task_set_timeouts);

struct kpool_task *kpool_task_next(const struct kpool_task *task)
{
	return task->priv.link.next ? task_of(task->priv.link.next) : NULL;
}
PORT_EXPORT(kpool_task_next);

/* The caller holds @task. Until it is accepted, tick is its delay. */
int task_set_timing(struct kpool_task *task, const struct timing *timing)
{
	if ((unsigned int)timing->schedule > KPOOL_FIXED_DELAY)
		return -EINVAL;
	if (timing->delay < 0 || timing->period < 0)
		return -EINVAL;
	if (timing->schedule == KPOOL_AT_ONCE && timing->delay)
		return -EINVAL;

	task->priv.schedule = timing->schedule;
	task->priv.tick = timing->delay;
	task->priv.period = timing->period;
	if (!task_is_periodic(task))
		return timing->period ? -EINVAL : 0;
	if (!task->done)
		return -EINVAL;
	return timing->period < KPOOL_MIN_PERIOD_NS ? -ERANGE : 0;
}
