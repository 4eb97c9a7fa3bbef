// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <limits.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "events.h"
#include "proc.h"

void die(const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fprintf(stderr, "# %s\n", text);
	abort();
}

long setting(const char *name, long otherwise)
{
	const char *text = getenv(name);
	char *end;
	long value;

	if (!text)
		return otherwise;
	value = strtol(text, &end, 10);
	if (end == text || *end || value < 1)
		die("%s takes a number from 1 up, not '%s'", name, text);
	return value;
}

int scaled(int count)
{
	return access("/sys/kernel/debug/failslab", F_OK) ? count : count / 20;
}

int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

void linger(void)
{
	usleep(BRIEF / 1000);
}

/* The naps lengthen, so that polling does not starve what it waits for. */
bool poll_again(int64_t since)
{
	int64_t waited = now() - since;

	usleep(100 + waited / 8000);
	return waited < LONG_WAIT;
}

void bump(atomic_int *count)
{
	atomic_fetch_add(count, 1);
	syscall(SYS_futex, count, FUTEX_WAKE_PRIVATE, INT_MAX);
}

bool count_reaches(atomic_int *count, int value, int64_t timeout_ns)
{
	int64_t deadline = now() + timeout_ns;

	for (int seen = *count; seen < value; seen = *count) {
		int64_t left = deadline - now();
		struct timespec time = { left / SECOND, left % SECOND };

		if (left <= 0)
			return *count >= value;
		syscall(SYS_futex, count, FUTEX_WAIT_PRIVATE, seen, &time);
	}
	return true;
}

static void *actor_main(void *arg)
{
	struct actor *actor = arg;

	actor->tid = gettid();
	bump(&actor->begun);
	actor->result = actor->fn(actor->arg);
	bump(&actor->returned);
	return NULL;
}

struct actor *actor_start(int (*fn)(void *arg), void *arg)
{
	struct actor *actor = calloc(1, sizeof(*actor));

	if (!actor)
		die("no memory for an actor");
	actor->fn = fn;
	actor->arg = arg;
	if (pthread_create(&actor->thread, NULL, actor_main, actor))
		die("cannot start an actor");
	AWAIT_COUNT(&actor->begun, 1);
	return actor;
}

struct actor *actor_block(int (*fn)(void *arg), void *arg)
{
	struct actor *actor = actor_start(fn, arg);

	AWAIT(actor->returned || thread_sleeps(actor->tid));
	if (actor->returned)
		die("a call that should block returned %d", actor->result);
	return actor;
}

int actor_join(struct actor *actor)
{
	int result;

	pthread_join(actor->thread, NULL);
	result = actor->result;
	free(actor);
	return result;
}
