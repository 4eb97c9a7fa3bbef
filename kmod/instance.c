// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A pool's life in the module, from its creation to the freeing of its memory. */
#include <linux/cred.h>
#include <linux/module.h>
#include <linux/pid.h>

#include "core/config.h"
#include "instance.h"

#define instance_from(pointer, member) container_of(pointer, struct instance, member)

/* A name stays here until sysfs has let go of it: a duplicate there dumps a stack. */
static DEFINE_MUTEX(registry_lock);
static LIST_HEAD(registry);
static u64 last_id;

static void arm(struct executor *ex, s64 when)
{
	struct instance *instance = instance_from(ex, local.exec);

	/* Nothing may start the timer again once free_instance() can cancel it. */
	if (exec_state(ex) == KPOOL_TERMINATED)
		return;

	if (when)
		hrtimer_start(&instance->timer, ns_to_ktime(when), HRTIMER_MODE_ABS);
	else
		queue_work(kpool_wq, &instance->service);
}

static void notify(struct polled_file *file, u64 version)
{
	struct kernfs_node *node = READ_ONCE(file->node);

	if (node && file->version != version)
		kernfs_notify(node);
	file->version = version;
}

static void stir(struct executor *ex)
{
	struct instance *instance = instance_from(ex, local.exec);

	if ((ex->chores & READ_ONCE(instance->chores)) || exec_state(ex) == KPOOL_TERMINATED)
		queue_work(kpool_wq, &instance->service);
	notify(&instance->state_file, exec_state(ex));
	notify(&instance->alerts_file, ex->stats.events);
	wake_up_all(&instance->stirred);
}

/* Even a pool of kthreads can have a task on a program's thread, under CALLER_RUNS. */
static void interrupt(struct executor *ex, struct runner *runner)
{
	struct instance *instance = instance_from(ex, local.exec);

	if (!instance->creator.lends_threads)
		thread_interrupt(runner->thread);
	WRITE_ONCE(instance->interrupts, instance->interrupts + 1);
}

static const struct executor_ops executor_ops = {
	.arm = arm,
	.stir = stir,
	.interrupt = interrupt,
};

static enum hrtimer_restart timer_fired(struct hrtimer *timer)
{
	queue_work(kpool_wq, &instance_from(timer, timer)->service);
	return HRTIMER_NORESTART;
}

static void serve(struct work_struct *work)
{
	struct instance *instance = instance_from(work, service);
	struct executor *ex = &instance->local.exec;
	bool finished;

	do {
		cond_resched();
		if (!time_until(READ_ONCE(ex->armed)))
			exec_tick(ex);
		/* Before the last look for chores, or a final announcement could be missed. */
		finished = smp_load_acquire(&instance->released) &&
			   exec_state(ex) == KPOOL_TERMINATED;
	} while (pool_serve(&instance->local.pool, READ_ONCE(instance->chores)));

	if (finished && !instance->retired) {
		instance->retired = true;
		instance_drop_user(instance);
	}
}

static void free_instance(struct device *dev)
{
	struct instance *instance = instance_from(dev, dev);

	hrtimer_cancel(&instance->timer);
	cancel_work_sync(&instance->service);
	sysfs_put(instance->state_file.node);
	sysfs_put(instance->alerts_file.node);
	exec_destroy(&instance->local.exec);
	put_pid(instance->creator.process);
	quota_put(instance->creator.quota);
	kfree(instance);
}

/* On its own work item: device_del() waits for sysfs writes, which may be anywhere. */
static void tear_down(struct work_struct *work)
{
	struct instance *instance = instance_from(work, teardown);

	device_del(&instance->dev);
	mutex_lock(&registry_lock);
	list_del(&instance->registered);
	mutex_unlock(&registry_lock);

	quota_uncharge(instance->creator.quota, QUOTA_POOLS);
	/* Unloading drains the workqueue, so the rest of this function is safe. */
	if (instance->pins_module)
		module_put(THIS_MODULE);
	complete_all(&instance->gone);
	wake_up_all(&instance->stirred);
	instance_put(instance);
}

void instance_drop_user(struct instance *instance)
{
	if (refcount_dec_and_test(&instance->users))
		queue_work(kpool_wq, &instance->teardown);
}

