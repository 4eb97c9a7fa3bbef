/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Tasks. Include <kpool.h> in a program and <linux/kpool.h> in a module. */
#ifndef KPOOL_TASK_H
#define KPOOL_TASK_H

struct kpool_task;

/* In the private flags. The rest of them is in executor/core/task.h. */
#define KPOOL_TASK_IS_OPERATION 0x80

struct kpool_task_private {
	/* A plain task's whole journey touches only the first 64 bytes of it. */
	struct kpool_link link;
	void *waits_in;
	int held;
	uint8_t flags;
	uint8_t place;
	uint8_t schedule;
	uint8_t label;
	int64_t queued_at;

	struct kpool_task *parent, *left, *right;
	int64_t due;
	uint32_t order;
	uint32_t rank;
	int64_t tick;
	int64_t period;
	int64_t queue_timeout;
	int64_t run_timeout;
	int result;
	struct kpool_op op;
	int (*check)(const struct kpool_op *op);
	uint64_t reserved[3];
};

/**
 * struct kpool_task - A piece of work, owned by the caller and zeroed before first use.
 * @run: Does the work. Returns 0, another value for @done, or a negative errno.
 * @done: Optional. Told once how an accepted task ended: what @run returned,
 *	-ECANCELED if it was dropped or cancelled, -ETIMEDOUT if it waited too
 *	long. Never called under a lock of the pool or in atomic context.
 * @label: Optional. The kind of work, for statistics. Read at submit.
 * @priv: The pool's.
 *
 * The pool holds a task until just before it calls @done or, without one,
 * @run. That call may free the task or submit it again.
 */
struct kpool_task {
	int (*run)(struct kpool_task *task);
	void (*done)(struct kpool_task *task, int result);
	const char *label;
	struct kpool_task_private priv;
};

/**
 * kpool_task_set_priority() - Let a task pass others in the queue, or be passed.
 * @task: Keeps the priority for all its later submits.
 * @priority: Tasks of one priority start in the order in which they came.
 *
 * No priority starves: one that has been passed over 8 times (low: 16) goes next.
 *
 * Return: 0, -EINVAL, or -EALREADY while a pool holds the task.
 */
int kpool_task_set_priority(struct kpool_task *task, enum kpool_priority priority);

/**
 * kpool_task_set_timeouts() - Give a task deadlines of its own.
 * @task: Keeps the timeouts for all its later submits.
 * @queue_ns: After this long in the queue it ends, unrun, with -ETIMEDOUT. 0: never.
 * @run_ns: After running this long it is interrupted. 0: never.
 *
 * Where the pool has a timeout too, the shorter one applies.
 *
 * Return: 0, -EINVAL for a negative time, or -EALREADY while a pool holds the task.
 */
int kpool_task_set_timeouts(struct kpool_task *task, int64_t queue_ns, int64_t run_ns);

/**
 * kpool_task_next() - Walk the tasks that kpool_shutdown_now() handed back.
 * @task: One of them, not yet reused.
 *
 * Return: The next in queue order, or NULL.
 */
struct kpool_task *kpool_task_next(const struct kpool_task *task);

/**
 * kpool_interrupted() - Ask whether the calling task should give up.
 *
 * Return: True from the interrupt until the task ends. False outside a task.
 */
bool kpool_interrupted(void);

/**
 * kpool_sleep() - Sleep, unless or until the calling task is interrupted.
 * @ns: How long, or KPOOL_FOREVER.
 *
 * Return: 0, -EINTR, or -EINVAL for a negative time.
 */
int kpool_sleep(int64_t ns);

#endif
