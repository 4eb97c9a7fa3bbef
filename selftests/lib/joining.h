/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Scheduler events without the library. */
#ifndef SELFTESTS_JOINING_H
#define SELFTESTS_JOINING_H

#include <linux/kpool.h>
#include <linux/kpool_sched.h>

/* The descriptor of a published pool that has no executor. */
int publish_shell(void);
/* Both return 0 or a negative errno. */
int join(int fd, const void *pool, const void *thread, const void *bell);
int leave(int fd);

#endif
