/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a row of looks at a pool has shown. */
#ifndef KPOOLCTL_DOCTOR_EVIDENCE_H
#define KPOOLCTL_DOCTOR_EVIDENCE_H

#include "../words.h"

struct look {
	struct view view;
	int64_t time_ns;
	int64_t cpu_ns; /* that the pool's program has used, or -1 */
};

struct evidence {
	struct look first, last; /* both with labels; the last with events */
	unsigned int looks;
	/* At how many looks: */
	unsigned int looks_queued; /* tasks waited */
	unsigned int looks_full; /* the pool had no room */
	unsigned int looks_held_back; /* tasks waited, though fewer than core_size were running */
	bool shrinking; /* more workers were active than max_size now allows */
	unsigned int peak_active;
	uint64_t busy, blocked; /* workers, summed over the looks */
	uint64_t peak_rejected; /* from one look to the next */
};

/* How much a counter rose from the first look to the last. */
#define RISE(evidence, counter) \
	((evidence)->last.view.stats.counter - (evidence)->first.view.stats.counter)

/* Observes the pools for @span_ns, and returns the evidence on each. */
struct evidence *gather_evidence(const struct pool_names *names, int64_t span_ns);
void free_evidence(struct evidence *evidence, size_t count);

/* Some runs that have ended. */
struct runs {
	uint64_t count;
	double run_ns, wait_ns; /* in all */
};

/* Those of the label with index @label that ended between the first look and the last. */
struct runs label_runs(const struct evidence *evidence, size_t label);
int64_t observed_ns(const struct evidence *evidence);
double per_second(const struct evidence *evidence, uint64_t count);
/* Tasks offered while it was observed, whatever became of them. */
uint64_t offered(const struct evidence *evidence);
/* Of the tasks that ended meanwhile, or if those were few, of all before. 0 if it is unknown. */
double mean_run_ns(const struct evidence *evidence);
/* CPUs that the workers kept busy. */
double cpus_used(const struct evidence *evidence);
/* Whether no task ended, and no worker began another, although there is work to do. */
bool has_stalled(const struct evidence *evidence);

#endif
