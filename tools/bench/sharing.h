/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Comes before each source of the library that sharing.c counts in. */
#ifndef BENCH_SHARING_H
#define BENCH_SHARING_H

#include <stdint.h>

void count_lock(void);
void count_store(uintptr_t address);

/* The port takes a lock by changing an int from 0 to 1. */
#define __sync_val_compare_and_swap(word, old, new)                              \
	({                                                                       \
		__auto_type found = __sync_val_compare_and_swap(word, old, new); \
		if (sizeof(found) == sizeof(int) && !found && (new) == 1)        \
			count_lock();                                            \
		found;                                                           \
	})

#endif
