// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A client's task from submit to the delivery of its result; see enum ticket_state. */
#include <linux/uaccess.h>

#include "client.h"

/* A cancel visits them all without rescheduling. */
#define MAX_TICKETS_A_TAG 1024

const struct rhashtable_params tag_params = {
	.key_len = sizeof_field(struct ticket, tag),
	.key_offset = offsetof(struct ticket, tag),
	.head_offset = offsetof(struct ticket, hashed),
	.min_size = 64,
	.automatic_shrinking = true,
};

/* The executor's claim on a task ends on the kthread, but the client's done comes later. */
static bool needs_pin(const struct client *client)
{
	return client->owner && client->managed;
}

void ticket_put(struct ticket *ticket)
{
	struct client *client = ticket->client;

	if (!refcount_dec_and_test(&ticket->ref))
		return;

	job_release(ticket->job);
	kfree(ticket);
	client_put(client);
}

static int ticket_run(struct kpool_task *task)
{
	return job_run(ticket_of(task)->job);
}

static void make_ready(struct ticket *ticket)
{
	ticket->state = TICKET_READY;
	list_add_tail(&ticket->ready, &ticket->client->ready);
	wake_up_all(&ticket->client->wait);
}

/* A lent task ends this way only when its client is dead. */
static void ticket_done(struct kpool_task *task, int result)
{
	struct ticket *ticket = ticket_of(task);
	struct client *client = ticket->client;
	bool unheard;

	/* The files go first, so that whoever hears the result can unmount them. */
	job_release(ticket->job);
	refcount_inc(&ticket->ref);
	mutex_lock(&client->lock);
	ticket->result = result;
	unheard = client->dead || ticket->unheard;
	if (unheard)
		ticket_close_locked(ticket);
	else if (ticket->cmd)
		uring_post_result(ticket);
	else
		make_ready(ticket);
	mutex_unlock(&client->lock);
	ticket_put(ticket);
}

static int read_label(struct ticket *ticket, const char __user *user)
{
	struct executor *ex = client_exec(ticket->client);
	char name[KPOOL_LABEL_SIZE] = "";

	if (!user || !ex->observer)
		return 0;
	if (strncpy_from_user(name, user, sizeof(name) - 1) < 0)
		return -EFAULT;
	ticket->task.priv.label = exec_label(ex, name, true);
	return 0;
}

static int describe(struct ticket *ticket, const struct kpool_ioc_submit *arg)
{
	struct timing timing = { arg->schedule, arg->delay_ns, arg->period_ns };
	struct kpool_task *task = &ticket->task;
	int err;

	task->run = ticket_run;
	task->done = ticket_done;
	if (arg->flags & KPOOL_SUBMIT_MUST_END)
		task->priv.flags = TASK_MUST_END;
	err = task_set_timing(task, &timing);
	if (!err)
		err = read_label(ticket, u64_to_user_ptr(arg->label));
	if (!err && arg->priority)
		err = kpool_task_set_priority(task, arg->priority);
	if (!err && (arg->queue_timeout_ns || arg->run_timeout_ns))
		err = kpool_task_set_timeouts(task, arg->queue_timeout_ns, arg->run_timeout_ns);
	if (err)
		return err;

	return job_prepare(ticket->job, ticket->client->host, &arg->op);
}

/* Returns a checked ticket that is not open yet, or an ERR_PTR. */
struct ticket *ticket_new(struct client *client, const struct kpool_ioc_submit *arg)
{
	u32 flags = KPOOL_SUBMIT_NO_SPAWN | KPOOL_SUBMIT_NO_CALLBACK | KPOOL_SUBMIT_FROM_TASK |
		    KPOOL_SUBMIT_TRY | KPOOL_SUBMIT_MUST_END;
	struct ticket *ticket;
	int err;

	if (!client->may_submit)
		return ERR_PTR(-EPERM);
	if ((arg->flags & ~(client->managed ? flags : 0)) || (client->managed && !arg->tag) ||
	    arg->slice_ns < 0 || arg->waited_ns < 0)
		return ERR_PTR(-EINVAL);

	ticket = kzalloc(sizeof(*ticket), GFP_KERNEL_ACCOUNT);
	if (!ticket)
		return ERR_PTR(-ENOMEM);
	refcount_set(&ticket->ref, 1);
	kref_get(&client->ref);
	ticket->client = client;
	ticket->tag = arg->tag;

	err = describe(ticket, arg);
	if (!err)
		return ticket;
	ticket_put(ticket);
	return ERR_PTR(err);
}

/* A task that has begun may be submitted again, so a tag can have several tickets. */
static int check_tag(struct client *client, u64 tag)
{
	struct rhlist_head *pos;
	struct ticket *other;
	int count = 0, err = 0;

	lockdep_assert_held(&client->lock);
	rcu_read_lock();
	for_each_ticket_tagged(other, pos, client, tag) {
		if (other->sealed)
			err = -ECANCELED;
		else if (other->state != TICKET_LENT && other->state != TICKET_DELIVERED)
			err = -EALREADY;
		count++;
	}
	rcu_read_unlock();
	return !err && count >= MAX_TICKETS_A_TAG ? -EBUSY : err;
}

bool client_has_sealed(struct client *client, u64 tag)
{
	struct rhlist_head *pos;
	struct ticket *ticket;
	bool sealed = false;

	mutex_lock(&client->lock);
	rcu_read_lock();
	for_each_ticket_tagged(ticket, pos, client, tag)
		sealed |= ticket->sealed;
	rcu_read_unlock();
	mutex_unlock(&client->lock);
	return sealed;
}

