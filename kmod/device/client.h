/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * /dev/kpool. An open file is a client, bound to one pool and one address space.
 * Each task that it submits has a ticket here, and each duty that one of its
 * threads takes away has a loan. Nothing that a client sends is trusted.
 *
 * Lock order: a ring's uring_lock, a client's lock, the executor's locks. User
 * memory is never touched under a client's lock.
 */
#ifndef KPOOL_DEVICE_CLIENT_H
#define KPOOL_DEVICE_CLIENT_H

#include <linux/kref.h>
#include <linux/poll.h>
#include <linux/rhashtable.h>
#include <linux/xarray.h>

#include "arguments.h"
#include "host/host.h"
#include "ops/ops.h"

/* B: constant once listing is set.  L: protected by lock. */
struct client {
	struct kref ref; /* the file, and each ticket */
	struct mutex lock;
	struct listing *listing; /* set once, under L, with release order */
	struct host *host; /* B: NULL if the pool's executor is in a program */
	struct mm_struct *mm; /* B */
	struct pid *process; /* B */
	struct quota *quota; /* B */
	bool owner; /* B: it created the pool */
	bool managed; /* B: KPOOL_BIND_MANAGED */
	bool may_submit; /* B */
	bool watches; /* B: KPOOL_BIND_WATCH */
	u64 last_event; /* that it has read */

	bool dead; /* L: its process or its file is gone */
	bool detached; /* L: KPOOL_SHUTDOWN_DETACH */
	struct list_head tickets; /* L: all that are open */
	struct rhltable tags; /* L: those among them that have a tag */
	struct list_head ready; /* L: those that wait for KPOOL_IOC_NEXT */
	struct xarray loans; /* L */
	unsigned int interrupts_seen;
	wait_queue_head_t wait;
	wait_queue_entry_t relay; /* B: passes the host's wake-ups on to wait */
	struct list_head reapable; /* see death.c */
};

enum ticket_state {
	TICKET_LIVE, /* with the executor, or about to be */
	TICKET_LENT, /* with a thread of the client, through a loan */
	TICKET_POSTING, /* ended; task work will post its CQE */
	TICKET_READY, /* ended; on the ready list */
	TICKET_DELIVERED, /* ended; a managed client has yet to finish it */
	TICKET_CLOSED,
};

/* L: protected by the client's lock. */
struct ticket {
	struct kpool_task task;
	refcount_t ref; /* being open, the submit, a ring command, a loan */
	struct client *client;
	u64 tag;
	enum ticket_state state; /* L */
	int result; /* L */
	struct io_uring_cmd *cmd; /* L: whoever clears it completes it */
	unsigned int
		pending_cancel; /* EXEC_CANCEL_DEFER and more, for a cancel that came too early */
	bool sealed; /* L */
	bool unheard; /* L: its ring is gone */
	struct list_head node; /* L: on tickets */
	struct list_head ready; /* L */
	struct rhlist_head hashed; /* L */
	struct job job[1];
};

#define ticket_of(pointer) container_of(pointer, struct ticket, task)

/* A duty. Only the ioctl that made it busy may use it. */
struct loan {
	struct duty duty;
	struct task_struct *thread; /* keeps the duty's thread valid */
	struct ticket *ticket;
	bool busy; /* protected by the client's lock */
};

static inline struct executor *client_exec(const struct client *client)
{
	return &client->host->local.exec;
}

/* file.c */
void client_put(struct client *client);

/* call.c */
int client_check(struct client *client);
int copy_argument(void *arg, struct argument_sizes sizes, const void __user *user);
int client_call(struct client *client, unsigned int command, void __user *user);

/* bind.c */
int client_create(struct client *client, struct kpool_ioc_bind *arg);
int client_attach(struct client *client, struct kpool_ioc_bind *arg);

/* ticket.c */
extern const struct rhashtable_params tag_params;
int tickets_init(struct client *client);
void tickets_destroy(struct client *client);
struct ticket *ticket_new(struct client *client, const struct kpool_ioc_submit *arg);
void ticket_put(struct ticket *ticket);
int ticket_open(struct ticket *ticket);
void ticket_close_locked(struct ticket *ticket);
void ticket_close(struct ticket *ticket);
void ticket_hand_over(struct ticket *ticket);
bool ticket_conclude(struct ticket *ticket, bool output_written);
int ticket_copy_output(struct ticket *ticket);
bool client_reap(struct client *client, struct kpool_duty *reply);
int client_acknowledge(struct client *client, u64 tag);
bool client_has_sealed(struct client *client, u64 tag);

#define for_each_ticket_tagged(ticket, pos, client, tag)                                          \
	rhl_for_each_entry_rcu(ticket, pos, rhltable_lookup(&(client)->tags, &(tag), tag_params), \
			       hashed)

/* submit.c */
int ticket_submit(struct ticket *ticket, struct submission *sub, struct kpool_duty *reply);
int client_submit(struct client *client, struct kpool_ioc_submit *arg);
int client_batch(struct client *client, struct kpool_ioc_batch *arg);

/* cancel.c */
int ticket_abort(struct ticket *ticket, unsigned int flags);
int client_cancel(struct client *client, struct kpool_ioc_cancel *arg);

/* loan.c */
struct loan *loan_new(struct client *client);
int loan_reply(struct client *client, struct loan *loan, int kind, struct kpool_duty *reply);
void client_recall_loans(struct client *client);
int client_next(struct client *client, struct kpool_ioc_duty *arg);
int client_finish(struct client *client, struct kpool_ioc_duty *arg);
int client_prestart(struct client *client, struct kpool_ioc_duty *arg);
unsigned int client_chores(struct client *client);

/* control.c */
int client_interrupted(struct client *client, struct kpool_ioc_interrupted *arg);
int client_query(struct client *client, struct kpool_ioc_query *arg);
int client_inspect(struct client *client, struct kpool_ioc_inspect *arg);
int client_reconfigure(struct client *client, struct kpool_ioc_reconfigure *arg);
int client_request(struct client *client, u32 command, void *arg, void *records);
int client_shutdown(struct client *client, struct kpool_ioc_shutdown *arg);

/* wait.c */
__poll_t tickets_poll(struct client *client);
int client_detach(struct client *client);
int client_wait(struct client *client, struct kpool_ioc_wait *arg);

/* uring.c */
int client_uring_cmd(struct io_uring_cmd *cmd, unsigned int issue_flags);
void uring_post_result(struct ticket *ticket);
void uring_post(struct ticket *ticket, int result);

/* watch.c */
__poll_t watch_poll(struct client *client);
ssize_t watch_read(struct file *file, char __user *buf, size_t count, loff_t *pos);

/* death.c */
void client_die(struct client *client);
bool process_is_leaving(struct pid *process, struct mm_struct *mm);
void client_flushed(struct client *client);
void reaper_add(struct client *client);
void reaper_remove(struct client *client);
void reaper_init(void);
void reaper_exit(void);

#endif
