// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Storm after storm, each in a process of its own that may fork or exec in the
 * middle. From outside it is retuned, stopped, paused or killed, and in a VM the
 * module is unloaded whenever it lets go. The ledger is in shared memory.
 *
 * $KPOOL_SEED is the first storm's, and $KPOOL_STORM_TASKS says how many tasks
 * must have run in storms that ran to their end.
 */
#include <signal.h>
#include <sys/mman.h>

#include "machine.h"
#include "storm.h"
#include "suite.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 86400

#define LEAST_STORMS 12

enum fate {
	SPARED,
	SHUTS_DOWN,
	STOPS,
	FORKS,
	EXECS,
	STOPPED_FROM_OUTSIDE,
	KILLED,
	NR_FATES
};

struct shared {
	atomic_long ran;
	atomic_bool midway;
	struct entry ledger[];
};

static struct shared *shared;
static struct storm storm;
static enum fate fate;

static void use_inherited_pool(const void *unused)
{
	struct kpool_task task = { .run = probe()->task.run };

	if (kpool_execute(storm.pool, &task) != -ECHILD)
		die("seed %u: a child could use its parent's pool", storm.seed);
}

static void midway(void)
{
	struct child child;

	shared->midway = true;
	if (fate == SHUTS_DOWN) {
		storm_shut_down();
	} else if (fate == STOPS) {
		storm_stop();
	} else if (fate == EXECS) {
		MUST(execlp("true", "true", NULL));
	} else if (fate == FORKS) {
		child = child_start(use_inherited_pool, NULL);
		if (child_join(&child))
			die("seed %u: the child of a fork failed", storm.seed);
	}
}

static void victim(const void *unused)
{
	struct kpool_config config = sized(2, 2, 4);

	config.name = "storm";
	config.reject = storm.seed % (KPOOL_REJECT_BLOCK + 1);
	config.workers = storm.operations ? KPOOL_WORKERS_KTHREAD : KPOOL_WORKERS_PROCESS;
	storm.pool = create(&config);
	say(STDOUT_FILENO, kpool_name(storm.pool));
	shared->ran = storm_run(&storm);
	kpool_destroy(storm.pool);
}

/* The pool may be gone by now, so nothing here has to succeed. */
static void harass(const char *name, pid_t pid, unsigned int *dice)
{
	bool stop = fate == STOPPED_FROM_OUTSIDE && shared->midway;
	struct kpool *pool;

	if (fate == KILLED && shared->midway) {
		kill(pid, SIGKILL);
	} else if (!stop && rand_r(dice) % 4 == 0) {
		kill(pid, SIGSTOP);
		usleep(rand_r(dice) % 1000);
		kill(pid, SIGCONT);
	} else if (!stop && engine_under_test() == KPOOL_ENGINE_KERNEL) {
		write_text(POOL_FILE(name, "sizes"), rand_r(dice) % 2 ? "0 1" : "3 5");
	} else if (!kpool_open(name, &pool)) {
		if (stop)
			kpool_shutdown_now(pool, NULL);
		else
			kpool_resize(pool, rand_r(dice) % 2, 1 + rand_r(dice) % 4);
		kpool_destroy(pool);
	}
}

static bool has_exited(pid_t pid)
{
	siginfo_t info = {};

	MUST(waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT));
	return info.si_pid;
}

static long one_storm(unsigned int seed, int tasks)
{
	bool unloads = engine_under_test() == KPOOL_ENGINE_KERNEL && getenv("KPOOL_MODULES");
	size_t size = sizeof(*shared) + tasks * sizeof(struct entry);
	unsigned int dice = seed * 2654435761U;
	char name[KPOOL_NAME_SIZE];
	struct child child;
	long ran;
	int status;

	shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED)
		die("no memory for the ledger");
	fate = seed % NR_FATES;
	storm = (struct storm){ seed, .ledger = shared->ledger, .tasks = tasks, .midway = midway };
	storm.rarity = 8 + rand_r(&dice) % (tasks / 64 + 1);
	storm.operations = seed % 3 == 0;

	child = child_start(victim, NULL);
	snprintf(name, sizeof(name), "%s", hear(child.line));
	while (!has_exited(child.pid)) {
		harass(name, child.pid, &dice);
		if (unloads && !unload_module("kpool"))
			reload_kpool("");
		usleep(rand_r(&dice) % 20000);
	}
	status = child_join(&child);
	close(child.line);
	if (status && (fate != KILLED || status != SIGKILL))
		die("seed %u: the storm ended with status %#x", seed, status);

	storm_audit_wreck(&storm);
	if (engine_under_test() == KPOOL_ENGINE_KERNEL)
		AWAIT(!pool_exists(name));
	ran = shared->ran;
	munmap(shared, size);
	return ran;
}

TEST(no_task_is_lost_or_run_twice)
{
	long wanted = setting("KPOOL_STORM_TASKS", 2400), ran = 0, storms = 0;
	long tasks = wanted / LEAST_STORMS < 200000 ? wanted / LEAST_STORMS : 200000;
	unsigned int seed = setting("KPOOL_SEED", 1);

	pools_setup();
	tasks += STORM_SUBMITTERS - tasks % STORM_SUBMITTERS;
	while (ran < wanted || storms < LEAST_STORMS)
		ran += one_storm(seed + storms++, tasks);
	printf("# %ld tasks in %ld storms\n", ran, storms);
}

TEST_HARNESS_MAIN
