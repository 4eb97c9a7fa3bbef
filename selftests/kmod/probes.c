// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Its parameter count is how many probes kpool has on the scheduler's switches and wake-ups. */
#include <linux/module.h>
#include <linux/sysfs.h>
#include <linux/tracepoint.h>

static bool is_kpools(void *function)
{
	char name[96];

	snprintf(name, sizeof(name), "%ps", function);
	return strstr(name, "[kpool]");
}

static void count_probes(struct tracepoint *tracepoint, void *data)
{
	struct tracepoint_func *probe;
	int *count = data;

	if (strcmp(tracepoint->name, "sched_switch") != 0 &&
	    strcmp(tracepoint->name, "sched_wakeup") != 0)
		return;

	rcu_read_lock();
	for (probe = rcu_dereference(tracepoint->funcs); probe && probe->func; probe++)
		*count += is_kpools(probe->func);
	rcu_read_unlock();
}

static int show_count(char *text, const struct kernel_param *parameter)
{
	int count = 0;

	for_each_kernel_tracepoint(count_probes, &count);
	return sysfs_emit(text, "%d\n", count);
}

static const struct kernel_param_ops count_ops = { .get = show_count };

module_param_cb(count, &count_ops, NULL, 0444);

MODULE_DESCRIPTION("Counts the probes on the scheduler, for kpool's tests");
MODULE_LICENSE("Dual MIT/GPL");
