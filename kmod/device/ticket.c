// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A client's task from its description to its close, and the table of tags. */
#include <linux/hash.h>
#include <linux/time_namespace.h>
#include <linux/uaccess.h>

#include "client.h"

/* A cancel visits them all without rescheduling. */
#define MAX_TICKETS_A_TAG 1024
#define MAX_SPARE 64

#define MANAGED_FLAGS                                                                \
	(KPOOL_SUBMIT_NO_CALLBACK | KPOOL_SUBMIT_FROM_TASK | KPOOL_SUBMIT_MUST_END | \
	 KPOOL_SUBMIT_SILENT | KPOOL_SUBMIT_WAIT)

static const struct rhashtable_params tag_params = {
	.key_len = sizeof_field(struct ticket, tag),
	.key_offset = offsetof(struct ticket, tag),
	.head_offset = offsetof(struct ticket, hashed),
	.min_size = 64,
	.automatic_shrinking = true,
};

/* The executor is done with a task on the kthread, but must outlast the client's call of done. */
static bool needs_pin(const struct client *client)
{
	return client->owner && client->managed;
}

/* Tickets are reused, since the allocator would charge each to a cgroup and may wipe it. */
static struct ticket *ticket_alloc(struct client *client)
{
	struct ticket *ticket;

	spin_lock(&client->spare_lock);
	ticket = list_first_entry_or_null(&client->spare, struct ticket, node);
	if (ticket) {
		list_del(&ticket->node);
		client->nr_spare--;
	}
	spin_unlock(&client->spare_lock);
	return ticket ?: kmalloc(struct_size(ticket, run, client->managed), GFP_KERNEL_ACCOUNT);
}

static void ticket_free(struct client *client, struct ticket *ticket)
{
	spin_lock(&client->spare_lock);
	if (client->nr_spare < MAX_SPARE) {
		list_add(&ticket->node, &client->spare);
		client->nr_spare++;
		ticket = NULL;
	}
	spin_unlock(&client->spare_lock);
	kfree(ticket);
}

void ticket_put(struct ticket *ticket)
{
	struct client *client = ticket->client;

	if (!refcount_dec_and_test(&ticket->ref))
		return;

	job_release(&ticket->job);
	ticket_free(client, ticket);
	client_put(client);
}

static int ticket_run(struct kpool_task *task)
{
	return job_run(&ticket_of(task)->job);
}

static int read_label(struct ticket *ticket, const char __user *user)
{
	struct executor *ex = client_exec(ticket->client);
	char name[KPOOL_LABEL_SIZE] = "";

	if (!user || !READ_ONCE(ex->timed))
		return 0;
	if (strncpy_from_user(name, user, sizeof(name) - 1) < 0)
		return -EFAULT;
	ticket->task.priv.label = exec_label(ex, name, true);
	return kpool_task_set_tenant(&ticket->task, tenant_of_label(name));
}

/* A time namespace shifts the program's clock. */
static s64 host_time(s64 when)
{
	struct timespec64 offset = {};

	timens_add_monotonic(&offset);
	if (when < 0 || when == KPOOL_FOREVER)
		return when;
	if (offset.tv_sec < 0)
		return time_add(when, -timespec64_to_ns(&offset));
	return max_t(s64, when - timespec64_to_ns(&offset), 1);
}

/* On a shared pool, two programs that pick the same number do not wait for each other. */
static u64 own_strand(const struct client *client, u64 strand)
{
	return client->owner ? strand : strand + (unsigned long)client->mm * GOLDEN_RATIO_64;
}

static int describe(struct ticket *ticket, const struct kpool_ioc_submit *arg)
{
	struct timing timing = { arg->schedule, arg->delay_ns, arg->period_ns };
	struct kpool_task *task = &ticket->task;
	int err;

	task_begin(task);
	task->run = ticket_run;
	task->done = ticket_done;
	if (arg->flags & KPOOL_SUBMIT_MUST_END)
		task->priv.flags = TASK_MUST_END;
	if (arg->flags & KPOOL_SUBMIT_SILENT)
		task->priv.flags |= TASK_SILENT;
	err = task_set_timing(task, &timing);
	if (!err)
		err = read_label(ticket, u64_to_user_ptr(arg->label));
	if (!err && arg->priority)
		err = kpool_task_set_priority(task, arg->priority);
	if (!err && (arg->queue_timeout_ns || arg->run_timeout_ns))
		err = kpool_task_set_timeouts(task, arg->queue_timeout_ns, arg->run_timeout_ns);
	if (!err && arg->deadline_ns)
		err = kpool_task_set_deadline(task, host_time(arg->deadline_ns));
	if (!err && arg->strand)
		err = kpool_task_set_strand(task, own_strand(ticket->client, arg->strand));
	if (!err && arg->tenant)
		err = kpool_task_set_tenant(task, arg->tenant);
	if (!err)
		err = job_prepare(&ticket->job, &arg->op);
	if (err)
		return err;

	task->priv.marks |= TASK_WRAPS;
	task->priv.call.function = ticket->job.operation->run;
	/* Any other client may mean to collect only once it has submitted everything. */
	if (ticket->client->managed) {
		task->priv.marks |= TASK_OWNER_COLLECTS;
		task->priv.call.arg = &ticket->client->uncollected;
	}
	return 0;
}

