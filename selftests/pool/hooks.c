// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Calls into the pool's owner. faults.c has the worker_start that fails. */
#include "suite.h"

POOL_FIXTURE(hooks);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char story[256];
static atomic_int hook_tid;
static struct kpool *pool;

/* Taking each of the pool's locks would hang a hook that ran under one. */
static void note(const char *event, void *data)
{
	if (data != story)
		die("%s was not given the hook data", event);
	stats(pool);
	if (kpool_set_keep_alive(pool, HOUR))
		die("%s could not change a setting", event);

	hook_tid = gettid();
	pthread_mutex_lock(&lock);
	snprintf(story + strlen(story), sizeof(story) - strlen(story), "%s;", event);
	pthread_mutex_unlock(&lock);
}

static bool told(const char *expected)
{
	bool same;

	pthread_mutex_lock(&lock);
	same = !strcmp(story, expected);
	pthread_mutex_unlock(&lock);
	return same;
}

static void make_hooked(struct kpool_hooks hooks, unsigned int workers, unsigned int queue)
{
	struct kpool_config config = sized(workers, workers, queue);

	config.hooks = &hooks;
	config.hook_data = story;
	pool = create(&config);
	/* The pool has its own copy. */
	explicit_bzero(&hooks, sizeof(hooks));
}

static void before_run(struct kpool_task *task, void *data)
{
	note(task->label, data);
}

static void after_run(struct kpool_task *task, int result, void *data)
{
	note(result == 7 ? "after(7)" : "after(?)", data);
}

static int noted_run(struct probe *task)
{
	note("run", story);
	return 7;
}

static void noted_done(struct probe *task)
{
	note("done", story);
}

static struct probe *noted(const char *label)
{
	struct probe *task = doing(noted_run, NULL);

	task->task.label = label;
	task->in_done = noted_done;
	return task;
}

TEST_F(hooks, before_and_after_surround_run_and_come_before_done)
{
	struct probe *task = noted("before");

	make_hooked((struct kpool_hooks){ .before = before_run, .after = after_run }, 1, 8);
	EXPECT_EQ(7, finish(give(pool, task)));
	EXPECT_STREQ("before;run;after(7);done;", story);
	EXPECT_EQ(task->run_tid, hook_tid);
}

TEST_F(hooks, they_surround_a_run_on_the_caller_and_skip_a_dropped_task)
{
	make_hooked((struct kpool_hooks){ .before = before_run, .after = after_run }, 1, 0);
	start(pool, gated(noted("first")));
	ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_CALLER_RUNS));
	give(pool, noted("second"));
	ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_DISCARD));
	give(pool, noted("third"));
	EXPECT_STREQ("first;second;run;after(7);done;done;", story);
}

static int worker_start(void **slot, void *data)
{
	*slot = (void *)(intptr_t)gettid();
	note("start", data);
	return 0;
}

static void worker_stop(void *slot, void *data)
{
	note((intptr_t)slot == gettid() ? "stop" : "stop(?)", data);
}

static int has_own_data(struct probe *task)
{
	return (intptr_t)kpool_worker_data() == gettid();
}

static const struct kpool_hooks worker_hooks = { .worker_start = worker_start,
						 .worker_stop = worker_stop };

TEST_F(hooks, each_worker_has_its_own_data_from_start_to_stop)
{
	make_hooked(worker_hooks, 2, 8);
	EXPECT_EQ(1, finish(give(pool, doing(has_own_data, NULL))));
	EXPECT_EQ(1, finish(give(pool, doing(has_own_data, NULL))));
	EXPECT_STREQ("start;start;", story);
	terminate(pool);
	EXPECT_STREQ("start;start;stop;stop;", story);
}

TEST_F(hooks, a_worker_that_retires_stops_too)
{
	make_hooked(worker_hooks, 2, 8);
	ASSERT_EQ(2, kpool_prestart(pool));
	ASSERT_EQ(0, kpool_resize(pool, 1, 1));
	AWAIT(told("start;start;stop;"));
}

static int has_no_data(struct probe *task)
{
	return !kpool_worker_data();
}

TEST_F(hooks, a_thread_that_is_no_worker_has_no_data)
{
	make_hooked(worker_hooks, 1, 0);
	ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_CALLER_RUNS));
	occupy(pool, 1);
	EXPECT_NULL(kpool_worker_data());
	EXPECT_EQ(1, finish(give(pool, doing(has_no_data, NULL))));
}

static int pass_on(struct kpool *full, struct kpool_task *task, void *data)
{
	struct kpool *overflow = probe_of(task)->data;

	note(full == pool ? "rejected" : "rejected(?)", data);
	return overflow ? kpool_execute(overflow, task) : -EXFULL;
}

TEST_F(hooks, rejected_owns_the_task_and_answers_for_the_submit)
{
	struct kpool *overflow = make_pool(1, 1, 8);

	make_hooked((struct kpool_hooks){ .rejected = pass_on }, 1, 0);
	occupy(pool, 1);
	EXPECT_EQ(-EXFULL, offer(pool, probe()));
	EXPECT_EQ(gettid(), hook_tid);
	EXPECT_EQ(0, finish(give(pool, doing(NULL, overflow))));
	EXPECT_STREQ("rejected;rejected;", story);
	EXPECT_EQ(2, stats(pool).rejected);
}

