// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "overrides.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-"

static int refuse(struct kpool_error *why, int err, const char *reason)
{
	snprintf(why->text, sizeof(why->text), "%s", reason);
	return err;
}

int overrides_add(struct overrides *overrides, const char *assignment, struct kpool_error *why)
{
	const char *equals = strchr(assignment, '=');
	char name[64];
	int key;

	if (!equals)
		return refuse(why, -EBADMSG, "it is not KEY=VALUE");

	snprintf(name, sizeof(name), "%.*s", (int)(equals - assignment), assignment);
	key = kpool_config_parse(&overrides->values, name, equals + 1, why);
	if (key < 0)
		return key;
	if (!(TUNABLE_FIELDS & 1ULL << key))
		return refuse(why, -EPERM,
			      "it is locked, since the program expects all of its work to run");
	if (overrides->fields & 1ULL << key)
		return refuse(why, -EEXIST, "that setting is given twice");
	overrides->fields |= 1ULL << key;
	return key;
}

void overrides_apply(const struct overrides *overrides, struct kpool_config *config)
{
	uint64_t fields = overrides->fields & ~config->locked;

	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++)
		if (fields & 1ULL << key)
			kpool_config_set(config, key, kpool_config_get(&overrides->values, key));

	/* A size that is given alone moves the other as far as needed. */
	if (config->core_size <= config->max_size)
		return;
	if (fields & KPOOL_FIELD(MAX_SIZE))
		config->core_size = config->max_size;
	else
		config->max_size = config->core_size;
}

void name_after_program(const char *path, char name[KPOOL_NAME_MAX + 1])
{
	const char *base = basename(path);

	base += strspn(base, ".");
	snprintf(name, KPOOL_NAME_MAX + 1, "%s", *base ? base : "program");
	for (name += strspn(name, NAME_CHARACTERS); *name; name += strspn(name, NAME_CHARACTERS))
		*name = '_';
}
