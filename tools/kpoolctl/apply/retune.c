// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Works out what the file would make of each pool, and only then makes it so. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "../ask.h"
#include "../words.h"
#include "retune.h"

struct plan {
	bool wanted;
	bool dry_run;
	struct wishes wishes;
	struct kpool_config old, new;
	int err;
	struct kpool_error why;
};

static int make_plan(const char *name, size_t index, void *plans)
{
	struct plan *plan = (struct plan *)plans + index;
	struct kpool *pool;
	int err;

	if (!plan->wanted)
		return 0;
	err = kpool_open(name, &pool);
	if (err)
		return err;

	plan->old = (struct kpool_config)KPOOL_CONFIG_INIT;
	err = kpool_get_config(pool, &plan->old);
	kpool_destroy(pool);
	plan->new = plan->old;
	grant_wishes(&plan->wishes, &plan->new);
	return err ?: kpool_config_check(&plan->new, &plan->why);
}

/* Foresees the answer of kpool_reconfigure(). */
static int rehearse(struct kpool *pool, struct plan *plan)
{
	struct kpool_info info;
	int err = kpool_get_info(pool, &info);

	return err ?: kpool_check_rules(&info, &plan->old, &plan->new, &plan->why);
}

static int carry_out(const char *name, size_t index, void *plans)
{
	struct plan *plan = (struct plan *)plans + index;
	uint64_t fields = 0;
	struct kpool *pool;
	int err;

	if (!plan->wanted || plan->err)
		return 0;
	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++)
		if (!same_value(&plan->old, &plan->new, key))
			fields |= 1ULL << key;
	if (!fields)
		return 0;

	err = kpool_open(name, &pool);
	if (err)
		return err;
	err = plan->dry_run ? rehearse(pool, plan) :
			      kpool_reconfigure(pool, &plan->new, fields, &plan->why);
	kpool_destroy(pool);
	return err;
}

static void take_step(const struct pool_names *pools, struct plan *plans,
		      int (*step)(const char *name, size_t index, void *plans))
{
	int *errs = ask_pools(pools, step, plans);

	for (size_t i = 0; i < pools->count; i++)
		plans[i].err = plans[i].err ?: errs[i];
	free(errs);
}

static void blame(const struct config_file *file, const char *name, const struct plan *plan)
{
	const char *why = plan->why.text[0] ? plan->why.text : explain_error(name, plan->err);

	say("%s:%d: cannot retune '%s': %s", file->path, line_to_blame(&plan->wishes, why), name,
	    why);
}

/* Before any plan is carried out, only settings at odds have a reason. */
static bool plans_are_sound(const struct config_file *file, const struct pool_names *pools,
			    const struct plan *plans)
{
	bool sound = true;

	for (size_t i = 0; i < pools->count; i++) {
		if (plans[i].why.text[0]) {
			blame(file, pools->name[i], &plans[i]);
			sound = false;
		}
	}
	return sound;
}

static void print_difference(const char *name, const struct plan *plan)
{
	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++)
		if (!same_value(&plan->old, &plan->new, key))
			printf("%s: %s %s -> %s\n", name, kpool_key_name(key),
			       setting_words(&plan->old, key).text,
			       setting_words(&plan->new, key).text);
	fflush(stdout);
}

static enum progress report(const struct config_file *file, const char *name,
			    const struct plan *plan, enum progress before)
{
	if (!plan->err)
		print_difference(name, plan);
	if (!plan->err || is_gone(name, plan->err))
		return RETUNED;
	if (plan->err != -EHOSTDOWN || before != SILENT)
		blame(file, name, plan);
	return plan->err == -EHOSTDOWN ? SILENT : REFUSED;
}

bool retune_pools(const struct config_file *file, const struct pool_names *pools,
		  enum progress *progress, unsigned int flags)
{
	struct plan *plans = must(calloc(pools->count + 1, sizeof(*plans)));
	bool any = false, sound;

	for (size_t i = 0; i < pools->count; i++) {
		if (progress[i] > SILENT)
			continue;
		plans[i].dry_run = flags & RETUNE_DRY_RUN;
		plans[i].wanted = wishes_for(file, pools->name[i], &plans[i].wishes);
		any |= plans[i].wanted;
		if (!plans[i].wanted)
			progress[i] = RETUNED;
	}

	if (any)
		take_step(pools, plans, make_plan);
	sound = !(flags & RETUNE_STRICT) || plans_are_sound(file, pools, plans);
	if (any && sound)
		take_step(pools, plans, carry_out);
	for (size_t i = 0; sound && i < pools->count; i++)
		if (plans[i].wanted)
			progress[i] = report(file, pools->name[i], &plans[i], progress[i]);
	free(plans);
	return sound;
}
