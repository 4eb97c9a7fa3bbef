// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <stdio.h>

#include "json.h"
#include "words.h"

static void put_number(json_t *object, const char *key, json_int_t value)
{
	json_put(object, key, json_integer(value));
}

json_t *text_json(const char *text)
{
	json_t *json = text ? json_string(text) : json_null();
	char *escaped;

	if (json)
		return json;
	escaped = printable(text);
	/* A locale such as Latin-1 finds bytes printable that are still not UTF-8. */
	json = json_string(escaped);
	for (char *byte = escaped; !json && *byte; byte++)
		if (*byte & 0x80)
			*byte = '?';
	json = json ?: json_string(escaped);
	free(escaped);
	return json;
}

/* A number, or a word such as "unbounded". */
static json_t *setting_json(struct words value)
{
	return json_loads(value.text, JSON_DECODE_ANY, NULL) ?: json_string(value.text);
}

static json_t *counts_json(const struct kpool_stats *stats)
{
	const struct kpool_counter *counter;
	json_t *json = must(json_object());

	for (unsigned int i = 0; (counter = kpool_counter_at(i)); i++)
		put_number(json, counter->name,
			   (json_int_t)kpool_counter_read(counter, stats, sizeof(*stats)));
	return json;
}

static json_t *histogram_json(const struct kpool_histogram *histogram)
{
	json_t *json = must(json_object());

	put_number(json, "sum", (json_int_t)histogram->sum_ns);
	put_number(json, "p50", kpool_histogram_quantile(histogram, 500000));
	put_number(json, "p90", kpool_histogram_quantile(histogram, 900000));
	put_number(json, "p99", kpool_histogram_quantile(histogram, 990000));
	put_number(json, "p999", kpool_histogram_quantile(histogram, 999000));
	return json;
}

static json_t *label_json(const struct kpool_label *label)
{
	json_t *json = must(json_pack("{so}", "name", text_json(label->name)));

	put_number(json, "count", (json_int_t)label->count);
	put_number(json, "errors", (json_int_t)label->errors);
	json_put(json, "wait_ns", histogram_json(&label->wait));
	json_put(json, "run_ns", histogram_json(&label->run));
	put_number(json, "cpu_ns", (json_int_t)label->cpu_ns);
	put_number(json, "blocked_ns", (json_int_t)label->blocked_ns);
	put_number(json, "cpu_wait_ns", (json_int_t)label->cpu_wait_ns);
	return json;
}

static json_t *name_json(const char *name)
{
	return text_json(*name ? name : NULL);
}

static json_t *worker_json(const struct view *view, const struct kpool_worker *worker)
{
	json_t *json = must(json_pack("{si ss sb}", "tid", worker->tid, "state",
				      worker_state(worker), "stuck", is_stuck(view, worker)));

	json_put(json, "label", text_json(worker->busy ? worker->label : NULL));
	put_number(json, "busy_ns", worker->busy_ns);
	put_number(json, "run", (json_int_t)worker->run);
	json_put(json, "function", name_json(worker->function_name));
	json_put(json, "sleeps_in", name_json(worker->sleeps_in));
	return json;
}

static json_t *rule_json(const struct kpool_info *info, enum kpool_key key)
{
	const struct kpool_rules *rules = &info->rules;
	json_t *json = must(json_object());

	json_put(json, "value", setting_json(value_words(key, info->intended.value[key])));
	json_put(json, "locked", json_boolean(rules->locked & 1ULL << key));
	if (rules->least[key])
		json_put(json, "least", setting_json(value_words(key, rules->least[key])));
	if (rules->most[key] != KPOOL_FOREVER)
		json_put(json, "most", setting_json(value_words(key, rules->most[key])));
	return json;
}

static void put_details(json_t *json, const struct view *view)
{
	json_t *creator = must(json_object());
	json_t *labels = must(json_array()), *workers = must(json_array());

	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++)
		if (has_setting(&view->info, key))
			json_put(creator, kpool_key_name(key), rule_json(&view->info, key));
	for (size_t i = 0; i < view->nr_labels; i++)
		if (view->labels[i].count)
			json_append(labels, label_json(&view->labels[i]));
	for (size_t i = 0; i < view->nr_workers; i++)
		json_append(workers, worker_json(view, &view->workers[i]));

	json_put(json, "no_outside_stop", json_boolean(view->info.rules.no_stop));
	json_put(json, "outside_interrupt", json_boolean(view->info.rules.may_interrupt));
	json_put(json, "creator", creator);
	json_put(json, "labels", labels);
	json_put(json, "workers", workers);
}

