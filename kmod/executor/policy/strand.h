/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the executor keeps of its strands. */
#ifndef KPOOL_POLICY_STRAND_H
#define KPOOL_POLICY_STRAND_H

#include "executor/core/index.h"

#define MAX_UNSORTED 256

/* Those of in.tasks that have a strand, and may yet have to be held back. Needs in.lock. */
struct unsorted {
	unsigned int count;
	unsigned int most; /* so that each can have a record */
	s64 reserve; /* the part of the credit that only idle workers make, and so is not theirs */
	struct kpool_task *tasks[MAX_UNSORTED];
};

/* Protected by out.lock. */
struct strands {
	struct index by_key; /* until there is a table */
	struct index *table; /* many trees, so that each is shallow */
	unsigned long count; /* of records in use */
	struct list_head holding; /* those with tasks held back, the last to advance last */
	struct list_head spare;
	unsigned int nr_spare;
	u64 nr_held; /* tasks */
};

#endif
