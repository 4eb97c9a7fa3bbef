// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Scheduler events as a pool's user sees them: growth on blocking, labels' times, and the probes. */
#include <sched.h>
#include <sys/mman.h>

#include <kpool-ops.h>

#include "joining.h"
#include "machine.h"
#include "observed.h"
#include "sandbox.h"
#include "suite.h"

FIXTURE(scheduler)
{
	char nothing;
};

FIXTURE_SETUP(scheduler)
{
	setenv("KPOOL_ENGINE", "kernel", 1);
	pools_setup();
}

FIXTURE_TEARDOWN(scheduler)
{
	if (__test_passed(_metadata))
		pools_teardown();
}

static struct kpool *on_block(unsigned int max, unsigned int queue, enum kpool_workers workers)
{
	struct kpool_config config = named(1, max, queue);

	config.growth = KPOOL_GROW_ON_BLOCK;
	config.workers = workers;
	return create(&config);
}

/* Computes until it is told to go on, and then sleeps in its probe. */
struct spinner {
	struct kpool_task task;
	atomic_bool began, stop;
	struct probe *then;
};

static int spin(struct kpool_task *task)
{
	struct spinner *spinner = (struct spinner *)task;

	spinner->began = true;
	while (!spinner->stop)
		continue;
	return spinner->then ? probe_call(spinner->then) : 0;
}

static void start_spinner(struct kpool *pool, struct spinner *spinner, struct probe *then)
{
	*spinner = (struct spinner){ .task.run = spin, .then = then };
	MUST(kpool_execute(pool, &spinner->task));
	AWAIT(spinner->began);
}

static void add_service_switches(pid_t tid, void *sum)
{
	if (strncmp(thread_status(tid, "Name"), "kpool-svc/", 10) != 0)
		return;
	AWAIT(thread_sleeps(tid));
	*(long *)sum += strtol(thread_status(tid, "voluntary_ctxt_switches"), NULL, 10);
}

static long service_switches(void)
{
	long sum = 0;

	for_pool_threads(add_service_switches, &sum);
	return sum;
}

/* Sampling would wake the service thread, and so would an alarm that took the long way. */
static bool hands_over_directly(struct kpool *pool)
{
	struct spinner first;
	struct probe *next;
	long before;
	bool direct;

	start_spinner(pool, &first, gate());
	next = give(pool, probe());
	before = service_switches();
	linger();
	direct = !next->runs;
	first.stop = true;
	finish(next);
	direct &= before == service_switches();
	drain(pool);
	return direct;
}

TEST_F(scheduler, an_idle_worker_stands_in_with_no_timer_and_no_other_thread)
{
	struct kpool *pool = on_block(8, 8, KPOOL_WORKERS_PROCESS);

	occupy(pool, 3);
	drain(pool);
	/* The first round may sleep in a page fault. */
	AWAIT(hands_over_directly(pool));
	EXPECT_EQ(3, stats(pool).threads_started);
}

static atomic_int passed, ended;

static int await_the_next(struct kpool_task *task)
{
	int mine = atomic_fetch_add(&passed, 1) + 1;

	bump(&ended);
	return !count_reaches(&ended, mine + 1, LONG_WAIT);
}

/* Each task sleeps until the next has started, so one lost alarm stops them all. */
TEST_F(scheduler, no_alarm_is_lost)
{
	struct kpool *pool = on_block(64, KPOOL_UNBOUNDED, KPOOL_WORKERS_PROCESS);
	int count = scaled(4000);
	struct kpool_task *tasks = calloc(count, sizeof(*tasks));
	struct kpool_label label;

	for (int i = 0; i < count; i++) {
		tasks[i].run = await_the_next;
		ASSERT_EQ(0, kpool_execute(pool, &tasks[i]));
	}
	AWAIT_COUNT(&ended, count);
	bump(&ended);
	drain(pool);
	ASSERT_EQ(0, kpool_get_label(pool, 0, &label));
	EXPECT_EQ(0, label.errors);
	free(tasks);
}

