// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Fork, exec and exit. */
#include <fcntl.h>
#include <signal.h>

#include "suite.h"

POOL_FIXTURE(process);

/* Returns the exit status of a child that calls exit(body(arg)). */
static int in_child(int (*body)(void *arg), void *arg)
{
	pid_t child = fork();
	int status;

	if (child == 0)
		exit(body(arg));
	if (child < 0 || waitpid(child, &status, 0) != child)
		die("no child: %m");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static struct probe *queued;

static struct kpool *busy_pool(void)
{
	struct kpool *pool = make_pool(2, 2, 8);

	occupy(pool, 2);
	queued = give(pool, probe());
	return pool;
}

static bool carries_on(struct kpool *pool)
{
	give(pool, probe());
	drain(pool);
	return queued->runs == 1 && queued->dones == 1 && stats(pool).completed == 4;
}

static int leave(void *arg)
{
	return 0;
}

TEST_F(process, a_child_that_exits_leaves_the_parents_pool_alone)
{
	struct kpool *pool = busy_pool();

	EXPECT_EQ(0, in_child(leave, NULL));
	EXPECT_TRUE(carries_on(pool));
}

/* Returns the number of the first call that does not give -ECHILD. */
static int try_every_call(void *pool)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	struct kpool_task *task = &probe()->task;
	struct kpool_stats seen;
	const int answers[] = {
		kpool_execute(pool, task),
		kpool_execute_batch(pool, &task, 1),
		kpool_schedule(pool, task, 0),
		kpool_submit(pool, &probe()->future),
		kpool_call(pool, free, NULL),
		kpool_remove(pool, &queued->task),
		kpool_cancel(pool, &queued->task, true),
		kpool_cancel_sync(pool, &queued->task),
		kpool_wait_idle(pool, KPOOL_FOREVER),
		kpool_await_termination(pool, KPOOL_FOREVER),
		kpool_resize(pool, 1, 1),
		kpool_prestart(pool),
		kpool_get_config(pool, &config),
		kpool_get_stats(pool, &seen),
		kpool_shutdown(pool),
		kpool_shutdown_now(pool, NULL),
		kpool_close(pool, 0, 0),
	};

	kpool_request_shutdown(pool, true);
	for (size_t i = 0; i < ARRAY_SIZE(answers); i++)
		if (answers[i] != -ECHILD)
			return i + 1;
	return 0;
}

TEST_F(process, every_call_on_an_inherited_pool_is_refused)
{
	struct kpool *pool = busy_pool();

	EXPECT_EQ(0, in_child(try_every_call, pool));
	EXPECT_TRUE(carries_on(pool));
}

static int await_inherited_future(void *future)
{
	return -kpool_future_wait(future, KPOOL_FOREVER, NULL);
}

TEST_F(process, a_child_does_not_wait_for_the_parents_future)
{
	struct probe *task = give_future(busy_pool(), probe());

	EXPECT_EQ(ECHILD, in_child(await_inherited_future, &task->future));
}

/* ThreadSanitizer dies if a thread is given the stack of one that the fork left behind. */
static void outgrow_the_parents_stacks(void)
{
	pthread_attr_t attr;
	size_t size;

	if (pthread_getattr_default_np(&attr) || pthread_attr_getstacksize(&attr, &size) ||
	    pthread_attr_setstacksize(&attr, 2 * size) || pthread_setattr_default_np(&attr))
		die("cannot set the default stack size");
	pthread_attr_destroy(&attr);
}

static int replace_the_pool(void *inherited)
{
	struct kpool *pool;
	int result;

	outgrow_the_parents_stacks();
	kpool_destroy(disown(inherited));
	pool = make_pool(1, 1, 8);
	result = finish(give(pool, returning(7)));
	kpool_destroy(disown(pool));
	return result + queued->runs + queued->dones;
}

