// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The g_thread_pool_*() calls that act on all pools, and what a fork does to the pools.
 *
 * GLib moves a thread that has idled for half a second to a common reserve, whose size and
 * age the program may limit. Here it stays in its kpool, and the keep-alive holds those limits.
 */
#include "gpool.h"

#define NSEC_PER_MSEC 1000000LL
#define GLIB_IDLE_NS (500 * NSEC_PER_MSEC)

DECLARE_REAL(g_thread_pool_set_max_idle_time);
DECLARE_REAL(g_thread_pool_set_max_unused_threads);
DECLARE_REAL(g_thread_pool_get_max_idle_time);
DECLARE_REAL(g_thread_pool_get_max_unused_threads);

static pthread_mutex_t pools_lock = PTHREAD_MUTEX_INITIALIZER;
static struct gpool *pools; /* those that have not been freed */

void gpool_register(struct gpool *pool)
{
	pthread_mutex_lock(&pools_lock);
	pool->next = pools;
	/* Pairs with forget_threads(), in the child of a fork that may come at any moment. */
	__atomic_store_n(&pools, pool, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&pools_lock);
}

void gpool_unregister(struct gpool *pool)
{
	struct gpool **link = &pools;

	pthread_mutex_lock(&pools_lock);
	while (*link != pool)
		link = &(*link)->next;
	*link = pool->next;
	pthread_mutex_unlock(&pools_lock);
}

/* A daemon may fork after GIO has made its pool, and use that pool afterwards. */
static void forget_threads(void)
{
	pthread_mutex_init(&pools_lock, NULL);
	for (struct gpool *pool = pools; pool; pool = pool->next) {
		pthread_mutex_init(&pool->lock, NULL);
		pthread_cond_init(&pool->changed, NULL);
		pool->kpool = NULL;
		pool->running = 0;
		pool->keep_alive_ns = 0;
	}
}

static __attribute__((__constructor__)) void prepare_for_fork(void)
{
	pthread_atfork(NULL, NULL, forget_threads);
}

/* Calls @visit under the lock of each shared pool, and adds up what it returns. */
static unsigned int each_shared_pool(unsigned int (*visit)(struct gpool *pool))
{
	unsigned int sum = 0;

	pthread_mutex_lock(&pools_lock);
	for (struct gpool *pool = pools; pool; pool = pool->next) {
		pthread_mutex_lock(&pool->lock);
		if (pool->kpool && !pool->public.exclusive)
			sum += visit(pool);
		pthread_mutex_unlock(&pool->lock);
	}
	pthread_mutex_unlock(&pools_lock);
	return sum;
}

/* Both limits are upper limits, so a reserve that is kept empty meets any limit on its size. */
int64_t gpool_keep_alive(void)
{
	guint idle_ms = real(g_thread_pool_get_max_idle_time)();

	if (real(g_thread_pool_get_max_unused_threads)() != -1)
		return GLIB_IDLE_NS;
	return idle_ms ? GLIB_IDLE_NS + idle_ms * NSEC_PER_MSEC : KPOOL_FOREVER;
}

static unsigned int apply_limits(struct gpool *pool)
{
	pool->keep_alive_ns = 0;
	kpool_set_keep_alive(pool->kpool, gpool_keep_alive());
	return 0;
}

void g_thread_pool_set_max_idle_time(guint interval)
{
	real(g_thread_pool_set_max_idle_time)(interval);
	each_shared_pool(apply_limits);
}

void g_thread_pool_set_max_unused_threads(gint max_threads)
{
	real(g_thread_pool_set_max_unused_threads)(max_threads);
	each_shared_pool(apply_limits);
}

/* Idle workers need a moment to see the short keep-alive, so it stays until the next push. */
static unsigned int stop_unused(struct gpool *pool)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;

	if (!pool->keep_alive_ns && !kpool_get_config(pool->kpool, &config)) {
		pool->keep_alive_ns = config.keep_alive_ns;
		kpool_set_keep_alive(pool->kpool, 1);
	}
	return 0;
}

void g_thread_pool_stop_unused_threads(void)
{
	each_shared_pool(stop_unused);
}

void gpool_keep_threads(struct gpool *pool)
{
	if (pool->keep_alive_ns)
		kpool_set_keep_alive(pool->kpool, pool->keep_alive_ns);
	pool->keep_alive_ns = 0;
}

/* Core workers are an operator's, and not the program's to stop. */
static unsigned int count_unused(struct gpool *pool)
{
	struct kpool_stats stats;
	unsigned int used;

	if (kpool_get_stats(pool->kpool, &stats))
		return 0;
	used = MAX(gpool_threads(pool), stats.core_size);
	return stats.pool_size > used ? stats.pool_size - used : 0;
}

guint g_thread_pool_get_num_unused_threads(void)
{
	guint most = real(g_thread_pool_get_max_unused_threads)();
	guint unused = each_shared_pool(count_unused);

	return MIN(unused, most);
}
