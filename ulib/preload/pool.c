// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Creates the pools, with the name and the settings that the environment gives. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "preload.h"

/* Written once, by read_environment(). */
static char name[KPOOL_NAME_MAX + 1];
static struct overrides overrides;
static struct kpool_error mistake;

static int read_settings(struct overrides *given, const char *text)
{
	char *copy = strdup(text), *rest, *word;
	struct kpool_error why;
	int ret = 0;

	if (!copy)
		return -ENOMEM;

	for (rest = copy; ret >= 0 && (word = strsep(&rest, " \t\r\n"));) {
		ret = *word ? overrides_add(given, word, &why) : 0;
		if (ret < 0)
			snprintf(mistake.text, sizeof(mistake.text), "%.40s: %.110s", word,
				 why.text);
	}
	free(copy);
	return ret < 0 ? ret : 0;
}

static void read_environment(void)
{
	const char *settings = secure_getenv(SETTINGS_VARIABLE);
	const char *given_name = secure_getenv(NAME_VARIABLE);
	struct overrides given = { .values = KPOOL_CONFIG_INIT };

	name_after_program(given_name && *given_name ? given_name : program_invocation_name, name);
	if (settings && !read_settings(&given, settings) &&
	    !kpool_config_check(&given.values, &mistake))
		overrides = given;
}

/* Early, since a program may clear its environment. Another constructor may come earlier still. */
static __attribute__((__constructor__)) void read_environment_once(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_environment);
}

/* Only a process that has a pool says so, and not each shell on the way to it. */
static void report_mistake(void)
{
	for (char *c = mistake.text; *c; c++)
		if (*c < ' ' || *c > '~')
			*c = '?';
	if (*mistake.text)
		fprintf(stderr, "kpool: ignoring all of %s: %s\n", SETTINGS_VARIABLE, mistake.text);
}

void preload_config(struct kpool_config *config)
{
	/* The locks would cover fair too, which drops nothing from an unbounded queue. */
	static const struct kpool_bound any_fair = { KPOOL_KEY_FAIR, 0, 1 };

	*config = (struct kpool_config)KPOOL_CONFIG_INIT;
	config->bounds = &any_fair;
	config->nr_bounds = 1;
	config->queue_capacity = KPOOL_UNBOUNDED;
	config->locked = ~TUNABLE_FIELDS;
	config->no_outside_stop = true;
}

int preload_create(const struct kpool_config *defaults, const char *suffix, struct kpool **pool)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	char full_name[KPOOL_NAME_MAX + 1], text[2 * KPOOL_NAME_SIZE];
	struct kpool_config config = *defaults;
	struct kpool_error why;
	sigset_t mask;
	int err;

	read_environment_once();
	pthread_once(&once, report_mistake);
	overrides_apply(&overrides, &config);
	snprintf(text, sizeof(text), suffix ? "%s.%s" : "%s", name, suffix);
	name_after_program(text, full_name);
	config.name = full_name;
	/* Both libraries' threads inherit their creator's mask. */
	pthread_sigmask(SIG_SETMASK, NULL, &mask);
	config.signal_mask = &mask;
	if (!kpool_create_explained(&config, pool, &why))
		return 0;

	/* The program's work matters more than being seen. */
	config.name = NULL;
	config.engine = KPOOL_ENGINE_EMBEDDED;
	err = kpool_create(&config, pool);
	if (!err)
		fprintf(stderr, "kpool: operators cannot see '%s': %s\n", full_name, why.text);
	return err;
}
