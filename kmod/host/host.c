// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A pool's life in the module, from its creation to the freeing of its memory. */
#include <linux/cred.h>
#include <linux/module.h>
#include <linux/pid.h>

#include "executor/settings/config.h"
#include "host.h"

#define host_from(pointer, member) container_of(pointer, struct host, member)

/* A name stays here until sysfs has let go of it: a duplicate there dumps a stack. */
static DEFINE_MUTEX(registry_lock);
static LIST_HEAD(registry);
static u64 last_id;

static void arm(struct executor *ex, s64 when)
{
	struct host *host = host_from(ex, local.exec);

	/* Nothing may start the timer again once free_host() can cancel it. */
	if (exec_state(ex) == KPOOL_TERMINATED)
		return;

	if (when)
		hrtimer_start(&host->timer, ns_to_ktime(when), HRTIMER_MODE_ABS);
	else
		queue_work(kpool_wq, &host->service);
}

static void notify_pollers(struct polled_file *file, u64 version)
{
	struct kernfs_node *node = READ_ONCE(file->node);

	if (node && file->version != version)
		kernfs_notify(node);
	file->version = version;
}

static void notify(struct executor *ex)
{
	struct host *host = host_from(ex, local.exec);

	if ((ex->chores & READ_ONCE(host->chores)) || exec_state(ex) == KPOOL_TERMINATED)
		queue_work(kpool_wq, &host->service);
	notify_pollers(&host->state_file, exec_state(ex));
	notify_pollers(&host->alerts_file, ex->stats.events);
	WRITE_ONCE(host->interrupts, host->interrupts + 1);
	wake_up_all(&host->notified);
}

static const struct executor_ops executor_ops = {
	.arm = arm,
	.notify = notify,
};

static enum hrtimer_restart timer_fired(struct hrtimer *timer)
{
	queue_work(kpool_wq, &host_from(timer, timer)->service);
	return HRTIMER_NORESTART;
}

static void serve(struct work_struct *work)
{
	struct host *host = host_from(work, service);
	struct executor *ex = &host->local.exec;
	bool finished;

	do {
		cond_resched();
		if (!time_until(READ_ONCE(ex->armed)))
			exec_tick(ex);
		/* Before the last look for chores, or a final announcement could be missed. */
		finished = smp_load_acquire(&host->released) && exec_state(ex) == KPOOL_TERMINATED;
	} while (pool_serve(&host->local.pool, READ_ONCE(host->chores)));

	if (finished && !host->retired) {
		host->retired = true;
		host_drop_user(host);
	}
}

static void free_host(struct device *dev)
{
	struct host *host = host_from(dev, dev);

	hrtimer_cancel(&host->timer);
	cancel_work_sync(&host->service);
	sysfs_put(host->state_file.node);
	sysfs_put(host->alerts_file.node);
	local_pool_destroy(&host->local);
	put_pid(host->creator.process);
	quota_put(host->creator.quota);
	kfree(host);
}

/* On its own work item: device_del() waits for sysfs writes, which may be anywhere. */
static void tear_down(struct work_struct *work)
{
	struct host *host = host_from(work, teardown);

	device_del(&host->dev);
	mutex_lock(&registry_lock);
	list_del(&host->registered);
	mutex_unlock(&registry_lock);

	quota_uncharge(host->creator.quota, QUOTA_POOLS);
	/* Unloading drains the workqueue, so the rest of this function is safe. */
	if (host->pins_module)
		module_put(THIS_MODULE);
	complete_all(&host->gone);
	wake_up_all(&host->notified);
	host_put(host);
}

void host_drop_user(struct host *host)
{
	if (refcount_dec_and_test(&host->users))
		queue_work(kpool_wq, &host->teardown);
}

/* For a pool that has been shut down. The caller holds a reference. */
void host_let_go(struct host *host)
{
	WRITE_ONCE(host->chores, ALL_CHORES);
	/* Pairs with serve(). */
	smp_store_release(&host->released, true);
	queue_work(kpool_wq, &host->service);
}

