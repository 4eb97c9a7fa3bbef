/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Arithmetic on times, which are never negative and stop at KPOOL_FOREVER. */
#ifndef KPOOL_CORE_DEADLINE_H
#define KPOOL_CORE_DEADLINE_H

#include "port.h"

static inline s64 time_add(s64 a, s64 b)
{
	return a > KPOOL_FOREVER - b ? KPOOL_FOREVER : a + b;
}

/* Reads no clock for the two commonest timeouts; 0 is always in the past. */
static inline s64 deadline_after(s64 timeout)
{
	if (!timeout || timeout == KPOOL_FOREVER)
		return timeout;
	return time_add(clock_now(), timeout);
}

static inline s64 time_until(s64 deadline)
{
	if (!deadline || deadline == KPOOL_FOREVER)
		return deadline;
	return max_t(s64, deadline - clock_now(), 0);
}

/* When a timeout that began at @since expires, where a timeout of 0 is off. */
static inline s64 time_limit(s64 since, s64 timeout)
{
	return timeout ? time_add(since, timeout) : KPOOL_FOREVER;
}

#endif
