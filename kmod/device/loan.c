// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Duties that a client's threads carry out in user space. The executor's record
 * of each stays here, in a loan, so that the pool can be wound up whatever
 * becomes of the thread.
 */
#include "client.h"

/* The executor walks the runners with interrupts off. */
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
	err = xa_alloc(&client->loans, &loan->worker.runner.id, loan, XA_LIMIT(1, MAX_LOANS),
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
	xa_erase(&client->loans, loan->worker.runner.id);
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
		exec_finish(client_exec(client), &loan->worker.runner);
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
int loan_settle(struct client *client, struct loan *loan, int kind, struct kpool_duty *duty)
{
	struct runner *runner = &loan->worker.runner;
	bool lasts = kind > KPOOL_DUTY_NONE && kind <= KPOOL_DUTY_ANNOUNCE;

	*duty = (struct kpool_duty){ .kind = max(kind, 0), .id = runner->id };
	if (lasts) {
		duty->result = runner->result;
		duty->serial = runner->serial;
		duty->interrupted = READ_ONCE(runner->interrupted);
	}
	if ((lasts || kind == KPOOL_DUTY_KEEP) && runner->task) {
		loan->ticket = ticket_of(runner->task);
		duty->tag = loan->ticket->tag;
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
	struct instance *instance = client->instance;
	unsigned int chores = 0;

	if (client->owner)
		chores = exec_chores(client_exec(client)) & ~READ_ONCE(instance->chores);
	if (client->managed &&
	    READ_ONCE(instance->interrupts) != READ_ONCE(client->interrupts_seen))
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
		WRITE_ONCE(client->interrupts_seen, READ_ONCE(client->instance->interrupts));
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
	return loan_settle(client, loan,
			   exec_next_chore(client_exec(client), kinds, &loan->worker.runner),
			   &arg->duty);
}

static void note_result(struct loan *loan, const struct kpool_duty *duty)
{
	if (loan->worker.runner.duty == KPOOL_DUTY_RUN)
		loan->worker.runner.result = duty->result;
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
static int prestart_kthread(struct instance *instance, struct kpool_duty *duty)
{
	struct runner claim;

	duty->kind = exec_prestart(&instance->local.exec, &claim);
	return duty->kind ? pool_spawn(&instance->local.pool, &claim) : 0;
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
		return prestart_kthread(client->instance, &arg->duty);

	loan = loan_new(client);
	if (IS_ERR(loan))
		return (int)PTR_ERR(loan);
	return loan_settle(client, loan, exec_prestart(client_exec(client), &loan->worker.runner),
			   &arg->duty);
}

static int start_worker(struct client *client, struct loan *loan)
{
	struct task_struct *spawner = loan->thread;
	int kind;

	loan->is_worker = true;
	loan->thread = get_task_struct(current);
	kind = exec_worker_start(client_exec(client), &loan->worker, &loan->worker.runner);
	put_task_struct(spawner);
	return kind;
}

static int step_worker(struct client *client, struct loan *loan, bool repeat)
{
	struct ticket *last = loan->ticket;
	int kind;

	loan->ticket = NULL;
	if (last) {
		/* The runner still has its address, which must not pass to a new task yet. */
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
	const struct runner *runner = &loan->worker.runner;

	if (step == KPOOL_STEP_START)
		return !loan->is_worker && runner->duty == KPOOL_DUTY_SPAWN;
	if (!loan->is_worker || loan->thread != current)
		return false;
	if (step == KPOOL_STEP_REPEAT)
		return runner->duty == KPOOL_DUTY_RUN && task_is_periodic(&loan->ticket->task);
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
	return loan_settle(client, loan, kind, &arg->duty);
}
