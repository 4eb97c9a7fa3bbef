// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* One everyday use on one executor. A workload's size is -n. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "uses.h"

static const char choices[] =
	"contestants: kpool kpool-futures kpool-invoke kpool-cxx tbb openmp asio libuv\n"
	"workloads:   fib fan-out round-trip event-loop strands-few strands-many create\n"
	"             posts members indices\n";

static long fib(size_t n)
{
	long last = 1, value = 0;

	while (n--) {
		long next = last + value;

		last = value;
		value = next;
	}
	return value;
}

size_t strand_count(void)
{
	return strcmp(options.workload, "strands-few") ? 100000 : 4;
}

long piece(void)
{
	int64_t end = now_ns() + US;

	while (now_ns() < end)
		;
	return 1;
}

static void play(const struct use *use, long expected)
{
	long sum;

	span_begin();
	sum = use->play(options.tasks);
	span_end();
	if (sum != expected)
		errx(1, "the sum is %ld, not %ld", sum, expected);
}

/* Not getrusage(), whose figure includes that of the program that started this one. */
static double peak_mib(void)
{
	FILE *status = fopen("/proc/self/status", "re");
	char line[256];

	while (status && fgets(line, sizeof(line), status)) {
		if (!strncmp(line, "VmHWM:", 6)) {
			fclose(status);
			return strtod(line + 6, NULL) / 1024;
		}
	}
	errx(1, "/proc/self/status has no VmHWM");
}

static void measure(const struct use *use)
{
	bool is_fib = !strcmp(use->workload, "fib");
	long expected = is_fib ? fib(options.tasks) : (long)options.tasks;

	if (!strcmp(use->workload, "fan-out"))
		expected *= PIECES;
	if (use->start)
		use->start();
	span_rehearse(true);
	play(use, expected);
	span_rehearse(false);
	for (unsigned int i = 0; i < options.rounds; i++) {
		play(use, expected);
		report("peak_mib", peak_mib());
		/* Each call of fib above 1 makes one spawn. */
		report_end(is_fib ? (size_t)fib(options.tasks + 1) - 1 : options.tasks);
	}
}

/* "strands" stands for both of its workloads. */
static bool is_chosen(const struct use *use)
{
	return !strncmp(options.workload, use->workload, strlen(use->workload)) &&
	       !strcmp(options.contestant, use->contestant);
}

int main(int argc, char **argv)
{
	const struct use *lists[] = { c_uses, cxx_uses, peer_uses, NULL };

	parse_options(argc, argv, choices);
	if (!options.tasks)
		errx(2, "give the workload's size with -n");
	for (size_t i = 0; lists[i]; i++) {
		for (const struct use *use = lists[i]; use->workload; use++) {
			if (is_chosen(use)) {
				measure(use);
				return 0;
			}
		}
	}
	errx(2, "%s has no workload '%s'\n%s", options.contestant, options.workload, choices);
}
