/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What only a pool that someone can look at pays for: labels, histograms and alerts. */
#ifndef KPOOL_CORE_OBSERVER_H
#define KPOOL_CORE_OBSERVER_H

#include "records.h"

#define LABEL_NONE 0
#define LABEL_OTHER 1
#define LABEL_SLOTS (2 * KPOOL_MAX_LABELS)

struct incident {
	bool open; /* raised, and not yet recovered */
	bool high; /* a gauge was past its threshold at the last look */
	s64 last_seen;
	u64 total; /* a counter at the last look */
	u64 base; /* that counter before this burst */
	u64 suppressed;
};

/* One run of a task, as its label counts it. */
struct sample {
	s64 waited;
	s64 ran;
	u8 label;
	bool failed;
	bool split; /* the rest is known; see times.h */
	u64 blocked;
	u64 cpu_wait;
};

/*
 * A busy worker's latest samples. Workers share the histograms, so counting each sample
 * at once would cost several cache misses a task. A reader flushes these first.
 */
struct tally {
	unsigned int count;
	struct sample samples[16];
};

struct observer {
	/* Only ever added to, under out.lock, so that submitters can search without it. */
	u8 slots[LABEL_SLOTS]; /* indexes into labels, by hash; 0 is free */
	unsigned int nr_labels;
	struct kpool_label *labels[KPOOL_MAX_LABELS]; /* their figures need out.lock */

	/* Protected by both of the executor's locks. */
	struct incident incidents[KPOOL_NR_EVENT_KINDS]; /* the other kinds never open */
	s64 age_at; /* when a waiting task could be too old, at the earliest */
	struct kpool_event events[KPOOL_EVENTS_KEPT];
};

#endif
