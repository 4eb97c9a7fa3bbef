// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Finding and reaching the pools of other programs and of modules, on either engine. */
#include <dirent.h>

#include "connection.h"
#include "executor/settings/config.h"
#include "offload/remote.h"
#include "publish/socket.h"

#define SYSFS_CLASS "/sys/class/kpool"

/* The module's IDs are plain numbers; a socket's have a dash. */
static bool is_embedded(const char *name)
{
	const char *id = strchr(name, '@');

	return id && strchr(id, '-');
}

/* Returns a descriptor: the device's or, if there is a @connection, its socket. */
static int connect_to(const char *name, struct connection *connection, struct kpool_ioc_bind *arg)
{
	if (snprintf(arg->name, sizeof(arg->name), "%s", name) >= (int)sizeof(arg->name))
		return -ENOENT;
	return connection ? connection_open(connection, name) : module_open(NULL);
}

int kpool_open(const char *name, struct kpool **pool)
{
	static const struct kpool_config defaults = KPOOL_CONFIG_INIT;
	struct kpool_ioc_bind arg = { .size = sizeof(arg), .flags = KPOOL_BIND_MANAGED };
	struct connection *connection = NULL;
	struct host *host;
	int fd, err;

	if (is_embedded(name)) {
		connection = malloc(sizeof(*connection));
		if (!connection)
			return -ENOMEM;
	}
	fd = connect_to(name, connection, &arg);
	err = fd < 0 ? fd : remote_bind(fd, connection, KPOOL_IOC_ATTACH, &arg, &defaults, &host);
	if (err) {
		free(connection);
		return err;
	}

	if (connection) {
		host->pool->creator_pid = connection->creator.pid;
		host->pool->creator_uid = connection->creator.uid;
	}
	err = arg.may_submit ? host_start_service(host, &defaults, NULL) : 0;
	if (err)
		host_free(host);
	else
		*pool = host->pool;
	return err;
}

int kpool_watch(const char *name)
{
	struct kpool_ioc_bind arg = { .size = sizeof(arg), .flags = KPOOL_BIND_WATCH };
	struct connection connection;
	int fd = connect_to(name, is_embedded(name) ? &connection : NULL, &arg);
	int err;

	if (fd < 0)
		return fd;
	err = is_embedded(name) ? connection_call(&connection, KPOOL_IOC_ATTACH, &arg) :
				  device_call(fd, KPOOL_IOC_ATTACH, &arg);
	if (err)
		close_quietly(fd);
	return err ? err : fd;
}

/* One that does not answer is alive all the same. Another user's cannot be told from a dead one. */
static bool socket_is_live(const char *name)
{
	size_t length = strspn(name, NAME_CHARACTERS "@");
	int fd;

	if (!is_embedded(name) || (name[length] && name[length] != SOCKET_USER_MARK) ||
	    length >= KPOOL_NAME_SIZE)
		return false;

	/* A pool's second socket is tried only so that it is removed if it is dead. */
	fd = socket_connect(name);
	if (fd >= 0)
		close_quietly(fd);
	return !name[length] && fd != -ENOENT && fd != -EPERM;
}

static int list_directory(const char *path, bool sockets,
			  int (*visit)(const char *name, void *data), void *data)
{
	const char *prefix = sockets ? SOCKET_PREFIX : "";
	DIR *directory = opendir(path);
	const struct dirent *entry;
	int ret = 0;

	if (!directory)
		return errno == ENOENT ? 0 : -errno;

	while (!ret && (entry = readdir(directory))) {
		const char *name = entry->d_name + strlen(prefix);

		if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0 || name[0] == '.')
			continue;
		if (!sockets || socket_is_live(name))
			ret = visit(name, data);
	}
	closedir(directory);
	return ret;
}

int kpool_list(int (*visit)(const char *name, void *data), void *data)
{
	int ret = list_directory(SYSFS_CLASS, false, visit, data);
	bool chosen;

	return ret ? ret : list_directory(socket_directory(&chosen), true, visit, data);
}
