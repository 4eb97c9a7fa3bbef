// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The pools of this process, for fork and exit.
 *
 * The child of a fork has a copy of each pool but none of its threads, and its
 * locks may be held for ever. So each becomes an orphan, which refuses every
 * call, and lets go of the parent's descriptors.
 */
#include "host.h"

static struct mutex hosts_lock;
static struct list_head hosts = { &hosts, &hosts };

void registry_lock(void)
{
	mutex_lock(&hosts_lock);
}

void registry_unlock(void)
{
	mutex_unlock(&hosts_lock);
}

static void in_child(void)
{
	struct host *host;

	list_for_each_entry(host, &hosts, registered) {
		host->pool->kind = POOL_ORPHANED;
		host->ops->disconnect(host);
		signals_release(host);
	}
	INIT_LIST_HEAD(&hosts);
	mutex_unlock(&hosts_lock);
	signals_in_child();
}

static void install_handlers(void)
{
	pthread_atfork(registry_lock, registry_unlock, in_child);
}

void registry_add(struct host *host)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, install_handlers);
	mutex_lock(&hosts_lock);
	list_add(&host->registered, &hosts);
	mutex_unlock(&hosts_lock);
}

void registry_remove(struct host *host)
{
	mutex_lock(&hosts_lock);
	list_del(&host->registered);
	signals_release(host);
	mutex_unlock(&hosts_lock);
}

/* An exit waits for no pool, nor for a lock that the exiting thread may itself hold. */
static __attribute__((__destructor__)) void withdraw_all(void)
{
	struct host *host;

	if (!mutex_trylock(&hosts_lock))
		return;
	list_for_each_entry(host, &hosts, registered) {
		if (host->ops->withdraw)
			host->ops->withdraw(host);
	}
	mutex_unlock(&hosts_lock);
}
