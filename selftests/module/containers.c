// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A user's kthreads work inside that user's cgroup, and never get in its way. */
#include "client.h"
#include "group.h"
#include "suite.h"

#define COPIED (4 << 20)

static struct kpool_ioc_submit write_of_zeros(void)
{
	static char zeros[COPIED];
	struct kpool_ioc_submit arg = nop_op(1);

	arg.op = (struct kpool_op){ .opcode = KPOOL_OP_WRITE,
				    .fd = memory_file("", 0),
				    .buffer = ADDRESS(zeros),
				    .length = sizeof(zeros) };
	return arg;
}

/* Does what it is told, as Alice and in the group, and answers with its pool's name. */
static void tenant(const void *ring_flags)
{
	struct client client;

	group_set("cgroup.procs", "0");
	act_as(ALICE);
	client_create(&client, *(const int *)ring_flags, pool_of(2, 2, 8));
	for (;;) {
		const char *order = hear(STDIN_FILENO);

		if (!strcmp(order, "hash"))
			launch(&client, digest_op(0, memory_file("", ENDLESS), NULL));
		else if (!strcmp(order, "sleep"))
			launch(&client, sleep_op(0, HOUR));
		else if (!strcmp(order, "queue") && outcome(&client, nop_op(1)))
			die("a nop failed");
		else if (!strcmp(order, "write") && outcome(&client, write_of_zeros()))
			die("the write failed");
		else if (!strcmp(order, "copy") &&
			 outcome(&client,
				 copy_op(1, memory_file("", COPIED), memory_file("", 0), NULL)))
			die("the copy failed");
		say(STDOUT_FILENO, client.pool);
	}
}

FIXTURE(container)
{
	struct child tenant;
	char pool[KPOOL_NAME_SIZE];
};

FIXTURE_VARIANT(container)
{
	int ring_flags;
};

FIXTURE_VARIANT_ADD(container, ioctl) {
	NO_RING
};
FIXTURE_VARIANT_ADD(container, ring) {
	0
};

FIXTURE_SETUP(container)
{
	group_create();
	self->tenant = child_start(tenant, &variant->ring_flags);
}

FIXTURE_TEARDOWN_PARENT(container)
{
	group_remove();
}

static void order(FIXTURE_DATA(container) * self, const char *what)
{
	say(self->tenant.line, what);
	snprintf(self->pool, sizeof(self->pool), "%s", hear(self->tenant.line));
}

TEST_F(container, kthreads_follow_the_cpuset)
{
	pid_t kthread;

	order(self, "hash");
	kthread = await_kthread_inside(self->pool);
	group_set("cpuset.cpus", "1");
	AWAIT(is_confined_to(kthread, 1));
	group_set("cpuset.cpus", "0");
	AWAIT(is_confined_to(kthread, 0));
}

TEST_F(container, what_a_kthread_writes_is_charged_to_the_owner)
{
	order(self, "copy");
	AWAIT(group_figure("memory.stat", "shmem ") >= COPIED);
	order(self, "write");
	AWAIT(group_figure("memory.stat", "shmem ") >= 2 * COPIED);
}

TEST_F(container, it_can_be_paused_and_resumed_whatever_its_kthreads_do)
{
	static const char *const orders[] = { "queue", "sleep", "hash" };

	/* Leaving a cpuset of its own takes a privilege that the tenant lacks. */
	group_set("cpuset.cpus", "1");
	for (int i = 0; i < ARRAY_SIZE(orders); i++) {
		order(self, orders[i]);
		group_set("cgroup.freeze", "1");
		AWAIT(group_figure("cgroup.events", "frozen"));
		group_set("cgroup.freeze", "0");
	}
	AWAIT(pool_figure(self->pool, "active") == 2);
	AWAIT(strchr(read_text(GROUP "/cgroup.threads"), '\n'));
}

TEST_F(container, it_can_be_paused_just_before_a_kthread_retires)
{
	order(self, "nothing");
	ASSERT_EQ(0, write_text(POOL_FILE(self->pool, "keep_alive_ms"), "80"));
	ASSERT_EQ(0, write_text(POOL_FILE(self->pool, "core_timeout"), "1"));
	order(self, "queue");
	group_set("cgroup.freeze", "1");
	AWAIT(group_figure("cgroup.events", "frozen"));
}

TEST_F(container, it_can_be_removed_while_it_is_paused)
{
	order(self, "hash");
	await_kthread_inside(self->pool);
	group_set("cgroup.freeze", "1");
	AWAIT(group_figure("cgroup.events", "frozen"));
}

static unsigned int default_size(void)
{
	struct kpool_stats seen;
	struct kpool *pool;

	if (kpool_create(NULL, &pool) || kpool_get_stats(pool, &seen))
		die("cannot make a pool");
	kpool_destroy(pool);
	return seen.max_size;
}

TEST_F(container, a_default_pool_follows_the_smaller_of_quota_and_cpuset)
{
	struct kpool_ioc_bind bare = pool_of(1, 1, 1);
	struct client client;

	group_set("cgroup.procs", "0");
	EXPECT_LT(1, default_size());
	group_set("cpu.max", "100000 100000");
	EXPECT_EQ(1, default_size());
	group_set("cpu.max", "400000 100000");
	group_set("cpuset.cpus", "0");
	EXPECT_EQ(1, default_size());
	bare.settings.fields = 0;
	client_create(&client, variant->ring_flags, bare);
	EXPECT_EQ(1, query(&client).max_size);
	group_set("../cgroup.procs", "0");
}

TEST_HARNESS_MAIN
