// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Empty tasks on the kernel's executors, driven by tools/bench/kernel.c through the
 * parameter "order": "CONTESTANT WORKERS TASKS" to set up, "run", and "stop".
 */
#include <linux/kpool.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

struct slot {
	unsigned int runs;
	union {
		struct kpool_task task;
		struct work_struct work;
		struct kthread_work kthread_work;
	};
};

struct contestant {
	const char *name;
	int (*start)(unsigned int workers);
	void (*prepare)(struct slot *slot);
	void (*submit)(struct slot *slot);
	void (*await)(void);
	void (*stop)(void);
};

static const struct contestant *contestant;
static struct slot *slots;
static unsigned int nr_slots, rounds;

static struct kpool *pool;
static struct workqueue_struct *workqueue;
static struct kthread_worker worker;
static struct task_struct *thread;

static int pool_start(unsigned int workers)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;

	config.core_size = workers;
	config.max_size = workers;
	config.queue_capacity = KPOOL_UNBOUNDED;
	return kpool_create(&config, &pool);
}

static int pool_run(struct kpool_task *task)
{
	container_of(task, struct slot, task)->runs++;
	return 0;
}

static void pool_prepare(struct slot *slot)
{
	slot->task.run = pool_run;
}

static void pool_submit(struct slot *slot)
{
	kpool_execute(pool, &slot->task);
}

static void pool_await(void)
{
	kpool_wait_idle(pool, KPOOL_FOREVER);
}

static void pool_stop(void)
{
	kpool_destroy(pool);
}

static int workqueue_start(unsigned int workers)
{
	workqueue = alloc_workqueue("kpool_bench", WQ_UNBOUND, workers);
	return workqueue ? 0 : -ENOMEM;
}

static void workqueue_run(struct work_struct *work)
{
	container_of(work, struct slot, work)->runs++;
}

static void workqueue_prepare(struct slot *slot)
{
	INIT_WORK(&slot->work, workqueue_run);
}

static void workqueue_submit(struct slot *slot)
{
	queue_work(workqueue, &slot->work);
}

static void workqueue_await(void)
{
	flush_workqueue(workqueue);
}

static void workqueue_stop(void)
{
	destroy_workqueue(workqueue);
}

static int worker_start(unsigned int workers)
{
	kthread_init_worker(&worker);
	thread = kthread_run(kthread_worker_fn, &worker, "kpool_bench");
	return PTR_ERR_OR_ZERO(thread);
}

static void worker_run(struct kthread_work *work)
{
	container_of(work, struct slot, kthread_work)->runs++;
}

static void worker_prepare(struct slot *slot)
{
	kthread_init_work(&slot->kthread_work, worker_run);
}

static void worker_submit(struct slot *slot)
{
	kthread_queue_work(&worker, &slot->kthread_work);
}

static void worker_await(void)
{
	kthread_flush_worker(&worker);
}

static void worker_stop(void)
{
	kthread_stop(thread);
}

static const struct contestant contestants[] = {
	{ "kpool", pool_start, pool_prepare, pool_submit, pool_await, pool_stop },
	{ "workqueue", workqueue_start, workqueue_prepare, workqueue_submit, workqueue_await,
	  workqueue_stop },
	{ "kthread_worker", worker_start, worker_prepare, worker_submit, worker_await,
	  worker_stop },
};

/* Fails unless every task ran once in each round. */
static int stop(void)
{
	int err = 0;

	if (contestant)
		contestant->stop();
	for (; nr_slots; nr_slots--) {
		if (slots[nr_slots - 1].runs != rounds)
			err = -EPROTO;
	}
	kvfree(slots);
	slots = NULL;
	contestant = NULL;
	rounds = 0;
	return err;
}

static int start(const struct contestant *chosen, unsigned int workers, unsigned int tasks)
{
	int err;

	stop();
	slots = kvcalloc(tasks, sizeof(*slots), GFP_KERNEL);
	err = slots ? chosen->start(workers) : -ENOMEM;
	if (err)
		return err;

	contestant = chosen;
	for (nr_slots = 0; nr_slots < tasks; nr_slots++)
		contestant->prepare(&slots[nr_slots]);
	return 0;
}

static int run(void)
{
	unsigned int i;

	for (i = 0; i < nr_slots; i++)
		contestant->submit(&slots[i]);
	contestant->await();
	rounds++;
	return 0;
}

static int obey(const char *order, const struct kernel_param *parameter)
{
	unsigned int workers, tasks, i;
	char name[16];

	if (sysfs_streq(order, "run"))
		return contestant ? run() : -EINVAL;
	if (sysfs_streq(order, "stop"))
		return stop();
	if (sscanf(order, "%15s %u %u", name, &workers, &tasks) != 3)
		return -EINVAL;

	for (i = 0; i < ARRAY_SIZE(contestants); i++) {
		if (!strcmp(name, contestants[i].name))
			return start(&contestants[i], workers, tasks);
	}
	return -ENOENT;
}

static const struct kernel_param_ops order_ops = { .set = obey };
module_param_cb(order, &order_ops, NULL, 0200);

static void __exit bench_exit(void)
{
	stop();
}

module_exit(bench_exit);

MODULE_DESCRIPTION("Benchmarks of kpool, workqueues and kthread_worker");
MODULE_LICENSE("Dual MIT/GPL");
