/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* One reading of the pools, and its text for Prometheus. */
#ifndef KPOOLCTL_METRICS_SCRAPE_H
#define KPOOLCTL_METRICS_SCRAPE_H

#include <stdio.h>

#include "../pools.h"

#define NR_BOUNDS 106 /* from 1 us to 18 minutes */

/* The option that metrics and serve share. */
#define PER_LABEL_OPTION "per-label", optional_argument, NULL, 'l'
#define PER_LABEL_HELP              \
	"  --per-label[=PATTERN]\n" \
	"                 give these pools' histograms for each label; by default all pools'\n"

static inline const char *per_label_pattern(void)
{
	return optarg ?: "*";
}

struct selection {
	const char *pools; /* a glob */
	const char *per_label; /* a glob, or NULL */
};

struct coarse_histogram {
	uint64_t below[NR_BOUNDS];
	uint64_t count;
	uint64_t sum_ns;
};

/* The runs of one label, or of a whole pool. */
struct runs {
	char label[KPOOL_LABEL_SIZE];
	uint64_t errors;
	uint64_t cpu_ns, blocked_ns, cpu_wait_ns;
	struct coarse_histogram wait, run;
};

struct pool_sample {
	const char *name;
	unsigned int slot; /* from 1: tells it from other pools with the same name before the @ */
	int err; /* unless 0, nothing below counts */
	struct kpool_stats stats;
	struct kpool_info info;
	bool per_label;
	struct runs total;
	struct runs *labels;
	size_t nr_labels;
};

struct scrape {
	struct pool_names names;
	struct pool_sample *pools; /* without those that have gone, or are another user's */
	size_t count;
	const struct pool_sample *down; /* those from here on did not answer */
};

/* scrape.c. It says why if it fails. A pool that does not answer is no failure. */
bool take_scrape(const struct selection *selection, struct scrape *scrape);
void free_scrape(struct scrape *scrape);
/* Returns the pool's own bucket that ends at the exported bound after the one at @bucket. */
unsigned int next_bound(unsigned int bucket);
#define FIRST_BOUND 15 /* that bucket ends at 1,024 ns */

/* slots.c. @all holds every pool of the machine. */
void assign_slots(struct pool_sample *pools, size_t count, const struct pool_names *all);

/* text.c */
void print_scrape(FILE *out, const struct scrape *scrape);

#endif
