// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A kthread works inside the cgroups of its pool's creator, the only way to obey
 * their CPU quota, cpuset and I/O limits. But the freezer counts a kthread without
 * ever freezing it, and a cgroup with one in it cannot be removed. So it leaves
 * when it has had nothing to do for a moment, and for as long as a freeze lasts.
 * Moving takes milliseconds, which is why it does not leave after every job.
 *
 * A move holds locks that every fork and every change of a cgroup on the host needs.
 * A task that moved itself could be throttled with them, so a work item moves it.
 */
#include <linux/cgroup.h>
#include <linux/sched/signal.h>
#include <linux/umh.h>

#include "host.h"

/* How long a kthread keeps its place while pids.max keeps out another, which has a task too. */
#define TURN_NS NSEC_PER_SEC

/* Ordered, so that two moves cannot both take the last place. */
static struct workqueue_struct *moves;

struct move {
	struct work_struct work;
	struct task_struct *task;
	struct task_struct *beside;
	bool needs_room;
	int err;
};

int cgroup_moves_init(void)
{
	moves = alloc_ordered_workqueue("kpool-cgroup", WQ_HIGHPRI);
	return moves ? 0 : -ENOMEM;
}

void cgroup_moves_exit(void)
{
	destroy_workqueue(moves);
	throttle_exit();
}

static void make_move(struct work_struct *work)
{
	struct move *move = container_of(work, struct move, work);

	/* The kernel holds only a fork to pids.max. */
	if (move->needs_room && pids_room(move->beside) <= 0)
		move->err = -EAGAIN;
	else
		move->err = cgroup_attach_task_all(move->beside, move->task);
}

static int move_beside(struct task_struct *task, bool needs_room)
{
	struct move move = { .task = current, .beside = task, .needs_room = needs_room };

	INIT_WORK_ONSTACK(&move.work, make_move);
	queue_work(moves, &move.work);
	flush_work(&move.work);
	destroy_work_on_stack(&move.work);
	return move.err;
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

/* Returns a reference, or NULL. */
static struct task_struct *get_creator(struct host *host)
{
	struct task_struct *creator;

	rcu_read_lock();
	creator = live_thread_of(host->creator.process);
	if (creator)
		get_task_struct(creator);
	rcu_read_unlock();
	return creator;
}

static bool is_freezing(struct task_struct *task)
{
	bool freezing;

	rcu_read_lock();
	freezing = test_bit(CGRP_FREEZE, &task_dfl_cgroup(task)->flags);
	rcu_read_unlock();
	return freezing;
}

static bool shares_cgroups(struct task_struct *task)
{
	return rcu_access_pointer(task->cgroups) == rcu_access_pointer(current->cgroups);
}

/* May a pool have @nr_kthreads? They take at most half of what its program leaves of pids.max. */
bool cgroup_has_room(struct host *host, int nr_kthreads)
{
	/* Pairs with note_move(), or a kthread moving in could count as joined and as free room. */
	int nr_joined = atomic_read_acquire(&host->placement.nr_joined);
	struct task_struct *creator = get_creator(host);
	s64 room;

	if (!creator)
		return true;

	room = pids_room(creator);
	put_task_struct(creator);
	return room >= 2 * nr_kthreads - 1 - nr_joined;
}

/* Fails, so that the helper exits there instead of running a program. */
static int pass_through(struct subprocess_info *helper, struct cred *cred)
{
	helper_cease_to_be_kthread();
	return move_beside(helper->data, false) ?: -ECANCELED;
}

/*
 * The freezer recounts a cgroup when a task leaves it, unless that is a kthread, and
 * so would wait for this one for ever. A usermode helper is the only other kind of
 * task that a module can make.
 */
static void make_freezer_recount(struct host *host)
{
	struct task_struct *creator = get_creator(host);
	struct subprocess_info *helper = NULL;

	if (!creator)
		return;

	if (is_freezing(creator))
		helper = call_usermodehelper_setup("/", NULL, NULL, GFP_KERNEL | __GFP_NOFAIL,
						   pass_through, NULL, creator);
	if (helper)
		call_usermodehelper_exec(helper, UMH_WAIT_EXEC);
	put_task_struct(creator);
}

static void note_move(struct pool_kthread *thread, bool joined)
{
	struct placement *placement = &thread->host->placement;

	/* Pairs with cgroup_has_room(): the move shows in pids.current first. */
	smp_mb__before_atomic();
	atomic_add(joined - !!thread->joined_at, &placement->nr_joined);
	thread->joined_at = joined ? clock_now() : 0;
	placement_keep_cpus(placement);
}

/* Also before a kthread exits, since the freezer would not recount after that either. */
void cgroup_leave(void)
{
	struct pool_kthread *thread = this_kthread();
	struct task_struct *home;
	int err;

	if (!thread->joined_at)
		return;

	rcu_read_lock();
	home = get_task_struct(rcu_dereference(current->real_parent));
	rcu_read_unlock();
	err = move_beside(home, false);
	put_task_struct(home);
	if (err)
		return;

	note_move(thread, false);
	make_freezer_recount(thread->host);
}

static int move_in(struct pool_kthread *thread, struct task_struct *creator)
{
	int err = move_beside(creator, true);

	if (!err)
		note_move(thread, true);
	else if (err == -EAGAIN)
		atomic64_set(&thread->host->placement.crowded_at, clock_now());
	return err;
}

static bool has_had_its_turn(struct pool_kthread *thread)
{
	return thread->joined_at &&
	       atomic64_read(&thread->host->placement.crowded_at) > thread->joined_at + TURN_NS;
}

/* Returns 0 when in place, -EAGAIN if it has to wait outside, or why the job must not run. */
static int try_join(struct pool_kthread *thread)
{
	struct task_struct *creator;
	int err = 0;

	rcu_read_lock();
	creator = live_thread_of(thread->host->creator.process);
	if (!creator)
		err = -ECANCELED;
	else if (is_freezing(creator) || has_had_its_turn(thread))
		err = -EAGAIN;
	creator = err || shares_cgroups(creator) ? NULL : get_task_struct(creator);
	rcu_read_unlock();
	if (!creator)
		return err;

	err = move_in(thread, creator);
	put_task_struct(creator);
	return err;
}

/*
 * Returns 0 once the kthread is in the creator's cgroups and they allow it to work, which
 * is cheap if that is so already. A module's pool joins no one.
 */
int cgroup_join(void)
{
	struct pool_kthread *thread = this_kthread();
	u64 run = kthread_step_out(thread);
	int err = 0;

	while (thread->host->creator.process && !err) {
		s64 delay = IDLE_TIMEOUT_NS;

		err = try_join(thread);
		if (err == -EAGAIN)
			cgroup_leave();
		else if (!err && thread->joined_at)
			delay = min(delay, throttle_delay(&thread->credit));
		else
			delay = 0;
		if (!delay)
			break;
		err = kpool_sleep(delay);
	}
	kthread_step_in(thread, run);
	return err;
}

/* As kpool_sleep(), but a long sleep is spent outside. */
int cgroup_sleep(s64 ns)
{
	s64 deadline = deadline_after(ns);
	int err;

	if (!this_kthread()->joined_at || ns <= IDLE_TIMEOUT_NS)
		return kpool_sleep(ns);

	err = kpool_sleep(IDLE_TIMEOUT_NS);
	if (err)
		return err;
	cgroup_leave();
	return kpool_sleep(time_until(deadline)) ?: cgroup_join();
}
