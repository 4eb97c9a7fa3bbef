// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A server under loads that fixed settings handle badly. Its requests sleep, and come on
 * a timetable whatever becomes of them. Policies.java mirrors this file.
 */
#include <err.h>
#include <errno.h>
#include <kpool.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

#define PATIENCE (150 * MS) /* of a client */
#define PHASE (3000 * MS)
#define SAMPLE (100 * MS)
#define SAMPLES (ARRAY_SIZE(places) * PHASE / SAMPLE)

static const char choices[] = "contestants: kpool[,KEY=VALUE...][,high] java[,QUEUE]\n"
			      "             (high gives the trickle a high priority)\n"
			      "workloads:   backend overload flood\n";

/* How many calls the back end serves at full speed, phase by phase. */
static const unsigned int places[] = { 16, 4, 32, 8 };

struct request {
	struct kpool_task task;
	int64_t cost, due;
	atomic_llong started, ended; /* like due, from the beginning; 0 until then */
};

/* Requests of one kind. */
struct stream {
	const char *label;
	int64_t cost, gap;
	struct request *requests;
	size_t sent;
};

struct workload {
	const char *name;
	int64_t length;
	struct stream main, trickle;
	void (*report)(struct workload *workload);
};

static struct kpool *pool;
static int64_t beginning;
static atomic_uint calls;
static bool has_backend, trickle_is_high;

static int64_t elapsed(void)
{
	return now_ns() - beginning;
}

/* Beyond its places, the back end gets less done in all. */
static double slowdown(unsigned int count, int64_t when)
{
	double excess = (double)count / places[when / PHASE % ARRAY_SIZE(places)];

	return has_backend && excess > 1 ? excess * excess : 1;
}

static int serve(struct kpool_task *task)
{
	struct request *request = (struct request *)task;

	request->started = elapsed();
	kpool_sleep((int64_t)((double)request->cost * slowdown(++calls, request->started)));
	calls--;
	request->ended = elapsed();
	return 0;
}

static void create_pool(void)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	char *words = strdup(options.contestant), *rest = words, *value;
	struct kpool_error why;

	config.core_size = options.workers;
	config.max_size = options.workers;
	config.queue_capacity = KPOOL_UNBOUNDED;
	if (!words || strcmp(strsep(&rest, ","), "kpool") != 0)
		errx(2, "no contestant '%s'\n%s", options.contestant, choices);
	while ((value = strsep(&rest, ","))) {
		const char *key = strsep(&value, "=");

		if (!strcmp(key, "high"))
			trickle_is_high = true;
		else if (kpool_config_parse(&config, key, value ?: "", &why) < 0)
			errx(2, "%s", why.text);
	}
	free(words);
	must(kpool_create(&config, &pool), "kpool_create");
}

static int64_t next_due(const struct stream *stream)
{
	return stream->gap ? (int64_t)stream->sent * stream->gap : KPOOL_FOREVER;
}

static void send_request(struct stream *stream, bool high)
{
	struct request *request = &stream->requests[stream->sent];
	int ret;

	request->task = (struct kpool_task){ .run = serve, .label = stream->label };
	request->cost = stream->cost;
	request->due = next_due(stream);
	stream->sent++;
	if (high)
		kpool_task_set_priority(&request->task, KPOOL_PRIORITY_HIGH);
	ret = kpool_execute(pool, &request->task);
	if (ret != -EBUSY)
		must(ret, "kpool_execute");
}

static void play(struct workload *workload)
{
	struct stream *streams[] = { &workload->main, &workload->trickle };

	for (size_t i = 0; i < 2 && streams[i]->gap; i++)
		streams[i]->requests = touched_memory(workload->length / streams[i]->gap + 1,
						      sizeof(struct request));
	span_begin();
	beginning = now_ns();
	for (;;) {
		bool trickles = next_due(streams[1]) < next_due(streams[0]);
		int64_t due = next_due(streams[trickles]);

		if (due >= workload->length)
			break;
		sleep_ns(due - elapsed());
		send_request(streams[trickles], trickles && trickle_is_high);
	}
	sleep_ns(PATIENCE);
	span_end();
}

