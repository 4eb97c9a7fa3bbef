// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * However a client goes, it takes its tasks and its pool along, and the module can be unloaded.
 * Its tasks would last an hour, and every wait here gives up long before that.
 */
#include <poll.h>

#include "client.h"
#include "suite.h"

#define WORKERS 2
#define QUEUE 3

/* What the victim does before it names its pool, and what it does when it is told to. */
struct script {
	int ring_flags;
	void (*prepare)(struct client *client, int ring_flags);
	void (*leave)(struct client *client);
};

struct victim {
	struct child child;
	char pool[KPOOL_NAME_SIZE];
};

static void play(const void *arg)
{
	const struct script *script = arg;
	struct client client;

	script->prepare(&client, script->ring_flags);
	say(STDOUT_FILENO, client.pool);
	hear(STDIN_FILENO);
	script->leave(&client);
	for (;;)
		say(STDOUT_FILENO, hear(STDIN_FILENO));
}

static struct victim start_victim(int ring_flags, void (*prepare)(struct client *, int),
				  void (*leave)(struct client *))
{
	struct script script = { ring_flags, prepare, leave };
	struct victim victim = { .child = child_start(play, &script) };

	snprintf(victim.pool, sizeof(victim.pool), "%s", hear(victim.child.line));
	AWAIT(pool_figure(victim.pool, "active"));
	return victim;
}

/* The victim echoes once it has left, and so does cat. */
static void make_leave(struct victim *victim)
{
	say(victim->child.line, "leave");
	say(victim->child.line, "echo");
	hear(victim->child.line);
}

static void await_no_trace(struct victim *victim)
{
	AWAIT(!pool_exists(victim->pool));
	AWAIT(!count_kthreads(victim->pool, NULL));
}

static void sleep_once(struct client *client, int ring_flags)
{
	client_create(client, ring_flags, pool_of(WORKERS, WORKERS, QUEUE));
	launch(client, sleep_op(1, HOUR));
}

/* More results that nobody reads than a ring has room for, then tasks in every place. */
static void fill_up(struct client *client, int ring_flags)
{
	struct kpool_ioc_submit delayed = nop_op(0);

	client_create(client, ring_flags, pool_of(WORKERS, WORKERS, QUEUE));
	for (int i = 1; i <= 3 * RING_ENTRIES; i++) {
		launch(client, nop_op(0));
		AWAIT(query(client).completed == i);
	}
	for (int i = 1; i <= WORKERS + QUEUE; i++)
		launch(client, sleep_op(i, HOUR));
	AWAIT(query(client).running == WORKERS);
	delayed.schedule = KPOOL_AFTER_DELAY;
	delayed.delay_ns = HOUR;
	launch(client, delayed);
}

/* The heir has the device and the ring, and lives until the test hangs up. */
static void fork_an_heir(void)
{
	struct pollfd line = { .fd = STDIN_FILENO, .events = POLLRDHUP };
	pid_t heir = fork();

	MUST(heir);
	if (!heir)
		_exit(poll(&line, 1, -1) < 0);
}

/* Nobody takes the result, which a managed pool would wait for. That kind has no ring. */
static void bequeath(struct client *client, int ring_flags)
{
	struct kpool_ioc_bind arg = pool_of(WORKERS, WORKERS, QUEUE);

	arg.flags = ring_flags == NO_RING ? KPOOL_BIND_MANAGED : 0;
	client_create(client, ring_flags, arg);
	launch(client, sleep_op(1, HOUR));
	launch(client, nop_op(2));
	AWAIT(query(client).completed == 1);
	fork_an_heir();
}

static void use_system(struct client *client, int ring_flags)
{
	if (client_attach(client, ring_flags, "system"))
		die("cannot attach to system");
	for (int i = 0; i < query(client).max_size + QUEUE; i++)
		launch(client, sleep_op(0, HOUR));
}

static void run_cat(struct client *client)
{
	MUST(execlp("cat", "cat", NULL));
}

static void run_cat_keeping_all(struct client *client)
{
	MUST(fcntl(client->fd, F_SETFD, 0));
	if (client->ring_flags != NO_RING)
		MUST(fcntl(client->ring.ring_fd, F_SETFD, 0));
	run_cat(client);
}

FIXTURE(raw)
{
	char nothing;
};

FIXTURE_VARIANT(raw)
{
	int ring_flags;
};

FIXTURE_VARIANT_ADD(raw, ioctl) {
	NO_RING
};
FIXTURE_VARIANT_ADD(raw, ring) {
	0
};
FIXTURE_VARIANT_ADD(raw, sqpoll) {
	IORING_SETUP_SQPOLL
};
FIXTURE_VARIANT_ADD(raw, defer_taskrun) {
	DEFERRING_RING
};

FIXTURE_SETUP(raw)
{
}

FIXTURE_TEARDOWN(raw)
{
	await_kpool_unused();
}

TEST_F(raw, killed_with_a_sleep_in_flight)
{
	struct victim victim = start_victim(variant->ring_flags, sleep_once, NULL);

	EXPECT_EQ(-EWOULDBLOCK, unload_module("kpool"));
	child_kill(&victim.child);
	await_no_trace(&victim);
}

