/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What only a pool that someone can look at pays for: labels, histograms and alerts. */
#ifndef KPOOL_CORE_OBSERVER_H
#define KPOOL_CORE_OBSERVER_H

#include "port.h"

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

struct observer {
	/* Only ever added to, under out.lock, so that submitters can search without it. */
	u8 slots[LABEL_SLOTS]; /* indexes into labels, by hash; 0 is free */
	unsigned int nr_labels;
	struct kpool_label *labels[KPOOL_MAX_LABELS]; /* their figures need out.lock */

	/* Protected by both of the executor's locks. */
	struct incident incidents[KPOOL_NR_INCIDENTS];
	s64 age_at; /* when a waiting task could be too old, at the earliest */
	struct kpool_event events[KPOOL_EVENTS_KEPT];
};

/* 8 buckets of 64 ns, then 8 for each power of two. */
static inline unsigned int histogram_bucket(u64 ns)
{
	unsigned int shift = 63 - 3 - __builtin_clzll(ns | 512);

	return min_t(u64, (shift - 6) * 8 + (ns >> shift), KPOOL_BUCKETS - 1);
}

static inline void histogram_add(struct kpool_histogram *histogram, s64 ns)
{
	/* The clock is read outside the locks, so an interval can come out negative. */
	ns = max_t(s64, ns, 0);
	histogram->sum_ns += ns;
	histogram->buckets[histogram_bucket(ns)]++;
}

#endif