static void report_sample(const char *what, size_t sample, double value)
{
	char metric[32];

	snprintf(metric, sizeof(metric), "%s@%lld", what, (long long)(sample * SAMPLE / MS));
	report(metric, value);
}

static void report_backend(struct workload *workload)
{
	const struct stream *stream = &workload->main;
	double done = 0, possible = 0;

	for (size_t sample = 0; sample < SAMPLES; sample++) {
		int64_t from = (int64_t)sample * SAMPLE, to = from + SAMPLE;
		unsigned int now_places = places[from / PHASE], ended = 0, busy = 0;

		for (size_t i = 0; i < stream->sent; i++) {
			int64_t start = stream->requests[i].started,
				end = stream->requests[i].ended;

			ended += end > from && end <= to;
			busy += start && start <= to && (!end || end > to);
		}
		report_sample("places", sample, now_places);
		report_sample("busy", sample, busy);
		report_sample("best", sample, 1000.0 * MS * now_places / (double)stream->cost);
		report_sample("rate", sample, 1000.0 * MS * ended / SAMPLE);
		done += ended;
		possible += (double)SAMPLE * now_places / (double)stream->cost;
	}
	report("percent_of_best", 100 * done / possible);
}

static size_t answered_in_time(const struct stream *stream, int64_t until)
{
	size_t count = 0;

	for (size_t i = 0; i < stream->sent; i++) {
		int64_t end = stream->requests[i].ended;

		count += end && end <= until && end - stream->requests[i].due <= PATIENCE;
	}
	return count;
}

/* In the main stream's run times. With @all, one that has not started counts as starting now. */
static double wait_in_runs(const struct workload *workload, const struct stream *stream,
			   unsigned int percent, bool all)
{
	int64_t *waits = touched_memory(stream->sent, sizeof(*waits)), now = elapsed();
	size_t count = 0;

	for (size_t i = 0; i < stream->sent; i++) {
		int64_t start = stream->requests[i].started;

		if (start || all)
			waits[count++] = (start ?: now) - stream->requests[i].due;
	}
	return (double)percentile(waits, count, percent) / (double)workload->main.cost;
}

static void report_overload(struct workload *workload)
{
	double capacity = (double)workload->length * options.workers / (double)workload->main.cost;

	report("percent_of_capacity",
	       100 * (double)answered_in_time(&workload->main, workload->length) / capacity);
	report("median_runs", wait_in_runs(workload, &workload->main, 50, false));
}

static void report_flood(struct workload *workload)
{
	const struct stream *trickle = &workload->trickle;

	report("percent_in_time",
	       100 * (double)answered_in_time(trickle, KPOOL_FOREVER) / (double)trickle->sent);
	report("p99_runs", wait_in_runs(workload, trickle, 99, true));
}

/* For 4 workers, the last two are twice what the pool can serve. */
static struct workload workloads[] = {
	{ "backend",
	  ARRAY_SIZE(places) * PHASE,
	  { .label = "call", .cost = 10 * MS, .gap = 250 * US },
	  {},
	  report_backend },
	{ "overload",
	  5000 * MS,
	  { .label = "call", .cost = 10 * MS, .gap = 1250 * US },
	  {},
	  report_overload },
	{ "flood",
	  5000 * MS,
	  { .label = "slow", .cost = 20 * MS, .gap = 2500 * US },
	  { .label = "quick", .cost = MS, .gap = 23 * MS },
	  report_flood },
};

int main(int argc, char **argv)
{
	struct workload *workload = workloads;
	char numbers[32];

	parse_options(argc, argv, choices);
	while (strcmp(workload->name, options.workload) != 0) {
		if (++workload == workloads + ARRAY_SIZE(workloads))
			errx(2, "no workload '%s'\n%s", options.workload, choices);
	}
	if (!strncmp(options.contestant, "java", 4)) {
		snprintf(numbers, sizeof(numbers), "%u%s", options.workers, options.contestant + 4);
		become_java("Policies", numbers);
	}

	has_backend = workload->report == report_backend;
	create_pool();
	play(workload);
	workload->report(workload);
	report_end(workload->main.sent + workload->trickle.sent);
	kpool_shutdown_now(pool, NULL);
	kpool_destroy(pool);
	return 0;
}
