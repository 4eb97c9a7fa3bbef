/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The one table of settings, behind the API, the device, sysfs and the tools. */
#ifndef KPOOL_SETTINGS_CONFIG_H
#define KPOOL_SETTINGS_CONFIG_H

#include "port.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-"

enum setting_type {
	SETTING_COUNT, /* unsigned int */
	SETTING_PERCENT, /* the same */
	SETTING_CAPACITY, /* the same, or KPOOL_UNBOUNDED */
	SETTING_TIME, /* int64_t */
	SETTING_FLAG, /* bool */
	SETTING_CHOICE, /* an enum */
};

struct setting {
	const char *name;
	enum setting_type type;
	size_t offset; /* in struct kpool_config */
	s64 max;
	const char *const *choices;
	bool may_be_off; /* 0 turns it off */
	u64 guards; /* older settings whose lock or bound also locks this one; see rules.c */
};

extern const struct setting settings[KPOOL_NR_KEYS];

/* The size of struct kpool_config in version 0.1. */
#define CONFIG_FIRST_SIZE (offsetof(struct kpool_config, cpus_size) + sizeof(size_t))

u64 config_fields(size_t size);
int config_check_size(size_t size, struct kpool_error *why);

/* A caller's configuration may be shorter than ours: these need a key in config_fields(). */
s64 config_get(const struct kpool_config *config, enum kpool_key key);
int config_put(struct kpool_config *config, enum kpool_key key, s64 value, struct kpool_error *why);
void config_to_values(const struct kpool_config *config, u64 fields, struct kpool_values *values);
int config_from_values(struct kpool_config *config, const struct kpool_values *values,
		       struct kpool_error *why);

int config_from_report(struct kpool_config *config, const struct kpool_values *values);

int config_check_name(const char *name, struct kpool_error *why);
int config_check_settings(const struct kpool_config *config, unsigned int worker_quota,
			  struct kpool_error *why);
int config_resolve(const struct kpool_config *given, struct kpool_config *config,
		   struct kpool_error *why);
#define VALUE_TEXT_SIZE 32
int format_value(enum kpool_key key, s64 value, char *text, size_t size);

int rules_from_config(const struct kpool_config *config, struct kpool_rules *rules,
		      struct kpool_error *why);
int rules_check(const struct kpool_rules *rules, const struct kpool_values *intended,
		const struct kpool_config *from, const struct kpool_config *to,
		struct kpool_error *why);

static inline bool has_key(u64 fields, enum kpool_key key)
{
	return (unsigned int)key < KPOOL_NR_KEYS && (fields & 1ULL << key);
}

static inline bool config_has(const struct kpool_config *config, enum kpool_key key)
{
	return has_key(config_fields(config->size), key);
}

/* Puts a sentence in @why, if there is one, and returns @err. */
__printf(3, 4) int explain(struct kpool_error *why, int err, const char *format, ...);

#endif
