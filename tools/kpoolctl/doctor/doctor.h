/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* doctor.c gathers evidence, diagnose.c reads it, and cure.c finds what the creator allows. */
#ifndef KPOOLCTL_DOCTOR_H
#define KPOOLCTL_DOCTOR_H

#include "../words.h"

/* What a row of looks at one pool has shown. */
struct evidence {
	struct view last;
	struct kpool_stats first;
	unsigned int looks, looks_queued, looks_full;
	uint64_t busy, blocked; /* workers, summed over the looks */
	uint64_t peak_rejected; /* from one look to the next */
	uint64_t first_runs, first_run_ns; /* over all labels */
};

/* A command line in the making. */
struct cure {
	const struct view *view;
	uint64_t fields;
	int64_t value[KPOOL_NR_KEYS];
	uint64_t hindered; /* settings whose lock or bound stood in the way */
};

void sum_runs(const struct view *view, uint64_t *runs, uint64_t *run_ns);
/* Prints what is wrong, and returns whether anything is. */
bool diagnose(const struct evidence *evidence, int64_t too_long_ns);

/* Takes the allowed value nearest to @value, if that moves the setting from @now towards it. */
bool propose(struct cure *cure, enum kpool_key key, int64_t now, int64_t value);
/* Lets @size workers run. With a @growth other than QUEUE_FULL they come on demand. */
void propose_workers(struct cure *cure, unsigned int size, enum kpool_growth growth);
void print_cure(const struct cure *cure);

#endif
