// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a worker is doing, as far as a process can tell without reading its own symbols. */
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "port.h"

void describe_function(const void *function, struct kpool_worker *view)
{
	view->function = (uintptr_t)function;
}

/* The caller may hold a lock, so it must not be cancelled here. */
void describe_sleep(struct kpool_worker *view)
{
	int fd, cancel_state;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/wchan", view->tid);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		/* The kernel says "0" of a thread that runs, and to a reader who may not know. */
		if (read(fd, view->sleeps_in, sizeof(view->sleeps_in) - 1) == 1)
			view->sleeps_in[0] = '\0';
		close(fd);
	}
	pthread_setcancelstate(cancel_state, NULL);
}