void host_release(struct kpool *pool, bool wait)
{
	struct host *host = host_of(pool);

	get_device(&host->dev);
	exec_shutdown(&host->local.exec, 0, NULL);
	host_let_go(host);
	if (wait)
		completion_wait(&host->gone, KPOOL_FOREVER, false);
	host_put(host);
}

static struct host *find(const char *name)
{
	struct host *host;

	lockdep_assert_held(&registry_lock);
	list_for_each_entry(host, &registry, registered) {
		if (!strcmp(host->local.pool.name, name))
			return host;
	}
	return NULL;
}

/* Returns a reference, or NULL. */
struct host *host_find(const char *name)
{
	struct host *host;

	mutex_lock(&registry_lock);
	host = find(name);
	if (host)
		get_device(&host->dev);
	mutex_unlock(&registry_lock);
	return host;
}

static int publish(struct host *host, const char *name, struct kpool_error *why)
{
	struct kpool *pool = &host->local.pool;
	int err = 0;

	mutex_lock(&registry_lock);
	if (host->creator.process || !name)
		snprintf(pool->name, sizeof(pool->name), "%s@%llu", name ?: "unnamed", ++last_id);
	else if (find(name))
		err = explain(why, -EEXIST, "there is a pool named %s already", name);
	if (!err)
		err = sysfs_publish(host);
	if (!err)
		list_add_tail(&host->registered, &registry);
	mutex_unlock(&registry_lock);
	return err;
}

static int init(struct host *host, const struct pool_plan *plan, const struct creator *creator)
{
	const struct kpool_config *config = &plan->config;

	device_initialize(&host->dev);
	host->dev.release = free_host;
	host->creator = *creator;
	get_pid(creator->process);
	quota_get(creator->quota);
	host->nice = config->nice == KPOOL_INHERIT_NICE ? 0 : config->nice;
	cpumask_copy(&host->cpus, config->cpus ?: cpu_possible_mask);

	hrtimer_setup(&host->timer, timer_fired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	INIT_WORK(&host->service, serve);
	INIT_WORK(&host->teardown, tear_down);
	init_waitqueue_head(&host->notified);
	init_completion(&host->gone);
	refcount_set(&host->users, 1);

	host->chores = ALL_CHORES;
	if (creator->process)
		host->chores &= ~KPOOL_DUTY_BIT(ANNOUNCE);
	return local_pool_init(&host->local, plan, &executor_ops);
}

/* The result stays valid until host_let_go(), and after that only with a reference. */
struct host *host_create(const struct pool_plan *plan, const struct creator *creator,
			 struct kpool_error *why)
{
	const struct kpool_config *config = &plan->config;
	unsigned int max_workers = creator->quota ? quota_limit(QUOTA_WORKERS) : KPOOL_MAX_WORKERS;
	struct host *host;
	int err;

	err = config_check_settings(config, max_workers, why);
	if (err)
		return ERR_PTR(err);
	if (config->cpus && !cpumask_intersects(config->cpus, cpu_online_mask))
		return ERR_PTR(explain(why, -EINVAL, "the CPU set holds no CPU that may be used"));

	host = kzalloc(sizeof(*host), GFP_KERNEL_ACCOUNT);
	if (!host)
		return ERR_PTR(-ENOMEM);
	err = init(host, plan, creator);
	if (err)
		goto put;
	host->local.exec.worker_quota = max_workers;

	err = quota_charge(creator->quota, QUOTA_POOLS);
	if (err) {
		explain(why, err, "this user has %u pools, the limit", quota_limit(QUOTA_POOLS));
		goto put;
	}
	err = publish(host, config->name, why);
	if (err)
		goto uncharge;

	/* The first pool is system, which has to go with the module. */
	host->pins_module = !!kpool_system();
	if (host->pins_module)
		__module_get(THIS_MODULE);
	return host;

uncharge:
	quota_uncharge(creator->quota, QUOTA_POOLS);
put:
	host_put(host);
	return ERR_PTR(err);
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
