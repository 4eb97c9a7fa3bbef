/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the executor keeps of its strands. */
#ifndef KPOOL_POLICY_STRAND_H
#define KPOOL_POLICY_STRAND_H

#include "executor/core/index.h"

/* Protected by both of the executor's locks. */
struct strands {
	struct index by_key;
	struct list_head holding; /* those with tasks held back, the last to advance last */
	struct list_head spare;
	unsigned int nr_spare;
	u64 nr_held; /* tasks */
};

#endif
