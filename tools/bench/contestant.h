/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef BENCH_CONTESTANT_H
#define BENCH_CONTESTANT_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * struct contestant - An executor, as the workloads see it.
 * @name: On the command line.
 * @start: Makes a pool for jobs numbered below @jobs.
 * @submit: Has the pool call job_run() with each number from @first up to @end.
 * @settle: Optional. Tidies up after a round, off the clock.
 * @largest: Optional. The most threads that the pool has had.
 * @stop: Optional. Removes what would outlive the process.
 * @one_submitter: Why only one thread may submit, if so.
 */
struct contestant {
	const char *name;
	void (*start)(unsigned int workers, size_t jobs);
	void (*submit)(size_t first, size_t end);
	void (*settle)(void);
	unsigned int (*largest)(void);
	void (*stop)(void);
	const char *one_submitter;
};

/* Each ends with a nameless entry. */
extern const struct contestant kpool_contestants[], c_peers[], cxx_peers[];

void job_run(size_t number);

#ifdef __cplusplus
}
#endif

#endif
