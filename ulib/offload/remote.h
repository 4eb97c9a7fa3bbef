/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A pool whose executor is elsewhere: behind /dev/kpool or, for an operator, behind
 * another program's socket. It uses no io_uring, whose completions would interrupt
 * the system calls of the thread that submitted.
 */
#ifndef KPOOL_OFFLOAD_REMOTE_H
#define KPOOL_OFFLOAD_REMOTE_H

#include "host/host.h"

struct remote_pool {
	struct kpool pool;
	struct host host;
	int fd;
	struct connection *connection; /* if fd is a socket */
	int epoll_fd; /* on which the service thread sleeps, or -1 */

	struct mutex tasks_lock;
	void *tasks; /* under tasks_lock: a tsearch() tree of those that the module has */
	struct list_head runs; /* likewise: RUN duties, for interrupts to find */
};

#define remote_of(pointer, member) container_of(pointer, struct remote_pool, member)

/* remote.c */
extern const struct engine remote_engine;

/* connect.c. Takes over @fd and, on success, @connection. */
int remote_bind(int fd, struct connection *connection, unsigned long command,
		struct kpool_ioc_bind *arg, const struct kpool_config *config, struct host **host);

/* versions.c */
void trim_first_settings(struct kpool_values *values);
void trim_changed_settings(struct kpool *pool, struct kpool_values *values);

/* tags.c */
int tag_remember(struct remote_pool *remote, struct kpool_task *task);
struct kpool_task *tag_forget(struct remote_pool *remote, u64 tag);

/* runs.c */
void run_begin(struct remote_pool *remote, struct duty *run);
void run_end(struct remote_pool *remote, struct duty *run);
void run_interrupt(struct remote_pool *remote, u32 id);
void fetch_interrupts(struct remote_pool *remote);

#endif
