// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Publishing never stops a pool that chose no place, and a published pool stays in sight. */
#include <kpool-ops.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "machine.h"
#include "observed.h"
#include "suite.h"

#define USER_POOLS "/sys/module/kpool/parameters/user_pools"

FIXTURE(sight)
{
	char user_pools[16];
};

FIXTURE_SETUP(sight)
{
	unsetenv("KPOOL_SOCKET_DIR");
	snprintf(self->user_pools, sizeof(self->user_pools), "%s", read_text(USER_POOLS));
}

FIXTURE_TEARDOWN_PARENT(sight)
{
	EXPECT_EQ(0, write_text(USER_POOLS, self->user_pools));
}

static struct kpool_error why;

/* Returns the engine on which such a pool has run a task, or the refusal. */
static int try_pool(enum kpool_engine engine, enum kpool_workers workers, unsigned int max_size)
{
	struct kpool_config config = named(1, max_size, 8);
	struct kpool_task task = {};
	struct kpool_stats seen;
	struct kpool *pool;
	int err;

	config.engine = engine;
	config.workers = workers;
	err = kpool_create_explained(&config, &pool, &why);
	if (err)
		return err;

	kpool_prep_nop(&task);
	MUST(kpool_execute(pool, &task));
	MUST(kpool_wait_idle(pool, LONG_WAIT));
	MUST(kpool_get_stats(pool, &seen));
	kpool_destroy(pool);
	return seen.completed == 1 ? (int)seen.engine : -ESRCH;
}

TEST_F(sight, the_limit_on_kthreads_stops_no_auto_pool_and_no_pool_of_functions)
{
	act_as(ALICE);
	EXPECT_EQ(KPOOL_ENGINE_KERNEL, try_pool(KPOOL_ENGINE_AUTO, KPOOL_WORKERS_PROCESS, 2000));
	EXPECT_EQ(KPOOL_ENGINE_EMBEDDED, try_pool(KPOOL_ENGINE_AUTO, KPOOL_WORKERS_KTHREAD, 2000));
	EXPECT_EQ(-EDQUOT, try_pool(KPOOL_ENGINE_KERNEL, KPOOL_WORKERS_KTHREAD, 2000));
}

TEST_F(sight, the_limit_on_pools_counts_published_ones_and_stops_no_auto_pool)
{
	struct kpool_config config = named(1, 1, 8);
	struct kpool *first;

	await_kpool_unused();
	ASSERT_EQ(0, write_text(USER_POOLS, "1"));
	act_as(ALICE);
	ASSERT_EQ(0, kpool_create(&config, &first));
	EXPECT_EQ(KPOOL_ENGINE_EMBEDDED, try_pool(KPOOL_ENGINE_AUTO, KPOOL_WORKERS_PROCESS, 1));
	EXPECT_EQ(-EDQUOT, try_pool(KPOOL_ENGINE_KERNEL, KPOOL_WORKERS_PROCESS, 1));
	EXPECT_STREQ("this user has 1 pools, the limit", why.text);
	kpool_destroy(first);
	EXPECT_EQ(KPOOL_ENGINE_KERNEL, try_pool(KPOOL_ENGINE_AUTO, KPOOL_WORKERS_PROCESS, 1));
}

/* To this process the module becomes one of 0.1, which lacks the command. */
static void hide_command(unsigned int command)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_ioctl, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
		BPF_JUMP(BPF_JMP | BPF_JEQ, command, 0, 1),
		BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | ENOTTY),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};

	MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		   &(struct sock_fprog){ ARRAY_SIZE(code), code }));
}

TEST_F(sight, a_module_that_cannot_publish_is_named_as_the_cause_and_stops_no_auto_pool)
{
	hide_command(KPOOL_IOC_PUBLISH);
	EXPECT_EQ(KPOOL_ENGINE_EMBEDDED, try_pool(KPOOL_ENGINE_AUTO, KPOOL_WORKERS_PROCESS, 1));
	EXPECT_EQ(-EPROTONOSUPPORT, try_pool(KPOOL_ENGINE_KERNEL, KPOOL_WORKERS_PROCESS, 1));
	EXPECT_NE(NULL, strstr(why.text, "module is too old"));
}

