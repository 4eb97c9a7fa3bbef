// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Answering one request, from a socket or from the module. Nothing here waits for a task. */
#include "executor/observe/records.h"
#include "socket.h"

/* Makes the argument whole, as copy_struct_from_user() would. */
static int complete_argument(struct packet *packet)
{
	struct argument_sizes sizes = argument_sizes(packet->header.command);
	int common = argument_common_size(sizes, packet->size);
	u32 i;

	if (!sizes.known)
		return -EPERM;
	if (common < 0)
		return common;

	for (i = common; i < packet->size; i++) {
		if (packet->argument[i])
			return -E2BIG;
	}
	memset(packet->argument + common, 0, sizes.known - common);
	return 0;
}

/* Returns the command's result. Its output is in the packet's argument and records. */
int packet_carry_out(struct target *target, const struct kpool_actor *actor, struct packet *packet)
{
	struct pool_request request = {
		.command = packet->header.command,
		.arg = packet->argument,
		.outsider = actor,
		.records = packet->records,
	};
	int err = complete_argument(packet);

	if (err)
		return err;
	/* A wait only looks: the asker repeats it. */
	if (request.command == KPOOL_IOC_WAIT)
		packet->wait.timeout_ns = min_t(s64, packet->wait.timeout_ns, 0);
	return request_carry_out(target, &request);
}

/* Returns the version that both ends speak. */
static int attach(struct peer *peer, struct kpool_ioc_bind *arg, int version)
{
	if ((arg->flags & KPOOL_BIND_WATCH) && !peer->may_watch)
		return -EUSERS;

	peer->watches = arg->flags & KPOOL_BIND_WATCH;
	arg->may_submit = false;
	return clamp_t(int, version, 0, SOCKET_VERSION);
}

/* Version 0 reads no setting at all of a pool that has a choice which it does not know. */
static void hide_new_choices(struct kpool_values *settings)
{
	if (settings->value[KPOOL_KEY_GROWTH] > KPOOL_GROW_ON_BLOCK)
		settings->value[KPOOL_KEY_GROWTH] = KPOOL_GROW_ON_BLOCK;
}

/* Turns the @length bytes of a request in @packet into the reply, and returns its length. */
size_t packet_answer(struct target *target, struct peer *peer, struct packet *packet, size_t length)
{
	struct packet_header *header = &packet->header;
	size_t extra = 0;
	int version;

	if (length < sizeof(*header))
		*header = (struct packet_header){};
	version = header->version;
	if (length < sizeof(*header) + sizeof(packet->size) ||
	    length - sizeof(*header) != packet->size) {
		header->result = argument_sizes(header->command).known ? -EMSGSIZE : -EPERM;
		return sizeof(*header);
	}

	header->result = packet_carry_out(target, &peer->actor, packet);
	if (header->result < 0)
		return length;

	if (header->command == KPOOL_IOC_ATTACH)
		header->result = attach(peer, &packet->bind, version);
	else if (header->command == KPOOL_IOC_QUERY && !version)
		hide_new_choices(&packet->query.settings);
	else if (header->command == KPOOL_IOC_INSPECT)
		extra = header->result * record_size(packet->inspect.what);
	memmove((char *)packet + length, packet->records, extra);
	return length + extra;
}
