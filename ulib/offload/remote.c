// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The engine's calls, each as one ioctl. */
#include "executor/settings/config.h"
#include "executor/settings/consent.h"
#include "operator/connection.h"
#include "remote.h"

/* The module cannot see a task's interrupt flag, so a task that blocks there comes up to look. */
#define BLOCK_SLICE_NS (10 * NSEC_PER_MSEC)
#define RETRY_NS (10 * NSEC_PER_MSEC)

static int call(struct kpool *pool, unsigned long command, void *arg)
{
	struct remote_pool *remote = remote_of(pool, pool);

	return remote->connection ? connection_call(remote->connection, command, arg) :
				    device_call(remote->fd, command, arg);
}

/* Returns the kind of duty. Its serial is the id by which the module knows it. */
static int adopt(struct remote_pool *remote, const struct kpool_duty *reply, struct duty *duty)
{
	bool ran = reply->kind == KPOOL_DUTY_END && !(reply->flags & KPOOL_END_UNRUN);

	*duty = (struct duty){
		.task = reply->tag ? tag_forget(remote, reply->tag) : NULL,
		.thread = thread_self(),
		.kind = reply->kind,
		.result = reply->result,
		.task_id = reply->tag,
		.serial = reply->id,
	};
	if (duty->task)
		duty->task->priv.place = ran ? TASK_RAN : TASK_UNRUN;
	if (duty->kind == KPOOL_DUTY_RUN)
		run_begin(remote, duty);
	return duty->kind;
}

static int call_for_duty(struct kpool *pool, unsigned long command, void *arg,
			 const struct kpool_duty *reply, struct duty *duty)
{
	int ret = call(pool, command, arg);

	return ret < 0 ? ret : adopt(remote_of(pool, pool), reply, duty);
}

static void describe(const struct kpool_task *task, struct kpool_ioc_submit *arg)
{
	*arg = (struct kpool_ioc_submit){
		.size = sizeof(*arg),
		.flags = task->priv.flags & TASK_MUST_END ? KPOOL_SUBMIT_MUST_END : 0,
		.tag = task_id(task),
		.op = task->priv.op,
		.priority = task_priority(task),
		.schedule = task->priv.schedule,
		.queue_timeout_ns = task_queue_timeout(task),
		.run_timeout_ns = task_run_timeout(task),
		.label = to_u64(task->label),
		.strand = task_strand(task),
		.tenant = task->priv.flags & TASK_OWN_TENANT ? task->priv.tenant : 0,
		.deadline_ns = task_deadline(task) == KPOOL_FOREVER ? 0 : task_deadline(task),
	};
	if (task_is_silent(task))
		arg->flags |= KPOOL_SUBMIT_SILENT;
	if (task->priv.schedule) {
		arg->delay_ns = task->priv.tick;
		arg->period_ns = task->priv.period;
	}
}

static int submit_until_decided(struct kpool *pool, struct kpool_ioc_submit *arg, struct duty *duty)
{
	int ret;

	do
		ret = call_for_duty(pool, KPOOL_IOC_SUBMIT, arg, &arg->duty, duty);
	while (ret == -EINTR && !kpool_interrupted());
	return ret;
}

static int remote_submit(struct kpool *pool, struct kpool_task *task, struct submission *sub,
			 struct duty *duty)
{
	struct remote_pool *remote = remote_of(pool, pool);
	struct kpool_ioc_submit arg;
	int ret = tag_remember(remote, task);

	if (ret)
		return ret;

	describe(task, &arg);
	arg.flags |= sub->flags & ~EXEC_SUBMIT_TIMED;
	if (sub->flags & KPOOL_SUBMIT_WAIT)
		arg.wait_ns = max_t(s64, time_until(submission_deadline(sub)), 1);
	arg.slice_ns = current_frame() ? BLOCK_SLICE_NS : 0;
	arg.waited_ns = sub->waited;
	ret = submit_until_decided(pool, &arg, duty);
	/* An older module lacks this flag, and the task can do without it. */
	if (ret == -EINVAL && (arg.flags & KPOOL_SUBMIT_SILENT)) {
		arg.flags &= ~KPOOL_SUBMIT_SILENT;
		ret = submit_until_decided(pool, &arg, duty);
	}
	sub->waited = arg.waited_ns;
	if (ret < 0)
		tag_forget(remote, arg.tag);
	/* The module is older than something that this task uses. */
	return ret == -E2BIG ? -EOPNOTSUPP : ret;
}

