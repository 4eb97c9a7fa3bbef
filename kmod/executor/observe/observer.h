/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What only a pool that someone can look at pays for: labels, histograms and alerts. */
#ifndef KPOOL_OBSERVE_OBSERVER_H
#define KPOOL_OBSERVE_OBSERVER_H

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
	struct list_head node; /* on tallies, unless the count is 0 */
	struct sample samples[16];
};

struct event_ring {
	u64 count; /* of all that it has held */
	struct kpool_event events[KPOOL_EVENTS_KEPT];
};

struct observer {
	/* Only ever added to, under out.lock, so that submitters can search without it. */
	u8 slots[LABEL_SLOTS]; /* indexes into labels, by hash; 0 is free */
	unsigned int nr_labels;
	struct kpool_label *labels[KPOOL_MAX_LABELS]; /* their figures need out.lock */
	struct list_head tallies; /* needs out.lock */

	/* Protected by both of the executor's locks. */
	struct incident incidents[KPOOL_NR_EVENT_KINDS]; /* the other kinds never open */
	s64 age_at; /* when a waiting task could be too old, at the earliest */
	s64 stuck_at; /* when to look at the runs again */
	s64 longest_run; /* at the last look */
	struct event_ring alerts; /* every event but KPOOL_EVENT_LIMIT */
	struct event_ring decisions; /* those are many, and must not push the others out */
};

struct executor;

/* labels.c. These need out.lock. */
void tally_make_room(struct executor *ex, struct tally *tally);
void tallies_flush(struct executor *ex);

/* alerts.c. This needs out.lock too. */
const struct kpool_event *event_after(const struct observer *observer, u64 after);

/* These need both locks. */
void alert_limit(struct executor *ex, unsigned int old, unsigned int limit,
		 enum kpool_limit_reason reason);
void count_blocked(struct executor *ex, int change);
void alert_interrupt(struct executor *ex, s32 tid, s64 ran, const struct kpool_actor *actor);

/* These need main_lock too, and may drop the other two. */
s64 longest_run(struct executor *ex);
void look_for_stuck(struct executor *ex);

/* runs.c. These take the locks themselves. */
int read_workers(struct executor *ex, u64 first, char *views, size_t size, size_t count);
int exec_interrupt_run(struct executor *ex, u64 run, const struct kpool_actor *outsider);

#endif
