/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* This process as procfs sees it: a witness that does not depend on a pool's statistics. */
#ifndef SELFTESTS_PROC_H
#define SELFTESTS_PROC_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A line of a thread's status, or "" if the thread is gone. Valid until the next call. */
const char *thread_status(pid_t tid, const char *key);
bool thread_sleeps(pid_t tid);
bool thread_exists(pid_t tid);

/* Calls @visit, if given, for each thread of any pool, and returns their number. */
int for_pool_threads(void (*visit)(pid_t tid, void *arg), void *arg);
int pool_threads(void);

/* One bit for each open descriptor below 64. */
uint64_t open_descriptors(void);

#endif
