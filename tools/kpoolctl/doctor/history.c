// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A mark is a time and the pool's count of completed tasks then. Its events are marks, so a change
 * by anyone can be judged. So are doctor's earlier visits: in a pool that was idle for days, only
 * they may show what it did under the present load.
 */
#include <sys/param.h>

#include "history.h"

#define SHORTEST_NS (200 * NSEC_PER_MSEC) /* a phase that can be measured */
#define ROUNDS 5 /* of all workers, so that it hardly matters where in their tasks they were */
#define MARKS_KEPT 32

struct mark {
	int64_t time_ns;
	uint64_t completed;
};

struct marks {
	struct mark *mark; /* by time */
	size_t count;
};

static struct mark mark_of(const struct look *look)
{
	return (struct mark){ look->time_ns, look->view.stats.completed };
}

static void add_mark(struct marks *marks, struct mark mark)
{
	GROW(marks->mark, marks->count + 1);
	marks->mark[marks->count++] = mark;
}

static struct mark parse_mark(json_t *pair)
{
	return (struct mark){ json_integer_value(json_array_get(pair, 0)),
			      json_integer_value(json_array_get(pair, 1)) };
}

static int by_time(const void *a, const void *b)
{
	return ORDER(((const struct mark *)a)->time_ns, ((const struct mark *)b)->time_ns);
}

static int64_t birth_ns(const struct evidence *evidence)
{
	return evidence->last.time_ns - evidence->last.view.stats.uptime_ns;
}

static struct marks collect_marks(const struct evidence *evidence, const struct notes *notes)
{
	const struct view *view = &evidence->last.view;
	json_t *visits = json_object_get(notes->saved, view->name);
	struct marks marks = {};
	size_t i;

	add_mark(&marks, (struct mark){ birth_ns(evidence), 0 });
	add_mark(&marks, mark_of(&evidence->first));
	add_mark(&marks, mark_of(&evidence->last));
	/* A module's pool may be a new one under an old name. */
	for (i = 0; i < json_array_size(visits); i++) {
		struct mark mark = parse_mark(json_array_get(visits, i));

		if (mark.time_ns > birth_ns(evidence))
			add_mark(&marks, mark);
	}
	/* Programs of version 0.1 leave the count at 0. */
	for (i = 0; i < view->nr_events; i++)
		if (view->events[i].completed)
			add_mark(&marks, (struct mark){ view->events[i].time_ns,
							view->events[i].completed });
	qsort(marks.mark, marks.count, sizeof(*marks.mark), by_time);
	return marks;
}

static bool covers(const struct mark *start, const struct mark *end, int64_t ns, double tasks)
{
	return end->time_ns - start->time_ns >= ns &&
	       (double)(end->completed - start->completed) >= tasks;
}

/* Goes back from the phase's last mark only as far as it must, which leaves out its start. */
static bool measure(const struct marks *marks, int64_t least_ns, struct phase *phase)
{
	const struct mark *start = NULL, *end = NULL;

	for (size_t i = marks->count; i-- && marks->mark[i].time_ns >= phase->from_ns;) {
		if (marks->mark[i].time_ns > phase->to_ns)
			continue;
		/* Better one round than an average that reaches back to another load. */
		if (start && covers(start, end, least_ns, phase->workers) &&
		    (end->time_ns - marks->mark[i].time_ns) / ROUNDS >
			    end->time_ns - start->time_ns)
			break;
		start = &marks->mark[i];
		end = end ?: start;
		if (covers(start, end, least_ns, ROUNDS * phase->workers))
			break;
	}
	if (start == end || end->time_ns - start->time_ns < least_ns / 2 ||
	    end->completed < start->completed)
		return false;
	phase->rate = (double)(end->completed - start->completed) * NSEC_PER_SEC /
		      (double)(end->time_ns - start->time_ns);
	return true;
}

