// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A digital search tree: the bits of a key's hash are the turns from the root, and
 * a node lies anywhere on its own path. So it needs no table to resize and no
 * balancing, is about log n deep, and never deeper than 64 whatever the keys are.
 */
#include "index.h"

/* Odd, so that no two keys have the same hash. */
#define MULTIPLIER 0x9e3779b97f4a7c15ULL

/* The link to the node with @key, or the empty one where that would go. */
static struct index_node **find_link(struct index *index, u64 key)
{
	struct index_node **link = &index->root;
	u64 path;

	for (path = key * MULTIPLIER; *link && (*link)->key != key; path <<= 1)
		link = &(*link)->child[path >> 63];
	return link;
}

struct index_node *index_find(struct index *index, u64 key)
{
	return *find_link(index, key);
}

/* In the ring, or NULL if @node is alone there. */
static struct index_node *next_equal(struct index_node *node)
{
	return list_empty(&node->equals) ?
		       NULL :
		       list_first_entry(&node->equals, struct index_node, equals);
}

/* The next that has the same key, or NULL once all since index_find() have been seen. */
struct index_node *index_next(struct index *index, struct index_node *node)
{
	struct index_node *next = next_equal(node);

	return next && next != index_find(index, node->key) ? next : NULL;
}

void index_add(struct index *index, struct index_node *node, u64 key)
{
	struct index_node **link = find_link(index, key);

	*node = (struct index_node){ .key = key };
	INIT_LIST_HEAD(&node->equals);
	if (*link)
		list_add_tail(&node->equals, &(*link)->equals);
	else
		*link = node;
}

/* Unlinks and returns a leaf of the subtree at *@link. */
static struct index_node *take_leaf(struct index_node **link)
{
	struct index_node *leaf;

	while ((*link)->child[0] || (*link)->child[1])
		link = &(*link)->child[!(*link)->child[0]];
	leaf = *link;
	*link = NULL;
	return leaf;
}

/* Any node below this one has this one's place on its path, and so can take it. */
void index_remove(struct index *index, struct index_node *node)
{
	struct index_node **link = find_link(index, node->key);
	struct index_node *heir = next_equal(node);

	list_del(&node->equals);
	if (*link != node)
		return;

	if (!heir)
		heir = take_leaf(link);
	if (heir == node)
		return;
	heir->child[0] = node->child[0];
	heir->child[1] = node->child[1];
	*link = heir;
}
