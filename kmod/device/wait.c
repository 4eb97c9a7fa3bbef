// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Waiting for a client's tasks and for its pool. */
#include "client.h"

struct close_waiter {
	struct hlist_node node; /* under the client's lock */
	struct completion closed;
};

/* Readable: KPOOL_IOC_NEXT has something. Hung up: it never will again. */
__poll_t tickets_poll(struct client *client)
{
	bool terminated = exec_state(client_exec(client)) == KPOOL_TERMINATED;
	bool ready, empty, detached;

	mutex_lock(&client->lock);
	ready = !list_empty(&client->ready) || client_has_notice(client);
	empty = list_empty(&client->tickets);
	detached = client->detached || client->dead;
	mutex_unlock(&client->lock);

	if (ready)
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

void release_waiters(struct hlist_head *waiters)
{
	struct close_waiter *waiter;
	struct hlist_node *next;

	hlist_for_each_entry_safe(waiter, next, waiters, node) {
		hlist_del_init(&waiter->node);
		complete(&waiter->closed);
	}
}

/* Drops the client's lock meanwhile. */
static int wait_among(struct client *client, struct hlist_head *waiters, s64 deadline)
{
	struct close_waiter waiter;
	int err;

	init_completion(&waiter.closed);
	hlist_add_head(&waiter.node, waiters);
	mutex_unlock(&client->lock);
	err = completion_wait(&waiter.closed, deadline, true);
	mutex_lock(&client->lock);
	if (hlist_unhashed(&waiter.node))
		return 0;
	hlist_del(&waiter.node);
	return err;
}

static struct ticket *find_sealed(struct client *client, u64 tag)
{
	struct ticket *ticket;

	for_each_ticket_tagged(ticket, client, tag) {
		if (ticket->sealed)
			break;
	}
	return ticket;
}

static int wait_for_tickets(struct client *client, const struct kpool_ioc_wait *arg, s64 deadline)
{
	struct ticket *ticket;
	int err = 0;

	mutex_lock(&client->lock);
	if (arg->what == KPOOL_WAIT_TASK) {
		while (!err && (ticket = find_sealed(client, arg->tag)))
			err = wait_among(client, &ticket->waiters, deadline);
	} else if (!list_empty(&client->tickets)) {
		err = wait_among(client, &client->idle_waiters, deadline);
	}
	mutex_unlock(&client->lock);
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
