// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* kpoolctl set and kpoolctl reset */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "ask.h"
#include "words.h"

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

/* What became of a change in one pool. */
struct outcome {
	struct change change;
	struct kpool_config old;
	struct kpool_error why;
};

struct retuning {
	const struct change *change; /* NULL for the creator's values */
	struct outcome *outcomes;
};

static struct change intended_change(const struct kpool_info *info, const struct kpool_config *old)
{
	struct change change = { .values = *old };

	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++)
		if (has_setting(info, key) &&
		    info->intended.value[key] != kpool_config_get(old, key) &&
		    !kpool_config_set(&change.values, key, info->intended.value[key]))
			change.fields |= 1ULL << key;
	return change;
}

static int retune_one(const char *name, size_t i, void *data)
{
	const struct retuning *retuning = data;
	struct outcome *outcome = &retuning->outcomes[i];
	struct change *change = &outcome->change;
	struct kpool_info info;
	struct kpool *pool;
	int err = kpool_open(name, &pool);

	if (err)
		return err;
	outcome->old = (struct kpool_config)KPOOL_CONFIG_INIT;
	err = kpool_get_config(pool, &outcome->old) ?: kpool_get_info(pool, &info);
	if (!err) {
		*change = retuning->change ? *retuning->change :
					     intended_change(&info, &outcome->old);
		err = check_fields(&info, change->fields, &outcome->why);
	}
	if (!err && change->fields)
		err = kpool_reconfigure(pool, &change->values, change->fields, &outcome->why);
	kpool_destroy(pool);
	return err;
}

static void print_change(const char *name, const struct outcome *outcome)
{
	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++)
		if (outcome->change.fields & (1ULL << key))
			printf("%s: %s %s -> %s\n", name, kpool_key_name(key),
			       setting_words(&outcome->old, key).text,
			       setting_words(&outcome->change.values, key).text);
}

static void say_refused(const char *name, const struct outcome *outcome, int err)
{
	const char *why = outcome->why.text;
	char cure[64] = "";

	if (err == -EINVAL)
		suggest_cure(&outcome->change, &outcome->old, cure, sizeof(cure));
	say("cannot retune '%s': %s%s", name, *why ? why : explain_error(name, err), cure);
}

static int retune(const char *pattern, const struct change *change)
{
	struct retuning retuning = { .change = change };
	int status = EXIT_SUCCESS, *errs;
	struct pool_names names;

	if (!find_pools(pattern, &names))
		return EXIT_FAILURE;

	retuning.outcomes = must(calloc(names.count, sizeof(*retuning.outcomes)));
	errs = ask_pools(&names, retune_one, &retuning);
	for (size_t i = 0; i < names.count; i++) {
		if (!errs[i]) {
			print_change(names.name[i], &retuning.outcomes[i]);
		} else if (!is_glob(pattern) || !is_gone(names.name[i], errs[i])) {
			say_refused(names.name[i], &retuning.outcomes[i], errs[i]);
			status = EXIT_FAILURE;
		}
	}
	free(errs);
	free(retuning.outcomes);
	free_pool_names(&names);
	return status;
}

static int set(int argc, char **argv)
{
	struct change change = { .values = KPOOL_CONFIG_INIT };

	no_options(argc, argv);
	if (optind == argc || strchr(argv[optind], '='))
		usage_error("the pool's name is missing");
	if (optind + 1 == argc)
		usage_error("KEY=VALUE is missing");
	for (int i = optind + 1; i < argc; i++)
		parse_assignment(&change, argv[i]);
	return retune(argv[optind], &change);
}

static int reset(int argc, char **argv)
{
	no_options(argc, argv);
	return retune(only_argument(argc, argv, "the pool's name"), NULL);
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

const struct command reset_command = {
	.name = "reset",
	.synopsis = "NAME",
	.summary = "Give a pool back the settings that its creator last gave it.",
	.help = "It prints those that change. NAME is as for 'kpoolctl set'.\n"
		"\n"
		"Examples:\n"
		"  kpoolctl reset ingest\n"
		"  kpoolctl reset '*'\n",
	.run = reset,
};
