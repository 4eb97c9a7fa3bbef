// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A leftist heap, linked through the tasks so that it never allocates. A node's
 * rank is the length of its right spine, which is never longer than its left
 * child's, so every operation walks O(log n) nodes even in the worst case. That
 * matters more than the average here: the caller has interrupts off.
 */
#include "heap.h"

static bool comes_before(const struct kpool_task *a, const struct kpool_task *b)
{
	if (a->priv.due != b->priv.due)
		return a->priv.due < b->priv.due;
	return (s32)(a->priv.order - b->priv.order) < 0;
}

static u32 rank_of(const struct kpool_task *node)
{
	return node ? node->priv.rank : 0;
}

/* Returns whether the rank changed. */
static bool rebalance(struct kpool_task *node)
{
	u32 before = node->priv.rank;

	if (rank_of(node->priv.left) < rank_of(node->priv.right))
		swap(node->priv.left, node->priv.right);
	node->priv.rank = rank_of(node->priv.right) + 1;
	return node->priv.rank != before;
}

/* Merges two heaps into *@link, which is the top or a child pointer of @parent. */
static void merge(struct kpool_task **link, struct kpool_task *parent, struct kpool_task *a,
		  struct kpool_task *b)
{
	struct kpool_task *node = parent;

	while (a && b) {
		if (comes_before(b, a))
			swap(a, b);
		*link = a;
		a->priv.parent = node;
		node = a;
		link = &a->priv.right;
		a = *link;
	}
	*link = a ? a : b;
	if (*link)
		(*link)->priv.parent = node;

	for (; node && node != parent; node = node->priv.parent)
		rebalance(node);
	while (node && rebalance(node))
		node = node->priv.parent;
}

void heap_add(struct heap *heap, struct kpool_task *task, s64 due)
{
	task->priv.left = NULL;
	task->priv.right = NULL;
	task->priv.rank = 1;
	task->priv.due = due;
	task->priv.order = heap->arrivals++;
	merge(&heap->top, NULL, heap->top, task);
}

void heap_remove(struct heap *heap, struct kpool_task *task)
{
	struct kpool_task *parent = task->priv.parent;
	struct kpool_task **link = &heap->top;

	if (parent)
		link = parent->priv.left == task ? &parent->priv.left : &parent->priv.right;
	merge(link, parent, task->priv.left, task->priv.right);
}
