// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* How many CPUs the caller can keep busy: its affinity, or its cgroups' quota if that is less. */
#include <sched.h>

#include "port.h"

/* Room for the 8,192 CPUs that Linux can be built for; one cpu_set_t holds 1,024. */
struct cpu_mask {
	cpu_set_t sets[8];
};

static long long read_number(const char *dir, const char *name, unsigned int field)
{
	char path[PATH_MAX], text[64], *cursor = text;
	long long number = 0;
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", dir, name);
	file = fopen(path, "re");
	if (!file)
		return 0;
	if (fgets(text, sizeof(text), file)) {
		do
			number = strtoll(cursor, &cursor, 10);
		while (field--);
	}
	fclose(file);
	return number;
}

/* "max" and -1, the two ways to say that there is no quota, read as 0 or less. */
static unsigned int quota_of(const char *dir, bool unified)
{
	long long quota = read_number(dir, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
	long long period = read_number(dir, unified ? "cpu.max" : "cpu.cfs_period_us", unified);

	if (quota <= 0 || period <= 0)
		return UINT_MAX;
	return min_t(long long, (quota + period - 1) / period, UINT_MAX);
}

/* Every ancestor's quota binds too. */
static unsigned int least_quota(const char *group, bool unified)
{
	const char *mount = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
	unsigned int cpus = UINT_MAX;
	char dir[PATH_MAX - NAME_MAX];

	snprintf(dir, sizeof(dir), "%s%s", mount, group);
	while (strlen(dir) >= strlen(mount)) {
		cpus = min(cpus, quota_of(dir, unified));
		*strrchr(dir, '/') = '\0';
	}
	return cpus;
}

static bool lists_cpu(char *controllers)
{
	const char *name;

	while ((name = strsep(&controllers, ","))) {
		if (!strcmp(name, "cpu"))
			return true;
	}
	return false;
}

static unsigned int cgroup_cpus(void)
{
	FILE *file = fopen("/proc/self/cgroup", "re");
	unsigned int cpus = UINT_MAX;
	char line[PATH_MAX];

	if (!file)
		return cpus;

	/* Each line is ID:CONTROLLERS:PATH, with no controllers for the unified hierarchy. */
	while (fgets(line, sizeof(line), file)) {
		char *rest = line, *controllers;
		bool unified;

		strsep(&rest, ":");
		controllers = strsep(&rest, ":");
		if (!rest)
			continue;
		unified = !*controllers;
		if (unified || lists_cpu(controllers))
			cpus = min(cpus, least_quota(strsep(&rest, "\n"), unified));
	}
	fclose(file);
	return cpus;
}

unsigned int usable_cpus(const struct kpool_config *config)
{
	struct cpu_mask mask;
	int count = 0;

	if (config->cpus)
		count = CPU_COUNT_S(config->cpus_size, config->cpus);
	else if (!sched_getaffinity(0, sizeof(mask), mask.sets))
		count = CPU_COUNT_S(sizeof(mask), mask.sets);
	return clamp_t(unsigned int, count, 1, cgroup_cpus());
}
