// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A job goes idle -> pending -> the pool -> ended -> idle. If the pool refuses or drops it, it
 * is pending again and fewer are sent at a time. If the pool cannot do it, the fallbacks do.
 */
#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include <kpool-ops.h>

#include "../clock.h"
#include "jobs.h"

#define MIN_PAUSE_NS 20000
#define MAX_PAUSE_NS NSEC_PER_SEC

struct job {
	struct kpool_task task; /* first, for job_of() */
	struct jobs *jobs;
	struct job *next;
	struct kpool *pool; /* that has it, or NULL */
	struct result *result;
	int fd; /* or -1 */
	int status;
};

static struct job *job_of(struct kpool_task *task)
{
	return (struct job *)task;
}

static void push_front(struct job_list *list, struct job *job)
{
	job->next = list->first;
	list->first = job;
	if (!list->count++)
		list->last = job;
}

static void push_back(struct job_list *list, struct job *job)
{
	job->next = NULL;
	*(list->count++ ? &list->last->next : &list->first) = job;
	list->last = job;
}

static struct job *pop(struct job_list *list)
{
	struct job *job = list->first;

	list->first = job->next;
	list->count--;
	return job;
}

static void close_file(struct job *job)
{
	if (job->fd >= 0)
		close(job->fd);
	job->fd = -1;
}

static void job_done(struct kpool_task *task, int status)
{
	struct job *job = job_of(task);
	struct jobs *jobs = job->jobs;
	bool wake;

	/* Here, to spare the one thread that has to open every file. */
	if (!status)
		close_file(job);
	job->status = status;

	pthread_mutex_lock(&jobs->lock);
	push_front(&jobs->ended, job);
	wake = jobs->ended.count == jobs->wake_at;
	pthread_mutex_unlock(&jobs->lock);
	if (wake)
		pthread_cond_signal(&jobs->wake);
}

static void finish(struct jobs *jobs, struct job *job, int status)
{
	close_file(job);
	job->result->error = status;
	job->result->ready = true;
	push_front(&jobs->idle, job);
}

static void give_to_fallbacks(struct jobs *jobs, struct job *job)
{
	int err = kpool_execute(jobs->fallbacks, &job->task);

	if (err) {
		finish(jobs, job, err);
		return;
	}
	job->pool = jobs->fallbacks;
	jobs->in_fallbacks++;
}

static void retry_later(struct jobs *jobs, struct job *job)
{
	push_front(&jobs->pending, job);
	jobs->allowed = jobs->in_pool;
}

static void submit_failed(struct jobs *jobs, struct job *job, int err)
{
	switch (err) {
	case -EBUSY:
	case -ETIMEDOUT:
	case -EINTR:
		retry_later(jobs, job);
		break;
	case -EOPNOTSUPP:
	case -EAGAIN:
	case -EDQUOT:
	case -ENOMEM:
		give_to_fallbacks(jobs, job);
		break;
	default:
		push_front(&jobs->pending, job);
		jobs->refusal = err;
	}
}

void jobs_check_pool(struct jobs *jobs)
{
	struct kpool_stats stats;

	if (jobs->refusal)
		return;
	if (kpool_get_stats(jobs->pool, &stats) || stats.state != KPOOL_RUNNING)
		jobs->refusal = -ESHUTDOWN;
}

static void ended_in_pool(struct jobs *jobs, struct job *job)
{
	switch (job->status) {
	case -ECANCELED:
		retry_later(jobs, job);
		break;
	case -EINTR:
	case -ETIMEDOUT:
		/* Unless the pool was stopped, its timeout struck, and would strike again. */
		jobs_check_pool(jobs);
		if (jobs->refusal)
			retry_later(jobs, job);
		else
			give_to_fallbacks(jobs, job);
		break;
	default:
		jobs->pause_ns = MIN_PAUSE_NS;
		finish(jobs, job, job->status);
	}
}

static void collect(struct jobs *jobs)
{
	struct job_list ended;

	pthread_mutex_lock(&jobs->lock);
	ended = jobs->ended;
	jobs->ended = (struct job_list){};
	pthread_mutex_unlock(&jobs->lock);

	while (ended.count) {
		struct job *job = pop(&ended);
		bool by_fallback = job->pool == jobs->fallbacks;

		job->pool = NULL;
		if (by_fallback) {
			jobs->in_fallbacks--;
			finish(jobs, job, job->status);
		} else {
			jobs->in_pool--;
			ended_in_pool(jobs, job);
		}
	}
}

