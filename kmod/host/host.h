/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A pool in the module: the executor, its timer and service, and its place in sysfs. */
#ifndef KPOOL_HOST_H
#define KPOOL_HOST_H

#include <linux/cpumask.h>
#include <linux/device.h>
#include <linux/refcount.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "executor/api/api.h"
#include "quota.h"

/* Who made a process's pool. All zero for a module's. */
struct creator {
	struct pid *process;
	struct quota *quota;
	kuid_t uid;
	kgid_t gid;
};

/* A sysfs file that poll() can wait on. */
struct polled_file {
	struct kernfs_node *node; /* set once */
	u64 version; /* that pollers were last told of; under the executor's locks */
};

/*
 * References to dev keep the memory. The pool itself stays, in sysfs and with
 * its name, until it has been released, has terminated, and has no kthread left.
 *
 * I: constant once published.
 */
struct host {
	struct local_pool local;
	struct device dev;
	struct creator creator; /* I */
	int nice; /* I: of kthreads */
	struct cpumask cpus; /* I: likewise */
	struct list_head registered; /* protected by the registry's lock */

	struct hrtimer timer;
	struct work_struct service;
	unsigned int chores; /* the kinds that the service does; the creator does the rest */
	wait_queue_head_t notified;
	unsigned int interrupts; /* counts them, under the executor's locks */
	struct polled_file state_file;
	struct polled_file alerts_file;

	bool pins_module; /* I */
	bool released; /* by its creator; set once */
	bool retired; /* the service has dropped the creator's use */
	refcount_t users; /* the creator, and each kthread until it is joined */
	struct work_struct teardown;
	struct completion gone;
};

extern struct workqueue_struct *kpool_wq;

static inline struct host *host_of(const struct kpool *pool)
{
	return container_of(pool, struct host, local.pool);
}

/* host.c */
struct host *host_create(const struct pool_plan *plan, const struct creator *creator,
			 struct kpool_error *why);
struct host *host_find(const char *name);
void host_let_go(struct host *host);
void host_drop_user(struct host *host);
void actor_from_current(struct kpool_actor *actor);

static inline void host_put(struct host *host)
{
	put_device(&host->dev);
}

/* cgroup.c */
void kthread_take_place(struct host *host);
int cgroup_join(struct host *host, struct worker *worker);
void cgroup_leave(struct host *host, struct worker *worker);
int cgroup_go_home(struct host *host);

/* sysfs.c */
int sysfs_publish(struct host *host);
int kpool_class_init(void);
void kpool_class_exit(void);

#endif
