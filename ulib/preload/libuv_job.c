// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A request's way to a worker and back, and uv_cancel().
 *
 * It comes back through the loop's own list of finished work, whose layout is part of
 * libuv's binary interface. So its callback runs in the same phase of the loop as ever,
 * and the loop gains no handle that uv_walk() or uv_loop_close() could notice.
 */
#include <stdlib.h>

#include "libuv.h"

/* libuv's list, whose declared type differs between its versions. */
struct __attribute__((__may_alias__)) link {
	struct link *next, *prev;
};

DECLARE_REAL(uv_async_send);
DECLARE_REAL(uv_cancel);

static struct uv__work *work_of(uv_req_t *req)
{
	switch (req->type) {
	case UV_FS:
		return &((uv_fs_t *)req)->work_req;
	case UV_GETADDRINFO:
		return &((uv_getaddrinfo_t *)req)->work_req;
	case UV_GETNAMEINFO:
		return &((uv_getnameinfo_t *)req)->work_req;
	case UV_RANDOM:
		return &((uv_random_t *)req)->work_req;
	case UV_WORK:
		return &((uv_work_t *)req)->work_req;
	default:
		return NULL;
	}
}

/* libuv calls this on the loop's thread. */
static void end(struct uv__work *ending, int status)
{
	struct job *job = container_of(ending, struct job, ending);

	work_of(job->req)->done = NULL;
	ending->loop->active_reqs.count--;
	job->ops->done(job);
	free(job);
}

/* The loop cannot take the job, and then be closed, until the lock is released. */
static void return_to_loop(struct job *job)
{
	uv_loop_t *loop = job->ending.loop;
	struct link *head = (struct link *)&loop->wq, *link = (struct link *)&job->ending.wq;

	pthread_mutex_lock(&loop->wq_mutex);
	*link = (struct link){ .next = head, .prev = head->prev };
	head->prev->next = link;
	head->prev = link;
	real(uv_async_send)(&loop->wq_async);
	pthread_mutex_unlock(&loop->wq_mutex);
}

static int run(struct kpool_task *task)
{
	struct job *job = container_of(task, struct job, task);

	job->ops->work(job);
	return_to_loop(job);
	return 0;
}

struct job *job_new(const struct job_ops *ops, void *req, size_t extra_size)
{
	struct job *job = libuv_has_pool() ? malloc(sizeof(*job) + extra_size) : NULL;

	real(uv_async_send);
	if (job)
		*job = (struct job){ .task.run = run, .ops = ops, .req = req };
	return job;
}

/* To libuv's uv_cancel(), the request looks like one that is running. Ours finds the job. */
static void claim_request(struct job *job)
{
	uv_req_t *req = job->req;
	struct link *link;

	req->type = job->ops->type;
	req->reserved[0] = job;
	*work_of(req) = job->ending;
	link = (struct link *)&work_of(req)->wq;
	*link = (struct link){ .next = link, .prev = link };
}

/* Returns whether @call succeeded. */
static bool ask_pool(int (*call)(struct kpool *pool, struct kpool_task *task), struct job *job)
{
	struct kpool *pool = libuv_pool_get();
	bool done = pool && !call(pool, &job->task);

	libuv_pool_put();
	return done;
}

void job_submit(struct job *job, uv_loop_t *loop, const char *label)
{
	job->task.label = label;
	job->ending.loop = loop;
	job->ending.done = end;
	claim_request(job);
	loop->active_reqs.count++;
	/* The pool refuses work only while the process exits. */
	if (!ask_pool(kpool_execute, job))
		run(&job->task);
}

int uv_cancel(uv_req_t *req)
{
	struct uv__work *work = work_of(req);
	struct job *job;

	if (!work || work->done != end)
		return real(uv_cancel)(req);

	job = req->reserved[0];
	if (job->status == UV_ECANCELED)
		return 0;
	if (!ask_pool(kpool_remove, job))
		return UV_EBUSY;
	job->status = UV_ECANCELED;
	return_to_loop(job);
	return 0;
}
