// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A reader waits in slices, and each slice that passes without an answer comes out
 * of the program's allowance. With none left, nobody waits until the program has
 * been heard again. The allowance grows back with time, and with prompt answers.
 *
 * Counting slices rather than time leaves out any pause of the reader's own, or of
 * the whole machine, which is not the program's fault.
 */
#include <linux/cred.h>
#include <linux/sched/jobctl.h>
#include <linux/sched/signal.h>

#include "executor/core/deadline.h"
#include "allowance.h"

#define SLICE_NS (5 * NSEC_PER_MSEC)
#define FULL_ALLOWANCE 120
#define REGAIN_NS (10 * SLICE_NS) /* for each slice */

/* Each has its own allowance, or a program could earn one back by reading its own files. */
enum readers {
	READERS_ROOT,
	READERS_SAME_USER,
	READERS_OTHER,
	NR_READERS,
};

struct allowance {
	spinlock_t lock;
	unsigned int slices;
	s64 charged_at;
	s64 regained_at;
	bool used_up; /* and the program has said nothing since; no lock */
};

struct allowances {
	struct list_head node; /* on programs */
	unsigned int nr_pools; /* protected by programs_lock */
	struct pid *process;
	kuid_t uid;
	struct allowance of[NR_READERS];
};

static DEFINE_MUTEX(programs_lock);
static LIST_HEAD(programs);

static struct allowances *find_or_add(struct pid *process)
{
	struct allowances *allowances;
	unsigned int i;

	lockdep_assert_held(&programs_lock);
	list_for_each_entry(allowances, &programs, node) {
		if (allowances->process == process)
			return allowances;
	}

	allowances = kzalloc(sizeof(*allowances), GFP_KERNEL_ACCOUNT);
	if (!allowances)
		return NULL;
	allowances->process = process;
	allowances->uid = current_euid();
	for (i = 0; i < NR_READERS; i++) {
		spin_lock_init(&allowances->of[i].lock);
		allowances->of[i].slices = FULL_ALLOWANCE;
	}
	list_add(&allowances->node, &programs);
	return allowances;
}

/* Returns NULL for want of memory. The caller is @process, and keeps it until allowances_put(). */
struct allowances *allowances_get(struct pid *process)
{
	struct allowances *allowances;

	mutex_lock(&programs_lock);
	allowances = find_or_add(process);
	if (allowances)
		allowances->nr_pools++;
	mutex_unlock(&programs_lock);
	return allowances;
}

void allowances_put(struct allowances *allowances)
{
	if (!allowances)
		return;

	mutex_lock(&programs_lock);
	if (!--allowances->nr_pools) {
		list_del(&allowances->node);
		kfree(allowances);
	}
	mutex_unlock(&programs_lock);
}

/* By a signal, or with its cgroup. Other ways of standing still cost the allowance. */
static bool is_stopped(struct pid *process)
{
	struct task_struct *leader;
	bool stopped;

	rcu_read_lock();
	leader = pid_task(process, PIDTYPE_TGID);
	stopped = leader &&
		  (task_is_stopped(leader) || (READ_ONCE(leader->jobctl) & JOBCTL_TRAP_FREEZE));
	rcu_read_unlock();
	return stopped;
}

static struct allowance *allowance_of_current(struct allowances *allowances)
{
	if (uid_eq(current_euid(), GLOBAL_ROOT_UID))
		return &allowances->of[READERS_ROOT];
	if (uid_eq(current_euid(), allowances->uid))
		return &allowances->of[READERS_SAME_USER];
	return &allowances->of[READERS_OTHER];
}

/* Adds @slices to what time has given back. */
static void regain(struct allowance *allowance, s64 slices)
{
	s64 due;

	spin_lock(&allowance->lock);
	due = div64_s64(clock_now() - allowance->regained_at, REGAIN_NS);
	allowance->regained_at += due * REGAIN_NS;
	allowance->slices = min_t(s64, allowance->slices + due + slices, FULL_ALLOWANCE);
	spin_unlock(&allowance->lock);
}

/* Returns false if nothing was left. Readers that wait side by side share one slice. */
static bool charge(struct allowance *allowance, s64 slice_began)
{
	bool paid;

	spin_lock(&allowance->lock);
	paid = allowance->slices;
	if (!paid) {
		WRITE_ONCE(allowance->used_up, true);
	} else if (allowance->charged_at <= slice_began) {
		allowance->charged_at = clock_now();
		allowance->slices--;
	}
	spin_unlock(&allowance->lock);
	return paid;
}

/* Returns when @answered is set, or when the program has been waited for enough. */
void allowances_wait(struct allowances *allowances, wait_queue_head_t *queue, const bool *answered)
{
	struct allowance *allowance = allowance_of_current(allowances);
	unsigned int waited;

	if (READ_ONCE(allowance->used_up))
		return;

	regain(allowance, 0);
	/* Other readers can add to the allowance meanwhile, so the loop has a bound of its own. */
	for (waited = 0; waited <= FULL_ALLOWANCE && !is_stopped(allowances->process); waited++) {
		s64 began = clock_now();

		if (!wait_event_hrtimeout(*queue, READ_ONCE(*answered), SLICE_NS)) {
			regain(allowance, !waited);
			return;
		}
		if (!charge(allowance, began))
			return;
	}
}

void allowances_heard(struct allowances *allowances)
{
	unsigned int i;

	for (i = 0; i < NR_READERS; i++)
		WRITE_ONCE(allowances->of[i].used_up, false);
}
