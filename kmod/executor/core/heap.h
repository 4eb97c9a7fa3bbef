/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Nodes by key, and by arrival where that is equal. */
#ifndef KPOOL_CORE_HEAP_H
#define KPOOL_CORE_HEAP_H

#include "port.h"

struct heap {
	struct kpool_heap_node *top;
	u32 arrivals;
};

/* The least key, or KPOOL_FOREVER if there is none. */
static inline s64 heap_least(const struct heap *heap)
{
	return heap->top ? heap->top->key : KPOOL_FOREVER;
}

void heap_add(struct heap *heap, struct kpool_heap_node *node, s64 key);
void heap_remove(struct heap *heap, struct kpool_heap_node *node);

#endif
