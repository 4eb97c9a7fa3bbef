/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The library keeps no descriptor below 3. A daemon may start with those closed and
 * redirect them later, which would take ours away. So each new one passes through here.
 */
#ifndef KPOOL_PORT_DESCRIPTOR_H
#define KPOOL_PORT_DESCRIPTOR_H

#include <unistd.h>

#define FIRST_OWN_FD (STDERR_FILENO + 1)

struct io_uring;

void close_quietly(int fd);
int fd_above_stdio(int fd);
int ring_init_above_stdio(unsigned int entries, struct io_uring *ring);

#endif
