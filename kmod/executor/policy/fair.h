/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Tenants, and their shares of a pool. All of it is protected by both of the executor's locks,
 * except what fair_prolong_turn() changes under out.lock.
 */
#ifndef KPOOL_POLICY_FAIR_H
#define KPOOL_POLICY_FAIR_H

#include "executor/core/heap.h"
#include "executor/core/index.h"

#define NR_PRIORITIES 3
#define USED_SHIFT 10
#define FAIR_BATCH 32 /* tasks that may wait to be given a lane, and perhaps a new tenant each */

/* One tenant's tasks of one priority. */
struct lane {
	struct tenant *tenant;
	struct list_head tasks;
	struct kpool_heap_node turn; /* on its priority's turns, while has_turn */
	struct list_head *spared_until; /* the last task that a timeout has spared, or the head */
	struct kpool_heap_node spared_age, age; /* on those heaps, while it has such tasks */
	bool has_turn;
	unsigned int running;
	s64 used; /* workers' time over the weight, in microseconds or so */
	s64 used_rest; /* nanoseconds that are too few to add to it */
	s64 used_until;
};

struct tenant {
	struct list_head node; /* on idle, or empty */
	struct index_node by_key;
	struct kpool_heap_node size; /* on sizes, while it has queued tasks */
	unsigned int weight;
	unsigned int max_running; /* 0: any number */
	unsigned int running;
	s64 queued;
	s64 run_ns; /* what its next task is expected to take */
	struct lane lanes[NR_PRIORITIES];
};

struct fair {
	bool contested; /* the queued tasks are in lanes, and not in the executor's own lists */
	u64 contested_after; /* the serial of the last duty before that */
	unsigned int nr_inherited; /* runs from before that, which count as the first tenant's */
	unsigned int nr_running; /* in all lanes */
	s64 nr_capped; /* queued tasks that their tenant's cap keeps from starting */
	s64 now; /* the latest time that a task has brought along */

	struct heap turns[NR_PRIORITIES]; /* lanes that may start a task, the least used first */
	s64 clocks[NR_PRIORITIES]; /* the most that a lane had used when its turn came */
	struct heap spared_ages; /* lanes, by their oldest spared task */
	struct heap ages; /* lanes, by their oldest other task */
	struct heap sizes; /* tenants, the most queued for its weight first */

	struct index by_key;
	struct list_head idle; /* kept for a while with no task, the longest idle first */
	unsigned int nr_idle;
	unsigned int nr_ruled; /* kept because the creator gave them a weight or a cap */
	unsigned int nr_caps;
	struct tenant first; /* had the pool to itself; also stands in if there is no memory */
};

#endif
