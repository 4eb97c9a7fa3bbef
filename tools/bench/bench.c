// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "allocations.h"
#include "bench.h"

#pragma weak allocations_so_far

struct options options = { .workers = 2, .rounds = 1, .stretch = 1 };

static int64_t wall_ns, cpu_ns;
static bool rehearsing;
static struct allocations allocated;
static const char *separator = "{";

static void usage(const char *choices)
{
	fprintf(stderr,
		"usage: %s CONTESTANT WORKLOAD [-n TASKS] [-w WORKERS] [-r ROUNDS] [-s STRETCH]\n%s",
		program_invocation_short_name, choices);
	exit(2);
}

static unsigned int parse_count(int option, const char *text)
{
	char *end;
	long count = strtol(text, &end, 10);

	if (*end || count < 1 || count > INT_MAX)
		errx(2, "-%c takes a number from 1 to %d, not '%s'", option, INT_MAX, text);
	return count;
}

void parse_options(int argc, char **argv, const char *choices)
{
	int option;

	while ((option = getopt(argc, argv, "n:w:r:s:")) != -1) {
		if (option == 'n')
			options.tasks = parse_count(option, optarg);
		else if (option == 'w')
			options.workers = parse_count(option, optarg);
		else if (option == 'r')
			options.rounds = parse_count(option, optarg);
		else if (option == 's')
			options.stretch = parse_count(option, optarg);
		else
			usage(choices);
	}
	if (argc - optind != 2)
		usage(choices);
	options.contestant = argv[optind];
	options.workload = argv[optind + 1];
}

long must(long result, const char *what)
{
	if (result < 0)
		errx(1, "%s: %s", what, strerror(-result));
	return result;
}

void *touched_memory(size_t count, size_t size)
{
	void *memory = mmap(NULL, count * size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "cannot map %zu times %zu bytes", count, size);
	return memory;
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

int64_t now_ns(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

void sleep_ns(int64_t ns)
{
	struct timespec left = { ns / (1000 * MS), ns % (1000 * MS) };

	while (ns > 0 && nanosleep(&left, &left))
		;
}

static int compare_times(const void *a, const void *b)
{
	int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;

	return (left > right) - (left < right);
}

int64_t percentile(int64_t *times, size_t count, unsigned int percent)
{
	qsort(times, count, sizeof(*times), compare_times);
	return times[count * percent / 100];
}

void become_java(const char *main_class, const char *numbers)
{
	char self[PATH_MAX];

	if (!realpath("/proc/self/exe", self))
		err(1, "/proc/self/exe");
	execlp("java", "java", "-XX:+UseParallelGC", "-Xms256m", "-XX:+AlwaysPreTouch", "-cp",
	       dirname(self), main_class, options.workload, numbers, NULL);
	err(1, "java");
}

static int open_fifo(const char *directory, const char *name)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static void tell_perf(const char *command)
{
	const char *directory = getenv("BENCH_PERF");
	static int ctl = -1, ack;
	char answer[16];

	if (!directory || rehearsing)
		return;
	if (ctl < 0) {
		ctl = open_fifo(directory, "ctl");
		ack = open_fifo(directory, "ack");
	}
	if (write(ctl, command, strlen(command)) < 0 || read(ack, answer, sizeof(answer)) < 0)
		err(1, "cannot talk to perf");
}

void span_begin(void)
{
	if (allocations_so_far)
		allocated = allocations_so_far();
	tell_perf("enable\n");
	cpu_ns = read_clock(CLOCK_PROCESS_CPUTIME_ID);
	wall_ns = now_ns();
}

int64_t span_end(void)
{
	wall_ns = now_ns() - wall_ns;
	cpu_ns = read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns;
	tell_perf("disable\n");
	if (allocations_so_far) {
		struct allocations now = allocations_so_far();

		allocated.calls = now.calls - allocated.calls;
		allocated.bytes = now.bytes - allocated.bytes;
	}
	return wall_ns;
}

void span_rehearse(bool rehearse)
{
	rehearsing = rehearse;
}

void report(const char *metric, double value)
{
	printf("%s\"%s\": %.9g", separator, metric, value);
	separator = ", ";
}

void report_end(size_t tasks)
{
	report("tasks", tasks);
	report("ms", (double)wall_ns / MS);
	report("ns", (double)wall_ns / tasks);
	report("mtasks_per_s", 1e3 * tasks / wall_ns);
	report("cpu_us", (double)cpu_ns / US / tasks);
	if (allocations_so_far) {
		report("allocations", (double)allocated.calls / tasks);
		report("allocated_bytes", (double)allocated.bytes / tasks);
	}
	puts("}");
	fflush(stdout);
	separator = "{";
}
