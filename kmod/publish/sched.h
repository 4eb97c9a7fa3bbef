/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Scheduler events. Probes on the scheduler's tracepoints follow each pool's threads,
 * write what they see into the structs of kpool_sched.h, and raise the pool's alarm.
 * Those structs may be a program's memory, so nothing that matters is kept only there.
 */
#ifndef KPOOL_PUBLISH_SCHED_H
#define KPOOL_PUBLISH_SCHED_H

#include <linux/irq_work.h>
#include <linux/rhashtable-types.h>
#include <linux/xarray.h>

#include "executor/api/api.h"

/* One pool. */
struct sched_watch {
	raw_spinlock_t lock; /* inside the run queues' locks, so wake nobody under it */
	unsigned int blocked; /* protected by lock */
	struct kpool_sched_pool *shared; /* constant once a thread is watched */
	struct irq_work alarm;
	atomic_t nr_gone; /* threads that ended without leaving */
};

enum watched_state {
	WATCHED_RUNS,
	WATCHED_WAITS, /* for a CPU */
	WATCHED_SLEEPS,
	WATCHED_GONE, /* it has died, or become another program */
};

/* One thread. Unmarked: written by its own events, which the scheduler serialises. */
struct watched {
	struct rhash_head hashed;
	struct task_struct *task; /* constant, and held */
	struct sched_watch *watch; /* constant */
	struct kpool_sched_thread *shared; /* constant */
	u64 exec_id; /* constant */
	enum watched_state state;
	u64 since;
	u64 blocked_ns, cpu_wait_ns;
	bool counted; /* in the watch's blocked; also needs its lock */
	bool missed_alarm; /* raise it again once the thread sleeps; no lock */
	bool holds_probes; /* used by the thread itself, or by whoever removes it */
	struct rcu_head rcu;
};

/* sched_probe.c */
int probes_get(void);
void probes_put(void);
void probes_exit(void);

/* sched.c */
void sched_watch_init(struct sched_watch *watch, struct kpool_sched_pool *shared,
		      void (*alarm)(struct irq_work *work));
void sched_watch_destroy(struct sched_watch *watch);
bool sched_alarm_is_due(struct sched_watch *watch);
int watched_add(struct watched *thread, struct sched_watch *watch,
		struct kpool_sched_thread *shared);
void watched_remove(struct watched *thread);
struct watched *watched_self(void);
int watched_resume(struct watched *thread);
void watched_pause(struct watched *thread);
void sched_note_switch(void *unused, bool preempted, struct task_struct *prev,
		       struct task_struct *next, unsigned int prev_state);
void sched_note_wakeup(void *unused, struct task_struct *task);
int sched_events_init(void);
void sched_events_exit(void);

/* sched_kthread.c. But for the first, they act on the calling worker. */
void sched_kthreads_init(struct sched_watch *watch, struct executor *ex);
void sched_kthread_join(struct sched_watch *watch, struct worker *worker);
void sched_kthread_resume(void);
void sched_kthread_pause(void);
void sched_kthread_leave(void);

/* sched_program.c */
struct sched_program {
	struct sched_watch watch;
	struct mutex lock; /* for joins and leaves */
	struct xarray threads; /* by id */
	u64 address; /* of watch.shared, in the program */
	struct page *page; /* that holds it */
};

void sched_program_init(struct sched_program *program);
void sched_program_destroy(struct sched_program *program);
int sched_program_join(struct sched_program *program, const void __user *user);
int sched_program_leave(struct sched_program *program);

#endif
