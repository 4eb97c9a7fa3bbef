// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Kthreads run as their owner would, and hold up neither it nor the machine. */
#include <linux/ioprio.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "client.h"
#include "group.h"
#include "mounts.h"
#include "optional.h"

#define MODPROBE "/proc/sys/kernel/modprobe"
#define PM_TEST "/sys/power/pm_test"
#define LONGEST_PAUSE "/sys/module/kpool_freezable/parameters/longest_pause_ms"
#define PERIOD (20 * MS)

static pid_t only_kthread(struct client *client)
{
	pid_t kthread;

	if (outcome(client, nop_op(1)) || count_kthreads(client->pool, &kthread) != 1)
		die("%s has not run a nop on one kthread", client->pool);
	return kthread;
}

TEST(kthreads_have_their_creators_policy_and_io_class_not_their_submitters)
{
	static const int policies[] = { SCHED_BATCH, SCHED_IDLE };
	int io_priority = IOPRIO_PRIO_VALUE(IOPRIO_CLASS_IDLE, 0);
	struct sched_param none = {};
	struct client client;

	for (int i = 0; i < ARRAY_SIZE(policies); i++) {
		pid_t kthread;

		MUST(sched_setscheduler(0, policies[i], &none));
		MUST(syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, io_priority));
		client_create(&client, NO_RING, pool_of(1, 1, 1));
		MUST(sched_setscheduler(0, SCHED_OTHER, &none));
		MUST(syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, 0));

		kthread = only_kthread(&client);
		if (kernel_is_at_least(5, 14)) {
			EXPECT_EQ(policies[i], sched_getscheduler(kthread));
		} else {
			EXPECT_EQ(policies[i] == SCHED_IDLE ? 19 : 0,
				  getpriority(PRIO_PROCESS, kthread));
		}
		EXPECT_EQ(io_priority, syscall(SYS_ioprio_get, IOPRIO_WHO_PROCESS, kthread));
		io_priority = IOPRIO_PRIO_VALUE(IOPRIO_CLASS_BE, 7);
	}
}

/* When a partition comes or goes, the kernel resets the CPUs of the tasks outside it. */
static void change_another_cpuset(void)
{
	group_create();
	group_set("cpuset.cpus", "1");
	group_set("cpuset.cpus.partition", "root");
	group_set("cpuset.cpus.partition", "member");
	MUST(rmdir(GROUP));
}

TEST(kthreads_keep_their_cpus_when_another_cpuset_changes)
{
	struct kpool_ioc_bind pool = pool_of(1, 1, 1);
	unsigned long first_cpu = 1;
	struct client client;
	pid_t kthread;

	pool.cpus = ADDRESS(&first_cpu);
	pool.cpus_size = sizeof(first_cpu);
	client_create(&client, NO_RING, pool);
	kthread = only_kthread(&client);
	change_another_cpuset();
	EXPECT_TRUE(is_confined_to(only_kthread(&client), 0));

	launch(&client, digest_op(1, memory_file("", ENDLESS), NULL));
	AWAIT(query(&client).running);
	change_another_cpuset();
	AWAIT(is_confined_to(kthread, 0));
}

TEST(a_filesystem_can_be_unmounted_as_soon_as_the_result_is_there)
{
	struct kpool_ioc_submit delayed = digest_op(1, 0, NULL);
	struct client client;

	mounts_begin();
	client_create(&client, ring_if_any(), pool_of(1, 1, 8));
	delayed.schedule = KPOOL_AFTER_DELAY;
	delayed.delay_ns = BRIEF;
	for (int i = 0; i < 10; i++) {
		mount_in_memory("tmpfs");
		delayed.op.fd = open("tmpfs/file", O_RDWR | O_CREAT, 0600);
		launch(&client, delayed);
		close(delayed.op.fd);
		ASSERT_EQ(0, result_of(&client, 1));
		ASSERT_EQ(0, umount("tmpfs"));
		MUST(rmdir("tmpfs"));
	}
}

/* Like ZFS, ramfs is local storage that has no block device. */
TEST(a_local_filesystem_needs_no_block_device)
{
	struct client client;
	int fd;

	mounts_begin();
	mount_in_memory("ramfs");
	fd = open("ramfs/file", O_RDWR | O_CREAT, 0600);
	act_as(ALICE);
	client_create(&client, NO_RING, pool_of(1, 1, 8));
	EXPECT_EQ(0, outcome(&client, digest_op(1, fd, NULL)));
}

FIXTURE(modprobe)
{
	char program[256];
};

