// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <dirent.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "client.h"
#include "pools.h"
#include "reporter.h"

struct kpool_ioc_publish reporter_prepare(struct reporter *reporter)
{
	struct kpool_ioc_publish arg = { .size = sizeof(arg), .name = "told" };
	struct kpool_config config = sized(1, 4, 8);

	*reporter = (struct reporter){ .fd = -1, .report.size = sizeof(reporter->report) };
	for (int key = 0; key < KPOOL_NR_KEYS; key++)
		set_value(&reporter->report.settings, key, kpool_config_get(&config, key));
	reporter->report.intended = reporter->report.settings;
	for (int key = 0; key < ARRAY_SIZE(arg.rules.most); key++)
		arg.rules.most[key] = KPOOL_FOREVER;
	arg.report = ADDRESS(&reporter->report);
	return arg;
}

int reporter_publish(struct reporter *reporter, void *arg)
{
	int device = open("/dev/kpool", O_RDWR | O_CLOEXEC), err;

	MUST(device);
	reporter->fd = ioctl(device, KPOOL_IOC_PUBLISH, arg);
	err = reporter->fd < 0 ? -errno : 0;
	close(device);
	memcpy(reporter->pool, ((struct kpool_ioc_publish *)arg)->name, sizeof(reporter->pool));
	return err;
}

int reporter_fetch(struct reporter *reporter, int64_t timeout_ns)
{
	reporter->order = (struct kpool_ioc_fetch){
		.size = sizeof(reporter->order),
		.timeout_ns = timeout_ns,
		.argument = ADDRESS(reporter->bytes),
	};
	return ioctl(reporter->fd, KPOOL_IOC_FETCH, &reporter->order) ? -errno : 0;
}

int reporter_report(struct reporter *reporter, int result)
{
	reporter->report.serial = reporter->order.serial;
	reporter->report.result = result;
	return ioctl(reporter->fd, KPOOL_IOC_REPORT, &reporter->report) ? -errno : 0;
}

void reporter_start(struct reporter *reporter)
{
	struct kpool_ioc_publish arg = reporter_prepare(reporter);
	int err = reporter_publish(reporter, &arg);

	if (err)
		die("cannot publish: %s %s", strerror(-err), arg.why.text);
}

int read_every_file(const char *pool)
{
	char path[160], text[4096];
	struct dirent *entry;
	DIR *directory;
	int count = 0;

	snprintf(path, sizeof(path), "/sys/class/kpool/%s", pool);
	directory = opendir(path);
	while (directory && (entry = readdir(directory))) {
		int fd = entry->d_type == DT_REG && strcmp(entry->d_name, "uevent") != 0 ?
				 openat(dirfd(directory), entry->d_name, O_RDONLY) :
				 -1;

		if (fd < 0)
			continue;
		count += read(fd, text, sizeof(text)) > 0;
		close(fd);
	}
	if (directory)
		closedir(directory);
	return count;
}
