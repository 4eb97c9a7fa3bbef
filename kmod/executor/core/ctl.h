/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * ctl packs the run state into its top 3 bits and the worker count into the low
 * 29, so that one read gives a pair that was true together. The state is stored
 * less one: RUNNING is -1 and TERMINATED is 3, and the order of states is the
 * signed order of ctl.
 */
#ifndef KPOOL_CORE_CTL_H
#define KPOOL_CORE_CTL_H

#include "port.h"

#define CTL_COUNT_BITS 29
#define CTL_COUNT_MASK ((1U << CTL_COUNT_BITS) - 1)

static inline int ctl_pack(enum kpool_state state, unsigned int count)
{
	return (int)(((unsigned int)state - 1) << CTL_COUNT_BITS | count);
}

static inline enum kpool_state ctl_state(int ctl)
{
	return (enum kpool_state)((ctl >> CTL_COUNT_BITS) + 1);
}

static inline unsigned int ctl_count(int ctl)
{
	return ctl & CTL_COUNT_MASK;
}

#endif
