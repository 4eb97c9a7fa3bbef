// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Moving new descriptors out of the way of the standard streams. */
#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <pthread.h>

#include "descriptor.h"
#include "sanitizer.h"

/*
 * Not a cancellation point. It goes through close(), or ThreadSanitizer would take the next
 * descriptor with this number for the same one, and report a race in the program.
 */
void close_quietly(int fd)
{
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	unobserved(close(fd));
	pthread_setcancelstate(cancel_state, NULL);
}

/* Wraps a call that opens a descriptor, and like it returns one, or -1 with errno set. */
int fd_above_stdio(int fd)
{
	int moved;

	if (fd < 0 || fd >= FIRST_OWN_FD)
		return fd;

	moved = fcntl(fd, F_DUPFD_CLOEXEC, FIRST_OWN_FD);
	close_quietly(fd);
	/* EINVAL here means a limit of 3 or less. */
	if (moved < 0)
		errno = EMFILE;
	return moved;
}

/* As io_uring_queue_init(). A ring's descriptor cannot move, so a low one only holds the place. */
int ring_init_above_stdio(unsigned int entries, struct io_uring *ring)
{
	int err = io_uring_queue_init(entries, ring, 0);
	struct io_uring low;

	if (err || ring->ring_fd >= FIRST_OWN_FD)
		return err;

	low = *ring;
	err = ring_init_above_stdio(entries, ring);
	io_uring_queue_exit(&low);
	return err;
}
