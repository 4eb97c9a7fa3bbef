// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a thread would inherit from its pool's creator, and a kthread has to be given. */
#include <linux/iocontext.h>
#include <linux/ioprio.h>
#include <uapi/linux/sched/types.h>

#include "kthread.h"

/* On the creating thread, of which a module's pool takes nothing. */
void placement_init(struct placement *placement, const struct kpool_config *config,
		    bool for_program)
{
	cpumask_copy(&placement->cpus, config->cpus ?: cpu_possible_mask);
	placement->policy = SCHED_NORMAL;
	placement->nice = config->nice == KPOOL_INHERIT_NICE ? 0 : config->nice;
	placement->io_priority = IOPRIO_DEFAULT;
	placement->freezable = for_program || config->freezable;
	if (!for_program)
		return;

	/* Not a real-time policy: no CPU quota would apply, and no RLIMIT_RTTIME. */
	if (current->policy == SCHED_IDLE || current->policy == SCHED_BATCH)
		placement->policy = (int)current->policy;
	if (current->io_context)
		placement->io_priority = current->io_context->ioprio;
}

/*
 * The kernel resets a kthread's CPUs to all of its cpuset's when it changes cpuset, and
 * also when some other cpuset changes. Cheap if that has not happened.
 */
void placement_keep_cpus(const struct placement *placement)
{
	cpumask_var_t cpus;

	if (cpumask_subset(current->cpus_ptr, &placement->cpus) ||
	    !cpumask_intersects(current->cpus_ptr, &placement->cpus) ||
	    !alloc_cpumask_var(&cpus, GFP_KERNEL))
		return;

	if (cpumask_and(cpus, current->cpus_ptr, &placement->cpus))
		set_cpus_allowed_ptr(current, cpus);
	free_cpumask_var(cpus);
}

/* On a new kthread. */
void placement_adopt(const struct placement *placement)
{
	struct sched_attr attr = { .sched_policy = placement->policy,
				   .sched_nice = placement->nice };

	sched_setattr_nocheck(current, &attr);
	if (placement->io_priority != IOPRIO_DEFAULT)
		set_task_ioprio(current, placement->io_priority);
	placement_keep_cpus(placement);
}
