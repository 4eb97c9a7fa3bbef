/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The executor makes every decision of a pool, and calls none of its owner's
 * code. Whatever has to be done (run a task, end one, start a thread) it hands
 * to the calling thread as a duty, recorded until that thread finishes it.
 *
 * Calls that take a duty return an enum kpool_duty_kind or a negative errno.
 */
#ifndef KPOOL_CORE_EXECUTOR_H
#define KPOOL_CORE_EXECUTOR_H

#include "ctl.h"
#include "duty.h"
#include "heap.h"
#include "executor/policy/policies.h"
#include "executor/policy/strand.h"
#include "executor/observe/observer.h"
#include "executor/observe/times.h"
#include "executor/policy/blocking.h"
#include "task.h"

struct executor;

/* In the module both are called under the locks, and in a process just after them. */
struct executor_ops {
	/* Call exec_tick() at @when, which is earlier than any pending request. */
	void (*arm)(struct executor *ex, s64 when);
	/* There is a new kind of chore, a state, an event or an interrupt. */
	void (*notify)(struct executor *ex);
};

/* After a wait for tasks or room that brought none, the next few are skipped; see gather.c. */
struct gathering {
	u16 skips, gap;
};

/*
 * Lock order: main_lock, out.lock, in.lock. A plain task passes through taking
 * in.lock once on its submitter and out.lock once on its worker. Almost all
 * else takes both, through exec_lock(); exec_unlock() then works out what
 * follows from the change, including what those two paths may do on their own.
 * A plain task that its waiter runs needs no such work, and uses exec_unlock_out().
 *
 * I: constant.  M: main_lock.  O: out.lock is enough.  Unmarked: written under both locks.
 */
struct executor {
	struct {
		struct kpool_spinlock lock; /* protects this struct */
		struct list_head tasks; /* plain ones, younger than all in out.tasks */
		u64 pushed; /* also read without the lock */
		u64 accepted;
		s64 credit; /* plain tasks that admission would certainly queue */
		u64 tenant; /* of those tasks, if tenants are told apart; see fair.c */
		bool may_wake; /* the next task needs an idle worker woken */
		u8 colour; /* of new tasks; see flush.c */
		unsigned int nr_waking; /* woken, and have yet to look at the queue */
		struct gathering gathering;
		struct worker *spinner; /* polls this, without the lock, instead of sleeping */
		struct unsorted unsorted;
	} in ____cacheline_aligned;

	struct {
		struct kpool_spinlock lock; /* protects this struct */
		bool attention; /* taking a task has consequences: use both locks */
		bool plain_lanes; /* the only such consequences are for the tenants' turns */
		struct gathering gathering;
		u64 taken; /* also read without the lock */
		unsigned int holds; /* counts exec_unlock*()s; also read without the lock */
		u64 completed;
		u64 serial; /* of the latest duty; also read without the lock */
		atomic_t reports; /* see exec_worker_reports(); needs no lock */
		unsigned int reports_seen;
		struct list_head tasks[NR_PRIORITIES];
		unsigned int passed_over[NR_PRIORITIES];
		unsigned int untimed_turns; /* see may_pass_newcomers() */
		s64 looked_at;
	} out ____cacheline_aligned;

	/* Written in most holds of both locks, and so kept apart from what those only read. */
	unsigned int nr_busy ____cacheline_aligned; /* have a duty, or start with a first task */
	unsigned int nr_first; /* the starting ones among those */
	unsigned int nr_idle;
	unsigned int nr_duties; /* O */
	unsigned int nr_running; /* O: the duties that are runs */
	unsigned int nr_offers;
	unsigned int nr_group_deques; /* that have no worker */
	bool may_fan_out; /* a worker that was woken has just arrived */
	bool members_turn;
	struct list_head duties; /* O: all that have a task or a member; see review.c */
	struct list_head idle; /* the most recently idle first, so that the rest time out */
	struct list_head waking; /* the idle ones that have been woken */
	struct list_head offers; /* deques that may hold members */
	struct list_head to_wake;
	u64 nr_unplain; /* in the queue */

	struct strands strands ____cacheline_aligned; /* O */
	struct meter meter; /* O */

