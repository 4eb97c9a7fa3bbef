// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* From what an operator typed to the pools that it means, on both engines. */
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "pools.h"

static int add_name(const char *name, void *data)
{
	struct pool_names *names = data;

	GROW(names->name, names->count + 1);
	names->name[names->count++] = must(strdup(name));
	return 0;
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

static bool discover(struct pool_names *all)
{
	int err;

	*all = (struct pool_names){};
	err = kpool_list(add_name, all);
	if (err) {
		say("cannot read /sys/class/kpool or the sockets' directory, $KPOOL_SOCKET_DIR: %s",
		    strerror(-err));
		free_pool_names(all);
		return false;
	}
	if (all->count)
		qsort(all->name, all->count, sizeof(*all->name), compare_names);
	return true;
}

void free_pool_names(struct pool_names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->name[i]);
	free(names->name);
	*names = (struct pool_names){};
}

bool is_glob(const char *pattern)
{
	return strpbrk(pattern, "*?[");
}

static bool is_named(const char *name, const char *pattern)
{
	return !strcmp(name, pattern);
}

bool name_matches(const char *name, const char *glob, int flags)
{
	char bare[KPOOL_NAME_SIZE];

	snprintf(bare, sizeof(bare), "%.*s", (int)strcspn(name, "@"), name);
	/* Against the ID as well, "*db" would match pools by chance. */
	return !fnmatch(glob, strchr(glob, '@') ? name : bare, flags);
}

static bool matches(const char *name, const char *pattern)
{
	return name_matches(name, pattern, 0);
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

struct pool_names select_pools(const struct pool_names *all, const char *pattern)
{
	struct pool_names found = {};

	for (size_t i = 0; i < all->count; i++)
		add_name(all->name[i], &found);
	keep_matches(&found, pattern);
	return found;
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

bool match_pools(const char *pattern, struct pool_names *found)
{
	if (!discover(found))
		return false;
	keep_matches(found, pattern);
	return true;
}

static bool find(const char *pattern, bool many, struct pool_names *found)
{
	if (!match_pools(pattern, found))
		return false;
	if (found->count == 1 || (found->count && many))
		return true;

	if (found->count)
		say_ambiguous(pattern, found);
	else if (access("/sys/class/kpool", F_OK))
		say("no pool matches '%s', and the kpool module is not loaded", pattern);
	else
		say("no pool matches '%s'; 'kpoolctl list' shows them all", pattern);
	free_pool_names(found);
	return false;
}

bool find_pools(const char *pattern, struct pool_names *found)
{
	return find(pattern, is_glob(pattern), found);
}

bool find_namesakes(const char *pattern, struct pool_names *found)
{
	return find(pattern, true, found);
}

bool find_only_pool(const char *pattern, struct pool_names *found)
{
	return find(pattern, false, found);
}

/* The module's pools give -ENOENT too where sysfs is there and the device is not. */
bool is_gone(const char *name, int err)
{
	char path[sizeof("/sys/class/kpool/") + KPOOL_NAME_SIZE];

	snprintf(path, sizeof(path), "/sys/class/kpool/%s", name);
	return err == -ECONNRESET ||
	       (err == -ENOENT && (access(path, F_OK) || !access("/dev/kpool", F_OK)));
}

bool is_forbidden(int err)
{
	return err == -EPERM || err == -EACCES;
}

bool has_setting(const struct kpool_info *info, enum kpool_key key)
{
	return info->intended.fields & 1ULL << key;
}

int check_fields(const struct kpool_info *info, uint64_t fields, struct kpool_error *why)
{
	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++) {
		if (fields & 1ULL << key && !has_setting(info, key)) {
			snprintf(why->text, sizeof(why->text),
				 "its version of kpool is too old to have %s", kpool_key_name(key));
			return -EINVAL;
		}
	}
	return 0;
}

const char *explain_error(const char *name, int err)
{
	if (is_gone(name, err))
		return "it has gone";

	switch (err) {
	case -EPERM:
		return "it belongs to another user; run this as root";
	case -EACCES:
		return "no access to /dev/kpool; join the group 'kpool'";
	case -ENOENT:
		return "/dev/kpool is missing";
	case -EHOSTDOWN:
		return "its program is not answering; it is stopped or hung";
	default:
		return strerror(-err);
	}
}

void say_cannot_open(const char *name, int err)
{
	say("cannot open '%s': %s", name, explain_error(name, err));
}

static struct kpool *open_pool(const char *name)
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

	if (!find_only_pool(pattern, &found))
		return NULL;
	pool = open_pool(found.name[0]);
	free_pool_names(&found);
	return pool;
}
