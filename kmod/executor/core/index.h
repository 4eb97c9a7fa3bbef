/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A map from a key to nodes that the caller embeds. It never allocates. Starts zeroed. */
#ifndef KPOOL_CORE_INDEX_H
#define KPOOL_CORE_INDEX_H

#include "port.h"

struct index_node {
	struct index_node *child[2];
	struct list_head equals; /* a ring of the nodes that have this key */
	u64 key;
};

struct index {
	struct index_node *root;
};

struct index_node *index_find(struct index *index, u64 key);
void index_add(struct index *index, struct index_node *node, u64 key);
void index_remove(struct index *index, struct index_node *node);
struct index_node *index_next(struct index *index, struct index_node *node);

#define index_for_each(node, index, key) \
	for ((node) = index_find(index, key); (node); (node) = index_next(index, node))

#endif
