// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Prometheus's text format, which wants all the series of one metric together. */
#include <inttypes.h>
#include <locale.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "../words.h"
#include "scrape.h"

/* At worst each byte of a label becomes \\xNN. */
#define TAGS_SIZE (5 * KPOOL_LABEL_SIZE + 64)

static void heading(FILE *out, const char *metric, const char *type, const char *help)
{
	fprintf(out, "# HELP kpool_%s %s\n# TYPE kpool_%s %s\n", metric, help, metric, type);
}

/* Everything but the value. No character of a pool's name needs an escape. */
static void series(FILE *out, const char *metric, const char *suffix,
		   const struct pool_sample *pool, const char *tags)
{
	int length = (int)strcspn(pool->name, "@");

	fprintf(out, "kpool_%s%s{pool=\"%.*s", metric, suffix, length, pool->name);
	if (pool->slot > 1)
		fprintf(out, "#%u", pool->slot);
	fprintf(out, "\",name=\"%.*s\"%s} ", length, pool->name, tags);
}

static void print_count(FILE *out, const char *metric, const struct pool_sample *pool,
			const char *tags, uint64_t count)
{
	series(out, metric, "", pool, tags);
	fprintf(out, "%" PRIu64 "\n", count);
}

static void print_seconds(FILE *out, uint64_t ns)
{
	fprintf(out, "%llu.%09llu\n", ns / NSEC_PER_SEC, ns % NSEC_PER_SEC);
}

static void print_counter(FILE *out, const struct scrape *scrape,
			  const struct kpool_counter *counter, const char *metric, const char *tags)
{
	for (const struct pool_sample *pool = scrape->pools; pool < scrape->down; pool++) {
		uint64_t value = kpool_counter_read(counter, &pool->stats, sizeof(pool->stats));

		series(out, metric, "", pool, tags);
		if (counter->unit == KPOOL_UNIT_NS)
			print_seconds(out, value);
		else
			fprintf(out, "%" PRIu64 "\n", value);
	}
}

static void print_counters(FILE *out, const struct scrape *scrape)
{
	const struct kpool_counter *counter;
	char tags[TAGS_SIZE];

	for (unsigned int i = 0; (counter = kpool_counter_at(i)); i++) {
		if (!counter->metric)
			continue;
		heading(out, counter->metric,
			counter->kind == KPOOL_COUNTER_GAUGE ? "gauge" : "counter", counter->help);
		print_counter(out, scrape, counter, counter->metric, "");
	}

	heading(out, "tasks_ended_total", "counter", "Tasks that ended.");
	for (unsigned int i = 0; (counter = kpool_counter_at(i)); i++) {
		snprintf(tags, sizeof(tags), ",outcome=\"%s\"", counter->name);
		if (counter->kind == KPOOL_COUNTER_OUTCOME)
			print_counter(out, scrape, counter, "tasks_ended_total", tags);
	}
}

static void print_identities(FILE *out, const struct scrape *scrape)
{
	char tags[TAGS_SIZE];

	heading(out, "up", "gauge", "Whether the pool answered.");
	for (size_t i = 0; i < scrape->count; i++)
		print_count(out, "up", &scrape->pools[i], "",
			    !scrape->pools[i].err && !scrape->pools[i].stats.stale_ns);

	heading(out, "info", "gauge", "The pool's engine and user.");
	for (const struct pool_sample *pool = scrape->pools; pool < scrape->down; pool++) {
		snprintf(tags, sizeof(tags), ",engine=\"%s\",uid=\"%u\"",
			 engine_name(pool->stats.engine), pool->info.uid);
		print_count(out, "info", pool, tags, 1);
	}

	heading(out, "pid", "gauge", "The process that made the pool, or 0.");
	for (const struct pool_sample *pool = scrape->pools; pool < scrape->down; pool++)
		print_count(out, "pid", pool, "", pool->info.pid);
}

