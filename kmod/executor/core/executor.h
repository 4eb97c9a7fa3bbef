/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The executor makes every decision of a pool, and calls none of its owner's
 * code. Whatever has to be done (run a task, end one, start a thread) it hands
 * to the calling thread as a duty, recorded in a duty until that thread
 * finishes it. So the thread may be on the far side of a system call.
 *
 * Calls that take a duty return an enum kpool_duty_kind or a negative errno.
 */
#ifndef KPOOL_CORE_EXECUTOR_H
#define KPOOL_CORE_EXECUTOR_H

#include "ctl.h"
#include "heap.h"
#include "executor/observe/observer.h"
#include "executor/observe/times.h"
#include "executor/policy/blocking.h"
#include "task.h"

#define NR_PRIORITIES 3

struct executor;

/* A duty in progress. Protected by out.lock. */
struct duty {
	struct list_head node; /* on duties; an idle worker's is on idle */
	struct kpool_task *task; /* only to be compared: a callback may have freed it */
	struct port_thread *thread;
	const void *function; /* of a run; only to be shown */
	u64 serial; /* no two runs in a pool have the same */
	s64 started_at; /* if a timeout or the observer needs it */
	s64 waited;
	struct times *times; /* its worker's, if there are scheduler events */
	s64 run_timeout; /* the task's own */
	enum kpool_duty_kind kind;
	int result; /* for END and ANNOUNCE; after a RUN, its own thread stores the task's */
	u8 label;
	u32 id; /* for whoever carries duties across the device */
	bool plain; /* its end needs only out.lock */
	bool stolen; /* from the queue, by a task that waits for it */
	bool cancelled; /* a periodic task will not run again */
	bool sealed; /* the task may not be submitted again */
	bool overran;
	bool interrupted; /* also read without the lock, by its own thread */
};

struct worker {
	struct duty duty;
	struct list_head member; /* on workers */
	struct kpool_sched_thread sched __within_a_page; /* inside is the duty's serial; no lock */
	struct times times;
	u64 last_blocked; /* blocked_run() at the last sample; needs main_lock */
	s64 idle_since; /* 0 until keep-alive applies */
	s64 idle_timeout; /* if not 0, exec_worker_next() gives -EAGAIN after idling this long */
	bool retired;
	struct tally tally; /* needs out.lock */
};

/* All are called with both locks held. */
struct executor_ops {
	/* Call exec_tick() at @when, which is earlier than any pending request. */
	void (*arm)(struct executor *ex, s64 when);
	/* There is a new kind of chore, or news. At most once in a hold of the locks. */
	void (*notify)(struct executor *ex);
	/* Repeated, ever more slowly, for as long as the interrupted task runs. */
	void (*interrupt)(struct executor *ex, struct duty *duty);
};

/*
 * Lock order: main_lock, out.lock, in.lock. A plain task passes through taking
 * in.lock once on its submitter and out.lock once on its worker. Everything
 * else takes both, through exec_lock(); exec_unlock() then works out what
 * follows from the change, including what those two paths may do on their own.
 *
 * I: constant.  M: main_lock.  Unmarked: written under both locks.
 */
struct executor {
	struct {
		struct kpool_spinlock lock; /* protects this struct */
		struct list_head tasks; /* plain ones, younger than all in out.tasks */
		u64 pushed; /* also read without the lock */
		u64 accepted;
		s64 credit; /* plain tasks that admission would certainly queue */
		bool may_wake; /* the next task needs an idle worker woken */
		struct worker *waking; /* woken, and has yet to look at the queue */
		struct worker *spinner; /* polls this, without the lock, instead of sleeping */
	} in ____cacheline_aligned;

	struct {
		struct kpool_spinlock lock; /* protects this struct */
		bool attention; /* taking a task has consequences: use both locks */
		u16 gather_in, gather_gap; /* see gather.c */
		u64 taken;
		u64 completed;
		u64 serial;
		struct list_head tasks[NR_PRIORITIES];
	} out ____cacheline_aligned;

	atomic_t ctl ____cacheline_aligned; /* the state also needs M; see ctl.h */
	const struct executor_ops *ops; /* I */
	const char *name; /* I */
	struct observer *observer; /* I: NULL unless tasks are timed */
	struct kpool_config config; /* also M; only its live settings */
	unsigned int worker_quota; /* I: the largest max_size allowed */
	unsigned int announces; /* I: the ANNOUNCE_BIT()s that the owner has hooks for */

	/* The count in ctl is nr_busy + nr_idle + nr_spare. */
	unsigned int nr_busy; /* have a duty, or are starting with a first task */
	unsigned int nr_first; /* the starting ones among those */
	unsigned int nr_idle;
	unsigned int nr_spare; /* starting without a task */
	unsigned int nr_ordered; /* those among them whose SPAWN nobody has taken yet */
	unsigned int limit; /* on nr_busy: max_size, or what growth on blocking allows */
	struct list_head idle; /* the most recently idle first, so that the rest time out */
	struct list_head duties; /* every duty that has a task */
	unsigned int nr_sealed;

	unsigned int passed_over[NR_PRIORITIES];
	u64 nr_unplain; /* in the queue */
	struct heap timers; /* delayed tasks, and queued ones with a timeout of their own */
	struct list_head delayed[2]; /* by task_is_periodic() */
	struct list_head ending;

