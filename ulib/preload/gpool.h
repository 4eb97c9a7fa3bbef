/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * GLib's thread pools. Each GThreadPool has a kpool of its own.
 *
 * A program may reorder the items that wait, so they stay in a queue of GLib's. The
 * kpool gets one task for each, which takes whichever item is first when it runs.
 */
#ifndef PRELOAD_GPOOL_H
#define PRELOAD_GPOOL_H

#include <glib.h>
#include <pthread.h>

#include "preload.h"

enum gpool_state {
	GPOOL_OPEN,
	GPOOL_DRAINING, /* freed; the items that wait still run */
	GPOOL_DISCARDING, /* freed; they do not */
};

/*
 * Lock order: the lock of the list in gpool_idle.c, then a pool's.
 * I: constant.  L: protected by the pool's lock.  G: by the list's.
 */
struct gpool {
	GThreadPool public; /* I */
	const char *label; /* I */
	struct gpool *next; /* G */

	pthread_mutex_t lock;
	pthread_cond_t changed; /* the state or the limit has, or an item has ended */
	enum gpool_state state; /* L */
	struct kpool *kpool; /* L: NULL in the child of a fork, until it is needed */
	GAsyncQueue *items; /* L: NULL once discarded */
	GCompareDataFunc sort; /* L */
	gpointer sort_data; /* L */
	int limit; /* L: the program's max_threads; -1 for none */
	unsigned int waiting; /* L: items in the queue */
	unsigned int running; /* L: items in the program's function */
	int64_t keep_alive_ns; /* L: for gpool_keep_threads() to restore, or 0 */
};

/* gpool.c. The caller holds the pool's lock. */
unsigned int gpool_threads(const struct gpool *pool);

/* gpool_idle.c */
void gpool_register(struct gpool *pool);
void gpool_unregister(struct gpool *pool);
/* How long a shared pool's thread may idle, by the program's limits on unused threads. */
int64_t gpool_keep_alive(void);
/* Undoes g_thread_pool_stop_unused_threads(). The caller holds the pool's lock. */
void gpool_keep_threads(struct gpool *pool);

#endif
