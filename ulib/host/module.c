// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Reaching the module, and putting its refusals into words. */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "executor/settings/config.h"
#include "host.h"

/* Returns a descriptor of /dev/kpool. */
int module_open(struct kpool_error *why)
{
	int fd = fd_above_stdio(open("/dev/kpool", O_RDWR | O_CLOEXEC));
	const char *cure = "";
	int err = errno;

	if (fd >= 0)
		return fd;
	if (err == ENOENT || err == ENODEV || err == ENXIO)
		cure = "; load the kpool module";
	else if (err == EACCES)
		cure = "; join the group kpool";
	return explain(why, -err, "cannot open /dev/kpool: %s%s", strerror(err), cure);
}

/* As ioctl(), but returns a negative errno. */
int device_call(int fd, unsigned long command, void *arg)
{
	int ret = ioctl(fd, command, arg);

	return ret < 0 ? -errno : ret;
}

/* The module has refused a pool with @err, and perhaps a @reason. Returns the error to give. */
int module_explain(int err, const struct kpool_error *reason, struct kpool_error *why)
{
	if (err == -ENOTTY || err == -E2BIG || err == -EMSGSIZE)
		return explain(
			why, -EPROTONOSUPPORT,
			"the loaded kpool module is too old for this library; load a newer one");
	return explain(why, err, "%s", reason->text[0] ? reason->text : strerror(-err));
}
