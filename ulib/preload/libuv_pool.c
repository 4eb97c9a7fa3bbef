// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The pool that stands in for libuv's: its settings, and what fork and exit do to it. */
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "libuv.h"

/* libuv's own numbers. */
#define LIBUV_THREADS 4
#define LIBUV_MAX_THREADS 1024
#define LIBUV_STACK_SIZE (8 << 20)
#define LIBUV_1_45 0x012d00

#define DEFAULT_MAX_SIZE 256

DECLARE_REAL(uv_library_shutdown);
DECLARE_REAL(uv_version);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool decided; /* set under the lock, after the pool */
static struct kpool *_Atomic pool;
static atomic_uint nr_users;

/* Before 1.45, libuv follows the main thread's limit. */
static size_t stack_size(unsigned int version)
{
	struct rlimit limit;

	if (version >= LIBUV_1_45)
		return LIBUV_STACK_SIZE;
	if (getrlimit(RLIMIT_STACK, &limit) || limit.rlim_cur == RLIM_INFINITY)
		return 0;
	return limit.rlim_cur < (rlim_t)PTHREAD_STACK_MIN ? 0 : limit.rlim_cur;
}

/* The text is read as libuv reads it: a word is 1, and a negative number is the most. */
static void fix_size(struct kpool_config *config, const char *text)
{
	unsigned int size = strtol(text, NULL, 10);

	config->max_size = size > LIBUV_MAX_THREADS ? LIBUV_MAX_THREADS : size ?: 1;
	config->core_size = config->max_size;
	config->locked |= SIZE_FIELDS | KPOOL_FIELD(CORE_TIMEOUT);
	/* One thread is a promise of order. */
	if (config->max_size == 1) {
		config->fair = false;
		config->locked |= KPOOL_FIELD(FAIR);
	}
}

/* Never fewer at once than libuv runs, since they may be waiting for each other. */
static void grow_on_block(struct kpool_config *config)
{
	struct kpool_config per_cpu = KPOOL_CONFIG_INIT;

	kpool_preset(&per_cpu, KPOOL_PRESET_FIXED, 0);
	config->core_size = per_cpu.core_size > LIBUV_THREADS ? per_cpu.core_size : LIBUV_THREADS;
	config->max_size = DEFAULT_MAX_SIZE;
	config->growth = KPOOL_GROW_ON_BLOCK;
}

static void create(unsigned int version)
{
	const char *size = getenv("UV_THREADPOOL_SIZE");
	struct kpool_config config;
	struct kpool *created;

	preload_config(&config);
	config.stack_size = stack_size(version);
	config.fair = true;
	if (size)
		fix_size(&config, size);
	else
		grow_on_block(&config);
	if (!preload_create(&config, NULL, &created))
		pool = created;
}

bool libuv_has_pool(void)
{
	unsigned int version;

	if (decided)
		return pool;

	version = real(uv_version)();
	pthread_mutex_lock(&lock);
	if (!decided)
		create(version);
	decided = true;
	pthread_mutex_unlock(&lock);
	return pool;
}

struct kpool *libuv_pool_get(void)
{
	/* Pairs with finish_work(): that sees this user, or this sees no pool. */
	nr_users++;
	return pool;
}

void libuv_pool_put(void)
{
	nr_users--;
}

/* As in libuv, a child forgets the work that was queued, and gets a new pool when it needs one. */
static void forget_pool(void)
{
	pthread_mutex_init(&lock, NULL);
	decided = false;
	pool = NULL;
	nr_users = 0;
}

static __attribute__((__constructor__)) void prepare_for_fork(void)
{
	pthread_atfork(NULL, NULL, forget_pool);
}

/* libuv lets the queued work run, and its threads end, before the process exits. */
static __attribute__((__destructor__)) void finish_work(void)
{
	/* Pairs with libuv_pool_get(). */
	struct kpool *last = atomic_exchange(&pool, NULL);

	if (!last)
		return;
	kpool_shutdown(last);
	if (!kpool_await_termination(last, KPOOL_FOREVER) && !nr_users)
		kpool_destroy(last);
}

void uv_library_shutdown(void)
{
	finish_work();
	real(uv_library_shutdown)();
}
