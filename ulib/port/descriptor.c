// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Moving new descriptors out of the way of the standard streams. */
#include <errno.h>
#include <fcntl.h>
#include <liburing.h>

#include "descriptor.h"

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

/* For a ring that has just been set up. Returns 0, or exits the ring and returns -EMFILE. */
int ring_above_stdio(struct io_uring *ring)
{
	ring->ring_fd = fd_above_stdio(ring->ring_fd);
	ring->enter_ring_fd = ring->ring_fd;
	if (ring->ring_fd >= 0)
		return 0;

	io_uring_queue_exit(ring);
	return -EMFILE;
}
