// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* kpoolctl watch */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "ask.h"
#include "json.h"
#include "words.h"

/* A pool keeps its events, so one that is found late has lost none. */
#define SCAN_NS (NSEC_PER_SEC / 2)
/* Each try at a silent program holds up the other pools' events. */
#define RETRY_NS (10 * NSEC_PER_SEC)
#define SPARE_FDS 12

struct source {
	char name[KPOOL_NAME_SIZE]; /* first, for bsearch() */
	int fd; /* or a negative errno; -ECONNRESET once the pool has gone */
	uint64_t last_event;
	int64_t retry_at;
};

struct watch {
	const char *pattern;
	bool json;
	struct source *sources; /* in the order of struct pool_names */
	size_t count;
};

/* @ns: on the monotonic clock. */
static struct words date_words(int64_t ns)
{
	char day[32] = "", zone[8] = "";
	struct timespec wall;
	struct tm parts;

	clock_gettime(CLOCK_REALTIME, &wall);
	ns = wall.tv_sec * NSEC_PER_SEC + wall.tv_nsec -
	     (ns > 0 && ns < kpool_now() ? kpool_now() - ns : 0);
	wall.tv_sec = ns / NSEC_PER_SEC;
	if (localtime_r(&wall.tv_sec, &parts)) {
		strftime(day, sizeof(day), "%FT%T", &parts);
		strftime(zone, sizeof(zone), "%z", &parts);
	}
	return words("%s.%03lld%s", day, ns % NSEC_PER_SEC / NSEC_PER_MSEC, zone);
}

/* Something that the watcher has noticed, rather than the pool. */
static void print_note(const struct watch *watch, const char *name, const char *kind,
		       const char *text)
{
	struct words time = date_words(kpool_now());

	if (watch->json)
		print_json_line(json_pack("{s:s, s:s, s:s, s:s}", "time", time.text, "pool", name,
					  "kind", kind, "text", text));
	else
		printf("%s %s: %s\n", time.text, name, text);
}

static void print_event(const struct watch *watch, struct source *source,
			const struct kpool_event *event)
{
	struct words time = date_words(event->time_ns);
	char text[EVENT_TEXT_SIZE];

	if (event->number > source->last_event + 1)
		print_note(watch, source->name, "lost",
			   words("%llu events were overwritten before they were read",
				 event->number - source->last_event - 1)
				   .text);
	source->last_event = event->number;

	if (watch->json) {
		print_json_line(event_json(source->name, time.text, event));
		return;
	}
	kpool_event_format(event, text, sizeof(text));
	printf("%s %s: %s\n", time.text, source->name, text);
}

static void end_source(const struct watch *watch, struct source *source)
{
	close(source->fd);
	source->fd = -ECONNRESET;
	source->retry_at = KPOOL_FOREVER;
	print_note(watch, source->name, "gone", "the pool has ended");
}

/* One ring's worth at most, so that a busy pool cannot starve the others. */
static void drain_source(const struct watch *watch, struct source *source)
{
	for (int i = 0; i <= KPOOL_EVENTS_KEPT && source->fd >= 0; i++) {
		struct kpool_event event;
		ssize_t length = read(source->fd, &event, sizeof(event));

		if (length < 0 && (errno == EAGAIN || errno == EINTR))
			return;
		if (length == sizeof(event))
			print_event(watch, source, &event);
		else
			end_source(watch, source);
	}
}

static int ask_to_watch(const char *name, size_t i, void *data)
{
	const struct source *source = (const struct source *)data + i;
	int fd;

	if (source->fd >= 0 || source->retry_at > kpool_now())
		return -EALREADY;

	/* The next scan needs a few descriptors too. */
	fd = kpool_watch(name);
	if (fd < sysconf(_SC_OPEN_MAX) - SPARE_FDS)
		return fd;
	close(fd);
	return -EMFILE;
}

