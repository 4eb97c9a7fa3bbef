// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The CPU quota, on kernels that throttle a task only as it returns to user space. They charge
 * a kthread's time but never stop it, and the program's own threads then stand still until the
 * debt is paid. So a kthread reserves its time before it uses it, and sleeps until its turn.
 *
 * Kthreads also pay for what the rest of the cgroup uses, until they are down to half of the
 * quota. They pay double: otherwise a program that is throttled would never find room to grow.
 */
#include <linux/cgroup.h>

#include "executor/core/deadline.h"
#include "kthread.h"

/* Reserved beyond the next step. No quota is smaller, so in an idle cgroup nobody waits. */
#define RESERVE_NS NSEC_PER_MSEC
/* No period is longer, so a budget that has been idle this long is as good as a new one. */
#define EXPIRY_NS NSEC_PER_SEC

/* Of one cgroup with a quota, shared by all pools below it. Protected by budgets_lock. */
struct budget {
	struct list_head node;
	u64 cgroup; /* its controller's serial number */
	s64 quota, period;
	s64 paid_at; /* when the quota will have covered all reservations */
	s64 usage; /* the cgroup's, at the last reservation */
	s64 others; /* the part of that usage that no reservation has paid for yet */
};

static DEFINE_MUTEX(budgets_lock);
static LIST_HEAD(budgets);

static void forget_budgets(s64 paid_before)
{
	struct budget *budget, *next;

	list_for_each_entry_safe(budget, next, &budgets, node) {
		if (budget->paid_at < paid_before) {
			list_del(&budget->node);
			kfree(budget);
		}
	}
}

/* A change of the limit starts a new budget. */
static struct budget *find_or_add(const struct budget *wanted)
{
	struct budget *budget;

	lockdep_assert_held(&budgets_lock);
	list_for_each_entry(budget, &budgets, node) {
		if (budget->cgroup != wanted->cgroup)
			continue;
		if (budget->quota == wanted->quota && budget->period == wanted->period)
			return budget;
		budget->paid_at = 0;
	}

	forget_budgets(clock_now() - EXPIRY_NS);
	budget = kmemdup(wanted, sizeof(*wanted), GFP_KERNEL | __GFP_NOFAIL);
	list_add(&budget->node, &budgets);
	return budget;
}

static s64 charge(struct budget *budget, s64 amount, s64 usage)
{
	s64 surcharge;

	if (!amount)
		return budget->paid_at;

	budget->others += max(usage - budget->usage, 0LL) - amount;
	budget->others = clamp(budget->others, -budget->quota, budget->quota + amount);
	budget->usage = max(usage, budget->usage);
	surcharge = clamp(2 * budget->others, 0LL, amount);
	budget->others -= surcharge / 2;

	/* Like the scheduler, it saves up no more than one period's quota. */
	budget->paid_at = max(budget->paid_at, clock_now() - budget->period);
	budget->paid_at += (s64)mul_u64_u64_div_u64(amount + surcharge, budget->period,
						    budget->quota);
	return budget->paid_at;
}

/* Returns when the calling kthread's cgroup, and each above it, will have paid for @amount. */
static s64 reserve(s64 amount)
{
	struct cgroup_subsys_state *own = controller_get(current, "cpu"), *cpu;
	s64 paid_at = 0;

	if (!own)
		return 0;

	for (cpu = own; cpu->parent; cpu = cpu->parent) {
		struct budget seen = { .cgroup = cpu->serial_nr };

		if (!cpu_limit(cpu, &seen.quota, &seen.period))
			continue;
		seen.usage = cpu_usage(cpu);
		mutex_lock(&budgets_lock);
		paid_at = max(paid_at, charge(find_or_add(&seen), amount, seen.usage));
		mutex_unlock(&budgets_lock);
	}
	css_put(own);
	return paid_at;
}

/* How long the calling kthread has to sleep before another step as long as its last. */
s64 throttle_delay(struct cpu_credit *credit)
{
	s64 step, delay;

	if (SCHEDULER_THROTTLES_KTHREADS)
		return 0;

	step = (s64)(READ_ONCE(current->se.sum_exec_runtime) - credit->runtime);
	credit->runtime += step;
	credit->left -= step;
	if (credit->usable_at) {
		/* It has slept. The quota may have been raised meanwhile. */
		credit->usable_at = min(credit->usable_at, reserve(0));
	} else if (credit->left <= step) {
		credit->usable_at = reserve(step + RESERVE_NS - credit->left);
		credit->left = step + RESERVE_NS;
	}

	delay = time_until(credit->usable_at);
	if (!delay)
		credit->usable_at = 0;
	return delay;
}

void throttle_exit(void)
{
	forget_budgets(S64_MAX);
}
