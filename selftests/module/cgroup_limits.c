// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Kthreads keep to a container's CPU quota and pids.max, and nobody else waits because of them. */
#include <sys/stat.h>
#include <sys/wait.h>

#include "client.h"
#include "group.h"
#include "suite.h"

#define KTHREADS 12
#define TRACER "/sys/kernel/tracing/instances/kpool-test"
#define MOVES TRACER "/events/cgroup/cgroup_attach_task"

static void spin(const void *unused)
{
	for (;;)
		;
}

static int spinner(void *unused)
{
	spin(NULL);
	return 0;
}

static void wait_for_orders(const void *unused)
{
	hear(STDIN_FILENO);
}

static void hash(struct client *client)
{
	launch(client, digest_op(0, memory_file("", ENDLESS), NULL));
}

/* Starts outside the group, and answers each order with its pool's name. */
static void tenant_main(const void *unused)
{
	struct kpool_ioc_bind pool = pool_of(KTHREADS, KTHREADS, KTHREADS);
	struct client client;

	pool.nice = 19;
	act_as(ALICE);
	client_create(&client, NO_RING, pool);
	for (;;) {
		const char *order = hear(STDIN_FILENO);

		if (!strcmp(order, "hash"))
			hash(&client);
		else if (!strcmp(order, "spin"))
			actor_start(spinner, NULL);
		else if (!strcmp(order, "fork"))
			child_start(wait_for_orders, NULL);
		else if (!strcmp(order, "nop") && outcome(&client, nop_op(1)))
			die("a nop failed");
		say(STDOUT_FILENO, client.pool);
	}
}

struct tenant {
	struct child process;
	char pool[KPOOL_NAME_SIZE];
};

static void order(struct tenant *tenant, const char *what)
{
	say(tenant->process.line, what);
	snprintf(tenant->pool, sizeof(tenant->pool), "%s", hear(tenant->process.line));
}

static void move_in(const char *procs, pid_t pid)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", pid);
	group_set(procs, text);
}

static void start_inside(struct tenant *tenant, const char *procs)
{
	tenant->process = child_start(tenant_main, NULL);
	move_in(procs, tenant->process.pid);
}

FIXTURE(limits)
{
	struct tenant tenant;
};

FIXTURE_SETUP(limits)
{
	group_create();
}

FIXTURE_TEARDOWN_PARENT(limits)
{
	rmdir(TRACER);
	group_remove();
}

static int64_t usage(void)
{
	return group_figure("cpu.stat", "usage_usec") * 1000;
}

/* Any burst is paid back, so under a quota of 10% the average has to come down to near that. */
static void await_a_tenth_of_a_cpu(void)
{
	int64_t began = now(), before = usage();

	AWAIT(usage() - before > 200 * MS);
	AWAIT(usage() - before < (now() - began) * 15 / 100);
}

TEST_F(limits, kthreads_keep_to_the_cpu_quota)
{
	start_inside(&self->tenant, "cgroup.procs");
	group_set("cpu.max", "10000 100000");
	for (int i = 0; i < 3; i++)
		order(&self->tenant, "hash");
	await_a_tenth_of_a_cpu();
}

TEST_F(limits, the_pools_below_a_quota_share_it)
{
	struct tenant tenants[3];

	MUST(mkdir(GROUP "/inner", 0755));
	group_set("cgroup.subtree_control", "+cpu");
	for (int i = 0; i < ARRAY_SIZE(tenants); i++) {
		start_inside(&tenants[i], "inner/cgroup.procs");
		order(&tenants[i], "nop");
	}
	group_set("inner/cpu.max", "80000 100000");
	group_set("cpu.max", "10000 100000");
	for (int i = 0; i < ARRAY_SIZE(tenants); i++)
		order(&tenants[i], "hash");
	await_a_tenth_of_a_cpu();
}

TEST_F(limits, the_program_gets_its_part_of_the_quota_beside_its_kthreads)
{
	int64_t all, own;
	pid_t pid;

	start_inside(&self->tenant, "cgroup.procs");
	pid = self->tenant.process.pid;
	group_set("cpu.max", "20000 100000");
	order(&self->tenant, "hash");
	order(&self->tenant, "hash");
	order(&self->tenant, "spin");
	all = usage();
	own = cpu_time(pid);
	/* Not half: under emulation one chunk outlasts several periods, and the program waits. */
	AWAIT(usage() - all > 400 * MS && cpu_time(pid) - own > (usage() - all) / 6);
}

static void use_cgroups_and_fork(const void *unused)
{
	MUST(mkdir(GROUP "-other", 0755));
	MUST(rmdir(GROUP "-other"));
	if (!fork())
		_exit(0);
	MUST(wait(NULL));
}

static void trace_moves_of(pid_t pid)
{
	MUST(mkdir(TRACER, 0700));
	if (write_text(MOVES "/filter", path_of("pid == %d", pid)) ||
	    write_text(MOVES "/enable", "1"))
		die("cannot trace the moves between cgroups");
}

/* How long others wait depends on the machine. That the kthread never has the locks does not. */
static bool has_arrived(pid_t kthread)
{
	const char *trace = read_text(TRACER "/trace");

	/* A line starts with the name and number of the task that made the move. */
	if (strstr(trace, path_of("-%d ", kthread)))
		die("the kthread moves itself, and can be throttled with the host's locks");
	return strstr(trace, "dst_path=/kpool-test");
}

/* Its rivals have spent the quota, so the kthread is throttled as it arrives. */
TEST_F(limits, a_kthread_that_moves_into_a_throttled_cgroup_holds_up_nobody)
{
	struct child other;
	pid_t kthread;

	group_set("cpu.max", "1000 1000000");
	for (int i = 0; i < 4; i++)
		move_in("cgroup.procs", child_start(spin, NULL).pid);
	self->tenant.process = child_start(tenant_main, NULL);
	order(&self->tenant, "hash");
	AWAIT(count_kthreads(self->tenant.pool, &kthread));
	trace_moves_of(kthread);
	move_in("cgroup.procs", self->tenant.process.pid);

	AWAIT(has_arrived(kthread));
	other = child_start(use_cgroups_and_fork, NULL);
	EXPECT_EQ(0, child_join(&other));
}

static long long tasks_inside(void)
{
	return group_figure("pids.current", "");
}

TEST_F(limits, kthreads_take_half_of_what_the_program_leaves_of_pids_max)
{
	start_inside(&self->tenant, "cgroup.procs");
	group_set("pids.max", "7");
	for (int i = 0; i < KTHREADS; i++)
		order(&self->tenant, "hash");
	AWAIT(tasks_inside() >= 1 + 3);
	EXPECT_EQ(3, count_kthreads(self->tenant.pool, NULL));
	for (int i = 0; i < 3; i++)
		order(&self->tenant, "fork");
	EXPECT_EQ(7, tasks_inside());
}

/* The program has taken places while its kthreads were idle, and so outside. */
TEST_F(limits, kthreads_take_turns_at_the_last_place)
{
	start_inside(&self->tenant, "cgroup.procs");
	order(&self->tenant, "nop");
	order(&self->tenant, "nop");
	AWAIT(tasks_inside() == 1);
	ASSERT_EQ(2, count_kthreads(self->tenant.pool, NULL));
	group_set("pids.max", "2");
	order(&self->tenant, "hash");
	AWAIT(tasks_inside() == 2);

	say(self->tenant.process.line, "nop");
	while (pool_figure(self->tenant.pool, "completed") < 3) {
		ASSERT_GE(2, tasks_inside());
		linger();
	}
}

TEST_HARNESS_MAIN
