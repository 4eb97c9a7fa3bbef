// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A leftist heap, linked through its nodes so that it never allocates. A node's
 * rank is the length of its right spine, which is never longer than its left
 * child's, so every operation walks O(log n) nodes even in the worst case. That
 * matters more than the average here: the caller has interrupts off.
 */
#include "heap.h"

static bool comes_before(const struct kpool_heap_node *a, const struct kpool_heap_node *b)
{
	if (a->key != b->key)
		return a->key < b->key;
	return (s32)(a->order - b->order) < 0;
}

static u32 rank_of(const struct kpool_heap_node *node)
{
	return node ? node->rank : 0;
}

/* Returns whether the rank changed. */
static bool rebalance(struct kpool_heap_node *node)
{
	u32 before = node->rank;

	if (rank_of(node->left) < rank_of(node->right))
		swap(node->left, node->right);
	node->rank = rank_of(node->right) + 1;
	return node->rank != before;
}

/* Merges two heaps into *@link, which is the top or a child pointer of @parent. */
static void merge(struct kpool_heap_node **link, struct kpool_heap_node *parent,
		  struct kpool_heap_node *a, struct kpool_heap_node *b)
{
	struct kpool_heap_node *node = parent;

	while (a && b) {
		if (comes_before(b, a))
			swap(a, b);
		*link = a;
		a->parent = node;
		node = a;
		link = &a->right;
		a = *link;
	}
	*link = a ? a : b;
	if (*link)
		(*link)->parent = node;

	for (; node && node != parent; node = node->parent)
		rebalance(node);
	while (node && rebalance(node))
		node = node->parent;
}

void heap_add(struct heap *heap, struct kpool_heap_node *node, s64 key)
{
	node->left = NULL;
	node->right = NULL;
	node->rank = 1;
	node->key = key;
	node->order = heap->arrivals++;
	merge(&heap->top, NULL, heap->top, node);
}

void heap_remove(struct heap *heap, struct kpool_heap_node *node)
{
	struct kpool_heap_node *parent = node->parent;
	struct kpool_heap_node **link = &heap->top;

	if (parent)
		link = parent->left == node ? &parent->left : &parent->right;
	merge(link, parent, node->left, node->right);
}