	struct list_head blocked; /* submitters, the longest waiting first */
	s64 blocked_at; /* until when stats.blocked_ns has counted them */
	struct list_head waiters; /* for idleness, a task, or workers to start */
	unsigned int nr_pins;

	s64 armed; /* when exec_tick() will be called; also read without the locks */
	s64 timed_since; /* tasks from before a timeout was set count from here */
	s64 scan_at; /* when to look at the duties' timeouts and interrupts */
	s64 scan_gap;
	s64 sample_at; /* when to look for blocked workers */
	s64 sample_gap;
	s64 retry_at; /* until when no worker is ordered, because one failed to start */
	s64 retry_gap;
	bool saturated; /* a submit found no room since the last sample */
	bool reclaiming; /* the caller of shutdown_now is emptying the queue */
	bool news; /* a state, an event or an interrupt that the host has yet to hear of */
	bool announcing;
	unsigned int unannounced;
	unsigned int chores; /* KPOOL_DUTY_BIT()s; also read without the locks */

	struct kpool_stats stats; /* the counters that have no other home */
	u64 nr_overloads; /* rejections for want of room */

	struct sched_events events ____cacheline_aligned;

	struct mutex main_lock;
	struct list_head workers; /* written under M and both locks: from start to exit */
	unsigned int largest_size; /* M */
	struct completion terminated;
	s64 created_at; /* I */
	struct kpool_rules rules; /* I */
	struct kpool_values intended; /* M */
};

#define ANNOUNCE_BIT(state) (1U << (state))
#define ANNOUNCE_STATES (ANNOUNCE_BIT(KPOOL_TERMINATED + 1) - ANNOUNCE_BIT(KPOOL_SHUTDOWN))

/* What an executor is made from. */
struct pool_plan {
	struct kpool_config config; /* has been through config_resolve() */
	struct kpool_rules rules;
	unsigned int announces;
};

/* Never sleeps; growth and discards become chores. */
#define EXEC_SUBMIT_ATOMIC (1U << 16)
#define EXEC_SUBMIT_NO_BLOCK (1U << 17) /* BLOCK acts as ABORT */
#define EXEC_SUBMIT_NO_RUN (1U << 18) /* CALLER_RUNS acts as ABORT */

struct submission {
	unsigned int flags; /* KPOOL_SUBMIT_* and EXEC_SUBMIT_* */
	s64 slice; /* if not 0, blocking gives -EINTR after this long */
	s64 waited;
};

/*
 * A task that has not begun ends as a chore, and exec_cancel() returns NONE. Only for
 * one that is never submitted twice, and so cannot both wait and run.
 */
#define EXEC_CANCEL_DEFER (1U << 16)

/* Whoever was reclaiming the queue has given up. */
#define EXEC_SHUTDOWN_ABANDON (1U << 16)

static inline enum kpool_state exec_state(const struct executor *ex)
{
	return ctl_state(atomic_read(&ex->ctl));
}

/* executor.c */
int config_prepare(struct pool_plan *plan, const struct kpool_config *given,
		   struct kpool_error *why);
int exec_init(struct executor *ex, const struct pool_plan *plan, const char *name,
	      const struct executor_ops *ops);
void exec_destroy(struct executor *ex);
int exec_reconfigure(struct executor *ex, const struct kpool_values *values,
		     const struct kpool_actor *outsider, struct kpool_error *why);

/* labels.c */
unsigned int exec_label(struct executor *ex, const char *name, bool may_sleep);

/* inspect.c */
int exec_inspect(struct executor *ex, enum kpool_record what, u64 index, void *records,
		 size_t size);
void exec_query(struct executor *ex, struct kpool_stats *stats, struct kpool_values *values);

/* admission.c */
int exec_submit(struct executor *ex, struct kpool_task *task, struct submission *sub,
		struct duty *duty);
unsigned int exec_enqueue(struct executor *ex, struct kpool_task *const *tasks, unsigned int count);

/* worker.c */
int exec_worker_start(struct executor *ex, struct worker *worker, struct duty *duty);
int exec_worker_next(struct executor *ex, struct worker *worker, bool repeat);
void exec_worker_exit(struct executor *ex, struct worker *worker);

/* growth.c */
int exec_prestart(struct executor *ex, struct duty *duty);

/* duty.c */
unsigned int exec_chores(struct executor *ex);
int exec_next_chore(struct executor *ex, unsigned int kinds, struct duty *duty);
void exec_finish(struct executor *ex, struct duty *duty);

/* cancel.c */
int exec_cancel(struct executor *ex, struct kpool_task *task, unsigned int flags,
		struct duty *duty);

/* interrupt.c */
unsigned int exec_list_interrupted(struct executor *ex, u64 *serials, unsigned int count);

/* lifecycle.c */
int exec_shutdown(struct executor *ex, unsigned int flags, const struct kpool_actor *outsider);
void exec_pin(struct executor *ex, int change);

/* wait.c */
int exec_wait(struct executor *ex, enum kpool_wait what, const struct kpool_task *task,
	      s64 deadline, bool interruptible);

/* timers.c */
void exec_tick(struct executor *ex);

#endif