	atomic_t ctl ____cacheline_aligned; /* the state also needs M; see ctl.h */
	const struct executor_ops *ops; /* I */
	const char *name; /* I */
	struct observer *observer; /* I: NULL unless someone can look at the pool */
	bool metered; /* a policy needs to know how long tasks run */
	bool timed; /* that, or the observer does; also read without the locks */
	bool tells_tenants; /* it tells tenants apart; also read without the locks */
	struct kpool_config config; /* also M; only its live settings */
	unsigned int worker_quota; /* I: the largest max_size allowed */
	unsigned int announces; /* I: the ANNOUNCE_BIT()s that the owner has hooks for */

	/* The count in ctl is nr_busy + nr_idle + nr_spare. */
	unsigned int nr_spare; /* starting without a task */
	unsigned int nr_ordered; /* those among them whose SPAWN nobody has taken yet */
	unsigned int limit; /* on nr_busy: max_size, or what the growth policy allows */
	s64 surplus_since; /* when keep-alive began to apply, or 0 */

	unsigned int nr_sealed;
	unsigned int epoch;
	bool review_due;
	struct list_head *to_visit; /* O: the next on duties, during a visit; see review.c */
	struct index duties_by_task;
	struct heap overruns;
	struct list_head to_interrupt;
	struct heap resends;

	u64 nr_expiring; /* waiting tasks that are among the timers */
	struct heap timers; /* delayed tasks, and waiting ones that expire */
	struct list_head delayed[2]; /* by task_is_periodic() */
	/* Tasks that the pool's settings would have dropped, but may not; see consent.h. */
	struct list_head spared_delayed;
	struct list_head *spared_until[NR_PRIORITIES]; /* the last at the front of each queue */
	struct list_head ending;
	u64 members_run; /* M: by workers that have exited */

	struct list_head blocked; /* submitters, the longest waiting first */
	bool awaits_room; /* see let_room_gather(); also read without the locks */
	struct list_head *blocked_to_tell; /* the next that has yet to see a change, or the head */
	struct list_head idle_waiters;
	struct list_head start_waiters;
	struct index task_waiters;
	struct {
		u64 left; /* tasks and duties; 0 if none is under way */
		u64 serial; /* of the last duty before it */
		u64 finished;
		unsigned int nr_callers;
		unsigned int replaced; /* flushes in a row that were given up */
		struct list_head waiters;
	} flush;
	unsigned int nr_pins;
	void *discarded; /* O: see exec_discard() */

	s64 armed; /* when exec_tick() will be called; also read without the locks */
	s64 timed_since; /* tasks from before a timeout was set count from here */
	s64 metered_since; /* likewise, for shedding */
	s64 sample_at; /* when to look for blocked workers */
	s64 sample_gap;
	s64 retry_at; /* until when no worker is ordered, because one failed to start */
	s64 retry_gap;
	bool saturated; /* a submit found no room since the last sample */
	bool reclaiming; /* the caller of shutdown_now is emptying the queue */
	bool draining; /* the pool's own tasks may still submit */
	bool drained; /* it has been, so periodic tasks stop */
	bool news; /* a state, an event or an interrupt that the host has yet to hear of */
	bool announcing;
	unsigned int unannounced;
	unsigned int chores; /* KPOOL_DUTY_BIT()s; also read without the locks */

	struct kpool_stats stats; /* the counters that have no other home */
	s64 blocked_at; /* until when stats.blocked_ns has counted them */
	u64 nr_overloads; /* rejections for want of room */

	struct adaptive adaptive;
	struct shed shed;
	struct fair fair;

	struct sched_events events ____cacheline_aligned;

