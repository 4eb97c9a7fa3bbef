// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Gives each pool what the file asks for, and takes back what it no longer asks for. */
#include <errno.h>
#include <stdio.h>

#include "../ask.h"
#include "../words.h"
#include "ledger.h"
#include "retune.h"

struct plan {
	bool dry_run;
	struct wishes wishes;
	uint64_t wished, held; /* the fields that the file sets now, and those that it set before */
	struct kpool_config old, new;
	struct kpool_error why;
};

/* Returns the fields that change. */
static uint64_t work_out(struct plan *plan, const struct kpool_info *info)
{
	uint64_t fields = 0;

	plan->new = plan->old;
	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++)
		if (plan->held & 1ULL << key && has_setting(info, key))
			kpool_config_set(&plan->new, key, info->intended.value[key]);
	grant_wishes(&plan->wishes, &plan->new);
	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++)
		if (!same_value(&plan->old, &plan->new, key))
			fields |= 1ULL << key;
	return fields;
}

static int retune(struct kpool *pool, struct plan *plan)
{
	struct kpool_info info;
	uint64_t fields;
	int err;

	plan->old = (struct kpool_config)KPOOL_CONFIG_INIT;
	err = kpool_get_config(pool, &plan->old) ?: kpool_get_info(pool, &info);
	if (err)
		return err;

	fields = work_out(plan, &info);
	err = check_fields(&info, fields, &plan->why);
	if (err || !fields)
		return err;
	if (!plan->dry_run)
		return kpool_reconfigure(pool, &plan->new, fields, &plan->why);
	return kpool_config_check(&plan->new, &plan->why) ?:
		       kpool_check_rules(&info, &plan->old, &plan->new, &plan->why);
}

static int carry_out(const char *name, size_t index, void *plans)
{
	struct plan *plan = (struct plan *)plans + index;
	struct kpool *pool;
	int err;

	if (!(plan->wished | plan->held))
		return 0;
	err = kpool_open(name, &pool);
	if (err)
		return err;
	err = retune(pool, plan);
	kpool_destroy(pool);
	return err;
}

static void print_difference(const char *name, const struct plan *plan)
{
	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++)
		if (!same_value(&plan->old, &plan->new, key))
			printf("%s: %s %s -> %s%s\n", name, kpool_key_name(key),
			       setting_words(&plan->old, key).text,
			       setting_words(&plan->new, key).text,
			       plan->wished & 1ULL << key ? "" : " (its creator's value)");
	fflush(stdout);
}

static enum progress report(const struct config_file *file, const char *name,
			    const struct plan *plan, int err, enum progress before)
{
	const char *why;

	if (!err)
		print_difference(name, plan);
	if (!err || is_gone(name, err))
		return RETUNED;

	why = plan->why.text[0] ? plan->why.text : explain_error(name, err);
	if (err != -EHOSTDOWN || before != SILENT)
		say_at(file, line_to_blame(&plan->wishes, why), "cannot retune '%s': %s", name,
		       why);
	return err == -EHOSTDOWN ? SILENT : REFUSED;
}

bool retune_pools(const struct config_file *file, const struct pool_names *pools,
		  enum progress *progress, bool dry_run)
{
	struct plan *plans = must(calloc(pools->count + 1, sizeof(*plans)));
	struct ledger ledger;
	bool good;
	int *errs;

	open_ledger(file->path, pools, &ledger);
	for (size_t i = 0; i < pools->count; i++) {
		struct plan *plan = &plans[i];

		if (progress[i] > SILENT)
			continue;
		plan->dry_run = dry_run;
		plan->wished = wishes_for(file, pools->name[i], &plan->wishes);
		plan->held = ledger_get(&ledger, pools->name[i]);
		ledger_set(&ledger, pools->name[i], plan->wished | plan->held);
		if (!(plan->wished | plan->held))
			progress[i] = RETUNED;
	}
	/* First, so that a kill in between leaves no setting that the ledger does not know. */
	good = dry_run || save_ledger(&ledger);

	errs = ask_pools(pools, carry_out, plans);
	for (size_t i = 0; i < pools->count; i++) {
		if (progress[i] > SILENT)
			continue;
		ledger_set(&ledger, pools->name[i], errs[i] ? plans[i].held : plans[i].wished);
		progress[i] = report(file, pools->name[i], &plans[i], errs[i], progress[i]);
		good &= progress[i] == RETUNED;
	}
	good &= dry_run || save_ledger(&ledger);
	close_ledger(&ledger);
	free(errs);
	free(plans);
	return good;
}
