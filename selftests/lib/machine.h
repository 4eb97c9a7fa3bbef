/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What root can see of the module and do to it, on a machine that is there to be thrown away. */
#ifndef SELFTESTS_MACHINE_H
#define SELFTESTS_MACHINE_H

#include <stdbool.h>
#include <sys/types.h>

#include "events.h"

/* For a system call that the test only depends on. */
#define MUST(call) ((call) < 0 ? die("%s:%d: %s: %m", __FILE__, __LINE__, #call) : (void)0)

/* Valid until the next call, like read_text()'s result, which has no final newline. */
const char *path_of(const char *format, ...) __attribute__((__format__(__printf__, 1, 2)));
const char *read_text(const char *path);
/* In one write. Returns 0 or a negative errno. */
int write_text(const char *path, const char *text);

bool kernel_is_at_least(int major, int minor);

#define POOL_FILE(pool, file) path_of("/sys/class/kpool/%s/%s", pool, file)

long long pool_figure(const char *pool, const char *file);
bool pool_exists(const char *pool);
/* Counts the pool's kthreads in procfs. @one is optional, and receives one of them. */
int count_kthreads(const char *pool, pid_t *one);

/* @path starts at $KPOOL_MODULES. Both return 0 or a negative errno. */
int load_module(const char *path, const char *parameters);
int unload_module(const char *name);
/* A ring lets go of its files, and so of the module, some time after it is closed. */
void await_kpool_unused(void);
void unload_kpool(void);
/* Unloads it first, if it is loaded. */
void reload_kpool(const char *parameters);

/* At its end, so that it holds only what is logged from now on. */
int open_kernel_log(void);
/* Reads on to @text, and returns the rest of its record from there, or NULL. */
const char *find_in_log(int log, const char *text);

#define ROOT 0
#define ALICE 60001
#define BOB 60002

/* Gives the process that user's identity and the device's group. There is always a way back. */
void act_as(uid_t user);

/* A forked process, whose standard input and output are the other end of @line. */
struct child {
	pid_t pid;
	int line;
};

/* The child exits when @body returns. A child that waits in hear() goes with its parent. */
struct child child_start(void (*body)(const void *arg), const void *arg);
/* Returns its wait status. */
int child_join(struct child *child);
void child_kill(struct child *child);

void say(int fd, const char *text);
/* Valid until the next call. */
const char *hear(int fd);

#endif
