// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Reading a cgroup's limits. The controllers keep their structs to themselves, and a kthread
 * has no cgroup filesystem that it could count on. So we ask a control file's own show method.
 */
#include <linux/cgroup.h>
#include <linux/kernfs.h>
#include <linux/seq_file.h>

#include "kthread.h"

/* The start of a control file; empty if there is none. */
struct excerpt {
	char text[48];
};

static void show(struct kernfs_node *file, struct excerpt *excerpt)
{
	struct kernfs_open_file open = { .kn = file };
	struct seq_file seq = {
		.buf = excerpt->text,
		.size = sizeof(excerpt->text) - 1,
		.private = &open,
	};

	file->attr.ops->seq_show(&seq, NULL);
}

/* @css is the controller's that the file belongs to, or the cgroup's own. May sleep. */
static const char *read_control(struct cgroup_subsys_state *css, const char *name,
				struct excerpt *excerpt)
{
	struct kernfs_node *file = kernfs_find_and_get(css->cgroup->kn, name);
	/* Where the file is missing, a user can give its name to a child cgroup. */
	bool exists = file && kernfs_type(file) == KERNFS_FILE;

	memset(excerpt, 0, sizeof(*excerpt));
	if (exists && !css->ss) {
		show(file, excerpt);
	} else if (exists) {
		/* The method finds @css through the cgroup, until a grace period after it dies. */
		rcu_read_lock();
		if (!css_is_dying(css))
			show(file, excerpt);
		rcu_read_unlock();
	}
	kernfs_put(file);
	return excerpt->text;
}

/* False for "max", as for a missing file. */
static bool read_number(struct cgroup_subsys_state *css, const char *name, s64 *number)
{
	struct excerpt excerpt;

	return !kstrtos64(read_control(css, name, &excerpt), 10, number) && *number >= 0;
}

/* Returns a reference, which also keeps the ancestors, or NULL if the kernel lacks @name. */
struct cgroup_subsys_state *controller_get(struct task_struct *task, const char *name)
{
	int id;

	rcu_read_lock();
	for (id = 0; id < CGROUP_SUBSYS_COUNT; id++) {
		if (!strcmp(task_css(task, id)->ss->name, name))
			break;
	}
	rcu_read_unlock();
	return id < CGROUP_SUBSYS_COUNT ? task_get_css(task, id) : NULL;
}

/* How many more tasks fit beside @task. */
s64 pids_room(struct task_struct *task)
{
	struct cgroup_subsys_state *own = controller_get(task, "pids"), *pids;
	s64 room = S64_MAX, limit, used;

	if (!own)
		return room;

	for (pids = own; pids->parent; pids = pids->parent) {
		if (read_number(pids, "pids.max", &limit) &&
		    read_number(pids, "pids.current", &used))
			room = min(room, limit - used);
	}
	css_put(own);
	return room;
}

/* False if this cgroup has no quota of its own. */
bool cpu_limit(struct cgroup_subsys_state *cpu, s64 *quota_ns, s64 *period_ns)
{
	struct excerpt excerpt;
	s64 quota, period;

	if (sscanf(read_control(cpu, "cpu.max", &excerpt), "%lld %lld", &quota, &period) != 2 &&
	    !(read_number(cpu, "cpu.cfs_quota_us", &quota) &&
	      read_number(cpu, "cpu.cfs_period_us", &period)))
		return false;

	*quota_ns = quota * NSEC_PER_USEC;
	*period_ns = period * NSEC_PER_USEC;
	return true;
}

/* The CPU time of all that has run in the cgroup, in ns. Version 1 does not tell, and gives 0. */
s64 cpu_usage(struct cgroup_subsys_state *cpu)
{
	struct excerpt excerpt;
	s64 usage;

	if (cpu->cgroup->root != &cgrp_dfl_root)
		return 0;

	read_control(&cpu->cgroup->self, "cpu.stat", &excerpt);
	return sscanf(excerpt.text, "usage_usec %lld", &usage) == 1 ? usage * NSEC_PER_USEC : 0;
}
