// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Sorting needs every name, and a directory can hold more than should be kept in memory. Such a
 * directory is read several times: each pass keeps the smallest names that are still to come.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../kpoolctl.h"
#include "listing.h"

/* With malloc's header and rounding, the pointer, and qsort's copy of the pointer. */
static size_t cost(const char *name)
{
	return strlen(name) + 36;
}

static int compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void sort(struct listing *listing)
{
	if (listing->count)
		qsort(listing->names, listing->count, sizeof(*listing->names), compare);
}

/* Takes the last name out of the array and puts it in @bound. */
static void pop(struct listing *listing, char **bound)
{
	free(*bound);
	*bound = listing->names[--listing->count];
	listing->used -= cost(*bound);
}

static void lower_ceiling(struct listing *listing)
{
	sort(listing);
	while (listing->count > 1 && listing->used > listing->budget / 4 * 3)
		pop(listing, &listing->ceiling);
}

static void add(struct listing *listing, const char *name)
{
	if ((listing->floor && strcmp(name, listing->floor) <= 0) ||
	    (listing->ceiling && strcmp(name, listing->ceiling) >= 0))
		return;

	if (listing->count == listing->capacity) {
		listing->capacity = 2 * listing->capacity + 16;
		GROW(listing->names, listing->capacity);
	}
	listing->names[listing->count++] = must(strdup(name));
	listing->used += cost(name);
	if (listing->used > listing->budget)
		lower_ceiling(listing);
}

static int type_of(int dir_fd, const struct dirent64 *entry)
{
	struct stat st;

	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type;
	/* Opening it will fail in the same way, and that is reported in its place. */
	if (fstatat(dir_fd, entry->d_name, &st, AT_SYMLINK_NOFOLLOW))
		return DT_REG;
	return IFTODT(st.st_mode);
}

static void consider(struct listing *listing, int dir_fd, const struct dirent64 *entry)
{
	const char *name = entry->d_name;
	int type = type_of(dir_fd, entry);
	char slashed[PATH_MAX + 1];

	if (type == DT_REG) {
		add(listing, name);
	} else if (type == DT_DIR && strcmp(name, ".") != 0 && strcmp(name, "..") != 0) {
		snprintf(slashed, sizeof(slashed), "%s/", name);
		add(listing, slashed);
	}
}

static int read_pass(struct listing *listing, int dir_fd)
{
	_Alignas(struct dirent64) char buffer[32 * 1024];
	const struct dirent64 *entry;
	ssize_t size;

	while ((size = getdents64(dir_fd, buffer, sizeof(buffer))) > 0) {
		for (ssize_t at = 0; at < size; at += entry->d_reclen) {
			entry = (const void *)(buffer + at);
			consider(listing, dir_fd, entry);
		}
	}
	if (size < 0)
		return -errno;
	sort(listing);
	return 0;
}

static void drop_names(struct listing *listing)
{
	while (listing->count)
		free(listing->names[--listing->count]);
	listing->used = 0;
	listing->next = 0;
}

static int next_pass(struct listing *listing, int dir_fd)
{
	pop(listing, &listing->floor);
	drop_names(listing);
	free(listing->ceiling);
	listing->ceiling = NULL;
	return lseek(dir_fd, 0, SEEK_SET) < 0 ? -errno : read_pass(listing, dir_fd);
}

int listing_next(struct listing *listing, int dir_fd, const char **name)
{
	int err = 0;

	if (!listing->started)
		err = read_pass(listing, dir_fd);
	else if (listing->next == listing->count && listing->ceiling)
		err = next_pass(listing, dir_fd);
	listing->started = true;

	if (err || listing->next == listing->count)
		return err;
	*name = listing->names[listing->next++];
	return 1;
}

void listing_free(struct listing *listing)
{
	drop_names(listing);
	free(listing->names);
	free(listing->floor);
	free(listing->ceiling);
}
