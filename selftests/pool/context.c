// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A worker has its creator's context and none of a submitter's, and needs no call to get it. */
#include <fenv.h>
#include <linux/ioprio.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "sandbox.h"
#include "suite.h"

POOL_FIXTURE(context);

struct context {
	int rounding, policy, nice, cpus, io_priority, slack, no_new_privs;
};

static int read_context(struct probe *task)
{
	cpu_set_t cpus;

	sched_getaffinity(0, sizeof(cpus), &cpus);
	*(struct context *)task->data = (struct context){
		.rounding = fegetround(),
		.policy = sched_getscheduler(0),
		.nice = getpriority(PRIO_PROCESS, gettid()),
		.cpus = CPU_COUNT(&cpus),
		.io_priority = syscall(SYS_ioprio_get, IOPRIO_WHO_PROCESS, 0),
		.slack = prctl(PR_GET_TIMERSLACK, 0UL, 0UL, 0UL, 0UL),
		.no_new_privs = prctl(PR_GET_NO_NEW_PRIVS, 0UL, 0UL, 0UL, 0UL),
	};
	return 0;
}

static void require_same(const struct context *creator, const struct context *worker)
{
	static const char *const names[] = { "rounding mode", "class",	     "nice value",  "CPUs",
					     "I/O priority",  "timer slack", "no_new_privs" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (((const int *)creator)[i] != ((const int *)worker)[i])
			die("the worker's %s is %d, and the creator's %d", names[i],
			    ((const int *)worker)[i], ((const int *)creator)[i]);
}

/* With @policy SCHED_IDLE the thread may starve on a loaded machine, but only for a while. */
static void change_context(int policy)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	if (fesetround(FE_UPWARD) || sched_setaffinity(0, sizeof(cpus), &cpus) ||
	    syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, IOPRIO_PRIO_VALUE(IOPRIO_CLASS_BE, 7)) ||
	    prctl(PR_SET_TIMERSLACK, 12345UL, 0UL, 0UL, 0UL) ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) ||
	    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + 1) ||
	    sched_setscheduler(0, policy, &(struct sched_param){}))
		die("cannot change the context: %m");
}

static struct context own_context(void)
{
	struct context own;

	read_context(doing(NULL, &own));
	return own;
}

static void require_worker_like(struct kpool *pool, const struct context *creator)
{
	struct context worker;

	finish(give(pool, doing(read_context, &worker)));
	require_same(creator, &worker);
}

static int change_and_offer(void *arg)
{
	struct probe *task = arg;

	change_context(SCHED_IDLE);
	return offer(task->pool, task);
}

/* Root could undo more of it. */
TEST_F(context, nothing_of_the_submitter_reaches_even_the_first_task)
{
	struct context creator = own_context(), worker;
	struct probe *task = doing(read_context, &worker);
	uid_t user = geteuid();

	task->pool = make_pool(1, 1, 8);
	ASSERT_EQ(0, setrlimit(RLIMIT_NICE, &(struct rlimit){}));
	ASSERT_EQ(0, seteuid(user ?: 60001));
	ASSERT_EQ(0, actor_join(actor_start(change_and_offer, task)));
	finish(task);
	ASSERT_EQ(0, seteuid(user));
	require_same(&creator, &worker);
	EXPECT_EQ(1, stats(task->pool).threads_started);
}

TEST_F(context, what_the_creator_changes_later_is_a_submitters_too)
{
	struct context creator = own_context();
	struct kpool *pool = make_pool(1, 1, 8);

	change_context(SCHED_BATCH);
	require_worker_like(pool, &creator);
}

TEST_F(context, a_worker_that_a_timer_starts_has_all_of_the_creators)
{
	struct context creator, worker;

	change_context(SCHED_BATCH);
	creator = own_context();
	finish(give_later(make_pool(1, 1, 8), doing(read_context, &worker), BRIEF));
	require_same(&creator, &worker);
}

static void change_and_hang(struct kpool *pool, const struct kpool_event *event, void *hang)
{
	change_context(SCHED_BATCH);
	probe_call(hang);
}

TEST_F(context, a_callback_on_the_service_thread_neither_taints_nor_delays_a_start)
{
	struct kpool_hooks hooks = { .alert = change_and_hang };
	struct kpool_config config = sized(1, 1, 8);
	struct context creator = own_context();
	struct probe *hang = gate();
	struct kpool *pool;

	config.hooks = &hooks;
	config.hook_data = hang;
	pool = create(&config);
	ASSERT_EQ(0, kpool_set_keep_alive(pool, 2 * HOUR));
	AWAIT_COUNT(&hang->runs, 1);
	require_worker_like(pool, &creator);
	release(hang);
}

static int submit_from_the_hook(void **slot, void *data)
{
	struct probe *task = data;

	return atomic_exchange(&task->open, 1) ? 0 : offer(task->pool, task);
}

TEST_F(context, a_worker_that_the_service_thread_starts_may_start_another_from_its_hook)
{
	struct kpool_hooks hooks = { .worker_start = submit_from_the_hook };
	struct kpool_config config = sized(2, 2, 8);
	struct probe *inner = gate();

	config.hooks = &hooks;
	config.hook_data = inner;
	inner->pool = create(&config);
	EXPECT_EQ(0, finish(give_later(inner->pool, probe(), MS)));
	EXPECT_EQ(0, finish(inner));
}

static int call_getsid(struct probe *task)
{
	return syscall(SYS_getsid, 0) < 0 ? -errno : 0;
}

static int filter_and_offer(void *arg)
{
	struct probe *task = arg;

	filter_call(SYS_getsid, SECCOMP_RET_ERRNO | EDOM);
	return offer(task->pool, task);
}

TEST_F(context, seccomp_filters_come_from_the_creator_alone)
{
	struct probe *task = doing(call_getsid, NULL);

	task->pool = make_pool(1, 1, 8);
	ASSERT_EQ(0, actor_join(actor_start(filter_and_offer, task)));
	EXPECT_EQ(0, finish(task));

	filter_call(SYS_getsid, SECCOMP_RET_ERRNO | EDOM);
	EXPECT_EQ(-EDOM, finish(give(make_pool(1, 1, 8), doing(call_getsid, NULL))));
}

/* Those of systemd's @resources that concern a thread, and the calls that read the same. */
TEST_F(context, seccomp_may_forbid_a_default_pool_every_scheduling_call)
{
	static const int calls[] = { SYS_setpriority,	     SYS_getpriority,
				     SYS_sched_setscheduler, SYS_sched_getscheduler,
				     SYS_sched_setparam,     SYS_sched_getparam,
				     SYS_sched_setattr,	     SYS_sched_setaffinity,
				     SYS_ioprio_set,	     SYS_set_mempolicy };
	struct kpool_config config = KPOOL_CONFIG_INIT;
	struct kpool *pool;

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		filter_call(calls[i], SECCOMP_RET_KILL_PROCESS);
	pool = create(&config);
	EXPECT_EQ(0, finish(give(pool, probe())));
	EXPECT_EQ(0, finish(give_later(pool, probe(), MS)));
}

TEST_HARNESS_MAIN
