// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What an owner may set on a task. */
#include "task.h"

static void set_flag(struct kpool_task *task, unsigned int flag, bool set)
{
	task->priv.flags = set ? task->priv.flags | flag : task->priv.flags & ~flag;
}

static void note_timeouts(struct kpool_task *task)
{
	set_flag(task, TASK_HAS_TIMEOUTS,
		 task->priv.queue_timeout || task->priv.run_timeout || task->priv.deadline);
}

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
	note_timeouts(task);
	task_release(task);
	return 0;
}
PORT_EXPORT(kpool_task_set_timeouts);

int kpool_task_set_deadline(struct kpool_task *task, int64_t when_ns)
{
	if (when_ns < 0)
		return -EINVAL;
	if (!task_hold(task))
		return -EALREADY;

	task->priv.deadline = when_ns;
	note_timeouts(task);
	task_release(task);
	return 0;
}
PORT_EXPORT(kpool_task_set_deadline);

static int set_key(struct kpool_task *task, uint64_t *member, u64 key, unsigned int flag)
{
	if (!task_hold(task))
		return -EALREADY;

	*member = key;
	set_flag(task, flag, key);
	task_release(task);
	return 0;
}

int kpool_task_set_strand(struct kpool_task *task, uint64_t strand)
{
	return set_key(task, &task->priv.strand, strand, TASK_HAS_STRAND);
}
PORT_EXPORT(kpool_task_set_strand);

int kpool_task_set_tenant(struct kpool_task *task, uint64_t tenant)
{
	return set_key(task, &task->priv.tenant, tenant, TASK_OWN_TENANT);
}
PORT_EXPORT(kpool_task_set_tenant);

int kpool_task_set_silent(struct kpool_task *task, bool silent)
{
	if (!task_hold(task))
		return -EALREADY;

	set_flag(task, TASK_SILENT, silent);
	task_release(task);
	return 0;
}
PORT_EXPORT(kpool_task_set_silent);

bool kpool_task_ran(const struct kpool_task *task)
{
	return task->priv.place == TASK_RAN;
}
PORT_EXPORT(kpool_task_ran);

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
