/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The promises of libuv and GLib are tested twice: as they come, and under kpoolctl run. */
#ifndef SELFTESTS_PRELOAD_COMMON_H
#define SELFTESTS_PRELOAD_COMMON_H

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>

#include "kselftest_harness.h"

static sem_t started, gate;

static __attribute__((__constructor__)) void init_gate(void)
{
	sem_init(&started, 0, 0);
	sem_init(&gate, 0, 0);
}

/* Aborts unless the calling thread is kpool's exactly when it should be. */
static inline void check_worker(void)
{
	char name[16] = "";

	prctl(PR_GET_NAME, name);
	if (!strncmp(name, "kpool/", 6) != !!getenv("KPOOL_NAME"))
		abort();
}

static inline void wait_at_gate(void)
{
	check_worker();
	sem_post(&started);
	sem_wait(&gate);
}

static inline void await_started(int count)
{
	while (count--)
		sem_wait(&started);
}

static inline void open_gate(int count)
{
	while (count--)
		sem_post(&gate);
}

/* Blocks SIGUSR1 alone, for has_creators_mask() to find in a worker. */
static inline void set_creators_mask(void)
{
	sigset_t mask;

	sigemptyset(&mask);
	sigaddset(&mask, SIGUSR1);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static inline bool has_creators_mask(void)
{
	sigset_t mask;

	pthread_sigmask(SIG_SETMASK, NULL, &mask);
	return sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGUSR2) &&
	       !sigismember(&mask, SIGPIPE);
}

static inline int exit_status_of(pid_t child)
{
	int status;

	return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

#endif