static bool about_as_many(const struct phase *a, const struct phase *b)
{
	return a->workers < 1.2 * b->workers && b->workers < 1.2 * a->workers;
}

static void add_earlier(struct history *history, const struct phase *phase)
{
	if (about_as_many(&history->now, phase))
		return;
	for (size_t i = 0; i < history->count; i++) {
		if (about_as_many(&history->earlier[i], phase)) {
			history->earlier[i].times++;
			return;
		}
	}
	GROW(history->earlier, history->count + 1);
	history->earlier[history->count++] = *phase;
}

static bool is_resize(const struct kpool_event *event)
{
	return event->kind == KPOOL_EVENT_SETTING && event->key < KPOOL_NR_KEYS &&
	       SIZE_FIELDS & 1ULL << event->key;
}

/* Returns the latest change of size before event @*next, or NULL, and moves @*next to it. */
static const struct kpool_event *earlier_resize(const struct view *view, size_t *next)
{
	while (*next)
		if (is_resize(&view->events[--*next]))
			return &view->events[*next];
	return NULL;
}

/* Before the oldest event that is kept, anything may have changed. */
static int64_t known_since(const struct evidence *evidence)
{
	const struct view *view = &evidence->last.view;

	return view->nr_events < KPOOL_EVENTS_KEPT ? birth_ns(evidence) : view->events[0].time_ns;
}

void read_history(const struct evidence *evidence, const struct notes *notes,
		  struct history *history)
{
	const struct view *view = &evidence->last.view;
	struct marks marks = collect_marks(evidence, notes);
	size_t next = view->nr_events;
	const struct kpool_event *change = earlier_resize(view, &next);
	struct phase phase = {
		.config = view->config,
		.from_ns = change ? change->time_ns : known_since(evidence),
		.to_ns = evidence->last.time_ns,
		.workers = (double)evidence->busy / evidence->looks,
		.rate = per_second(evidence, RISE(evidence, completed)),
		.had_backlog = evidence->looks_queued == evidence->looks,
	};

	measure(&marks, evidence->last.time_ns - evidence->first.time_ns, &phase);
	*history = (struct history){ .now = phase };
	/* Changing several settings at once leaves phases that are too short to measure. */
	while (change && change->time_ns > evidence->last.time_ns - RECENT_NS) {
		kpool_config_set(&phase.config, change->key, change->old_value);
		phase.to_ns = change->time_ns;
		phase.workers = MIN(change->active, phase.config.max_size);
		phase.had_backlog = change->queued || change->active >= phase.config.max_size;
		phase.times = 1;
		change = earlier_resize(view, &next);
		phase.from_ns = change ? change->time_ns : known_since(evidence);
		if (phase.workers && measure(&marks, 2 * SHORTEST_NS, &phase))
			add_earlier(history, &phase);
	}
	free(marks.mark);
}

void free_history(struct history *history)
{
	free(history->earlier);
}

json_t *recent_marks(const struct notes *notes)
{
	json_t *marks = must(json_object()), *visits;
	const char *pool;

	json_object_foreach(notes->saved, pool, visits)
	{
		struct mark last = parse_mark(json_array_get(visits, json_array_size(visits) - 1));

		if (json_array_size(visits) && llabs(kpool_now() - last.time_ns) < RECENT_NS)
			json_put(marks, pool, json_deep_copy(visits));
	}
	return marks;
}

void mark_visit(const struct evidence *evidence, json_t *marks)
{
	const char *pool = evidence->last.view.name;
	const struct mark ends[] = { mark_of(&evidence->first), mark_of(&evidence->last) };
	json_t *visits = json_incref(json_object_get(marks, pool)) ?: must(json_array());

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		json_append(visits, json_pack("[II]", (json_int_t)ends[i].time_ns,
					      (json_int_t)ends[i].completed));
	while (json_array_size(visits) > MARKS_KEPT)
		json_array_remove(visits, 0);
	json_put(marks, pool, visits);
}
