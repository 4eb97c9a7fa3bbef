// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <dirent.h>
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "proc.h"

#define PATH_SIZE 64

char *read_proc_file(int pid, const char *file)
{
	char path[PATH_SIZE], *text = NULL;
	FILE *stream;
	ssize_t length;
	size_t size;
	int err;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	stream = fopen(path, "re");
	if (!stream)
		return NULL;
	/* Up to the first NUL, which these files do not hold. */
	length = getdelim(&text, &size, '\0', stream);
	err = ferror(stream) ? errno : ENODATA;
	fclose(stream);
	if (length <= 0) {
		free(text);
		errno = err;
		return NULL;
	}
	text[length - 1] = '\0';
	return text;
}

char *read_proc(int pid, const char *file, const char *prefix)
{
	char *text = read_proc_file(pid, file), *rest = text, *line, *found = NULL;

	while (!found && (line = strsep(&rest, "\n")))
		if (!strncmp(line, prefix, strlen(prefix)))
			found = must(strdup(line + strlen(prefix)));
	free(text);
	return found;
}

int find_thread(int pid, bool (*matches)(int tid, const void *data), const void *data)
{
	const struct dirent *entry;
	char path[PATH_SIZE];
	DIR *threads;
	int found = 0;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	threads = opendir(path);
	if (!threads)
		return 0;
	while (!found && (entry = readdir(threads))) {
		int tid = (int)strtol(entry->d_name, NULL, 10);

		if (tid && matches(tid, data))
			found = tid;
	}
	closedir(threads);
	return found;
}

bool has_thread(int pid, int tid)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/task/%d", pid, tid);
	return !access(path, F_OK);
}

/* NSpid lists a thread's numbers from our namespace inwards. */
static bool has_inner_tid(int tid, const void *inner_tid)
{
	char *numbers = read_proc(tid, "status", "NSpid:");
	const char *last = numbers ? strrchr(numbers, '\t') : NULL;
	bool same = last && strtol(last, NULL, 10) == *(const int *)inner_tid;

	free(numbers);
	return same;
}

int outer_tid(int pid, int inner_tid)
{
	if (has_thread(pid, inner_tid) && has_inner_tid(inner_tid, &inner_tid))
		return inner_tid;
	return find_thread(pid, has_inner_tid, &inner_tid);
}

/* A mutex begins with the word that its waiters sleep on, and glibc records its owner. */
static int mutex_owner(int pid, unsigned long address)
{
	pthread_mutex_t mutex;
	struct iovec here = { &mutex, sizeof(mutex) };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's */
	struct iovec there = { (void *)address, sizeof(mutex) };

	if (process_vm_readv(pid, &here, 1, &there, 1, 0) != sizeof(mutex) ||
	    !mutex.__data.__lock || mutex.__data.__owner <= 0)
		return 0;
	return outer_tid(pid, mutex.__data.__owner);
}

struct lock_wait read_lock_wait(int pid, int tid)
{
	enum {
		NUMBER,
		ADDRESS,
		OPERATION,
		VALUE,
		TIMEOUT,
		NR_WORDS
	};
	char *text = read_proc_file(tid, "syscall"), *rest = text;
	unsigned long call[NR_WORDS] = {};
	struct lock_wait wait = {};

	for (int i = 0; text && i < NR_WORDS; i++)
		call[i] = strtoul(rest, &rest, 0);
	free(text);
	if (call[NUMBER] != SYS_futex || call[TIMEOUT])
		return wait;

	switch (call[OPERATION] & FUTEX_CMD_MASK & UINT32_MAX) {
	case FUTEX_WAIT:
	case FUTEX_LOCK_PI:
		wait.owner = mutex_owner(pid, call[ADDRESS]);
		/* fall through */
	case FUTEX_WAIT_BITSET:
		wait.untimed = true;
	}
	return wait;
}
