// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Putting a client's task before the executor. */
#include <linux/sched/signal.h>

#include "client.h"

/* Carries out the duties that are the kernel's in a pool of kthreads, and returns any other. */
static int submit_to_kthreads(struct ticket *ticket, struct submission *sub, struct duty *duty)
{
	struct local_pool *local = &ticket->client->host->local;
	int kind;

	while ((kind = exec_submit(&local->exec, &ticket->task, sub, duty)) == KPOOL_DUTY_SPAWN) {
		if (!pool_spawn(&local->pool, duty))
			return KPOOL_DUTY_NONE;
		sub->flags |= KPOOL_SUBMIT_NO_SPAWN;
	}
	if (kind != KPOOL_DUTY_END)
		return kind;

	/* What was discarded may be another client's, or a module's. */
	pool_perform(&local->pool, duty, true);
	return KPOOL_DUTY_NONE;
}

static int submit_with_loan(struct ticket *ticket, struct submission *sub, struct kpool_duty *reply)
{
	struct client *client = ticket->client;
	struct loan *loan = loan_new(client);
	int kind;

	if (IS_ERR(loan))
		return (int)PTR_ERR(loan);

	kind = submit_to_kthreads(ticket, sub, &loan->duty);
	return loan_reply(client, loan, kind, reply);
}

/* A cancel that found the ticket open, but not yet with the executor, has left a note. */
static void heed_pending_cancel(struct ticket *ticket)
{
	unsigned int pending_cancel = READ_ONCE(ticket->pending_cancel);

	if (unlikely(pending_cancel))
		exec_cancel(client_exec(ticket->client), &ticket->task, pending_cancel, NULL);
}

static bool enqueue(struct ticket *ticket)
{
	struct kpool_task *task = &ticket->task;

	return exec_enqueue(client_exec(ticket->client), &task, 1);
}

/* Opens a new ticket, and closes it again if it is refused. @duty is NULL on a ring. */
int ticket_submit(struct ticket *ticket, struct submission *sub, struct kpool_duty *reply)
{
	struct duty duty;
	int ret = ticket_open(ticket);

	if (ret)
		return ret;

	if (!reply || !ticket->client->managed) {
		sub->flags |= EXEC_SUBMIT_NO_RUN;
		ret = submit_to_kthreads(ticket, sub, &duty);
	} else if (!enqueue(ticket)) {
		ret = submit_with_loan(ticket, sub, reply);
	}
	if (ret < 0) {
		ticket_close(ticket);
		return ret;
	}
	heed_pending_cancel(ticket);
	return 0;
}

int client_submit(struct client *client, struct kpool_ioc_submit *arg)
{
	struct submission sub = { arg->flags, arg->slice_ns, arg->waited_ns };
	struct ticket *ticket = ticket_new(client, arg);
	int err;

	memset(&arg->duty, 0, sizeof(arg->duty));
	if (IS_ERR(ticket))
		return (int)PTR_ERR(ticket);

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
