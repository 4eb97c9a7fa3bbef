/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A pool in the module: the executor, its timer and service, and its place in sysfs. */
#ifndef KPOOL_HOST_H
#define KPOOL_HOST_H

#include <linux/refcount.h>
#include <linux/workqueue.h>

#include "executor/api/api.h"
#include "kthread.h"
#include "publish/listing.h"
#include "publish/sched.h"

/*
 * References to the listing keep the memory. The pool itself stays, in sysfs and with
 * its name, until it has been released, has terminated, and has no kthread left.
 *
 * I: constant once published.
 */
struct host {
	struct local_pool local;
	struct listing listing;
	struct creator creator; /* I */
	struct placement placement; /* of its kthreads */

	struct sched_watch sched;
	struct hrtimer timer;
	struct work_struct service;
	unsigned int chores; /* the kinds that the service does; the creator does the rest */

	bool pins_module; /* I */
	bool released; /* by its creator; set once */
	bool retired; /* the service has dropped the creator's use */
	refcount_t users; /* the creator, and each kthread until it is reaped */
	struct work_struct teardown;
};

extern struct workqueue_struct *kpool_wq;

static inline struct host *host_of(const struct kpool *pool)
{
	return container_of(pool, struct host, local.pool);
}

/* Returns NULL for a program's pool. */
static inline struct host *host_of_listing(struct listing *listing)
{
	return listing->target.ex ? container_of(listing, struct host, listing) : NULL;
}

/* host.c */
struct host *host_create(const struct pool_plan *plan, const struct creator *creator,
			 struct kpool_error *why);
void host_let_go(struct host *host);
void host_drop_user(struct host *host);

#endif