TEST_F(sight, a_pool_runs_with_no_inode_for_its_socket_and_appears_when_there_is_one)
{
	struct kpool *pool;

	MUST(unshare(CLONE_NEWNS));
	MUST(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	MUST(mount("none", "/dev/shm", "tmpfs", 0, "nr_inodes=1"));
	setenv("KPOOL_ENGINE", "embedded", 1);
	pool = make_named(1, 1, 8);
	EXPECT_EQ(0, finish(give(pool, probe())));
	EXPECT_FALSE(is_listed(kpool_name(pool)));

	setenv("KPOOL_SOCKET_DIR", "/dev/shm", 1);
	EXPECT_EQ(-ENOSPC, try_pool(KPOOL_ENGINE_EMBEDDED, KPOOL_WORKERS_PROCESS, 1));
	MUST(mount(NULL, "/dev/shm", NULL, MS_REMOUNT, "nr_inodes=9"));
	AWAIT(is_listed(kpool_name(pool)));
}

FIXTURE(each_engine)
{
	char nothing;
};

FIXTURE_VARIANT(each_engine)
{
	const char *engine;
	enum kpool_workers workers;
};

FIXTURE_VARIANT_ADD(each_engine, embedded) {
	"embedded", KPOOL_WORKERS_PROCESS
};
FIXTURE_VARIANT_ADD(each_engine, published) {
	"kernel", KPOOL_WORKERS_PROCESS
};
FIXTURE_VARIANT_ADD(each_engine, kthreads) {
	"kernel", KPOOL_WORKERS_KTHREAD
};

static struct kpool_config config;

FIXTURE_SETUP(each_engine)
{
	setenv("KPOOL_ENGINE", variant->engine, 1);
	pools_setup();
	config = named(1, 2, 8);
	config.workers = variant->workers;
}

FIXTURE_TEARDOWN(each_engine)
{
}

/* Returns the uid that the pool is said to have, or why the caller cannot retune it. */
static int operate(const char *name)
{
	struct kpool_info info;
	struct kpool *handle;
	int err = is_listed(name) ? kpool_open(name, &handle) : -EPERM;

	if (err)
		return err;
	err = kpool_resize(handle, 1, 3) ?: kpool_get_info(handle, &info);
	kpool_destroy(handle);
	return err ?: (int)info.uid;
}

static void become_alice_in_two_steps(const void *unused)
{
	const char *name = kpool_name(create(&config));

	MUST(seteuid(ALICE));
	say(STDOUT_FILENO, name);
	hear(STDIN_FILENO);
	MUST(seteuid(ROOT));
	MUST(setuid(ALICE));
	say(STDOUT_FILENO, "for good");
	hear(STDIN_FILENO);
}

TEST_F(each_engine, a_pool_follows_its_program_to_a_user_that_it_becomes_for_good)
{
	struct child program = child_start(become_alice_in_two_steps, NULL);
	char *name = strdupa(hear(program.line));

	act_as(ALICE);
	linger();
	EXPECT_EQ(-EPERM, operate(name));
	say(program.line, "go on");
	hear(program.line);
	AWAIT(operate(name) == ALICE);
	if (engine_under_test() == KPOOL_ENGINE_KERNEL)
		EXPECT_EQ(0, write_text(POOL_FILE(name, "sizes"), "2 2"));
	act_as(BOB);
	EXPECT_EQ(-EPERM, operate(name));
	act_as(ROOT);
	EXPECT_EQ(ALICE, operate(name));

	child_kill(&program);
	AWAIT(!is_listed(name));
	EXPECT_EQ(-1, access(path_of("%s/kpool.%s+%d", getenv("KPOOL_SOCKET_DIR") ?: "/dev/shm",
				     name, ALICE),
			     F_OK));
}

static void live_in_a_user_namespace(const void *unused)
{
	act_as(ALICE);
	MUST(prctl(PR_SET_DUMPABLE, 1));
	MUST(unshare(CLONE_NEWUSER));
	MUST(write_text("/proc/self/uid_map", "0 60001 1"));
	say(STDOUT_FILENO, kpool_name(create(&config)));
	hear(STDIN_FILENO);
}

TEST_F(each_engine, root_and_its_user_reach_a_pool_in_a_user_namespace)
{
	struct child program = child_start(live_in_a_user_namespace, NULL);
	char *name = strdupa(hear(program.line));

	EXPECT_EQ(ALICE, operate(name));
	act_as(ALICE);
	EXPECT_EQ(ALICE, operate(name));
	act_as(BOB);
	EXPECT_EQ(-EPERM, operate(name));
	act_as(ROOT);
	child_kill(&program);
	AWAIT(!is_listed(name));
}

static void add_sleeps(pid_t tid, void *total)
{
	*(long long *)total += strtoll(thread_status(tid, "voluntary_ctxt_switches"), NULL, 10);
}

static bool no_thread_wakes_for(int64_t ns)
{
	long long before = 0, after = 0;

	for_pool_threads(add_sleeps, &before);
	kpool_sleep(ns);
	for_pool_threads(add_sleeps, &after);
	return before && before == after;
}

/* Longer than any interval at which a publisher looks around. */
TEST_F(each_engine, an_idle_pool_wakes_no_thread_to_stay_in_sight)
{
	struct kpool *pool = create(&config);

	EXPECT_EQ(ROOT, operate(kpool_name(pool)));
	AWAIT(no_thread_wakes_for(1200 * MS));
	kpool_destroy(disown(pool));
}

TEST_HARNESS_MAIN
