/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Everyday uses other than a plain stream, each written as its library's docs would. */
#ifndef BENCH_USES_H
#define BENCH_USES_H

#ifdef __cplusplus
extern "C" {
#endif

#include "bench.h"

#define PIECES 16 /* in a fan-out */
#define IN_FLIGHT 64 /* through an event loop */

/**
 * struct use - One contestant's way to do one workload.
 * @workload: On the command line.
 * @contestant: Likewise.
 * @start: Optional. Makes the pool.
 * @play: Does the workload once at @size, and returns the sum that proves it.
 */
struct use {
	const char *workload;
	const char *contestant;
	void (*start)(void);
	long (*play)(size_t size);
};

/* Each ends with an empty entry. */
extern const struct use c_uses[], cxx_uses[], peer_uses[];

/* How many strands the workload "strands-few" or "strands-many" has. */
size_t strand_count(void);
/* Computes for a microsecond, and returns 1. */
long piece(void);

#ifdef __cplusplus
}
#endif

#endif
