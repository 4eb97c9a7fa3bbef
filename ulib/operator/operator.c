// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Finding and reaching the pools of other programs and of modules, on either engine. */
#include <dirent.h>
#include <sys/socket.h>

#include "publish/control.h"
#include "executor/settings/config.h"
#include "offload/remote.h"

#define SYSFS_CLASS "/sys/class/kpool"

/* The module's IDs are plain numbers; a socket's have a dash. */
static bool is_embedded(const char *name)
{
	const char *id = strchr(name, '@');

	return id && strchr(id, '-');
}

static int connect_to(const char *name, struct kpool_ioc_bind *arg)
{
	if (snprintf(arg->name, sizeof(arg->name), "%s", name) >= (int)sizeof(arg->name))
		return -ENOENT;
	return is_embedded(name) ? socket_connect(name) : kernel_open_device();
}

static void note_creator(struct kpool *pool, int fd)
{
	socklen_t size = sizeof(struct ucred);
	struct ucred cred = {};

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &cred, &size);
	pool->creator_pid = cred.pid;
	pool->creator_uid = cred.uid;
}

int kpool_open(const char *name, struct kpool **pool)
{
	static const struct kpool_config defaults = KPOOL_CONFIG_INIT;
	struct kpool_ioc_bind arg = { .size = sizeof(arg), .flags = KPOOL_BIND_MANAGED };
	int fd = connect_to(name, &arg);
	struct host *host;
	int err;

	if (fd < 0)
		return fd;
	err = remote_bind(fd, is_embedded(name), KPOOL_IOC_ATTACH, &arg, &defaults, &host);
	if (err)
		return err;

	if (is_embedded(name))
		note_creator(host->pool, fd);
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
	int fd = connect_to(name, &arg);
	int err;

	if (fd < 0)
		return fd;
	err = (is_embedded(name) ? socket_call : device_call)(fd, KPOOL_IOC_ATTACH, &arg);
	if (err)
		close_quietly(fd);
	return err ? err : fd;
}

/* One that does not answer is alive all the same. Another user's cannot be told from a dead one. */
static bool socket_is_live(const char *name)
{
	int fd;

	if (!is_embedded(name) || name[strspn(name, NAME_CHARACTERS "@")] ||
	    strlen(name) >= KPOOL_NAME_SIZE)
		return false;

	fd = socket_connect(name);
	if (fd >= 0)
		close_quietly(fd);
	return fd != -ENOENT && fd != -EPERM;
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
