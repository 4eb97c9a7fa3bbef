// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The pools are the entries of the module's class in sysfs. */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "pools.h"

#define CLASS_DIR "/sys/class/kpool"
#define NO_MODULE "the kpool module is not loaded; as root, run 'modprobe kpool'"

static int is_pool(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && entry->d_type != DT_REG;
}

static bool discover(struct pool_names *all)
{
	struct dirent **entries;
	int count = scandir(CLASS_DIR, &entries, is_pool, versionsort);

	if (count < 0) {
		if (errno == ENOENT)
			say("no pool is visible: " NO_MODULE);
		else
			say("cannot read " CLASS_DIR ": %s", strerror(errno));
		return false;
	}
	all->count = count;
	all->name = must(calloc(count + 1, sizeof(*all->name)));
	for (int i = 0; i < count; i++) {
		all->name[i] = must(strdup(entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	return true;
}

void free_pool_names(struct pool_names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->name[i]);
	free(names->name);
}

bool is_glob(const char *pattern)
{
	return strpbrk(pattern, "*?[");
}

static bool is_named(const char *name, const char *pattern)
{
	return !strcmp(name, pattern);
}

static bool matches(const char *name, const char *pattern)
{
	char bare[KPOOL_NAME_SIZE];

	snprintf(bare, sizeof(bare), "%.*s", (int)strcspn(name, "@"), name);
	return !fnmatch(pattern, name, 0) || !fnmatch(pattern, bare, 0);
}

static void keep_matches(struct pool_names *names, const char *pattern)
{
	bool (*wanted)(const char *name, const char *pattern) = matches;
	size_t kept = 0;

	/* Or any user could make "system" ambiguous by creating a system@ID. */
	for (size_t i = 0; i < names->count; i++)
		if (is_named(names->name[i], pattern))
			wanted = is_named;

	for (size_t i = 0; i < names->count; i++) {
		if (wanted(names->name[i], pattern))
			names->name[kept++] = names->name[i];
		else
			free(names->name[i]);
	}
	names->count = kept;
}

static void say_ambiguous(const char *pattern, const struct pool_names *names)
{
	size_t size;
	char *list;
	FILE *text = must(open_memstream(&list, &size));

	for (size_t i = 0; i < names->count; i++)
		fprintf(text, "%s%s", i ? ", " : "", names->name[i]);
	fclose(text);
	say("'%s' matches %zu pools; name one of %s", pattern, names->count, (char *)must(list));
	free(list);
}

static bool find(const char *pattern, bool many, struct pool_names *found)
{
	if (!discover(found))
		return false;
	keep_matches(found, pattern);
	if (found->count == 1 || (found->count && many))
		return true;

	if (found->count)
		say_ambiguous(pattern, found);
	else
		say("no pool matches '%s'; 'kpoolctl list' shows them all", pattern);
	free_pool_names(found);
	return false;
}

bool find_pools(const char *pattern, struct pool_names *found)
{
	return find(pattern, is_glob(pattern), found);
}

void say_cannot_open(const char *name, int err)
{
	if (err == -EPERM)
		say("cannot open '%s': it belongs to another user; run this as root", name);
	else if (err == -EACCES)
		say("cannot open '%s': no access to /dev/kpool; join the group 'kpool'", name);
	else if (err == -ENOENT)
		say("cannot open '%s': it has gone, or /dev/kpool is missing", name);
	else
		say("cannot open '%s': %s", name, strerror(-err));
}

struct kpool *open_pool(const char *name)
{
	struct kpool *pool;
	int err = kpool_open(name, &pool);

	if (!err)
		return pool;
	say_cannot_open(name, err);
	return NULL;
}

struct kpool *open_only_pool(const char *pattern)
{
	struct pool_names found;
	struct kpool *pool;

	if (!find(pattern, false, &found))
		return NULL;
	pool = open_pool(found.name[0]);
	free_pool_names(&found);
	return pool;
}
