// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * No path is ever given to the kernel and nothing recurses, so a tree may be of any depth. Only
 * the innermost directories stay open; the way back to the others is "..".
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../kpoolctl.h"
#include "listing.h"
#include "walk.h"

/* A directory's names get half of what the directories around it have left of this. */
#define NAMES_BUDGET (16 << 20)
#define MIN_NAMES_BUDGET (256 << 10)

struct level {
	struct level *parent;
	int fd; /* or -1 while closed */
	dev_t device;
	ino_t inode;
	size_t path_length;
	size_t outer_bytes; /* in the listings of all its parents */
	struct listing listing;
};

struct walk {
	const struct visitor *visitor;
	struct level *level;
	char *path;
	size_t path_capacity;
	bool ended;
};

static int open_in(struct walk *walk, const struct level *level, const char *name, int flags)
{
	return walk->visitor->open(walk->visitor->data, level->fd, name, flags | O_NOFOLLOW);
}

static void visit(struct walk *walk, int fd_or_error)
{
	if (!walk->visitor->visit(walk->visitor->data, walk->path, fd_or_error))
		walk->ended = true;
}

static void fail_level(struct walk *walk, int err)
{
	walk->path[walk->level->path_length] = '\0';
	visit(walk, err);
}

/* Makes the path that of an entry of the current directory. Returns the name within it. */
static char *extend_path(struct walk *walk, const char *name)
{
	size_t length = walk->level->path_length, needed = length + strlen(name) + 2;

	if (needed > walk->path_capacity) {
		walk->path_capacity = 2 * needed;
		walk->path = must(realloc(walk->path, walk->path_capacity));
	}
	if (walk->path[length - 1] != '/')
		walk->path[length++] = '/';
	return memcpy(walk->path + length, name, strlen(name) + 1);
}

static bool is_level(const struct level *level, const struct stat *st)
{
	return level->device == st->st_dev && level->inode == st->st_ino;
}

static int identify(const struct walk *walk, int fd, struct stat *st)
{
	if (fstat(fd, st))
		return -errno;
	for (const struct level *outer = walk->level; outer; outer = outer->parent)
		if (is_level(outer, st))
			return -ELOOP;
	return 0;
}

static size_t names_budget(size_t outer_bytes)
{
	if (outer_bytes > NAMES_BUDGET - 2 * MIN_NAMES_BUDGET)
		return MIN_NAMES_BUDGET;
	return (NAMES_BUDGET - outer_bytes) / 2;
}

/* The parent always stays: ".." cannot be opened from a directory that is not searchable. */
static void close_outermost(struct walk *walk)
{
	struct level *level = walk->level;

	for (unsigned int i = 0; level && i < walk->visitor->max_open_dirs; i++)
		level = level->parent;
	if (level && level->fd >= 0) {
		close(level->fd);
		level->fd = -1;
	}
}

static void enter(struct walk *walk, int fd)
{
	struct level *level, *parent = walk->level;
	struct stat st;
	int err = identify(walk, fd, &st);

	if (err) {
		close(fd);
		visit(walk, err);
		return;
	}
	level = must(malloc(sizeof(*level)));
	*level = (struct level){
		.parent = parent,
		.fd = fd,
		.device = st.st_dev,
		.inode = st.st_ino,
		.path_length = strlen(walk->path),
		.outer_bytes = parent ? parent->outer_bytes + parent->listing.used : 0,
	};
	level->listing.budget = names_budget(level->outer_bytes);
	walk->level = level;
	close_outermost(walk);
}

static int reopen_parent(struct walk *walk, const struct level *level)
{
	struct stat st;
	int fd;

	if (level->fd < 0)
		return -ESTALE;
	fd = open_in(walk, level, "..", O_DIRECTORY);
	if (fd < 0)
		return fd;
	/* If the directory has been moved, ".." leads out of the tree. */
	if (fstat(fd, &st) || !is_level(level->parent, &st)) {
		close(fd);
		return -ESTALE;
	}
	level->parent->fd = fd;
	return 0;
}

static void leave(struct walk *walk)
{
	struct level *level = walk->level;
	int err = 0;

	if (level->parent && level->parent->fd < 0 && !walk->ended)
		err = reopen_parent(walk, level);
	walk->level = level->parent;
	if (err)
		fail_level(walk, err);

	if (level->fd >= 0)
		close(level->fd);
	listing_free(&level->listing);
	free(level);
}

static void take_entry(struct walk *walk, const char *entry)
{
	char *name = extend_path(walk, entry), *slash = strchr(name, '/');
	int fd;

	if (slash)
		*slash = '\0';
	fd = open_in(walk, walk->level, name, slash ? O_DIRECTORY : 0);
	if (slash && fd >= 0)
		enter(walk, fd);
	else
		visit(walk, fd);
}

bool walk_tree(const struct visitor *visitor, const char *path, int dir_fd)
{
	struct walk walk = { .visitor = visitor, .path = must(strdup(path)) };

	enter(&walk, dir_fd);
	while (walk.level) {
		const char *name;
		int ret = 0;

		if (!walk.ended && walk.level->fd >= 0)
			ret = listing_next(&walk.level->listing, walk.level->fd, &name);
		if (ret < 0)
			fail_level(&walk, ret);
		if (ret > 0)
			take_entry(&walk, name);
		else
			leave(&walk);
	}
	free(walk.path);
	return !walk.ended;
}
