// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* uv_queue_work() and uv_random(). */
#include <limits.h>

#include "libuv.h"

DECLARE_REAL(uv_queue_work);
DECLARE_REAL(uv_random);

static void call_work(struct job *job)
{
	uv_work_t *req = job->req;

	req->work_cb(req);
}

static void call_after_work(struct job *job)
{
	uv_work_t *req = job->req;

	if (req->after_work_cb)
		req->after_work_cb(req, job->status);
}

int uv_queue_work(uv_loop_t *loop, uv_work_t *req, uv_work_cb work_cb,
		  uv_after_work_cb after_work_cb)
{
	static const struct job_ops ops = { UV_WORK, call_work, call_after_work };
	struct job *job = work_cb ? job_new(&ops, req, 0) : NULL;

	if (!job)
		return real(uv_queue_work)(loop, req, work_cb, after_work_cb);

	req->loop = loop;
	req->work_cb = work_cb;
	req->after_work_cb = after_work_cb;
	job_submit(job, loop, function_label(work_cb));
	return 0;
}

static void random_work(struct job *job)
{
	uv_random_t *req = job->req;

	req->status = real(uv_random)(NULL, NULL, req->buf, req->buflen, 0, NULL);
}

static void random_done(struct job *job)
{
	uv_random_t *req = job->req;

	req->cb(req, job->status ?: req->status, req->buf, req->buflen);
}

int uv_random(uv_loop_t *loop, uv_random_t *req, void *buf, size_t buflen, unsigned int flags,
	      uv_random_cb cb)
{
	static const struct job_ops ops = { UV_RANDOM, random_work, random_done };
	typeof(&uv_random) original = real(uv_random);
	struct job *job = cb && !flags && buflen <= INT_MAX ? job_new(&ops, req, 0) : NULL;

	if (!job)
		return original(loop, req, buf, buflen, flags, cb);

	req->loop = loop;
	req->status = 0;
	req->buf = buf;
	req->buflen = buflen;
	req->cb = cb;
	job_submit(job, loop, "random");
	return 0;
}
