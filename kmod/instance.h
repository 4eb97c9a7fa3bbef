/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A pool in the module: the executor, its timer and service, and its place in sysfs. */
#ifndef KPOOL_INSTANCE_H
#define KPOOL_INSTANCE_H

#include <linux/cpumask.h>
#include <linux/device.h>
#include <linux/refcount.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "api/api.h"
#include "quota.h"

/* Who made a process's pool. All zero for a module's. */
struct creator {
	struct pid *process;
	struct quota *quota;
	kuid_t uid;
	kgid_t gid;
	bool lends_threads;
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
struct instance {
	struct local_pool local;
	struct device dev;
	struct creator creator; /* I */
	int nice; /* I: of kthreads */
	struct cpumask cpus; /* I: likewise */
	struct list_head registered; /* protected by the registry's lock */

	struct hrtimer timer;
	struct work_struct service;
	unsigned int chores; /* the kinds that the service does; the creator does the rest */
	wait_queue_head_t stirred;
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

static inline struct instance *instance_of(const struct kpool *pool)
{
	return container_of(pool, struct instance, local.pool);
}

/* instance.c */
struct instance *instance_create(const struct blueprint *plan, const struct creator *creator,
				 struct kpool_error *why);
struct instance *instance_find(const char *name);
void instance_release(struct instance *instance);
void instance_drop_user(struct instance *instance);
void actor_from_current(struct kpool_actor *actor);

static inline void instance_put(struct instance *instance)
{
	put_device(&instance->dev);
}

/* cgroup.c */
void kthread_take_place(struct instance *instance);
int cgroup_join(struct instance *instance, struct worker *worker);
void cgroup_leave(struct instance *instance, struct worker *worker);
int cgroup_go_home(struct instance *instance);

/* sysfs.c */
int sysfs_publish(struct instance *instance);
int kpool_class_init(void);
void kpool_class_exit(void);

#endif
