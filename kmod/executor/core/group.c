// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Groups. A worker that makes a group, adds to it and waits for it needs the executor
 * for none of that. Anything else (a thief, another thread, a failure) makes the group
 * shared, and from then on its books are kept under the executor's locks.
 */
#include "internal.h"

void group_share(struct executor *ex, struct kpool_group *group)
{
	assert_locked(ex);
	if (group->shared)
		return;

	INIT_LIST_HEAD(&group->deques);
	INIT_LIST_HEAD(&group->running);
	INIT_LIST_HEAD(&group->waiters);
	group->nr_waiters = 0;
	group->sequel = NULL;
	/* Pairs with leave_inline(): that sees shared, or has_ended() sees its members' ends. */
	smp_store_mb(group->shared, true);
}

static bool has_ended(struct kpool_group *group)
{
	return !group_has_private_members(group) && list_empty(&group->deques) &&
	       list_empty(&group->running);
}

static void interrupt_members(struct executor *ex, struct kpool_group *group)
{
	unsigned int count = 0;
	struct duty *duty;

	list_for_each_entry(duty, &group->running, in_group) {
		if (count++ == LOCKED_BATCH) {
			review_all_again(ex);
			return;
		}
		duty_interrupt(ex, duty);
	}
}

/* Every member that waits will be dropped by whoever takes it. */
void group_fail(struct executor *ex, struct kpool_group *group, int result)
{
	struct inline_wait *wait;

	group_share(ex, group);
	if (group->result)
		return;

	/* Pairs with wait_inline(): that sees the result, or this sees the wait. */
	smp_store_mb(group->result, result);
	/* Pairs with wait_inline()'s release, with leave_inline() and with kpool_group_wait(). */
	wait = xchg(&group->inline_wait, NULL);
	if (wait) {
		/* It counts from now, so that the result is kept for it. */
		group->nr_waiters++;
		interrupt_raise(ex, &wait->interrupt, wait->thread);
	}
	interrupt_members(ex, group);
	waiters_wake_all(ex, &group->waiters);
}

static void check_end(struct executor *ex, struct kpool_group *group)
{
	struct kpool_task *sequel = group->sequel;

	if (!has_ended(group))
		return;

	waiters_wake_all(ex, &group->waiters);
	if (sequel) {
		group->sequel = NULL;
		count_accepted(ex, sequel);
		admit_due(ex, sequel);
	}
}

static void use_deque(struct duty *duty, struct deque *deque)
{
	duty->deque = deque;
	duty->deque_base = deque->bottom;
	duty->served = deque->serves;
	deque->serves = duty->member.group;
}

/* Gives the calling thread, whose deque is @own or NULL, a member to run or to drop. */
int member_start(struct executor *ex, struct duty *duty, const struct member *member,
		 struct deque *own)
{
	struct kpool_group *group = member->group;

	if (exec_state(ex) >= KPOOL_STOP)
		group_fail(ex, group, -ECANCELED);
	else if (!time_until(group->deadline))
		group_fail(ex, group, -ETIMEDOUT);

	duty_assign_member(ex, duty, member);
	list_add(&duty->in_group, &group->running);
	duty->deque = NULL;
	if (own)
		use_deque(duty, own);
	return duty->kind;
}

/* Gives the calling worker its deque, in which a member that it is running may add others. */
void exec_adopt_deque(struct executor *ex, struct worker *worker, struct deque *deque)
{
	struct duty *duty = worker->nested ?: &worker->duty;

	exec_lock(ex);
	worker->deque = deque;
	if (duty->kind == KPOOL_DUTY_RUN && duty->member.group)
		use_deque(duty, deque);
	exec_unlock(ex);
}

/* The last touch of a group that nobody waits for yet. */
void group_member_ends(struct executor *ex, struct duty *duty)
{
	struct kpool_group *group = duty->member.group;

	list_del(&duty->in_group);
	if (duty->deque)
		duty->deque->serves = duty->served;
	if (duty->result < 0)
		group_fail(ex, group, duty->result);
	check_end(ex, group);
}

static int add(struct executor *ex, const struct member *member, const struct group_caller *caller,
	       struct duty *duty)
{
	struct kpool_group *group = member->group;
	bool full = !list_empty(&group->deques) || (group->deque && group->deque == caller->deque);
	struct deque *deque;

	if (exec_state(ex) > (caller->from_task ? KPOOL_STOP : KPOOL_RUNNING)) {
		ex->stats.rejected++;
		return -ESHUTDOWN;
	}
	if (caller->runs_it || group->result)
		return member_start(ex, duty, member, caller->deque);
	if (members_add(ex, member))
		return KPOOL_DUTY_NONE;
	if (full && caller->has_stack)
		return member_start(ex, duty, member, caller->deque);

