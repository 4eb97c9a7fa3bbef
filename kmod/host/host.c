// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A pool's life in the module, from its creation to the freeing of its memory. */
#include <linux/module.h>

#include "executor/settings/config.h"
#include "host.h"

#define host_from(pointer, member) container_of(pointer, struct host, member)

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

static void notify(struct executor *ex)
{
	struct host *host = host_from(ex, local.exec);

	if ((ex->chores & READ_ONCE(host->chores)) || exec_state(ex) == KPOOL_TERMINATED)
		queue_work(kpool_wq, &host->service);
	listing_notify(&host->listing, exec_state(ex), ex->stats.events);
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
		/* Pairs with host_let_go(). Read first, or a last announcement could be missed. */
		finished = smp_load_acquire(&host->released) && exec_state(ex) == KPOOL_TERMINATED;
	} while (pool_serve(&host->local.pool, READ_ONCE(host->chores)));

	if (finished && !host->retired) {
		host->retired = true;
		host_drop_user(host);
	}
}

static void free_host(struct device *dev)
{
	struct host *host = host_from(dev, listing.dev);

	sched_watch_destroy(&host->sched);
	hrtimer_cancel(&host->timer);
	cancel_work_sync(&host->service);
	local_pool_destroy(&host->local);
	listing_destroy(&host->listing);
	kfree(host);
}

/* On its own work item: listing_remove() waits for sysfs writes, which may be anywhere. */
static void tear_down(struct work_struct *work)
{
	struct host *host = host_from(work, teardown);

	/* Unloading drains the workqueue, so the rest of this function is safe. */
	if (host->pins_module)
		module_put(THIS_MODULE);
	listing_remove(&host->listing);
	listing_put(&host->listing);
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

struct kpool *pool_get(struct kpool *pool)
{
	listing_get(&host_of(pool)->listing);
	return pool;
}

void pool_put(struct kpool *pool)
{
	listing_put(&host_of(pool)->listing);
}

void host_release(struct kpool *pool, bool wait)
{
	struct host *host = host_of(pool);

	listing_get(&host->listing);
	exec_shutdown(&host->local.exec, 0, NULL);
	host_let_go(host);
	if (wait)
		completion_wait(&host->listing.gone, KPOOL_FOREVER, false);
	listing_put(&host->listing);
}

static int init(struct host *host, const struct pool_plan *plan, const struct creator *creator)
{
	const struct kpool_config *config = &plan->config;

	host->creator = *creator;
	listing_init(&host->listing, &host->creator, free_host);
	target_init(&host->listing.target, &host->local.exec);
	placement_init(&host->placement, config, creator->process);

	sched_kthreads_init(&host->sched, &host->local.exec);
	hrtimer_setup(&host->timer, timer_fired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	INIT_WORK(&host->service, serve);
	INIT_WORK(&host->teardown, tear_down);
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

	err = listing_add(&host->listing, host->local.pool.name, why);
	if (err)
		goto put;

	/* The first pool is system, which has to go with the module. */
	host->pins_module = !!kpool_system();
	if (host->pins_module)
		__module_get(THIS_MODULE);
	return host;

put:
	listing_put(&host->listing);
	return ERR_PTR(err);
}
