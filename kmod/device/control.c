// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The calls on a pool as a whole. */
#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "client.h"

/* Carries out a call with the code that also serves a pool's socket. */
int client_request(struct client *client, u32 command, void *arg, void *records)
{
	struct kpool_actor actor;
	struct pool_request request = {
		.command = command,
		.arg = arg,
		.outsider = client->owner ? NULL : &actor,
		.records = records,
	};

	actor_from_current(&actor);
	return request_carry_out(&client->listing->target, &request);
}

int client_query(struct client *client, struct kpool_ioc_query *arg)
{
	return client_request(client, KPOOL_IOC_QUERY, arg, NULL);
}

static void name_creator(struct listing *listing, struct kpool_info *info)
{
	info->pid = pid_vnr(listing->creator->process);
	info->uid = from_kuid_munged(current_user_ns(), READ_ONCE(listing->owner));
}

int client_inspect(struct client *client, struct kpool_ioc_inspect *arg)
{
	void *records = kzalloc(inspect_room(arg), GFP_KERNEL_ACCOUNT);
	int count;

	if (!records)
		return -ENOMEM;

	count = client_request(client, KPOOL_IOC_INSPECT, arg, records);
	if (count > 0 && record_kind(arg->what) == KPOOL_RECORD_INFO)
		name_creator(client->listing, records);
	if (count > 0 &&
	    copy_to_user(u64_to_user_ptr(arg->records), records, count * record_size(arg->what)))
		count = -EFAULT;
	kfree(records);
	return count;
}

int client_reconfigure(struct client *client, struct kpool_ioc_reconfigure *arg)
{
	return client_request(client, KPOOL_IOC_RECONFIGURE, arg, NULL);
}

int client_interrupt(struct client *client, struct kpool_ioc_interrupt *arg)
{
	return client_request(client, KPOOL_IOC_INTERRUPT, arg, NULL);
}

/* These need a caller that ends the pool's tasks itself. */
static bool is_owners_shutdown(u32 flags)
{
	return flags == (KPOOL_SHUTDOWN_NOW | KPOOL_SHUTDOWN_RECLAIM) ||
	       flags == KPOOL_SHUTDOWN_DRAIN || flags == KPOOL_SHUTDOWN_ABANDON;
}

/* The flags that concern the client's own tasks are handled here, since an operator has none. */
int client_shutdown(struct client *client, struct kpool_ioc_shutdown *arg)
{
	if (arg->flags == KPOOL_SHUTDOWN_DETACH)
		return client_detach(client);
	if (client->owner && client->managed && is_owners_shutdown(arg->flags))
		return exec_shutdown(client_exec(client), arg->flags, NULL);
	return client_request(client, KPOOL_IOC_SHUTDOWN, arg, NULL);
}
