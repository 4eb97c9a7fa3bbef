// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The g_thread_pool_*() calls that act on one pool. */
#define G_LOG_DOMAIN "GLib"

#include <stdio.h>
#include <string.h>

#include "gpool.h"

DECLARE_REAL(g_async_queue_new_full);
DECLARE_REAL(g_async_queue_push);
DECLARE_REAL(g_async_queue_push_front);
DECLARE_REAL(g_async_queue_push_sorted);
DECLARE_REAL(g_async_queue_remove);
DECLARE_REAL(g_async_queue_sort);
DECLARE_REAL(g_async_queue_try_pop);
DECLARE_REAL(g_async_queue_unref);
DECLARE_REAL(g_free);
DECLARE_REAL(g_log);
DECLARE_REAL(g_malloc0);
DECLARE_REAL(g_set_error);
DECLARE_REAL(g_thread_error_quark);

/* For g_return_if_fail(), so that a wrong call gets GLib's own warning. */
DECLARE_REAL(g_return_if_fail_warning);
#define g_return_if_fail_warning(...) real(g_return_if_fail_warning)(__VA_ARGS__)

#define gpool_of(pool) container_of(pool, struct gpool, public)

/* These are used on workers or under a pool's lock; see real(). */
static void find_glib(void)
{
	real(g_async_queue_push);
	real(g_async_queue_push_front);
	real(g_async_queue_push_sorted);
	real(g_async_queue_remove);
	real(g_async_queue_sort);
	real(g_async_queue_try_pop);
	real(g_async_queue_unref);
	real(g_free);
}

static gboolean report(int err, GError **error)
{
	if (err)
		real(g_set_error)(error, real(g_thread_error_quark)(), G_THREAD_ERROR_AGAIN,
				  "Error creating thread: %s", strerror(-err));
	return !err;
}

static bool at_limit(const struct gpool *pool, unsigned int count)
{
	return pool->limit >= 0 && count >= (unsigned int)pool->limit;
}

/*
 * The kpool's size follows the limit, but only this wait makes it a promise: a kpool cannot
 * have a size of 0, may have handed a task out before the limit fell, and may be resized.
 */
static gpointer take_item(struct gpool *pool)
{
	gpointer item = NULL;

	pthread_mutex_lock(&pool->lock);
	while (pool->state != GPOOL_DISCARDING && at_limit(pool, pool->running))
		pthread_cond_wait(&pool->changed, &pool->lock);
	if (pool->state != GPOOL_DISCARDING) {
		item = real(g_async_queue_try_pop)(pool->items);
		pool->waiting--;
		pool->running++;
	}
	pthread_mutex_unlock(&pool->lock);
	return item;
}

static void run_item(void *arg)
{
	struct gpool *pool = arg;
	gpointer item = take_item(pool);

	if (!item)
		return;
	pool->public.func(item, pool->public.user_data);

	pthread_mutex_lock(&pool->lock);
	pool->running--;
	pthread_cond_broadcast(&pool->changed);
	pthread_mutex_unlock(&pool->lock);
}

/* Only a lack of memory can fail it, and GLib ends the program for that. */
static void add_task(struct gpool *pool)
{
	int err = kpool_post(pool->kpool, pool->label, run_item, NULL, pool);

	if (err)
		real(g_log)(G_LOG_DOMAIN, G_LOG_LEVEL_ERROR, "cannot queue an item: %s",
			    strerror(-err));
}

/* Dropping the queue passes the items that are left to the program's item_free_func. */
static void release(struct kpool *kpool, void *data)
{
	struct gpool *pool = data;

	/* Waits for g_thread_pool_free() to let go. */
	pthread_mutex_lock(&pool->lock);
	pthread_mutex_unlock(&pool->lock);
	if (pool->items)
		real(g_async_queue_unref)(pool->items);
	pthread_cond_destroy(&pool->changed);
	pthread_mutex_destroy(&pool->lock);
	real(g_free)(pool);
	kpool_destroy(kpool);
}

