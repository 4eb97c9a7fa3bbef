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

#define KPOOL_DEFAULT_LOCKED KPOOL_FIELD(REJECT)

#include <kpool/task.h>
#include <kpool/config.h>
#include <kpool/pool.h>
#include <kpool/future.h>
#include <kpool/group.h>
#include <kpool/observe.h>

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
 * An embedded pool is reached through its program's socket. There, any call gives
 * -EHOSTDOWN if the program does not answer within 2 seconds, as do all later
 * calls on that handle, and -ECONNRESET once the pool is gone. On the kernel
 * engine such a program's last figures are given, with their age in stale_ns, and
 * a change is kept for when it goes on.
 *
 * Return: 0, -ENOENT if there is no such pool, -EPERM if it is someone else's,
 * -EHOSTDOWN, or the reason why /dev/kpool did not open.
 */
int kpool_open(const char *name, struct kpool **pool);

/**
 * kpool_list() - Find the pools of this host, on both engines.
 * @visit: Called with each name, in no order. Anything but 0 ends the walk.
 * @data: For @visit.
 *
 * Embedded pools are the sockets in $KPOOL_SOCKET_DIR, or else /dev/shm, that the
 * caller may use. Those of dead programs are removed. It waits for no program.
 *
 * Return: 0, what @visit returned, or why a directory could not be read.
 */
int kpool_list(int (*visit)(const char *name, void *data), void *data);

/**
 * kpool_watch() - Follow a pool's events, from the oldest that it has kept.
 * @name: As for kpool_open().
 *
 * Return: A descriptor for poll() and close(), -EUSERS if an embedded pool has 64
 * watchers, or as kpool_open(). Each read() gives one struct kpool_event, EAGAIN,
 * or 0 once the pool is gone.
 */
int kpool_watch(const char *name);

/**
 * kpool_request_shutdown() - Ask for either shutdown, from a signal handler if need be.
 * @pool: The pool.
 * @now: As kpool_shutdown_now() without a list, rather than kpool_shutdown().
 *
 * The only call that is async-signal-safe. It leaves errno alone, and may
 * return before the state has changed.
 *
 * Return: 0, or -EPERM for a handle from kpool_open().
 */
int kpool_request_shutdown(struct kpool *pool, bool now);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#include <kpool-loop.h>

#endif
