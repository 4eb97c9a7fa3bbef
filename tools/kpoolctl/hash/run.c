// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Sets up the pools and the limits of a run, and ends it. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../pools.h"
#include "feed.h"
#include "run.h"
#include "signals.h"

/* Enough for a backlog behind any likely number of workers, and within the usual 1,024. */
#define MAX_OPEN_FILES 480
#define MAX_OPEN_DIRS 16

/* Half of the descriptors are left to the walk, the libraries and whatever we inherited. */
static void set_limits(struct feed *feed)
{
	struct rlimit files = { .rlim_cur = RLIM_INFINITY };

	getrlimit(RLIMIT_NOFILE, &files);
	feed->jobs.limit = MAX(1, MIN(files.rlim_cur / 2, MAX_OPEN_FILES));
	feed->max_open_dirs = MAX(2, MIN(files.rlim_cur / 8, MAX_OPEN_DIRS));
}

/* Once there are threads, each doubling of the table waits for an RCU grace period. */
static void grow_descriptor_table(const struct feed *feed)
{
	int fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, feed->jobs.limit + feed->max_open_dirs);

	if (fd >= 0)
		close(fd);
}

static struct kpool *create_pool(const struct kpool_config *config)
{
	struct kpool_error why = {};
	struct kpool *pool;
	int err = kpool_create_explained(config, &pool, &why);

	if (!err)
		return pool;
	say("cannot create a pool: %s", why.text[0] ? why.text : strerror(-err));
	return NULL;
}

static struct kpool *get_pool(const struct hash_options *options)
{
	struct kpool_config config = options->config;

	if (options->pool)
		return open_only_pool(options->pool);
	config.name = "hash";
	config.workers = KPOOL_WORKERS_KTHREAD;
	config.locked = 0; /* jobs.c copes with every rejection policy */
	config.hooks = options->verbose ? &narrating_hooks : NULL;
	return create_pool(&config);
}

/* It has no name, so no operator can make it refuse a task. */
static struct kpool *create_fallbacks(const struct hash_options *options)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;

	config.engine = KPOOL_ENGINE_EMBEDDED;
	config.core_size = options->config.core_size;
	config.max_size = options->config.max_size;
	config.growth = KPOOL_GROW_EAGER;
	config.queue_capacity = KPOOL_UNBOUNDED;
	return create_pool(&config);
}

static bool open_pools(struct jobs *jobs, const struct hash_options *options)
{
	jobs->pool = get_pool(options);
	if (!jobs->pool)
		return false;
	jobs->fallbacks = create_fallbacks(options);
	if (!jobs->fallbacks)
		kpool_destroy(jobs->pool);
	return jobs->fallbacks;
}

static void close_pools(struct feed *feed, bool borrowed)
{
	struct jobs *jobs = &feed->jobs;

	if (!borrowed && jobs->in_pool)
		kpool_shutdown_now(jobs->pool, NULL);
	jobs_cancel(jobs);
	if (!borrowed) {
		kpool_shutdown(jobs->pool);
		kpool_await_termination(jobs->pool, KPOOL_FOREVER);
	}
	kpool_wait_idle(jobs->fallbacks, KPOOL_FOREVER);

	report_last_counts(&feed->report, jobs);
	kpool_destroy(jobs->fallbacks);
	kpool_destroy(jobs->pool);
}

static void say_why_unfinished(const struct feed *feed)
{
	const char *name = feed->report.name;
	int refusal = feed->jobs.refusal;

	if (signal_caught())
		return;
	if (feed->results.write_error)
		say("cannot write to the standard output: %s",
		    strerror(-feed->results.write_error));
	else if (refusal == -ESHUTDOWN)
		say("pool '%s' was shut down from outside; the output ends after %" PRIu64 " files",
		    name, feed->results.files);
	else if (refusal == -EPERM)
		say("pool '%s' takes no work from us; only root may submit, and only to 'system'",
		    name);
	else
		say("pool '%s' refuses to hash: %s", name, strerror(-refusal));
}

static int run(struct feed *feed, const struct hash_options *options, char *const *paths)
{
	bool finished;

	catch_signals();
	report_start(&feed->report, feed->jobs.pool, options->verbose);
	finished = feed_paths(feed, paths);
	hide_status();
	close_pools(feed, options->pool);
	report_summary(&feed->report, &feed->results);
	if (!finished)
		say_why_unfinished(feed);
	return finished && !feed->results.unreadable ? EXIT_SUCCESS : EXIT_FAILURE;
}

int hash_paths(const struct hash_options *options, char *const *paths)
{
	struct feed feed = { .jobs.algorithm = options->algorithm };
	int status = EXIT_FAILURE;

	set_limits(&feed);
	grow_descriptor_table(&feed);
	jobs_init(&feed.jobs);
	results_init(&feed.results, options->algorithm);

	if (open_pools(&feed.jobs, options))
		status = run(&feed, options, paths);

	jobs_free(&feed.jobs);
	results_free(&feed.results);
	die_of_caught_signal();
	return status;
}
