// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Counts what is asked of glibc's allocator. Preloaded in untimed runs only, as
 * the shared counters are slow. It cannot see into GLib's slices or TBB's pools.
 */
#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>

#include "allocations.h"

static _Atomic uint64_t calls, bytes;

static void count(size_t size)
{
	calls++;
	bytes += size;
}

struct allocations allocations_so_far(void)
{
	return (struct allocations){ calls, bytes };
}

void *malloc(size_t size)
{
	count(size);
	return __libc_malloc(size);
}

void *calloc(size_t members, size_t size)
{
	count(members * size);
	return __libc_calloc(members, size);
}

void *realloc(void *old, size_t size)
{
	count(size);
	return __libc_realloc(old, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
	count(size);
	return __libc_memalign(alignment, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
	*memory = aligned_alloc(alignment, size);
	return *memory ? 0 : ENOMEM;
}
