// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Finds the files of a configuration, and reads them once their writers have finished. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "source.h"

#define MAX_FILE_SIZE (1 << 20)

/* Passes over the swap files and backups that editors and package managers leave. */
static int is_configuration(const struct dirent *entry)
{
	return !fnmatch("*.@(conf|ini)", entry->d_name, FNM_EXTMATCH | FNM_PERIOD | FNM_CASEFOLD);
}

static void list_files(const char *path, struct source *source)
{
	struct dirent **entries;
	int count = scandir(path, &entries, is_configuration, alphasort);

	source->count = count < 0 ? 1 : count;
	source->files = must(calloc(source->count + 1, sizeof(*source->files)));
	if (count < 0) {
		source->files[0].path = must(strdup(path));
		return;
	}
	for (int i = 0; i < count; i++) {
		source->files[i].path = format("%s%s%s", path,
					       strchr(path, '\0')[-1] == '/' ? "" : "/",
					       entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
}

/* On these a refused lease only means that the server has not delegated the file. */
static bool is_on_a_network(int fd)
{
	struct statfs fs;

	return !fstatfs(fd, &fs) &&
	       (fs.f_type == NFS_SUPER_MAGIC || (uint32_t)fs.f_type == CIFS_SUPER_MAGIC ||
		(uint32_t)fs.f_type == SMB2_SUPER_MAGIC);
}

static bool ends_in_a_fresh_half_line(int fd, const struct stat *status)
{
	char last;

	return llabs(time(NULL) - status->st_mtime) < UNSEEN_WRITER_S &&
	       pread(fd, &last, 1, status->st_size - 1) == 1 && last != '\n' && last != '\r';
}

/*
 * The kernel grants a read lease only while nobody has the file open for
 * writing, and then makes new writers wait until @fd is closed. It takes the
 * file's owner or CAP_LEASE; others can go only by how the file ends.
 */
static bool is_being_written(int fd)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return false;
	/* A waiting writer sends this signal. Unlike SIGIO, it is ignored by default. */
	fcntl(fd, F_SETSIG, SIGURG);
	if (!fcntl(fd, F_SETLEASE, F_RDLCK))
		return false;
	if (errno == EAGAIN && !is_on_a_network(fd))
		return true;
	return ends_in_a_fresh_half_line(fd, &status);
}

static int read_text(FILE *stream, struct source_file *file)
{
	file->text = must(calloc(MAX_FILE_SIZE + 2, 1));
	file->length = fread(file->text, 1, MAX_FILE_SIZE + 1, stream);
	if (ferror(stream))
		return -errno;
	if (file->length > MAX_FILE_SIZE)
		return -EFBIG;
	file->text = must(realloc(file->text, file->length + 2));
	return 0;
}

static int read_file(struct source_file *file)
{
	FILE *stream = fopen(file->path, "re");
	int err;

	if (!stream)
		return -errno;
	err = is_being_written(fileno(stream)) ? -ETXTBSY : read_text(stream, file);
	fclose(stream);
	return err;
}

bool read_source(const char *path, struct source *source)
{
	list_files(path, source);
	for (size_t i = 0; i < source->count; i++) {
		source->files[i].err = read_file(&source->files[i]);
		if (source->files[i].err == -ETXTBSY) {
			free_source(source);
			return false;
		}
	}
	return true;
}

void free_source(struct source *source)
{
	for (size_t i = 0; i < source->count; i++) {
		free(source->files[i].path);
		free(source->files[i].text);
	}
	free(source->files);
	*source = (struct source){};
}

char *source_version(const char *path)
{
	struct source source;
	char *version;
	size_t size;
	FILE *text = must(open_memstream(&version, &size));

	list_files(path, &source);
	for (size_t i = 0; i < source.count; i++) {
		struct stat status = {};

		stat(source.files[i].path, &status);
		fprintf(text, "%s %ju %ju %jd %jd.%ld\n", source.files[i].path,
			(uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
			(intmax_t)status.st_size, (intmax_t)status.st_ctim.tv_sec,
			status.st_ctim.tv_nsec);
	}
	free_source(&source);
	fclose(text);
	return must(version);
}
