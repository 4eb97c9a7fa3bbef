// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Cancelling a client's tasks by their tag. */
#include "client.h"

/* Cancels without a duty for the caller: a task that has not begun ends as a chore. */
int ticket_abort(struct ticket *ticket, unsigned int flags)
{
	lockdep_assert_held(&ticket->client->lock);
	flags = (flags & KPOOL_CANCEL_INTERRUPT) | EXEC_CANCEL_DEFER;
	WRITE_ONCE(ticket->pending_cancel, ticket->pending_cancel | flags);
	return exec_cancel(client_exec(ticket->client), &ticket->task, flags, NULL);
}

/* Seals are kept here, since the executor sees each submit of a tag as another task. */
static int cancel_ticket(struct ticket *ticket, unsigned int flags, struct duty *duty)
{
	struct executor *ex = client_exec(ticket->client);
	int ret = -ENOENT;

	if (flags & KPOOL_CANCEL_KEEP)
		return duty ? exec_cancel(ex, &ticket->task, flags, duty) : -ENOENT;

	ticket->sealed |= !!(flags & KPOOL_CANCEL_SEAL);
	if (duty)
		ret = exec_cancel(ex, &ticket->task, flags & ~KPOOL_CANCEL_SEAL, duty);
	if (ret == -ENOENT)
		ret = ticket_abort(ticket, flags);
	return ret == -ENOENT ? KPOOL_DUTY_WAIT : ret;
}

static int cancel_tag(struct client *client, u64 tag, unsigned int flags, struct duty *duty)
{
	struct rhlist_head *pos;
	struct ticket *ticket;
	int outcome = -ENOENT;

	mutex_lock(&client->lock);
	rcu_read_lock();
	for_each_ticket_tagged(ticket, pos, client, tag) {
		int ret = cancel_ticket(ticket, flags, duty);

		if (ret > 0 && ret != KPOOL_DUTY_WAIT) {
			outcome = ret;
			duty = NULL;
		} else if (ret >= 0 && (outcome < 0 || outcome == KPOOL_DUTY_WAIT)) {
			outcome = ret;
		}
	}
	rcu_read_unlock();
	mutex_unlock(&client->lock);
	return outcome;
}

static bool flags_are_valid(const struct client *client, const struct kpool_ioc_cancel *arg)
{
	if (!arg->tag)
		return client->owner && client->managed && !(arg->flags & ~KPOOL_CANCEL_KEEP);
	if (!client->managed)
		return !(arg->flags & ~KPOOL_CANCEL_INTERRUPT);
	if (arg->flags & KPOOL_CANCEL_KEEP)
		return arg->flags == KPOOL_CANCEL_KEEP;
	return !(arg->flags & ~(KPOOL_CANCEL_INTERRUPT | KPOOL_CANCEL_SEAL));
}

int client_cancel(struct client *client, struct kpool_ioc_cancel *arg)
{
	struct loan *loan;
	int kind;

	memset(&arg->duty, 0, sizeof(arg->duty));
	if (!flags_are_valid(client, arg))
		return -EINVAL;

	if (!client->managed) {
		kind = cancel_tag(client, arg->tag, arg->flags, NULL);
		return kind == KPOOL_DUTY_WAIT ? -EINPROGRESS : kind;
	}

	loan = loan_new(client);
	if (IS_ERR(loan)) {
		/* A reclaim that cannot go on leaves the rest to be cancelled as chores. */
		if (!arg->tag && exec_state(client_exec(client)) == KPOOL_STOP)
			exec_shutdown(client_exec(client), EXEC_SHUTDOWN_ABANDON, NULL);
		return (int)PTR_ERR(loan);
	}
	if (arg->tag)
		kind = cancel_tag(client, arg->tag, arg->flags, &loan->duty);
	else
		kind = exec_cancel(client_exec(client), NULL, arg->flags, &loan->duty);
	return loan_reply(client, loan, kind, &arg->duty);
}
