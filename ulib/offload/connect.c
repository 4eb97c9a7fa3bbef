// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Connecting to an executor that is elsewhere, and serving the connection. */
#include <sys/epoll.h>

#include "executor/settings/config.h"
#include "operator/connection.h"
#include "remote.h"

static bool serve(struct host *host)
{
	struct epoll_event event;

	if (pool_serve(host->pool, ALL_CHORES))
		return true;
	if (epoll_wait(remote_of(host, host)->epoll_fd, &event, 1, -1) < 0)
		return errno == EINTR;
	return !(event.events & EPOLLHUP);
}

static void request_shutdown(struct host *host, unsigned int flags)
{
	struct kpool_ioc_shutdown arg = { sizeof(arg), flags };

	device_call(remote_of(host, host)->fd, KPOOL_IOC_SHUTDOWN, &arg);
}

static void disconnect(struct host *host)
{
	struct remote_pool *remote = remote_of(host, host);

	if (remote->epoll_fd >= 0)
		close_quietly(remote->epoll_fd);
	close_quietly(remote->fd);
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
};

/* Not poll(), which fails once the program lowers its limit on descriptors to 0. */
static int watch_device(struct remote_pool *remote, int fd)
{
	struct epoll_event readable = { .events = EPOLLIN };
	int err;

	remote->epoll_fd = fd_above_stdio(epoll_create1(EPOLL_CLOEXEC));
	if (remote->epoll_fd < 0)
		return -errno;
	err = epoll_ctl(remote->epoll_fd, EPOLL_CTL_ADD, fd, &readable) ? -errno : 0;
	if (err)
		close_quietly(remote->epoll_fd);
	return err;
}

int remote_bind(int fd, struct connection *connection, unsigned long command,
		struct kpool_ioc_bind *arg, const struct kpool_config *config, struct host **host)
{
	struct remote_pool *remote = calloc(1, sizeof(*remote));
	int err = -ENOMEM;

	if (remote)
		err = connection ? connection_call(connection, command, arg) :
				   device_call(fd, command, arg);
	if (!err) {
		remote->epoll_fd = -1;
		err = arg->may_submit ? watch_device(remote, fd) : 0;
	}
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
	mutex_init(&remote->tasks_lock);
	INIT_LIST_HEAD(&remote->runs);
	host_init(&remote->host, &remote->pool, &host_ops);
	*host = &remote->host;
	return 0;
}

int offload_create(int fd, const struct pool_plan *plan, struct host **host,
		   struct kpool_error *why)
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
	config_to_values(config, KPOOL_ALL_FIELDS, &arg.settings);
	trim_first_settings(&arg.settings);

	err = remote_bind(fd, NULL, KPOOL_IOC_CREATE, &arg, config, host);
	return err ? module_explain(err, &arg.why, why) : 0;
}