static void attach_sources(struct watch *watch, const struct pool_names *names)
{
	int *fds = ask_pools(names, ask_to_watch, watch->sources);

	for (size_t i = 0; i < watch->count; i++) {
		struct source *source = &watch->sources[i];

		if (fds[i] == -EALREADY || source->fd >= 0 || is_gone(source->name, fds[i]))
			continue;
		if (fds[i] < 0 && fds[i] != source->fd)
			say("cannot watch '%s': %s", source->name,
			    explain_error(source->name, fds[i]));
		source->fd = fds[i];
		source->retry_at = kpool_now() + RETRY_NS;
	}
	free(fds);
}

static int compare_name(const void *name, const void *source)
{
	return strverscmp(name, source);
}

/* Moves what is known of the pool out of the list of the previous scan. */
static void inherit_source(struct watch *watch, const char *name, struct source *source)
{
	struct source *known = NULL;

	if (watch->count)
		known = bsearch(name, watch->sources, watch->count, sizeof(*known), compare_name);

	/* A module's pool can come back under its old name. */
	if (known && (known->fd != -ECONNRESET || strchr(name, '@'))) {
		*source = *known;
		known->fd = -ENOENT;
	} else {
		*source = (struct source){ .fd = -ENOENT };
		snprintf(source->name, sizeof(source->name), "%s", name);
	}
}

static bool scan(struct watch *watch)
{
	struct pool_names names;
	struct source *sources;

	if (!match_pools(watch->pattern, &names))
		return false;

	sources = must(calloc(names.count + 1, sizeof(*sources)));
	for (size_t i = 0; i < names.count; i++)
		inherit_source(watch, names.name[i], &sources[i]);
	for (size_t i = 0; i < watch->count; i++) {
		drain_source(watch, &watch->sources[i]);
		if (watch->sources[i].fd >= 0)
			end_source(watch, &watch->sources[i]);
	}
	free(watch->sources);
	watch->sources = sources;
	watch->count = names.count;
	attach_sources(watch, &names);
	free_pool_names(&names);
	return true;
}

/* poll() takes no more entries than a process may have descriptors, so it gets only open ones. */
static void relay_events(struct watch *watch, int timeout_ms)
{
	struct pollfd *fds = must(calloc(watch->count + 1, sizeof(*fds)));
	size_t count = 0;

	for (size_t i = 0; i < watch->count; i++)
		if (watch->sources[i].fd >= 0)
			fds[count++] = (struct pollfd){ watch->sources[i].fd, POLLIN, 0 };
	poll(fds, count, timeout_ms);
	for (size_t i = 0, polled = 0; i < watch->count; i++)
		if (watch->sources[i].fd >= 0 && fds[polled++].revents)
			drain_source(watch, &watch->sources[i]);
	free(fds);
}

static int watch_pools(int argc, char **argv)
{
	struct watch watch = { .json = json_option(argc, argv) };
	int64_t scan_at = 0;
	struct rlimit files;

	watch.pattern = optional_pattern(argc, argv);
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}

	while (!fflush(stdout)) {
		int64_t left = scan_at - kpool_now();

		if (left > 0)
			relay_events(&watch, (int)(left / NSEC_PER_MSEC) + 1);
		else if (scan(&watch))
			scan_at = kpool_now() + SCAN_NS;
		else
			break;
	}
	free(watch.sources);
	return EXIT_FAILURE;
}

const struct command watch_command = {
	.name = "watch",
	.synopsis = "[--json] [PATTERN]",
	.summary = "Print alerts, recoveries and changes as they happen.",
	.help = "It starts with the events that each pool has kept, takes in pools that appear\n"
		"later, and runs until it is interrupted.\n"
		"\n"
		"  --json  print an object on each line\n"
		"\n"
		"Examples:\n"
		"  kpoolctl watch\n"
		"  kpoolctl watch --json 'ingest*' | jq 'select(.kind == \"setting\")'\n",
	.run = watch_pools,
};
