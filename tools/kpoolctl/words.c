// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "words.h"

struct words words(const char *format, ...)
{
	struct words result;
	va_list args;

	va_start(args, format);
	vsnprintf(result.text, sizeof(result.text), format, args);
	va_end(args);
	return result;
}

struct words time_words(int64_t ns)
{
	static const struct {
		const char *name;
		int next; /* this many make the next unit */
	} units[] = {
		{ "ns", 1000 }, { "us", 1000 }, { "ms", 1000 }, { "s", 60 },
		{ "min", 60 },	{ "h", 24 },	{ "d", 0 },
	};
	double value = (double)ns;
	size_t unit = 0;

	while (units[unit].next && value >= units[unit].next - 0.5)
		value /= units[unit++].next;
	return words("%.*f%s", unit && value < 9.95, value, units[unit].name);
}

struct words count_words(uint64_t count)
{
	const char *prefix = "kMGTPE";

	if (count < 100000)
		return words("%u", (unsigned int)count);
	for (count /= 1000; count >= 10000; count /= 1000)
		prefix++;
	return words("%u%c", (unsigned int)count, *prefix);
}

struct words setting_words(const struct kpool_config *config, enum kpool_key key)
{
	struct words result;

	kpool_config_format(config, key, result.text, sizeof(result.text));
	return result;
}

struct words value_words(enum kpool_key key, int64_t value)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;

	if (kpool_config_set(&config, key, value))
		return words("%lld", (long long)value);
	return setting_words(&config, key);
}

struct words rule_words(const struct kpool_rules *rules, enum kpool_key key)
{
	if (rules->locked & 1ULL << key)
		return words("locked");
	if (rules->most[key] != KPOOL_FOREVER)
		return words("%s..%s", value_words(key, rules->least[key]).text,
			     value_words(key, rules->most[key]).text);
	if (rules->least[key])
		return words("%s..", value_words(key, rules->least[key]).text);
	return words("any");
}

struct words load_words(const struct kpool_stats *stats)
{
	return words("%s/%s", count_words(stats->active).text, count_words(stats->max_size).text);
}

struct words queue_words(const struct kpool_stats *stats)
{
	if (stats->queue_capacity == KPOOL_UNBOUNDED)
		return words("%s/inf", count_words(stats->queued).text);
	return words("%s/%s", count_words(stats->queued).text,
		     count_words(stats->queue_capacity).text);
}

struct words oldest_words(const struct kpool_stats *stats)
{
	return stats->queued ? time_words(stats->oldest_wait_ns) : words("-");
}

struct words longest_words(const struct kpool_stats *stats)
{
	return stats->longest_run_ns ? time_words(stats->longest_run_ns) : words("-");
}

struct words limit_words(const struct kpool_stats *stats)
{
	/* Programs of version 0.1 tell none. */
	if (!stats->limit)
		return words("-");
	return words("%u: %s", stats->limit, kpool_limit_reason_text(stats->limit_reason));
}

struct words counter_words(const struct kpool_counter *counter, const struct kpool_stats *stats)
{
	uint64_t value = kpool_counter_read(counter, stats, sizeof(*stats));

	return counter->unit == KPOOL_UNIT_NS && value ? time_words((int64_t)value) :
							 words("%llu", (unsigned long long)value);
}

struct words alert_words(const struct kpool_stats *stats)
{
	struct words result = { "-" };
	char *end = result.text;

	for (enum kpool_event_kind kind = 0; kind < KPOOL_NR_EVENT_KINDS; kind++)
		if (stats->alerts & 1U << kind)
			end = stpcpy(stpcpy(end, end > result.text ? "," : ""),
				     kpool_event_name(kind));
	return result;
}

struct words process_words(const struct view *view)
{
	if (!view->info.pid)
		return words("-");
	return words("%s[%d]", view->process ?: "", view->info.pid);
}

struct words quantile_words(const struct kpool_histogram *histogram, unsigned int per_million)
{
	return time_words(kpool_histogram_quantile(histogram, per_million));
}

const char *engine_name(enum kpool_engine engine)
{
	static const char *const names[] = {
		[KPOOL_ENGINE_AUTO] = "auto",
		[KPOOL_ENGINE_KERNEL] = "kernel",
		[KPOOL_ENGINE_EMBEDDED] = "embedded",
	};

	return engine < ARRAY_SIZE(names) ? names[engine] : NULL;
}

const char *state_word(const struct view *view)
{
	return !view->err && view->stats.stale_ns ? "stale" : view_state(view);
}

const char *worker_state(const struct kpool_worker *worker)
{
	if (!worker->busy)
		return "idle";
	return worker->blocked ? "blocked" : "running";
}

void worker_cells(const struct view *view, const struct kpool_worker *worker,
		  struct words cells[NR_WORKER_CELLS])
{
	cells[0] = words("%d", worker->tid);
	cells[1] = words("%s", is_stuck(view, worker) ? "stuck" : worker_state(worker));
	cells[2] = worker->busy ? time_words(worker->busy_ns) : words("-");
	cells[3] = words("%s", *worker->function_name ? worker->function_name : "-");
	cells[4] = words("%s", *worker->sleeps_in ? worker->sleeps_in : "-");
	cells[5] = words("%s", *worker->label ? worker->label : "-");
}

const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
