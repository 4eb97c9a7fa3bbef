// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Incidents and events. An incident opens the moment its threshold is reached and
 * closes once all has been calm for a while; each makes one event. Events go into
 * a ring that overwrites, so a reader that stalls delays nobody.
 */
#include "executor/core/internal.h"

static const struct kpool_event *ring_after(const struct event_ring *ring, u64 after)
{
	u64 low = ring->count - min_t(u64, ring->count, KPOOL_EVENTS_KEPT), high = ring->count;

	while (low < high) {
		u64 middle = low + (high - low) / 2;

		if (ring->events[middle & (KPOOL_EVENTS_KEPT - 1)].number > after)
			high = middle;
		else
			low = middle + 1;
	}
	return low < ring->count ? &ring->events[low & (KPOOL_EVENTS_KEPT - 1)] : NULL;
}

/* The first event that is still kept and has a number above @after, or NULL. */
const struct kpool_event *event_after(const struct observer *observer, u64 after)
{
	const struct kpool_event *alert = ring_after(&observer->alerts, after);
	const struct kpool_event *decision = ring_after(&observer->decisions, after);

	return !alert || (decision && decision->number < alert->number) ? decision : alert;
}

/* Returns the event, with the pool's figures in it, for the caller to complete. */
static struct kpool_event *log_event(struct executor *ex, enum kpool_event_kind kind,
				     const struct kpool_actor *actor)
{
	u64 number = ++ex->stats.events;
	struct event_ring *ring = kind == KPOOL_EVENT_LIMIT ? &ex->observer->decisions :
							      &ex->observer->alerts;
	struct kpool_event *event = &ring->events[ring->count++ & (KPOOL_EVENTS_KEPT - 1)];

	assert_locked(ex);
	*event = (struct kpool_event){
		.number = number,
		.time_ns = clock_now(),
		.kind = kind,
		.active = nr_active(ex),
		.max_size = ex->config.max_size,
		.queue_capacity = ex->config.queue_capacity,
		.queued = nr_queued(ex) + nr_parked(ex),
		.completed = ex->out.completed,
	};
	if (actor)
		event->actor = *actor;
	if (ex->announces & ANNOUNCE_BIT(KPOOL_ANNOUNCE_EVENTS))
		ex->unannounced |= ANNOUNCE_BIT(KPOOL_ANNOUNCE_EVENTS);
	return event;
}

static void publish(struct executor *ex, const struct kpool_event *event)
{
	trace_kpool_alert(ex->name, event);
	ex->news = true;
}

void alert_setting(struct executor *ex, enum kpool_key key, s64 old,
		   const struct kpool_actor *actor)
{
	struct kpool_event *event;

	if (!ex->observer)
		return;

	if (key == KPOOL_KEY_ALERT_STUCK || key == KPOOL_KEY_ALERT_CALM)
		ex->observer->stuck_at = 0;

	event = log_event(ex, KPOOL_EVENT_SETTING, actor);
	event->key = key;
	event->old_value = old;
	event->value = config_get(&ex->config, key);
	publish(ex, event);
}

void alert_limit(struct executor *ex, unsigned int old, unsigned int limit,
		 enum kpool_limit_reason reason)
{
	struct kpool_event *event;

	if (!ex->observer)
		return;

	event = log_event(ex, KPOOL_EVENT_LIMIT, NULL);
	event->key = reason;
	event->old_value = old;
	event->value = limit;
	publish(ex, event);
}

void alert_stop(struct executor *ex, const struct kpool_actor *actor)
{
	struct kpool_event *event;

	if (!ex->observer || !actor)
		return;

	event = log_event(ex, KPOOL_EVENT_STOP, actor);
	event->value = exec_state(ex);
	publish(ex, event);
}

void alert_interrupt(struct executor *ex, s32 tid, s64 ran, const struct kpool_actor *actor)
{
	struct kpool_event *event;

	if (!ex->observer)
		return;

	event = log_event(ex, KPOOL_EVENT_INTERRUPT, actor);
	event->value = tid;
	event->old_value = ran;
	publish(ex, event);
}

static void report(struct executor *ex, enum kpool_event_kind kind, bool open, s64 value,
		   s64 threshold)
{
	struct incident *incident = &ex->observer->incidents[kind];
	struct kpool_event *event = log_event(ex, kind, NULL);

	event->recovered = !open;
	event->value = value;
	event->threshold = threshold;
	event->suppressed = incident->suppressed;
	incident->open = open;
	incident->suppressed = 0;
	ex->stats.alerts ^= 1U << kind;
	publish(ex, event);
}

static bool is_calm(struct executor *ex, const struct incident *incident, s64 now)
{
	return !incident->high && time_add(incident->last_seen, ex->config.alert_calm_ns) <= now;
}

static void watch_gauge(struct executor *ex, enum kpool_event_kind kind, s64 value, s64 threshold,
			s64 now)
{
	struct incident *incident = &ex->observer->incidents[kind];
	bool high = threshold && value >= threshold;

	/* It may have fallen unseen, on the per-task path, only a moment ago. */
	if (high || incident->high)
		incident->last_seen = now;
	incident->suppressed += incident->open && high && !incident->high;
	incident->high = high;
	if (incident->open ? is_calm(ex, incident, now) : high)
		report(ex, kind, high, value, threshold);
}

