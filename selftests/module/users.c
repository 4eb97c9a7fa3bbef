// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A kthread does for a user only what that user could do, and only so much of it. */
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "client.h"
#include "suite.h"

#define LIMIT(name) path_of("/sys/module/kpool/parameters/%s", name)

static const char *const limits[] = { "user_pools", "user_workers", "user_tasks" };

FIXTURE(users)
{
	struct client alice; /* of pool(1, 2, 8) */
	char limits[ARRAY_SIZE(limits)][16];
};

FIXTURE_VARIANT(users)
{
	int ring_flags;
};

FIXTURE_VARIANT_ADD(users, ioctl) {
	NO_RING
};
FIXTURE_VARIANT_ADD(users, ring) {
	0
};

/* What the previous test's users had must no longer count against them. */
FIXTURE_SETUP(users)
{
	await_kpool_unused();
	for (int i = 0; i < ARRAY_SIZE(limits); i++)
		snprintf(self->limits[i], sizeof(self->limits[i]), "%s",
			 read_text(LIMIT(limits[i])));
	act_as(ALICE);
	client_create(&self->alice, variant->ring_flags, pool_of(1, 2, 8));
}

FIXTURE_TEARDOWN_PARENT(users)
{
	for (int i = 0; i < ARRAY_SIZE(limits); i++)
		EXPECT_EQ(0, write_text(LIMIT(limits[i]), self->limits[i]));
}

static void set_limit(const char *name, const char *value)
{
	act_as(ROOT);
	if (write_text(LIMIT(name), value))
		die("cannot set %s", name);
	act_as(ALICE);
}

static int try_create(struct kpool_ioc_bind arg)
{
	struct client client;

	client_open(&client, NO_RING);
	return control(&client, KPOOL_IOC_CREATE, &arg);
}

TEST_F(users, a_pool_answers_to_its_owner_and_root_alone)
{
	const char *pool = self->alice.pool;
	struct client other;

	act_as(BOB);
	EXPECT_EQ(-EPERM, client_attach(&other, variant->ring_flags, pool));
	EXPECT_EQ(-ENOTCONN, outcome(&other, nop_op(1)));
	EXPECT_EQ(-ENOTCONN, shut_down(&other, 0));
	EXPECT_EQ(-EACCES, write_text(POOL_FILE(pool, "sizes"), "2 2"));
	EXPECT_EQ(-EACCES, write_text(POOL_FILE(pool, "max_size"), "1"));
	EXPECT_STREQ("1 2", read_text(POOL_FILE(pool, "sizes")));

	act_as(ALICE);
	EXPECT_EQ(0, write_text(POOL_FILE(pool, "sizes"), "2 3"));
	EXPECT_EQ(-EACCES, write_text(POOL_FILE(pool, "uevent"), "change"));
	ASSERT_EQ(0, client_attach(&other, variant->ring_flags, pool));
	EXPECT_EQ(0, retune(&other, KPOOL_KEY_MAX_SIZE, 4));

	act_as(ROOT);
	ASSERT_EQ(0, client_attach(&other, variant->ring_flags, pool));
	EXPECT_EQ(-EPERM, outcome(&other, nop_op(1)));
	EXPECT_EQ(0, shut_down(&other, 0));
	EXPECT_EQ(-ESHUTDOWN, outcome(&self->alice, nop_op(1)));
}

TEST_F(users, system_and_the_limits_are_roots)
{
	struct client client;

	EXPECT_EQ(-EPERM, client_attach(&client, variant->ring_flags, "system"));
	EXPECT_EQ(-EACCES, write_text(POOL_FILE("system", "max_size"), "9"));
	EXPECT_EQ(-EACCES, write_text(LIMIT("user_pools"), "999"));
}

TEST_F(users, a_descriptor_gives_only_the_access_that_it_was_opened_with)
{
	int from = memory_file("abc", 3), to = memory_file("", 0);
	int read_only = open(path_of("/proc/self/fd/%d", to), O_RDONLY);
	int appending = open(path_of("/proc/self/fd/%d", to), O_WRONLY | O_APPEND);

	ASSERT_LE(0, read_only);
	ASSERT_LE(0, appending);
	EXPECT_EQ(-EBADF, outcome(&self->alice, copy_op(1, from, read_only, NULL)));
	EXPECT_EQ(-EBADF, outcome(&self->alice, copy_op(1, from, appending, NULL)));
	EXPECT_EQ(-EBADF, outcome(&self->alice, digest_op(1, appending, NULL)));
	EXPECT_EQ(0, lseek(to, 0, SEEK_END));
}

TEST_F(users, a_copy_stops_at_the_file_size_limit)
{
	int from = memory_file("abc", 3000), to = memory_file("", 0);
	struct rlimit limit = { 1000, RLIM_INFINITY };
	uint64_t copied = 0;
	int result;

	/* Lifted before any check: the test's own output may go to a file. */
	MUST(setrlimit(RLIMIT_FSIZE, &limit));
	result = outcome(&self->alice, copy_op(1, from, to, &copied));
	limit.rlim_cur = RLIM_INFINITY;
	MUST(setrlimit(RLIMIT_FSIZE, &limit));
	EXPECT_EQ(-EFBIG, result);
	EXPECT_EQ(1000, copied);
	EXPECT_EQ(1000, lseek(to, 0, SEEK_END));
}

static bool is_setuid(int fd)
{
	struct stat status;

	MUST(fstat(fd, &status));
	return status.st_mode & S_ISUID;
}

