/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a pool got done with the sizes that it has had lately. */
#ifndef KPOOLCTL_DOCTOR_HISTORY_H
#define KPOOLCTL_DOCTOR_HISTORY_H

#include "../notes.h"
#include "evidence.h"

#define RECENT_NS (900 * NSEC_PER_SEC)
#define SIZE_FIELDS (KPOOL_FIELD(CORE_SIZE) | KPOOL_FIELD(MAX_SIZE) | KPOOL_FIELD(GROWTH))

/* The time from one change of the SIZE_FIELDS to the next. */
struct phase {
	struct kpool_config config;
	int64_t from_ns, to_ns;
	double workers; /* that were active */
	double rate; /* tasks completed each second, towards its end */
	bool had_backlog; /* so the rate is all that it could do */
	unsigned int times; /* that the pool has had about this many workers */
};

/* Only the latest phase with each number of workers counts, since back ends change too. */
struct history {
	struct phase now;
	struct phase *earlier; /* the latest first */
	size_t count;
};

void read_history(const struct evidence *evidence, const struct notes *notes,
		  struct history *history);
void free_history(struct history *history);

/* Returns a copy of the notes without those that are too old to matter. */
json_t *recent_marks(const struct notes *notes);
/* Adds this visit to @marks, so that the next can tell what a cure has changed. */
void mark_visit(const struct evidence *evidence, json_t *marks);

#endif
