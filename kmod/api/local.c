// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The engine whose executor is a function call away. */
#include "api.h"

static struct executor *exec_of(struct kpool *pool)
{
	return &container_of(pool, struct local_pool, pool)->exec;
}

static int local_submit(struct kpool *pool, struct kpool_task *task, struct submission *sub,
			struct runner *claim)
{
	return exec_submit(exec_of(pool), task, sub, claim);
}

static unsigned int local_enqueue(struct kpool *pool, struct kpool_task *const *tasks,
				  unsigned int count)
{
	return exec_enqueue(exec_of(pool), tasks, count);
}

static int local_cancel(struct kpool *pool, struct kpool_task *task, unsigned int flags,
			struct runner *claim)
{
	return exec_cancel(exec_of(pool), task, flags, claim);
}

static int local_next_chore(struct kpool *pool, unsigned int kinds, struct runner *claim)
{
	return exec_next_chore(exec_of(pool), kinds, claim);
}

static int local_prestart(struct kpool *pool, struct runner *claim)
{
	return exec_prestart(exec_of(pool), claim);
}

static void local_finish(struct kpool *pool, struct runner *claim)
{
	exec_finish(exec_of(pool), claim);
}

static int local_worker_start(struct kpool *pool, struct worker *worker, struct runner *claim)
{
	return exec_worker_start(exec_of(pool), worker, claim);
}

static int local_worker_next(struct kpool *pool, struct worker *worker, bool repeat)
{
	return exec_worker_next(exec_of(pool), worker, repeat);
}

static void local_worker_exit(struct kpool *pool, struct worker *worker)
{
	exec_worker_exit(exec_of(pool), worker);
}

static int local_shutdown(struct kpool *pool, unsigned int flags)
{
	return exec_shutdown(exec_of(pool), flags, NULL);
}

static int local_wait(struct kpool *pool, enum kpool_wait what, const struct kpool_task *task,
		      s64 deadline)
{
	return exec_wait(exec_of(pool), what, task, deadline, false);
}

static int local_reconfigure(struct kpool *pool, const struct kpool_values *values,
			     struct kpool_error *why)
{
	return exec_reconfigure(exec_of(pool), values, NULL, why);
}

static int local_query(struct kpool *pool, struct kpool_stats *stats, struct kpool_values *values)
{
	exec_query(exec_of(pool), stats, values);
	return 0;
}

static int local_inspect(struct kpool *pool, enum kpool_record what, u64 index, void *records,
			 size_t size)
{
	return exec_inspect(exec_of(pool), what, index, records, size);
}

static const struct engine local_engine = {
	.submit = local_submit,
	.enqueue = local_enqueue,
	.cancel = local_cancel,
	.next_chore = local_next_chore,
	.prestart = local_prestart,
	.finish = local_finish,
	.worker_start = local_worker_start,
	.worker_next = local_worker_next,
	.worker_exit = local_worker_exit,
	.shutdown = local_shutdown,
	.wait = local_wait,
	.reconfigure = local_reconfigure,
	.query = local_query,
	.inspect = local_inspect,
};

/* @pool is zeroed, and @config has been through config_resolve(). */
void pool_init(struct kpool *pool, const struct kpool_config *config, const struct engine *engine)
{
	pool->engine = engine;
	if (config->hooks)
		pool->hooks = *config->hooks;
	pool->hook_data = config->hook_data;
	snprintf(pool->name, sizeof(pool->name), "%s", config->name ? config->name : "");
}

int local_pool_init(struct local_pool *local, const struct blueprint *plan,
		    const struct executor_ops *ops)
{
	pool_init(&local->pool, &plan->config, &local_engine);
	return exec_init(&local->exec, plan, local->pool.name, ops);
}
