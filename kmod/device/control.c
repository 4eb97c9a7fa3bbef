// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The calls on a pool as a whole. */
#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "client.h"

#define MAX_SERIALS 65536

int client_interrupted(struct client *client, struct kpool_ioc_interrupted *arg)
{
	unsigned int room = min_t(u32, arg->count, MAX_SERIALS);
	u64 *serials = kvmalloc_array(room, sizeof(*serials), GFP_KERNEL_ACCOUNT);
	unsigned int count;
	int err = 0;

	if (!serials)
		return -ENOMEM;

	count = exec_list_interrupted(client_exec(client), serials, room);
	if (copy_to_user(u64_to_user_ptr(arg->serials), serials,
			 min(count, room) * sizeof(*serials)))
		err = -EFAULT;
	kvfree(serials);
	return err ?: (int)count;
}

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

static int detach(struct client *client)
{
	mutex_lock(&client->lock);
	client->detached = true;
	mutex_unlock(&client->lock);
	wake_up_all(&client->wait);
	return 0;
}

int client_shutdown(struct client *client, struct kpool_ioc_shutdown *arg)
{
	bool may_reclaim = client->owner && client->managed;
	struct kpool_actor actor;

	if (arg->flags == KPOOL_SHUTDOWN_DETACH)
		return detach(client);
	if ((arg->flags & ~KPOOL_SHUTDOWN_NOW) &&
	    !(may_reclaim && arg->flags == (KPOOL_SHUTDOWN_NOW | KPOOL_SHUTDOWN_RECLAIM)))
		return -EINVAL;
	return exec_shutdown(client_exec(client), arg->flags, outsider(client, &actor));
}

static bool tickets_are_closed(struct client *client, const struct kpool_ioc_wait *arg)
{
	bool empty;

	if (arg->what == KPOOL_WAIT_TASK)
		return !client_has_sealed(client, arg->tag);

	mutex_lock(&client->lock);
	empty = list_empty(&client->tickets);
	mutex_unlock(&client->lock);
	return empty;
}

/* The condition takes a mutex, so the usual wait_event() will not do. */
static int wait_for_tickets(struct client *client, const struct kpool_ioc_wait *arg, s64 deadline)
{
	DEFINE_WAIT_FUNC(entry, woken_wake_function);
	int err = 0;

	add_wait_queue(&client->wait, &entry);
	while (!err && !tickets_are_closed(client, arg)) {
		s64 left = min_t(s64, time_until(deadline), 60 * (s64)NSEC_PER_SEC);

		if (!left)
			err = -ETIMEDOUT;
		else if (signal_pending(current))
			err = -EINTR;
		else
			wait_woken(&entry, TASK_INTERRUPTIBLE, (long)nsecs_to_jiffies(left) + 1);
	}
	remove_wait_queue(&client->wait, &entry);
	return err;
}

static int wait(struct client *client, const struct kpool_ioc_wait *arg, s64 deadline)
{
	int err;

	if (arg->what == KPOOL_WAIT_TASK)
		return wait_for_tickets(client, arg, deadline);

	/* A managed client's tasks include their done. On a shared pool, only they count. */
	if (arg->what == KPOOL_WAIT_IDLE && client->managed && client->may_submit) {
		err = wait_for_tickets(client, arg, deadline);
		if (err || !client->owner)
			return err;
	}
	return exec_wait(client_exec(client), arg->what, NULL, deadline, true);
}

int client_wait(struct client *client, struct kpool_ioc_wait *arg)
{
	s64 deadline;
	int err;

	if (arg->what > KPOOL_WAIT_STARTED || arg->timeout_ns < 0)
		return -EINVAL;

	deadline = deadline_after(arg->timeout_ns);
	err = wait(client, arg, deadline);
	arg->timeout_ns = time_until(deadline);
	return err;
}
