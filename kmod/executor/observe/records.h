/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * How records cross from one version to another. Each grows only at its end, and its
 * reader says which size it wants: "what" is a KPOOL_RECORD_SIZED(), or a bare kind.
 */
#ifndef KPOOL_OBSERVE_RECORDS_H
#define KPOOL_OBSERVE_RECORDS_H

#include "port.h"

/* Both are members of the device's and the socket's messages. */
_Static_assert(sizeof(struct kpool_stats) == 320, "a new figure takes its place from the reserve");
_Static_assert(sizeof(struct kpool_event) == 128, "a new member takes its place from the reserve");

static inline enum kpool_record record_kind(u32 what)
{
	return what & 0xffff;
}

/* The bytes in each record, or 0 if there can be no such record. */
static inline size_t record_size(u32 what)
{
	static const u16 first_sizes[] = {
		[KPOOL_RECORD_INFO] = 808,  [KPOOL_RECORD_LABEL] = 4704, [KPOOL_RECORD_WORKER] = 80,
		[KPOOL_RECORD_EVENT] = 128, [KPOOL_RECORD_STATS] = 320,
	};
	size_t size = what >> 16, first;

	if (record_kind(what) >= ARRAY_SIZE(first_sizes))
		return 0;
	first = first_sizes[record_kind(what)];
	if (!size)
		return first;
	return size >= first && size <= KPOOL_INSPECT_MAX && size % sizeof(u64) == 0 ? size : 0;
}

/* Cuts the record short, or fills it with zeros. The two may overlap. */
static inline void record_copy(void *to, size_t to_size, const void *from, size_t from_size)
{
	size_t common = min(to_size, from_size);

	memmove(to, from, common);
	memset((char *)to + common, 0, to_size - common);
}

#endif
