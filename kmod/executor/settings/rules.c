// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a pool's creator allows others to do. */
#include "config.h"

int rules_from_config(const struct kpool_config *config, struct kpool_rules *rules,
		      struct kpool_error *why)
{
	size_t i;

	*rules = (struct kpool_rules){ .locked = config->locked,
				       .no_stop = config->no_outside_stop,
				       .may_interrupt = config->outside_interrupt };
	for (i = 0; i < ARRAY_SIZE(rules->most); i++)
		rules->most[i] = KPOOL_FOREVER;

	for (i = 0; i < config->nr_bounds; i++) {
		const struct kpool_bound *bound = &config->bounds[i];

		if (!kpool_key_name(bound->key))
			return explain(why, -EINVAL, "bound %zu is on no known setting", i);
		if (bound->least < 0 || bound->least > bound->most)
			return explain(why, -EINVAL, "the bound on %s allows no value",
				       kpool_key_name(bound->key));
		rules->least[bound->key] = bound->least;
		rules->most[bound->key] = bound->most;
	}
	return 0;
}

/* A bound on a count matters only if it keeps the count at 1, which keeps tasks in order. */
static bool is_restricted(const struct kpool_rules *rules, enum kpool_key key)
{
	if (has_key(rules->locked, key))
		return true;
	if (settings[key].type != SETTING_TIME)
		return rules->most[key] <= 1;
	return rules->least[key] || rules->most[key] != KPOOL_FOREVER;
}

/*
 * A creator cannot lock a setting that is newer than its program. So such a setting is locked
 * along with its guards, the older settings whose promises it could break, unless the creator
 * has put a bound on it. Returns that guard's name, or NULL.
 */
static const char *restricted_guard(const struct kpool_rules *rules, enum kpool_key key)
{
	unsigned int guard;

	if (rules->least[key] || rules->most[key] != KPOOL_FOREVER)
		return NULL;
	for (guard = 0; guard < KPOOL_NR_KEYS; guard++) {
		if (has_key(settings[key].guards, guard) && is_restricted(rules, guard))
			return settings[guard].name;
	}
	return NULL;
}

static int check_one(const struct kpool_rules *rules, enum kpool_key key, s64 value,
		     struct kpool_error *why)
{
	char given[VALUE_TEXT_SIZE], limit[VALUE_TEXT_SIZE];
	const char *guard = restricted_guard(rules, key);
	bool low = value < rules->least[key];

	if (rules->locked & 1ULL << key)
		return explain(why, -EPERM, "the pool's creator has locked %s", settings[key].name);
	if (guard)
		return explain(why, -EPERM, "the pool's creator has restricted %s, which locks %s",
			       guard, settings[key].name);
	if (!low && value <= rules->most[key])
		return 0;

	format_value(key, value, given, sizeof(given));
	format_value(key, low ? rules->least[key] : rules->most[key], limit, sizeof(limit));
	return explain(why, -EPERM, "%s %s is %s the %s that the pool's creator allows",
		       settings[key].name, given, low ? "below" : "above", limit);
}

/* The value that a setting has, and the one that the creator gave it, are always allowed. */
int rules_check(const struct kpool_rules *rules, const struct kpool_values *intended,
		const struct kpool_config *from, const struct kpool_config *to,
		struct kpool_error *why)
{
	u64 fields = config_fields(min(from->size, to->size));
	unsigned int key;
	int err = 0;

	for (key = 0; key < KPOOL_NR_KEYS && !err; key++) {
		s64 value;

		if (!has_key(fields, key))
			continue;
		value = config_get(to, key);
		if (value != config_get(from, key) && value != intended->value[key])
			err = check_one(rules, key, value, why);
	}
	return err;
}

int kpool_check_rules(const struct kpool_info *info, const struct kpool_config *from,
		      const struct kpool_config *to, struct kpool_error *why)
{
	return rules_check(&info->rules, &info->intended, from, to, why);
}
PORT_EXPORT(kpool_check_rules);
