// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Rejections by a pool that has workers enough. */
#include <sys/param.h>

#include "checks.h"

/* Returns how many bursts the pool remembers since it was last given other sizes. */
static unsigned int recall_bursts(const struct view *view, uint64_t *largest)
{
	unsigned int bursts = 0;
	int64_t now = kpool_now();

	*largest = 0;
	for (size_t i = 0; i < view->nr_events; i++) {
		const struct kpool_event *event = &view->events[i];

		if (event->kind == KPOOL_EVENT_SETTING && event->key <= KPOOL_KEY_QUEUE_CAPACITY) {
			bursts = 0;
			*largest = 0;
		}
		if (event->kind != KPOOL_EVENT_REJECTIONS || event->time_ns < now - RECENT_NS)
			continue;
		bursts += !event->recovered;
		if (bursts)
			*largest = MAX(*largest, (uint64_t)event->value);
	}
	return bursts;
}

bool check_bursts(const struct patient *p)
{
	uint64_t capacity = p->stats->queue_capacity, largest;
	unsigned int bursts = recall_bursts(p->view, &largest);
	struct cure cure = new_cure(p->view);
	json_t *finding;

	/* Under caller_runs a rejection loses nothing: it is how the program paces itself. */
	if (p->view->config.reject == KPOOL_REJECT_CALLER_RUNS || capacity == KPOOL_UNBOUNDED ||
	    (!RISE(p->evidence, rejected) && bursts < 2))
		return false;

	largest = MIN(MAX(largest, p->evidence->peak_rejected), KPOOL_MAX_CAPACITY);
	finding = add_finding(p->findings, p->view->name, "bursts");
	tell(finding,
	     "Rejections come in bursts, of up to %llu tasks, with room to spare between them. A queue of %u is too short to carry one over.",
	     (unsigned long long)largest, p->stats->queue_capacity);
	/* Twice, since a look may have fallen in the middle of a burst. */
	propose(&cure, KPOOL_KEY_QUEUE_CAPACITY,
		(int64_t)MIN(capacity + 2 * largest, KPOOL_MAX_CAPACITY));
	prescribe(finding, &cure, NEEDS_LESS_WORK);
	return true;
}

bool check_timers(const struct patient *p)
{
	unsigned int limit = p->view->config.max_delayed;
	struct cure cure = new_cure(p->view);
	json_t *finding;

	if (!RISE(p->evidence, rejected) || !p->stats->delayed ||
	    p->stats->delayed < limit - limit / 10)
		return false;

	finding = add_finding(p->findings, p->view->name, "too_many_timers");
	tell(finding, "It refuses to schedule more tasks: %llu wait for their time, of at most %u.",
	     p->stats->delayed, limit);
	propose(&cure, KPOOL_KEY_MAX_DELAYED, MIN(2LL * limit, KPOOL_MAX_CAPACITY));
	prescribe(finding, &cure, NEEDS_LESS_WORK);
	return true;
}
