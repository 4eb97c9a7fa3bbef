// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Cancelling a client's tasks by their tag. */
#include "client.h"

/* Cancels without a duty for the caller: a task that has not begun ends as a chore. */
static int ticket_abort(struct ticket *ticket, unsigned int flags)
{
	lockdep_assert_held(&ticket->client->lock);
	flags = (flags & KPOOL_CANCEL_INTERRUPT) | EXEC_CANCEL_DEFER;
	WRITE_ONCE(ticket->pending_cancel, ticket->pending_cancel | flags);
	return exec_cancel(client_exec(ticket->client), &ticket->task, flags, NULL);
}

/* Nobody will hear of this ticket, so its operation must stop using the program's memory. */
void ticket_abandon(struct ticket *ticket)
{
	ticket->unheard = true;
	job_revoke(&ticket->job);
	ticket_abort(ticket, KPOOL_CANCEL_INTERRUPT);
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
	struct ticket *ticket;
	int outcome = -ENOENT;

	mutex_lock(&client->lock);
	for_each_ticket_tagged(ticket, client, tag) {
		int ret = cancel_ticket(ticket, flags, duty);

		if (ret > 0 && ret != KPOOL_DUTY_WAIT) {
			outcome = ret;
			duty = NULL;
		} else if (ret >= 0 && (outcome < 0 || outcome == KPOOL_DUTY_WAIT)) {
			outcome = ret;
		}
	}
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

/* Allocates nothing, so that a cancel cannot fail. */
int client_cancel(struct client *client, struct kpool_ioc_cancel *arg)
{
	struct duty duty;
	int kind;

	memset(&arg->duty, 0, sizeof(arg->duty));
	if (!flags_are_valid(client, arg))
		return -EINVAL;

	if (!client->managed) {
		kind = cancel_tag(client, arg->tag, arg->flags, NULL);
		return kind == KPOOL_DUTY_WAIT ? -EINPROGRESS : kind;
	}

	if (arg->tag)
		kind = cancel_tag(client, arg->tag, arg->flags, &duty);
	else
		kind = exec_cancel(client_exec(client), NULL, arg->flags, &duty);
	arg->duty.kind = max(kind, 0);
	if (kind == KPOOL_DUTY_END) {
		ticket_hand_over_end(client, &duty, &arg->duty);
	} else if (kind == KPOOL_DUTY_KEEP) {
		arg->duty.tag = ticket_of(duty.task)->tag;
		ticket_close(ticket_of(duty.task));
	}
	return min(kind, 0);
}
