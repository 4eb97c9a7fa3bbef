// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "observed.h"
#include "pools.h"

struct kpool_error last_refusal;

struct kpool_config named(unsigned int core, unsigned int max, unsigned int queue)
{
	struct kpool_config config = sized(core, max, queue);

	config.name = "observed";
	config.alert_fill = 0;
	config.alert_age_ns = 0;
	config.alert_stuck_ns = 0;
	config.alert_rejections = 0;
	config.alert_timeouts = 0;
	config.alert_calm_ns = HOUR;
	return config;
}

struct kpool *make_named(unsigned int core, unsigned int max, unsigned int queue)
{
	struct kpool_config config = named(core, max, queue);

	return create(&config);
}

struct probe *labelled(struct probe *probe, const char *label)
{
	probe->task.label = label;
	return probe;
}

struct kpool *open_from_outside(struct kpool *pool)
{
	struct kpool *handle;
	int err = kpool_open(kpool_name(pool), &handle);

	if (err)
		die("kpool_open(%s) gave %d", kpool_name(pool), err);
	return handle;
}

int set_text(struct kpool *pool, const char *key, const char *value)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	int index = kpool_config_parse(&config, key, value, NULL);

	if (index < 0)
		die("%s=%s is no setting", key, value);
	last_refusal = (struct kpool_error){};
	return kpool_reconfigure(pool, &config, 1ULL << index, &last_refusal);
}

static bool find_event(struct kpool *pool, enum kpool_event_kind kind, bool recovered,
		       struct kpool_event *event)
{
	for (uint64_t seen = 0; !kpool_get_event(pool, seen, event); seen = event->number)
		if (event->kind == kind && event->recovered == recovered)
			return true;
	return false;
}

struct kpool_event await_event(struct kpool *pool, enum kpool_event_kind kind, bool recovered)
{
	struct kpool_event event;

	AWAIT(find_event(pool, kind, recovered, &event));
	return event;
}

int count_events(struct kpool *pool, enum kpool_event_kind kind)
{
	struct kpool_event event;
	int count = 0;

	for (uint64_t seen = 0; !kpool_get_event(pool, seen, &event); seen = event.number)
		count += event.kind == kind;
	return count;
}

bool read_watched(int fd, struct kpool_event *event)
{
	struct pollfd source = { .fd = fd, .events = POLLIN };
	ssize_t length;

	if (poll(&source, 1, LONG_WAIT / MS) != 1)
		die("the watcher was never woken");
	length = read(fd, event, sizeof(*event));
	if (length && length != sizeof(*event))
		die("the watcher read %zd bytes: %m", length);
	return length;
}

const char *in_words(const struct kpool_event *event)
{
	static char text[256];

	kpool_event_format(event, text, sizeof(text));
	return text;
}

static int is_wanted(const char *name, void *wanted)
{
	return !strcmp(name, wanted);
}

bool is_listed(const char *name)
{
	int found = kpool_list(is_wanted, (void *)name);

	if (found < 0)
		die("kpool_list() gave %d", found);
	return found;
}
