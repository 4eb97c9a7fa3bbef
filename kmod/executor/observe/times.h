/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Splitting a worker's runs into time on a CPU, blocked, and waiting for a CPU. */
#ifndef KPOOL_OBSERVE_TIMES_H
#define KPOOL_OBSERVE_TIMES_H

#include "observer.h"

/* Only the worker's own thread uses this. */
struct times {
	const struct kpool_sched_thread *totals;
	u64 blocked_ns, cpu_wait_ns; /* how much of the totals belongs to earlier runs */
};

/* Before a run that does not directly follow another. Returns NULL without scheduler events. */
static inline struct times *times_begin(struct times *times,
					const struct kpool_sched_thread *totals)
{
	*times = (struct times){ totals, READ_ONCE(totals->blocked_ns),
				 READ_ONCE(totals->cpu_wait_ns) };
	return READ_ONCE(totals->id) ? times : NULL;
}

/* What does not fit came after the run's end was read from the clock, so it is the next run's. */
static inline u64 times_take(u64 *taken, u64 total, u64 most)
{
	u64 part = min(total - *taken, most);

	*taken += part;
	return part;
}

static inline void times_split(struct times *times, struct sample *sample)
{
	u64 ran = max_t(s64, sample->ran, 0);

	sample->blocked = times_take(&times->blocked_ns, READ_ONCE(times->totals->blocked_ns), ran);
	sample->cpu_wait = times_take(&times->cpu_wait_ns, READ_ONCE(times->totals->cpu_wait_ns),
				      ran - sample->blocked);
	sample->split = true;
}

#endif
