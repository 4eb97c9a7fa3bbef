/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Groups and parallel loops. Include <kpool.h> in a program and <linux/kpool.h> in a module. */
#ifndef KPOOL_GROUP_H
#define KPOOL_GROUP_H

/**
 * struct kpool_group - Calls that are awaited together. The caller's, usually on its stack.
 *
 * Members start in any order, on a worker or on the thread that adds or awaits them.
 * They may add members, and have groups of their own. They have the label, the context
 * and the deadline that the caller of kpool_group_init() had.
 *
 * The first negative result, a cancel or a timeout drops the members that wait and
 * interrupts those that run. So does an interrupt of the task that waits.
 *
 * Wait for a group before it goes out of scope, and before its pool is destroyed.
 */
struct kpool_group {
	/* private: */
	struct kpool *pool;
	void *deque;
	void *inline_wait;
	uint64_t context;
	int64_t deadline;
	unsigned int added;
	unsigned int taken;
	int result;
	bool shared;
	uint8_t label;

	struct kpool_link deques;
	struct kpool_link running;
	struct kpool_link waiters;
	struct kpool_task *sequel;
	unsigned int nr_waiters;
	uint64_t reserved[4];
};

/**
 * kpool_group_init() - Prepare an empty group.
 * @group: The group; it need not be zeroed.
 * @pool: The pool whose workers will help.
 */
void kpool_group_init(struct kpool_group *group, struct kpool *pool);

/**
 * kpool_group_call() - Add fn(arg) to a group. Any thread may.
 * @group: The group. If it has failed, the member is dropped.
 * @fn: The function. A negative result makes the group fail.
 * @arg: Its argument.
 *
 * A member needs no room in the pool. Where about a hundred are waiting already, the
 * caller runs the new one at once, which bounds the memory that they take.
 *
 * Return: 0; -EINVAL without @fn; -ESHUTDOWN after a shutdown, unless the caller is a
 * task of the pool; or -ENOMEM. The last two also become the group's result.
 */
int kpool_group_call(struct kpool_group *group, int (*fn)(void *arg), void *arg);

/**
 * kpool_group_post() - Add a member whose argument has to be freed.
 * @group: As for kpool_group_call().
 * @fn: Likewise.
 * @dropped: Optional. Called instead of @fn, with the group's result.
 * @arg: The argument of either.
 *
 * Return: As kpool_group_call(). After 0, exactly one of @fn and @dropped is called.
 */
int kpool_group_post(struct kpool_group *group, int (*fn)(void *arg),
		     void (*dropped)(void *arg, int reason), void *arg);

/**
 * kpool_group_wait() - Help to run a group's members, until every one has ended.
 * @group: The group. Afterwards it may be freed, or used again as if it were new.
 * @timeout_ns: How long before the members are dropped and interrupted. The call
 *	still waits for those that are running. So 0 does not poll: it cancels what is left.
 *
 * The caller runs only members of this group and of their own groups.
 *
 * Return: 0, the first negative result, -ECANCELED or -ETIMEDOUT; or -EDEADLK if the
 * caller's stack is nearly used up and no other worker is free. A member that waits for
 * its own group gets -EDEADLK, and a negative timeout -EINVAL, with nothing changed.
 */
int kpool_group_wait(struct kpool_group *group, int64_t timeout_ns);

/**
 * kpool_group_cancel() - Make a group fail with -ECANCELED. Does not wait.
 * @group: The group. It still has to be waited for.
 */
void kpool_group_cancel(struct kpool_group *group);

/**
 * kpool_group_then() - Run a function when a group has ended, in place of a wait.
 * @group: Must stay valid until @fn or @dropped is called, which may free it.
 * @fn: Runs on the group's pool, with the result that kpool_group_wait() would give.
 * @dropped: Optional. As for kpool_post().
 * @arg: The argument of either.
 *
 * Return: As kpool_future_then(). After an error the group has to be waited for.
 */
int kpool_group_then(struct kpool_group *group, void (*fn)(void *arg, int result),
		     void (*dropped)(void *arg, int reason), void *arg);

/**
 * kpool_parallel_for() - Cover the indices from 0 to @count - 1, with the caller taking part.
 * @pool: The pool whose workers will help.
 * @count: Any number; with 0, @fn is not called.
 * @fn: Does the indices from begin to end - 1. The ranges are kpool's to choose, and
 *	cover each index once. A negative result stops the loop.
 * @arg: Its argument.
 *
 * Return: As kpool_group_wait().
 */
int kpool_parallel_for(struct kpool *pool, size_t count,
		       int (*fn)(size_t begin, size_t end, void *arg), void *arg);

#endif
