/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The private side of a task.
 *
 * held is set from submit until just before the task's last callback, and
 * belongs to whoever calls those. waits_in is the executor in whose lists the
 * task lies, or NULL; it changes under that executor's locks, and only while it
 * names an executor may that executor read the other members of a task that a
 * third party points at.
 *
 * A task is known by its id, never by its address. A callback may free its task,
 * and a new one may lie at that address before the callback returns. The new one
 * was zeroed, so it gets an id of its own when it is first held.
 */
#ifndef KPOOL_CORE_TASK_H
#define KPOOL_CORE_TASK_H

#include "deadline.h"

/* In flags, which last from one submit to the next. */
#define TASK_PRIORITY_MASK 3U
#define TASK_HAS_TIMEOUTS (1U << 2) /* or a deadline */
#define TASK_MUST_END (1U << 3) /* its owner cannot take it back: it needs its done */
#define TASK_HAS_STRAND (1U << 4)
#define TASK_OWN_TENANT (1U << 5) /* else its label stands in */
#define TASK_SILENT (1U << 6) /* its done only cleans up, and tells nobody */

/* In marks, which last for one submit. */
#define TASK_INHERITS_DEADLINE (1U << 0) /* which is in tick */
#define TASK_HAS_CONTEXT (1U << 1)
#define TASK_TRIGGERED (1U << 2)
#define TASK_EXPIRES (1U << 3) /* it is queued or held back, and among the timers too */
#define TASK_HAS_LANE (1U << 4) /* it is queued under its own tenant; see fair.c */
#define TASK_WRAPS (1U << 5) /* its run calls call.function, as does that of kpool_call() */
#define TASK_OWNER_COLLECTS (1U << 6) /* its result; see uncollected.c */

enum task_place {
	TASK_QUEUED,
	TASK_HELD_BACK, /* behind another task of its strand */
	TASK_DELAYED,
	TASK_BLOCKED, /* not accepted yet: its submitter waits for room */
	TASK_ENDING, /* has its result and waits for a thread to call its done */
	/* With no executor: */
	TASK_UNRUN,
	TASK_RAN,
};

#define task_of(entry) container_of(entry, struct kpool_task, priv.link)
#define task_of_timer(node) container_of(node, struct kpool_task, priv.timer)

static inline struct kpool_task *first_task(const struct list_head *list)
{
	return list_empty(list) ? NULL : task_of(list->next);
}

static inline unsigned long task_id(const struct kpool_task *task)
{
	return READ_ONCE(task->priv.id);
}

static inline bool task_is_periodic(const struct kpool_task *task)
{
	return task->priv.schedule > KPOOL_AFTER_DELAY;
}

/* Only plain tasks take the paths that hold a single lock. */
static inline bool task_is_plain(const struct kpool_task *task)
{
	return !(task->priv.schedule | (task->priv.marks & TASK_INHERITS_DEADLINE) |
		 (task->priv.flags & (TASK_PRIORITY_MASK | TASK_HAS_TIMEOUTS)));
}

/* One that was scheduled, triggered or continues another is never dropped for want of room. */
static inline bool task_may_be_dropped(const struct kpool_task *task)
{
	return !task->priv.schedule;
}

static inline enum kpool_priority task_priority(const struct kpool_task *task)
{
	return task->priv.flags & TASK_PRIORITY_MASK;
}

static inline u64 task_strand(const struct kpool_task *task)
{
	return task->priv.flags & TASK_HAS_STRAND ? task->priv.strand : 0;
}

static inline s64 task_queue_timeout(const struct kpool_task *task)
{
	return task->priv.flags & TASK_HAS_TIMEOUTS ? task->priv.queue_timeout : 0;
}

static inline s64 task_run_timeout(const struct kpool_task *task)
{
	return task->priv.flags & TASK_HAS_TIMEOUTS ? task->priv.run_timeout : 0;
}

/* The one that its owner set, or 0. */
static inline s64 task_own_deadline(const struct kpool_task *task)
{
	return task->priv.flags & TASK_HAS_TIMEOUTS ? task->priv.deadline : 0;
}

static inline s64 task_deadline(const struct kpool_task *task)
{
	if (task->priv.marks & TASK_INHERITS_DEADLINE)
		return task->priv.tick;
	return time_limit(0, task_own_deadline(task));
}

/* The caller's own function, where the task's run is one of kpool's that calls it. */
static inline const void *task_function(const struct kpool_task *task)
{
	bool wraps = (task->priv.marks & TASK_WRAPS) ||
		     (task->priv.flags & (TASK_MUST_END | KPOOL_TASK_IS_OPERATION)) ==
			     TASK_MUST_END;

	return wraps && task->priv.call.function ? task->priv.call.function :
						   (const void *)task->run;
}

/* Makes a held task ready for one submit. */
static inline void task_begin(struct kpool_task *task)
{
	if (!task->priv.id)
		WRITE_ONCE(task->priv.id, unique_id());
	task->priv.colour = 0;
	task->priv.marks = 0;
	task->priv.schedule = KPOOL_AT_ONCE;
	task->priv.label = 0;
}

static inline bool task_hold(struct kpool_task *task)
{
	/* Pairs with task_release(). A failure orders nothing. */
	return cmpxchg(&task->priv.held, 0, 1) == 0;
}

static inline void task_release(struct kpool_task *task)
{
	/* Pairs with task_hold(): the next submit sees all that this one wrote. */
	smp_store_release(&task->priv.held, 0);
}

/* When a task is to run. */
struct timing {
	enum kpool_schedule schedule;
	s64 delay;
	s64 period;
};

int task_set_timing(struct kpool_task *task, const struct timing *timing);

#endif
