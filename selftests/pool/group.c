// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Groups, from outside a pool and from its own tasks. */
#include "suite.h"

FIXTURE(group)
{
	char nothing;
};

FIXTURE_VARIANT(group)
{
	bool from_task;
	unsigned int workers;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(group, outside) { false, 2 };
FIXTURE_VARIANT_ADD(group, inside) { true, 3 };
FIXTURE_VARIANT_ADD(group, on_the_only_worker) { true, 1 };
/* clang-format on */

static struct kpool *pool;
static struct kpool_group group;
static atomic_int calls, drops;

FIXTURE_SETUP(group)
{
	struct kpool_config config = sized(variant->workers, variant->workers, 0);

	pools_setup();
	config.name = "groups";
	config.stack_size = 1 << 20;
	pool = create(&config);
}

FIXTURE_TEARDOWN(group)
{
	if (__test_passed(_metadata))
		pools_teardown();
}

/* Defines a case whose body is played by the variant's kind of thread, and must give @expected. */
#define PLAY(name, expected)                                                               \
	static int name(struct probe *player);                                             \
	TEST_F(group, name)                                                                \
	{                                                                                  \
		struct probe *player = doing(name, NULL);                                  \
		EXPECT_EQ(expected,                                                        \
			  variant->from_task ? finish(give(pool, player)) : name(player)); \
	}                                                                                  \
	static int name(struct probe *player)

#define CHECK(condition) ((condition) ? (void)0 : die("line %d: %s", __LINE__, #condition))

static int count(void *arg)
{
	calls++;
	return (intptr_t)arg;
}

static int sleep_for_ever(void *arg)
{
	bump(&calls);
	return kpool_sleep(KPOOL_FOREVER);
}

static void count_drop(void *arg, int reason)
{
	drops++;
}

static void add(int how_many, int (*fn)(void *arg), intptr_t arg)
{
	while (how_many--)
		CHECK(!kpool_group_post(&group, fn, count_drop, (void *)arg));
}

PLAY(no_member_is_refused_and_each_is_counted, 0)
{
	int members = scaled(20000), result;

	kpool_group_init(&group, pool);
	add(members, count, 1);
	result = kpool_group_wait(&group, KPOOL_FOREVER);
	CHECK(calls == members && !drops);
	CHECK(stats(pool).completed == (uint64_t)members && !stats(pool).rejected);
	return result;
}

static int fib(void *arg)
{
	long *n = arg, left = *n - 1, right = *n - 2;
	struct kpool_group halves;
	int result;

	if (*n < 2)
		return 0;
	kpool_group_init(&halves, pool);
	kpool_group_call(&halves, fib, &left);
	kpool_group_call(&halves, fib, &right);
	result = kpool_group_wait(&halves, KPOOL_FOREVER);
	*n = left + right;
	return result;
}

PLAY(groups_nest, 2584)
{
	long n = 18;

	return fib(&n) ?: n;
}

static int branch(void *depth)
{
	calls++;
	if (depth)
		add(2, branch, (intptr_t)depth - 1);
	return 0;
}

PLAY(members_may_add_members, 2047)
{
	kpool_group_init(&group, pool);
	add(1, branch, 10);
	return kpool_group_wait(&group, KPOOL_FOREVER) ?: calls;
}

static int descend(void *left)
{
	struct kpool_group one;

	if (!left)
		return 0;
	kpool_group_init(&one, pool);
	kpool_group_call(&one, descend, (char *)left - 1);
	return kpool_group_wait(&one, KPOOL_FOREVER);
}

static int descend_on_a_worker(struct probe *task)
{
	return descend(task->data);
}

TEST_F(group, nesting_past_every_stack_gets_an_error)
{
	EXPECT_EQ(0, finish(give(pool, doing(descend_on_a_worker, (void *)200))));
	drain(pool);
	EXPECT_EQ(-EDEADLK, finish(give(pool, doing(descend_on_a_worker, (void *)10000000))));
}

PLAY(a_timeout_reaches_every_member, -ETIMEDOUT)
{
	int64_t began = now();
	int result;

	kpool_group_init(&group, pool);
	add(20, sleep_for_ever, 0);
	result = kpool_group_wait(&group, BRIEF);
	CHECK(now() - began >= BRIEF);
	CHECK(calls + drops == 20 && drops);
	return result;
}

static int cancel_once_a_member_runs(void *arg)
{
	AWAIT_COUNT(&calls, (intptr_t)arg);
	kpool_group_cancel(&group);
	return 0;
}

PLAY(a_cancel_reaches_the_waiters_own_member_and_spares_the_waiter, -ECANCELED)
{
	intptr_t threads = config_of(pool).max_size + !player->pool;
	struct actor *canceller;
	int result;

	kpool_group_init(&group, pool);
	add(20, sleep_for_ever, 0);
	canceller = actor_start(cancel_once_a_member_runs, (void *)threads);
	result = kpool_group_wait(&group, KPOOL_FOREVER);
	actor_join(canceller);
	CHECK(calls == threads && drops == 20 - threads);
	CHECK(!kpool_interrupted() && !kpool_sleep(1));
	return result;
}

static int fail_first(void *arg)
{
	return atomic_fetch_add(&calls, 1) ? kpool_sleep(KPOOL_FOREVER) : -EIO;
}

PLAY(the_first_failure_ends_the_rest_and_the_group_is_as_new, 0)
{
	kpool_group_init(&group, pool);
	add(50, fail_first, 0);
	CHECK(kpool_group_wait(&group, KPOOL_FOREVER) == -EIO);
	CHECK(calls + drops == 50 && drops);

	calls = 0;
	add(5, count, 0);
	return kpool_group_wait(&group, KPOOL_FOREVER) ?: calls - 5;
}

static int sleep_in_a_group(void *arg)
{
	struct kpool_group inner;

	kpool_group_init(&inner, pool);
	for (int i = 0; i < 4; i++)
		kpool_group_call(&inner, sleep_for_ever, NULL);
	return kpool_group_wait(&inner, KPOOL_FOREVER);
}

PLAY(a_timeout_reaches_nested_groups, -ETIMEDOUT)
{
	kpool_group_init(&group, pool);
	add(4, sleep_in_a_group, 0);
	return kpool_group_wait(&group, BRIEF);
}

static int wait_for_own_group(void *arg)
{
	return kpool_group_wait(&group, KPOOL_FOREVER);
}

PLAY(a_member_cannot_wait_for_its_own_group, -EDEADLK)
{
	kpool_group_init(&group, pool);
	add(3, wait_for_own_group, 0);
	return kpool_group_wait(&group, KPOOL_FOREVER);
}

static int count_if_wanted(void *wanted)
{
	CHECK(*(atomic_bool *)wanted ||
	      gettid() != ((struct probe *)(uintptr_t)kpool_context())->run_tid);
	calls++;
	return 0;
}

PLAY(a_waiter_runs_no_member_of_another_group, 10)
{
	atomic_bool wants_first = true, wants_second = false;
	struct kpool_group second;

	player->run_tid = gettid();
	kpool_set_context((uintptr_t)player);
	kpool_group_init(&group, pool);
	kpool_group_init(&second, pool);
	for (int i = 0; i < 5; i++) {
		kpool_group_call(&group, count_if_wanted, &wants_first);
		kpool_group_call(&second, count_if_wanted, &wants_second);
	}
	CHECK(!kpool_group_wait(&group, KPOOL_FOREVER));
	wants_second = true;
	return kpool_group_wait(&second, KPOOL_FOREVER) ?: calls;
}

static int meet(void *everyone)
{
	bump(&calls);
	AWAIT_COUNT(&calls, (intptr_t)everyone);
	return 0;
}

PLAY(members_run_on_every_worker_at_once, 0)
{
	int threads = config_of(pool).max_size + !player->pool;

	kpool_group_init(&group, pool);
	add(threads, meet, threads);
	return kpool_group_wait(&group, KPOOL_FOREVER);
}

PLAY(bad_arguments_change_nothing, 0)
{
	kpool_group_init(&group, pool);
	CHECK(kpool_group_call(&group, NULL, NULL) == -EINVAL);
	CHECK(kpool_group_wait(&group, -1) == -EINVAL);
	return kpool_group_wait(&group, 0);
}

static int exit_thread(void *arg)
{
	if (gettid() == *(pid_t *)arg)
		pthread_exit(NULL);
	return kpool_sleep(KPOOL_FOREVER);
}

static void *wait_and_be_unwound(void *arg)
{
	struct kpool_group doomed;
	pid_t tid = gettid();

	kpool_group_init(&doomed, pool);
	for (int i = 0; i < 10; i++)
		kpool_group_call(&doomed, exit_thread, &tid);
	kpool_group_wait(&doomed, KPOOL_FOREVER);
	die("the wait returned");
}

static int be_unwound(struct probe *task)
{
	return !wait_and_be_unwound(NULL);
}

TEST_F(group, a_waiter_that_is_unwound_leaves_no_member_behind)
{
	pthread_t thread;

	if (variant->from_task) {
		EXPECT_EQ(-ECANCELED, finish(give(pool, doing(be_unwound, NULL))));
	} else {
		ASSERT_EQ(0, pthread_create(&thread, NULL, wait_and_be_unwound, NULL));
		pthread_join(thread, NULL);
	}
	EXPECT_EQ(0, kpool_wait_idle(pool, LONG_WAIT));
}

PLAY(after_a_shutdown_only_the_pools_tasks_may_add, 0)
{
	int expected = player->pool ? 0 : -ESHUTDOWN;

	kpool_shutdown(pool);
	kpool_group_init(&group, pool);
	CHECK(kpool_group_call(&group, count, NULL) == expected);
	CHECK(kpool_group_wait(&group, KPOOL_FOREVER) == expected);
	return calls - !expected;
}

static int stop_pool(void *arg)
{
	AWAIT_COUNT(&calls, 1);
	return kpool_shutdown_now(pool, NULL);
}

PLAY(a_stop_ends_a_group, -ECANCELED)
{
	struct actor *stopper;
	int result;

	kpool_group_init(&group, pool);
	add(20, sleep_for_ever, 0);
	stopper = actor_start(stop_pool, NULL);
	result = kpool_group_wait(&group, KPOOL_FOREVER);
	actor_join(stopper);
	CHECK(calls + drops == 20);
	return result;
}

static atomic_int sequels, sequel_result;

static void note_result(void *arg, int result)
{
	sequel_result = result ?: calls;
	bump(&sequels);
}

static int add_and_leave(struct probe *task)
{
	kpool_group_init(&group, pool);
	add(300, count, (intptr_t)task->data);
	return kpool_group_then(&group, note_result, count_drop, NULL);
}

TEST_F(group, a_continuation_runs_after_the_last_member_with_nobody_waiting)
{
	for (intptr_t fails = 0; fails < 2; fails++) {
		struct probe *player = doing(add_and_leave, (void *)(-EIO * fails));

		EXPECT_EQ(0,
			  variant->from_task ? finish(give(pool, player)) : add_and_leave(player));
		ASSERT_EQ(0, kpool_wait_idle(pool, LONG_WAIT));
		EXPECT_EQ(fails + 1, sequels);
		EXPECT_EQ(fails ? -EIO : 300, sequel_result);
	}
}

static int labelled_sleepers(struct probe *task)
{
	kpool_group_init(&group, pool);
	add(20, sleep_for_ever, 0);
	return kpool_group_wait(&group, KPOOL_FOREVER);
}

TEST_F(group, members_have_the_label_of_their_task_and_end_with_it)
{
	struct probe *task = doing(labelled_sleepers, NULL);
	struct kpool_worker workers[3];

	task->task.label = "request";
	give(pool, task);
	AWAIT_COUNT(&calls, variant->workers);
	ASSERT_EQ(variant->workers, kpool_get_workers(pool, 0, workers, 3));
	for (int i = 0; i < variant->workers; i++)
		EXPECT_STREQ("request", workers[i].label);
	kpool_cancel(pool, &task->task, true);
	EXPECT_EQ(-ECANCELED, finish(task));
}

static int wait_for_the_group(void *arg)
{
	return kpool_group_wait(&group, KPOOL_FOREVER);
}

PLAY(another_thread_may_wait_for_the_group, 20)
{
	kpool_group_init(&group, pool);
	add(20, count, 0);
	return actor_join(actor_start(wait_for_the_group, NULL)) ?: calls;
}

static struct actor *second_waiter;

static int fail_once_awaited(void *by_cancel)
{
	second_waiter = actor_block(wait_for_the_group, NULL);
	if (by_cancel)
		kpool_group_cancel(&group);
	return by_cancel ? 0 : -ECANCELED;
}

static int run_a_failing_member(struct probe *task)
{
	kpool_group_init(&group, task->pool);
	kpool_group_call(&group, fail_once_awaited, task->data);
	return wait_for_the_group(NULL);
}

TEST_F(group, a_failure_reaches_its_owner_and_a_second_waiter)
{
	struct kpool *lone = make_pool(1, 1, 1);

	for (intptr_t round = 0; round < 10; round++) {
		struct probe *owner = doing(run_a_failing_member, (void *)(round % 2));

		ASSERT_EQ(-ECANCELED, finish(give(lone, owner)));
		ASSERT_EQ(-ECANCELED, actor_join(second_waiter));
	}
}

static int exit_on_the_adder(void *adder)
{
	if (pthread_equal(*(pthread_t *)adder, pthread_self()))
		pthread_exit(NULL);
	return 0;
}

static void *add_until_unwound(void *full)
{
	static pthread_t adder;
	struct kpool_group on_stack;

	adder = pthread_self();
	kpool_group_init(&on_stack, full);
	while (!kpool_group_post(&on_stack, exit_on_the_adder, count_drop, &adder))
		calls++;
	return NULL;
}

TEST_F(group, an_adder_that_is_unwound_leaves_no_member_behind)
{
	struct kpool *full = make_pool(1, 1, 0);
	pthread_t thread;

	occupy(full, 1);
	ASSERT_EQ(0, pthread_create(&thread, NULL, add_until_unwound, full));
	pthread_join(thread, NULL);
	EXPECT_LT(0, calls);
	EXPECT_EQ(calls, drops);
}

static struct kpool_group earlier;

static int fill_two_groups(struct probe *task)
{
	kpool_group_init(&earlier, task->pool);
	kpool_group_init(&group, task->pool);
	return kpool_group_call(&earlier, count, NULL) ?: kpool_group_call(&group, count, NULL);
}

static int await_the_later_first(struct probe *task)
{
	return wait_for_the_group(NULL) ?: kpool_group_wait(&earlier, KPOOL_FOREVER);
}

TEST_F(group, members_that_a_task_left_behind_are_reached_in_any_order)
{
	struct kpool *lone = make_pool(1, 1, 8);
	struct probe *filler = start(lone, gated(doing(fill_two_groups, NULL)));
	struct probe *waiter = give(lone, doing(await_the_later_first, NULL));

	EXPECT_EQ(0, finish(filler));
	EXPECT_EQ(0, finish(waiter));
	EXPECT_EQ(2, calls);
}

static int start_background_work(void *background)
{
	kpool_group_init(&earlier, ((struct probe *)background)->pool);
	kpool_group_call(&earlier, probe_call, background);
	kpool_group_then(&earlier, note_result, NULL, NULL);
	bump(&calls);
	return sleep_for_ever(NULL);
}

TEST_F(group, a_waiter_leaves_alone_a_group_that_has_a_continuation)
{
	struct probe *background = probe();

	background->pool = make_pool(1, 1, 8);
	kpool_group_init(&group, background->pool);
	kpool_group_call(&group, start_background_work, background);
	AWAIT_COUNT(&calls, 1);
	EXPECT_EQ(-ETIMEDOUT, kpool_group_wait(&group, 20 * MS));
	AWAIT_COUNT(&sequels, 1);
	EXPECT_NE(gettid(), background->run_tid);
}

TEST_HARNESS_MAIN