static void size_for_limit(const struct gpool *pool, struct kpool_config *config)
{
	config->max_size = MIN((unsigned int)pool->limit, KPOOL_MAX_WORKERS) ?: 1;
	config->core_size = pool->public.exclusive && pool->limit ? config->max_size : 0;
}

static int start_exclusive_threads(struct gpool *pool)
{
	int started = pool->public.exclusive;

	while (started > 0)
		started = kpool_prestart(pool->kpool);
	return started;
}

/* As in GLib, an item that finds no idle thread starts one: items may wait for each other. */
static int create_kpool(struct gpool *pool, int64_t keep_alive_ns)
{
	static const struct kpool_hooks hooks = { .terminated = release };
	char suffix[KPOOL_LABEL_SIZE];
	struct kpool_config config;

	preload_config(&config);
	size_for_limit(pool, &config);
	config.growth = KPOOL_GROW_EAGER;
	config.keep_alive_ns = keep_alive_ns;
	config.hooks = &hooks;
	config.hook_data = pool;
	if (pool->limit >= 0)
		config.locked |= SIZE_FIELDS | KPOOL_FIELD(GROWTH) | KPOOL_FIELD(CORE_TIMEOUT);
	snprintf(suffix, sizeof(suffix), "%.*s", (int)strcspn(pool->label, "+"), pool->label);
	return preload_create(&config, suffix, &pool->kpool);
}

/* The child of a fork gets a new kpool, and tasks for the items that it has inherited. */
static int ensure_kpool(struct gpool *pool)
{
	int err;

	if (pool->kpool)
		return 0;

	err = create_kpool(pool, gpool_keep_alive());
	for (unsigned int i = 0; i < pool->waiting && !err; i++)
		add_task(pool);
	return err;
}

GThreadPool *g_thread_pool_new_full(GFunc func, gpointer user_data, GDestroyNotify item_free_func,
				    gint max_threads, gboolean exclusive, GError **error)
{
	struct gpool *pool;
	int err;

	g_return_val_if_fail(func, NULL);
	g_return_val_if_fail(!exclusive || max_threads != -1, NULL);
	g_return_val_if_fail(max_threads >= -1, NULL);

	find_glib();
	pool = real(g_malloc0)(sizeof(*pool));
	pool->public = (GThreadPool){ func, user_data, exclusive };
	pool->label = function_label(func);
	pool->items = real(g_async_queue_new_full)(item_free_func);
	pool->limit = max_threads;
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->changed, NULL);

	err = ensure_kpool(pool) ?: start_exclusive_threads(pool);
	gpool_register(pool);
	if (report(err, error))
		return &pool->public;
	g_thread_pool_free(&pool->public, TRUE, TRUE);
	return NULL;
}

GThreadPool *g_thread_pool_new(GFunc func, gpointer user_data, gint max_threads, gboolean exclusive,
			       GError **error)
{
	return g_thread_pool_new_full(func, user_data, NULL, max_threads, exclusive, error);
}

gboolean g_thread_pool_push(GThreadPool *public, gpointer data, GError **error)
{
	struct gpool *pool = gpool_of(public);
	int err;

	g_return_val_if_fail(public, FALSE);
	g_return_val_if_fail(pool->state == GPOOL_OPEN, FALSE);
	g_return_val_if_fail(data, TRUE);

	pthread_mutex_lock(&pool->lock);
	gpool_keep_threads(pool);
	err = ensure_kpool(pool);
	if (!err)
		add_task(pool);
	if (pool->sort)
		real(g_async_queue_push_sorted)(pool->items, data, pool->sort, pool->sort_data);
	else
		real(g_async_queue_push)(pool->items, data);
	pool->waiting++;
	pthread_mutex_unlock(&pool->lock);
	return report(err, error);
}

static int resize(struct gpool *pool)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;

	size_for_limit(pool, &config);
	return kpool_resize(pool->kpool, config.core_size, config.max_size);
}