	exec_unlock(ex);
	deque = deque_new(false);
	exec_lock(ex);
	if (!deque)
		return caller->has_stack ? member_start(ex, duty, member, caller->deque) : -ENOMEM;
	/* The pool may even have terminated meanwhile. */
	if (exec_state(ex) > KPOOL_STOP) {
		exec_discard(ex, deque);
		return -ESHUTDOWN;
	}
	members_add_deque(ex, group, deque);
	members_add(ex, member);
	return KPOOL_DUTY_NONE;
}

/*
 * Adds a member that does not go into its owner's deque. Where too many wait already,
 * the caller gets it back as a duty. A refusal is the group's result too. May sleep.
 */
int exec_group_add(struct executor *ex, const struct member *member,
		   const struct group_caller *caller, struct duty *duty)
{
	struct kpool_group *group = member->group;
	int ret;

	exec_lock(ex);
	group_share(ex, group);
	ret = add(ex, member, caller, duty);
	if (ret < 0)
		group_fail(ex, group, ret);
	else if (ret == KPOOL_DUTY_NONE)
		waiters_wake_all(ex, &group->waiters);
	exec_unlock(ex);
	return ret;
}

void exec_group_fail(struct executor *ex, struct kpool_group *group, int result)
{
	exec_lock(ex);
	group_fail(ex, group, result);
	exec_unlock(ex);
}

/* Queues @sequel, which is held, once the group has ended. Returns 0, -EALREADY or -ESHUTDOWN. */
int exec_group_then(struct executor *ex, struct kpool_group *group, struct kpool_task *sequel,
		    bool from_task)
{
	int err;

	exec_lock(ex);
	group_share(ex, group);
	err = group->sequel ? -EALREADY :
			      admission_refusal(ex, sequel, from_task ? EXEC_SUBMIT_SEQUEL : 0);
	if (!err) {
		group->sequel = sequel;
		check_end(ex, group);
	}
	exec_unlock(ex);
	return err;
}

/*
 * Starts a wait under the locks. @inline_wait is the one that came before it, if that was hit.
 * @result is 0, or the failure of a member of the owner's, which ends here.
 */
void exec_group_wait_begin(struct executor *ex, struct kpool_group *group,
			   struct inline_wait *inline_wait, int result)
{
	exec_lock(ex);
	group_share(ex, group);
	if (inline_wait)
		interrupt_withdraw(ex, &inline_wait->interrupt);
	else
		group->nr_waiters++;
	if (result) {
		group_fail(ex, group, result);
		WRITE_ONCE(group->added, group->added - 1);
	}
	/* The last member may have ended without the locks. */
	check_end(ex, group);
	exec_unlock(ex);
}

static bool find_member(struct executor *ex, struct kpool_group *group,
			const struct group_caller *caller, struct member *member)
{
	if (!caller->has_stack && !group->result) {
		if (others_can_work(ex) || !group_has_waiting_members(group))
			return false;
		group_fail(ex, group, -EDEADLK);
	}
	return members_next_of(ex, group, caller->deque, member) ||
	       members_next_below(ex, group, caller->deque, member);
}

static int await_member(struct executor *ex, struct kpool_group *group,
			const struct group_caller *caller, struct duty *duty)
{
	struct waiter waiter;
	struct member member;

	while (!has_ended(group)) {
		s64 deadline = group->result ? KPOOL_FOREVER : caller->give_up;

		if (!time_until(deadline)) {
			group_fail(ex, group, -ETIMEDOUT);
			continue;
		}
		if (find_member(ex, group, caller, &member)) {
			member_start(ex, duty, &member, caller->deque);
			duty->awaited = group;
			duty->give_up = deadline;
			overrun_watch(ex, duty);
			return duty->kind;
		}
		if (!caller->has_stack)
			deadline = min(deadline, deadline_after(NSEC_PER_MSEC));
		if (waiter_sleep(ex, &waiter, &group->waiters, deadline, !group->result) == -EINTR)
			return -EINTR;
	}
	return KPOOL_DUTY_NONE;
}

/*
 * Returns a member's duty, or -EINTR, after which the caller calls again. With NONE
 * the wait is over, *@result is the group's, and its last waiter has made it as new.
 */
int exec_group_wait(struct executor *ex, struct kpool_group *group,
		    const struct group_caller *caller, struct duty *duty, int *result)
{
	int ret;

	exec_lock(ex);
	ret = await_member(ex, group, caller, duty);
	if (ret == KPOOL_DUTY_NONE) {
		*result = group->result;
		if (!--group->nr_waiters && *result)
			WRITE_ONCE(group->result, 0);
	}
	exec_unlock(ex);
	return ret;
}
