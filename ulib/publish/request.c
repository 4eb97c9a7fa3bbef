// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Answering one request. Nothing here waits for a task or runs the program's code. */
#include "control.h"

/* 0 for a command that the socket does not take. */
size_t argument_size(u32 command)
{
	switch (command) {
	case KPOOL_IOC_ATTACH:
		return sizeof(struct kpool_ioc_bind);
	case KPOOL_IOC_QUERY:
		return sizeof(struct kpool_ioc_query);
	case KPOOL_IOC_INSPECT:
		return sizeof(struct kpool_ioc_inspect);
	case KPOOL_IOC_RECONFIGURE:
		return sizeof(struct kpool_ioc_reconfigure);
	case KPOOL_IOC_SHUTDOWN:
		return sizeof(struct kpool_ioc_shutdown);
	case KPOOL_IOC_WAIT:
		return sizeof(struct kpool_ioc_wait);
	default:
		return 0;
	}
}

static int attach(struct peer *peer, struct kpool_ioc_bind *arg)
{
	if (arg->flags & ~(KPOOL_BIND_MANAGED | KPOOL_BIND_WATCH))
		return -EINVAL;

	peer->watches = arg->flags & KPOOL_BIND_WATCH;
	arg->may_submit = false;
	return 0;
}

/* A wait only polls: the client repeats it. */
static int carry_out(struct executor *ex, struct peer *peer, struct control_message *message)
{
	switch (message->header.command) {
	case KPOOL_IOC_ATTACH:
		return attach(peer, &message->bind);
	case KPOOL_IOC_QUERY:
		if (message->query.pad)
			return -EINVAL;
		exec_query(ex, &message->query.stats, &message->query.settings);
		return 0;
	case KPOOL_IOC_INSPECT:
		return exec_inspect(ex, message->inspect.what, message->inspect.index,
				    message->records,
				    min_t(u64, message->inspect.records_size, KPOOL_INSPECT_MAX));
	case KPOOL_IOC_RECONFIGURE:
		if (message->reconfigure.pad)
			return -EINVAL;
		return exec_reconfigure(ex, &message->reconfigure.settings, &peer->actor,
					&message->reconfigure.why);
	case KPOOL_IOC_SHUTDOWN:
		if (message->shutdown.flags == KPOOL_SHUTDOWN_DETACH)
			return 0;
		if (message->shutdown.flags & ~KPOOL_SHUTDOWN_NOW)
			return -EINVAL;
		return exec_shutdown(ex, message->shutdown.flags, &peer->actor);
	default:
		if (message->wait.what > KPOOL_WAIT_STARTED ||
		    message->wait.what == KPOOL_WAIT_TASK)
			return -EINVAL;
		return exec_wait(ex, message->wait.what, 0, 0, false);
	}
}

/* Turns the @length bytes of a request in @message into the reply, and returns its length. */
size_t control_answer(struct executor *ex, struct peer *peer, struct control_message *message,
		      size_t length)
{
	struct control_header *header = &message->header;
	size_t size;

	if (length < sizeof(*header))
		header->command = 0;
	size = argument_size(header->command);
	if (!size || length != sizeof(*header) + size || message->size != size) {
		header->result = size ? -EMSGSIZE : -EPERM;
		return sizeof(*header);
	}

	header->result = carry_out(ex, peer, message);
	if (header->command == KPOOL_IOC_INSPECT && header->result > 0)
		length += header->result * record_size(message->inspect.what);
	return length;
}
