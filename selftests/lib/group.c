// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "group.h"

void group_set(const char *file, const char *text)
{
	if (write_text(path_of(GROUP "/%s", file), text))
		die("cannot write '%s' to %s", text, file);
}

long long group_figure(const char *file, const char *key)
{
	const char *found = strstr(read_text(path_of(GROUP "/%s", file)), key);

	if (!found)
		die("%s has no '%s'", file, key);
	return strtoll(found + strlen(key), NULL, 10);
}

void group_create(void)
{
	MUST(mkdir(GROUP, 0755));
	group_set("../cgroup.subtree_control", "+cpu +cpuset +memory +pids");
}

/* As cgroup.kill, which came in Linux 5.14, it spares kthreads. True once the group is empty. */
static bool kill_all(const char *procs)
{
	FILE *file = fopen(procs, "re");
	char line[16];

	while (file && fgets(line, sizeof(line), file)) {
		char exe;

		line[strcspn(line, "\n")] = 0;
		if (readlink(path_of("/proc/%s/exe", line), &exe, 1) > 0)
			kill((pid_t)strtol(line, NULL, 10), SIGKILL);
	}
	if (file)
		fclose(file);
	return !group_figure("cgroup.events", "populated");
}

/* A throttled process would be slow to die. */
void group_remove(void)
{
	group_set("cpu.max", "max");
	AWAIT(kill_all(GROUP "/inner/cgroup.procs") || kill_all(GROUP "/cgroup.procs"));
	rmdir(GROUP "/inner");
	AWAIT(!rmdir(GROUP));
	await_kpool_unused();
}

pid_t await_kthread_inside(const char *pool)
{
	pid_t kthread;

	AWAIT(count_kthreads(pool, &kthread) &&
	      strstr(read_text(path_of("/proc/%d/cgroup", kthread)), "/kpool-test"));
	return kthread;
}

bool is_confined_to(pid_t pid, int cpu)
{
	cpu_set_t cpus;

	MUST(sched_getaffinity(pid, sizeof(cpus), &cpus));
	return CPU_COUNT(&cpus) == 1 && CPU_ISSET(cpu, &cpus);
}

int64_t cpu_time(pid_t pid)
{
	struct timespec time;
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &time))
		die("cannot read the CPU time of %d", pid);
	return time.tv_sec * SECOND + time.tv_nsec;
}
