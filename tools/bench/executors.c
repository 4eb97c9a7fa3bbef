// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* One workload on one executor. Executors.java mirrors this file and job.c. */
#include <err.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"
#include "contestant.h"
#include "job.h"

#define SUBMITTERS 4

static const char choices[] =
	"contestants: kpool kpool-named kpool-spin kpool-call kpool-batch kpool-on-block\n"
	"             kpool-java-rule kpool-server kpool-server-4 glib libuv asio tbb java futex\n"
	"workloads:   empty-1 empty-4 2us 10us latency blocking blocking-cold\n";

struct workload {
	const char *name;
	size_t tasks;
	void (*work)(size_t number);
	void (*submit)(void); /* begins the span */
	bool cold; /* no round to warm up, so a pool that grows pays for its threads */
};

static const struct contestant *contestant;
static int64_t *delays; /* the time of a job's submit, until it starts */
static pthread_barrier_t start_line;

static void compute(int64_t ns)
{
	int64_t end = now_ns() + ns * options.stretch;

	while (now_ns() < end)
		;
}

static void work_2us(size_t number)
{
	compute(2 * US);
}

static void work_10us(size_t number)
{
	compute(10 * US);
}

static void work_blocking(size_t number)
{
	if (number % 10)
		compute(20 * US);
	else
		sleep_ns(2 * MS * options.stretch);
}

static void note_delay(size_t number)
{
	delays[number] = now_ns() - delays[number];
}

static void submit_all(void)
{
	span_begin();
	contestant->submit(0, options.tasks);
}

static void *submit_share(void *arg)
{
	size_t share = (size_t)arg;

	pthread_barrier_wait(&start_line);
	contestant->submit(options.tasks * share / SUBMITTERS,
			   options.tasks * (share + 1) / SUBMITTERS);
	return NULL;
}

static void submit_from_threads(void)
{
	pthread_t threads[SUBMITTERS];

	pthread_barrier_init(&start_line, NULL, SUBMITTERS + 1);
	for (size_t i = 0; i < SUBMITTERS; i++)
		must(-pthread_create(&threads[i], NULL, submit_share, (void *)i), "pthread_create");
	span_begin();
	pthread_barrier_wait(&start_line);
	for (size_t i = 0; i < SUBMITTERS; i++)
		pthread_join(threads[i], NULL);
	pthread_barrier_destroy(&start_line);
}

static void submit_apart(void)
{
	span_begin();
	for (size_t i = 0; i < options.tasks; i++) {
		delays[i] = now_ns();
		contestant->submit(i, i + 1);
		sleep_ns(200 * US * options.stretch);
	}
}

static const struct workload workloads[] = {
	{ "empty-1", 500000, .submit = submit_all },
	{ "empty-4", 500000, .submit = submit_from_threads },
	{ "2us", 100000, work_2us, .submit = submit_all },
	{ "10us", 30000, work_10us, .submit = submit_all },
	{ "latency", 1000, note_delay, .submit = submit_apart },
	{ "blocking", 2000, work_blocking, .submit = submit_all },
	{ "blocking-cold", 2000, work_blocking, submit_all, .cold = true },
};

static void report_delays(void)
{
	report("median_us", (double)percentile(delays, options.tasks, 50) / US);
	report("p99_us", (double)percentile(delays, options.tasks, 99) / US);
}

static void play_round(const struct workload *workload)
{
	workload->submit();
	contestant->submit(options.tasks, options.tasks + 1);
	jobs_await();
	span_end();
	if (contestant->settle)
		contestant->settle();
}

static void measure(const struct workload *workload)
{
	/* What a contestant allocates while it warms up stays mapped. */
	mallopt(M_TRIM_THRESHOLD, INT_MAX);
	mallopt(M_TOP_PAD, 64 << 20);
	if (workload->work == note_delay)
		delays = touched_memory(options.tasks, sizeof(*delays));
	jobs_define(options.tasks, workload->work);
	contestant->start(options.workers, options.tasks + 1);

	span_rehearse(true);
	if (!workload->cold)
		play_round(workload);
	span_rehearse(false);
	for (unsigned int i = 0; i < options.rounds; i++) {
		play_round(workload);
		if (delays)
			report_delays();
		if (contestant->largest)
			report("threads", contestant->largest());
		report_end(options.tasks);
	}
	if (contestant->stop)
		contestant->stop();
}

static void measure_java(void)
{
	char numbers[64];

	snprintf(numbers, sizeof(numbers), "%zu,%u,%u,%u", options.tasks, options.workers,
		 options.rounds, options.stretch);
	become_java("Executors", numbers);
}

static const struct workload *find_workload(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++) {
		if (!strcmp(workloads[i].name, name))
			return &workloads[i];
	}
	errx(2, "no workload '%s'\n%s", name, choices);
}

static const struct contestant *find_contestant(const char *name)
{
	const struct contestant *lists[] = { kpool_contestants, c_peers, cxx_peers, NULL };

	for (size_t i = 0; lists[i]; i++) {
		for (const struct contestant *entry = lists[i]; entry->name; entry++) {
			if (!strcmp(entry->name, name))
				return entry;
		}
	}
	errx(2, "no contestant '%s'\n%s", name, choices);
}

int main(int argc, char **argv)
{
	const struct workload *workload;

	parse_options(argc, argv, choices);
	workload = find_workload(options.workload);
	options.tasks = options.tasks ?: workload->tasks;
	if (!strcmp(options.contestant, "java"))
		measure_java();

	contestant = find_contestant(options.contestant);
	if (workload->submit == submit_from_threads && contestant->one_submitter)
		errx(CANNOT, "%s", contestant->one_submitter);
	measure(workload);
	return 0;
}