static void print_conditions(FILE *out, const struct scrape *scrape)
{
	char tags[TAGS_SIZE];

	heading(out, "state", "gauge", "Whether the pool is in that state.");
	for (const struct pool_sample *pool = scrape->pools; pool < scrape->down; pool++) {
		for (enum kpool_state state = 0; kpool_state_name(state); state++) {
			snprintf(tags, sizeof(tags), ",state=\"%s\"", kpool_state_name(state));
			print_count(out, "state", pool, tags, pool->stats.state == state);
		}
	}

	heading(out, "alert", "gauge", "Whether the pool has an open incident of that kind.");
	for (const struct pool_sample *pool = scrape->pools; pool < scrape->down; pool++) {
		for (enum kpool_event_kind kind = 0; kind < KPOOL_NR_EVENT_KINDS; kind++) {
			if (!KPOOL_IS_INCIDENT(kind))
				continue;
			snprintf(tags, sizeof(tags), ",kind=\"%s\"", kpool_event_name(kind));
			print_count(out, "alert", pool, tags, pool->stats.alerts >> kind & 1);
		}
	}
}

static void print_limits(FILE *out, const struct scrape *scrape)
{
	heading(out, "core_workers", "gauge", "Workers that stay when idle.");
	for (const struct pool_sample *pool = scrape->pools; pool < scrape->down; pool++)
		print_count(out, "core_workers", pool, "", pool->stats.core_size);

	heading(out, "max_workers", "gauge", "Workers at most.");
	for (const struct pool_sample *pool = scrape->pools; pool < scrape->down; pool++)
		print_count(out, "max_workers", pool, "", pool->stats.max_size);

	heading(out, "limit_reason", "gauge", "Whether that is why no more workers may be busy.");
	for (const struct pool_sample *pool = scrape->pools; pool < scrape->down; pool++) {
		for (enum kpool_limit_reason why = 0; kpool_limit_reason_name(why); why++)
			print_count(out, "limit_reason", pool,
				    words(",reason=\"%s\"", kpool_limit_reason_name(why)).text,
				    pool->stats.limit_reason == why);
	}

	heading(out, "queue_capacity", "gauge", "Queued tasks at most.");
	for (const struct pool_sample *pool = scrape->pools; pool < scrape->down; pool++) {
		series(out, "queue_capacity", "", pool, "");
		if (pool->stats.queue_capacity == KPOOL_UNBOUNDED)
			fputs("+Inf\n", out);
		else
			fprintf(out, "%u\n", pool->stats.queue_capacity);
	}
}

/*
 * A label is any bytes, but the format takes only UTF-8. So a byte that is not
 * part of a printable character reads \xNN, and so does a backslash before an x:
 * two labels never become one series. Returns the end of @tags.
 */
static char *tag_label(char *tags, const char *label)
{
	size_t length;

	tags = stpcpy(tags, ",label=\"");
	for (size_t left = strlen(label); left; label += length, left -= length) {
		mbstate_t state = {};
		wchar_t wide;

		length = mbrtowc(&wide, label, left, &state);
		if (length > left || !(iswprint(wide) || wide == '\n') ||
		    !strncmp(label, "\\x", 2)) {
			length = 1;
			tags += sprintf(tags, "\\\\x%02x", (unsigned char)*label);
		} else if (strchr("\"\\\n", *label)) {
			tags += sprintf(tags, "\\%c", *label == '\n' ? 'n' : *label);
		} else {
			tags = mempcpy(tags, label, length);
		}
	}
	return stpcpy(tags, "\"");
}

