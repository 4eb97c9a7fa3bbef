/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Tasks. Include <kpool.h> in a program and <linux/kpool.h> in a module. */
#ifndef KPOOL_TASK_H
#define KPOOL_TASK_H

struct kpool_task;

/* In the private flags. The rest of them is in executor/core/task.h. */
#define KPOOL_TASK_IS_OPERATION 0x80

struct kpool_heap_node {
	struct kpool_heap_node *parent, *left, *right;
	int64_t key;
	uint32_t order;
	uint32_t rank;
};

struct kpool_task_ending {
	void *counter;
	int64_t rerun_at;
	int result;
	int rerun;
};

struct kpool_task_call {
	void *function;
	void *arg;
	void (*dropped)(void *arg, int reason);
	uint64_t context;
};

/* Its size is part of the ABI, and so are the places of flags, op and check. */
struct kpool_task_private {
	/* A plain task's whole journey touches only the first 64 bytes of the task. */
	struct kpool_link link;
	void *waits_in;
	uint8_t held;
	uint8_t colour;
	uint8_t marks;
	uint8_t unused;
	uint8_t flags;
	uint8_t place;
	uint8_t schedule;
	uint8_t label;
	unsigned long id;

	int64_t queued_at;
	union {
		struct kpool_heap_node timer;
		struct kpool_task_ending ending;
		void *submitter;
	};
	int64_t tick;
	int64_t period;
	int64_t queue_timeout;
	int64_t run_timeout;
	union {
		struct kpool_op op;
		struct kpool_task_call call;
	};
	int (*check)(const struct kpool_op *op);
	uint64_t strand;
	uint64_t tenant;
	int64_t deadline;
};

/**
 * struct kpool_task - A piece of work, owned by the caller and zeroed before first use.
 * @run: Does the work. Returns 0, another value for @done, or a negative errno.
 * @done: Optional. Told once how an accepted task ended: what @run returned,
 *	-ECANCELED if it was dropped or cancelled, -ETIMEDOUT if it waited too long,
 *	-ESTALE if it was shed. Never called under a lock of the pool or in atomic context.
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
 * kpool_task_set_timeouts() - Give a task timeouts of its own.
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
 * kpool_task_set_deadline() - Give a task a time by which it has to have ended.
 * @task: Keeps the deadline for all its later submits.
 * @when_ns: A time on kpool_now()'s clock. 0: none of its own. KPOOL_FOREVER: none
 *	at all, not even that of the task that submits it.
 *
 * At that time a waiting task ends unrun, with -ETIMEDOUT, and a running one is
 * interrupted. After it, a submit gives -ETIMEDOUT. The tasks that it submits to
 * run at once, and its groups, inherit the deadline.
 *
 * Return: 0, -EINVAL for a negative time, or -EALREADY while a pool holds the task.
 */
int kpool_task_set_deadline(struct kpool_task *task, int64_t when_ns);

/**
 * kpool_task_set_strand() - Keep a task in order with the others of one key.
 * @task: Keeps the strand for all its later submits.
 * @strand: Any number, such as a connection's, or 0 for none.
 *
 * In one pool, the tasks of a strand run one at a time in the order of their
 * submits, and each sees what the one before wrote. While they wait they take room
 * in the queue, but no worker. A scheduled task takes its place when it is due.
 *
 * Return: 0, or -EALREADY while a pool holds the task.
 */
int kpool_task_set_strand(struct kpool_task *task, uint64_t strand);

/**
 * kpool_task_set_tenant() - Say whose work a task is, for a pool that shares fairly.
 * @task: Keeps the tenant for all its later submits.
 * @tenant: Any number, or 0 to let the task's label stand in.
 *
 * Return: 0, or -EALREADY while a pool holds the task.
 */
int kpool_task_set_tenant(struct kpool_task *task, uint64_t tenant);

/**
 * kpool_task_set_silent() - Say that a task's done only cleans up, and tells nobody.
 * @task: Keeps this for all its later submits.
 * @silent: If true, an operator's settings never drop the task, as for one with no done.
 *
 * Return: 0, or -EALREADY while a pool holds the task.
 */
int kpool_task_set_silent(struct kpool_task *task, bool silent);

/**
 * kpool_task_ran() - Ask whether a task's result came from its run.
 * @task: In its done, or after that until its next submit.
 *
 * Return: False if the task was dropped or cancelled, or waited too long.
 */
bool kpool_task_ran(const struct kpool_task *task);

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

/**
 * kpool_now() - Read the clock that deadlines use.
 *
 * Return: Nanoseconds on CLOCK_MONOTONIC.
 */
int64_t kpool_now(void);

/**
 * kpool_deadline() - Get the deadline of the calling task.
 *
 * Return: Its own or the one that it inherited, or KPOOL_FOREVER.
 */
int64_t kpool_deadline(void);

/**
 * kpool_set_context() - Set the number that follows the caller's work into the pool.
 * @context: A trace id or a request id, say, or 0 for none.
 *
 * Each function that the calling thread submits from now on, and each group that
 * it makes, gets this context. Inside a task, it lasts until that task ends.
 *
 * Return: 0, or in a module -EOPNOTSUPP outside a task.
 */
int kpool_set_context(uint64_t context);

/**
 * kpool_context() - Get the context of the calling thread.
 *
 * Return: What kpool_set_context() last set. In a task, its hooks and its done,
 * that starts as the context of whoever submitted the task.
 */
uint64_t kpool_context(void);

#endif
