// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <string.h>
#include <unistd.h>

#include <openssl/sha.h>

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

void open_ledger(const char *path, const struct pool_names *pools, struct ledger *ledger)
{
	unsigned long long digest[SHA256_DIGEST_LENGTH / sizeof(long long)];
	char *plain = plain_path(path), *topic;

	SHA256((unsigned char *)plain, strlen(plain), (unsigned char *)digest);
	topic = format("applied-%016llx", digest[0]);
	open_notes(topic, &ledger->notes);
	free(topic);
	free(plain);
	ledger->pools = notes_on_pools(&ledger->notes, pools);
}

void close_ledger(struct ledger *ledger)
{
	json_decref(ledger->pools);
	close_notes(&ledger->notes);
}

uint64_t ledger_get(const struct ledger *ledger, const char *pool)
{
	json_t *keys = json_object_get(ledger->pools, pool);
	uint64_t fields = 0;

	for (size_t i = 0; i < json_array_size(keys); i++) {
		const char *name = json_string_value(json_array_get(keys, i));

		for (enum kpool_key key = 0; name && key < KPOOL_NR_KEYS; key++)
			if (!strcmp(name, kpool_key_name(key)))
				fields |= 1ULL << key;
	}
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

bool save_ledger(struct ledger *ledger)
{
	int err = save_notes(&ledger->notes, ledger->pools);

	if (err)
		say("cannot write '%s': %s; removing a line will not give its setting back",
		    ledger->notes.path, strerror(-err));
	return !err;
}
