// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A kthread works inside the cgroups of its pool's creator, the only way to obey
 * their CPU quota, cpuset and I/O limits. But the freezer counts a kthread without
 * ever freezing it, and a cgroup with one in it cannot be removed. So it leaves
 * when it has had nothing to do for a moment, and for as long as a freeze lasts.
 * Moving takes milliseconds, which is why it does not leave after every job.
 */
#include <linux/cgroup.h>
#include <linux/sched/signal.h>
#include <linux/umh.h>

#include "host.h"

#define IDLE_TIMEOUT_NS (100 * NSEC_PER_MSEC)

/* Within what the calling kthread's cpuset allows, which is what it has after joining one. */
void kthread_take_place(struct host *host)
{
	cpumask_var_t cpus;

	set_user_nice(current, host->nice);
	if (cpumask_subset(current->cpus_ptr, &host->cpus) || !alloc_cpumask_var(&cpus, GFP_KERNEL))
		return;

	if (cpumask_and(cpus, current->cpus_ptr, &host->cpus))
		set_cpus_allowed_ptr(current, cpus);
	free_cpumask_var(cpus);
}

/* Under RCU. NULL once the process has gone. */
static struct task_struct *live_thread_of(struct pid *process)
{
	struct task_struct *leader = pid_task(process, PIDTYPE_TGID);
	struct task_struct *thread;

	if (!leader)
		return NULL;
	for_each_thread(leader, thread) {
		if (!(READ_ONCE(thread->flags) & PF_EXITING))
			return thread;
	}
	return NULL;
}

static bool is_freezing(struct task_struct *task)
{
	return test_bit(CGRP_FREEZE, &task_dfl_cgroup(task)->flags);
}

static bool shares_cgroups(struct task_struct *task)
{
	return rcu_access_pointer(task->cgroups) == rcu_access_pointer(current->cgroups);
}

/* Puts @task's reference. */
static int move_beside(struct task_struct *task, struct host *host)
{
	int err = cgroup_attach_task_all(task, current);

	put_task_struct(task);
	kthread_take_place(host);
	return err;
}

/* Fails, so that the helper exits there instead of running a program. */
static int pass_through(struct subprocess_info *helper, struct cred *cred)
{
	return cgroup_attach_task_all(helper->data, current) ?: -ECANCELED;
}

/*
 * The freezer recounts a cgroup when a task leaves it, unless that is a kthread, and
 * so would wait for this one for ever. A usermode helper is the only other kind of
 * task that a module can make.
 */
static void make_freezer_recount(struct host *host)
{
	struct subprocess_info *helper;
	struct task_struct *creator;

	rcu_read_lock();
	creator = live_thread_of(host->creator.process);
	creator = creator && is_freezing(creator) ? get_task_struct(creator) : NULL;
	rcu_read_unlock();
	if (!creator)
		return;

	helper = call_usermodehelper_setup("/", NULL, NULL, GFP_KERNEL | __GFP_NOFAIL, pass_through,
					   NULL, creator);
	if (helper)
		call_usermodehelper_exec(helper, UMH_WAIT_EXEC);
	put_task_struct(creator);
}

/* Also before a kthread exits, since the freezer would not recount after that either. */
int cgroup_go_home(struct host *host)
{
	struct task_struct *home;
	int err;

	rcu_read_lock();
	home = rcu_dereference(current->real_parent);
	home = host->creator.process && !shares_cgroups(home) ? get_task_struct(home) : NULL;
	rcu_read_unlock();
	if (!home)
		return 0;

	err = move_beside(home, host);
	if (!err)
		make_freezer_recount(host);
	return err;
}

/* A worker has idle timeout exactly while it is in the creator's cgroups. */
void cgroup_leave(struct host *host, struct worker *worker)
{
	if (worker->idle_timeout && !cgroup_go_home(host))
		worker->idle_timeout = 0;
}

/* Returns 0 when in place, -EAGAIN during a freeze, or why the job must not run. */
static int try_join(struct host *host, struct worker *worker)
{
	struct task_struct *creator;
	int err = 0;

	rcu_read_lock();
	creator = live_thread_of(host->creator.process);
	if (!creator)
		err = -ECANCELED;
	else if (is_freezing(creator))
		err = -EAGAIN;
	creator = err || shares_cgroups(creator) ? NULL : get_task_struct(creator);
	rcu_read_unlock();
	if (!creator)
		return err;

	worker->idle_timeout = IDLE_TIMEOUT_NS;
	return move_beside(creator, host);
}

/* Cheap if there is nothing to do. A module's pool joins no one. */
int cgroup_join(struct host *host, struct worker *worker)
{
	int err;

	if (!host->creator.process)
		return 0;

	while ((err = try_join(host, worker)) == -EAGAIN) {
		cgroup_leave(host, worker);
		err = kpool_sleep(IDLE_TIMEOUT_NS);
		if (err)
			break;
	}
	return err;
}
