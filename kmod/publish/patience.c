// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A reader waits in slices, and each slice that passes without an answer comes out
 * of the program's allowance. With none left, nobody waits until the program has
 * been heard again. The allowance grows back with time, and with prompt answers.
 *
 * Counting slices rather than time leaves out any pause of the reader's own, or of
 * the whole machine, which is not the program's fault.
 */
#include <linux/sched/jobctl.h>
#include <linux/sched/signal.h>

#include "executor/core/deadline.h"
#include "patience.h"

#define SLICE_NS (5 * NSEC_PER_MSEC)
#define FULL_ALLOWANCE 120
#define REGAIN_NS (10 * SLICE_NS) /* for each slice */

struct patience {
	struct list_head node; /* on programs */
	unsigned int nr_pools; /* protected by programs_lock */
	struct pid *process;

	spinlock_t lock; /* protects the rest */
	unsigned int allowance; /* in slices */
	s64 charged_at;
	s64 regained_at;
	bool silent; /* it has used up its allowance, and said nothing since */
};

static DEFINE_MUTEX(programs_lock);
static LIST_HEAD(programs);

static struct patience *find_or_add(struct pid *process)
{
	struct patience *patience;

	lockdep_assert_held(&programs_lock);
	list_for_each_entry(patience, &programs, node) {
		if (patience->process == process)
			return patience;
	}

	patience = kzalloc(sizeof(*patience), GFP_KERNEL_ACCOUNT);
	if (!patience)
		return NULL;
	patience->process = process;
	patience->allowance = FULL_ALLOWANCE;
	spin_lock_init(&patience->lock);
	list_add(&patience->node, &programs);
	return patience;
}

/* Returns NULL for want of memory. The caller keeps @process until patience_put(). */
struct patience *patience_get(struct pid *process)
{
	struct patience *patience;

	mutex_lock(&programs_lock);
	patience = find_or_add(process);
	if (patience)
		patience->nr_pools++;
	mutex_unlock(&programs_lock);
	return patience;
}

void patience_put(struct patience *patience)
{
	if (!patience)
		return;

	mutex_lock(&programs_lock);
	if (!--patience->nr_pools) {
		list_del(&patience->node);
		kfree(patience);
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

/* Adds @slices to what time has given back. */
static void regain(struct patience *patience, s64 slices)
{
	s64 due;

	spin_lock(&patience->lock);
	due = div64_s64(clock_now() - patience->regained_at, REGAIN_NS);
	patience->regained_at += due * REGAIN_NS;
	patience->allowance = min_t(s64, patience->allowance + due + slices, FULL_ALLOWANCE);
	spin_unlock(&patience->lock);
}

/* Readers that wait side by side spend one slice between them. */
static void charge(struct patience *patience, s64 slice_began)
{
	spin_lock(&patience->lock);
	if (patience->charged_at <= slice_began) {
		patience->charged_at = clock_now();
		if (patience->allowance)
			patience->allowance--;
		else
			WRITE_ONCE(patience->silent, true);
	}
	spin_unlock(&patience->lock);
}

/* Returns when @answered is set, or when the program has been waited for enough. */
void patience_wait(struct patience *patience, wait_queue_head_t *queue, const bool *answered)
{
	bool prompt = true;

	regain(patience, 0);
	while (!READ_ONCE(patience->silent) && !is_stopped(patience->process)) {
		s64 began = clock_now();

		if (!wait_event_hrtimeout(*queue, READ_ONCE(*answered), SLICE_NS)) {
			regain(patience, prompt);
			return;
		}
		charge(patience, began);
		prompt = false;
	}
}

void patience_heard(struct patience *patience)
{
	spin_lock(&patience->lock);
	WRITE_ONCE(patience->silent, false);
	spin_unlock(&patience->lock);
}
