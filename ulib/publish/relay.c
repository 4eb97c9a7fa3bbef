// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Publishing through the module, which relays operators' requests. See kpool_publish.h. */
#include <poll.h>
#include <sys/ioctl.h>

#include "executor/observe/records.h"
#include "executor/settings/config.h"
#include "publisher.h"
#include "socket.h"

/* A busy pool reports this often unasked, so that there are figures if its program stops. */
#define REPORT_INTERVAL_NS (250 * NSEC_PER_MSEC)
#define RETRY_PAUSE_MS 100

/* Only the control thread uses what follows the publisher, once it runs. */
struct relay {
	struct publisher publisher;
	u64 last_event; /* that the module has */
	u64 accepted; /* at the last report */
	bool busy;
	struct kpool_ioc_report report;
	struct kpool_event events[KPOOL_EVENTS_KEPT];
	struct packet packet;
};

static struct relay *relay_of(struct publisher *publisher)
{
	return container_of(publisher, struct relay, publisher);
}

/* Adds the pool's figures and new events to the report. */
static void take_stock(struct relay *relay)
{
	struct target *target = &relay->publisher.target;
	struct kpool_ioc_report *report = &relay->report;
	u64 after = relay->last_event;
	struct kpool_info info;

	report->size = sizeof(*report);
	exec_query(target->ex, &report->stats, &report->settings);
	exec_inspect(target->ex, KPOOL_RECORD_SIZED(KPOOL_RECORD_INFO, sizeof(info)), 0, &info,
		     sizeof(info));
	report->intended = info.intended;

	report->events = to_u64(relay->events);
	while (report->nr_events < ARRAY_SIZE(relay->events) &&
	       target->ops->next_event(target, after, &relay->events[report->nr_events]))
		after = relay->events[report->nr_events++].number;
}

static void answer(struct relay *relay, const struct kpool_ioc_fetch *fetched)
{
	struct kpool_ioc_report *report = &relay->report;
	struct packet *packet = &relay->packet;

	packet->header.command = fetched->command;
	report->serial = fetched->serial;
	report->result = packet_carry_out(&relay->publisher.target, &fetched->actor, packet);
	if (fetched->command == KPOOL_IOC_RECONFIGURE)
		report->why = packet->reconfigure.why;
	if (fetched->command == KPOOL_IOC_INSPECT && report->result > 0) {
		report->records = to_u64(packet->records);
		report->records_size = report->result * record_size(packet->inspect.what);
	}
}

/* A pool that has had no task since the last report, and has none now, may rest. */
static void judge_activity(struct relay *relay)
{
	const struct kpool_stats *stats = &relay->report.stats;

	relay->busy = stats->accepted != relay->accepted ||
		      stats->accepted != stats->ended + stats->delayed;
	relay->accepted = stats->accepted;
	WRITE_ONCE(relay->publisher.resting, !relay->busy);
}

static bool serve(struct publisher *publisher, bool may_sleep)
{
	struct relay *relay = relay_of(publisher);
	struct kpool_ioc_report *report = &relay->report;
	struct kpool_ioc_fetch fetched = {
		.size = sizeof(fetched),
		.argument = to_u64(relay->packet.argument),
	};
	int err;

	if (may_sleep)
		fetched.timeout_ns = relay->busy ? REPORT_INTERVAL_NS : KPOOL_FOREVER;
	err = device_call(publisher->module_fd, KPOOL_IOC_FETCH, &fetched);
	if (err && err != -EINTR)
		return false;

	memset(report, 0, sizeof(*report));
	if (fetched.serial)
		answer(relay, &fetched);
	take_stock(relay);
	judge_activity(relay);
	if (device_call(publisher->module_fd, KPOOL_IOC_REPORT, report))
		poll(NULL, 0, RETRY_PAUSE_MS);
	else if (report->nr_events)
		relay->last_event = relay->events[report->nr_events - 1].number;
	/* One report may not have held all the events. */
	if (relay->last_event < report->stats.events)
		publisher->ops->wake(publisher);
	return true;
}

static void wake(struct publisher *publisher)
{
	device_call(publisher->module_fd, KPOOL_IOC_WAKE, NULL);
}

/* The module refuses the child of a fork. */
static void withdraw(struct publisher *publisher)
{
	device_call(publisher->module_fd, KPOOL_IOC_WITHDRAW, NULL);
}

static void relay_free(struct publisher *publisher)
{
	close_quietly(publisher->module_fd);
	free(relay_of(publisher));
}

static const struct publisher_ops relay_ops = {
	.serve = serve,
	.wake = wake,
	.withdraw = withdraw,
	.free = relay_free,
};

/* Returns the pool's descriptor. */
static int publish(struct relay *relay, struct local_pool *local, struct kpool_error *why)
{
	struct kpool_ioc_publish arg = {
		.size = sizeof(arg),
		.report = to_u64(&relay->report),
		.rules = local->exec.rules,
	};
	int device = module_open(why), fd;

	if (device < 0)
		return device;

	memcpy(arg.name, local->pool.name, sizeof(arg.name));
	take_stock(relay);
	fd = fd_above_stdio(ioctl(device, KPOOL_IOC_PUBLISH, &arg));
	if (fd < 0)
		fd = module_explain(-errno, &arg.why, why);
	else
		memcpy(local->pool.name, arg.name, sizeof(arg.name));
	close_quietly(device);
	return fd;
}

int relay_open(struct local_pool *local, struct publisher **result, struct kpool_error *why)
{
	struct relay *relay = calloc(1, sizeof(*relay));
	int fd;

	if (!relay)
		return explain(why, -ENOMEM, "out of memory");

	relay->publisher.ops = &relay_ops;
	target_init(&relay->publisher.target, &local->exec);
	relay->busy = true;
	fd = publish(relay, local, why);
	if (fd < 0) {
		free(relay);
		return fd;
	}

	relay->publisher.module_fd = fd;
	local->exec.stats.engine = KPOOL_ENGINE_KERNEL;
	*result = &relay->publisher;
	return 0;
}
