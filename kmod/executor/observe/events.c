// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Events in words. They may come from another user's program, so no member is trusted. */
#include "executor/settings/config.h"

#define PHRASE_SIZE 96

const char *kpool_event_name(enum kpool_event_kind kind)
{
	static const char *const names[] = {
		[KPOOL_EVENT_LOAD] = "load",
		[KPOOL_EVENT_FILL] = "fill",
		[KPOOL_EVENT_AGE] = "age",
		[KPOOL_EVENT_REJECTIONS] = "rejections",
		[KPOOL_EVENT_TIMEOUTS] = "timeouts",
		[KPOOL_EVENT_STOP] = "stop",
		[KPOOL_EVENT_SETTING] = "setting",
		[KPOOL_EVENT_STUCK] = "stuck",
		[KPOOL_EVENT_INTERRUPT] = "interrupt",
		[KPOOL_EVENT_SHED] = "shed",
		[KPOOL_EVENT_LIMIT] = "limit",
	};

	return (unsigned int)kind < ARRAY_SIZE(names) ? names[kind] : NULL;
}
PORT_EXPORT(kpool_event_name);

static const struct {
	const char *name, *text;
} reasons[] = {
	[KPOOL_LIMIT_MAX_SIZE] = { "max_size", "max_size allows no more" },
	[KPOOL_LIMIT_BLOCKING] = { "blocking", "core_size plus the workers that sleep" },
	[KPOOL_LIMIT_DEMAND] = { "demand", "no more have been needed" },
	[KPOOL_LIMIT_GAIN] = { "gain", "more workers finished more tasks" },
	[KPOOL_LIMIT_NO_GAIN] = { "no_gain", "more workers finished no more tasks" },
	[KPOOL_LIMIT_HARM] = { "harm", "more workers finished fewer tasks" },
	[KPOOL_LIMIT_COMPUTING] = { "computing", "the tasks need CPUs, not workers" },
	[KPOOL_LIMIT_HUNG] = { "hung", "no task ends, so a few more are tried" },
};

const char *kpool_limit_reason_name(enum kpool_limit_reason reason)
{
	return (unsigned int)reason < ARRAY_SIZE(reasons) ? reasons[reason].name : NULL;
}
PORT_EXPORT(kpool_limit_reason_name);

const char *kpool_limit_reason_text(enum kpool_limit_reason reason)
{
	return kpool_limit_reason_name(reason) ? reasons[reason].text : "for an unknown reason";
}
PORT_EXPORT(kpool_limit_reason_text);

static int format_decision(const struct kpool_event *event, char *text, size_t size)
{
	const char *why = kpool_limit_reason_text(event->key);

	if (event->value == event->old_value)
		return snprintf(text, size, "limit stays at %lld: %s", event->value, why);
	return snprintf(text, size, "limit changed from %lld to %lld: %s", event->old_value,
			event->value, why);
}

static void name_actor(const struct kpool_actor *actor, char phrase[PHRASE_SIZE])
{
	char command[sizeof(actor->command)] = "";
	size_t i;

	for (i = 0; i < sizeof(command) - 1 && actor->command[i]; i++) {
		command[i] = actor->command[i];
		if (command[i] < ' ' || command[i] > '~')
			command[i] = '?';
	}
	if (actor->outside)
		snprintf(phrase, PHRASE_SIZE, "%s (pid %d, uid %u)", command, actor->pid,
			 actor->uid);
	else
		snprintf(phrase, PHRASE_SIZE, "the pool's creator");
}

static int format_act(const struct kpool_event *event, char *text, size_t size)
{
	char who[PHRASE_SIZE], old[VALUE_TEXT_SIZE], value[VALUE_TEXT_SIZE];

	name_actor(&event->actor, who);
	if (event->kind == KPOOL_EVENT_STOP)
		return snprintf(text, size, "%s by %s",
				event->value == KPOOL_SHUTDOWN ? "shut down" : "stopped", who);
	if (!kpool_key_name(event->key))
		return snprintf(text, size, "setting %u changed by %s", event->key, who);

	format_value(event->key, event->old_value, old, sizeof(old));
	format_value(event->key, event->value, value, sizeof(value));
	return snprintf(text, size, "%s changed from %s to %s by %s", kpool_key_name(event->key),
			old, value, who);
}

static void measure(const struct kpool_event *event, char phrase[PHRASE_SIZE])
{
	const char *name = kpool_event_name(event->kind);

	if (event->kind == KPOOL_EVENT_AGE)
		snprintf(phrase, PHRASE_SIZE, "oldest task has waited %lld ms (threshold %lld ms)",
			 div64_s64(event->value, NSEC_PER_MSEC),
			 div64_s64(event->threshold, NSEC_PER_MSEC));
	else if (event->kind < KPOOL_EVENT_AGE)
		snprintf(phrase, PHRASE_SIZE, "%s is %lld%% (threshold %lld%%)",
			 event->kind == KPOOL_EVENT_FILL ? "queue fill" : name, event->value,
			 event->threshold);
	else
		snprintf(phrase, PHRASE_SIZE, "%s: %lld in this burst (threshold %lld)", name,
			 event->value, event->threshold);
}

int kpool_event_format(const struct kpool_event *event, char *text, size_t size)
{
	char phrase[PHRASE_SIZE], capacity[VALUE_TEXT_SIZE];

	if (!kpool_event_name(event->kind))
		return snprintf(text, size, "an event of kind %u", event->kind);
	if (event->kind == KPOOL_EVENT_LIMIT)
		return format_decision(event, text, size);
	if (!KPOOL_IS_INCIDENT(event->kind))
		return format_act(event, text, size);

	measure(event, phrase);
	if (event->recovered)
		return snprintf(text, size, "recovered; %s; %llu suppressed", phrase,
				event->suppressed);

	format_value(KPOOL_KEY_QUEUE_CAPACITY, event->queue_capacity, capacity, sizeof(capacity));
	return snprintf(text, size, "%s; %u of %u workers active, %llu of %s queued", phrase,
			event->active, event->max_size, event->queued, capacity);
}
PORT_EXPORT(kpool_event_format);
