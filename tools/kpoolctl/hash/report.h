/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a person sees of a run: progress on a terminal, and the story that --verbose tells. */
#ifndef KPOOLCTL_HASH_REPORT_H
#define KPOOLCTL_HASH_REPORT_H

#include "jobs.h"

struct report {
	bool verbose;
	bool progress;
	int64_t started;
	char name[KPOOL_NAME_SIZE]; /* of the pool */
	unsigned int pool_size; /* as last told */
	struct kpool_stats pool, fallbacks; /* at the end */
};

/* For a verbose run's own pool. */
extern const struct kpool_hooks narrating_hooks;

void report_start(struct report *report, struct kpool *pool, bool verbose);
void report_growth(struct report *report, struct kpool *pool);
void report_progress(const struct report *report, const struct jobs *jobs,
		     const struct results *results);
/* The summary follows kpool_destroy(), before which a state may still be untold. */
void report_last_counts(struct report *report, const struct jobs *jobs);
void report_summary(const struct report *report, const struct results *results);

#endif
