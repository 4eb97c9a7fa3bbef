// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "joining.h"
#include "machine.h"

int publish_shell(void)
{
	struct kpool_ioc_report report = { .size = sizeof(report) };
	struct kpool_ioc_publish arg = {
		.size = sizeof(arg),
		.report = (uintptr_t)&report,
		.name = "shell",
	};
	int device, fd;

	MUST(device = open("/dev/kpool", O_RDWR | O_CLOEXEC));
	MUST(fd = ioctl(device, KPOOL_IOC_PUBLISH, &arg));
	close(device);
	return fd;
}

int join(int fd, const void *pool, const void *thread, const void *bell)
{
	struct kpool_ioc_join arg = {
		.size = sizeof(arg),
		.pool = (uintptr_t)pool,
		.thread = (uintptr_t)thread,
		.bell = (uintptr_t)bell,
	};

	return ioctl(fd, KPOOL_IOC_JOIN, &arg) ? -errno : 0;
}

int leave(int fd)
{
	return ioctl(fd, KPOOL_IOC_LEAVE, 0) ? -errno : 0;
}
