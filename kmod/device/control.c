// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The calls on a pool as a whole. */
#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "client.h"

int client_query(struct client *client, struct kpool_ioc_query *arg)
{
	if (arg->pad)
		return -EINVAL;

	exec_query(client_exec(client), &arg->stats, &arg->settings);
	return 0;
}

static void name_creator(const struct creator *creator, struct kpool_info *info)
{
	info->pid = pid_vnr(creator->process);
	info->uid = from_kuid_munged(current_user_ns(), creator->uid);
}

int client_inspect(struct client *client, struct kpool_ioc_inspect *arg)
{
	size_t size = min_t(u64, arg->records_size, KPOOL_INSPECT_MAX);
	void *records = kzalloc(size, GFP_KERNEL_ACCOUNT);
	int count;

	if (!records)
		return -ENOMEM;

	count = exec_inspect(client_exec(client), arg->what, arg->index, records, size);
	if (count > 0 && arg->what == KPOOL_RECORD_INFO)
		name_creator(&client->host->creator, records);
	if (count > 0 &&
	    copy_to_user(u64_to_user_ptr(arg->records), records, count * record_size(arg->what)))
		count = -EFAULT;
	kfree(records);
	return count;
}

/* Returns NULL for the pool's creator. */
static const struct kpool_actor *outsider(const struct client *client, struct kpool_actor *actor)
{
	actor_from_current(actor);
	return client->owner ? NULL : actor;
}

int client_reconfigure(struct client *client, struct kpool_ioc_reconfigure *arg)
{
	struct kpool_actor actor;

	memset(&arg->why, 0, sizeof(arg->why));
	if (arg->pad)
		return -EINVAL;
	return exec_reconfigure(client_exec(client), &arg->settings, outsider(client, &actor),
				&arg->why);
}

int client_shutdown(struct client *client, struct kpool_ioc_shutdown *arg)
{
	bool may_reclaim = client->owner && client->managed;
	struct kpool_actor actor;

	if (arg->flags == KPOOL_SHUTDOWN_DETACH)
		return client_detach(client);
	if ((arg->flags & ~KPOOL_SHUTDOWN_NOW) &&
	    !(may_reclaim && arg->flags == (KPOOL_SHUTDOWN_NOW | KPOOL_SHUTDOWN_RECLAIM)))
		return -EINVAL;
	return exec_shutdown(client_exec(client), arg->flags, outsider(client, &actor));
}
