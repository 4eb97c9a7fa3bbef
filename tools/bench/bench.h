/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What the benchmark programs share. One run is one measurement, printed as a
 * line of JSON. Any failure ends the program.
 */
#ifndef BENCH_H
#define BENCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define US 1000LL
#define MS 1000000LL
#define CANNOT 3 /* the exit status when a contestant has no way to do a workload */

struct options {
	const char *contestant;
	const char *workload;
	size_t tasks; /* 0 until the workload has given its default */
	unsigned int workers;
	unsigned int rounds; /* more than one is for profiling */
	unsigned int stretch; /* multiplies the time that tasks compute and sleep */
};

extern struct options options;

void parse_options(int argc, char **argv, const char *choices);

/* Returns @result, unless it is a negative errno. */
long must(long result, const char *what);
/* Zeroed, page-aligned and already faulted in. */
void *touched_memory(size_t count, size_t size);
int64_t now_ns(void);
void sleep_ns(int64_t ns);
/* Sorts @times. */
int64_t percentile(int64_t *times, size_t count, unsigned int percent);
/* Runs @main_class, which lies beside this program, on the workload and @numbers. */
void become_java(const char *main_class, const char *numbers);

/*
 * The measured part of a run. If $BENCH_PERF names a directory with the FIFOs ctl and ack
 * of perf's --control, perf counts or records this part alone.
 */
void span_begin(void);
/* Returns how long it lasted. */
int64_t span_end(void);
/* While warming up, spans are kept from perf. */
void span_rehearse(bool rehearse);

void report(const char *metric, double value);
/* Adds what every measurement has, from the last span, and ends the line. */
void report_end(size_t tasks);

#endif
