/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * /dev/kpool. An open file is a client, bound to one pool and one address space.
 * Each task that it submits has a ticket here. Nothing that a client sends is trusted.
 *
 * Lock order: a ring's uring_lock, a client's lock, the executor's locks. User
 * memory is never touched under a client's lock.
 */
#ifndef KPOOL_DEVICE_CLIENT_H
#define KPOOL_DEVICE_CLIENT_H

#include <linux/kref.h>
#include <linux/poll.h>
#include <linux/rhashtable.h>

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
	u64 uncollected; /* their number, if it is managed; under the executor's locks */
	struct list_head runs; /* L: those that the client's own threads are running */
	unsigned int nr_runs; /* L */
	struct hlist_head idle_waiters; /* L: for the last ticket to close */
	u32 last_id; /* L */
	u32 announcement_id; /* L: 0 unless the client is calling hooks */
	struct duty announcement; /* L */
	spinlock_t spare_lock;
	struct list_head spare; /* under spare_lock: tickets to use again, by their node */
	unsigned int nr_spare; /* likewise */
	bool uses_ring; /* set once */
	wait_queue_head_t wait;
	wait_queue_entry_t relay; /* B: passes the host's wake-ups on to wait */
	struct list_head reapable; /* see death.c */
};

/*
 * A ticket is open from its submit until the client has its result or, if the client
 * is managed, has finished it. The executor alone knows how far the task has come.
 *
 * L: protected by the client's lock.
 */
struct ticket {
	struct kpool_task task;
	refcount_t ref; /* being open, the submit, a ring command */
	int result;
	struct client *client;
	u64 tag;
	struct io_uring_cmd *cmd; /* whoever exchanges it for NULL completes it */
	unsigned int pending_cancel; /* the flags of a cancel that may have come too early */
	u32 id; /* L: not 0 once a managed client has it to finish */
	bool sealed; /* L */
	bool unheard; /* L: its ring or its process is gone */
	bool interrupt_told; /* L */
	struct task_struct *runner; /* L: the client's thread that runs its fallback */
	struct list_head node; /* L: on tickets */
	struct list_head pending; /* L: on ready or on runs; else empty */
	struct rhlist_head hashed; /* L */
	struct hlist_head waiters; /* L: for it to close */
	struct job job;
	struct duty run[]; /* one, if the client is managed */
};

#define ticket_of(pointer) container_of(pointer, struct ticket, task)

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
int tickets_init(struct client *client);
void tickets_destroy(struct client *client);
struct ticket *ticket_new(struct client *client, const struct kpool_ioc_submit *arg);
void ticket_put(struct ticket *ticket);
int ticket_open(struct ticket *ticket);
void ticket_close_locked(struct ticket *ticket);
void ticket_close(struct ticket *ticket);
struct ticket *first_tagged(struct client *client, u64 tag);
struct ticket *next_tagged(struct ticket *ticket);

#define for_each_ticket_tagged(ticket, client, tag) \
	for ((ticket) = first_tagged(client, tag); ticket; (ticket) = next_tagged(ticket))

/* submit.c */
int ticket_submit(struct ticket *ticket, struct submission *sub, struct kpool_duty *reply);
int client_submit(struct client *client, struct kpool_ioc_submit *arg);
int client_batch(struct client *client, struct kpool_ioc_batch *arg);
int client_prestart(struct client *client, struct kpool_ioc_duty *arg);

/* cancel.c */
void ticket_abandon(struct ticket *ticket);
int client_cancel(struct client *client, struct kpool_ioc_cancel *arg);

/* result.c */
void ticket_done(struct kpool_task *task, int result);
void ticket_unlist(struct ticket *ticket);
bool ticket_awaits_client(const struct ticket *ticket);
void ticket_hand_over(struct ticket *ticket, struct kpool_duty *reply);
int client_next(struct client *client, struct kpool_ioc_duty *arg);

/* managed.c */
u32 client_new_id(struct client *client);
bool client_may_run(struct client *client);
void ticket_hand_over_run(struct ticket *ticket, struct kpool_duty *reply);
void ticket_hand_over_end(struct client *client, struct duty *end, struct kpool_duty *reply);
void ticket_finish(struct ticket *ticket, int result);
bool client_has_notice(struct client *client);
void client_take_interrupt(struct client *client, u32 id, struct kpool_duty *reply);
void client_take_announcement(struct client *client, struct kpool_duty *reply);
void client_finish_announcement(struct client *client);
int client_finish(struct client *client, struct kpool_ioc_duty *arg);

/* control.c */
int client_query(struct client *client, struct kpool_ioc_query *arg);
int client_inspect(struct client *client, struct kpool_ioc_inspect *arg);
int client_reconfigure(struct client *client, struct kpool_ioc_reconfigure *arg);
int client_request(struct client *client, u32 command, void *arg, void *records);
int client_interrupt(struct client *client, struct kpool_ioc_interrupt *arg);
int client_shutdown(struct client *client, struct kpool_ioc_shutdown *arg);

/* wait.c */
__poll_t tickets_poll(struct client *client);
void release_waiters(struct hlist_head *waiters);
int client_detach(struct client *client);
int client_wait(struct client *client, struct kpool_ioc_wait *arg);

/* uring.c */
int client_uring_cmd(struct io_uring_cmd *cmd, unsigned int issue_flags);
bool uring_post_result(struct ticket *ticket);
void uring_post_cancelled(struct ticket *ticket);

/* watch.c */
__poll_t watch_poll(struct client *client);
ssize_t watch_read(struct file *file, char __user *buf, size_t count, loff_t *pos);

/* death.c */
void client_die(struct client *client);
bool process_is_leaving(struct pid *process);
void client_flushed(struct client *client);
void reaper_add(struct client *client);
void reaper_remove(struct client *client);
void reaper_init(void);
void reaper_exit(void);

#endif