/* What is left over, for want of room or of memory, the caller submits one by one. */
static unsigned int remote_enqueue(struct kpool *pool, struct kpool_task *const *tasks,
				   unsigned int count)
{
	struct kpool_ioc_submit *args = reallocarray(NULL, count, sizeof(*args));
	struct kpool_ioc_batch batch = { sizeof(batch), 0, to_u64(args) };
	struct remote_pool *remote = remote_of(pool, pool);
	int queued;

	if (!args)
		return 0;

	for (; batch.count < count && !tag_remember(remote, tasks[batch.count]); batch.count++)
		describe(tasks[batch.count], &args[batch.count]);
	queued = call(pool, KPOOL_IOC_BATCH, &batch);
	queued = max(queued, 0);
	while (batch.count > (unsigned int)queued)
		tag_forget(remote, args[--batch.count].tag);
	free(args);
	return queued;
}

static int remote_cancel(struct kpool *pool, struct kpool_task *task, unsigned int flags,
			 struct duty *duty)
{
	struct kpool_ioc_cancel arg = { .size = sizeof(arg), .flags = flags };
	int ret;

	/* One that was never held has no id, and tag 0 would mean a reclaim. */
	arg.tag = task ? task_id(task) : 0;
	if (task && !arg.tag)
		return -ENOENT;

	ret = call_for_duty(pool, KPOOL_IOC_CANCEL, &arg, &arg.duty, duty);
	if (ret > 0 && (flags & KPOOL_CANCEL_INTERRUPT))
		fetch_interrupts(remote_of(pool, pool));
	return ret;
}

static int remote_next_chore(struct kpool *pool, unsigned int kinds, struct duty *duty)
{
	struct remote_pool *remote = remote_of(pool, pool);
	struct kpool_ioc_duty arg;
	int err;

	/* Only the service thread asks for END. */
	if (kinds & KPOOL_DUTY_BIT(END))
		kinds |= KPOOL_DUTY_BIT(INTERRUPT);
	for (;;) {
		arg = (struct kpool_ioc_duty){ .size = sizeof(arg), .kinds = kinds };
		err = call(pool, KPOOL_IOC_NEXT, &arg);
		if (err || arg.duty.kind != KPOOL_DUTY_INTERRUPT)
			break;
		run_interrupt(remote, arg.duty.id);
	}
	/* The descriptor may stay readable, and the service thread must not spin on it. */
	if (err && (kinds & KPOOL_DUTY_BIT(END)))
		kpool_sleep(RETRY_NS);
	return err ? err : adopt(remote, &arg.duty, duty);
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
		.duty = { .id = duty->serial, .result = duty->result, .tag = duty->task_id },
	};

	if (duty->kind == KPOOL_DUTY_RUN)
		run_end(remote_of(pool, pool), duty);
	duty->kind = KPOOL_DUTY_NONE;
	call(pool, KPOOL_IOC_FINISH, &arg);
}

static int remote_shutdown(struct kpool *pool, unsigned int flags)
{
	struct kpool_ioc_shutdown arg = { sizeof(arg), flags };
	int ret = call(pool, KPOOL_IOC_SHUTDOWN, &arg);

	if (ret >= 0 && (flags & KPOOL_SHUTDOWN_NOW))
		fetch_interrupts(remote_of(pool, pool));
	/* An older module cannot drain. */
	return ret == -EINVAL && flags == KPOOL_SHUTDOWN_DRAIN ? -EOPNOTSUPP : ret;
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
	int err;

	trim_changed_settings(pool, &arg.settings);
	err = call(pool, KPOOL_IOC_RECONFIGURE, &arg);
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

static int remote_interrupt_run(struct kpool *pool, u64 run)
{
	struct kpool_ioc_interrupt arg = { .size = sizeof(arg), .run = run };

	return call(pool, KPOOL_IOC_INTERRUPT, &arg);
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
	.interrupt_run = remote_interrupt_run,
};
