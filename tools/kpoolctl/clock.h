/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef KPOOLCTL_CLOCK_H
#define KPOOLCTL_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NSEC_PER_MSEC 1000000LL
#define NSEC_PER_SEC 1000000000LL

static inline void sleep_ns(int64_t ns)
{
	nanosleep(&(struct timespec){ ns / NSEC_PER_SEC, ns % NSEC_PER_SEC }, NULL);
}

#endif
