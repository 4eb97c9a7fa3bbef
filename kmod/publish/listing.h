/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A pool's place in sysfs and behind /dev/kpool, wherever its executor is. */
#ifndef KPOOL_PUBLISH_LISTING_H
#define KPOOL_PUBLISH_LISTING_H

#include <linux/cred.h>
#include <linux/device.h>
#include <linux/wait.h>

#include "host/quota.h"
#include "request.h"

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
	u64 version; /* that pollers were last told of; see listing_notify() */
};

/* References to dev keep the memory. I: constant. */
struct listing {
	struct target target; /* I */
	struct device dev;
	const struct creator *creator; /* I: in the same allocation */
	struct list_head registered; /* protected by the registry's lock */

	struct mutex owner_lock; /* held to change the two below */
	kuid_t owner; /* may operate the pool, as root may */
	bool in_sysfs;

	wait_queue_head_t notified;
	struct polled_file state_file;
	struct polled_file alerts_file;
	struct completion gone;
};

static inline void listing_get(struct listing *listing)
{
	get_device(&listing->dev);
}

static inline void listing_put(struct listing *listing)
{
	put_device(&listing->dev);
}

/* listing.c */
int creator_from_current(struct creator *creator);
void actor_from_current(struct kpool_actor *actor);
void listing_init(struct listing *listing, const struct creator *creator,
		  void (*release)(struct device *dev));
void listing_destroy(struct listing *listing);
int listing_add(struct listing *listing, char *name, struct kpool_error *why);
void listing_remove(struct listing *listing);
struct listing *listing_find(const char *name);
void listing_notify(struct listing *listing, enum kpool_state state, u64 events);
void listing_follow_user(struct listing *listing, const struct cred *cred);
bool listing_admits_current(struct listing *listing);

/* sysfs.c */
int sysfs_publish(struct listing *listing, const char *name);
int sysfs_give_settings(struct listing *listing, kuid_t uid, kgid_t gid);
int kpool_class_init(void);
void kpool_class_exit(void);

#endif
