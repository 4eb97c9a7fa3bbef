// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Reading a pool and changing its settings. */
#include "executor/settings/config.h"
#include "api.h"

static int reconfigure(struct kpool *pool, const struct kpool_values *values,
		       struct kpool_error *why)
{
	DEFINE_POOL_REF(pool);
	int err;

	if (pool_is_orphaned(pool))
		return explain(why, -ECHILD, "the pool belongs to the parent process");
	err = pool->engine->reconfigure(pool, values, why);
	if (err)
		return err;

	/* When this returns, the workers that the change calls for are there. */
	pool_start_ordered(pool);
	if (!frame_of_pool(pool))
		pool->engine->wait(pool, KPOOL_WAIT_STARTED, 0, deadline_after(NSEC_PER_SEC));
	return 0;
}

int kpool_reconfigure(struct kpool *pool, const struct kpool_config *config, uint64_t fields,
		      struct kpool_error *why)
{
	struct kpool_values values;
	int err = config_check_size(config->size, why);

	if (err)
		return err;
	if (fields & ~config_fields(config->size))
		return explain(why, -EINVAL, "unknown fields %#llx",
			       (u64)(fields & ~config_fields(config->size)));

	config_to_values(config, fields, &values);
	return reconfigure(pool, &values, why);
}
PORT_EXPORT(kpool_reconfigure);

static int set_one(struct kpool *pool, enum kpool_key key, s64 value)
{
	struct kpool_values values = { .fields = 1ULL << key };

	values.value[key] = value;
	return reconfigure(pool, &values, NULL);
}

int kpool_resize(struct kpool *pool, unsigned int core_size, unsigned int max_size)
{
	struct kpool_values values = {
		.fields = KPOOL_FIELD(CORE_SIZE) | KPOOL_FIELD(MAX_SIZE),
		.value = { [KPOOL_KEY_CORE_SIZE] = core_size, [KPOOL_KEY_MAX_SIZE] = max_size },
	};

	return reconfigure(pool, &values, NULL);
}
PORT_EXPORT(kpool_resize);

int kpool_set_queue_capacity(struct kpool *pool, unsigned int capacity)
{
	return set_one(pool, KPOOL_KEY_QUEUE_CAPACITY, capacity);
}
PORT_EXPORT(kpool_set_queue_capacity);

int kpool_set_keep_alive(struct kpool *pool, int64_t keep_alive_ns)
{
	return set_one(pool, KPOOL_KEY_KEEP_ALIVE, keep_alive_ns);
}
PORT_EXPORT(kpool_set_keep_alive);

int kpool_set_core_timeout(struct kpool *pool, bool allow)
{
	return set_one(pool, KPOOL_KEY_CORE_TIMEOUT, allow);
}
PORT_EXPORT(kpool_set_core_timeout);

int kpool_set_reject(struct kpool *pool, enum kpool_reject reject)
{
	return set_one(pool, KPOOL_KEY_REJECT, reject);
}
PORT_EXPORT(kpool_set_reject);

int kpool_set_growth(struct kpool *pool, enum kpool_growth growth)
{
	return set_one(pool, KPOOL_KEY_GROWTH, growth);
}
PORT_EXPORT(kpool_set_growth);

int kpool_set_tenant_share(struct kpool *pool, uint64_t tenant, unsigned int weight,
			   unsigned int max_running)
{
	DEFINE_POOL_REF(pool);

	if (!tenant || !weight || weight > KPOOL_MAX_WEIGHT)
		return -EINVAL;
	if (pool_is_orphaned(pool))
		return -ECHILD;
	if (!pool_is_local(pool))
		return -EOPNOTSUPP;
	return exec_set_tenant_share(pool_exec(pool), tenant, weight, max_running);
}
PORT_EXPORT(kpool_set_tenant_share);

int kpool_prestart(struct kpool *pool)
{
	DEFINE_POOL_REF(pool);
	struct kpool_stats stats;
	unsigned int started = 0;
	struct duty duty;
	int ret;

	/* The bound matters if workers time out as fast as they start. */
	ret = kpool_get_stats(pool, &stats);
	while (!ret && started < stats.core_size) {
		ret = pool->engine->prestart(pool, &duty);
		if (ret <= 0)
			break;
		/* From the module, SPAWN means that it has started the kthread already. */
		ret = !pool_is_local(pool) ? 0 : pool_spawn(pool, &duty);
		started += !ret;
	}
	return started ? (int)started : ret;
}
PORT_EXPORT(kpool_prestart);

int kpool_get_config(struct kpool *pool, struct kpool_config *config)
{
	DEFINE_POOL_REF(pool);
	struct kpool_values values;
	int err;

	if (pool_is_orphaned(pool))
		return -ECHILD;

	err = config_check_size(config->size, NULL);
	if (!err)
		err = pool->engine->query(pool, NULL, &values);
	return err ? err : config_from_report(config, &values);
}
PORT_EXPORT(kpool_get_config);

const char *kpool_name(const struct kpool *pool)
{
	return pool->name;
}
PORT_EXPORT(kpool_name);
