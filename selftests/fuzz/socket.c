// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * libFuzzer's target for the control socket: a series of requests to one named
 * pool. Each is a command byte, a length, and the start of its argument.
 */
#include <assert.h>

#include "publish/socket.h"

static void ignore_arm(struct executor *ex, s64 when)
{
}

static void ignore_notify(struct executor *ex)
{
}

static const struct executor_ops no_host = { .arm = ignore_arm, .notify = ignore_notify };

/* With the top bit of @command clear, the sizes are made to fit, so that the request is heard. */
static void ask(struct target *target, struct peer *peer, u8 command, const u8 *data, size_t length)
{
	struct packet *packet = calloc(1, sizeof(*packet));

	packet->header.command = _IO(KPOOL_IOC_MAGIC, command & 0xf);
	if (command & 0x80) {
		memcpy(packet, data, length);
	} else {
		memcpy(packet->argument + sizeof(packet->size), data, length);
		packet->size = argument_sizes(packet->header.command).known + (command & 0x70);
		length = sizeof(packet->header) + packet->size;
	}
	assert(packet_answer(target, peer, packet, length) <= sizeof(*packet));
	free(packet);
}

/* Whatever was asked, the settings are ones that a pool can have, and the lock has held. */
static void check(struct executor *ex)
{
	struct kpool_event event = {};
	struct kpool_stats stats;
	char text[256];

	exec_query(ex, &stats, NULL);
	assert(stats.max_size && stats.core_size <= stats.max_size);
	assert(ex->config.reject == KPOOL_REJECT_ABORT);
	assert(!kpool_config_check(&ex->config, NULL));
	while (exec_inspect(ex, KPOOL_RECORD_EVENT, event.number, &event, sizeof(event)))
		assert(kpool_event_format(&event, text, sizeof(text)) < (int)sizeof(text));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	struct peer peer = { .actor.outside = true };
	struct executor ex = {};
	struct pool_plan plan;
	struct target target;

	config.name = "fuzz";
	config.core_size = 2;
	config.max_size = 2;
	if (config_prepare(&plan, &config, NULL) || exec_init(&ex, &plan, config.name, &no_host))
		abort();
	target_init(&target, &ex);
	while (size >= 2) {
		size_t length = min_t(size_t, data[1], size - 2);

		ask(&target, &peer, data[0], data + 2, length);
		data += 2 + length;
		size -= 2 + length;
	}
	check(&ex);
	exec_destroy(&ex);
	return 0;
}
