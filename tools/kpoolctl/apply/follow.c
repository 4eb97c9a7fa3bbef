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
	struct stat tried; /* the version that was read last, good or not */
	struct stat seen; /* the one that was there a tick ago */
	struct pool_names pools; /* as of then */
	enum progress *progress; /* of each of them, with that file */
};

/* A missing file is a version too, and all zeroes. */
static struct stat version_of(const char *path)
{
	struct stat status;

	return stat(path, &status) ? (struct stat){} : status;
}

static bool same_version(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* A file that is being written may make sense and yet be cut short, so it has to be at rest. */
static bool has_new_version(struct follower *follower)
{
	struct stat before = follower->seen;

	follower->seen = version_of(follower->file.path);
	return same_version(&before, &follower->seen) &&
	       !same_version(&follower->tried, &follower->seen);
}

/* If the file is good, every pool gets it. */
static bool load(struct follower *follower)
{
	enum progress *progress = must(calloc(follower->pools.count + 1, sizeof(*progress)));
	struct config_file file;

	follower->tried = follower->seen;
	if (!read_config_file(follower->file.path, &file) ||
	    !retune_pools(&file, &follower->pools, progress, RETUNE_STRICT)) {
		free_config_file(&file);
		free(progress);
		return false;
	}
	free_config_file(&follower->file);
	free(follower->progress);
	follower->file = file;
	follower->progress = progress;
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

static void tick(struct follower *follower)
{
	if (!refresh_pools(follower))
		return;
	if (has_new_version(follower)) {
		if (load(follower))
			return;
		say("the last good settings stay");
	}
	retune_pools(&follower->file, &follower->pools, follower->progress, 0);
}

static bool begin(struct follower *follower)
{
	follower->seen = version_of(follower->file.path);
	if (follower->seen.st_mode && !S_ISREG(follower->seen.st_mode)) {
		say("cannot watch '%s': it is not a regular file", follower->file.path);
		return false;
	}
	return refresh_pools(follower) && load(follower);
}

int follow_file(const char *path)
{
	static const struct timespec pause = { .tv_nsec = TICK_NS };
	struct follower follower = { .file.path = path };
	sigset_t stops;
	bool begun;

	/* A stop waits for the round to end, so that no file is left half applied. */
	sigemptyset(&stops);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	sigprocmask(SIG_BLOCK, &stops, NULL);
	begun = begin(&follower);
	while (begun && sigtimedwait(&stops, NULL, &pause) < 0)
		tick(&follower);

	free_config_file(&follower.file);
	free_pool_names(&follower.pools);
	free(follower.progress);
	return begun ? EXIT_SUCCESS : EXIT_FAILURE;
}
