/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * libuv's requests on a pool.
 *
 * libuv's file, DNS and random calls reach its pool through a private function, which
 * cannot be replaced. So each of those calls is replaced instead: it fills the request
 * in as libuv would, and a worker makes the call's synchronous form.
 */
#ifndef PRELOAD_LIBUV_H
#define PRELOAD_LIBUV_H

#include <uv.h>

#include "preload.h"

struct job;

struct job_ops {
	uv_req_type type;
	void (*work)(struct job *job); /* on a worker */
	void (*done)(struct job *job); /* on the loop's thread, also after a cancel */
};

/* A request's stay in the pool. The loop's thread allocates and frees it. */
struct job {
	struct kpool_task task;
	struct uv__work ending; /* on the loop's list of finished work */
	const struct job_ops *ops;
	void *req;
	int status; /* 0 or UV_ECANCELED */
	void *extra[]; /* for the ops */
};

/* Returns NULL without memory or a pool. The caller then passes the request on to libuv. */
struct job *job_new(const struct job_ops *ops, void *req, size_t extra_size);
void job_submit(struct job *job, uv_loop_t *loop, const char *label);

/* Whether the process has a pool. The first call creates it. */
bool libuv_has_pool(void);
/* Returns the pool, or NULL. Another thread's exit() does not free it until libuv_pool_put(). */
struct kpool *libuv_pool_get(void);
void libuv_pool_put(void);

#endif