TEST_F(raw, killed_with_everything_full)
{
	struct victim victim = start_victim(variant->ring_flags, fill_up, NULL);

	EXPECT_EQ(QUEUE, pool_figure(victim.pool, "queued"));
	child_kill(&victim.child);
	await_no_trace(&victim);
	reload_kpool("");
}

TEST_F(raw, exec_frees_the_module_while_the_new_program_runs)
{
	struct victim victim = start_victim(variant->ring_flags, fill_up, run_cat);

	make_leave(&victim);
	await_no_trace(&victim);
	reload_kpool("");
}

TEST_F(raw, exec_ends_the_pool_though_its_descriptors_stay_open)
{
	struct victim victim = start_victim(variant->ring_flags, sleep_once, run_cat_keeping_all);

	make_leave(&victim);
	await_no_trace(&victim);
	EXPECT_EQ(-EWOULDBLOCK, unload_module("kpool"));
	child_kill(&victim.child);
}

TEST_F(raw, closing_the_descriptors_frees_the_module_while_the_program_runs)
{
	struct victim victim = start_victim(variant->ring_flags, fill_up, client_close);

	make_leave(&victim);
	await_no_trace(&victim);
}

TEST_F(raw, an_heir_keeps_no_dead_parents_pool_alive)
{
	struct victim victim = start_victim(variant->ring_flags, bequeath, NULL);

	child_kill(&victim.child);
	await_no_trace(&victim);
	EXPECT_EQ(-EWOULDBLOCK, unload_module("kpool"));
	close(victim.child.line);
}

TEST_F(raw, a_killed_user_of_system_leaves_it_idle_and_running)
{
	struct victim victim = start_victim(variant->ring_flags, use_system, NULL);

	child_kill(&victim.child);
	AWAIT(!pool_figure("system", "queued") && !pool_figure("system", "active"));
	EXPECT_STREQ("RUNNING", read_text(POOL_FILE("system", "state")));
}

static int never_return(struct kpool_task *task)
{
	/* No signal has a handler. */
	return pause();
}

static int submit_one_more(void *pool)
{
	static struct kpool_task task = { .run = never_return };

	return kpool_execute(pool, &task);
}

static int await_the_end(void *pool)
{
	return kpool_await_termination(pool, KPOOL_FOREVER);
}

/* Threads stuck in tasks, and others asleep in the library: one for room, one for the end. */
static void get_stuck(struct client *client, int ring_flags)
{
	struct kpool_config config = sized(WORKERS, WORKERS, QUEUE);
	static struct kpool_task tasks[WORKERS + QUEUE];
	struct kpool *pool;

	config.engine = KPOOL_ENGINE_KERNEL;
	config.reject = KPOOL_REJECT_BLOCK;
	pool = create(&config);
	for (int i = 0; i < WORKERS + QUEUE; i++) {
		tasks[i].run = never_return;
		if (kpool_execute(pool, &tasks[i]))
			die("task %d was refused", i);
	}
	actor_block(submit_one_more, pool);
	actor_block(await_the_end, pool);
	snprintf(client->pool, sizeof(client->pool), "%s", kpool_name(pool));
}

/* No fork handler runs, so this heir keeps the pool's descriptor. */
static void get_stuck_with_an_heir(struct client *client, int ring_flags)
{
	struct pollfd line = { .fd = STDIN_FILENO, .events = POLLRDHUP };

	get_stuck(client, ring_flags);
	if (!_Fork())
		_exit(poll(&line, 1, -1) < 0);
}

static void call_exit(struct client *client)
{
	exit(0);
}

FIXTURE(library)
{
	char nothing;
};

FIXTURE_SETUP(library)
{
}

FIXTURE_TEARDOWN(library)
{
	await_kpool_unused();
}

TEST_F(library, killed_with_its_threads_stuck)
{
	struct victim victim = start_victim(NO_RING, get_stuck, NULL);

	child_kill(&victim.child);
	await_no_trace(&victim);
	reload_kpool("");
}

TEST_F(library, exec_with_its_threads_stuck)
{
	struct victim victim = start_victim(NO_RING, get_stuck, run_cat);

	make_leave(&victim);
	await_no_trace(&victim);
}

TEST_F(library, an_heir_keeps_no_pool_of_a_parent_that_is_killed_or_execs)
{
	for (int execs = 0; execs < 2; execs++) {
		struct victim victim = start_victim(NO_RING, get_stuck_with_an_heir, run_cat);

		if (execs)
			make_leave(&victim);
		else
			child_kill(&victim.child);
		await_no_trace(&victim);
		close(victim.child.line);
	}
}

TEST_F(library, exit_with_its_threads_stuck)
{
	struct victim victim = start_victim(NO_RING, get_stuck, call_exit);

	say(victim.child.line, "leave");
	EXPECT_EQ(0, child_join(&victim.child));
	await_no_trace(&victim);
}

TEST_HARNESS_MAIN