static void submit_batch(struct jobs *jobs)
{
	unsigned int count = MIN(jobs->pending.count, jobs->allowed - jobs->in_pool);
	struct kpool_task *tasks[JOBS_BATCH];
	struct job *job = jobs->pending.first;
	int accepted;

	count = MIN(count, JOBS_BATCH);
	for (unsigned int i = 0; i < count; i++, job = job->next)
		tasks[i] = &job->task;
	/* Their links are job_done()'s from the submit on, so they leave the list before it. */
	for (unsigned int i = 0; i < count; i++)
		pop(&jobs->pending);

	accepted = kpool_execute_batch(jobs->pool, tasks, count);
	for (int i = 0; i < accepted; i++, jobs->in_pool++)
		job_of(tasks[i])->pool = jobs->pool;
	for (int i = count - 1; i >= MAX(accepted, 0); i--)
		push_front(&jobs->pending, job_of(tasks[i]));
	if (accepted < 0)
		submit_failed(jobs, pop(&jobs->pending), accepted);
}

void jobs_advance(struct jobs *jobs)
{
	collect(jobs);
	while (jobs->pending.count && jobs->in_pool < jobs->allowed && !jobs->refusal)
		submit_batch(jobs);
}

void jobs_add(struct jobs *jobs, struct result *result, int fd, bool stream)
{
	struct job *job = pop(&jobs->idle);

	job->result = result;
	job->fd = fd;
	kpool_prep_digest(&job->task, fd, stream ? KPOOL_STREAM : 0, KPOOL_TO_END, jobs->algorithm,
			  result->digest);
	if (stream)
		give_to_fallbacks(jobs, job);
	else
		push_back(&jobs->pending, job);
}

static void sleep_until(struct jobs *jobs, unsigned int nr_ended, int64_t deadline)
{
	struct timespec when = { deadline / NSEC_PER_SEC, deadline % NSEC_PER_SEC };
	int err = 0;

	pthread_mutex_lock(&jobs->lock);
	jobs->wake_at = nr_ended;
	while (jobs->ended.count < nr_ended && !err)
		err = pthread_cond_timedwait(&jobs->wake, &jobs->lock, &when);
	jobs->wake_at = 0;
	pthread_mutex_unlock(&jobs->lock);
}

void jobs_wait(struct jobs *jobs, int64_t deadline)
{
	/* The pool is full, but not of our tasks: nothing will tell us when it has room. */
	if (!jobs->allowed) {
		int64_t retry = kpool_now() + jobs->pause_ns;

		deadline = MIN(deadline, retry);
		jobs->pause_ns = MIN(2 * jobs->pause_ns, MAX_PAUSE_NS);
	}
	/* The other three quarters keep the workers busy while we refill. */
	sleep_until(jobs, (jobs->in_pool + jobs->in_fallbacks) / 4 + 1, deadline);
	/* Only trying shows whether the pool has been given more room. */
	jobs->allowed = MIN(jobs->allowed + jobs->allowed / 4 + 1, jobs->limit);
}

void jobs_init(struct jobs *jobs)
{
	pthread_condattr_t monotonic;

	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&jobs->wake, &monotonic);
	pthread_condattr_destroy(&monotonic);
	pthread_mutex_init(&jobs->lock, NULL);

	jobs->allowed = jobs->limit;
	jobs->pause_ns = MIN_PAUSE_NS;
	jobs->all = must(calloc(jobs->limit, sizeof(*jobs->all)));
	for (struct job *job = jobs->all; job < jobs->all + jobs->limit; job++) {
		job->task.done = job_done;
		job->task.label = "digest";
		job->jobs = jobs;
		job->fd = -1;
		push_back(&jobs->idle, job);
	}
}

void jobs_cancel(struct jobs *jobs)
{
	for (struct job *job = jobs->all; job < jobs->all + jobs->limit; job++)
		if (job->pool)
			kpool_cancel(job->pool, &job->task, true);
}

void jobs_free(struct jobs *jobs)
{
	for (struct job *job = jobs->all; job < jobs->all + jobs->limit; job++)
		close_file(job);
	free(jobs->all);
	pthread_cond_destroy(&jobs->wake);
	pthread_mutex_destroy(&jobs->lock);
}
