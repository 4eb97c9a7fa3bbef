// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * What a managed client does in its own process: it calls a task's done, runs a
 * fallback under CALLER_RUNS, and calls hooks. The pool must wait for these, so each
 * has an id, and lasts until KPOOL_IOC_FINISH names it or the client dies.
 */
#include "client.h"

/* More than any program has threads for. */
#define MAX_RUNS 16384

/* Never 0. */
u32 client_new_id(struct client *client)
{
	lockdep_assert_held(&client->lock);
	return ++client->last_id ?: ++client->last_id;
}

bool client_may_run(struct client *client)
{
	return client->managed && READ_ONCE(client->nr_runs) < MAX_RUNS;
}

/* The executor has counted the task as running on the calling thread, in ticket->run. */
void ticket_hand_over_run(struct ticket *ticket, struct kpool_duty *reply)
{
	struct client *client = ticket->client;

	job_release(&ticket->job);
	/* The thread may exit without finishing the run. */
	get_task_struct(current);

	mutex_lock(&client->lock);
	ticket->id = client_new_id(client);
	ticket->runner = current;
	list_add_tail(&ticket->pending, &client->runs);
	WRITE_ONCE(client->nr_runs, client->nr_runs + 1);
	*reply =
		(struct kpool_duty){ .kind = KPOOL_DUTY_RUN, .tag = ticket->tag, .id = ticket->id };
	if (ticket->unheard)
		ticket_finish(ticket, -ECANCELED);
	mutex_unlock(&client->lock);
}

/* The caller has cancelled or discarded one of its own tasks, and so calls its done. */
void ticket_hand_over_end(struct client *client, struct duty *end, struct kpool_duty *reply)
{
	struct ticket *ticket = ticket_of(end->task);

	job_release(&ticket->job);
	ticket->result = end->result;
	exec_finish(client_exec(client), end);

	mutex_lock(&client->lock);
	ticket_hand_over(ticket, reply);
	mutex_unlock(&client->lock);
}

/* Closes a ticket that awaits the client. @result counts only for a run. */
void ticket_finish(struct ticket *ticket, int result)
{
	struct client *client = ticket->client;

	lockdep_assert_held(&client->lock);
	if (ticket->runner) {
		ticket->run->result = result;
		exec_finish(client_exec(client), ticket->run);
		put_task_struct(ticket->runner);
		WRITE_ONCE(client->nr_runs, client->nr_runs - 1);
	}
	ticket_close_locked(ticket);
}

/* The run with that @id or, for 0, one whose interrupt is news to the client. */
static struct ticket *find_interrupted(struct client *client, u32 id)
{
	struct ticket *ticket;

	lockdep_assert_held(&client->lock);
	list_for_each_entry(ticket, &client->runs, pending) {
		if (READ_ONCE(ticket->run->interrupt.raised) &&
		    (id ? ticket->id == id : !ticket->interrupt_told))
			return ticket;
	}
	return NULL;
}

void client_take_interrupt(struct client *client, u32 id, struct kpool_duty *reply)
{
	struct ticket *ticket = find_interrupted(client, id);

	if (!ticket)
		return;

	ticket->interrupt_told = true;
	reply->kind = KPOOL_DUTY_INTERRUPT;
	reply->tag = ticket->tag;
	reply->id = ticket->id;
}

static bool has_announcement(struct client *client)
{
	return client->owner && !client->dead &&
	       (exec_chores(client_exec(client)) & KPOOL_DUTY_BIT(ANNOUNCE));
}

bool client_has_notice(struct client *client)
{
	return find_interrupted(client, 0) || has_announcement(client);
}

/* The executor gives out no other announcement until this one is finished. */
void client_take_announcement(struct client *client, struct kpool_duty *reply)
{
	if (!has_announcement(client) ||
	    !exec_next_chore(client_exec(client), KPOOL_DUTY_BIT(ANNOUNCE), &client->announcement))
		return;

	client->announcement_id = client_new_id(client);
	reply->kind = KPOOL_DUTY_ANNOUNCE;
	reply->result = client->announcement.result;
	reply->id = client->announcement_id;
}

void client_finish_announcement(struct client *client)
{
	lockdep_assert_held(&client->lock);
	if (client->announcement_id)
		exec_finish(client_exec(client), &client->announcement);
	client->announcement_id = 0;
}

static int finish(struct client *client, const struct kpool_duty *duty)
{
	struct ticket *ticket;

	if (duty->id == client->announcement_id) {
		client_finish_announcement(client);
		return 0;
	}

	for_each_ticket_tagged(ticket, client, duty->tag) {
		if (ticket->id == duty->id) {
			ticket_finish(ticket, duty->result);
			return 0;
		}
	}
	return -ENOENT;
}

int client_finish(struct client *client, struct kpool_ioc_duty *arg)
{
	int err;

	if (arg->kinds)
		return -EINVAL;

	mutex_lock(&client->lock);
	err = arg->duty.id ? finish(client, &arg->duty) : -ENOENT;
	mutex_unlock(&client->lock);
	return err;
}
