/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Members of groups that have yet to start. A worker's deque is pushed and popped
 * at the bottom by that worker alone, with no lock. Anyone takes from the top,
 * under the executor's locks. The two ends meet as in Cilk's THE protocol: each
 * moves its index, then reads the other's, and steps back if they have crossed.
 */
#ifndef KPOOL_CORE_DEQUE_H
#define KPOOL_CORE_DEQUE_H

#include "port.h"

#define DEQUE_SLOTS 128

struct member {
	struct kpool_group *group;
	int (*fn)(void *arg);
	void (*dropped)(void *arg, int reason); /* or NULL */
	void *arg;
};

/* Unmarked members are protected by the executor's locks. */
struct deque {
	struct list_head offer; /* on the executor's offers, or empty; first, for exec_discard() */
	struct list_head in_group; /* of a group's own deque, else empty */
	struct kpool_group *serves; /* whose member its worker is running */
	bool has_worker; /* else it is freed when empty */

	unsigned int top; /* also read without the locks */
	unsigned int bottom; /* the worker's */
	bool quiet; /* nobody needs to hear of a push; also read without the locks */
	struct member slots[DEQUE_SLOTS];
};

static inline int deque_length(struct deque *deque)
{
	/* The bottom pairs with deque_push() and deque_pop(), the top with deque_steal(). */
	return (int)(smp_load_acquire(&deque->bottom) - smp_load_acquire(&deque->top));
}

static inline struct member *deque_slot(struct deque *deque, unsigned int index)
{
	return &deque->slots[index % DEQUE_SLOTS];
}

/* One slot stays free: a thief copies its member after it has moved the top. */
static inline bool deque_is_full(struct deque *deque)
{
	return deque_length(deque) >= DEQUE_SLOTS - 1;
}

static inline void deque_push(struct deque *deque, const struct member *member)
{
	*deque_slot(deque, deque->bottom) = *member;
	/* Pairs with deque_ask(): either this sees the request, or the thief sees the member. */
	xchg(&deque->bottom, deque->bottom + 1);
}

/* For a thief that found nothing. Returns false if a member has come meanwhile. */
static inline bool deque_ask(struct deque *deque)
{
	/* Pairs with deque_push(), and the look at quiet that follows it in add(). */
	smp_store_mb(deque->quiet, false);
	return deque_length(deque) <= 0;
}

/* Takes the newest member, if it is @group's and no thief is after it. */
static inline bool deque_pop(struct deque *deque, struct kpool_group *group, struct member *member)
{
	unsigned int bottom = deque->bottom;

	*member = *deque_slot(deque, bottom - 1);
	if (member->group != group)
		return false;

	/* Pairs with deque_steal(): at least one of the two sees the other's index. */
	xchg(&deque->bottom, bottom - 1);
	if (likely(deque_length(deque) >= 0))
		return true;
	/* Pairs with deque_length() in a thief. */
	xchg(&deque->bottom, bottom);
	return false;
}

static inline void deque_undo_steal(struct deque *deque)
{
	/* Pairs with deque_length() in the worker, which may then reuse the slot. */
	xchg(&deque->top, deque->top - 1);
}

/* Takes the oldest member, if @group is NULL or it is that one's. */
static inline bool deque_steal(struct deque *deque, struct kpool_group *group,
			       struct member *member)
{
	unsigned int top = deque->top;

	/* Pairs with deque_pop(). */
	xchg(&deque->top, top + 1);
	if (deque_length(deque) >= 0) {
		*member = *deque_slot(deque, top);
		if (!group || member->group == group)
			return true;
	}
	deque_undo_steal(deque);
	return false;
}

#endif