gboolean g_thread_pool_set_max_threads(GThreadPool *public, gint max_threads, GError **error)
{
	struct gpool *pool = gpool_of(public);
	int err = 0;

	g_return_val_if_fail(public, FALSE);
	g_return_val_if_fail(pool->state == GPOOL_OPEN, FALSE);
	g_return_val_if_fail(!public->exclusive || max_threads != -1, FALSE);
	g_return_val_if_fail(max_threads >= -1, FALSE);

	pthread_mutex_lock(&pool->lock);
	if (pool->limit != max_threads) {
		pool->limit = max_threads;
		pthread_cond_broadcast(&pool->changed);
		err = ensure_kpool(pool) ?: resize(pool) ?: start_exclusive_threads(pool);
	}
	pthread_mutex_unlock(&pool->lock);
	return report(err, error);
}

/* A shared pool's idle threads count as unused, and not as the pool's. */
unsigned int gpool_threads(const struct gpool *pool)
{
	unsigned int wanted = pool->running + pool->waiting;

	if (pool->public.exclusive || at_limit(pool, wanted))
		wanted = pool->limit;
	return MAX(wanted, pool->running);
}

struct counts {
	int limit;
	unsigned int threads;
	unsigned int waiting;
};

static struct counts counts_of(GThreadPool *public)
{
	struct gpool *pool = gpool_of(public);
	struct counts counts = {};

	g_return_val_if_fail(public, counts);
	g_return_val_if_fail(pool->state == GPOOL_OPEN, counts);

	pthread_mutex_lock(&pool->lock);
	counts = (struct counts){ pool->limit, gpool_threads(pool), pool->waiting };
	pthread_mutex_unlock(&pool->lock);
	return counts;
}

gint g_thread_pool_get_max_threads(GThreadPool *public)
{
	return counts_of(public).limit;
}

guint g_thread_pool_get_num_threads(GThreadPool *public)
{
	return counts_of(public).threads;
}

guint g_thread_pool_unprocessed(GThreadPool *public)
{
	return counts_of(public).waiting;
}

void g_thread_pool_set_sort_function(GThreadPool *public, GCompareDataFunc func, gpointer user_data)
{
	struct gpool *pool = gpool_of(public);

	g_return_if_fail(public);
	g_return_if_fail(pool->state == GPOOL_OPEN);

	pthread_mutex_lock(&pool->lock);
	pool->sort = func;
	pool->sort_data = user_data;
	if (func)
		real(g_async_queue_sort)(pool->items, func, user_data);
	pthread_mutex_unlock(&pool->lock);
}

gboolean g_thread_pool_move_to_front(GThreadPool *public, gpointer data)
{
	struct gpool *pool = gpool_of(public);
	gboolean found;

	pthread_mutex_lock(&pool->lock);
	found = real(g_async_queue_remove)(pool->items, data);
	if (found)
		real(g_async_queue_push_front)(pool->items, data);
	pthread_mutex_unlock(&pool->lock);
	return found;
}

static bool is_busy(const struct gpool *pool)
{
	return pool->running || (pool->state == GPOOL_DRAINING && pool->waiting);
}

void g_thread_pool_free(GThreadPool *public, gboolean immediate, gboolean wait_)
{
	struct gpool *pool = gpool_of(public);
	GAsyncQueue *left = NULL;
	struct kpool *kpool;

	g_return_if_fail(public);
	g_return_if_fail(pool->state == GPOOL_OPEN);
	g_return_if_fail(immediate || g_thread_pool_get_max_threads(public) ||
			 !g_thread_pool_unprocessed(public));

	gpool_unregister(pool);
	pthread_mutex_lock(&pool->lock);
	if (!immediate && pool->waiting && ensure_kpool(pool))
		immediate = TRUE;
	pool->state = immediate ? GPOOL_DISCARDING : GPOOL_DRAINING;
	pthread_cond_broadcast(&pool->changed);
	while (wait_ && is_busy(pool))
		pthread_cond_wait(&pool->changed, &pool->lock);

	/* If no item runs, those that are left are freed before this call returns. */
	if (!is_busy(pool))
		left = g_steal_pointer(&pool->items);
	kpool = pool->kpool;
	if (kpool)
		kpool_shutdown(kpool);
	pthread_mutex_unlock(&pool->lock);

	if (left)
		real(g_async_queue_unref)(left);
	if (!kpool)
		release(NULL, pool);
}