	struct mutex main_lock;
	struct list_head workers; /* written under M and both locks: from start to exit */
	unsigned int largest_size; /* M */
	struct completion terminated;
	s64 created_at; /* I */
	struct kpool_rules rules; /* I */
	struct kpool_values intended; /* also M */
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
/* Waits for room. Under CALLER_RUNS, or from a task of the pool, the caller runs it instead. */
#define EXEC_SUBMIT_FEED (1U << 20)
#define EXEC_SUBMIT_SEQUEL (1U << 21) /* goes on with accepted work: needs no room */
#define EXEC_SUBMIT_TIMED (1U << 22) /* has a deadline */

struct submission {
	unsigned int flags; /* KPOOL_SUBMIT_* and EXEC_SUBMIT_* */
	s64 slice; /* if not 0, blocking gives -EINTR after this long */
	s64 waited;
	s64 deadline; /* for blocking, and for a run on the caller */
};

static inline void submission_set_deadline(struct submission *sub, s64 deadline)
{
	sub->flags |= EXEC_SUBMIT_TIMED;
	sub->deadline = deadline;
}

static inline s64 submission_deadline(const struct submission *sub)
{
	return sub->flags & EXEC_SUBMIT_TIMED ? sub->deadline : KPOOL_FOREVER;
}

struct trigger {
	s64 when; /* or 0 for now */
	unsigned int flags; /* KPOOL_SUBMIT_FROM_TASK */
	bool moves; /* a run that is due already gets this time too */
};

struct steal {
	struct kpool_task *task;
	s64 give_up; /* when its run is interrupted */
	s64 deadline; /* of the task that waits */
	bool reluctant; /* leave it to a worker that is on its way */
	bool has_stack;
};

/* A thread that adds to a group or waits for it. */
struct group_caller {
	struct deque *deque; /* its own, if it is a worker that has one */
	s64 give_up;
	bool from_task;
	bool has_stack;
	bool runs_it;
};

/*
 * A task that has not begun ends as a chore, and exec_cancel() returns NONE. Only for
 * one that is never submitted twice, and so cannot both wait and run.
 */
#define EXEC_CANCEL_DEFER (1U << 16)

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

/* submit.c */
bool exec_try_submit(struct executor *ex, struct kpool_task *task);
int exec_submit(struct executor *ex, struct kpool_task *task, struct submission *sub,
		struct duty *duty);
unsigned int exec_enqueue(struct executor *ex, struct kpool_task *const *tasks, unsigned int count);

/* worker.c */
int exec_worker_start(struct executor *ex, struct worker *worker, struct duty *spawn);
void exec_worker_reports(struct executor *ex, struct worker *worker);
int exec_worker_next(struct executor *ex, struct worker *worker, bool repeat);
void exec_worker_exit(struct executor *ex, struct worker *worker);

/* growth.c */
int exec_prestart(struct executor *ex, struct duty *duty);
unsigned int exec_width(struct executor *ex);

/* duty.c */
unsigned int exec_chores(struct executor *ex);
int exec_next_chore(struct executor *ex, unsigned int kinds, struct duty *duty);
void exec_finish(struct executor *ex, struct duty *duty);

/* cancel.c */
int exec_cancel(struct executor *ex, struct kpool_task *task, unsigned int flags,
		struct duty *duty);
void exec_give_back(struct executor *ex, struct kpool_task *task);
int exec_steal(struct executor *ex, struct steal *how, struct duty *duty);

/* trigger.c */
int exec_trigger(struct executor *ex, struct kpool_task *task, const struct trigger *how);

/* members.c */
struct deque *deque_new(bool has_worker);
void exec_offer(struct executor *ex, struct deque *deque);

/* group.c */
void exec_adopt_deque(struct executor *ex, struct worker *worker, struct deque *deque);
int exec_group_add(struct executor *ex, const struct member *member,
		   const struct group_caller *caller, struct duty *duty);
void exec_group_fail(struct executor *ex, struct kpool_group *group, int result);
int exec_group_then(struct executor *ex, struct kpool_group *group, struct kpool_task *sequel,
		    bool from_task);
void exec_group_wait_begin(struct executor *ex, struct kpool_group *group,
			   struct inline_wait *inline_wait, int result);
int exec_group_wait(struct executor *ex, struct kpool_group *group,
		    const struct group_caller *caller, struct duty *duty, int *result);

/* lifecycle.c */
int exec_shutdown(struct executor *ex, unsigned int flags, const struct kpool_actor *outsider);
void exec_pin(struct executor *ex, int change);

/* uncollected.c */
void exec_count_uncollected(struct executor *ex, const struct kpool_task *task, int change);

/* wait.c */
int exec_wait(struct executor *ex, enum kpool_wait what, unsigned long id, s64 deadline,
	      bool interruptible);
int exec_flush_task(struct executor *ex, const struct kpool_task *task, s64 deadline);

/* flush.c */
int exec_flush(struct executor *ex, s64 deadline);

/* timers.c */
void exec_tick(struct executor *ex);

#endif