/* A burst is a run of occurrences with no calm between them. */
static void watch_counter(struct executor *ex, enum kpool_event_kind kind, u64 total, s64 threshold,
			  s64 now)
{
	struct incident *incident = &ex->observer->incidents[kind];

	if (is_calm(ex, incident, now)) {
		if (incident->open)
			report(ex, kind, false, (s64)(incident->total - incident->base), threshold);
		incident->base = incident->total;
	}
	if (total == incident->total)
		return;

	if (incident->open)
		incident->suppressed += total - incident->total;
	incident->total = total;
	incident->last_seen = now;
	if (!incident->open && threshold && total - incident->base >= (u64)threshold)
		report(ex, kind, true, (s64)(total - incident->base), threshold);
}

static bool has_bound(struct executor *ex)
{
	return ex->config.queue_capacity && ex->config.queue_capacity != KPOOL_UNBOUNDED;
}

static s64 percent(s64 part, s64 whole)
{
	return part ? div64_s64(100 * part, whole) : 0;
}

static bool has_waiting(struct executor *ex)
{
	return nr_queued(ex) || ex->strands.nr_held;
}

s64 oldest_wait(struct executor *ex, s64 now)
{
	s64 since = now;

	if (!ex->observer)
		return 0;
	if (nr_queued(ex))
		since = min(since, queue_oldest(ex)->priv.queued_at);
	if (ex->strands.nr_held)
		since = min(since, strand_first_held(ex)->priv.queued_at);
	return now - since;
}

static void watch_age(struct executor *ex, s64 now)
{
	struct observer *observer = ex->observer;
	s64 threshold = ex->config.alert_age_ns;
	s64 age = oldest_wait(ex, now);

	watch_gauge(ex, KPOOL_EVENT_AGE, age, threshold, now);
	if (observer->age_at <= now || observer->age_at > time_limit(now, threshold))
		observer->age_at = KPOOL_FOREVER;
	if (has_waiting(ex) && age < threshold)
		observer->age_at = min(observer->age_at, time_add(now, threshold - age));
}

/*
 * Looks at the runs only when the oldest could have become stuck. A run that begins later cannot
 * be stuck sooner, so the per-task path takes no part; and it begins without exec_unlock() only
 * after or inside another. Once nothing runs, there is nothing to wake up for.
 */
static void watch_stuck(struct executor *ex, s64 now)
{
	struct observer *observer = ex->observer;
	s64 threshold = ex->config.alert_stuck_ns;

	if (!threshold || !ex->nr_running) {
		observer->longest_run = 0;
		observer->stuck_at = KPOOL_FOREVER;
	} else if (observer->stuck_at == KPOOL_FOREVER) {
		observer->stuck_at = time_add(now, threshold);
	}
	watch_gauge(ex, KPOOL_EVENT_STUCK, observer->longest_run, threshold, now);
}

/* For the tick, at stuck_at. */
void look_for_stuck(struct executor *ex)
{
	s64 threshold = ex->config.alert_stuck_ns, longest = longest_run(ex);
	s64 wait = longest < threshold ? threshold - longest : ex->config.alert_calm_ns;

	ex->observer->longest_run = longest;
	ex->observer->stuck_at = time_add(clock_now(), wait);
}

/* Returns when it has to look again, if nothing happens before. */
s64 alerts_reconcile(struct executor *ex)
{
	const struct kpool_config *config = &ex->config;
	s64 now, next;
	unsigned int kind;

	assert_locked(ex);
	if (!ex->observer || exec_state(ex) >= KPOOL_TIDYING)
		return KPOOL_FOREVER;

	now = clock_now();
	watch_gauge(ex, KPOOL_EVENT_LOAD, percent(nr_active(ex), config->max_size),
		    config->alert_load, now);
	watch_gauge(ex, KPOOL_EVENT_FILL,
		    has_bound(ex) ? percent(nr_queued(ex) + nr_parked(ex), config->queue_capacity) :
				    0,
		    config->alert_fill, now);
	watch_age(ex, now);
	watch_stuck(ex, now);
	watch_counter(ex, KPOOL_EVENT_REJECTIONS, ex->nr_overloads, config->alert_rejections, now);
	watch_counter(ex, KPOOL_EVENT_TIMEOUTS, ex->stats.expired + ex->stats.overran,
		      config->alert_timeouts, now);
	watch_counter(ex, KPOOL_EVENT_SHED, ex->stats.tasks_shed, 1, now);

	next = min(ex->observer->age_at, ex->observer->stuck_at);
	for (kind = 0; kind < KPOOL_NR_EVENT_KINDS; kind++) {
		const struct incident *incident = &ex->observer->incidents[kind];

		if (incident->open)
			next = min(next, time_add(incident->last_seen, config->alert_calm_ns));
	}
	return next;
}

/* How many more tasks can be queued unseen, because none of them can open an incident. */
s64 alerts_credit(struct executor *ex)
{
	const struct observer *observer = ex->observer;
	s64 fill;

	if (!observer)
		return KPOOL_FOREVER;
	if (ex->config.alert_age_ns && observer->age_at == KPOOL_FOREVER &&
	    !observer->incidents[KPOOL_EVENT_AGE].open)
		return -backlog(ex);
	if (!ex->config.alert_fill || !has_bound(ex) || observer->incidents[KPOOL_EVENT_FILL].high)
		return KPOOL_FOREVER;

	fill = div64_s64((s64)ex->config.queue_capacity * ex->config.alert_fill + 99, 100);
	return fill - 1 - backlog(ex) - nr_parked(ex);
}
