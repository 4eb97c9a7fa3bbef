// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * apply --watch. It looks twice a second, because inotify tells nothing of sysfs,
 * of a file on a network, or of a link that changes further up the path.
 */
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "retune.h"

#define TICK_NS 500000000

struct follower {
	struct config_file file; /* the last good one */
	char *tried; /* the version that was read last, good or not; NULL to read it again */
	char *seen; /* the version that was there a tick ago */
	bool waiting; /* for a writer, and has said so */
	struct pool_names pools; /* as of that tick */
	enum progress *progress; /* of each of them, with that file */
};

/* Several files may be replaced in a row, and an editor may move one away for a moment. */
static bool has_new_version(struct follower *follower)
{
	char *now = source_version(follower->file.path);
	bool at_rest = !strcmp(now, follower->seen);

	free(follower->seen);
	follower->seen = now;
	return at_rest && (!follower->tried || strcmp(now, follower->tried) != 0);
}

/* Returns false for a mistake in the file. If it is good, every pool is due to get it. */
static bool load(struct follower *follower)
{
	const char *path = follower->file.path;
	struct config_file file;
	struct source source;
	bool good, said = follower->waiting;

	follower->waiting = !read_source(path, &source);
	if (follower->waiting) {
		if (!said)
			say("note: '%s' is still being written; waiting for the end", path);
		return true;
	}

	free(follower->tried);
	follower->tried = must(strdup(follower->seen));
	good = parse_config_file(path, &source, &file);
	free_source(&source);
	if (!good)
		return false;

	note_odd_sections(&file, &follower->pools, false);
	free_config_file(&follower->file);
	follower->file = file;
	for (size_t i = 0; i < follower->pools.count; i++)
		follower->progress[i] = UNTRIED;
	return true;
}

/* Both lists are sorted, so one pass finds the pools that were there before. */
static bool refresh_pools(struct follower *follower)
{
	struct pool_names *known = &follower->pools, pools;
	enum progress *progress;
	size_t old = 0;

	if (!match_pools("*", &pools))
		return false;

	progress = must(calloc(pools.count + 1, sizeof(*progress)));
	for (size_t i = 0; i < pools.count; i++) {
		while (old < known->count && strverscmp(known->name[old], pools.name[i]) < 0)
			old++;
		if (old < known->count && !strcmp(known->name[old], pools.name[i]))
			progress[i] = follower->progress[old];
	}
	free_pool_names(known);
	free(follower->progress);
	follower->pools = pools;
	follower->progress = progress;
	return true;
}

static bool has_work(const struct follower *follower)
{
	for (size_t i = 0; i < follower->pools.count; i++)
		if (follower->progress[i] <= SILENT)
			return true;
	return false;
}

/* Returns false if the first reading fails, since there are no good settings to go on with. */
static bool tick(struct follower *follower)
{
	bool has_settings = follower->file.parts;

	if (!refresh_pools(follower))
		return has_settings;
	if (has_new_version(follower) && !load(follower)) {
		if (!has_settings)
			return false;
		say("the last good settings stay");
	}
	if (follower->file.parts && has_work(follower))
		retune_pools(&follower->file, &follower->pools, follower->progress, false);
	return true;
}

int follow_file(const char *path)
{
	static const struct timespec pause = { .tv_nsec = TICK_NS };
	struct follower follower = { .file.path = path };
	struct stat status;
	sigset_t signals;
	int signal = 0;

	if (!stat(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
		say("cannot watch '%s': it is not a regular file or a directory", path);
		return EXIT_FAILURE;
	}

	/* A signal waits for the round to end, so that no file is left half applied. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	follower.seen = source_version(path);
	while (signal != SIGINT && signal != SIGTERM && tick(&follower)) {
		signal = sigtimedwait(&signals, NULL, &pause);
		if (signal == SIGHUP) {
			free(follower.tried);
			follower.tried = NULL;
		}
	}

	free_config_file(&follower.file);
	free_pool_names(&follower.pools);
	free(follower.progress);
	free(follower.tried);
	free(follower.seen);
	return signal == SIGINT || signal == SIGTERM ? EXIT_SUCCESS : EXIT_FAILURE;
}
