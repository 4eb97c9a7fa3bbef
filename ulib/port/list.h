/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Circular doubly linked lists, under the names that the kernel gives them. */
#ifndef KPOOL_PORT_LIST_H
#define KPOOL_PORT_LIST_H

#include <kpool.h>

#define list_head kpool_link

#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define list_first_entry(list, type, member) container_of((list)->next, type, member)
#define list_for_each_entry(pos, list, member)                                             \
	for (struct list_head *link = (list)->next;                                        \
	     link != (list) && ((pos) = container_of(link, typeof(*(pos)), member), true); \
	     link = link->next)

static inline void INIT_LIST_HEAD(struct list_head *list)
{
	list->next = list;
	list->prev = list;
}

static inline bool list_empty(const struct list_head *list)
{
	return list->next == list;
}

static inline void list_join(struct list_head *before, struct list_head *after)
{
	before->next = after;
	after->prev = before;
}

static inline void list_add(struct list_head *entry, struct list_head *list)
{
	list_join(entry, list->next);
	list_join(list, entry);
}

static inline void list_add_tail(struct list_head *entry, struct list_head *list)
{
	list_join(list->prev, entry);
	list_join(entry, list);
}

static inline void list_del(struct list_head *entry)
{
	list_join(entry->prev, entry->next);
}

static inline void list_del_init(struct list_head *entry)
{
	list_del(entry);
	INIT_LIST_HEAD(entry);
}

static inline void list_move(struct list_head *entry, struct list_head *list)
{
	list_del(entry);
	list_add(entry, list);
}

static inline void list_move_tail(struct list_head *entry, struct list_head *list)
{
	list_del(entry);
	list_add_tail(entry, list);
}

static inline void list_splice_tail_init(struct list_head *from, struct list_head *list)
{
	if (list_empty(from))
		return;

	list_join(list->prev, from->next);
	list_join(from->prev, list);
	INIT_LIST_HEAD(from);
}

#endif
