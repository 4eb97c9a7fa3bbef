// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Connecting to an executor that is elsewhere, and serving the connection. */
#include <poll.h>

#include "executor/settings/config.h"
#include "operator/connection.h"
#include "remote.h"

static bool serve(struct host *host)
{
	struct remote_pool *remote = remote_of(host, host);
	struct pollfd sources[] = {
		{ .fd = remote->fd, .events = POLLIN },
		{ .fd = remote->has_ring ? remote->ring.ring_fd : -1, .events = POLLIN },
	};

	if (pool_serve(host->pool, ALL_CHORES) || poll(sources, ARRAY_SIZE(sources), -1) < 0)
		return true;
	return !(sources[0].revents & (POLLHUP | POLLNVAL));
}

static void request_shutdown(struct host *host, unsigned int flags)
{
	struct kpool_ioc_shutdown arg = { sizeof(arg), flags };

	device_call(remote_of(host, host)->fd, KPOOL_IOC_SHUTDOWN, &arg);
}

static void disconnect(struct host *host)
{
	struct remote_pool *remote = remote_of(host, host);

	if (remote->has_ring)
		io_uring_queue_exit(&remote->ring);
	close_quietly(remote->fd);
}

/* A submitter may still be in the ring, though the done of its task has come this far. */
static void release(struct host *host)
{
	struct remote_pool *remote = remote_of(host, host);

	mutex_lock(&remote->lock);
	mutex_unlock(&remote->lock);
}

static void destroy(struct host *host)
{
	free(remote_of(host, host)->connection);
}

static const struct host_ops host_ops = {
	.serve = serve,
	.request_shutdown = request_shutdown,
	.disconnect = disconnect,
	.destroy = destroy,
	.release = release,
};

int remote_bind(int fd, struct connection *connection, unsigned long command,
		struct kpool_ioc_bind *arg, const struct kpool_config *config, struct host **host)
{
	struct remote_pool *remote = calloc(1, sizeof(*remote));
	int err = -ENOMEM;

	if (remote)
		err = connection ? connection_call(connection, command, arg) :
				   device_call(fd, command, arg);
	if (err) {
		free(remote);
		close_quietly(fd);
		return err;
	}

	pool_init(&remote->pool, config, &remote_engine);
	memcpy(remote->pool.name, arg->name, sizeof(arg->name));
	if (command == KPOOL_IOC_CREATE)
		remote->pool.kind = POOL_OFFLOADED;
	else
		remote->pool.kind = arg->may_submit ? POOL_SHARED : POOL_OPERATED;
	remote->fd = fd;
	remote->connection = connection;
	mutex_init(&remote->lock);
	spin_init(&remote->duties_lock);
	INIT_LIST_HEAD(&remote->duties);
	if (arg->may_submit)
		ring_open(remote);
	host_init(&remote->host, &remote->pool, &host_ops);
	*host = &remote->host;
	return 0;
}

/* An older module refuses a setting that it does not know, so new ones go only if they are set. */
static u64 fields_to_send(const struct kpool_config *config)
{
	static const struct kpool_config defaults = KPOOL_CONFIG_INIT;
	u64 fields = config_fields(CONFIG_FIRST_SIZE);
	unsigned int key;

	for (key = 0; key < KPOOL_NR_KEYS; key++) {
		if (config_get(config, key) != config_get(&defaults, key))
			fields |= 1ULL << key;
	}
	return fields;
}

int kernel_create(int fd, const struct pool_plan *plan, struct host **host, struct kpool_error *why)
{
	const struct kpool_config *config = &plan->config;
	struct kpool_ioc_bind arg = {
		.size = sizeof(arg),
		.flags = KPOOL_BIND_MANAGED,
		.workers = config->workers,
		.nice = config->nice,
		.cpus_size = config->cpus ? min_t(size_t, config->cpus_size, UINT_MAX) : 0,
		.cpus = to_u64(config->cpus),
		.rules = to_u64(&plan->rules),
	};
	int err;

	if (plan->announces & ANNOUNCE_STATES)
		arg.flags |= KPOOL_BIND_STATES;
	if (plan->announces & ANNOUNCE_BIT(KPOOL_ANNOUNCE_EVENTS))
		arg.flags |= KPOOL_BIND_EVENTS;
	snprintf(arg.name, sizeof(arg.name), "%s", config->name ? config->name : "");
	config_to_values(config, fields_to_send(config), &arg.settings);

	err = remote_bind(fd, NULL, KPOOL_IOC_CREATE, &arg, config, host);
	return err ? module_explain(err, &arg.why, why) : 0;
}
