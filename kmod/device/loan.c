// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Duties that a client's threads carry out in user space. The executor's record
 * of each stays here, in a loan, so that the pool can be wound up whatever
 * becomes of the thread.
 */
#include <linux/uaccess.h>

#include "client.h"

/* The executor walks the duties with interrupts off. */
#define MAX_LOANS 16384

/* Returns a busy loan with no duty yet, or an ERR_PTR. */
struct loan *loan_new(struct client *client)
{
	struct loan *loan = kzalloc(sizeof(*loan), GFP_KERNEL_ACCOUNT);
	int err;

	if (!loan)
		return ERR_PTR(-ENOMEM);

	loan->busy = true;
	mutex_lock(&client->lock);
	err = xa_alloc(&client->loans, &loan->duty.id, loan, XA_LIMIT(1, MAX_LOANS),
		       GFP_KERNEL_ACCOUNT);
	mutex_unlock(&client->lock);
	if (err) {
		kfree(loan);
		return ERR_PTR(err);
	}
	loan->thread = get_task_struct(current);
	return loan;
}

static void loan_free(struct client *client, struct loan *loan)
{
	mutex_lock(&client->lock);
	xa_erase(&client->loans, loan->duty.id);
	mutex_unlock(&client->lock);
	put_task_struct(loan->thread);
	kfree(loan);
}

/* Ends a busy loan's duty and frees it. */
static void loan_end(struct client *client, struct loan *loan)
{
	exec_finish(client_exec(client), &loan->duty);
	if (loan->ticket)
		ticket_close(loan->ticket);
	loan_free(client, loan);
}

static struct loan *loan_enter(struct client *client, u32 id)
{
	struct loan *loan;

	mutex_lock(&client->lock);
	loan = xa_load(&client->loans, id);
	if (loan && loan->busy)
		loan = NULL;
	if (loan)
		loan->busy = true;
	mutex_unlock(&client->lock);
	return loan;
}

/* client_recall_loans() passes over a busy loan, so its user looks for a death on leaving. */
static void loan_leave(struct client *client, struct loan *loan)
{
	bool dead;

	mutex_lock(&client->lock);
	dead = client->dead;
	loan->busy = dead;
	mutex_unlock(&client->lock);
	if (dead)
		loan_end(client, loan);
}

void client_recall_loans(struct client *client)
{
	struct loan *loan;
	unsigned long id;

	xa_for_each(&client->loans, id, loan) {
		loan = loan_enter(client, id);
		if (loan)
			loan_end(client, loan);
	}
}

/* Reports what the executor returned for a busy loan, then leaves or frees the loan. */
int loan_reply(struct client *client, struct loan *loan, int kind, struct kpool_duty *reply)
{
	struct duty *duty = &loan->duty;
	bool lasts = kind > KPOOL_DUTY_NONE && kind <= KPOOL_DUTY_ANNOUNCE;

	*reply = (struct kpool_duty){ .kind = max(kind, 0), .id = duty->id };
	if (lasts) {
		reply->result = duty->result;
		reply->serial = duty->serial;
		reply->interrupted = READ_ONCE(duty->interrupt.raised);
	}
	if ((lasts || kind == KPOOL_DUTY_KEEP) && duty->task) {
		loan->ticket = ticket_of(duty->task);
		reply->tag = loan->ticket->tag;
		ticket_hand_over(loan->ticket);
	}
	if (kind == KPOOL_DUTY_KEEP)
		ticket_close(loan->ticket);

	if (lasts)
		loan_leave(client, loan);
	else
		loan_free(client, loan);
	return min(kind, 0);
}

/* The kinds of duty that KPOOL_IOC_NEXT has, apart from the results of operations. */
unsigned int client_chores(struct client *client)
{
	struct host *host = client->host;
	unsigned int chores = 0;

	if (client->owner)
		chores = exec_chores(client_exec(client)) & ~READ_ONCE(host->chores);
	if (client->managed && READ_ONCE(host->interrupts) != READ_ONCE(client->interrupts_seen))
		chores |= KPOOL_DUTY_BIT(INTERRUPT);
	return chores;
}

int client_next(struct client *client, struct kpool_ioc_duty *arg)
{
	unsigned int kinds = arg->kinds & client_chores(client);
	struct loan *loan;

	memset(&arg->duty, 0, sizeof(arg->duty));
	if (arg->kinds & ~(ALL_CHORES | KPOOL_DUTY_BIT(INTERRUPT)))
		return -EINVAL;

	if (kinds & KPOOL_DUTY_BIT(INTERRUPT)) {
		WRITE_ONCE(client->interrupts_seen, READ_ONCE(client->host->interrupts));
		arg->duty.kind = KPOOL_DUTY_INTERRUPT;
		return 0;
	}
	if (!kinds) {
		if (arg->kinds & KPOOL_DUTY_BIT(END))
			client_reap(client, &arg->duty);
		return 0;
	}

	loan = loan_new(client);
	if (IS_ERR(loan))
		return (int)PTR_ERR(loan);
	return loan_reply(client, loan, exec_next_chore(client_exec(client), kinds, &loan->duty),
			  &arg->duty);
}

static void note_result(struct loan *loan, const struct kpool_duty *reply)
{
	if (loan->duty.kind == KPOOL_DUTY_RUN)
		loan->duty.result = reply->result;
}

int client_finish(struct client *client, struct kpool_ioc_duty *arg)
{
	struct loan *loan;

	if (arg->kinds)
		return -EINVAL;
	if (!arg->duty.id)
		return client_acknowledge(client, arg->duty.tag);

	loan = loan_enter(client, arg->duty.id);
	if (!loan)
		return -ENOENT;
	note_result(loan, &arg->duty);
	loan_end(client, loan);
	return 0;
}

/* A SPAWN with no id says that a kthread has been started. */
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

#define MAX_SERIALS 65536

int client_interrupted(struct client *client, struct kpool_ioc_interrupted *arg)
{
	unsigned int room = min_t(u32, arg->count, MAX_SERIALS);
	u64 *serials = kvmalloc_array(room, sizeof(*serials), GFP_KERNEL_ACCOUNT);
	unsigned int count;
	int err = 0;

	if (!serials)
		return -ENOMEM;

	count = 0;
	if (copy_to_user(u64_to_user_ptr(arg->serials), serials,
			 min(count, room) * sizeof(*serials)))
		err = -EFAULT;
	kvfree(serials);
	return err ?: (int)count;
}