TEST_F(hooks, rejected_replaces_only_the_refusal_of_abort)
{
	make_hooked((struct kpool_hooks){ .rejected = pass_on }, 1, 0);
	occupy(pool, 1);
	ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_DISCARD));
	EXPECT_EQ(0, offer(pool, probe()));
	ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_ABORT));
	ASSERT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(-ESHUTDOWN, offer(pool, probe()));
	EXPECT_STREQ("", story);
}

static int try_again(struct kpool *full, struct kpool_task *task, void *data)
{
	return kpool_execute(full, task);
}

TEST_F(hooks, a_rejected_that_always_retries_meets_the_nesting_limit)
{
	make_hooked((struct kpool_hooks){ .rejected = try_again }, 1, 0);
	occupy(pool, 1);
	EXPECT_EQ(-EBUSY, offer(pool, probe()));
	EXPECT_EQ(128 + 1, stats(pool).rejected);
}

static void state_changed(struct kpool *changed, enum kpool_state state, void *data)
{
	note(kpool_state_name(state), data);
}

static void on_shutdown(struct kpool *changed, void *data)
{
	note(stats(changed).state > KPOOL_RUNNING ? "shutdown" : "shutdown(?)", data);
}

static void terminated(struct kpool *changed, void *data)
{
	note(stats(changed).state == KPOOL_TIDYING ? "terminated" : "terminated(?)", data);
}

TEST_F(hooks, each_state_is_told_in_order_on_the_service_thread)
{
	struct probe *task;

	make_hooked((struct kpool_hooks){ .state_changed = state_changed }, 1, 8);
	task = start(pool, gate());
	ASSERT_EQ(0, kpool_shutdown(pool));
	ASSERT_EQ(0, kpool_shutdown_now(pool, NULL));
	AWAIT(told("SHUTDOWN;STOP;"));
	EXPECT_NE(gettid(), hook_tid);
	EXPECT_NE(task->run_tid, hook_tid);
	release(task);
	kpool_destroy(disown(pool));
	EXPECT_STREQ("SHUTDOWN;STOP;TIDYING;TERMINATED;", story);
}

TEST_F(hooks, a_state_that_is_passed_over_is_not_told)
{
	for (int stop = 0; stop < 2; stop++) {
		story[0] = '\0';
		make_hooked((struct kpool_hooks){ .state_changed = state_changed }, 1, 8);
		ASSERT_EQ(0, stop ? kpool_shutdown_now(pool, NULL) : kpool_shutdown(pool));
		kpool_destroy(disown(pool));
		EXPECT_STREQ(stop ? "STOP;TIDYING;TERMINATED;" : "SHUTDOWN;TIDYING;TERMINATED;",
			     story);
	}
}

TEST_F(hooks, shutdown_and_terminated_come_once_and_the_last_after_every_worker)
{
	struct kpool_hooks hooks = worker_hooks;

	hooks.shutdown = on_shutdown;
	hooks.terminated = terminated;
	make_hooked(hooks, 1, 8);
	occupy(pool, 1);
	ASSERT_EQ(0, kpool_shutdown(pool));
	ASSERT_EQ(0, kpool_shutdown_now(pool, NULL));
	AWAIT(told("start;shutdown;"));
	terminate(pool);
	EXPECT_STREQ("start;shutdown;stop;terminated;", story);
}

static void wait_for_own_pool(struct kpool *own, void *data)
{
	bool refused = kpool_await_termination(own, KPOOL_FOREVER) == -EDEADLK &&
		       kpool_wait_idle(own, KPOOL_FOREVER) == -EDEADLK;

	note(refused ? "refused" : "allowed", data);
}

static void wait_at_stop(void *slot, void *data)
{
	wait_for_own_pool(pool, data);
}

TEST_F(hooks, a_hook_cannot_wait_for_its_own_pool)
{
	make_hooked((struct kpool_hooks){ .shutdown = wait_for_own_pool,
					  .worker_stop = wait_at_stop,
					  .terminated = wait_for_own_pool },
		    1, 8);
	ASSERT_EQ(1, kpool_prestart(pool));
	terminate(pool);
	EXPECT_STREQ("refused;refused;refused;", story);
}

static void destroy_own_pool(struct kpool *own, void *data)
{
	note("destroy", data);
	kpool_destroy(own);
}

static int shut_own_pool_down(struct probe *task)
{
	return kpool_shutdown(task->pool);
}

TEST_F(hooks, terminated_may_destroy_the_pool)
{
	make_hooked((struct kpool_hooks){ .terminated = destroy_own_pool }, 1, 8);
	EXPECT_EQ(0, finish(give(disown(pool), gated(doing(shut_own_pool_down, NULL)))));
	AWAIT(pool_threads() == 0);
	EXPECT_TRUE(told("destroy;"));
}

TEST_HARNESS_MAIN
