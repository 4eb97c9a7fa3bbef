// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Takes the steps that Scenario.java took on the JDK's executor, and compares
 * all that can be seen after each. KPOOL_ENGINE chooses the engine.
 *
 * Exits with 0 if all agree, 1 at the first mismatch, and 2 for a bad trace.
 */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "scenario.h"

#define PATIENCE_S 30

/* A thread that has gone is not asleep: it may have woken another on its way. */
static bool thread_sleeps(DIR *threads, const char *id)
{
	char path[NAME_MAX + sizeof("/stat")], stat[64] = "";
	const char *name_end;
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), "%s/stat", id);
	fd = openat(dirfd(threads), path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	length = read(fd, stat, sizeof(stat) - 1);
	close(fd);
	name_end = strrchr(stat, ')');
	return length > 0 && name_end && !strncmp(name_end, ") S", 3);
}

static bool other_threads_sleep(void)
{
	DIR *threads = opendir("/proc/self/task");
	struct dirent *entry;
	bool asleep = true;
	long self = getpid();

	if (!threads)
		err(2, "/proc/self/task");
	while (asleep && (entry = readdir(threads))) {
		long id = strtol(entry->d_name, NULL, 10);

		asleep = !id || id == self || thread_sleeps(threads, entry->d_name);
	}
	closedir(threads);
	return asleep;
}

/* No wait can change the result of a call, or put a task that has moved on back in the queue. */
static bool is_beyond_repair(const char *java, const char *ours)
{
	size_t result = strcspn(java, "[");

	if (strncmp(java, ours, result + 1) != 0)
		return true;
	for (size_t i = result; java[i] && java[i] != ']' && ours[i]; i++) {
		if (ours[i] == BROKEN || (java[i] == WAITING && ours[i] != WAITING))
			return true;
	}
	return false;
}

/*
 * Sleeping threads do not prove that the step is over, since a keep-alive may
 * be running out. Agreement alone does not either, since the pool may be on its
 * way past it. So this waits for both.
 */
static bool comes_to_rest_as(struct scenario *scenario, const char *java, char ours[TEXT_SIZE])
{
	struct timespec start, now;

	clock_gettime(CLOCK_MONOTONIC, &start);
	do {
		scenario_describe(scenario, ours);
		if (is_beyond_repair(java, ours))
			return false;
		if (!strcmp(java, ours) && other_threads_sleep()) {
			scenario_describe(scenario, ours);
			if (!strcmp(java, ours))
				return true;
		}
		usleep(20);
		clock_gettime(CLOCK_MONOTONIC, &now);
	} while (now.tv_sec - start.tv_sec < PATIENCE_S);
	return false;
}

static void replay_line(struct scenario *scenario, char *line, unsigned int number)
{
	char *java = strstr(line, " -> ");
	char ours[TEXT_SIZE];

	if (!java)
		errx(2, "line %u has no ' -> '", number);
	*java = '\0';
	java += strlen(" -> ");
	if (!scenario_step(scenario, line))
		errx(2, "line %u is no step that can be taken", number);
	if (comes_to_rest_as(scenario, java, ours))
		return;

	printf("mismatch at line %u: %s\n  java:  %s\n  kpool: %s\n", number, line, java, ours);
	fflush(stdout);
	/* Tasks still hold their workers, so there is no orderly way out. */
	_exit(1);
}

static const char *engine_of(struct kpool *pool)
{
	struct kpool_stats stats;

	kpool_get_stats(pool, &stats);
	return stats.engine == KPOOL_ENGINE_KERNEL ? "kernel" : "embedded";
}

int main(int argc, char **argv)
{
	static struct scenario scenario;
	unsigned int number = 0, steps = 0;
	char line[TEXT_SIZE];

	if (argc == 2 && !strcmp(argv[1], "--eager"))
		scenario.growth = KPOOL_GROW_EAGER;
	else if (argc != 1)
		errx(2, "usage: replay [--eager] <TRACE");

	while (fgets(line, sizeof(line), stdin)) {
		number++;
		line[strcspn(line, "\n")] = '\0';
		if (line[0] != '#') {
			replay_line(&scenario, line, number);
			steps++;
		}
	}
	if (!scenario.pool || kpool_await_termination(scenario.pool, 0))
		errx(2, "the trace does not end with a terminated pool");

	printf("%u steps agree on the %s engine\n", steps, engine_of(scenario.pool));
	kpool_destroy(scenario.pool);
	return 0;
}