TEST_F(scheduler, a_sleeper_that_wakes_takes_no_task_while_its_stand_in_computes)
{
	struct kpool *pool = on_block(8, 8, KPOOL_WORKERS_PROCESS);
	struct probe *sleeping = start(pool, gate()), *waiting;
	struct spinner stand_in;

	start_spinner(pool, &stand_in, NULL);
	waiting = give(pool, probe());
	finish(sleeping);
	AWAIT_STAT(pool, active, 1);
	EXPECT_EQ(0, waiting->runs);
	stand_in.stop = true;
	drain(pool);
}

TEST_F(scheduler, with_hand_off_a_blocked_worker_makes_room_at_the_first_try)
{
	struct kpool *pool = on_block(2, 0, KPOOL_WORKERS_PROCESS);
	pid_t sleeper = start(pool, gate())->run_tid;
	struct kpool_worker worker;

	AWAIT(thread_sleeps(sleeper));
	AWAIT(kpool_get_workers(pool, 0, &worker, 1) == 1 && worker.blocked);
	EXPECT_EQ(0, offer(pool, gate()));
}

static struct kpool_label label_named(struct kpool *pool, const char *name)
{
	struct kpool_label label;

	for (unsigned int i = 0; !kpool_get_label(pool, i, &label); i++) {
		if (strcmp(label.name, name) != 0)
			continue;
		if (label.cpu_ns + label.blocked_ns + label.cpu_wait_ns != label.run.sum_ns)
			die("the times of %s do not add up to its run time", name);
		return label;
	}
	die("no label %s", name);
}

static int64_t cpu_time(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * SECOND + used.tv_nsec;
}

static atomic_int computing, satisfied;

/* Two of them: each uses a CPU for a while, during which the other is runnable. */
static int compute_beside_another(struct probe *task)
{
	for (computing++; computing < 2;)
		continue;
	for (int64_t since = cpu_time(); cpu_time() - since < 4 * BRIEF;)
		continue;
	for (satisfied++; satisfied < 2;)
		continue;
	return 0;
}

/* The clocks differ a little, so the bounds are half of what must have passed. */
TEST_F(scheduler, a_label_has_its_time_on_a_cpu_blocked_and_waiting_for_a_cpu)
{
	struct kpool_config config = named(2, 2, 8);
	struct kpool_label asleep, busy;
	struct kpool *pool;
	cpu_set_t one;
	pid_t sleeper;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	config.cpus = &one;
	config.cpus_size = sizeof(one);
	pool = create(&config);
	sleeper = start(pool, labelled(gate(), "asleep"))->run_tid;
	AWAIT(thread_sleeps(sleeper));
	kpool_sleep(2 * BRIEF);
	drain(pool);
	for (int i = 0; i < 2; i++)
		give(pool, labelled(doing(compute_beside_another, NULL), "busy"));
	drain(pool);

	asleep = label_named(pool, "asleep");
	busy = label_named(pool, "busy");
	EXPECT_LE(BRIEF, asleep.blocked_ns);
	EXPECT_LE(4 * BRIEF, busy.cpu_ns);
	EXPECT_LE(4 * BRIEF, busy.cpu_wait_ns);
}

static void give_op(struct kpool *pool, struct kpool_task *task, const char *label)
{
	task->label = label;
	MUST(kpool_execute(pool, task));
}

TEST_F(scheduler, kthreads_have_stand_ins_and_times_too)
{
	struct kpool *pool = on_block(3, 8, KPOOL_WORKERS_KTHREAD);
	struct kpool_task tasks[4] = {};
	struct kpool_label asleep;

	for (size_t i = 0; i < ARRAY_SIZE(tasks); i++) {
		kpool_prep_sleep(&tasks[i], HOUR);
		give_op(pool, &tasks[i], "asleep");
	}
	AWAIT_STAT(pool, running, 3);
	kpool_sleep(2 * BRIEF);
	kpool_shutdown_now(pool, NULL);
	terminate(pool);
	asleep = label_named(pool, "asleep");
	EXPECT_LE(BRIEF, asleep.blocked_ns);
	EXPECT_LT(0, asleep.cpu_ns);
}

static int probes(void)
{
	return strtol(read_text("/sys/module/kpool_probes/parameters/count"), NULL, 10);
}

