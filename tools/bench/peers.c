// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* GLib, libuv, and the least that waking a thread can cost. */
#include <err.h>
#include <glib.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <uv.h>

#include "bench.h"
#include "contestant.h"

static struct _GThreadPool *glib_pool;

static void glib_run(void *data, void *unused)
{
	job_run(GPOINTER_TO_SIZE(data) - 1);
}

/* An exclusive pool starts its threads at once, and keeps them. */
static void glib_start(unsigned int workers, size_t jobs)
{
	GError *error = NULL;

	glib_pool = g_thread_pool_new(glib_run, NULL, workers, TRUE, &error);
	if (error)
		errx(1, "g_thread_pool_new: %s", error->message);
}

static void glib_submit(size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		if (!g_thread_pool_push(glib_pool, GSIZE_TO_POINTER(i + 1), NULL))
			errx(1, "g_thread_pool_push failed");
	}
}

static uv_loop_t *libuv_loop;
static uv_work_t *libuv_requests;

static void libuv_run(uv_work_t *request)
{
	job_run(request - libuv_requests);
}

static void libuv_start(unsigned int workers, size_t jobs)
{
	char size[16];

	snprintf(size, sizeof(size), "%u", workers);
	setenv("UV_THREADPOOL_SIZE", size, 1);
	libuv_loop = uv_default_loop();
	libuv_requests = touched_memory(jobs, sizeof(*libuv_requests));
}

static void libuv_submit(size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		int ret = uv_queue_work(libuv_loop, &libuv_requests[i], libuv_run, NULL);

		if (ret)
			must(ret, "uv_queue_work");
	}
}

/* The others report no completions, so libuv is not charged for collecting its own. */
static void libuv_settle(void)
{
	uv_run(libuv_loop, UV_RUN_DEFAULT);
}

/* One thread and no queue: jobs come in order, so a count says which are due. */
static atomic_uint futex_posted;
static size_t futex_jobs;

static void *futex_work(void *unused)
{
	for (unsigned int taken = 0;; taken++) {
		while (futex_posted == taken)
			syscall(SYS_futex, &futex_posted, FUTEX_WAIT_PRIVATE, taken, NULL);
		job_run(taken % futex_jobs);
	}
	return NULL;
}

static void futex_start(unsigned int workers, size_t jobs)
{
	pthread_t thread;

	futex_jobs = jobs;
	must(-pthread_create(&thread, NULL, futex_work, NULL), "pthread_create");
}

static void futex_submit(size_t first, size_t end)
{
	futex_posted += end - first;
	syscall(SYS_futex, &futex_posted, FUTEX_WAKE_PRIVATE, 1);
}

const struct contestant c_peers[] = {
	{ "glib", glib_start, .submit = glib_submit },
	{ "libuv", libuv_start, libuv_submit, libuv_settle,
	  .one_submitter = "only its loop's thread may submit" },
	{ "futex", futex_start, futex_submit, .one_submitter = "it has no queue" },
	{},
};
