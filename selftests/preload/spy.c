// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Preloaded, it logs whose code each new thread runs, and the names that threads take. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void note(const char *what, const char *text)
{
	const char *log = getenv("SPY_LOG");
	int fd = log ? open(log, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600) : -1;

	if (fd < 0)
		abort();
	dprintf(fd, "%s %s\n", what, text);
	close(fd);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*start_routine)(void *),
		   void *arg)
{
	typeof(&pthread_create) next = dlsym(RTLD_NEXT, "pthread_create");
	Dl_info info;

	if (dladdr(start_routine, &info))
		note("thread", basename(info.dli_fname));
	return next(thread, attr, start_routine, arg);
}

int pthread_setname_np(pthread_t target_thread, const char *name)
{
	typeof(&pthread_setname_np) next = dlsym(RTLD_NEXT, "pthread_setname_np");

	note("name", name);
	return next(target_thread, name);
}