static int open_locked(struct ticket *ticket)
{
	struct client *client = ticket->client;
	int err;

	if (client->dead || client->detached || ticket->unheard)
		return -ESHUTDOWN;
	if (ticket->tag) {
		err = check_tag(client, ticket->tag) ?:
			      rhltable_insert(&client->tags, &ticket->hashed, tag_params);
		if (err)
			return err;
	}
	if (list_empty(&client->tickets) && needs_pin(client))
		exec_pin(client_exec(client), 1);
	list_add_tail(&ticket->node, &client->tickets);
	refcount_inc(&ticket->ref);
	return 0;
}

int ticket_open(struct ticket *ticket)
{
	struct client *client = ticket->client;
	int err = quota_charge(client->quota, QUOTA_TASKS);

	if (err)
		return err;

	mutex_lock(&client->lock);
	err = open_locked(ticket);
	mutex_unlock(&client->lock);
	if (err)
		quota_uncharge(client->quota, QUOTA_TASKS);
	return err;
}

/* The executor must be through with it. The caller keeps the client alive by other means. */
void ticket_close_locked(struct ticket *ticket)
{
	struct client *client = ticket->client;

	lockdep_assert_held(&client->lock);
	if (ticket->state == TICKET_READY)
		list_del(&ticket->ready);
	ticket->state = TICKET_CLOSED;
	if (ticket->tag)
		rhltable_remove(&client->tags, &ticket->hashed, tag_params);
	list_del(&ticket->node);
	quota_uncharge(client->quota, QUOTA_TASKS);

	if (list_empty(&client->tickets) && needs_pin(client))
		exec_pin(client_exec(client), -1);
	if ((list_empty(&client->tickets) || ticket->sealed) && wq_has_sleeper(&client->wait))
		wake_up_all(&client->wait);
	ticket_put(ticket);
}

void ticket_close(struct ticket *ticket)
{
	struct client *client = ticket->client;

	mutex_lock(&client->lock);
	ticket_close_locked(ticket);
	mutex_unlock(&client->lock);
}

/* The executor has given the task to a thread of the client, which needs no job for it. */
void ticket_hand_over(struct ticket *ticket)
{
	job_release(ticket->job);
	mutex_lock(&ticket->client->lock);
	ticket->state = TICKET_LENT;
	if (ticket->cmd)
		uring_post(ticket, KPOOL_RESULT_ELSEWHERE);
	mutex_unlock(&ticket->client->lock);
}

/* In the client's address space. Returns 0 or -EFAULT. */
int ticket_copy_output(struct ticket *ticket)
{
	struct kpool_op_call *call = &ticket->job->call;
	size_t size = min_t(size_t, call->output_size, sizeof(call->output));

	if (!call->op.output || !size)
		return 0;
	return copy_to_user(u64_to_user_ptr(call->op.output), call->output, size) ? -EFAULT : 0;
}

/*
 * Ends the state POSTING, unless the client's death has. Returns false if the result
 * will have to come through KPOOL_IOC_NEXT instead. The caller holds a reference.
 */
bool ticket_conclude(struct ticket *ticket, bool output_written)
{
	struct client *client = ticket->client;
	bool delivered;

	mutex_lock(&client->lock);
	delivered = output_written || client->dead;
	if (!delivered)
		make_ready(ticket);
	else if (!client->dead && client->managed)
		ticket->state = TICKET_DELIVERED;
	else if (!client->dead)
		ticket_close_locked(ticket);
	mutex_unlock(&client->lock);
	return delivered;
}

/* Takes the oldest result that did not go through a ring. */
bool client_reap(struct client *client, struct kpool_duty *reply)
{
	struct ticket *ticket;

	mutex_lock(&client->lock);
	ticket = list_first_entry_or_null(&client->ready, struct ticket, ready);
	if (ticket) {
		list_del(&ticket->ready);
		ticket->state = TICKET_POSTING;
		refcount_inc(&ticket->ref);
	}
	mutex_unlock(&client->lock);
	if (!ticket)
		return false;

	reply->kind = KPOOL_DUTY_END;
	reply->tag = ticket->tag;
	reply->result = ticket_copy_output(ticket) ?: ticket->result;
	ticket_conclude(ticket, true);
	ticket_put(ticket);
	return true;
}

/* A managed client has called the done of an operation. */
int client_acknowledge(struct client *client, u64 tag)
{
	struct ticket *ticket, *found = NULL;
	struct rhlist_head *pos;

	mutex_lock(&client->lock);
	rcu_read_lock();
	for_each_ticket_tagged(ticket, pos, client, tag) {
		if (ticket->state == TICKET_DELIVERED)
			found = ticket;
	}
	rcu_read_unlock();
	if (found)
		ticket_close_locked(found);
	mutex_unlock(&client->lock);
	return found ? 0 : -ENOENT;
}

int tickets_init(struct client *client)
{
	INIT_LIST_HEAD(&client->tickets);
	INIT_LIST_HEAD(&client->ready);
	xa_init_flags(&client->loans, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	return rhltable_init(&client->tags, &tag_params);
}

void tickets_destroy(struct client *client)
{
	xa_destroy(&client->loans);
	rhltable_destroy(&client->tags);
}
