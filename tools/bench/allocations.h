/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef BENCH_ALLOCATIONS_H
#define BENCH_ALLOCATIONS_H

#include <stddef.h>
#include <stdint.h>

struct allocations {
	uint64_t calls;
	uint64_t bytes;
};

/* Exists only while allocations.so is preloaded. */
struct allocations allocations_so_far(void);

/* glibc exports its allocator under these names too, but declares them nowhere. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t members, size_t size);
void *__libc_realloc(void *old, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

#endif
