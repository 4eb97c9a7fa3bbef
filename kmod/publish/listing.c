// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The pools of this host by name, and who may operate each. */
#include <linux/sched/signal.h>
#include <linux/user_namespace.h>

#include "executor/settings/config.h"
#include "listing.h"

/* A name stays here until sysfs has let go of it: a duplicate there dumps a stack. */
static DEFINE_MUTEX(registry_lock);
static LIST_HEAD(registry);
static u64 last_id;

/* On success the caller holds a reference to the quota. */
int creator_from_current(struct creator *creator)
{
	*creator = (struct creator){
		.process = task_tgid(current),
		.quota = quota_of_current(),
		.uid = current_euid(),
		.gid = current_egid(),
	};
	return PTR_ERR_OR_ZERO(creator->quota);
}

/* In the initial namespaces' numbers, since readers from any namespace see it. */
void actor_from_current(struct kpool_actor *actor)
{
	*actor = (struct kpool_actor){
		.outside = true,
		.pid = task_tgid_nr(current),
		.uid = from_kuid_munged(&init_user_ns, current_euid()),
	};
	memcpy(actor->command, current->comm, TASK_COMM_LEN - 1);
}

/* @listing is zeroed. The last listing_put() calls @release, which calls listing_destroy(). */
void listing_init(struct listing *listing, const struct creator *creator,
		  void (*release)(struct device *dev))
{
	device_initialize(&listing->dev);
	listing->dev.release = release;
	listing->creator = creator;
	listing->owner = creator->uid;
	get_pid(creator->process);
	quota_get(creator->quota);
	mutex_init(&listing->owner_lock);
	init_waitqueue_head(&listing->notified);
	init_completion(&listing->gone);
}

void listing_destroy(struct listing *listing)
{
	sysfs_put(listing->state_file.node);
	sysfs_put(listing->alerts_file.node);
	put_pid(listing->creator->process);
	quota_put(listing->creator->quota);
}

static struct listing *find(const char *name)
{
	struct listing *listing;

	lockdep_assert_held(&registry_lock);
	list_for_each_entry(listing, &registry, registered) {
		if (!strcmp(dev_name(&listing->dev), name))
			return listing;
	}
	return NULL;
}

/* Returns a reference, or NULL. */
struct listing *listing_find(const char *name)
{
	struct listing *listing;

	mutex_lock(&registry_lock);
	listing = find(name);
	if (listing)
		listing_get(listing);
	mutex_unlock(&registry_lock);
	return listing;
}

static int choose_name(struct listing *listing, char *name, struct kpool_error *why)
{
	size_t length;

	lockdep_assert_held(&registry_lock);
	if (name[0] && !listing->creator->process)
		return find(name) ?
			       explain(why, -EEXIST, "there is a pool named %s already", name) :
			       0;

	length = strlen(name);
	snprintf(name + length, KPOOL_NAME_SIZE - length, "%s@%llu", length ? "" : "unnamed",
		 ++last_id);
	return 0;
}

/* @name has KPOOL_NAME_SIZE bytes. It is valid or empty, and becomes the name in sysfs. */
int listing_add(struct listing *listing, char *name, struct kpool_error *why)
{
	struct quota *quota = listing->creator->quota;
	int err = quota_charge(quota, QUOTA_POOLS);

	if (err)
		return explain(why, err, "this user has %u pools, the limit",
			       quota_limit(QUOTA_POOLS));

	mutex_lock(&registry_lock);
	err = choose_name(listing, name, why) ?: sysfs_publish(listing, name);
	if (!err) {
		listing->in_sysfs = true;
		list_add_tail(&listing->registered, &registry);
	}
	mutex_unlock(&registry_lock);

	if (err)
		quota_uncharge(quota, QUOTA_POOLS);
	return err;
}

/* Waits for sysfs reads and writes, so the caller holds no lock that they take. */
void listing_remove(struct listing *listing)
{
	mutex_lock(&listing->owner_lock);
	listing->in_sysfs = false;
	mutex_unlock(&listing->owner_lock);

	device_del(&listing->dev);
	mutex_lock(&registry_lock);
	list_del(&listing->registered);
	mutex_unlock(&registry_lock);

	quota_uncharge(listing->creator->quota, QUOTA_POOLS);
	complete_all(&listing->gone);
	wake_up_all(&listing->notified);
}

static void notify_pollers(struct polled_file *file, u64 version)
{
	/* Pairs with sysfs_publish(). */
	struct kernfs_node *node = smp_load_acquire(&file->node);

	if (node && file->version != version)
		kernfs_notify(node);
	file->version = version;
}

/* Safe wherever a spinlock_t is. The calls for one pool must not overlap. */
void listing_notify(struct listing *listing, enum kpool_state state, u64 events)
{
	notify_pollers(&listing->state_file, state);
	notify_pollers(&listing->alerts_file, events);
	wake_up_all(&listing->notified);
}

/*
 * A program that has given up its user for good takes its pool along. A seteuid() that
 * can be undone does not count, nor does a thread that still has the first user.
 */
void listing_follow_user(struct listing *listing, const struct cred *cred)
{
	if (!uid_eq(cred->euid, cred->uid) || !uid_eq(cred->euid, cred->suid) ||
	    uid_eq(cred->euid, listing->creator->uid))
		return;

	mutex_lock(&listing->owner_lock);
	if (listing->in_sysfs && !uid_eq(cred->euid, listing->owner) &&
	    !sysfs_give_settings(listing, cred->euid, cred->egid))
		WRITE_ONCE(listing->owner, cred->euid);
	mutex_unlock(&listing->owner_lock);
}

bool listing_admits_current(struct listing *listing)
{
	struct task_struct *leader = get_pid_task(listing->creator->process, PIDTYPE_TGID);

	if (leader) {
		const struct cred *cred = get_task_cred(leader);

		listing_follow_user(listing, cred);
		put_cred(cred);
		put_task_struct(leader);
	}
	if (listing->creator->process && uid_eq(READ_ONCE(listing->owner), current_euid()))
		return true;
	return ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}
