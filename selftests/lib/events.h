/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Waiting for things to happen. Like every fixture, these do not return an
 * error: they say what went wrong and abort, which fails the one test.
 */
#ifndef SELFTESTS_EVENTS_H
#define SELFTESTS_EVENTS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "kselftest.h"

#define MS 1000000LL
#define SECOND (1000 * MS)
#define HOUR (3600 * SECOND)
/* A time that a test lets pass. It is only ever checked as a lower bound. */
#define BRIEF (20 * MS)
/* A time that only a broken pool lets pass. */
#define LONG_WAIT (30 * SECOND)

_Noreturn __printf(1, 2) void die(const char *format, ...);

/* The number in the environment variable @name, if it is set. */
long setting(const char *name, long otherwise);
/* @count, or a twentieth of it on an instrumented kernel. */
int scaled(int count);

int64_t now(void);
/* Gives something that must not happen the time to. Never a way to wait for what must. */
void linger(void);

void bump(atomic_int *count);
bool count_reaches(atomic_int *count, int value, int64_t timeout_ns);

#define AWAIT_COUNT(count, value)                 \
	(count_reaches(count, value, LONG_WAIT) ? \
		 (void)0 :                        \
		 die("%s:%d: %s never reached %s", __FILE__, __LINE__, #count, #value))

bool poll_again(int64_t since);

/* For a state that has no event. */
#define AWAIT(condition)                                                                    \
	do {                                                                                \
		for (int64_t since = now(); !(condition);)                                  \
			if (!poll_again(since))                                             \
				die("%s:%d: never saw %s", __FILE__, __LINE__, #condition); \
	} while (0)

/* A call on a thread of its own. */
struct actor {
	int (*fn)(void *arg);
	void *arg;
	pthread_t thread;
	pid_t tid;
	atomic_int begun;
	atomic_int returned;
	int result;
};

struct actor *actor_start(int (*fn)(void *arg), void *arg);
/* Returns once the call has gone to sleep. */
struct actor *actor_block(int (*fn)(void *arg), void *arg);
/* Frees the actor and gives its result. */
int actor_join(struct actor *actor);

#endif
