// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * IORING_OP_URING_CMD. A submit stays in flight until its operation ends. Whoever
 * exchanges ticket->cmd for NULL completes it. Completion from anywhere but the ring
 * itself goes through task work, because it needs the ring's lock, which the submitter
 * may be holding. So a kthread posts a result without taking the client's lock.
 */
#include "client.h"

struct command {
	struct ticket *ticket; /* a reference; cleared under the client's lock */
	bool has_result; /* else it was cancelled or refused, and another closes the ticket */
};

static struct command *command_of(struct io_uring_cmd *cmd)
{
	BUILD_BUG_ON(sizeof(struct command) > sizeof(cmd->pdu));
	return (struct command *)cmd->pdu;
}

/*
 * A cancel can come until the command is done: not every kernel holds the ring's lock
 * here. And once it is done, nothing may keep the module loaded. So the ticket goes first.
 */
static void finish(struct io_uring_cmd *cmd, int result, unsigned int issue_flags)
{
	struct client *client = cmd->file->private_data;
	struct command *command = command_of(cmd);
	struct ticket *ticket = command->ticket;

	mutex_lock(&client->lock);
	command->ticket = NULL;
	if (command->has_result)
		ticket_close_locked(ticket);
	mutex_unlock(&client->lock);
	ticket_put(ticket);
	uring_cmd_done(cmd, result, issue_flags);
}

static void post(struct io_uring_cmd *cmd, unsigned int issue_flags)
{
	struct command *command = command_of(cmd);

	finish(cmd, command->has_result ? command->ticket->result : -ECANCELED, issue_flags);
}

DEFINE_URING_TASK_WORK(post_in_task, post)

/* False if the ticket has no command. If it has, it may be gone afterwards. */
bool uring_post_result(struct ticket *ticket)
{
	struct io_uring_cmd *cmd = xchg(&ticket->cmd, NULL);

	if (cmd) {
		command_of(cmd)->has_result = true;
		io_uring_cmd_do_in_task_lazy(cmd, post_in_task);
	}
	return cmd;
}

/* For a ticket that has been abandoned. */
void uring_post_cancelled(struct ticket *ticket)
{
	struct io_uring_cmd *cmd = xchg(&ticket->cmd, NULL);

	if (cmd)
		io_uring_cmd_do_in_task_lazy(cmd, post_in_task);
}

/* io_uring spins until the command is done, so that cannot wait for the operation. */
static int cancel(struct client *client, struct io_uring_cmd *cmd, unsigned int issue_flags)
{
	struct ticket *ticket;
	bool taken;

	mutex_lock(&client->lock);
	ticket = command_of(cmd)->ticket;
	taken = ticket && xchg(&ticket->cmd, NULL);
	if (taken)
		ticket_abandon(ticket);
	mutex_unlock(&client->lock);

	/* A closed ring's kworker leaves the CQE to the submitter, or 6.12's lockdep objects. */
	if (current_work())
		issue_flags &= ~IO_URING_F_COMPLETE_DEFER;
	if (taken)
		finish(cmd, -ECANCELED, issue_flags);
	return 0;
}

static int submit(struct client *client, struct io_uring_cmd *cmd, const void __user *user,
		  unsigned int issue_flags)
{
	struct submission sub = { .flags = EXEC_SUBMIT_NO_BLOCK };
	struct kpool_ioc_submit arg;
	struct ticket *ticket;
	int err;

	err = copy_argument(&arg, argument_sizes(KPOOL_IOC_SUBMIT), user);
	if (err)
		return err;
	/* A ring cannot wait for room. */
	ticket = arg.flags ? ERR_PTR(-EINVAL) : ticket_new(client, &arg);
	if (IS_ERR(ticket)) /* io_uring would take -EAGAIN for a request to issue it again. */
		return PTR_ERR(ticket) == -EAGAIN ? -EBUSY : (int)PTR_ERR(ticket);

	if (!READ_ONCE(client->uses_ring))
		WRITE_ONCE(client->uses_ring, true);
	refcount_inc(&ticket->ref);
	*command_of(cmd) = (struct command){ .ticket = ticket };
	ticket->cmd = cmd;
	io_uring_cmd_mark_cancelable(cmd, issue_flags);

	err = ticket_submit(ticket, &sub, NULL);
	if (err && !xchg(&ticket->cmd, NULL))
		err = 0; /* A cancel has completed it. */
	ticket_put(ticket);
	if (err)
		finish(cmd, err, issue_flags);
	return -EIOCBQUEUED;
}

int client_uring_cmd(struct io_uring_cmd *cmd, unsigned int issue_flags)
{
	struct client *client = cmd->file->private_data;
	void __user *user;
	int err;

	if (issue_flags & IO_URING_F_CANCEL)
		return cancel(client, cmd, issue_flags);
	/* A CQE has no room for the id that a managed client must finish. */
	err = client_check(client) ?: client->managed ? -EOPNOTSUPP : 0;

	user = u64_to_user_ptr(READ_ONCE(*(const u64 *)uring_cmd_payload(cmd)));
	switch (cmd->cmd_op) {
	case KPOOL_IOC_SUBMIT:
		return err ?: submit(client, cmd, user, issue_flags);
	case KPOOL_IOC_CANCEL:
	case KPOOL_IOC_QUERY:
		return err ?: client_call(client, cmd->cmd_op, user);
	default:
		return -ENOTTY;
	}
}
