// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The module knows a task by a tag, which is the task's id. Its address will not do: a done
 * may free its task and submit a new one in the same memory, while the module has the old.
 */
#include <search.h>

#include "remote.h"

static int compare_tag(const void *tag, const void *task)
{
	u64 a = *(const u64 *)tag, b = task_id(task);

	return (a > b) - (a < b);
}

static int compare_tasks(const void *task, const void *other)
{
	u64 tag = task_id(task);

	return compare_tag(&tag, other);
}

/* For a held task, before the module hears of it. Returns 0 or -ENOMEM. */
int tag_remember(struct remote_pool *remote, struct kpool_task *task)
{
	struct kpool_task **node;

	mutex_lock(&remote->tasks_lock);
	/* The copy of a used task has that one's id. */
	while ((node = tsearch(task, &remote->tasks, compare_tasks)) && *node != task)
		WRITE_ONCE(task->priv.id, unique_id());
	mutex_unlock(&remote->tasks_lock);
	return node ? 0 : -ENOMEM;
}

/* The module has refused the task or handed it back. Returns it, still held. */
struct kpool_task *tag_forget(struct remote_pool *remote, u64 tag)
{
	struct kpool_task **node, *task;

	mutex_lock(&remote->tasks_lock);
	node = tfind(&tag, &remote->tasks, compare_tag);
	task = node ? *node : NULL;
	if (task)
		tdelete(&tag, &remote->tasks, compare_tag);
	mutex_unlock(&remote->tasks_lock);
	return task;
}
