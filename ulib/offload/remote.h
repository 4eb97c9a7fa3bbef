/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A pool whose executor is elsewhere: behind /dev/kpool or, for an operator, behind
 * another program's socket. A task's tag is its address.
 */
#ifndef KPOOL_ENGINE_REMOTE_H
#define KPOOL_ENGINE_REMOTE_H

#include <liburing.h>

#include "host/host.h"

struct remote_pool {
	struct kpool pool;
	struct host host;
	int fd;
	struct connection *connection; /* if fd is a socket */

	/* For operations, if io_uring is allowed. Only the service thread reads completions. */
	bool has_ring;
	struct mutex lock;
	struct io_uring ring;

	/* The RUN duties of this process, for interrupts to find. */
	struct kpool_spinlock duties_lock;
	struct list_head duties;
};

#define remote_of(pointer, member) container_of(pointer, struct remote_pool, member)

/* remote.c */
extern const struct engine remote_engine;
int device_call(int fd, unsigned long command, void *arg);

/* connect.c. Takes over @fd and, on success, @connection. */
int remote_bind(int fd, struct connection *connection, unsigned long command,
		struct kpool_ioc_bind *arg, const struct kpool_config *config, struct host **host);

/* duties.c */
int duty_adopt(struct remote_pool *remote, struct duty *duty, const struct kpool_duty *reply);
void duty_forget(struct remote_pool *remote, struct duty *duty);
void deliver_interrupts(struct remote_pool *remote);

/* ring.c */
void ring_open(struct remote_pool *remote);
int ring_submit(struct remote_pool *remote, struct kpool_ioc_submit *arg);
bool ring_reap(struct remote_pool *remote, struct kpool_duty *reply);

#endif
