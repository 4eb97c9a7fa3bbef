/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Gets open files hashed by a pool whose settings an operator may change at any time. */
#ifndef KPOOLCTL_HASH_JOBS_H
#define KPOOLCTL_HASH_JOBS_H

#include <pthread.h>

#include "results.h"

/* Jobs are submitted together, so that small files do not each pay for a wake-up. */
#define JOBS_BATCH 32

struct job;

struct job_list {
	struct job *first, *last;
	unsigned int count;
};

/* L: under the lock. The rest belongs to the main thread. */
struct jobs {
	struct kpool *pool;
	struct kpool *fallbacks; /* private; takes what the pool cannot */
	enum kpool_digest algorithm;

	struct job *all;
	unsigned int limit; /* of jobs, and so of open files */
	struct job_list idle, pending;
	unsigned int in_pool, in_fallbacks;
	unsigned int allowed; /* in the pool at once; falls when the pool pushes back */
	int64_t pause_ns; /* before the next try, if the pool is full of others' tasks */
	int refusal; /* why the pool will take nothing more */

	pthread_mutex_t lock;
	pthread_cond_t wake;
	struct job_list ended; /* L */
	unsigned int wake_at; /* L: the count of ended jobs that the main thread waits for */
};

/* The pools, the algorithm and the limit are set; the rest is zero. */
void jobs_init(struct jobs *jobs);
/* Takes over @fd, and makes @result ready in a later jobs_advance(). Needs an idle job. */
void jobs_add(struct jobs *jobs, struct result *result, int fd, bool stream);
/* Collects the jobs that have ended and submits those that wait. */
void jobs_advance(struct jobs *jobs);
/* Returns when jobs_advance() is worth calling, or at @deadline. */
void jobs_wait(struct jobs *jobs, int64_t deadline);
/* Sets the refusal if the pool has been shut down. */
void jobs_check_pool(struct jobs *jobs);
void jobs_cancel(struct jobs *jobs);
/* Both pools must have been destroyed. */
void jobs_free(struct jobs *jobs);

static inline unsigned int jobs_busy(const struct jobs *jobs)
{
	return jobs->limit - jobs->idle.count;
}

#endif