TEST_F(users, a_write_drops_the_setuid_bit_unless_root_submitted_it)
{
	struct client *alice = &self->alice;
	int from = memory_file("abc", 3), to;

	act_as(ROOT);
	to = memory_file("", 0);
	MUST(fchmod(to, S_ISUID | 0777));
	EXPECT_EQ(0, outcome(alice, copy_op(1, from, to, NULL)));
	EXPECT_TRUE(is_setuid(to));

	act_as(ALICE);
	launch(alice, sleep_op(1, HOUR));
	launch(alice, copy_op(2, from, to, NULL));
	act_as(ROOT);
	ASSERT_EQ(0, retune(alice, KPOOL_KEY_CORE_SIZE, 2));
	EXPECT_EQ(0, result_of(alice, 2));
	EXPECT_FALSE(is_setuid(to));
}

/* In the VM this program lies on 9p, under an overlay. */
TEST_F(users, network_and_pseudo_files_are_for_root_alone)
{
	int remote, pseudo;

	act_as(ROOT);
	remote = open("/proc/self/exe", O_RDONLY);
	pseudo = open("/proc/version", O_RDONLY);
	EXPECT_EQ(0, outcome(&self->alice, digest_op(1, remote, NULL)));
	EXPECT_EQ(0, outcome(&self->alice, digest_op(1, pseudo, NULL)));
	act_as(ALICE);
	EXPECT_EQ(-EOPNOTSUPP, outcome(&self->alice, digest_op(1, remote, NULL)));
	EXPECT_EQ(-EOPNOTSUPP, outcome(&self->alice, digest_op(1, pseudo, NULL)));
}

TEST_F(users, an_overlay_of_a_users_own_making_is_refused)
{
	int plain = memory_file("abc", 3);

	act_as(ROOT);
	MUST(prctl(PR_SET_DUMPABLE, 1));
	MUST(unshare(CLONE_NEWUSER | CLONE_NEWNS));
	ASSERT_EQ(0, write_text("/proc/self/setgroups", "deny"));
	ASSERT_EQ(0, write_text("/proc/self/gid_map", "0 0 1"));
	ASSERT_EQ(0, write_text("/proc/self/uid_map", "0 0 1"));
	MUST(mount("none", "/mnt", "tmpfs", 0, NULL));
	MUST(chdir("/mnt"));
	MUST(mkdir("a", 0755) | mkdir("b", 0755) | mkdir("top", 0755) | creat("a/file", 0644));
	if (mount("none", "top", "overlay", 0, "lowerdir=a:b")) {
		/* An old kernel lets no user make one. */
		ASSERT_TRUE(errno == EPERM && !kernel_is_at_least(5, 11));
		return;
	}
	EXPECT_EQ(-EOPNOTSUPP, outcome(&self->alice, digest_op(1, open("top/file", 0), NULL)));
	EXPECT_EQ(0, outcome(&self->alice, digest_op(1, plain, NULL)));
}

TEST_F(users, each_has_only_so_many_pools)
{
	set_limit("user_pools", "2");
	EXPECT_EQ(0, try_create(pool_of(1, 1, 1)));
	EXPECT_EQ(-EDQUOT, try_create(pool_of(1, 1, 1)));
	act_as(BOB);
	EXPECT_EQ(0, try_create(pool_of(1, 1, 1)));
	act_as(ROOT);
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(0, try_create(pool_of(1, 1, 1)));

	act_as(ALICE);
	client_close(&self->alice);
	AWAIT(!try_create(pool_of(1, 1, 1)));
}

TEST_F(users, each_has_only_so_many_kthreads_in_all_their_pools)
{
	struct client second;

	set_limit("user_workers", "3");
	EXPECT_EQ(-EDQUOT, try_create(pool_of(1, 4, 1)));
	client_create(&second, variant->ring_flags, pool_of(3, 3, 8));
	EXPECT_EQ(-EDQUOT, retune(&second, KPOOL_KEY_MAX_SIZE, 4));
	EXPECT_EQ(-EDQUOT, write_text(POOL_FILE(second.pool, "max_size"), "4"));
	EXPECT_EQ(-EDQUOT, write_text(POOL_FILE(second.pool, "sizes"), "4 4"));

	launch(&self->alice, sleep_op(1, HOUR));
	for (int tag = 1; tag <= 3; tag++)
		launch(&second, sleep_op(tag, HOUR));
	EXPECT_EQ(2, count_kthreads(second.pool, NULL));
	EXPECT_LT(0, query(&second).threads_failed);

	client_close(&self->alice);
	AWAIT(query(&second).running == 3);
}

TEST_F(users, each_has_only_so_many_tasks_delayed_and_unread_ones_included)
{
	struct kpool_ioc_submit delayed = nop_op(2), batched = nop_op(4);
	struct kpool_ioc_batch batch = { sizeof(batch), 1, ADDRESS(&batched) };
	struct client second, bob;

	set_limit("user_tasks", "3");
	delayed.schedule = KPOOL_AFTER_DELAY;
	delayed.delay_ns = HOUR;
	client_create(&second, NO_RING, pool_of(1, 1, 8));
	launch(&self->alice, sleep_op(1, HOUR));
	launch(&self->alice, delayed);
	launch(&second, nop_op(3));
	ASSERT_EQ(0, await_pool(&second, KPOOL_WAIT_IDLE, LONG_WAIT));
	EXPECT_EQ(-EDQUOT, outcome(&self->alice, nop_op(4)));
	EXPECT_EQ(0, control(&self->alice, KPOOL_IOC_BATCH, &batch));

	act_as(BOB);
	client_create(&bob, variant->ring_flags, pool_of(1, 1, 8));
	EXPECT_EQ(0, outcome(&bob, nop_op(1)));
	act_as(ALICE);
	EXPECT_EQ(0, result_of(&second, 3));
	EXPECT_EQ(1, control(&self->alice, KPOOL_IOC_BATCH, &batch));
}

TEST_HARNESS_MAIN
