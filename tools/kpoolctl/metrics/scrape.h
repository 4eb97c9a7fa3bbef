/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* One reading of every pool, and its text for Prometheus. */
#ifndef KPOOLCTL_METRICS_SCRAPE_H
#define KPOOLCTL_METRICS_SCRAPE_H

#include <stdio.h>

#include "../pools.h"

/* Every 16th edge of the pool's own buckets: the powers of 4 from 1,024 ns to 275 s. */
#define NR_BOUNDS 15
#define BOUND_BUCKET(bound) (16 * (bound) + 15)

struct coarse_histogram {
	uint64_t below[NR_BOUNDS];
	uint64_t count;
	uint64_t sum_ns;
};

struct label_sample {
	char name[KPOOL_LABEL_SIZE];
	uint64_t errors;
	struct coarse_histogram wait, run;
};

struct pool_sample {
	const char *name;
	int err; /* unless 0, nothing below counts */
	struct kpool_stats stats;
	struct kpool_info info;
	struct label_sample *labels;
	size_t nr_labels;
};

struct scrape {
	struct pool_names names;
	struct pool_sample *pools; /* without those that have gone, or are another user's */
	size_t count;
	const struct pool_sample *down; /* those from here on did not answer */
};

/* Says why if it fails. A pool that does not answer is no failure. */
bool take_scrape(struct scrape *scrape);
void free_scrape(struct scrape *scrape);
void print_scrape(FILE *out, const struct scrape *scrape);

#endif