/* Where SHA-512 is a module, asking for it now runs a modprobe that waits at a fifo. */
FIXTURE_SETUP(modprobe)
{
	snprintf(self->program, sizeof(self->program), "%s", read_text(MODPROBE));
	reload_kpool("");
	unload_module("sha512_ssse3");
	unload_module("sha512_generic");
	MUST(mkfifo("/run/modprobe-gate", 0600));
	close(creat("/run/modprobe", 0755));
	ASSERT_EQ(0, write_text("/run/modprobe", path_of("#!/bin/sh\n"
							 ": </run/modprobe-gate\n"
							 "exec %s \"$@\"\n",
							 self->program)));
	ASSERT_EQ(0, write_text(MODPROBE, "/run/modprobe"));
}

FIXTURE_TEARDOWN_PARENT(modprobe)
{
	EXPECT_EQ(0, write_text(MODPROBE, self->program));
	close(open("/run/modprobe-gate", O_RDWR));
	unlink("/run/modprobe-gate");
	unlink("/run/modprobe");
}

static int submit_sha512(void *client)
{
	struct kpool_ioc_submit digest = digest_op(1, memory_file("abc", 3), NULL);

	digest.op.arg = KPOOL_SHA512;
	launch(client, digest);
	return 0;
}

TEST_F(modprobe, a_submit_does_not_wait_for_it)
{
	struct client client;
	struct actor *submitter;

	client_create(&client, ring_if_any(), pool_of(1, 1, 8));
	submitter = actor_start(submit_sha512, &client);
	AWAIT_COUNT(&submitter->returned, 1);
	MUST(open("/run/modprobe-gate", O_RDWR));
	EXPECT_EQ(0, result_of(&client, 1));
}

FIXTURE(suspend)
{
	char nothing;
};

/* A suspend then freezes all tasks, waits for five seconds, and thaws them. */
FIXTURE_SETUP(suspend)
{
	ASSERT_EQ(0, write_text(PM_TEST, "freezer"));
	ASSERT_EQ(0, write_text("/sys/module/suspend/parameters/pm_test_delay", "5"));
}

FIXTURE_TEARDOWN_PARENT(suspend)
{
	EXPECT_EQ(0, write_text(PM_TEST, "none"));
	unload_module("kpool_freezable");
}

/* Counts on only a fifth of the wait, a delay loop that a busy emulator calibrates badly. */
static int64_t awake_since(int64_t began)
{
	return now() - began - SECOND;
}

static void suspend_machine(void)
{
	if (write_text("/sys/power/state", "freeze"))
		die("the machine could not be suspended");
}

/* Returns how many more tasks @pool ran than one each PERIOD while the machine was awake. */
static long long runs_while_frozen(const char *pool)
{
	int64_t began = now();
	long long runs = pool_figure(pool, "completed");

	suspend_machine();
	runs = pool_figure(pool, "completed") - runs;
	/* One may be cut short at each end of the two times awake. */
	return runs - awake_since(began) / PERIOD - 4;
}

TEST_F(suspend, a_long_operation_on_system_stands_still)
{
	struct client client;
	int64_t began, used;
	pid_t kthread;

	reload_kpool("");
	ASSERT_EQ(0, client_attach(&client, NO_RING, "system"));
	launch(&client, digest_op(1, memory_file("", ENDLESS), NULL));
	ASSERT_EQ(1, count_kthreads("system", &kthread));
	began = now();
	used = cpu_time(kthread);
	suspend_machine();
	used = cpu_time(kthread) - used;
	EXPECT_GT(awake_since(began), used);
}

TEST_F(suspend, no_operation_starts_on_system)
{
	struct kpool_ioc_submit copy = copy_op(1, memory_file("abc", 3), memory_file("", 0), NULL);
	struct client client;
	long long runs;

	copy.schedule = KPOOL_FIXED_DELAY;
	copy.period_ns = PERIOD;
	ASSERT_EQ(0, client_attach(&client, NO_RING, "system"));
	launch(&client, copy);
	EXPECT_GE(0, runs_while_frozen("system"));
	runs = pool_figure("system", "completed");
	AWAIT(pool_figure("system", "completed") > runs);
}

TEST_F(suspend, a_modules_pool_can_be_frozen_though_it_is_never_idle)
{
	ASSERT_EQ(0, load_module("selftests/kmod/kpool_freezable.ko", ""));
	AWAIT(pool_figure("freezable", "completed"));
	suspend_machine();
	AWAIT(strtol(read_text(LONGEST_PAUSE), NULL, 10) >= SECOND / MS);
}

int main(int argc, char **argv)
{
	return run_tests_needing(PM_TEST, "suspend", argc, argv);
}
