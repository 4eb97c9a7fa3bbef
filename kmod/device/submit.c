// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Putting a client's task before the executor. */
#include <linux/sched/signal.h>

#include "client.h"

static bool is_task_of(const struct client *client, struct kpool_task *task)
{
	return task->done == ticket_done && ticket_of(task)->client == client;
}

static int admit(struct ticket *ticket, struct submission *sub, struct kpool_duty *reply)
{
	struct client *client = ticket->client;
	struct local_pool *local = &client->host->local;
	struct duty passing, *duty = client->managed ? ticket->run : &passing;
	int kind;

	if (!client_may_run(client))
		sub->flags |= EXEC_SUBMIT_NO_RUN;
	while ((kind = exec_submit(&local->exec, &ticket->task, sub, duty)) == KPOOL_DUTY_SPAWN) {
		if (!pool_spawn(&local->pool, duty))
			return 0;
		if (duty->cancelled)
			return -ECANCELED;
		sub->flags |= KPOOL_SUBMIT_NO_SPAWN;
	}

	/* On a shared pool, what was discarded may be another client's task, or a module's. */
	if (kind == KPOOL_DUTY_RUN)
		ticket_hand_over_run(ticket, reply);
	else if (kind == KPOOL_DUTY_END && client->managed && is_task_of(client, duty->task))
		ticket_hand_over_end(client, duty, reply);
	else if (kind == KPOOL_DUTY_END)
		pool_perform(&local->pool, duty, true);
	return min(kind, 0);
}

/* A cancel that found the ticket open, but not yet with the executor, has left a note. */
static void heed_pending_cancel(struct ticket *ticket)
{
	/* Pairs with ticket_abort(), through the executor's in.lock. */
	unsigned int pending_cancel = READ_ONCE(ticket->pending_cancel);

	if (unlikely(pending_cancel))
		exec_cancel(client_exec(ticket->client), &ticket->task, pending_cancel, NULL);
}

static bool enqueue(struct ticket *ticket)
{
	struct kpool_task *task = &ticket->task;

	return exec_enqueue(client_exec(ticket->client), &task, 1);
}

/* Opens a new ticket, and closes it again if it is refused. Only a managed client gets a @reply. */
int ticket_submit(struct ticket *ticket, struct submission *sub, struct kpool_duty *reply)
{
	int err = ticket_open(ticket);

	if (err)
		return err;

	err = admit(ticket, sub, reply);
	if (err)
		ticket_close(ticket);
	else
		heed_pending_cancel(ticket);
	return err;
}

int client_submit(struct client *client, struct kpool_ioc_submit *arg)
{
	struct submission sub = { arg->flags, arg->slice_ns, arg->waited_ns };
	struct ticket *ticket = ticket_new(client, arg);
	int err;

	memset(&arg->duty, 0, sizeof(arg->duty));
	if (IS_ERR(ticket))
		return (int)PTR_ERR(ticket);

	if (arg->flags & KPOOL_SUBMIT_WAIT)
		submission_set_deadline(&sub,
					deadline_after(max_t(s64, arg->wait_ns - sub.waited, 0)));
	err = ticket_submit(ticket, &sub, &arg->duty);
	ticket_put(ticket);
	arg->waited_ns = sub.waited;
	return err;
}

static bool enqueue_from_user(struct client *client, const void __user *user, u32 *size)
{
	struct kpool_ioc_submit arg;
	struct ticket *ticket;
	bool queued = false;

	if (copy_argument(&arg, argument_sizes(KPOOL_IOC_SUBMIT), user))
		return false;
	*size = arg.size;
	ticket = ticket_new(client, &arg);
	if (IS_ERR(ticket))
		return false;

	if (!ticket_open(ticket)) {
		queued = enqueue(ticket);
		if (queued)
			heed_pending_cancel(ticket);
		else
			ticket_close(ticket);
	}
	ticket_put(ticket);
	return queued;
}

/* Whatever stops the batch, KPOOL_IOC_SUBMIT deals with, or explains, for that task. */
int client_batch(struct client *client, struct kpool_ioc_batch *arg)
{
	const char __user *next = u64_to_user_ptr(arg->tasks);
	u32 queued = 0, size;

	if (arg->count > INT_MAX)
		return -EINVAL;

	while (queued < arg->count && !fatal_signal_pending(current) &&
	       enqueue_from_user(client, next, &size)) {
		next += size;
		queued++;
		cond_resched();
	}
	return (int)queued;
}

/* The reply is SPAWN if a kthread has been started. */
int client_prestart(struct client *client, struct kpool_ioc_duty *arg)
{
	struct duty duty;

	memset(&arg->duty, 0, sizeof(arg->duty));
	if (arg->kinds)
		return -EINVAL;
	if (!client->may_submit)
		return -EPERM;

	arg->duty.kind = exec_prestart(client_exec(client), &duty);
	return arg->duty.kind ? pool_spawn(&client->host->local.pool, &duty) : 0;
}
