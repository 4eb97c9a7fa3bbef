// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The executor as a whole: setting it up, changing its settings, reading it. */
#include "config.h"
#include "internal.h"

/* @ex is zeroed, and @config has been through config_resolve(). */
void exec_init(struct executor *ex, const struct kpool_config *config,
	       const struct executor_ops *ops)
{
	unsigned int i;

	spin_init(&ex->in.lock);
	spin_init(&ex->out.lock);
	mutex_init(&ex->main_lock);
	init_completion(&ex->terminated);
	atomic_set(&ex->ctl, ctl_pack(KPOOL_RUNNING, 0));

	INIT_LIST_HEAD(&ex->in.tasks);
	for (i = 0; i < NR_PRIORITIES; i++)
		INIT_LIST_HEAD(&ex->out.tasks[i]);
	for (i = 0; i < ARRAY_SIZE(ex->delayed); i++)
		INIT_LIST_HEAD(&ex->delayed[i]);
	INIT_LIST_HEAD(&ex->ending);
	INIT_LIST_HEAD(&ex->idle);
	INIT_LIST_HEAD(&ex->runners);
	INIT_LIST_HEAD(&ex->workers);
	INIT_LIST_HEAD(&ex->blocked);
	INIT_LIST_HEAD(&ex->watchers);

	ex->ops = ops;
	ex->config = *config;
	ex->worker_quota = KPOOL_MAX_WORKERS;
	ex->announce = config_has_state_hooks(config);
	ex->armed = KPOOL_FOREVER;
	ex->scan_at = KPOOL_FOREVER;
	ex->sample_at = KPOOL_FOREVER;
	ex->retry_at = KPOOL_FOREVER;
	growth_reset_limit(ex);
}

/* Sleepers have worked out their deadlines from the old settings. */
static void wake_sleepers(struct executor *ex)
{
	struct runner *runner;
	struct waiter *waiter;

	list_for_each_entry(runner, &ex->idle, node)
		thread_wake(runner->thread);
	list_for_each_entry(waiter, &ex->blocked, node)
		thread_wake(waiter->thread);
}

static void apply(struct executor *ex, const struct kpool_config *config)
{
	bool was_timed = has_timeouts(ex);

	mutex_assert_held(&ex->main_lock);
	exec_lock(ex);
	ex->config = *config;
	if (has_timeouts(ex) && !was_timed)
		ex->timed_since = clock_now();
	if (config->run_timeout_ns)
		ex->scan_at = 0;
	growth_reset_limit(ex);
	wake_sleepers(ex);
	exec_unlock(ex);
}

/* All of @values or nothing. The workers that it calls for are left as a chore. May sleep. */
int exec_reconfigure(struct executor *ex, const struct kpool_values *values,
		     struct kpool_error *why)
{
	struct kpool_config config;
	int err;

	mutex_lock(&ex->main_lock);
	config = ex->config;
	err = config_from_values(&config, values, why);
	if (!err)
		err = config_check_settings(&config, ex->worker_quota, why);
	if (!err)
		apply(ex, &config);
	mutex_unlock(&ex->main_lock);
	return err;
}

static void read_stats(struct executor *ex, struct kpool_stats *stats)
{
	*stats = ex->stats;
	stats->state = exec_state(ex);
	stats->engine = PORT_ENGINE;
	stats->core_size = ex->config.core_size;
	stats->max_size = ex->config.max_size;
	stats->queue_capacity = ex->config.queue_capacity;
	stats->active = ex->nr_busy - ex->nr_first;
	stats->pool_size = stats->active + ex->nr_idle;
	stats->largest_pool_size = ex->largest_size;
	stats->queued = max_t(s64, backlog(ex), 0);
	stats->starting = queue_length(ex) - stats->queued;
	stats->accepted = ex->in.accepted;
	stats->completed = ex->out.completed;
	stats->ended = stats->completed + stats->caller_ran + stats->discarded + stats->cancelled +
		       stats->expired + stats->removed;
}

/* Either result may be NULL. May sleep. */
void exec_query(struct executor *ex, struct kpool_stats *stats, struct kpool_values *values)
{
	mutex_lock(&ex->main_lock);
	if (stats) {
		exec_lock(ex);
		read_stats(ex, stats);
		exec_unlock(ex);
	}
	if (values)
		config_to_values(&ex->config, KPOOL_ALL_FIELDS, values);
	mutex_unlock(&ex->main_lock);
}
