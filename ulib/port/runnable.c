// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Whether a worker sleeps, for a pool without scheduler events. Only procfs knows, and its
 * file is opened for each look, since a descriptor for each worker would starve the program.
 * The worker's CPU clock is far cheaper to read, and settles most looks.
 */
#include <fcntl.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "port.h"

static s64 cpu_time(struct port_thread *thread)
{
	struct timespec used = {};

	clock_gettime(thread->cpu_clock, &used);
	return used.tv_sec * NSEC_PER_SEC + used.tv_nsec;
}

/* False without procfs, or a descriptor to spare. The caller holds a lock: no cancellation. */
static bool procfs_says_asleep(pid_t tid)
{
	const char *name_end;
	int fd, cancel_state;
	ssize_t length = 0;
	char text[64];

	snprintf(text, sizeof(text), "/proc/self/task/%d/stat", tid);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	fd = open(text, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		length = read(fd, text, sizeof(text) - 1);
		close(fd);
	}
	pthread_setcancelstate(cancel_state, NULL);

	/* "TID (NAME) STATE ...", where only the name can hold a parenthesis. */
	text[max_t(ssize_t, length, 0)] = '\0';
	name_end = strrchr(text, ')');
	return name_end && (name_end[2] == 'S' || name_end[2] == 'D');
}

/* With @often, one that was seen asleep counts as asleep until it has had a CPU again. */
bool thread_runnable(struct port_thread *thread, bool often)
{
	s64 used = cpu_time(thread);

	if (often && used && used == thread->asleep_at)
		return false;
	if (cpu_time(thread) != used || !procfs_says_asleep(thread->tid))
		return true;

	thread->asleep_at = used;
	return false;
}