TEST_F(process, a_child_may_destroy_the_handle_and_make_its_own_pool)
{
	struct kpool *pool = busy_pool();

	EXPECT_EQ(7, in_child(replace_the_pool, pool));
	EXPECT_TRUE(carries_on(pool));
}

static int fork_and_try_every_call(struct probe *task)
{
	return in_child(try_every_call, task->pool);
}

TEST_F(process, a_task_may_fork)
{
	struct kpool *pool = make_pool(1, 1, 8);

	queued = probe();
	EXPECT_EQ(0, finish(give(pool, doing(fork_and_try_every_call, NULL))));
	EXPECT_EQ(0, finish(give(pool, queued)));
}

static int read_forever(struct probe *task)
{
	int ends[2];
	char byte;

	return pipe2(ends, O_CLOEXEC) ?: read(ends[0], &byte, 1);
}

static int get_stuck(void *arg)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = start(pool, doing(read_forever, NULL));

	give(pool, probe());
	give_later(pool, probe(), HOUR);
	AWAIT(thread_sleeps(task->run_tid));
	return 7;
}

TEST_F(process, exit_does_not_wait_for_a_stuck_task)
{
	EXPECT_EQ(7, in_child(get_stuck, NULL));
}

static int exit_now(struct probe *task)
{
	exit(7);
}

static int exit_from_a_task(void *arg)
{
	return finish(give(make_pool(1, 1, 8), doing(exit_now, NULL)));
}

TEST_F(process, a_task_may_call_exit)
{
	EXPECT_EQ(7, in_child(exit_from_a_task, NULL));
}

static int get_stuck_and_exec(void *arg)
{
	get_stuck(arg);
	return execl("/bin/sh", "sh", "-c", "exit 9", NULL);
}

TEST_F(process, exec_does_not_wait_for_a_stuck_task)
{
	EXPECT_EQ(9, in_child(get_stuck_and_exec, NULL));
}

TEST_F(process, every_descriptor_of_a_pool_closes_on_exec)
{
	struct kpool_config config = sized(1, 4, 8);
	uint64_t before = open_descriptors(), leaked = 0;
	struct kpool *pool;

	config.growth = KPOOL_GROW_ON_BLOCK;
	pool = create(&config);
	occupy(pool, 3);
	give_later(pool, probe(), HOUR);
	config.workers = KPOOL_WORKERS_KTHREAD;
	create(&config);
	for (int fd = 0; fd < 64; fd++)
		if (fcntl(fd, F_GETFD) == 0)
			leaked |= 1ULL << fd;
	EXPECT_EQ(0, leaked & ~before);
}

static bool is_published(const char *name)
{
	struct kpool *handle = NULL;
	int err = kpool_open(name, &handle);

	kpool_destroy(handle);
	return err != -ENOENT;
}

struct family {
	char name[KPOOL_NAME_SIZE];
	bool was_published;
	pid_t orphan;
};

static int leave_an_orphan(void *arg)
{
	struct kpool_config config = sized(1, 1, 8);
	struct family *family = arg;
	struct kpool *pool;
	pid_t child;

	config.name = "bereft";
	pool = create(&config);
	occupy(pool, 1);
	snprintf(family->name, sizeof(family->name), "%s", kpool_name(pool));
	family->was_published = is_published(family->name);
	child = fork();
	if (child == 0) {
		sleep(2 * LONG_WAIT / SECOND);
		_exit(0);
	}
	family->orphan = child;
	return child < 0;
}

TEST_F(process, a_child_keeps_no_dead_parents_pool_alive)
{
	struct family *family = mmap(NULL, sizeof(*family), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	ASSERT_NE(MAP_FAILED, family);
	ASSERT_EQ(0, in_child(leave_an_orphan, family));
	EXPECT_TRUE(family->was_published);
	AWAIT(!is_published(family->name));
	EXPECT_EQ(0, kill(family->orphan, SIGKILL));
}

TEST_HARNESS_MAIN
