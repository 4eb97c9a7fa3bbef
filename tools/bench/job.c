// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A shared count of jobs would cost more than a fast pool does. So each thread
 * keeps its own tally, and the waiter sleeps until the marker has run and only
 * then polls the tallies for stragglers.
 */
#include <err.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <time.h>

#include "bench.h"
#include "contestant.h"
#include "job.h"

#define PATIENCE_S 120

struct tally {
	_Alignas(128) _Atomic uint64_t runs;
	uint64_t checksum;
};

static struct tally tallies[1 << 14];
static atomic_uint nr_tallies;
static _Thread_local struct tally *own_tally;

static struct {
	_Alignas(128) size_t marker;
	void (*work)(size_t number);
	uint64_t checksum;
	uint64_t rounds;
	sem_t marker_ran;
} jobs;

/* Not linear, so that lost and repeated jobs do not make up for each other. */
static uint64_t fingerprint(uint64_t number)
{
	number = (number + 1) * 0x9e3779b97f4a7c15;
	return number ^ number >> 32;
}

void jobs_define(size_t count, void (*work)(size_t number))
{
	jobs.marker = count;
	jobs.work = work;
	sem_init(&jobs.marker_ran, 0, 0);
	for (size_t i = 0; i <= count; i++)
		jobs.checksum += fingerprint(i);
}

static struct tally *new_tally(void)
{
	unsigned int index = nr_tallies++;

	if (index >= ARRAY_SIZE(tallies))
		errx(1, "more than %zu threads have run jobs", ARRAY_SIZE(tallies));
	return &tallies[index];
}

void job_run(size_t number)
{
	if (!own_tally)
		own_tally = new_tally();
	if (jobs.work && number != jobs.marker)
		jobs.work(number);
	own_tally->checksum += fingerprint(number);
	atomic_store_explicit(&own_tally->runs, own_tally->runs + 1, memory_order_release);
	if (number == jobs.marker)
		sem_post(&jobs.marker_ran);
}

static uint64_t runs_so_far(void)
{
	uint64_t runs = 0;

	for (unsigned int i = 0; i < nr_tallies; i++)
		runs += tallies[i].runs;
	return runs;
}

void jobs_await(void)
{
	struct timespec deadline = { .tv_sec = time(NULL) + PATIENCE_S };
	uint64_t due = ++jobs.rounds * (jobs.marker + 1), checksum = 0;

	if (sem_timedwait(&jobs.marker_ran, &deadline))
		err(1, "the last job did not run");
	while (runs_so_far() < due) {
		if (time(NULL) > deadline.tv_sec)
			errx(1, "%ju jobs did not run", (uintmax_t)(due - runs_so_far()));
		sleep_ns(20 * US);
	}
	for (unsigned int i = 0; i < nr_tallies; i++)
		checksum += tallies[i].checksum;
	if (checksum != jobs.rounds * jobs.checksum)
		errx(1, "not every job ran exactly once");
}
