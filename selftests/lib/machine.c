// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "machine.h"

const char *path_of(const char *format, ...)
{
	static char path[PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	return path;
}

static const char *try_read_text(const char *path)
{
	static char text[8192];
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size;

	if (fd < 0)
		return NULL;
	size = read(fd, text, sizeof(text) - 1);
	close(fd);
	if (size < 0)
		return NULL;
	text[size - (size && text[size - 1] == '\n')] = '\0';
	return text;
}

const char *read_text(const char *path)
{
	const char *text = try_read_text(path);

	if (!text)
		die("cannot read %s: %m", path);
	return text;
}

int write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	int err;

	if (fd < 0)
		return -errno;
	err = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return err;
}

bool kernel_is_at_least(int major, int minor)
{
	char wanted[32];
	struct utsname system;

	MUST(uname(&system));
	snprintf(wanted, sizeof(wanted), "%d.%d", major, minor);
	return strverscmp(system.release, wanted) >= 0;
}

long long pool_figure(const char *pool, const char *file)
{
	return strtoll(read_text(POOL_FILE(pool, file)), NULL, 10);
}

bool pool_exists(const char *pool)
{
	return !access(POOL_FILE(pool, ""), F_OK);
}

int count_kthreads(const char *pool, pid_t *one)
{
	DIR *dir = opendir("/proc");
	struct dirent *entry;
	int count = 0;

	if (!dir)
		die("cannot list the processes: %m");
	while ((entry = readdir(dir))) {
		pid_t pid = strtol(entry->d_name, NULL, 10);
		const char *name = pid ? try_read_text(path_of("/proc/%d/comm", pid)) : NULL;

		if (!name || strcmp(name, path_of("kpool/%s", pool)) != 0)
			continue;
		if (one)
			*one = pid;
		count++;
	}
	closedir(dir);
	return count;
}

int load_module(const char *path, const char *parameters)
{
	const char *modules = getenv("KPOOL_MODULES");
	int fd, err;

	if (!modules)
		die("KPOOL_MODULES is not set; run this under tools/vm");
	fd = open(path_of("%s/%s", modules, path), O_RDONLY | O_CLOEXEC);
	MUST(fd);
	err = syscall(SYS_finit_module, fd, parameters, 0) ? -errno : 0;
	close(fd);
	return err;
}

int unload_module(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? -errno : 0;
}

void await_kpool_unused(void)
{
	AWAIT(!strcmp(read_text("/sys/module/kpool/refcnt"), "0"));
}

void unload_kpool(void)
{
	AWAIT(!unload_module("kpool"));
}

void reload_kpool(const char *parameters)
{
	int err;

	if (!access("/sys/module/kpool", F_OK))
		unload_kpool();
	err = load_module("kmod/kpool.ko", parameters);
	if (err)
		die("cannot load kpool.ko with '%s': %s", parameters, strerror(-err));
}

int open_kernel_log(void)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	MUST(log);
	MUST(lseek(log, 0, SEEK_END));
	return log;
}

const char *find_in_log(int log, const char *text)
{
	static char record[8192];
	const char *found = NULL;
	ssize_t size;

	while (!found && (size = read(log, record, sizeof(record) - 1)) > 0) {
		record[size] = '\0';
		found = strstr(record, text);
	}
	return found;
}

void act_as(uid_t user)
{
	struct stat device;

	MUST(stat("/dev/kpool", &device));
	MUST(setresuid(ROOT, ROOT, ROOT));
	MUST(setgroups(1, &device.st_gid));
	MUST(setresgid(user, user, user));
	MUST(setresuid(user, user, ROOT));
}

struct child child_start(void (*body)(const void *arg), const void *arg)
{
	int ends[2];
	pid_t pid;

	MUST(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends));
	pid = fork();
	MUST(pid);
	if (pid) {
		close(ends[1]);
		return (struct child){ pid, ends[0] };
	}

	MUST(dup2(ends[1], STDIN_FILENO));
	MUST(dup2(ends[1], STDOUT_FILENO));
	close(ends[0]);
	close(ends[1]);
	body(arg);
	_exit(0);
}

/* Not one blocking wait: a process that cannot die is what some tests look for. */
int child_join(struct child *child)
{
	int status;

	AWAIT(waitpid(child->pid, &status, WNOHANG) == child->pid);
	return status;
}

void child_kill(struct child *child)
{
	int status;

	MUST(kill(child->pid, SIGKILL));
	status = child_join(child);
	if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
		die("the child had ended by itself, with status %#x", status);
}

void say(int fd, const char *text)
{
	MUST(write(fd, text, strlen(text) + 1));
}

const char *hear(int fd)
{
	struct pollfd source = { .fd = fd, .events = POLLIN };
	bool in_child = fd == STDIN_FILENO;
	static char text[256];
	int ready;

	do
		ready = poll(&source, 1, in_child ? -1 : LONG_WAIT / MS);
	while (ready < 0 && errno == EINTR);
	if (ready > 0 && read(fd, text, sizeof(text) - 1) > 0)
		return text;
	if (in_child)
		_exit(0);
	die("the child %s", ready ? "is gone" : "does not answer");
}
