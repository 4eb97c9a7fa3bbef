// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The engine's calls, each as one ioctl. */
#include <sys/ioctl.h>

#include "executor/settings/config.h"
#include "operator/connection.h"
#include "remote.h"

/* The module cannot see a task's interrupt flag, so a task that blocks there comes up to look. */
#define BLOCK_SLICE_NS (10 * NSEC_PER_MSEC)

int device_call(int fd, unsigned long command, void *arg)
{
	int ret = ioctl(fd, command, arg);

	return ret < 0 ? -errno : ret;
}

static int call(struct kpool *pool, unsigned long command, void *arg)
{
	struct remote_pool *remote = remote_of(pool, pool);

	return remote->connection ? connection_call(remote->connection, command, arg) :
				    device_call(remote->fd, command, arg);
}

static int call_for_duty(struct kpool *pool, unsigned long command, void *arg,
			 const struct kpool_duty *reply, struct duty *duty)
{
	int ret = call(pool, command, arg);

	return ret < 0 ? ret : duty_adopt(remote_of(pool, pool), duty, reply);
}

static void describe(struct kpool *pool, const struct kpool_task *task,
		     struct kpool_ioc_submit *arg)
{
	*arg = (struct kpool_ioc_submit){
		.size = sizeof(*arg),
		.flags = task->priv.flags & TASK_MUST_END ? KPOOL_SUBMIT_MUST_END : 0,
		.tag = to_u64(task),
		.op = task->priv.op,
		.priority = task_priority(task),
		.schedule = task->priv.schedule,
		.queue_timeout_ns = task_queue_timeout(task),
		.run_timeout_ns = task_run_timeout(task),
		.label = to_u64(task->label),
	};
	if (task->priv.schedule) {
		arg->delay_ns = task->priv.tick;
		arg->period_ns = task->priv.period;
	}
}

static int remote_submit(struct kpool *pool, struct kpool_task *task, struct submission *sub,
			 struct duty *duty)
{
	struct remote_pool *remote = remote_of(pool, pool);
	struct kpool_ioc_submit arg;
	int ret;

	describe(pool, task, &arg);
	arg.flags |= sub->flags;
	/* A ring can neither block nor run a task, and says so before anything has happened. */
	ret = remote->has_ring ? ring_submit(remote, &arg) : -EAGAIN;
	if (ret != -EAGAIN)
		return ret;

	arg.slice_ns = current_frame() ? BLOCK_SLICE_NS : 0;
	arg.waited_ns = sub->waited;
	do
		ret = call_for_duty(pool, KPOOL_IOC_SUBMIT, &arg, &arg.duty, duty);
	while (ret == -EINTR && !kpool_interrupted());
	sub->waited = arg.waited_ns;
	return ret;
}

/* Without the memory, the caller submits them one by one. */
static unsigned int remote_enqueue(struct kpool *pool, struct kpool_task *const *tasks,
				   unsigned int count)
{
	struct kpool_ioc_submit *args = reallocarray(NULL, count, sizeof(*args));
	struct kpool_ioc_batch batch = { sizeof(batch), count, to_u64(args) };
	unsigned int i;
	int ret;

	if (!args)
		return 0;

	for (i = 0; i < count; i++)
		describe(pool, tasks[i], &args[i]);
	ret = call(pool, KPOOL_IOC_BATCH, &batch);
	free(args);
	return max(ret, 0);
}

static int remote_cancel(struct kpool *pool, struct kpool_task *task, unsigned int flags,
			 struct duty *duty)
{
	struct kpool_ioc_cancel arg = { .size = sizeof(arg), .flags = flags, .tag = to_u64(task) };
	int ret = call_for_duty(pool, KPOOL_IOC_CANCEL, &arg, &arg.duty, duty);

	if (ret > 0 && (flags & KPOOL_CANCEL_INTERRUPT))
		deliver_interrupts(remote_of(pool, pool));
	return ret;
}

static int remote_next_chore(struct kpool *pool, unsigned int kinds, struct duty *duty)
{
	struct remote_pool *remote = remote_of(pool, pool);
	struct kpool_ioc_duty arg = { .size = sizeof(arg), .kinds = kinds };
	int kind;

	/* Only the service thread asks for END. */
	if (kinds & KPOOL_DUTY_BIT(END)) {
		if (remote->has_ring && ring_reap(remote, &arg.duty))
			return duty_adopt(remote, duty, &arg.duty);
		arg.kinds |= KPOOL_DUTY_BIT(INTERRUPT);
	}
	while ((kind = call_for_duty(pool, KPOOL_IOC_NEXT, &arg, &arg.duty, duty)) ==
	       KPOOL_DUTY_INTERRUPT)
		deliver_interrupts(remote);
	return kind;
}

static int remote_prestart(struct kpool *pool, struct duty *duty)
{
	struct kpool_ioc_duty arg = { .size = sizeof(arg) };

	return call_for_duty(pool, KPOOL_IOC_PRESTART, &arg, &arg.duty, duty);
}

static void remote_finish(struct kpool *pool, struct duty *duty)
{
	struct kpool_ioc_duty arg = {
		.size = sizeof(arg),
		.duty = { .id = duty->id, .result = duty->result, .tag = to_u64(duty->task) },
	};

	duty_forget(remote_of(pool, pool), duty);
	call(pool, KPOOL_IOC_FINISH, &arg);
}

static int remote_shutdown(struct kpool *pool, unsigned int flags)
{
	struct kpool_ioc_shutdown arg = { sizeof(arg), flags };
	int ret = call(pool, KPOOL_IOC_SHUTDOWN, &arg);

	/* The service thread would do it too, but only after this has returned. */
	if (ret >= 0 && (flags & KPOOL_SHUTDOWN_NOW))
		deliver_interrupts(remote_of(pool, pool));
	return ret;
}

static int remote_wait(struct kpool *pool, enum kpool_wait what, unsigned long task_id,
		       s64 deadline)
{
	struct kpool_ioc_wait arg = { sizeof(arg), what, task_id, time_until(deadline) };
	int ret;

	do
		ret = call(pool, KPOOL_IOC_WAIT, &arg);
	while (ret == -EINTR);
	return ret;
}

static int remote_reconfigure(struct kpool *pool, const struct kpool_values *values,
			      struct kpool_error *why)
{
	struct kpool_ioc_reconfigure arg = { .size = sizeof(arg), .settings = *values };
	int err = call(pool, KPOOL_IOC_RECONFIGURE, &arg);

	return err ? explain(why, err, "%s", arg.why.text[0] ? arg.why.text : strerror(-err)) : 0;
}

static int remote_query(struct kpool *pool, struct kpool_stats *stats, struct kpool_values *values)
{
	struct kpool_ioc_query arg = { .size = sizeof(arg) };
	int err = call(pool, KPOOL_IOC_QUERY, &arg);

	if (!err && stats)
		*stats = arg.stats;
	if (!err && values)
		*values = arg.settings;
	return err;
}

static int remote_inspect(struct kpool *pool, enum kpool_record what, u64 index, void *records,
			  size_t size)
{
	struct kpool_ioc_inspect arg = { sizeof(arg), what, index, to_u64(records), size };

	return call(pool, KPOOL_IOC_INSPECT, &arg);
}

const struct engine remote_engine = {
	.submit = remote_submit,
	.enqueue = remote_enqueue,
	.cancel = remote_cancel,
	.next_chore = remote_next_chore,
	.prestart = remote_prestart,
	.finish = remote_finish,
	.shutdown = remote_shutdown,
	.wait = remote_wait,
	.reconfigure = remote_reconfigure,
	.query = remote_query,
	.inspect = remote_inspect,
};
