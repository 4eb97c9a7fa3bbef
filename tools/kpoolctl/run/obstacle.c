// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Looks at a program's file for what would keep a preloaded library from working. */
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "../../../ulib/preload/image.h"
#include "../kpoolctl.h"
#include "obstacle.h"

/* The kernel's limits on a script's first line, and on interpreters that are scripts. */
#define FIRST_LINE_SIZE 256
#define MAX_INTERPRETERS 4

/* Returns the file that execvp() would run, to free(), or NULL. */
static char *find_program(const char *command, struct stat *status)
{
	const char *search = strchr(command, '/') ? "" : getenv("PATH") ?: "/bin:/usr/bin";
	char *dirs = must(strdup(search)), *rest = dirs, *found = NULL;

	while (rest && !found) {
		const char *dir = strsep(&rest, ":");
		char *path = format("%s%s%s", dir, *dir ? "/" : "", command);

		if (!stat(path, status) && S_ISREG(status->st_mode) && !access(path, X_OK))
			found = path;
		else
			free(path);
	}
	free(dirs);
	return found;
}

static const char *privilege_of(const char *path, const struct stat *status)
{
	if (status->st_mode & S_ISUID)
		return "is setuid";
	if (status->st_mode & S_ISGID)
		return "is setgid";
	return getuid() && getxattr(path, "security.capability", NULL, 0) > 0 ?
		       "has file capabilities" :
		       NULL;
}

static bool defines(const elf_symbol *symbol, const char *name, const void *wanted)
{
	return symbol->st_shndx != SHN_UNDEF && !strcmp(name, wanted);
}

static bool imports(const elf_symbol *symbol, const char *name, const void *prefix)
{
	return symbol->st_shndx == SHN_UNDEF && !strncmp(name, prefix, strlen(prefix));
}

/* A stripped program gives itself away: it has an event loop, and reads libuv's variable. */
static bool contains_libuv(const struct image *image)
{
	static const char variable[] = "UV_THREADPOOL_SIZE";

	if (image_find_symbol(image, imports, "uv_"))
		return false;
	return image_find_symbol(image, defines, "uv_queue_work") ||
	       (image_find_symbol(image, imports, "epoll_ctl") &&
		memmem(image->data, image->size, variable, sizeof(variable)));
}

static const char *linkage_of(const struct image *image)
{
	if (image->size < SELFMAG || memcmp(image->data, ELFMAG, SELFMAG) != 0)
		return NULL;
	if (!image_is_native(image))
		return "is built for another architecture";
	if (contains_libuv(image))
		return "links libuv statically";
	/* The dynamic loader, run as a command, has no loader either. */
	if (image_has_segment(image, PT_INTERP) ||
	    image_find_symbol(image, defines, "_rtld_global"))
		return NULL;
	return "is linked statically";
}

/* Returns the command in "#!COMMAND" or "#!/usr/bin/env COMMAND", to free(), or NULL. */
static char *interpreter_of(const struct image *image)
{
	char line[FIRST_LINE_SIZE] = "", *rest, *word;

	memcpy(line, image->data, image->size < sizeof(line) ? image->size : sizeof(line) - 1);
	if (strncmp(line, "#!", 2) != 0)
		return NULL;

	line[strcspn(line, "\n")] = '\0';
	word = strtok_r(line + 2, " \t", &rest);
	if (word && !strcmp(basename(word), "env")) {
		do
			word = strtok_r(NULL, " \t", &rest);
		while (word && (*word == '-' || strchr(word, '=')));
	}
	return word ? must(strdup(word)) : NULL;
}

/* Returns the obstacle in one file. If that is a script, *@next receives its interpreter. */
static char *examine(const char *command, char **next)
{
	const char *reason = NULL;
	struct image image;
	struct stat status;
	char *path = find_program(command, &status), *obstacle;

	if (!path)
		return NULL;

	if (!image_open(&image, path)) {
		*next = interpreter_of(&image);
		reason = linkage_of(&image);
		image_close(&image);
	}
	/* The kernel ignores a script's own privileges. */
	if (!*next)
		reason = privilege_of(path, &status) ?: reason;
	obstacle = reason ? format("%s %s", path, reason) : NULL;
	free(path);
	return obstacle;
}

char *find_obstacle(const char *command)
{
	char *current = must(strdup(command)), *obstacle = NULL;

	for (int depth = 0; current && depth <= MAX_INTERPRETERS; depth++) {
		char *next = NULL;

		obstacle = examine(current, &next);
		free(current);
		current = next;
	}
	free(current);
	return obstacle;
}
