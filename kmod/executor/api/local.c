// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The engine whose executor is a function call away. */
#include "api.h"

static int local_submit(struct kpool *pool, struct kpool_task *task, struct submission *sub,
			struct duty *duty)
{
	return exec_submit(pool_exec(pool), task, sub, duty);
}

static unsigned int local_enqueue(struct kpool *pool, struct kpool_task *const *tasks,
				  unsigned int count)
{
	return exec_enqueue(pool_exec(pool), tasks, count);
}

static int local_cancel(struct kpool *pool, struct kpool_task *task, unsigned int flags,
			struct duty *duty)
{
	return exec_cancel(pool_exec(pool), task, flags, duty);
}

static int local_next_chore(struct kpool *pool, unsigned int kinds, struct duty *duty)
{
	return exec_next_chore(pool_exec(pool), kinds, duty);
}

static int local_prestart(struct kpool *pool, struct duty *duty)
{
	return exec_prestart(pool_exec(pool), duty);
}

static void local_finish(struct kpool *pool, struct duty *duty)
{
	exec_finish(pool_exec(pool), duty);
}

static int local_shutdown(struct kpool *pool, unsigned int flags)
{
	return exec_shutdown(pool_exec(pool), flags, NULL);
}

static int local_wait(struct kpool *pool, enum kpool_wait what, unsigned long task_id, s64 deadline)
{
	return exec_wait(pool_exec(pool), what, task_id, deadline, false);
}

static int local_reconfigure(struct kpool *pool, const struct kpool_values *values,
			     struct kpool_error *why)
{
	return exec_reconfigure(pool_exec(pool), values, NULL, why);
}

static int local_query(struct kpool *pool, struct kpool_stats *stats, struct kpool_values *values)
{
	exec_query(pool_exec(pool), stats, values);
	return 0;
}

static int local_inspect(struct kpool *pool, enum kpool_record what, u64 index, void *records,
			 size_t size)
{
	return exec_inspect(pool_exec(pool), what, index, records, size);
}

static int local_interrupt_run(struct kpool *pool, u64 run)
{
	return exec_interrupt_run(pool_exec(pool), run, NULL);
}

static const struct engine local_engine = {
	.submit = local_submit,
	.enqueue = local_enqueue,
	.cancel = local_cancel,
	.next_chore = local_next_chore,
	.prestart = local_prestart,
	.finish = local_finish,
	.shutdown = local_shutdown,
	.wait = local_wait,
	.reconfigure = local_reconfigure,
	.query = local_query,
	.inspect = local_inspect,
	.interrupt_run = local_interrupt_run,
};

/* @pool is zeroed, and @config has been through config_resolve(). */
void pool_init(struct kpool *pool, const struct kpool_config *config, const struct engine *engine)
{
	pool->engine = engine;
	atomic_set(&pool->users, 1);
	pool->creator_uid = (u32)-1;
	if (config->hooks)
		pool->hooks = *config->hooks;
	pool->hook_data = config->hook_data;
	snprintf(pool->name, sizeof(pool->name), "%s", config->name ? config->name : "");
}

int local_pool_init(struct local_pool *local, const struct pool_plan *plan,
		    const struct executor_ops *ops)
{
	spin_init(&local->calls.lock);
	pool_init(&local->pool, &plan->config, &local_engine);
	return exec_init(&local->exec, plan, local->pool.name, ops);
}

/* Also after local_pool_init() has failed. */
void local_pool_destroy(struct local_pool *local)
{
	calls_destroy(local);
	exec_destroy(&local->exec);
}
