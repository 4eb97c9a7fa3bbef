// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A client dies with its address space, and takes its pool along. The release of
 * its file cannot be the signal: ring commands hold the file, and so may a child.
 * So an exit or exec is caught when it closes the descriptor, and a reaper finds
 * the rest: a descriptor that stayed open, and, on kernels that cannot cancel
 * commands, a ring or a task that is waiting for ours.
 */
#include <linux/mm_types.h>
#include <linux/sched/signal.h>

#include "client.h"

#define REAPER_INTERVAL (HZ / 4)

static DEFINE_MUTEX(reaper_lock);
static LIST_HEAD(reapable);
static struct delayed_work reaper;

static void abandon(struct ticket *ticket)
{
	if (ticket_awaits_client(ticket)) {
		ticket_finish(ticket, -ECANCELED);
		return;
	}
	ticket_abandon(ticket);
	uring_post_cancelled(ticket);
}

static void wind_up(struct client *client)
{
	struct ticket *ticket, *next;

	WRITE_ONCE(client->dead, true);
	if (client->owner)
		exec_shutdown(client_exec(client), KPOOL_SHUTDOWN_NOW | KPOOL_SHUTDOWN_ABANDON,
			      NULL);
	list_for_each_entry_safe(ticket, next, &client->tickets, node) {
		abandon(ticket);
		cond_resched();
	}
	client_finish_announcement(client);
	if (client->owner)
		host_let_go(client->host);
}

/* Never waits for a worker: one may be stuck on a dead disk. */
void client_die(struct client *client)
{
	mutex_lock(&client->lock);
	if (!client->dead)
		wind_up(client);
	mutex_unlock(&client->lock);
	wake_up_all(&client->wait);
}

/*
 * Is the caller's close() that of @process as it exits or execs? An exec closes descriptors
 * only once it cannot fail, but on some kernels before it has replaced the address space.
 */
bool process_is_leaving(struct pid *process)
{
	if (task_tgid(current) != process)
		return false;
	return current->in_execve ||
	       ((current->flags & PF_EXITING) && !atomic_read(&current->signal->live));
}

/* Every close() comes here, of a duplicate or in a child too. */
void client_flushed(struct client *client)
{
	/* Pairs with bind(). */
	if (smp_load_acquire(&client->listing) && process_is_leaving(client->process))
		client_die(client);
}

static void free_stranded_commands(struct client *client)
{
	struct ticket *ticket, *next;

	mutex_lock(&client->lock);
	list_for_each_entry_safe(ticket, next, &client->tickets, node) {
		/* Its completion takes the lock, so the command lasts while we look. */
		struct io_uring_cmd *cmd = READ_ONCE(ticket->cmd);

		if (cmd && uring_cmd_is_stranded(cmd))
			abandon(ticket);
		cond_resched();
	}
	mutex_unlock(&client->lock);
}

static void make_round(struct work_struct *work)
{
	struct client *client;

	mutex_lock(&reaper_lock);
	list_for_each_entry(client, &reapable, reapable) {
		if (!atomic_read(&client->mm->mm_users))
			client_die(client);
		else if (!URING_CANCELS_COMMANDS && READ_ONCE(client->uses_ring))
			free_stranded_commands(client);
	}
	if (!list_empty(&reapable))
		queue_delayed_work(kpool_wq, &reaper, REAPER_INTERVAL);
	mutex_unlock(&reaper_lock);
}

void reaper_add(struct client *client)
{
	mutex_lock(&reaper_lock);
	list_add(&client->reapable, &reapable);
	queue_delayed_work(kpool_wq, &reaper, REAPER_INTERVAL);
	mutex_unlock(&reaper_lock);
}

void reaper_remove(struct client *client)
{
	mutex_lock(&reaper_lock);
	list_del(&client->reapable);
	mutex_unlock(&reaper_lock);
}

/* Where no task can be waiting for the reaper, it never wakes an idle CPU. */
void reaper_init(void)
{
	if (URING_CANCELS_COMMANDS)
		INIT_DEFERRABLE_WORK(&reaper, make_round);
	else
		INIT_DELAYED_WORK(&reaper, make_round);
}

void reaper_exit(void)
{
	cancel_delayed_work_sync(&reaper);
}
