// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Loading and unloading, the pool "system", and the calls that only modules have. */
#define pr_fmt(fmt) "kpool: " fmt

#include <linux/module.h>

#include "executor/settings/config.h"
#include "device/device.h"
#include "host/host.h"
#include "ops/ops.h"

struct workqueue_struct *kpool_wq;

static struct kpool_config system_config = KPOOL_CONFIG_INIT;
static struct kpool *system_pool;

static int set_parameter(const char *text, const struct kernel_param *parameter)
{
	struct kpool_error why;
	int ret = kpool_config_parse(&system_config, parameter->arg, text, &why);

	if (ret < 0)
		pr_err("%s\n", why.text);
	return min(ret, 0);
}

static const struct kernel_param_ops parameter_ops = { .set = set_parameter };

/* They do not appear under /sys/module: the live values are the pool's own files. */
#define SYSTEM_PARAMETER(key)                                  \
	module_param_cb(key, &parameter_ops, (void *)#key, 0); \
	MODULE_PARM_DESC(key, "The " #key " of the pool named system")

SYSTEM_PARAMETER(core_size);
SYSTEM_PARAMETER(max_size);
SYSTEM_PARAMETER(queue_capacity);
SYSTEM_PARAMETER(keep_alive_ms);
SYSTEM_PARAMETER(growth);

static int create(const struct kpool_config *given, struct kpool **pool, struct kpool_error *why)
{
	static const struct creator a_module;
	struct host *host;
	struct pool_plan plan;
	int err;

	err = config_prepare(&plan, given, why);
	if (err)
		return err;

	plan.config.workers = KPOOL_WORKERS_KTHREAD;
	plan.rules.no_stop = true;
	host = host_create(&plan, &a_module, why);
	if (IS_ERR(host))
		return (int)PTR_ERR(host);
	*pool = &host->local.pool;
	return 0;
}

int kpool_create(const struct kpool_config *config, struct kpool **pool)
{
	return create(config, pool, NULL);
}
EXPORT_SYMBOL_GPL(kpool_create);

struct kpool *kpool_system(void)
{
	return system_pool;
}
EXPORT_SYMBOL_GPL(kpool_system);

int kpool_execute_atomic(struct kpool *pool, struct kpool_task *task)
{
	struct submission sub = {
		.flags = EXEC_SUBMIT_ATOMIC | EXEC_SUBMIT_NO_BLOCK | EXEC_SUBMIT_NO_RUN,
	};

	return pool_submit(pool, task, NULL, &sub);
}
EXPORT_SYMBOL_GPL(kpool_execute_atomic);

static int __init kpool_init(void)
{
	struct kpool_error why = { "cannot create the pool named system" };
	int err;

	thread_slots_init();
	kpool_wq = alloc_workqueue("kpool", WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!kpool_wq)
		return -ENOMEM;

	err = cgroup_moves_init();
	if (err)
		goto destroy_workqueue;

	err = sched_events_init();
	if (err)
		goto stop_moves;

	err = kpool_class_init();
	if (err)
		goto end_events;

	system_config.name = "system";
	err = create(&system_config, &system_pool, &why);
	if (err) {
		pr_err("%s\n", why.text);
		goto remove_class;
	}
	system_pool->kind = POOL_SYSTEM;

	err = kpool_device_init();
	if (err)
		goto destroy_system;
	return 0;

destroy_system:
	host_release(system_pool, true);
remove_class:
	kpool_class_exit();
end_events:
	sched_events_exit();
stop_moves:
	cgroup_moves_exit();
destroy_workqueue:
	destroy_workqueue(kpool_wq);
	return err;
}

static void __exit kpool_exit(void)
{
	kpool_device_exit();
	host_release(system_pool, true);
	sched_events_exit();
	destroy_workqueue(kpool_wq);
	cgroup_moves_exit();
	digest_exit();
	kpool_class_exit();
}

module_init(kpool_init);
module_exit(kpool_exit);

MODULE_DESCRIPTION("A bounded, tunable executor for modules and programs");
MODULE_LICENSE("Dual MIT/GPL");
/* Asking for "sha256" finds the generic one, and then loads nothing faster. */
MODULE_SOFTDEP("pre: sha256 sha512");
