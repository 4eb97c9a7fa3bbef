// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The live settings by key: where each lives, and which values it can hold. */
#include "config.h"

static const char *const reject_names[] = {
	[KPOOL_REJECT_ABORT] = "abort",	    [KPOOL_REJECT_CALLER_RUNS] = "caller_runs",
	[KPOOL_REJECT_DISCARD] = "discard", [KPOOL_REJECT_DISCARD_OLDEST] = "discard_oldest",
	[KPOOL_REJECT_BLOCK] = "block",
};

static const char *const growth_names[] = {
	[KPOOL_GROW_QUEUE_FULL] = "queue_full",
	[KPOOL_GROW_EAGER] = "eager",
	[KPOOL_GROW_ON_BLOCK] = "on_block",
	[KPOOL_GROW_ADAPTIVE] = "adaptive",
};

/* clang-format off */
#define AT(member) .offset = offsetof(struct kpool_config, member)
#define COUNT(member, most) .name = #member, .type = SETTING_COUNT, AT(member), .max = (most)
#define PERCENT(member) .name = #member, .type = SETTING_PERCENT, AT(member), .max = 100
#define CAPACITY(member) \
	.name = #member, .type = SETTING_CAPACITY, AT(member), .max = KPOOL_MAX_CAPACITY
#define TIME(stem) .name = #stem "_ms", .type = SETTING_TIME, AT(stem##_ns), .max = KPOOL_FOREVER
#define FLAG(member) .name = #member, .type = SETTING_FLAG, AT(member), .max = 1
#define CHOICE(member) .name = #member, .type = SETTING_CHOICE, AT(member), \
	.max = ARRAY_SIZE(member##_names) - 1, .choices = member##_names
/* clang-format on */

const struct setting settings[KPOOL_NR_KEYS] = {
	[KPOOL_KEY_CORE_SIZE] = { COUNT(core_size, KPOOL_MAX_WORKERS) },
	[KPOOL_KEY_MAX_SIZE] = { COUNT(max_size, KPOOL_MAX_WORKERS) },
	[KPOOL_KEY_QUEUE_CAPACITY] = { CAPACITY(queue_capacity) },
	[KPOOL_KEY_KEEP_ALIVE] = { TIME(keep_alive) },
	[KPOOL_KEY_CORE_TIMEOUT] = { FLAG(core_timeout) },
	[KPOOL_KEY_REJECT] = { CHOICE(reject) },
	[KPOOL_KEY_BLOCK_TIMEOUT] = { TIME(block_timeout) },
	[KPOOL_KEY_GROWTH] = { CHOICE(growth) },
	[KPOOL_KEY_QUEUE_TIMEOUT] = { TIME(queue_timeout), .may_be_off = true },
	[KPOOL_KEY_RUN_TIMEOUT] = { TIME(run_timeout), .may_be_off = true },
	[KPOOL_KEY_MAX_DELAYED] = { CAPACITY(max_delayed) },
	[KPOOL_KEY_DELAYED_AFTER_SHUTDOWN] = { FLAG(delayed_after_shutdown) },
	[KPOOL_KEY_PERIODIC_AFTER_SHUTDOWN] = { FLAG(periodic_after_shutdown) },
	[KPOOL_KEY_ALERT_LOAD] = { PERCENT(alert_load), .may_be_off = true },
	[KPOOL_KEY_ALERT_FILL] = { PERCENT(alert_fill), .may_be_off = true },
	[KPOOL_KEY_ALERT_AGE] = { TIME(alert_age), .may_be_off = true },
	[KPOOL_KEY_ALERT_REJECTIONS] = { COUNT(alert_rejections, INT_MAX), .may_be_off = true },
	[KPOOL_KEY_ALERT_TIMEOUTS] = { COUNT(alert_timeouts, INT_MAX), .may_be_off = true },
	[KPOOL_KEY_ALERT_CALM] = { TIME(alert_calm) },
	[KPOOL_KEY_SPIN] = { TIME(spin), .may_be_off = true },
	/* Since 0.2. Each needs guards, or an older program could not lock it; see rules.c. */
	[KPOOL_KEY_ALERT_STUCK] = { TIME(alert_stuck), .may_be_off = true,
				    .guards = KPOOL_FIELD(ALERT_AGE) },
	/* These two reorder tasks, and drop some that were accepted. */
	[KPOOL_KEY_SHED] = { FLAG(shed),
			     .guards = KPOOL_FIELD(MAX_SIZE) | KPOOL_FIELD(QUEUE_TIMEOUT) },
	[KPOOL_KEY_FAIR] = { FLAG(fair),
			     .guards = KPOOL_FIELD(MAX_SIZE) | KPOOL_FIELD(QUEUE_TIMEOUT) },
};

_Static_assert(KPOOL_NR_KEYS <= 32, "see struct kpool_values");

/* The settings that a configuration of @size bytes holds. Every one holds those of 0.1. */
u64 config_fields(size_t size)
{
	unsigned int key;
	u64 fields = 0;

	for (key = 0; key < KPOOL_NR_KEYS; key++) {
		if (settings[key].offset < max_t(size_t, size, CONFIG_FIRST_SIZE))
			fields |= 1ULL << key;
	}
	return fields;
}

int explain(struct kpool_error *why, int err, const char *format, ...)
{
	va_list args;

	if (!why)
		return err;

	va_start(args, format);
	vsnprintf(why->text, sizeof(why->text), format, args);
	va_end(args);
	return err;
}

s64 config_get(const struct kpool_config *config, enum kpool_key key)
{
	const void *member = (const char *)config + settings[key].offset;

	switch (settings[key].type) {
	case SETTING_TIME:
		return *(const int64_t *)member;
	case SETTING_FLAG:
		return *(const bool *)member;
	default:
		return *(const unsigned int *)member;
	}
}

static void config_store(struct kpool_config *config, enum kpool_key key, s64 value)
{
	void *member = (char *)config + settings[key].offset;

	if (settings[key].type == SETTING_TIME)
		*(int64_t *)member = value;
	else if (settings[key].type == SETTING_FLAG)
		*(bool *)member = value;
	else
		*(unsigned int *)member = value;
}

int config_put(struct kpool_config *config, enum kpool_key key, s64 value, struct kpool_error *why)
{
	const struct setting *setting = &settings[key];
	bool unbounded = setting->type == SETTING_CAPACITY && value == KPOOL_UNBOUNDED;

	if (value < 0)
		return explain(why, -EINVAL, "%s is negative", setting->name);
	if (value > setting->max && setting->type >= SETTING_FLAG)
		return explain(why, -EINVAL, "%s has no value %lld", setting->name, value);
	if (value > setting->max && !unbounded)
		return explain(why, -ERANGE, "%s %lld is beyond the limit of %lld", setting->name,
			       value, setting->max);

	config_store(config, key, value);
	return 0;
}

int kpool_config_set(struct kpool_config *config, enum kpool_key key, int64_t value)
{
	return config_has(config, key) ? config_put(config, key, value, NULL) : -ENOENT;
}
PORT_EXPORT(kpool_config_set);

int64_t kpool_config_get(const struct kpool_config *config, enum kpool_key key)
{
	return config_has(config, key) ? config_get(config, key) : -ENOENT;
}
PORT_EXPORT(kpool_config_get);

void config_to_values(const struct kpool_config *config, u64 fields, struct kpool_values *values)
{
	unsigned int key;

	*values = (struct kpool_values){ .fields = fields };
	for (key = 0; key < KPOOL_NR_KEYS; key++) {
		if (fields & 1ULL << key)
			values->value[key] = config_get(config, key);
	}
}

/* On failure @config holds some of the values. */
int config_from_values(struct kpool_config *config, const struct kpool_values *values,
		       struct kpool_error *why)
{
	unsigned int key;
	int err = 0;

	if (values->fields & ~KPOOL_ALL_FIELDS)
		return explain(why, -EINVAL, "unknown fields %#llx",
			       values->fields & ~KPOOL_ALL_FIELDS);

	for (key = 0; key < KPOOL_NR_KEYS && !err; key++) {
		if (values->fields & 1ULL << key)
			err = config_put(config, key, values->value[key], why);
	}
	return err;
}

/*
 * Takes what a pool says that its settings are, as far as @config holds them. A newer pool
 * may have a choice that has no name here. A setting that an older pool lacks is off.
 */
int config_from_report(struct kpool_config *config, const struct kpool_values *values)
{
	u64 fields = config_fields(config->size);
	unsigned int key;
	int err = 0;

	for (key = 0; key < KPOOL_NR_KEYS && !err; key++) {
		s64 value = has_key(values->fields, key) ? values->value[key] : 0;

		if (!has_key(fields, key))
			continue;
		if (settings[key].type == SETTING_CHOICE && value >= 0 && value <= INT_MAX)
			config_store(config, key, value);
		else
			err = config_put(config, key, value, NULL);
	}
	return err;
}
