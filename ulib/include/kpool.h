/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * libkpool: an executor for programs. Link with `pkg-config --libs kpool`.
 *
 * Calls return 0 or a count on success and a negative errno on failure. The
 * library never prints or aborts. In the child of a fork, calls on an inherited
 * pool give -ECHILD and kpool_destroy() only frees the handle.
 */
#ifndef KPOOL_H
#define KPOOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/kpool.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct kpool_link {
	struct kpool_link *next, *prev;
};

struct kpool_spinlock {
	int word;
};

#include <kpool/task.h>
#include <kpool/config.h>
#include <kpool/pool.h>
#include <kpool/future.h>

/**
 * kpool_create_explained() - Make a pool, or say why not.
 * @config: As for kpool_create().
 * @pool: Receives it.
 * @why: Optional. Receives the reason for a failure.
 *
 * Return: As kpool_create().
 */
int kpool_create_explained(const struct kpool_config *config, struct kpool **pool,
			   struct kpool_error *why);

/**
 * kpool_open() - Get a handle on a pool that someone else created.
 * @name: As operators see it: "system", or "NAME@ID".
 * @pool: Receives the handle. kpool_destroy() waits for the tasks that were
 *	submitted through it and frees it; the pool goes on.
 *
 * The pool's owner and root may read, retune and stop it, but a module's pool
 * is stopped only by that module. Root may submit operations to "system".
 * Anything else gives -EPERM.
 *
 * Return: 0, -ENOENT if there is no such pool, -EPERM if it is someone else's,
 * or the reason why /dev/kpool did not open.
 */
int kpool_open(const char *name, struct kpool **pool);

/**
 * kpool_request_shutdown() - Ask for either shutdown, from a signal handler if need be.
 * @pool: The pool.
 * @now: As kpool_shutdown_now() without a list, rather than kpool_shutdown().
 *
 * The only call that is async-signal-safe. It leaves errno alone, and may
 * return before the state has changed.
 *
 * Return: 0.
 */
int kpool_request_shutdown(struct kpool *pool, bool now);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#include <kpool-loop.h>

#endif
