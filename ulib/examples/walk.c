// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * walk DIRECTORY: counts what is in a tree, with a task for each directory.
 *
 * Tasks that submit tasks must not wait for room, since only they can make it.
 * With KPOOL_REJECT_CALLER_RUNS a full queue turns into plain recursion.
 */
#include <ctype.h>
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <kpool.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static struct kpool *pool;
static atomic_ullong directories, files, bytes;
static atomic_bool failed;

/* Spoils @path: a name must not be able to send commands to the terminal. */
static void complain(char *path, int error)
{
	for (char *c = path; *c; c++) {
		if (!isprint((unsigned char)*c))
			*c = '?';
	}
	fprintf(stderr, "walk: cannot read '%s': %s\n", path, strerror(error));
	failed = true;
}

static void walk(void *path);

/* Takes over @path. */
static void descend(char *path)
{
	/* Refused only where caller-run tasks already nest as deep as they may. */
	if (kpool_call(pool, walk, path))
		walk(path);
}

static void visit(DIR *dir, const char *parent, const char *name)
{
	struct stat st;
	char *path;

	if (asprintf(&path, "%s/%s", parent, name) < 0)
		errx(1, "out of memory");

	if (fstatat(dirfd(dir), name, &st, AT_SYMLINK_NOFOLLOW)) {
		complain(path, errno);
	} else if (S_ISDIR(st.st_mode)) {
		descend(path);
		return;
	} else if (S_ISREG(st.st_mode)) {
		files++;
		bytes += st.st_size;
	}
	free(path);
}

static int visit_all(DIR *dir, const char *path)
{
	for (;;) {
		struct dirent *entry;

		errno = 0;
		entry = readdir(dir);
		if (!entry)
			return errno;
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			visit(dir, path, entry->d_name);
	}
}

static void walk(void *path)
{
	DIR *dir = opendir(path);
	int error = errno;

	if (dir) {
		directories++;
		error = visit_all(dir, path);
		closedir(dir);
	}
	if (error)
		complain(path, error);
	free(path);
}

int main(int argc, char **argv)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	struct kpool_error why;
	char *root;

	if (argc != 2)
		errx(2, "usage: walk DIRECTORY");

	config.name = "walk";
	config.queue_capacity = 64;
	config.reject = KPOOL_REJECT_CALLER_RUNS;
	if (kpool_create_explained(&config, &pool, &why))
		errx(1, "%s", why.text);

	root = strdup(argv[1]);
	if (!root)
		errx(1, "out of memory");
	descend(root);
	/* kpool_destroy() alone would refuse the subtasks that are still to come. */
	kpool_wait_idle(pool, KPOOL_FOREVER);
	kpool_destroy(pool);

	printf("%llu directories, %llu files, %llu bytes\n", directories, files, bytes);
	return failed;
}
