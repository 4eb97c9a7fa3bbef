// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Giving a client its pool: a new one, or one that it may operate. */
#include <linux/cred.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>
#include <linux/user_namespace.h>

#include "client.h"
#include "executor/settings/config.h"

static int check_argument(struct kpool_ioc_bind *arg, u32 flags)
{
	memset(&arg->why, 0, sizeof(arg->why));
	if (arg->flags & ~flags)
		return explain(&arg->why, -EINVAL, "unknown flags %#x", arg->flags & ~flags);
	if (strnlen(arg->name, sizeof(arg->name)) == sizeof(arg->name))
		return explain(&arg->why, -ENAMETOOLONG, "the name has no end");
	return 0;
}

/* epoll subscribes to wait queues only once, which may be before the client has a pool. */
static int relay_wakeup(wait_queue_entry_t *relay, unsigned int mode, int flags, void *key)
{
	wake_up_all(&container_of(relay, struct client, relay)->wait);
	return 0;
}

/* Takes over the references to @listing and @quota. */
static void bind(struct client *client, struct listing *listing, struct quota *quota,
		 struct kpool_ioc_bind *arg)
{
	lockdep_assert_held(&client->lock);
	mmgrab(current->mm);
	client->mm = current->mm;
	client->process = get_pid(task_tgid(current));
	client->quota = quota;
	client->host = host_of_listing(listing);
	client->managed = arg->flags & KPOOL_BIND_MANAGED;
	init_waitqueue_func_entry(&client->relay, relay_wakeup);
	add_wait_queue(&listing->notified, &client->relay);
	/* Pairs with client_check(), client_flushed(), device_poll() and watch_read(). */
	smp_store_release(&client->listing, listing);
	wake_up_all(&client->wait);

	arg->may_submit = client->may_submit;
	strscpy_pad(arg->name, dev_name(&listing->dev), sizeof(arg->name));
}

/* Kthreads get no CPU and no priority that their creator could not have. */
static int read_placement(const struct kpool_ioc_bind *arg, struct kpool_config *config,
			  struct cpumask *cpus, struct kpool_error *why)
{
	size_t size = min_t(size_t, arg->cpus_size, cpumask_size());

	if (!size)
		cpumask_setall(cpus);
	else if (copy_from_user(cpus, u64_to_user_ptr(arg->cpus), size))
		return -EFAULT;
	cpumask_and(cpus, cpus, current->cpus_ptr);
	config->cpus = cpus;

	config->nice = arg->nice == KPOOL_INHERIT_NICE ? task_nice(current) : arg->nice;
	if (config->nice < task_nice(current) && !ns_capable_noaudit(&init_user_ns, CAP_SYS_NICE))
		return explain(why, -EACCES, "this process may not lower its nice value to %d",
			       config->nice);
	return 0;
}

static int read_plan(struct kpool_ioc_bind *arg, struct pool_plan *plan, struct cpumask *cpus)
{
	struct kpool_config given = KPOOL_CONFIG_INIT;
	int err;

	if (arg->workers == KPOOL_WORKERS_PROCESS)
		return explain(&arg->why, -EPROTONOSUPPORT,
			       "this module needs a program linked with libkpool 0.2 or later");

	given.name = arg->name[0] ? arg->name : NULL;
	given.workers = arg->workers;
	given.locked = KPOOL_FIELD(REJECT);
	err = config_from_values(&given, &arg->settings, &arg->why);
	if (!err)
		err = read_placement(arg, &given, cpus, &arg->why);
	if (!err)
		err = config_prepare(plan, &given, &arg->why);
	if (err)
		return err;

	if (arg->flags & KPOOL_BIND_STATES)
		plan->announces |= ANNOUNCE_STATES;
	if (arg->flags & KPOOL_BIND_EVENTS)
		plan->announces |= ANNOUNCE_BIT(KPOOL_ANNOUNCE_EVENTS);
	if (arg->rules &&
	    copy_from_user(&plan->rules, u64_to_user_ptr(arg->rules), sizeof(plan->rules)))
		return -EFAULT;
	return plan->rules.may_interrupt > 1 ? -EINVAL : 0;
}

static int create(struct client *client, const struct pool_plan *plan, struct kpool_ioc_bind *arg)
{
	struct host *host = ERR_PTR(-EISCONN);
	struct creator creator;
	int err = creator_from_current(&creator);

	if (err)
		return err;

	mutex_lock(&client->lock);
	if (!client->listing)
		host = host_create(plan, &creator, &arg->why);
	if (!IS_ERR(host)) {
		listing_get(&host->listing);
		client->owner = true;
		client->may_submit = true;
		bind(client, &host->listing, creator.quota, arg);
	}
	mutex_unlock(&client->lock);

	if (IS_ERR(host))
		quota_put(creator.quota);
	return PTR_ERR_OR_ZERO(host);
}

int client_create(struct client *client, struct kpool_ioc_bind *arg)
{
	struct pool_plan *plan;
	cpumask_var_t cpus;
	int err;

	err = check_argument(arg, KPOOL_BIND_MANAGED | KPOOL_BIND_STATES | KPOOL_BIND_EVENTS);
	if (err)
		return err;
	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;

	plan = kmalloc(sizeof(*plan), GFP_KERNEL);
	err = plan ? read_plan(arg, plan, cpus) : -ENOMEM;
	if (!err)
		err = create(client, plan, arg);
	kfree(plan);
	free_cpumask_var(cpus);
	if (!err)
		reaper_add(client);
	return err;
}

static bool is_system(struct listing *listing)
{
	return listing == &host_of(kpool_system())->listing;
}

/* A program reports its events a moment late. A new watcher starts from all that it has now. */
static noinline void catch_up(struct target *target)
{
	struct kpool_values values;
	struct kpool_stats stats;

	target->ops->query(target, &stats, &values);
}

int client_attach(struct client *client, struct kpool_ioc_bind *arg)
{
	struct listing *listing;
	int err;

	err = check_argument(arg, KPOOL_BIND_MANAGED | KPOOL_BIND_WATCH);
	if (err)
		return err;
	listing = listing_find(arg->name);
	if (!listing)
		return -ENOENT;

	mutex_lock(&client->lock);
	if (client->listing)
		err = -EISCONN;
	else if (!listing_admits_current(listing))
		err = -EPERM;
	if (!err) {
		client->watches = arg->flags & KPOOL_BIND_WATCH;
		client->may_submit = is_system(listing) && !client->watches;
		bind(client, listing, NULL, arg);
	}
	mutex_unlock(&client->lock);

	if (err)
		listing_put(listing);
	else if (client->may_submit)
		reaper_add(client);
	else if (client->watches)
		catch_up(&listing->target);
	return err;
}
