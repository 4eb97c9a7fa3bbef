// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A configuration as a whole: its defaults, its presets, and the rules between its members. */
#include "config.h"
#include "executor/observe/records.h"

#define CACHED_MAX_SIZE 256
#define SERVER_MAX_SIZE 256U
#define CONFIG_MAX_SIZE 4096

static const struct kpool_config defaults = KPOOL_CONFIG_INIT;

int config_check_size(size_t size, struct kpool_error *why)
{
	if (size < CONFIG_FIRST_SIZE || size > CONFIG_MAX_SIZE || size % sizeof(size_t))
		return explain(why, -EMSGSIZE,
			       "a configuration cannot have %zu bytes: use KPOOL_CONFIG_INIT",
			       size);
	return 0;
}

int kpool_config_init(struct kpool_config *config, size_t size)
{
	int err = config_check_size(size, NULL);

	if (err)
		return err;
	record_copy(config, size, &defaults, sizeof(defaults));
	config->size = size;
	return 0;
}
PORT_EXPORT(kpool_config_init);

/* Lays a caller's configuration, of any version, over @config. */
static int overlay(struct kpool_config *config, const struct kpool_config *given,
		   struct kpool_error *why)
{
	int err = config_check_size(given->size, why);
	size_t i;

	if (err)
		return err;
	for (i = sizeof(*config); i < given->size; i++) {
		if (((const char *)given)[i])
			return explain(why, -E2BIG, "a member is set that kpool %s does not know",
				       kpool_version());
	}
	memcpy(config, given, min(given->size, sizeof(*config)));
	config->size = sizeof(*config);
	return 0;
}

int config_check_settings(const struct kpool_config *config, unsigned int worker_quota,
			  struct kpool_error *why)
{
	if (!config->max_size)
		return explain(why, -ERANGE, "max_size is 0, but a pool needs at least 1 worker");
	if (config->core_size > config->max_size)
		return explain(why, -EINVAL, "core_size %u is above max_size %u", config->core_size,
			       config->max_size);
	if (config->max_size > worker_quota)
		return explain(why, -EDQUOT, "max_size %u is above the limit of %u for one user",
			       config->max_size, worker_quota);
	if (config->core_timeout && !config->keep_alive_ns)
		return explain(why, -EINVAL, "core_timeout needs keep_alive_ms above 0");
	if (config->alert_calm_ns < NSEC_PER_MSEC)
		return explain(why, -ERANGE, "alert_calm_ms is below 1");
	if (config->spin_ns > NSEC_PER_MSEC)
		return explain(why, -ERANGE, "spin_ms is above 1");
	return 0;
}

/* The name is not quoted back: it may hold anything. */
int config_check_name(const char *name, struct kpool_error *why)
{
	size_t length = strnlen(name, KPOOL_NAME_MAX + 1);

	if (length > KPOOL_NAME_MAX)
		return explain(why, -ENAMETOOLONG, "the name is longer than %d characters",
			       KPOOL_NAME_MAX);
	if (!length || name[0] == '.')
		return explain(why, -EILSEQ, "the name is empty or starts with a dot");
	if (strspn(name, NAME_CHARACTERS) != length)
		return explain(why, -EILSEQ,
			       "character %zu of the name is not one of A-Z a-z 0-9 _ . -",
			       strspn(name, NAME_CHARACTERS) + 1);
	return 0;
}

static int check_fixed(const struct kpool_config *config, struct kpool_error *why)
{
	const struct kpool_hooks *hooks = config->hooks;

	if ((unsigned int)config->engine > KPOOL_ENGINE_EMBEDDED)
		return explain(why, -EINVAL, "engine has no value %u", config->engine);
	if ((unsigned int)config->workers > KPOOL_WORKERS_KTHREAD)
		return explain(why, -EINVAL, "workers has no value %u", config->workers);
	if (config->nice != KPOOL_INHERIT_NICE && (config->nice < -20 || config->nice > 19))
		return explain(why, -ERANGE, "nice %d is not between -20 and 19", config->nice);
	if (config->workers == KPOOL_WORKERS_KTHREAD && hooks &&
	    (hooks->before || hooks->after || hooks->worker_start || hooks->worker_stop))
		return explain(why, -EINVAL,
			       "kthreads cannot call a program's task or worker hooks");
	if (hooks && (hooks->reserved[0] || hooks->reserved[1] || hooks->reserved[2]))
		return explain(why, -EINVAL, "a hook is set that this version does not know");
	return config->name ? config_check_name(config->name, why) : 0;
}

static void default_sizes(struct kpool_config *config)
{
	unsigned int cpus;

	if (config->core_size != KPOOL_DEFAULT_SIZE && config->max_size != KPOOL_DEFAULT_SIZE)
		return;

	cpus = usable_cpus(config);
	if (config->core_size == KPOOL_DEFAULT_SIZE)
		config->core_size = min(cpus, config->max_size);
	if (config->max_size == KPOOL_DEFAULT_SIZE)
		config->max_size = max(cpus, config->core_size);
}

/* Makes @config a checked copy of @given, which may be NULL, with real sizes. */
int config_resolve(const struct kpool_config *given, struct kpool_config *config,
		   struct kpool_error *why)
{
	unsigned int key;
	int err;

	*config = defaults;
	err = given ? overlay(config, given, why) : 0;
	if (err)
		return err;

	default_sizes(config);
	for (key = 0; key < KPOOL_NR_KEYS && !err; key++)
		err = config_put(config, key, config_get(config, key), why);
	if (!err)
		err = config_check_settings(config, KPOOL_MAX_WORKERS, why);
	return err ? err : check_fixed(config, why);
}

static int shape(struct kpool_config *config, unsigned int core_size, unsigned int max_size,
		 unsigned int capacity, enum kpool_reject reject)
{
	config->core_size = core_size;
	config->max_size = max_size;
	config->queue_capacity = capacity;
	config->reject = reject;
	return 0;
}

int kpool_preset(struct kpool_config *config, enum kpool_preset preset, unsigned int workers)
{
	unsigned int n = workers ? workers : usable_cpus(config);

	if (n > KPOOL_MAX_WORKERS / 4)
		return -EINVAL;

	switch (preset) {
	case KPOOL_PRESET_FIXED:
		return shape(config, n, n, 4096, KPOOL_REJECT_ABORT);
	case KPOOL_PRESET_CACHED:
		return shape(config, 0, workers ? n : CACHED_MAX_SIZE, 0, KPOOL_REJECT_ABORT);
	case KPOOL_PRESET_SINGLE:
		config->locked |= KPOOL_FIELD(CORE_SIZE) | KPOOL_FIELD(MAX_SIZE);
		return shape(config, 1, 1, 4096, KPOOL_REJECT_ABORT);
	case KPOOL_PRESET_LATENCY_FIRST:
		return shape(config, n, 4 * n, 0, KPOOL_REJECT_ABORT);
	case KPOOL_PRESET_THROUGHPUT_FIRST:
		return shape(config, n, n, 65536, KPOOL_REJECT_BLOCK);
	case KPOOL_PRESET_SERVER:
		if (!config_has(config, KPOOL_KEY_FAIR))
			break;
		config->growth = KPOOL_GROW_ADAPTIVE;
		config->shed = true;
		config->fair = true;
		return shape(config, n, max(4 * n, SERVER_MAX_SIZE), 4096, KPOOL_REJECT_ABORT);
	}
	return -EINVAL;
}
PORT_EXPORT(kpool_preset);
