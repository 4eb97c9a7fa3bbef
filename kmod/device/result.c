// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The way of a result from the executor to the client: a CQE, or KPOOL_IOC_NEXT. */
#include "client.h"

#define NEXT_KINDS (ALL_CHORES | KPOOL_DUTY_BIT(INTERRUPT))

static void make_ready(struct ticket *ticket)
{
	struct client *client = ticket->client;

	/* Once the lock is dropped, the ticket may close and take the client along. */
	kref_get(&client->ref);
	mutex_lock(&client->lock);
	if (ticket->unheard) {
		ticket_close_locked(ticket);
	} else {
		list_add_tail(&ticket->pending, &client->ready);
		exec_count_uncollected(client_exec(client), &ticket->task, 1);
	}
	mutex_unlock(&client->lock);
	/* Pairs with device_poll(), which joins the queue before it takes the client's lock. */
	if (wq_has_sleeper(&client->wait))
		wake_up_all(&client->wait);
	client_put(client);
}

void ticket_done(struct kpool_task *task, int result)
{
	struct ticket *ticket = ticket_of(task);

	/* The files go first, so that whoever hears the result can unmount them. */
	job_release(&ticket->job);
	ticket->result = result;
	pool_task_reports(task);
	if (!uring_post_result(ticket))
		make_ready(ticket);
}

/* Takes it off the client's ready or runs, if it is on either. */
void ticket_unlist(struct ticket *ticket)
{
	lockdep_assert_held(&ticket->client->lock);
	if (!list_empty(&ticket->pending) && !ticket->runner)
		exec_count_uncollected(client_exec(ticket->client), &ticket->task, -1);
	list_del_init(&ticket->pending);
}

/* If so, only a call of the client can close it. */
bool ticket_awaits_client(const struct ticket *ticket)
{
	lockdep_assert_held(&ticket->client->lock);
	return ticket->id || !list_empty(&ticket->pending);
}

/* Tells the client how a task has ended. */
void ticket_hand_over(struct ticket *ticket, struct kpool_duty *reply)
{
	struct client *client = ticket->client;

	lockdep_assert_held(&client->lock);
	if (client->managed)
		ticket->id = client_new_id(client);
	*reply = (struct kpool_duty){
		.kind = KPOOL_DUTY_END,
		.result = ticket->result,
		.tag = ticket->tag,
		.id = ticket->id,
		.flags = kpool_task_ran(&ticket->task) ? 0 : KPOOL_END_UNRUN,
	};
	if (!client->managed || ticket->unheard)
		ticket_close_locked(ticket);
}

static void take_result(struct client *client, struct kpool_duty *reply)
{
	struct ticket *ticket = list_first_entry_or_null(&client->ready, struct ticket, pending);

	if (ticket) {
		ticket_unlist(ticket);
		ticket_hand_over(ticket, reply);
	}
}

int client_next(struct client *client, struct kpool_ioc_duty *arg)
{
	struct kpool_duty *reply = &arg->duty;
	u32 id = reply->id;

	memset(reply, 0, sizeof(*reply));
	if (arg->kinds & ~NEXT_KINDS)
		return -EINVAL;

	mutex_lock(&client->lock);
	if (arg->kinds & KPOOL_DUTY_BIT(INTERRUPT))
		client_take_interrupt(client, id, reply);
	if (!reply->kind && (arg->kinds & KPOOL_DUTY_BIT(ANNOUNCE)))
		client_take_announcement(client, reply);
	if (!reply->kind && (arg->kinds & KPOOL_DUTY_BIT(END)))
		take_result(client, reply);
	mutex_unlock(&client->lock);
	return 0;
}