/* For a pool that has been shut down. The caller holds a reference. */
void instance_release(struct instance *instance)
{
	WRITE_ONCE(instance->chores, ALL_CHORES);
	/* Pairs with serve(). */
	smp_store_release(&instance->released, true);
	queue_work(kpool_wq, &instance->service);
}

void host_release(struct kpool *pool, bool wait)
{
	struct instance *instance = instance_of(pool);

	get_device(&instance->dev);
	exec_shutdown(&instance->local.exec, 0, NULL);
	instance_release(instance);
	if (wait)
		completion_wait(&instance->gone, KPOOL_FOREVER, false);
	instance_put(instance);
}

static struct instance *find(const char *name)
{
	struct instance *instance;

	lockdep_assert_held(&registry_lock);
	list_for_each_entry(instance, &registry, registered) {
		if (!strcmp(instance->local.pool.name, name))
			return instance;
	}
	return NULL;
}

/* Returns a reference, or NULL. */
struct instance *instance_find(const char *name)
{
	struct instance *instance;

	mutex_lock(&registry_lock);
	instance = find(name);
	if (instance)
		get_device(&instance->dev);
	mutex_unlock(&registry_lock);
	return instance;
}

static int publish(struct instance *instance, const char *name, struct kpool_error *why)
{
	struct kpool *pool = &instance->local.pool;
	int err = 0;

	mutex_lock(&registry_lock);
	if (instance->creator.process || !name)
		snprintf(pool->name, sizeof(pool->name), "%s@%llu", name ?: "unnamed", ++last_id);
	else if (find(name))
		err = explain(why, -EEXIST, "there is a pool named %s already", name);
	if (!err)
		err = sysfs_publish(instance);
	if (!err)
		list_add_tail(&instance->registered, &registry);
	mutex_unlock(&registry_lock);
	return err;
}

static int init(struct instance *instance, const struct blueprint *plan,
		const struct creator *creator)
{
	const struct kpool_config *config = &plan->config;

	device_initialize(&instance->dev);
	instance->dev.release = free_instance;
	instance->creator = *creator;
	get_pid(creator->process);
	quota_get(creator->quota);
	instance->nice = config->nice == KPOOL_INHERIT_NICE ? 0 : config->nice;
	cpumask_copy(&instance->cpus, config->cpus ?: cpu_possible_mask);

	hrtimer_setup(&instance->timer, timer_fired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	INIT_WORK(&instance->service, serve);
	INIT_WORK(&instance->teardown, tear_down);
	init_waitqueue_head(&instance->stirred);
	init_completion(&instance->gone);
	refcount_set(&instance->users, 1);

	instance->chores = creator->lends_threads ? 0 : ALL_CHORES;
	if (creator->process)
		instance->chores &= ~KPOOL_DUTY_BIT(ANNOUNCE);
	return local_pool_init(&instance->local, plan, &executor_ops);
}

/* The result stays valid until instance_release(), and after that only with a reference. */
struct instance *instance_create(const struct blueprint *plan, const struct creator *creator,
				 struct kpool_error *why)
{
	const struct kpool_config *config = &plan->config;
	unsigned int max_workers = creator->quota ? quota_limit(QUOTA_WORKERS) : KPOOL_MAX_WORKERS;
	struct instance *instance;
	int err;

	err = config_check_settings(config, max_workers, why);
	if (err)
		return ERR_PTR(err);
	if (config->cpus && !cpumask_intersects(config->cpus, cpu_online_mask))
		return ERR_PTR(explain(why, -EINVAL, "the CPU set holds no CPU that may be used"));

	instance = kzalloc(sizeof(*instance), GFP_KERNEL_ACCOUNT);
	if (!instance)
		return ERR_PTR(-ENOMEM);
	err = init(instance, plan, creator);
	if (err)
		goto put;
	instance->local.exec.worker_quota = max_workers;

	err = quota_charge(creator->quota, QUOTA_POOLS);
	if (err) {
		explain(why, err, "this user has %u pools, the limit", quota_limit(QUOTA_POOLS));
		goto put;
	}
	err = publish(instance, config->name, why);
	if (err)
		goto uncharge;

	/* The first pool is system, which has to go with the module. */
	instance->pins_module = !!kpool_system();
	if (instance->pins_module)
		__module_get(THIS_MODULE);
	return instance;

uncharge:
	quota_uncharge(creator->quota, QUOTA_POOLS);
put:
	instance_put(instance);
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
