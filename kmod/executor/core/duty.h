/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The records that a thread lends to the executor, usually from its own stack. */
#ifndef KPOOL_CORE_DUTY_H
#define KPOOL_CORE_DUTY_H

#include "deque.h"
#include "executor/observe/observer.h"
#include "executor/observe/times.h"
#include "executor/policy/blocking.h"
#include "index.h"

/* A thread that sleeps until another has something for it. Protected by both locks. */
struct waiter {
	struct list_head node; /* on what it waits for, then on to_wake, then empty */
	struct port_thread *thread;
	bool woken;
};

/* A request that a thread give up what it is running. See interrupt.c. */
struct interrupt {
	bool raised; /* also read without the locks, by that thread; the rest counts only if set */
	struct port_thread *thread;
	struct list_head unsent; /* on to_interrupt, or empty */
	struct kpool_heap_node resend; /* on resends, if not unsent */
	s64 gap;
};

/* A worker that runs a group's members with no duty. Set before the group points to it. */
struct inline_wait {
	struct port_thread *thread;
	struct interrupt interrupt;
};

/* A run that kpool_trigger() has asked for while the task was busy. */
enum rerun {
	RERUN_NONE,
	RERUN_DUE,
	RERUN_CANCELLED,
};

/* Something that one thread is doing for the pool. Protected by out.lock. */
struct duty {
	struct list_head node; /* on duties; an idle worker's is on idle or waking */
	struct kpool_task *task; /* a callback may have freed it */
	unsigned long task_id;
	const void *function; /* of a run; only to be shown */
	struct port_thread *thread;
	u64 serial; /* no two duties of a pool have the same */
	s64 started_at; /* if a timeout, a policy or the observer needs it */
	s64 waited;
	struct times *times; /* its worker's, if there are scheduler events */
	enum kpool_duty_kind kind;
	int result; /* for END and ANNOUNCE; after a RUN, its own thread stores the task's */
	u8 label;
	bool plain; /* its end needs only out.lock, unless it has a strand or a lane to give up */
	bool stolen; /* from the queue, by a task that waits for it */
	bool periodic;
	bool cancelled; /* a periodic task will not run again */
	bool sealed; /* the task may not be submitted again */
	bool overran;
	bool reported; /* written without the locks; see exec_worker_reports() */
	bool flushing; /* a flush waits for it, though it began later */
	struct interrupt interrupt;

	/* See review.c. */
	unsigned int epoch; /* 0 until it is in the index */
	struct index_node by_task;

	s64 deadline; /* which its subtasks inherit */
	s64 overrun_at; /* by the task's own timeout and deadline */
	s64 give_up; /* when the wait ends inside which it runs */
	struct kpool_heap_node timer; /* on overruns, unless the key is KPOOL_FOREVER */

	struct worker *inside_of; /* if a worker runs it inside another duty */
	struct duty *outer; /* that worker's nested before */

	struct lane *lane; /* that is charged for it; see fair.c */
	s64 turn_began; /* in that lane */
	unsigned int turn_tasks; /* that have followed the first in that turn */
	struct strand *strand; /* whose turn it has */
	enum rerun rerun;
	s64 rerun_at;

	/* In place of a task, if member.group is set. */
	struct member member;
	struct list_head in_group;
	struct kpool_group *awaited; /* by its thread, which runs it meanwhile */
	struct deque *deque; /* its thread's, if that is a worker */
	unsigned int deque_base; /* what lies there from this index on descends from it */
	struct kpool_group *served; /* by that deque before */
};

struct worker {
	struct duty duty;
	struct list_head member; /* on workers */
	struct kpool_sched_thread sched __within_a_page; /* inside is the duty's serial; no lock */
	struct times times;
	u64 last_blocked; /* blocked_run() at the last sample; needs main_lock */
	s64 idle_since; /* 0 unless keep-alive applied then */
	s64 wakes_at; /* while idle */
	s64 idle_timeout; /* if not 0, exec_worker_next() gives -EAGAIN after idling this long */
	bool woken; /* it is on waking */
	bool retired;
	struct duty *nested; /* the innermost that it does inside its own */
	struct deque *deque; /* made by its first group; its own */
	u64 members_run; /* from that deque, with no duty; it alone writes this */
	struct tally tally; /* needs out.lock */
};

/* For a duty that the calling worker runs inside its own. Its end undoes this. */
static inline void worker_nest(struct worker *worker, struct duty *duty)
{
	duty->inside_of = worker;
	duty->outer = worker->nested;
	/* Pairs with worker_innermost(). */
	smp_store_release(&worker->nested, duty);
}

/* What the worker is really running. Needs out.lock. */
static inline struct duty *worker_innermost(struct worker *worker)
{
	/* Pairs with worker_nest(). */
	return smp_load_acquire(&worker->nested) ?: &worker->duty;
}

#endif
