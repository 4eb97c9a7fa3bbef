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
	[KPOOL_LIMIT_DEMAND] = { "demand", "no more have been tried" },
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

static s64 in_ms(s64 ns)
{
	return div64_s64(ns, NSEC_PER_MSEC);
}

static int format_act(const struct kpool_event *event, char *text, size_t size)
{
	char who[PHRASE_SIZE], old[VALUE_TEXT_SIZE], value[VALUE_TEXT_SIZE];

	name_actor(&event->actor, who);
	if (event->kind == KPOOL_EVENT_STOP)
		return snprintf(text, size, "%s by %s",
				event->value == KPOOL_SHUTDOWN ? "shut down" : "stopped", who);
	if (event->kind == KPOOL_EVENT_INTERRUPT)
		return snprintf(text, size,
				"the task on worker %lld was interrupted after %lld ms by %s",
				event->value, in_ms(event->old_value), who);
	if (!kpool_key_name(event->key))
		return snprintf(text, size, "setting %u changed by %s", event->key, who);

	format_value(event->key, event->old_value, old, sizeof(old));
	format_value(event->key, event->value, value, sizeof(value));
	return snprintf(text, size, "%s changed from %s to %s by %s", kpool_key_name(event->key),
			old, value, who);
}

static void measure(const struct kpool_event *event, char phrase[PHRASE_SIZE])
{
	s64 value = event->value, threshold = event->threshold;

	switch (event->kind) {
	case KPOOL_EVENT_LOAD:
	case KPOOL_EVENT_FILL:
		snprintf(phrase, PHRASE_SIZE, "%s is %lld%% (threshold %lld%%)",
			 event->kind == KPOOL_EVENT_FILL ? "queue fill" : "load", value, threshold);
		break;
	case KPOOL_EVENT_AGE:
	case KPOOL_EVENT_STUCK:
		snprintf(phrase, PHRASE_SIZE, "%s %lld ms (threshold %lld ms)",
			 event->kind == KPOOL_EVENT_AGE ? "oldest task has waited" :
							  "a task has run for",
			 in_ms(value), in_ms(threshold));
		break;
	default:
		snprintf(phrase, PHRASE_SIZE, "%s: %lld in this burst (threshold %lld)",
			 kpool_event_name(event->kind), value, threshold);
	}
}

static int format_recovery(const struct kpool_event *event, char *text, size_t size)
{
	static const char *const counted[KPOOL_NR_EVENT_KINDS] = {
		[KPOOL_EVENT_REJECTIONS] = "rejection",
		[KPOOL_EVENT_TIMEOUTS] = "timeout",
		[KPOOL_EVENT_SHED] = "shed task",
	};
	char phrase[PHRASE_SIZE];

	if (counted[event->kind])
		return snprintf(text, size, "recovered after %lld %s%s", event->value,
				counted[event->kind], event->value == 1 ? "" : "s");
	if (event->kind == KPOOL_EVENT_STUCK)
		return snprintf(text, size, "recovered; no task is stuck");

	measure(event, phrase);
	if (!event->suppressed)
		return snprintf(text, size, "recovered; %s", phrase);
	return snprintf(text, size, "recovered after %llu peaks; %s", event->suppressed + 1,
			phrase);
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
	if (event->recovered)
		return format_recovery(event, text, size);

	measure(event, phrase);
	format_value(KPOOL_KEY_QUEUE_CAPACITY, event->queue_capacity, capacity, sizeof(capacity));
	return snprintf(text, size, "%s; %u of %u workers active, %llu of %s queued", phrase,
			event->active, event->max_size, event->queued, capacity);
}
PORT_EXPORT(kpool_event_format);
