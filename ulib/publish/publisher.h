/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A publisher shows a pool of this process to operators, through the module or on a
 * socket. It has a thread of its own, the control thread, because a pool is most worth
 * looking at when a callback has hung its service thread.
 */
#ifndef KPOOL_PUBLISH_PUBLISHER_H
#define KPOOL_PUBLISH_PUBLISHER_H

#include "host/host.h"
#include "publish/request.h"

struct publisher;

struct publisher_ops {
	/* One round of the control thread. False if there can be no more. */
	bool (*serve)(struct publisher *publisher, bool may_sleep);
	/* Ends that sleep. Called from inside the executor, so not a cancellation point. */
	void (*wake)(struct publisher *publisher);
	/* Takes the pool out of sight, unless this is the child of a fork. */
	void (*withdraw)(struct publisher *publisher);
	/* Closes the descriptors and frees the publisher. */
	void (*free)(struct publisher *publisher);
};

struct publisher {
	const struct publisher_ops *ops;
	struct target target;
	int module_fd; /* from KPOOL_IOC_PUBLISH, or -1 */
	bool released;
	bool resting; /* wants publisher_note_activity() to wake it */
};

/* publisher.c */
int publisher_open(struct local_pool *local, const struct kpool_config *config,
		   struct publisher **result, struct kpool_error *why);
int publisher_start(struct publisher *publisher, struct host *host);
void publisher_notify(struct publisher *publisher);
void publisher_note_activity(struct publisher *publisher);
void publisher_release(struct publisher *publisher);
void publisher_close(struct publisher *publisher);

/* These give the pool its NAME@ID. */
int relay_open(struct local_pool *local, struct publisher **result, struct kpool_error *why);
int server_open(struct local_pool *local, struct publisher **result, struct kpool_error *why);

#endif
