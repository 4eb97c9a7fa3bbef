// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Where the members of groups wait, and who takes them. A worker keeps those that it
 * adds to its own groups in its deque, and offers that to the others. All other members
 * lie in deques of their group's, which are freed when empty.
 */
#include "internal.h"

struct deque *deque_new(bool has_worker)
{
	struct deque *deque = mem_alloc(sizeof(*deque));

	if (!deque)
		return NULL;

	memset(deque, 0, offsetof(struct deque, slots));
	deque_slot(deque, -1)->group = NULL;
	INIT_LIST_HEAD(&deque->offer);
	INIT_LIST_HEAD(&deque->in_group);
	deque->has_worker = has_worker;
	return deque;
}

static void offer(struct executor *ex, struct deque *deque)
{
	WRITE_ONCE(deque->quiet, true);
	if (!list_empty(&deque->offer))
		return;
	list_add_tail(&deque->offer, &ex->offers);
	ex->nr_offers++;
}

static void withdraw_offer(struct executor *ex, struct deque *deque)
{
	if (list_empty(&deque->offer))
		return;
	list_del_init(&deque->offer);
	ex->nr_offers--;
}

/* Its worker has pushed a member, and someone has asked to hear of that. Needs neither lock. */
void exec_offer(struct executor *ex, struct deque *deque)
{
	exec_lock(ex);
	offer(ex, deque);
	if (deque->serves)
		waiters_wake_all(ex, &deque->serves->waiters);
	exec_unlock(ex);
}

static void free_if_empty(struct executor *ex, struct deque *deque)
{
	if (deque->has_worker || deque_length(deque))
		return;

	withdraw_offer(ex, deque);
	list_del(&deque->in_group);
	ex->nr_group_deques--;
	exec_discard(ex, deque);
}

/* The worker is leaving, but members of groups that outlive its task may be left. */
void deque_abandon(struct executor *ex, struct worker *worker)
{
	struct deque *deque = worker->deque;

	worker->deque = NULL;
	deque->has_worker = false;
	ex->nr_group_deques++;
	offer(ex, deque);
	free_if_empty(ex, deque);
}

/* The worker's task has ended. What it has left in its deque needs turns like any other work. */
void members_leave_behind(struct executor *ex, struct worker *worker)
{
	if (!worker->deque)
		return;

	if (deque_length(worker->deque)) {
		if (worker->duty.member.group)
			worker->duty.deque = NULL;
		worker->deque->serves = NULL;
		deque_abandon(ex, worker);
	} else {
		WRITE_ONCE(worker->deque->quiet, false);
		withdraw_offer(ex, worker->deque);
	}
}

/* Adds a member to the last of its group's own deques. Returns false if there is no room. */
bool members_add(struct executor *ex, const struct member *member)
{
	struct list_head *deques = &member->group->deques;
	struct deque *deque;

	if (list_empty(deques))
		return false;
	deque = container_of(deques->prev, struct deque, in_group);
	if (deque_is_full(deque))
		return false;

	deque_push(deque, member);
	offer(ex, deque);
	return true;
}

void members_add_deque(struct executor *ex, struct kpool_group *group, struct deque *deque)
{
	list_add_tail(&deque->in_group, &group->deques);
	ex->nr_group_deques++;
}

/* A member that leaves its owner's deque other than by a plain pop makes its group shared. */
static void note_taken(struct executor *ex, struct deque *deque, const struct member *member)
{
	struct kpool_group *group = member->group;

	group_share(ex, group);
	if (list_empty(&deque->in_group))
		WRITE_ONCE(group->taken, group->taken + 1);
	free_if_empty(ex, deque);
}

static bool steal(struct executor *ex, struct deque *deque, struct kpool_group *group,
		  struct member *member)
{
	if (!deque_steal(deque, group, member))
		return false;
	note_taken(ex, deque, member);
	return true;
}

/* Any member of any group, the deques taking turns. */
bool members_next(struct executor *ex, struct member *member)
{
	assert_locked(ex);
	while (!list_empty(&ex->offers)) {
		struct deque *deque = list_first_entry(&ex->offers, struct deque, offer);

		list_move_tail(&deque->offer, &ex->offers);
		if (steal(ex, deque, NULL, member))
			return true;
		if (deque_ask(deque))
			withdraw_offer(ex, deque);
	}
	return false;
}

/* Takes from the middle, so the deque has no worker but the caller. The locks keep thieves out. */
static bool take_any(struct executor *ex, struct deque *deque, struct kpool_group *group,
		     struct member *member)
{
	unsigned int i = deque->bottom;

	while (i != deque->top && deque_slot(deque, i - 1)->group != group)
		i--;
	if (i == deque->top)
		return false;

	*member = *deque_slot(deque, i - 1);
	for (; i != deque->bottom; i++)
		*deque_slot(deque, i - 1) = *deque_slot(deque, i);
	/* Needs no order: the locks keep out every other user of the deque. */
	xchg(&deque->bottom, deque->bottom - 1);
	note_taken(ex, deque, member);
	return true;
}

/* Leaves members of a group with a continuation: its maker does not wait for them. */
static bool steal_awaited(struct executor *ex, struct deque *deque, struct member *member)
{
	if (!deque_steal(deque, NULL, member))
		return false;
	if (member->group->shared && member->group->sequel) {
		deque_undo_steal(deque);
		return false;
	}
	note_taken(ex, deque, member);
	return true;
}

/* What a running member has added is part of it, and so of what its group's waiter waits for. */
static bool steal_descendant(struct executor *ex, struct kpool_group *group, struct deque *own,
			     struct member *member)
{
	unsigned int looks = 4;
	struct duty *duty;

	list_for_each_entry(duty, &group->running, in_group) {
		struct deque *deque = duty->deque;

		if (!looks--)
			break;
		if (!deque || deque == own || (int)(deque->top - duty->deque_base) < 0)
			continue;
		if (steal_awaited(ex, deque, member) ||
		    (!deque_ask(deque) && steal_awaited(ex, deque, member)))
			return true;
	}
	return false;
}

/* One of @group's own members, for a waiter whose deque is @own or NULL. */
bool members_next_of(struct executor *ex, struct kpool_group *group, struct deque *own,
		     struct member *member)
{
	struct deque *deque = group->deque;

	assert_locked(ex);
	if (!list_empty(&group->deques))
		return steal(ex, list_first_entry(&group->deques, struct deque, in_group), NULL,
			     member);
	if (!group_has_private_members(group))
		return false;
	/* While it has such members, that deque cannot be freed. */
	if (deque == own || !deque->has_worker)
		return take_any(ex, deque, group, member);
	return steal(ex, deque, group, member);
}

bool members_next_below(struct executor *ex, struct kpool_group *group, struct deque *own,
			struct member *member)
{
	return !group->result && steal_descendant(ex, group, own, member);
}

/* For the service of a stopped pool. Returns false if there was none after all. */
bool members_take(struct executor *ex, struct duty *duty)
{
	struct member member;

	return exec_state(ex) >= KPOOL_STOP && members_next(ex, &member) &&
	       member_start(ex, duty, &member, NULL);
}
