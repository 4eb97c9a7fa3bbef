// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Waiting for a client's tasks and for its pool. */
#include "client.h"

/* Readable: KPOOL_IOC_NEXT has something. Hung up: it never will again. */
__poll_t tickets_poll(struct client *client)
{
	bool terminated = exec_state(client_exec(client)) == KPOOL_TERMINATED;
	bool ready, empty, detached;

	mutex_lock(&client->lock);
	ready = !list_empty(&client->ready);
	empty = list_empty(&client->tickets);
	detached = client->detached || client->dead;
	mutex_unlock(&client->lock);

	if (ready || client_chores(client))
		return EPOLLIN | EPOLLRDNORM;
	return empty && (terminated || detached) ? EPOLLHUP : 0;
}

int client_detach(struct client *client)
{
	mutex_lock(&client->lock);
	client->detached = true;
	mutex_unlock(&client->lock);
	wake_up_all(&client->wait);
	return 0;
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
	return exec_wait(client_exec(client), arg->what, 0, deadline, true);
}

int client_wait(struct client *client, struct kpool_ioc_wait *arg)
{
	s64 deadline;
	int err;

	if (!client->may_submit)
		return client_request(client, KPOOL_IOC_WAIT, arg, NULL);
	if (arg->what > KPOOL_WAIT_STARTED || arg->timeout_ns < 0)
		return -EINVAL;

	deadline = deadline_after(arg->timeout_ns);
	err = wait(client, arg, deadline);
	arg->timeout_ns = time_until(deadline);
	return err;
}
