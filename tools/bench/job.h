/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What every contestant's tasks do, and how the end of a round is seen. */
#ifndef BENCH_JOB_H
#define BENCH_JOB_H

#include <stddef.h>

/* Jobs below @count call @work, if any. Job @count is the marker, to be submitted last. */
void jobs_define(size_t count, void (*work)(size_t number));
/* Returns once each has run, and fails if one ran twice or never does. */
void jobs_await(void);

#endif
