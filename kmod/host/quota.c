// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* RLIMIT_NPROC and pids.max do not see kthreads, nor RLIMIT_NOFILE the files that tasks pin. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/kref.h>
#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "quota.h"

struct quota {
	struct kref ref;
	struct list_head node; /* on quotas */
	kuid_t uid;
	atomic_t used[NR_QUOTA_ITEMS];
};

static unsigned int limits[NR_QUOTA_ITEMS] = {
	[QUOTA_POOLS] = 256,
	[QUOTA_WORKERS] = 1024,
	[QUOTA_TASKS] = 1 << 20,
};

module_param_named(user_pools, limits[QUOTA_POOLS], uint, 0644);
MODULE_PARM_DESC(user_pools, "Pools that one user may have");
module_param_named(user_workers, limits[QUOTA_WORKERS], uint, 0644);
MODULE_PARM_DESC(user_workers, "Kthreads that one user may have, and the largest max_size");
module_param_named(user_tasks, limits[QUOTA_TASKS], uint, 0644);
MODULE_PARM_DESC(user_tasks, "Tasks that one user may have in flight");

static DEFINE_MUTEX(quotas_lock);
static LIST_HEAD(quotas);

static struct quota *find_or_add(kuid_t uid)
{
	struct quota *quota;

	lockdep_assert_held(&quotas_lock);
	list_for_each_entry(quota, &quotas, node) {
		if (uid_eq(quota->uid, uid))
			return quota_get(quota);
	}

	quota = kzalloc(sizeof(*quota), GFP_KERNEL);
	if (!quota)
		return ERR_PTR(-ENOMEM);
	kref_init(&quota->ref);
	quota->uid = uid;
	list_add(&quota->node, &quotas);
	return quota;
}

/* Returns a reference, NULL for an administrator, or an ERR_PTR. */
struct quota *quota_of_current(void)
{
	struct quota *quota;

	if (ns_capable_noaudit(&init_user_ns, CAP_SYS_RESOURCE))
		return NULL;

	mutex_lock(&quotas_lock);
	quota = find_or_add(current_euid());
	mutex_unlock(&quotas_lock);
	return quota;
}

struct quota *quota_get(struct quota *quota)
{
	if (quota)
		kref_get(&quota->ref);
	return quota;
}

static void quota_free(struct kref *ref)
{
	struct quota *quota = container_of(ref, struct quota, ref);

	list_del(&quota->node);
	kfree(quota);
}

void quota_put(struct quota *quota)
{
	if (!quota)
		return;

	mutex_lock(&quotas_lock);
	kref_put(&quota->ref, quota_free);
	mutex_unlock(&quotas_lock);
}

unsigned int quota_limit(enum quota_item item)
{
	return READ_ONCE(limits[item]);
}

int quota_charge(struct quota *quota, enum quota_item item)
{
	if (!quota || (unsigned int)atomic_inc_return(&quota->used[item]) <= quota_limit(item))
		return 0;

	atomic_dec(&quota->used[item]);
	return -EDQUOT;
}

void quota_uncharge(struct quota *quota, enum quota_item item)
{
	if (quota)
		atomic_dec(&quota->used[item]);
}
