/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A pool's kthreads, and how they come to run where and as their pool's creator would. */
#ifndef KPOOL_HOST_KTHREAD_H
#define KPOOL_HOST_KTHREAD_H

#include <linux/cpumask.h>
#include <linux/kthread.h>
#include <linux/workqueue.h>

#include "executor/core/executor.h"

/* After idling this long, a kthread leaves its creator's cgroups and lets go of the probes. */
#define IDLE_TIMEOUT_NS (100 * NSEC_PER_MSEC)

struct host;

/* What a pool's kthreads have in common. I: constant. */
struct placement {
	struct cpumask cpus; /* I */
	int policy; /* I */
	int nice; /* I */
	int io_priority; /* I */
	bool freezable; /* I */

	atomic_t nr_kthreads;
	atomic_t nr_joined; /* those that are in the creator's cgroups */
	atomic64_t crowded_at; /* when one was last kept out by pids.max */
};

/* CPU time that a kthread has reserved of its cgroup's quota. */
struct cpu_credit {
	u64 runtime; /* the kthread's own, when it last looked */
	s64 left;
	s64 usable_at;
};

struct pool_kthread {
	struct thread_body body;
	struct host *host;
	struct spawn *spawn;
	struct task_struct *task;
	struct work_struct reap;
	/* Only the kthread itself uses these. */
	struct worker *worker;
	s64 joined_at; /* 0 unless it is in the creator's cgroups */
	struct cpu_credit credit;
};

/* For a pool's kthread only. */
static inline struct pool_kthread *this_kthread(void)
{
	return container_of((struct thread_body *)kthread_data(current), struct pool_kthread, body);
}

/* A sleep that the host imposes is not the task's, and must not get the kthread a stand-in. */
static inline u64 kthread_step_out(struct pool_kthread *thread)
{
	u64 run = thread->worker->sched.inside;

	WRITE_ONCE(thread->worker->sched.inside, 0);
	return run;
}

static inline void kthread_step_in(struct pool_kthread *thread, u64 run)
{
	WRITE_ONCE(thread->worker->sched.inside, run);
}

/* placement.c */
void placement_init(struct placement *placement, const struct kpool_config *config,
		    bool for_program);
void placement_adopt(const struct placement *placement);
void placement_keep_cpus(const struct placement *placement);

/* cgroup.c. All but the first three act on the calling kthread. */
int cgroup_moves_init(void);
void cgroup_moves_exit(void);
bool cgroup_has_room(struct host *host, int nr_kthreads);
int cgroup_join(void);
void cgroup_leave(void);
int cgroup_sleep(s64 ns);

/* limits.c */
struct cgroup_subsys_state *controller_get(struct task_struct *task, const char *name);
s64 pids_room(struct task_struct *task);
bool cpu_limit(struct cgroup_subsys_state *cpu, s64 *quota_ns, s64 *period_ns);
s64 cpu_usage(struct cgroup_subsys_state *cpu);

/* throttle.c */
s64 throttle_delay(struct cpu_credit *credit);
void throttle_exit(void);

#endif
