// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * busy: a pool under a steady load, to try kpoolctl on. It prints the pool's name and
 * runs until standard input ends. As it comes, twice as much arrives as the pool can do.
 */
#include <err.h>
#include <errno.h>
#include <kpool.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_MS 1000000LL

static const char usage[] =
	"usage: busy [OPTION...] [KEY=VALUE...]\n"
	"  -n NAME   of the pool (busy)         -i COUNT  more pools, named idle (0)\n"
	"  -e MS     between arrivals (50)      -b COUNT  tasks in each arrival (1)\n"
	"  -r MS     that a task sleeps (200)   -l LABEL  of most tasks (query)\n"
	"  -m COUNT  bound on max_size          -k        lock core_size and growth\n"
	"  -s        forbid a stop from outside";

static long every_ms = 50, burst = 1, run_ms = 200, nr_idle;
static const char *label = "query";

static int query(struct kpool_task *task)
{
	return kpool_sleep(run_ms * NS_PER_MS);
}

static int failing_upload(struct kpool_task *task)
{
	return query(task) ?: -EIO;
}

static void forget(struct kpool_task *task, int result)
{
	free(task);
}

static void submit(struct kpool *pool)
{
	static unsigned int serial;
	struct kpool_task *task = calloc(1, sizeof(*task));
	bool upload = ++serial % 5 == 0;

	if (!task)
		err(1, "cannot make a task");
	task->run = upload ? failing_upload : query;
	task->label = upload ? "upload" : label;
	task->done = forget;
	if (kpool_execute(pool, task))
		free(task);
}

static int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / NS_PER_MS;
}

/* Returns false when standard input has ended. */
static bool pause_until(int64_t when_ms)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	int64_t left = when_ms - now_ms();
	char ignored[256];

	return poll(&input, 1, left > 0 ? (int)left : 0) <= 0 ||
	       read(input.fd, ignored, sizeof(ignored)) > 0;
}

static long parse_count(const char *text)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (end == text || *end || value < 0 || value > 1000000000)
		errx(2, "expected a number from 0 to 1000000000\n%s", usage);
	return value;
}

static void parse_option(int option, struct kpool_config *config)
{
	static struct kpool_bound bound = { KPOOL_KEY_MAX_SIZE, 1, 0 };

	switch (option) {
	case 'n':
		config->name = optarg;
		break;
	case 'i':
		nr_idle = parse_count(optarg);
		break;
	case 'e':
		every_ms = parse_count(optarg);
		break;
	case 'b':
		burst = parse_count(optarg);
		break;
	case 'r':
		run_ms = parse_count(optarg);
		break;
	case 'l':
		label = optarg;
		break;
	case 'm':
		bound.most = parse_count(optarg);
		config->bounds = &bound;
		config->nr_bounds = 1;
		break;
	case 'k':
		config->locked |= KPOOL_FIELD(CORE_SIZE) | KPOOL_FIELD(GROWTH);
		break;
	case 's':
		config->no_outside_stop = true;
		break;
	default:
		errx(2, "%s", usage);
	}
}

static void parse(int argc, char **argv, struct kpool_config *config)
{
	struct kpool_error why;
	int option;

	while ((option = getopt(argc, argv, "n:i:e:b:r:l:m:ks")) != -1)
		parse_option(option, config);
	for (int i = optind; i < argc; i++) {
		char *value = argv[i], *key = strsep(&value, "=");

		if (kpool_config_parse(config, key, value ?: "", &why) < 0)
			errx(2, "%s", why.text);
	}
}

static struct kpool *create(const struct kpool_config *config)
{
	struct kpool_error why;
	struct kpool *pool;

	if (kpool_create_explained(config, &pool, &why))
		errx(1, "%s", why.text);
	return pool;
}

int main(int argc, char **argv)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	struct kpool *pool, **idle;

	config.name = "busy";
	config.core_size = 2;
	config.max_size = 2;
	config.queue_capacity = 64;
	parse(argc, argv, &config);
	pool = create(&config);

	config.name = "idle";
	idle = calloc(nr_idle + 1, sizeof(struct kpool *));
	if (!idle)
		err(1, "cannot make %ld pools", nr_idle);
	for (long i = 0; i < nr_idle; i++)
		idle[i] = create(&config);
	puts(kpool_name(pool));
	fflush(stdout);

	for (int64_t next = now_ms(); pause_until(next); next += every_ms)
		for (long i = 0; i < burst; i++)
			submit(pool);

	kpool_shutdown_now(pool, NULL);
	kpool_destroy(pool);
	for (long i = 0; i < nr_idle; i++)
		kpool_destroy(idle[i]);
	free(idle);
	return 0;
}
