// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Checking an operator's request and carrying it out. Nothing here runs a task or a hook. */
#include "executor/core/deadline.h"
#include "executor/observe/records.h"
#include "request.h"

static void local_query(struct target *target, struct kpool_stats *stats,
			struct kpool_values *values)
{
	exec_query(target->ex, stats, values);
}

static int local_inspect(struct target *target, u32 what, u64 index, void *records, size_t size)
{
	return exec_inspect(target->ex, what, index, records, size);
}

static bool local_next_event(struct target *target, u64 after, struct kpool_event *event)
{
	return exec_inspect(target->ex, KPOOL_RECORD_SIZED(KPOOL_RECORD_EVENT, sizeof(*event)),
			    after, event, sizeof(*event)) > 0;
}

static int local_reconfigure(struct target *target, const struct kpool_values *values,
			     const struct kpool_actor *outsider, struct kpool_error *why)
{
	return exec_reconfigure(target->ex, values, outsider, why);
}

static int local_shutdown(struct target *target, unsigned int flags,
			  const struct kpool_actor *outsider)
{
	return exec_shutdown(target->ex, flags, outsider);
}

static int local_interrupt_run(struct target *target, u64 run, const struct kpool_actor *outsider)
{
	return exec_interrupt_run(target->ex, run, outsider);
}

static int local_wait(struct target *target, enum kpool_wait what, s64 deadline)
{
	return exec_wait(target->ex, what, 0, deadline, true);
}

static const struct target_ops local_ops = {
	.query = local_query,
	.inspect = local_inspect,
	.next_event = local_next_event,
	.reconfigure = local_reconfigure,
	.shutdown = local_shutdown,
	.interrupt_run = local_interrupt_run,
	.wait = local_wait,
};

void target_init(struct target *target, struct executor *ex)
{
	target->ops = &local_ops;
	target->ex = ex;
}

/* Whoever holds the connection binds it, once this has agreed. */
static int attach(const struct kpool_ioc_bind *arg)
{
	return arg->flags & ~(KPOOL_BIND_MANAGED | KPOOL_BIND_WATCH) ? -EINVAL : 0;
}

static int query(struct target *target, struct kpool_ioc_query *arg)
{
	if (arg->pad)
		return -EINVAL;

	target->ops->query(target, &arg->stats, &arg->settings);
	return 0;
}

static int inspect(struct target *target, const struct kpool_ioc_inspect *arg, void *records)
{
	if (!record_size(arg->what))
		return -EINVAL;
	if (inspect_room(arg) < record_size(arg->what))
		return -EMSGSIZE;
	return target->ops->inspect(target, arg->what, arg->index, records, inspect_room(arg));
}

static int reconfigure(struct target *target, struct kpool_ioc_reconfigure *arg,
		       const struct kpool_actor *outsider)
{
	memset(&arg->why, 0, sizeof(arg->why));
	if (arg->pad)
		return -EINVAL;
	return target->ops->reconfigure(target, &arg->settings, outsider, &arg->why);
}

static int shut_down(struct target *target, const struct kpool_ioc_shutdown *arg,
		     const struct kpool_actor *outsider)
{
	/* That concerns the sender's own tasks, and an operator has none. */
	if (arg->flags == KPOOL_SHUTDOWN_DETACH)
		return 0;
	if (arg->flags & ~KPOOL_SHUTDOWN_NOW)
		return -EINVAL;
	return target->ops->shutdown(target, arg->flags, outsider);
}

static int interrupt(struct target *target, const struct kpool_ioc_interrupt *arg,
		     const struct kpool_actor *outsider)
{
	return arg->pad ? -EINVAL : target->ops->interrupt_run(target, arg->run, outsider);
}

static int await(struct target *target, struct kpool_ioc_wait *arg)
{
	s64 deadline;
	int err;

	if (arg->what > KPOOL_WAIT_STARTED || arg->what == KPOOL_WAIT_TASK || arg->timeout_ns < 0)
		return -EINVAL;

	deadline = deadline_after(arg->timeout_ns);
	err = target->ops->wait(target, arg->what, deadline);
	arg->timeout_ns = time_until(deadline);
	return err;
}

/* Returns what the ioctl does, and -EPERM for a command that is not an operator's. */
int request_carry_out(struct target *target, const struct pool_request *request)
{
	switch (request->command) {
	case KPOOL_IOC_ATTACH:
		return attach(request->arg);
	case KPOOL_IOC_QUERY:
		return query(target, request->arg);
	case KPOOL_IOC_INSPECT:
		return inspect(target, request->arg, request->records);
	case KPOOL_IOC_RECONFIGURE:
		return reconfigure(target, request->arg, request->outsider);
	case KPOOL_IOC_SHUTDOWN:
		return shut_down(target, request->arg, request->outsider);
	case KPOOL_IOC_INTERRUPT:
		return interrupt(target, request->arg, request->outsider);
	case KPOOL_IOC_WAIT:
		return await(target, request->arg);
	default:
		return -EPERM;
	}
}

/* @from was written by another program, and is on its way to a terminal. */
void copy_reason(struct kpool_error *to, const struct kpool_error *from)
{
	const char *text = from->text;
	size_t i;

	memset(to, 0, sizeof(*to));
	for (i = 0; i < sizeof(to->text) - 1 && text[i]; i++)
		to->text[i] = (char)(text[i] >= ' ' && text[i] <= '~' ? text[i] : '?');
}
