/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A cgroup that stands for a container. Names of files start there. */
#ifndef SELFTESTS_GROUP_H
#define SELFTESTS_GROUP_H

#include "machine.h"

#define GROUP "/sys/fs/cgroup/kpool-test"

void group_create(void);
/* The way in which a container is removed, from whatever state the test left it in. */
void group_remove(void);

void group_set(const char *file, const char *text);
/* The number after @key, which may be "". */
long long group_figure(const char *file, const char *key);
/* Returns one of the pool's kthreads, once it is in the group. */
pid_t await_kthread_inside(const char *pool);

bool is_confined_to(pid_t pid, int cpu);
int64_t cpu_time(pid_t pid);

#endif