static json_t *share_json(uint64_t part, unsigned int whole)
{
	return whole && whole != KPOOL_UNBOUNDED ? json_real((double)part / whole) : json_null();
}

static void put_health(json_t *json, const struct kpool_stats *stats)
{
	json_t *alerts = must(json_array());

	for (enum kpool_event_kind kind = 0; kind < KPOOL_NR_EVENT_KINDS; kind++)
		if (stats->alerts & 1U << kind)
			json_append(alerts, json_string(kpool_event_name(kind)));

	json_put(json, "load", share_json(stats->active, stats->max_size));
	json_put(json, "fill", share_json(stats->queued, stats->queue_capacity));
	json_put(json, "alerts", alerts);
	json_put(json, "limit_reason", text_json(kpool_limit_reason_name(stats->limit_reason)));
}

static json_t *pool_json(const struct view *view, bool details)
{
	json_t *json = must(json_pack("{ss ss}", "name", view->name, "state", view_state(view)));

	if (view->err)
		return json;

	json_put(json, "engine", text_json(engine_name(view->stats.engine)));
	json_put(json, "pid", view->info.pid ? json_integer(view->info.pid) : json_null());
	put_number(json, "uid", view->info.uid);
	json_put(json, "process", text_json(view->process));
	json_put(json, "cgroup", text_json(view->cgroup));
	put_health(json, &view->stats);
	for (enum kpool_key key = 0; key < KPOOL_NR_KEYS; key++)
		if (has_setting(&view->info, key))
			json_put(json, kpool_key_name(key),
				 setting_json(setting_words(&view->config, key)));
	must(json_object_update_new(json, counts_json(&view->stats)) ? NULL : json);
	if (details)
		put_details(json, view);
	return json;
}

/* A failed write shows when the standard output is flushed. */
static void print(json_t *json, size_t flags)
{
	json_dumpf(json, stdout, flags | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
	putchar('\n');
	json_decref(json);
}

void print_pools_json(const struct view *views, size_t count, bool details)
{
	json_t *pools = must(json_array());

	for (size_t i = 0; i < count; i++)
		if (!is_gone(views[i].name, views[i].err))
			json_append(pools, pool_json(&views[i], details));
	print_json(json_pack("{so}", "pools", pools));
}

void print_json(json_t *json)
{
	print(must(json), JSON_INDENT(2));
}

void print_json_line(json_t *json)
{
	print(must(json), JSON_COMPACT);
}

static json_t *actor_json(const struct kpool_actor *actor)
{
	struct words command = words("%.*s", (int)sizeof(actor->command), actor->command);

	if (!actor->outside)
		return json_string("creator");
	return json_pack("{si sI so}", "pid", actor->pid, "uid", (json_int_t)actor->uid, "command",
			 text_json(command.text));
}

json_t *event_json(const char *pool, const char *time, const struct kpool_event *event)
{
	json_t *json = must(json_pack("{ss ss ss}", "time", time, "pool", pool, "kind",
				      kpool_event_name(event->kind) ?: "unknown"));
	char text[EVENT_TEXT_SIZE];

	kpool_event_format(event, text, sizeof(text));
	json_put(json, "text", json_string(text));
	put_number(json, "number", (json_int_t)event->number);
	if (KPOOL_IS_INCIDENT(event->kind)) {
		json_put(json, "recovered", json_boolean(event->recovered));
		put_number(json, "value", event->value);
		put_number(json, "threshold", event->threshold);
		put_number(json, "suppressed", (json_int_t)event->suppressed);
	} else if (event->kind == KPOOL_EVENT_LIMIT) {
		put_number(json, "old", event->old_value);
		put_number(json, "new", event->value);
		json_put(json, "reason", text_json(kpool_limit_reason_name(event->key)));
	} else {
		json_put(json, "by", actor_json(&event->actor));
	}
	if (event->kind == KPOOL_EVENT_SETTING) {
		json_put(json, "key", text_json(kpool_key_name(event->key)));
		json_put(json, "old", setting_json(value_words(event->key, event->old_value)));
		json_put(json, "new", setting_json(value_words(event->key, event->value)));
	}
	if (event->kind == KPOOL_EVENT_INTERRUPT)
		put_number(json, "tid", event->value);
	put_number(json, "active", event->active);
	put_number(json, "queued", (json_int_t)event->queued);
	return json;
}
