/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Results for event loops: as CQEs on the program's io_uring, or behind a
 * descriptor that epoll can watch. Part of libkpool; <kpool.h> includes it.
 *
 * Any thread may make any call. The child of a fork must leave an inherited
 * loop alone.
 */
#ifndef KPOOL_LOOP_H
#define KPOOL_LOOP_H

#include <kpool.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct kpool_loop;

/**
 * struct kpool_loop_request - A task that reports to a loop. Owned by the caller,
 *	and zeroed before first use.
 * @task: Give it a run, or fill it in with a kpool_prep_*() call. Its done is
 *	the loop's: leave it NULL.
 * @user_data: The caller's. Becomes the user_data of the CQE.
 * @result: Once reported: what the run returned, -ECANCELED if the task was
 *	dropped or cancelled, -ETIMEDOUT if it waited too long, or -ESTALE if it was shed.
 *
 * The loop holds a request from its submit until its CQE is posted, or until
 * kpool_loop_reap() returns it. After that it may be freed or submitted again.
 */
struct kpool_loop_request {
	struct kpool_task task;
	uint64_t user_data;
	int result;
	/* private: */
	struct kpool_loop *loop;
	struct kpool_loop_request *next;
	uint64_t reserved[2];
};

/**
 * kpool_loop_create() - Make a loop whose results wait behind a pollable descriptor.
 * @loop: Receives it.
 *
 * Return: 0, -ENOMEM, -EMFILE or -ENFILE.
 */
int kpool_loop_create(struct kpool_loop **loop);

/**
 * kpool_loop_create_uring() - Make a loop whose results are CQEs.
 * @ring_fd: The program's io_uring. The loop keeps a duplicate, and never
 *	touches the submission queue.
 * @loop: Receives it.
 *
 * Return: 0, -EBADF, -EOPNOTSUPP if @ring_fd is not an io_uring or Linux is older
 * than 5.18, -EBADFD if the ring is still disabled, or an error of io_uring_setup(2).
 */
int kpool_loop_create_uring(int ring_fd, struct kpool_loop **loop);

/**
 * kpool_loop_destroy() - Free a loop that holds no request. Waits for no task.
 * @loop: The loop, or NULL.
 *
 * Return: 0, or -EBUSY, with nothing changed, while it holds one. Any other
 * error is why a CQE could not be posted; the loop is freed all the same.
 */
int kpool_loop_destroy(struct kpool_loop *loop);

/**
 * kpool_loop_submit() - Hand a request to a pool, and have its ending reported.
 * @loop: Where to report. It may serve any number of pools.
 * @pool: The pool that will run it.
 * @request: Reported exactly once if this succeeds, and never if it fails.
 *
 * Cancel it through its task, as any other. If kpool_remove() or
 * kpool_shutdown_now() hands the task back, the loop still holds the request:
 * give the task to a pool again, or call its done with a result to report.
 *
 * Return: As kpool_execute(); -EALREADY while a loop holds @request; -EINVAL if
 * its task has a done; or the reason why an earlier CQE could not be posted.
 */
int kpool_loop_submit(struct kpool_loop *loop, struct kpool *pool,
		      struct kpool_loop_request *request);

/**
 * kpool_loop_fd() - Get the descriptor to poll. Do not read or close it.
 * @loop: From kpool_loop_create().
 *
 * Return: A close-on-exec descriptor that is readable exactly while
 * kpool_loop_reap() has something to return, or -EINVAL if results are CQEs.
 */
int kpool_loop_fd(const struct kpool_loop *loop);

/**
 * kpool_loop_reap() - Take the request that ended first. Does not wait.
 * @loop: From kpool_loop_create().
 *
 * Return: The request, with its result, or NULL if none has ended.
 */
struct kpool_loop_request *kpool_loop_reap(struct kpool_loop *loop);

/**
 * kpool_loop_holds() - Ask whether a request has yet to be reported.
 * @request: The request.
 *
 * ThreadSanitizer cannot see that a task ends before its CQE arrives. Calling
 * this when the CQE has come shows it.
 *
 * Return: False if the request is its owner's, with all that its task wrote.
 */
bool kpool_loop_holds(const struct kpool_loop_request *request);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
