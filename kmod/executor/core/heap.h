/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Tasks by due time, and by arrival where that is equal. */
#ifndef KPOOL_CORE_HEAP_H
#define KPOOL_CORE_HEAP_H

#include "port.h"

struct heap {
	struct kpool_task *top;
	u32 arrivals;
};

void heap_add(struct heap *heap, struct kpool_task *task, s64 due);
void heap_remove(struct heap *heap, struct kpool_task *task);

#endif
