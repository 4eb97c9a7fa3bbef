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
	fprintf(out, "kpool_%s%s{pool=\"%s\",name=\"%.*s\"%s} ", metric, suffix, pool->name,
		(int)strcspn(pool->name, "@"), pool->name, tags);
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
		print_count(out, "up", &scrape->pools[i], "", !scrape->pools[i].err);

	heading(out, "info", "gauge", "The pool's engine and creator.");
	for (const struct pool_sample *pool = scrape->pools; pool < scrape->down; pool++) {
		snprintf(tags, sizeof(tags), ",engine=\"%s\",pid=\"%d\",uid=\"%u\"",
			 engine_name(pool->stats.engine), pool->info.pid, pool->info.uid);
		print_count(out, "info", pool, tags, 1);
	}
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

static void print_histogram(FILE *out, const char *metric, const struct pool_sample *pool,
			    const char *label, const struct coarse_histogram *histogram)
{
	char tags[TAGS_SIZE], *end = tag_label(tags, label);

	for (unsigned int i = 0; i < NR_BOUNDS; i++) {
		sprintf(end, ",le=\"%.12g\"",
			(double)kpool_histogram_bound(BOUND_BUCKET(i)) / NSEC_PER_SEC);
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

static void print_labels(FILE *out, const struct scrape *scrape)
{
	char tags[TAGS_SIZE];

	heading(out, "task_errors_total", "counter", "Runs with a negative result.");
	for (const struct pool_sample *pool = scrape->pools; pool < scrape->down; pool++) {
		for (size_t i = 0; i < pool->nr_labels; i++) {
			tag_label(tags, pool->labels[i].name);
			print_count(out, "task_errors_total", pool, tags, pool->labels[i].errors);
		}
	}

	heading(out, "task_wait_seconds", "histogram", "From a task's submit to its start.");
	for (const struct pool_sample *pool = scrape->pools; pool < scrape->down; pool++) {
		for (size_t i = 0; i < pool->nr_labels; i++)
			print_histogram(out, "task_wait_seconds", pool, pool->labels[i].name,
					&pool->labels[i].wait);
	}

	heading(out, "task_run_seconds", "histogram", "From a task's start to its end.");
	for (const struct pool_sample *pool = scrape->pools; pool < scrape->down; pool++) {
		for (size_t i = 0; i < pool->nr_labels; i++)
			print_histogram(out, "task_run_seconds", pool, pool->labels[i].name,
					&pool->labels[i].run);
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
	print_labels(out, scrape);

	uselocale(users);
	if (utf8)
		freelocale(utf8);
}
