// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A client bound with KPOOL_BIND_WATCH reads its pool's events, one a call. */
#include <linux/poll.h>
#include <linux/uaccess.h>

#include "client.h"

static bool peek(struct client *client, struct kpool_event *event)
{
	struct target *target = &client->listing->target;

	return target->ops->next_event(target, READ_ONCE(client->last_event), event);
}

__poll_t watch_poll(struct client *client)
{
	bool gone = completion_done(&client->listing->gone);
	struct kpool_event event;

	if (peek(client, &event))
		return EPOLLIN | EPOLLRDNORM;
	return gone ? EPOLLHUP : 0;
}

/* Never blocks. The end of the file is the end of the pool. */
ssize_t watch_read(struct file *file, char __user *buf, size_t count, loff_t *pos)
{
	struct client *client = file->private_data;
	struct kpool_event event;
	bool gone;

	/* Pairs with bind(). */
	if (!smp_load_acquire(&client->listing) || !client->watches)
		return -EINVAL;
	if (count < sizeof(event))
		return -EMSGSIZE;

	gone = completion_done(&client->listing->gone);
	if (!peek(client, &event))
		return gone ? 0 : -EAGAIN;
	if (copy_to_user(buf, &event, sizeof(event)))
		return -EFAULT;
	WRITE_ONCE(client->last_event, event.number);
	return sizeof(event);
}
