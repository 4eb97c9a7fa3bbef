// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "events.h"
#include "proc.h"

const char *thread_status(pid_t tid, const char *key)
{
	static _Thread_local char text[8192];
	char path[64], heading[64], *value;
	ssize_t size;
	int fd;

	snprintf(path, sizeof(path), "/proc/self/task/%d/status", tid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return "";
	size = read(fd, text + 1, sizeof(text) - 2);
	close(fd);
	if (size <= 0)
		return "";
	text[0] = '\n';
	text[size + 1] = '\0';

	snprintf(heading, sizeof(heading), "\n%s:\t", key);
	value = strstr(text, heading);
	if (!value)
		die("%s has no %s", path, key);
	value += strlen(heading);
	*strchrnul(value, '\n') = '\0';
	return value;
}

bool thread_sleeps(pid_t tid)
{
	return *thread_status(tid, "State") == 'S';
}

bool thread_exists(pid_t tid)
{
	return *thread_status(tid, "State");
}

int for_pool_threads(void (*visit)(pid_t tid, void *arg), void *arg)
{
	DIR *dir = opendir("/proc/self/task");
	struct dirent *entry;
	int count = 0;

	if (!dir)
		die("cannot list the threads: %m");
	while ((entry = readdir(dir))) {
		pid_t tid = strtol(entry->d_name, NULL, 10);

		if (!tid || strncmp(thread_status(tid, "Name"), "kpool", 5) != 0)
			continue;
		if (visit)
			visit(tid, arg);
		count++;
	}
	closedir(dir);
	return count;
}

int pool_threads(void)
{
	return for_pool_threads(NULL, NULL);
}

uint64_t open_descriptors(void)
{
	uint64_t set = 0;

	for (int fd = 0; fd < 64; fd++)
		if (fcntl(fd, F_GETFD) >= 0)
			set |= 1ULL << fd;
	return set;
}
