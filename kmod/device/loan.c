// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Duties that a client's threads carry out in user space. The executor's record
 * of each stays here, in a loan, so that the pool can be wound up whatever
 * becomes of the thread.
 */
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
	err = xa_alloc(&client->loans, &loan->worker.duty.id, loan, XA_LIMIT(1, MAX_LOANS),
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
	xa_erase(&client->loans, loan->worker.duty.id);
	mutex_unlock(&client->lock);
	put_task_struct(loan->thread);
	kfree(loan);
}

/* Ends a busy loan's duty, or its worker, and frees it. */
static void loan_end(struct client *client, struct loan *loan)
{
	if (loan->is_worker)
		exec_worker_exit(client_exec(client), &loan->worker);
	else
		exec_finish(client_exec(client), &loan->worker.duty);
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
	struct duty *duty = &loan->worker.duty;
	bool lasts = kind > KPOOL_DUTY_NONE && kind <= KPOOL_DUTY_ANNOUNCE;

	*reply = (struct kpool_duty){ .kind = max(kind, 0), .id = duty->id };
	if (lasts) {
		reply->result = duty->result;
		reply->serial = duty->serial;
		reply->interrupted = READ_ONCE(duty->interrupted);
	}
	if ((lasts || kind == KPOOL_DUTY_KEEP) && duty->task) {
		loan->ticket = ticket_of(duty->task);
		reply->tag = loan->ticket->tag;
		ticket_hand_over(loan->ticket);
	}
	if (kind == KPOOL_DUTY_KEEP)
		ticket_close(loan->ticket);

	if (lasts || loan->is_worker)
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
	return loan_reply(client, loan,
			  exec_next_chore(client_exec(client), kinds, &loan->worker.duty),
			  &arg->duty);
}

static void note_result(struct loan *loan, const struct kpool_duty *reply)
{
	if (loan->worker.duty.kind == KPOOL_DUTY_RUN)
		loan->worker.duty.result = reply->result;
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
static int prestart_kthread(struct host *host, struct kpool_duty *reply)
{
	struct duty duty;

	reply->kind = exec_prestart(&host->local.exec, &duty);
	return reply->kind ? pool_spawn(&host->local.pool, &duty) : 0;
}

int client_prestart(struct client *client, struct kpool_ioc_duty *arg)
{
	struct loan *loan;

	memset(&arg->duty, 0, sizeof(arg->duty));
	if (arg->kinds)
		return -EINVAL;
	if (!client->may_submit)
		return -EPERM;
	if (!client_lends(client))
		return prestart_kthread(client->host, &arg->duty);

	loan = loan_new(client);
	if (IS_ERR(loan))
		return (int)PTR_ERR(loan);
	return loan_reply(client, loan, exec_prestart(client_exec(client), &loan->worker.duty),
			  &arg->duty);
}

static int start_worker(struct client *client, struct loan *loan)
{
	struct task_struct *spawner = loan->thread;
	int kind;

	loan->is_worker = true;
	loan->thread = get_task_struct(current);
	kind = exec_worker_start(client_exec(client), &loan->worker, &loan->worker.duty);
	put_task_struct(spawner);
	return kind;
}

static int step_worker(struct client *client, struct loan *loan, bool repeat)
{
	struct ticket *last = loan->ticket;
	int kind;

	loan->ticket = NULL;
	if (last) {
		/* The duty still has its address, which must not pass to a new task yet. */
		refcount_inc(&last->ref);
		if (!repeat)
			ticket_close(last);
	}
	kind = exec_worker_next(client_exec(client), &loan->worker, repeat);
	if (last)
		ticket_put(last);
	return kind;
}

static bool step_is_valid(const struct loan *loan, enum kpool_step step)
{
	const struct duty *duty = &loan->worker.duty;

	if (step == KPOOL_STEP_START)
		return !loan->is_worker && duty->kind == KPOOL_DUTY_SPAWN;
	if (!loan->is_worker || loan->thread != current)
		return false;
	if (step == KPOOL_STEP_REPEAT)
		return duty->kind == KPOOL_DUTY_RUN && task_is_periodic(&loan->ticket->task);
	return step == KPOOL_STEP_EXIT || (step == KPOOL_STEP_NEXT && !loan->worker.retired);
}

int client_worker(struct client *client, struct kpool_ioc_worker *arg)
{
	struct loan *loan = loan_enter(client, arg->duty.id);
	int kind;

	if (!loan)
		return -ENOENT;
	if (!step_is_valid(loan, arg->step)) {
		loan_leave(client, loan);
		return -EINVAL;
	}

	note_result(loan, &arg->duty);
	if (arg->step == KPOOL_STEP_EXIT) {
		memset(&arg->duty, 0, sizeof(arg->duty));
		loan_end(client, loan);
		return 0;
	}
	if (arg->step == KPOOL_STEP_START)
		kind = start_worker(client, loan);
	else
		kind = step_worker(client, loan, arg->step == KPOOL_STEP_REPEAT);
	return loan_reply(client, loan, kind, &arg->duty);
}
