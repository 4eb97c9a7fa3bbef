// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Time, and the one way in which the port waits for it. */
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "port.h"

s64 clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/* Returns -ETIMEDOUT, or 0 for any other reason to look at @word again. */
int futex_wait(int *word, int value, s64 deadline)
{
	/* The system call's own layout, whatever the size of this program's time_t. */
	struct {
		long seconds, nanoseconds;
	} until = { (long)min_t(s64, deadline / NSEC_PER_SEC, LONG_MAX), deadline % NSEC_PER_SEC };

	if (!syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, value,
		     deadline == KPOOL_FOREVER ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY))
		return 0;
	return errno == ETIMEDOUT ? -ETIMEDOUT : 0;
}

void futex_wake(int *word, int count)
{
	syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count, NULL, NULL, 0);
}
