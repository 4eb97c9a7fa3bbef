// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../clock.h"
#include "feed.h"
#include "signals.h"
#include "walk.h"

/* The longest that a finished line, the progress, a signal or a shutdown goes unattended. */
#define TICK_NS (100 * NSEC_PER_MSEC)

static bool aborted(const struct feed *feed)
{
	return signal_caught() || feed->results.write_error;
}

static bool stopped(const struct feed *feed)
{
	return aborted(feed) || feed->jobs.refusal;
}

static void turn(struct feed *feed)
{
	feed->fresh = 0;
	jobs_advance(&feed->jobs);
	report_growth(&feed->report, feed->jobs.pool);
	results_print(&feed->results);
	if (kpool_now() < feed->next_tick)
		return;

	results_flush(&feed->results);
	jobs_check_pool(&feed->jobs);
	report_progress(&feed->report, &feed->jobs, &feed->results);
	feed->next_tick = kpool_now() + TICK_NS;
}

static bool has_room(const struct feed *feed, unsigned int max_busy)
{
	return jobs_busy(&feed->jobs) <= max_busy && !results_full(&feed->results);
}

/* Waits until at most @max_busy files are open. Returns false if the run has to stop first. */
static bool make_room(struct feed *feed, unsigned int max_busy)
{
	if (feed->fresh >= JOBS_BATCH || !has_room(feed, max_busy) ||
	    kpool_now() >= feed->next_tick)
		turn(feed);
	while (!has_room(feed, max_busy) && !stopped(feed)) {
		jobs_wait(&feed->jobs, feed->next_tick);
		turn(feed);
	}
	return !stopped(feed);
}

static int open_file(void *data, int dir_fd, const char *name, int flags)
{
	struct feed *feed = data;
	unsigned int busy = feed->jobs.limit;

	/* Opening a fifo would wait for a writer; its fallback can do that, and be interrupted. */
	flags |= O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
	while (make_room(feed, busy - 1)) {
		int fd = openat(dir_fd, name, flags);

		if (fd >= 0)
			return fd;
		if (errno == EWOULDBLOCK && (flags & O_NONBLOCK))
			flags &= ~O_NONBLOCK; /* someone has a lease to give up */
		else if ((errno == EMFILE || errno == ENFILE) && jobs_busy(&feed->jobs))
			busy = jobs_busy(&feed->jobs);
		else
			return -errno;
	}
	return -ECANCELED;
}

static bool add(struct feed *feed, const char *path, int fd_or_error, bool stream)
{
	struct result *result;
	struct stat st;

	if (stopped(feed)) {
		if (fd_or_error >= 0)
			close(fd_or_error);
		return false;
	}

	result = results_add(&feed->results, path);
	feed->fresh++;
	if (fd_or_error < 0) {
		result->error = fd_or_error;
		result->ready = true;
		return true;
	}
	if ((feed->report.verbose || feed->report.progress) && !fstat(fd_or_error, &st))
		result->size = st.st_size;
	jobs_add(&feed->jobs, result, fd_or_error, stream);
	return true;
}

static bool add_file(void *data, const char *path, int fd_or_error)
{
	return add(data, path, fd_or_error, false);
}

/* Later arguments wait for its end: they may name the same stream, or what its writer writes. */
static bool add_stream(struct feed *feed, const char *path, int fd)
{
	return add(feed, path, fd, true) && make_room(feed, 0);
}

static bool add_standard_input(struct feed *feed)
{
	int fd;

	if (!make_room(feed, 0))
		return false;
	fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	return add_stream(feed, "-", fd < 0 ? -errno : fd);
}

static bool add_argument(struct feed *feed, const char *path)
{
	struct visitor visitor = { open_file, add_file, feed, feed->max_open_dirs };
	struct stat st;
	int fd;

	if (!strcmp(path, "-"))
		return add_standard_input(feed);
	fd = open_file(feed, AT_FDCWD, path, 0);
	if (fd < 0 || fstat(fd, &st) || S_ISREG(st.st_mode))
		return add_file(feed, path, fd);
	if (S_ISDIR(st.st_mode))
		return walk_tree(&visitor, path, fd);
	return add_stream(feed, path, fd);
}

bool feed_paths(struct feed *feed, char *const *paths)
{
	while (*paths && add_argument(feed, *paths))
		paths++;
	make_room(feed, 0);

	/* A pool that was shut down gently still finishes what it has accepted. */
	while (feed->jobs.in_pool && !aborted(feed)) {
		jobs_wait(&feed->jobs, feed->next_tick);
		turn(feed);
	}
	results_print(&feed->results);
	results_flush(&feed->results);
	return !*paths && !feed->results.first && !aborted(feed);
}
