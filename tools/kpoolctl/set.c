// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* kpoolctl set */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "pools.h"
#include "snapshot.h"

struct change {
	struct kpool_config values;
	uint64_t fields;
};

static _Noreturn void unknown_key(const char *name)
{
	char keys[KPOOL_NR_KEYS * VALUE_SIZE], *end = keys;

	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++)
		end = stpcpy(stpcpy(end, key ? ", " : ""), kpool_key_name(key));
	say("there is no setting '%s'; use one of %s", name, keys);
	exit(EXIT_USAGE);
}

static void parse_assignment(struct change *change, char *text)
{
	char *name = strsep(&text, "=");
	struct kpool_error why;
	int key;

	if (!text)
		usage_error("'%s' is not KEY=VALUE", name);
	key = kpool_config_parse(&change->values, name, text, &why);
	if (key == -ENOENT)
		unknown_key(name);
	if (key < 0)
		usage_error("cannot set %s=%s: %s", name, text, why.text);
	if (change->fields & (1ULL << key))
		usage_error("%s is given twice", kpool_key_name(key));
	change->fields |= 1ULL << key;
}

/* The usual mistake is to move one size past the other. */
static void suggest_cure(const struct change *change, const struct kpool_config *old, char *cure,
			 size_t size)
{
	uint64_t sizes = change->fields & (KPOOL_FIELD(CORE_SIZE) | KPOOL_FIELD(MAX_SIZE));
	unsigned int core = change->values.core_size, max = change->values.max_size;

	if (sizes == KPOOL_FIELD(CORE_SIZE) && core > old->max_size)
		snprintf(cure, size, "; add max_size=%u", core);
	else if (sizes == KPOOL_FIELD(MAX_SIZE) && max && max < old->core_size)
		snprintf(cure, size, "; add core_size=%u", max);
}

static void print_change(const char *name, const struct change *change,
			 const struct kpool_config *old)
{
	char before[VALUE_SIZE], after[VALUE_SIZE];

	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++) {
		if (!(change->fields & (1ULL << key)))
			continue;
		kpool_config_format(old, key, before, sizeof(before));
		kpool_config_format(&change->values, key, after, sizeof(after));
		printf("%s: %s %s -> %s\n", name, kpool_key_name(key), before, after);
	}
}

static bool apply_change(const char *name, const struct change *change)
{
	struct kpool_config old = KPOOL_CONFIG_INIT;
	struct kpool *pool = open_pool(name);
	struct kpool_error why = {};
	char cure[64] = "";
	int err;

	if (!pool)
		return false;
	err = kpool_get_config(pool, &old);
	if (!err)
		err = kpool_reconfigure(pool, &change->values, change->fields, &why);
	kpool_destroy(pool);
	if (!err) {
		print_change(name, change, &old);
		return true;
	}

	if (err == -EINVAL)
		suggest_cure(change, &old, cure, sizeof(cure));
	else if (err == -EPERM && !why.text[0])
		snprintf(cure, sizeof(cure), "; run this as root");
	say("cannot retune '%s': %s%s", name, why.text[0] ? why.text : strerror(-err), cure);
	return false;
}

static int set(int argc, char **argv)
{
	static const struct option options[] = { { HELP_OPTION }, {} };
	struct change change = { .values = KPOOL_CONFIG_INIT };
	int status = EXIT_SUCCESS;
	struct pool_names names;

	next_option(argc, argv, options);
	if (optind == argc || strchr(argv[optind], '='))
		usage_error("the pool's name is missing");
	if (optind + 1 == argc)
		usage_error("KEY=VALUE is missing");
	for (int i = optind + 1; i < argc; i++)
		parse_assignment(&change, argv[i]);

	if (!find_pools(argv[optind], &names))
		return EXIT_FAILURE;
	for (size_t i = 0; i < names.count; i++)
		if (!apply_change(names.name[i], &change))
			status = EXIT_FAILURE;
	free_pool_names(&names);
	return status;
}

const struct command set_command = {
	.name = "set",
	.synopsis = "NAME KEY=VALUE...",
	.summary = "Change settings of a running pool: all of them, or none.",
	.help = "NAME may lack its @ID if only one pool has that name. A glob changes every pool\n"
		"that it matches. The keys are named as in sysfs and in 'kpoolctl show'. A time is\n"
		"in milliseconds, or has a unit: ns, us, ms, s, min or h.\n"
		"\n"
		"Examples:\n"
		"  kpoolctl set system core_size=8 max_size=16\n"
		"  kpoolctl set hash@7 queue_capacity=unbounded keep_alive_ms=5s\n"
		"  kpoolctl set 'ingest*' growth=eager\n",
	.run = set,
};