/* @tags has room for more after @end. */
static void print_histogram(FILE *out, const char *metric, const struct pool_sample *pool,
			    char *tags, char *end, const struct coarse_histogram *histogram)
{
	for (unsigned int i = 0, edge = FIRST_BOUND; i < NR_BOUNDS; i++, edge = next_bound(edge)) {
		sprintf(end, ",le=\"%.13g\"", (double)kpool_histogram_bound(edge) / NSEC_PER_SEC);
		series(out, metric, "_bucket", pool, tags);
		fprintf(out, "%" PRIu64 "\n", histogram->below[i]);
	}
	stpcpy(end, ",le=\"+Inf\"");
	series(out, metric, "_bucket", pool, tags);
	fprintf(out, "%" PRIu64 "\n", histogram->count);

	*end = '\0';
	series(out, metric, "_sum", pool, tags);
	print_seconds(out, histogram->sum_ns);
	series(out, metric, "_count", pool, tags);
	fprintf(out, "%" PRIu64 "\n", histogram->count);
}

enum form {
	COUNT,
	SECONDS,
	HISTOGRAM
};

#define RUNS(member) offsetof(struct runs, member)

/* Every series for a label is multiplied by thousands, so by default only the plainest have one. */
static const struct run_metric {
	const char *name;
	enum form form;
	size_t offset;
	bool always_per_label;
	const char *help;
} run_metrics[] = {
	{ "task_runs_total", COUNT, RUNS(run.count), true, "Runs that have ended." },
	{ "task_errors_total", COUNT, RUNS(errors), true, "Runs with a negative result." },
	{ "task_waited_seconds_total", SECONDS, RUNS(wait.sum_ns), true,
	  "Time that those tasks waited for a worker." },
	{ "task_ran_seconds_total", SECONDS, RUNS(run.sum_ns), true, "Time that those tasks ran." },
	{ "task_cpu_seconds_total", SECONDS, RUNS(cpu_ns), false, "Time of runs on a CPU." },
	{ "task_blocked_seconds_total", SECONDS, RUNS(blocked_ns), false, "Time of runs asleep." },
	{ "task_cpu_wait_seconds_total", SECONDS, RUNS(cpu_wait_ns), false,
	  "Time of runs waiting for a CPU." },
	{ "task_wait_seconds", HISTOGRAM, RUNS(wait), false, "From a task's submit to its start." },
	{ "task_run_seconds", HISTOGRAM, RUNS(run), false, "From a task's start to its end." },
};

static void print_runs(FILE *out, const struct run_metric *metric, const struct pool_sample *pool,
		       const struct runs *runs)
{
	const void *value = (const char *)runs + metric->offset;
	char tags[TAGS_SIZE] = "",
	     *end = runs == &pool->total ? tags : tag_label(tags, runs->label);

	if (metric->form == HISTOGRAM) {
		print_histogram(out, metric->name, pool, tags, end, value);
	} else if (metric->form == SECONDS) {
		series(out, metric->name, "", pool, tags);
		print_seconds(out, *(const uint64_t *)value);
	} else {
		print_count(out, metric->name, pool, tags, *(const uint64_t *)value);
	}
}

static void print_run_metric(FILE *out, const struct scrape *scrape,
			     const struct run_metric *metric)
{
	heading(out, metric->name, metric->form == HISTOGRAM ? "histogram" : "counter",
		metric->help);
	for (const struct pool_sample *pool = scrape->pools; pool < scrape->down; pool++) {
		if (!metric->always_per_label && !pool->per_label) {
			print_runs(out, metric, pool, &pool->total);
			continue;
		}
		for (size_t i = 0; i < pool->nr_labels; i++)
			print_runs(out, metric, pool, &pool->labels[i]);
	}
}

void print_scrape(FILE *out, const struct scrape *scrape)
{
	/* The text is UTF-8 whatever the user's locale is. */
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	locale_t users = uselocale(utf8);

	print_identities(out, scrape);
	print_conditions(out, scrape);
	print_limits(out, scrape);
	print_counters(out, scrape);
	for (size_t i = 0; i < ARRAY_SIZE(run_metrics); i++)
		print_run_metric(out, scrape, &run_metrics[i]);

	uselocale(users);
	if (utf8)
		freelocale(utf8);
}