static bool is_valid(const struct client *client, const struct kpool_ioc_submit *arg)
{
	if (arg->flags & ~(client->managed ? MANAGED_FLAGS : KPOOL_SUBMIT_WAIT))
		return false;
	if (arg->wait_ns && !(arg->flags & KPOOL_SUBMIT_WAIT))
		return false;
	return (arg->tag || !client->managed) && arg->slice_ns >= 0 && arg->waited_ns >= 0 &&
	       arg->wait_ns >= 0;
}

/* Returns a checked ticket that is not open yet, or an ERR_PTR. */
struct ticket *ticket_new(struct client *client, const struct kpool_ioc_submit *arg)
{
	struct ticket *ticket;
	int err;

	if (!client->may_submit)
		return ERR_PTR(-EPERM);
	if (!is_valid(client, arg))
		return ERR_PTR(-EINVAL);

	ticket = ticket_alloc(client);
	if (!ticket)
		return ERR_PTR(-ENOMEM);
	*ticket = (struct ticket){ .ref = REFCOUNT_INIT(1), .client = client, .tag = arg->tag };
	kref_get(&client->ref);
	INIT_LIST_HEAD(&ticket->pending);

	err = describe(ticket, arg);
	if (!err)
		return ticket;
	ticket_put(ticket);
	return ERR_PTR(err);
}

static struct ticket *ticket_of_hashed(struct rhlist_head *hashed)
{
	return hashed ? container_of(hashed, struct ticket, hashed) : NULL;
}

/* A resize moves a tag's tickets as one list, which changes only under the client's lock. */
struct ticket *first_tagged(struct client *client, u64 tag)
{
	struct rhlist_head *first;

	lockdep_assert_held(&client->lock);
	rcu_read_lock();
	first = rhltable_lookup(&client->tags, &tag, tag_params);
	rcu_read_unlock();
	return ticket_of_hashed(first);
}

struct ticket *next_tagged(struct ticket *ticket)
{
	return ticket_of_hashed(rcu_dereference_protected(ticket->hashed.next,
							  lockdep_is_held(&ticket->client->lock)));
}

/* A callback may submit its own task again, so a tag can have several tickets. */
static int check_tag(struct client *client, u64 tag)
{
	struct ticket *other;
	int count = 0, err = 0;

	lockdep_assert_held(&client->lock);
	for_each_ticket_tagged(other, client, tag) {
		if (other->sealed)
			err = -ECANCELED;
		else if (!other->id)
			err = -EALREADY;
		count++;
	}
	return !err && count >= MAX_TICKETS_A_TAG ? -EBUSY : err;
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
	ticket_unlist(ticket);
	if (ticket->tag)
		rhltable_remove(&client->tags, &ticket->hashed, tag_params);
	list_del(&ticket->node);
	quota_uncharge(client->quota, QUOTA_TASKS);

	release_waiters(&ticket->waiters);
	if (list_empty(&client->tickets)) {
		if (needs_pin(client))
			exec_pin(client_exec(client), -1);
		release_waiters(&client->idle_waiters);
		/* Only then can the last close mean POLLHUP. */
		if (client->detached || exec_state(client_exec(client)) != KPOOL_RUNNING)
			wake_up_all(&client->wait);
	}
	ticket_put(ticket);
}

void ticket_close(struct ticket *ticket)
{
	struct client *client = ticket->client;

	mutex_lock(&client->lock);
	ticket_close_locked(ticket);
	mutex_unlock(&client->lock);
}

int tickets_init(struct client *client)
{
	INIT_LIST_HEAD(&client->tickets);
	INIT_LIST_HEAD(&client->ready);
	INIT_LIST_HEAD(&client->runs);
	INIT_LIST_HEAD(&client->spare);
	spin_lock_init(&client->spare_lock);
	return rhltable_init(&client->tags, &tag_params);
}

void tickets_destroy(struct client *client)
{
	struct ticket *ticket, *next;

	list_for_each_entry_safe(ticket, next, &client->spare, node)
		kfree(ticket);
	rhltable_destroy(&client->tags);
}
