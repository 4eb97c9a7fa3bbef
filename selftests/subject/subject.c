// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A program for kpoolctl to look at. It makes pools of 1 to 2 workers, prints
 * their names, and holds them until SIGTERM.
 *
 *	subject [OPTION...] NAME [KEY=VALUE...]
 *	-n COUNT	that many pools; the other options are for the last
 *	-b MOST		others may raise max_size only that far
 *	-l LABEL	one task with that label runs for 5 ms, and fails
 *	-s COUNT	that many tasks sleep for ever
 *	-t		a task runs every 20 ms
 */
#include <err.h>
#include <errno.h>
#include <kpool.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MS 1000000LL
#define MAX_ITEMS 256

static struct kpool_config config = KPOOL_CONFIG_INIT;
static struct kpool_bound bound = { .key = KPOOL_KEY_MAX_SIZE };
static struct kpool_task labelled[MAX_ITEMS], sleepers[MAX_ITEMS];
static struct kpool *pools[MAX_ITEMS];
static long nr_pools = 1, nr_labelled, nr_sleepers;
static bool ticks;

static void check(int ret)
{
	if (ret < 0)
		errx(1, "%s", strerror(-ret));
}

static int fail_soon(struct kpool_task *task)
{
	kpool_sleep(5 * MS);
	return -EIO;
}

static int succeed(struct kpool_task *task)
{
	return 0;
}

static int sleep_forever(struct kpool_task *task)
{
	return kpool_sleep(KPOOL_FOREVER);
}

static void ignore(struct kpool_task *task, int result)
{
}

static void parse_options(int argc, char **argv)
{
	int option;

	while ((option = getopt(argc, argv, "n:b:l:s:t")) != -1) {
		if (option == 'n')
			nr_pools = strtol(optarg, NULL, 10);
		else if (option == 'b')
			bound.most = strtol(optarg, NULL, 10);
		else if (option == 'l' && nr_labelled < MAX_ITEMS)
			labelled[nr_labelled++].label = optarg;
		else if (option == 's')
			nr_sleepers = strtol(optarg, NULL, 10);
		else if (option == 't')
			ticks = true;
		else
			exit(2);
	}
	if (optind == argc || nr_pools < 1 || nr_pools > MAX_ITEMS || nr_sleepers > MAX_ITEMS)
		errx(2, "no name, or a count out of range");
}

static void configure(char **words)
{
	config.name = *words;
	config.core_size = 1;
	config.max_size = 2;
	config.bounds = &bound;
	config.nr_bounds = bound.most != 0;
	while (*++words) {
		char *value = *words, *key = strsep(&value, "=");

		check(kpool_config_parse(&config, key, value ?: "", NULL));
	}
}

static void load(struct kpool *pool)
{
	static struct kpool_task tick = { .run = succeed, .done = ignore, .label = "tick" };

	for (long i = 0; i < nr_labelled; i++) {
		labelled[i].run = fail_soon;
		check(kpool_execute(pool, &labelled[i]));
	}
	check(kpool_wait_idle(pool, KPOOL_FOREVER));
	for (long i = 0; i < nr_sleepers; i++) {
		sleepers[i].run = sleep_forever;
		check(kpool_execute(pool, &sleepers[i]));
	}
	if (ticks)
		check(kpool_schedule_periodic(pool, &tick, 0, 20 * MS, KPOOL_FIXED_DELAY));
}

int main(int argc, char **argv)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	parse_options(argc, argv);
	configure(argv + optind);

	for (long i = 0; i < nr_pools; i++)
		check(kpool_create(&config, &pools[i]));
	load(pools[nr_pools - 1]);
	for (long i = 0; i < nr_pools; i++)
		puts(kpool_name(pools[i]));
	fclose(stdout);

	TEMP_FAILURE_RETRY(sigwaitinfo(&stop, NULL));
	for (long i = 0; i < nr_pools; i++) {
		kpool_shutdown_now(pools[i], NULL);
		kpool_destroy(pools[i]);
	}
	return 0;
}