TEST_F(scheduler, the_probes_are_there_only_while_a_pool_needs_them)
{
	struct kpool_task task = {};
	struct kpool *pool, *system;

	ASSERT_EQ(0, load_module("selftests/kmod/kpool_probes.ko", ""));
	AWAIT(probes() == 0);
	pool = make_named(1, 1, 8);
	finish(give(pool, probe()));
	EXPECT_EQ(2, probes());
	kpool_destroy(disown(pool));
	AWAIT(probes() == 0);

	/* Its kthread stays, and the second round finds it idle. */
	ASSERT_EQ(0, kpool_open("system", &system));
	for (int round = 0; round < 2; round++) {
		kpool_prep_sleep(&task, HOUR);
		give_op(system, &task, NULL);
		AWAIT(probes() == 2);
		ASSERT_EQ(0, kpool_cancel_sync(system, &task));
		AWAIT(probes() == 0);
	}
	EXPECT_LT(0, count_kthreads("system", NULL));
	kpool_destroy(system);
	EXPECT_EQ(0, unload_module("kpool_probes"));
}

TEST_F(scheduler, a_pool_whose_threads_cannot_join_samples_instead)
{
	struct kpool *pool;

	filter_ioctl(KPOOL_IOC_JOIN, SECCOMP_RET_ERRNO | EPERM);
	pool = on_block(3, 8, KPOOL_WORKERS_PROCESS);
	for (int i = 0; i < 4; i++)
		give(pool, gate());
	AWAIT_STAT(pool, running, 3);
}

/* What follows goes without the library. */
static struct {
	struct kpool_sched_thread threads[2];
	struct kpool_sched_pool pool;
	uint32_t bell;
} shared __attribute__((__aligned__(128)));

TEST(a_bad_join_is_refused_and_leaves_nothing)
{
	int fd = publish_shell(), other = publish_shell(), file = memfd_create("file", 0);
	struct kpool_sched_thread *thread = shared.threads;
	void *of_a_file, *read_only;

	MUST(ftruncate(file, 4096));
	of_a_file = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	read_only = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	EXPECT_EQ(-EFAULT, join(fd, NULL, thread, &shared.bell));
	EXPECT_EQ(-EFAULT, join(fd, &shared.pool, of_a_file, &shared.bell));
	EXPECT_EQ(-EFAULT, join(fd, &shared.pool, thread, read_only));
	EXPECT_EQ(-EINVAL, join(fd, &shared.pool, &thread->blocked_ns, &shared.bell));
	EXPECT_EQ(-EINVAL, join(fd, &shared.threads[1], thread, &shared.bell));
	EXPECT_EQ(-ENOENT, leave(fd));

	ASSERT_EQ(0, join(fd, &shared.pool, thread, &shared.bell));
	EXPECT_NE(0, thread->id);
	EXPECT_EQ(-EEXIST, join(other, &shared.pool, thread, &shared.bell));
	EXPECT_EQ(-ENOENT, leave(other));
	EXPECT_EQ(0, leave(fd));

	kpool_sleep(MS);
	memset(thread, 0, sizeof(*thread));
	kpool_sleep(MS);
	EXPECT_EQ(0, thread->blocked_ns);
}

static int join_sleep_and_die(void *fd)
{
	struct kpool_sched_thread *thread = shared.threads;
	int err = join(*(int *)fd, &shared.pool, thread, &shared.bell);

	thread->inside = 1;
	while (!err && !thread->blocked_ns)
		kpool_sleep(MS);
	return err ?: (int)thread->id;
}

TEST(a_thread_that_dies_inside_a_task_stops_counting_and_its_entry_is_used_again)
{
	int fd = publish_shell(), highest = 0;

	for (int i = 0; i < 20; i++) {
		struct actor *actor;
		pid_t tid;
		int id;

		shared.threads[0] = (struct kpool_sched_thread){};
		actor = actor_start(join_sleep_and_die, &fd);
		AWAIT_COUNT(&actor->begun, 1);
		tid = actor->tid;
		id = actor_join(actor);
		ASSERT_LT(0, id);
		highest = id > highest ? id : highest;
		AWAIT(!thread_exists(tid) &&
		      !__atomic_load_n(&shared.pool.blocked, __ATOMIC_RELAXED));
	}
	EXPECT_GT(20, highest);
}

TEST_HARNESS_MAIN
