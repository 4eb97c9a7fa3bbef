// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The executor as a whole: setting it up, and changing its settings. */
#include "internal.h"

/* @given may be NULL. */
int config_prepare(struct pool_plan *plan, const struct kpool_config *given,
		   struct kpool_error *why)
{
	int err = config_resolve(given, &plan->config, why);
	const struct kpool_hooks *hooks;

	if (err)
		return err;

	hooks = plan->config.hooks;
	plan->announces = 0;
	if (hooks && (hooks->state_changed || hooks->shutdown || hooks->terminated))
		plan->announces |= ANNOUNCE_STATES;
	if (hooks && hooks->alert)
		plan->announces |= ANNOUNCE_BIT(KPOOL_ANNOUNCE_EVENTS);
	return rules_from_config(&plan->config, &plan->rules, why);
}

int kpool_config_check(const struct kpool_config *config, struct kpool_error *why)
{
	struct pool_plan plan;

	return config_prepare(&plan, config, why);
}
PORT_EXPORT(kpool_config_check);

/* @ex is zeroed, and is to be destroyed on failure too. @name outlives it. */
int exec_init(struct executor *ex, const struct pool_plan *plan, const char *name,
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
	INIT_LIST_HEAD(&ex->spared_delayed);
	queue_forget_spared(ex);
	INIT_LIST_HEAD(&ex->ending);
	INIT_LIST_HEAD(&ex->idle);
	INIT_LIST_HEAD(&ex->duties);
	INIT_LIST_HEAD(&ex->workers);
	INIT_LIST_HEAD(&ex->blocked);
	INIT_LIST_HEAD(&ex->waking);
	INIT_LIST_HEAD(&ex->offers);
	INIT_LIST_HEAD(&ex->idle_waiters);
	INIT_LIST_HEAD(&ex->start_waiters);
	INIT_LIST_HEAD(&ex->flush.waiters);
	INIT_LIST_HEAD(&ex->to_wake);
	INIT_LIST_HEAD(&ex->to_interrupt);
	strands_init(ex);
	ex->blocked_to_tell = &ex->blocked;
	ex->in.colour = 1;
	ex->epoch = 1;

	ex->ops = ops;
	ex->name = name;
	ex->config = plan->config;
	ex->rules = plan->rules;
	config_to_values(&plan->config, KPOOL_ALL_FIELDS, &ex->intended);
	ex->worker_quota = KPOOL_MAX_WORKERS;
	ex->announces = plan->announces;
	ex->armed = KPOOL_FOREVER;
	ex->sample_at = KPOOL_FOREVER;
	ex->retry_at = KPOOL_FOREVER;
	growth_reset_limit(ex);

	if (plan->config.name || (plan->announces & ANNOUNCE_BIT(KPOOL_ANNOUNCE_EVENTS))) {
		ex->created_at = clock_now();
		ex->observer = observer_new();
		if (!ex->observer)
			return -ENOMEM;
	}
	policies_init(ex);
	return 0;
}

void exec_destroy(struct executor *ex)
{
	strands_destroy(ex);
	tenants_destroy(ex);
	observer_free(ex->observer);
}

static void apply(struct executor *ex, const struct kpool_config *config, u64 fields,
		  const struct kpool_actor *outsider)
{
	bool was_timed = has_timeouts(ex);
	s64 run_timeout = ex->config.run_timeout_ns;
	unsigned int key;

	mutex_assert_held(&ex->main_lock);
	exec_lock(ex);
	for (key = 0; key < KPOOL_NR_KEYS; key++) {
		s64 old = config_get(&ex->config, key);

		if (!outsider && has_key(fields, key))
			ex->intended.value[key] = config_get(config, key);
		if (old == config_get(config, key))
			continue;
		config_put(&ex->config, key, config_get(config, key), NULL);
		alert_setting(ex, key, old, outsider);
	}
	if (has_timeouts(ex) && !was_timed)
		ex->timed_since = clock_now();
	if (config->run_timeout_ns && config->run_timeout_ns != run_timeout)
		review_all_again(ex);
	/* The new settings judge these again. */
	list_splice_tail_init(&ex->spared_delayed, &ex->delayed[false]);
	queue_forget_spared(ex);
	policies_apply(ex);
	growth_reset_limit(ex);
	blocked_tell_all(ex);
	exec_unlock(ex);
}

/*
 * All of @values or nothing. The workers that it calls for are left as a chore.
 * @outsider is NULL for the pool's creator. May sleep.
 */
int exec_reconfigure(struct executor *ex, const struct kpool_values *values,
		     const struct kpool_actor *outsider, struct kpool_error *why)
{
	struct kpool_config config;
	int err;

	mutex_lock(&ex->main_lock);
	config = ex->config;
	err = config_from_values(&config, values, why);
	if (!err)
		err = config_check_settings(&config, ex->worker_quota, why);
	if (!err && outsider)
		err = rules_check(&ex->rules, &ex->intended, &ex->config, &config, why);
	if (!err)
		apply(ex, &config, values->fields, outsider);
	mutex_unlock(&ex->main_lock);
	return err;
}
