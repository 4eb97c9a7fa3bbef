// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * IORING_OP_URING_CMD. A submit stays in flight until its operation ends, and
 * ticket->cmd decides who completes it: whoever clears it, under the client's
 * lock. Completion from anywhere but the ring itself goes through task work,
 * because it needs the ring's lock, which the submitter may be holding.
 */
#include <linux/kthread.h>
#include <linux/sched/mm.h>
#include <linux/uaccess.h>

#include "client.h"

/* A command in flight holds a reference to its ticket. */
struct command {
	struct ticket *ticket;
	int result;
	bool delivers; /* the ticket is POSTING */
};

static struct command *command_of(struct io_uring_cmd *cmd)
{
	BUILD_BUG_ON(sizeof(struct command) > sizeof(cmd->pdu));
	return (struct command *)cmd->pdu;
}

/* Once the submitting thread has exited, task work runs on a kworker, which must not fault. */
static int copy_output_from_afar(struct ticket *ticket)
{
	struct mm_struct *mm = ticket->client->mm;
	int err;

	if (!(current->flags & PF_KTHREAD) || !mmget_not_zero(mm))
		return -EFAULT;

	kthread_use_mm(mm);
	pagefault_disable();
	err = ticket_copy_output(ticket);
	pagefault_enable();
	kthread_unuse_mm(mm);
	mmput(mm);
	return err;
}

static int deliver(struct ticket *ticket)
{
	int result = ticket->result;
	bool written = true;

	if (current->mm == ticket->client->mm)
		result = ticket_copy_output(ticket) ?: result;
	else if (ticket->job->call.output_size)
		written = !copy_output_from_afar(ticket);
	return ticket_conclude(ticket, written) ? result : KPOOL_RESULT_ELSEWHERE;
}

/* Until the command is done it can be cancelled, which looks at the ticket. */
static void finish(struct io_uring_cmd *cmd, int result, unsigned int issue_flags)
{
	struct ticket *ticket = command_of(cmd)->ticket;

	/* The ring's lock is held here, so no cancel can come between these two. */
	ticket_put(ticket);
	uring_cmd_done(cmd, result, issue_flags);
}

static void post(struct io_uring_cmd *cmd, unsigned int issue_flags)
{
	struct command *command = command_of(cmd);

	finish(cmd, command->delivers ? deliver(command->ticket) : command->result, issue_flags);
}

DEFINE_URING_TASK_WORK(post_in_task, post)

/* Completes the ticket's command with @result, and leaves the ticket as it is. */
void uring_post(struct ticket *ticket, int result)
{
	struct io_uring_cmd *cmd = ticket->cmd;

	lockdep_assert_held(&ticket->client->lock);
	ticket->cmd = NULL;
	command_of(cmd)->result = result;
	io_uring_cmd_do_in_task_lazy(cmd, post_in_task);
}

void uring_post_result(struct ticket *ticket)
{
	ticket->state = TICKET_POSTING;
	command_of(ticket->cmd)->delivers = true;
	uring_post(ticket, 0);
}

static bool take_command(struct ticket *ticket, bool abort)
{
	bool taken;

	mutex_lock(&ticket->client->lock);
	taken = ticket->cmd;
	ticket->cmd = NULL;
	if (taken && abort) {
		ticket->unheard = true;
		ticket_abort(ticket, KPOOL_CANCEL_INTERRUPT);
	}
	mutex_unlock(&ticket->client->lock);
	return taken;
}

/* io_uring spins until the command is done, so that cannot wait for the operation. */
static int cancel(struct io_uring_cmd *cmd, unsigned int issue_flags)
{
	/* A closed ring's kworker leaves the CQE to the submitter, or 6.12's lockdep objects. */
	if (current_work())
		issue_flags &= ~IO_URING_F_COMPLETE_DEFER;
	if (take_command(command_of(cmd)->ticket, true))
		finish(cmd, -ECANCELED, issue_flags);
	return 0;
}

/* A managed client needs the refusal before its system call returns, and only there. */
static int refuse(struct client *client, struct kpool_ioc_submit __user *user, int err)
{
	if (client->managed && !put_user(err, &user->duty.result))
		return KPOOL_RESULT_ELSEWHERE;
	/* io_uring would take this for a request to issue the command again. */
	return err == -EAGAIN ? -EBUSY : err;
}

static int submit(struct client *client, struct io_uring_cmd *cmd,
		  struct kpool_ioc_submit __user *user, unsigned int issue_flags)
{
	struct submission sub = { .flags = EXEC_SUBMIT_NO_BLOCK };
	struct kpool_ioc_submit arg;
	struct ticket *ticket;
	int err;

	err = client_check(client) ?: copy_argument(&arg, argument_sizes(KPOOL_IOC_SUBMIT), user);
	if (err)
		return err;
	ticket = ticket_new(client, &arg);
	if (IS_ERR(ticket))
		return refuse(client, user, (int)PTR_ERR(ticket));

	refcount_inc(&ticket->ref);
	*command_of(cmd) = (struct command){ .ticket = ticket };
	ticket->cmd = cmd;
	io_uring_cmd_mark_cancelable(cmd, issue_flags);

	sub.flags |= arg.flags;
	err = ticket_submit(ticket, &sub, NULL);
	if (err) {
		err = refuse(client, user, err);
		/* Not finish(): without the ring's lock, a cancel can come until it is done. */
		if (take_command(ticket, false)) {
			uring_cmd_done(cmd, err, issue_flags);
			ticket_put(ticket);
		}
	}
	ticket_put(ticket);
	return -EIOCBQUEUED;
}

int client_uring_cmd(struct io_uring_cmd *cmd, unsigned int issue_flags)
{
	struct client *client = cmd->file->private_data;
	void __user *user;

	if (issue_flags & IO_URING_F_CANCEL)
		return cancel(cmd, issue_flags);

	user = u64_to_user_ptr(READ_ONCE(*(const u64 *)uring_cmd_payload(cmd)));
	switch (cmd->cmd_op) {
	case KPOOL_IOC_SUBMIT:
		return submit(client, cmd, user, issue_flags);
	case KPOOL_IOC_CANCEL:
	case KPOOL_IOC_QUERY:
		return client_call(client, cmd->cmd_op, user);
	default:
		return -ENOTTY;
	}
}
