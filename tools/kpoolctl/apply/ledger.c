// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The ledger is a JSON file in memory-backed storage: like the pools, it ends with a reboot. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <openssl/sha.h>

#include "../json.h"
#include "ledger.h"

/*
 * Makes @path absolute and drops ".", ".." and spare slashes. Links are not
 * followed: a link that is turned to the next release is still the same file.
 */
static char *plain_path(const char *path)
{
	char *cwd = *path == '/' ? NULL : getcwd(NULL, 0);
	char *whole = format("%s/%s", cwd ?: "", path), *rest = whole, *name;
	char *plain = must(calloc(strlen(whole) + 2, 1));

	while ((name = strsep(&rest, "/"))) {
		if (!strcmp(name, ".."))
			*(strrchr(plain, '/') ?: plain) = '\0';
		else if (*name && strcmp(name, ".") != 0)
			stpcpy(stpcpy(strchr(plain, '\0'), "/"), name);
	}
	free(whole);
	free(cwd);
	return plain;
}

static char *ledger_path(const char *configuration)
{
	const char *directory = getenv("KPOOL_SOCKET_DIR");
	unsigned long long digest[SHA256_DIGEST_LENGTH / sizeof(long long)];
	char *plain = plain_path(configuration);

	/* Root stays out of /dev/shm, where another user could take the name first. */
	if (!directory || !*directory)
		directory = geteuid() ? "/dev/shm" : "/run";
	SHA256((unsigned char *)plain, strlen(plain), (unsigned char *)digest);
	free(plain);
	return format("%s/kpoolctl-applied.%u.%016llx", directory, geteuid(), digest[0]);
}

/* The directory may be open to all, so only a file of our own is believed. */
static json_t *load(const char *path)
{
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	json_t *json = NULL;
	struct stat status;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status) && status.st_uid == geteuid()) {
		char *text = must(malloc(status.st_size + 1));

		if (read(fd, text, status.st_size) == status.st_size)
			json = json_loadb(text, status.st_size, 0, NULL);
		free(text);
	}
	close(fd);
	return json;
}

void open_ledger(const char *path, const struct pool_names *pools, struct ledger *ledger)
{
	ledger->path = ledger_path(path);
	ledger->saved = load(ledger->path) ?: must(json_object());
	ledger->pools = must(json_object());
	for (size_t i = 0; i < pools->count; i++) {
		json_t *keys = json_object_get(ledger->saved, pools->name[i]);

		if (keys)
			json_put(ledger->pools, pools->name[i], json_incref(keys));
	}
}

void close_ledger(struct ledger *ledger)
{
	json_decref(ledger->pools);
	json_decref(ledger->saved);
	free(ledger->path);
}

uint64_t ledger_get(const struct ledger *ledger, const char *pool)
{
	json_t *keys = json_object_get(ledger->pools, pool), *name;
	uint64_t fields = 0;
	size_t i;

	json_array_foreach(keys, i, name) for (enum kpool_key key = 0; key < KPOOL_NR_KEYS;
					       key++) if (!strcmp(json_string_value(name) ?: "",
								  kpool_key_name(key)))
		fields |= 1ULL << key;
	return fields;
}

void ledger_set(struct ledger *ledger, const char *pool, uint64_t fields)
{
	json_t *keys;

	if (!fields) {
		json_object_del(ledger->pools, pool);
		return;
	}
	keys = must(json_array());
	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++)
		if (fields & 1ULL << key)
			json_append(keys, json_string(kpool_key_name(key)));
	json_put(ledger->pools, pool, keys);
}

static int replace(const char *path, const json_t *json)
{
	char *text = must(json_dumps(json, JSON_COMPACT)), *draft = format("%s.XXXXXX", path);
	int fd = mkostemp(draft, O_CLOEXEC), err = fd < 0 ? -errno : 0;

	if (!err) {
		if (dprintf(fd, "%s\n", text) < 0 || rename(draft, path)) {
			err = -errno;
			unlink(draft);
		}
		close(fd);
	}
	free(draft);
	free(text);
	return err;
}

bool save_ledger(struct ledger *ledger)
{
	int err;

	if (json_equal(ledger->pools, ledger->saved))
		return true;
	if (json_object_size(ledger->pools))
		err = replace(ledger->path, ledger->pools);
	else
		err = unlink(ledger->path) && errno != ENOENT ? -errno : 0;
	if (err)
		say("cannot write '%s': %s; removing a line will not give its setting back",
		    ledger->path, strerror(-err));
	json_decref(ledger->saved);
	ledger->saved = must(json_copy(ledger->pools));
	return !err;
}
