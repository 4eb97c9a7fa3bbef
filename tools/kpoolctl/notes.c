// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "notes.h"

static const char *directory(void)
{
	const char *chosen = getenv("KPOOL_SOCKET_DIR");

	if (chosen && *chosen)
		return chosen;
	/* Root stays out of /dev/shm, where another user could take the name first. */
	return geteuid() ? "/dev/shm" : "/run";
}

/* The directory may be open to all, so only a file of our own is believed. */
static json_t *load(const char *path)
{
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	json_t *json = NULL;
	struct stat status;
	FILE *stream;

	if (fd < 0)
		return NULL;
	stream = must(fdopen(fd, "r"));
	if (!fstat(fd, &status) && status.st_uid == geteuid())
		json = json_loadf(stream, 0, NULL);
	fclose(stream);
	return json;
}

void open_notes(const char *topic, struct notes *notes)
{
	notes->path = format("%s/kpoolctl-%s.%u", directory(), topic, geteuid());
	notes->saved = load(notes->path) ?: must(json_object());
}

void close_notes(struct notes *notes)
{
	json_decref(notes->saved);
	free(notes->path);
}

json_t *notes_on_pools(const struct notes *notes, const struct pool_names *pools)
{
	json_t *json = must(json_object());

	for (size_t i = 0; i < pools->count; i++) {
		json_t *note = json_object_get(notes->saved, pools->name[i]);

		if (note)
			json_put(json, pools->name[i], json_incref(note));
	}
	return json;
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

int save_notes(struct notes *notes, const json_t *json)
{
	if (json_equal(json, notes->saved))
		return 0;

	json_decref(notes->saved);
	notes->saved = must(json_deep_copy(json));
	if (json_object_size(json))
		return replace(notes->path, json);
	return unlink(notes->path) && errno != ENOENT ? -errno : 0;
}
