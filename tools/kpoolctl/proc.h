/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What procfs tells of a pool's program and its threads. */
#ifndef KPOOLCTL_PROC_H
#define KPOOLCTL_PROC_H

#include "kpoolctl.h"

/* Returns /proc/@pid/@file without its last newline, to free(); or NULL, with errno set. */
char *read_proc_file(int pid, const char *file);
/* The first line of that file that starts with @prefix, without the prefix; or NULL. */
char *read_proc(int pid, const char *file, const char *prefix);

/* Returns the first thread of @pid for which @matches holds, or 0. */
int find_thread(int pid, bool (*matches)(int tid, const void *data), const void *data);
bool has_thread(int pid, int tid);
/* Returns our number for the thread that @pid calls @inner_tid in its own namespace, or 0. */
int outer_tid(int pid, int inner_tid);

struct lock_wait {
	bool untimed; /* it sleeps on a lock, a condition or a semaphore, with no time limit */
	int owner; /* the thread that holds it, if it is a pthread mutex */
};

/* Needs the right to trace the program. Without that, it finds no wait. */
struct lock_wait read_lock_wait(int pid, int tid);

#endif
