// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Waits end when they should, back-pressure holds, and cost grows no faster than the job. */
#include <poll.h>
#include <sched.h>
#include <signal.h>

#include "suite.h"

#define BATCH 40

POOL_FIXTURE(bounds);

static struct kpool_future futures[BATCH];
static struct probe *tasks[BATCH];

static void prepare_sleepers(void)
{
	for (int i = 0; i < BATCH; i++) {
		tasks[i] = sleeper();
		kpool_future_init(&futures[i], probe_call, tasks[i]);
	}
}

/* The futures sleep for ever, so the call returns only if its timeout reaches them. */
static int invoke_sleepers(void *pool)
{
	prepare_sleepers();
	if (kpool_invoke_all(pool, futures, BATCH, BRIEF) != -ETIMEDOUT)
		return 1;
	prepare_sleepers();
	return kpool_invoke_any(pool, futures, BATCH, BRIEF) == -ETIMEDOUT ? 0 : 2;
}

static int invoke_sleepers_from_a_task(struct probe *task)
{
	return invoke_sleepers(task->pool);
}

TEST_F(bounds, an_invoke_times_out_whatever_it_is_running)
{
	EXPECT_EQ(0, finish(give(make_pool(1, 1, 64), doing(invoke_sleepers_from_a_task, NULL))));
	EXPECT_EQ(0, finish(give(make_pool(1, 1, 2), doing(invoke_sleepers_from_a_task, NULL))));
	EXPECT_EQ(0, actor_join(actor_start(invoke_sleepers,
					    make_rejecting(1, 2, KPOOL_REJECT_CALLER_RUNS))));
}

TEST_F(bounds, an_invoke_times_out_while_it_waits_for_room)
{
	struct kpool *pool = make_rejecting(1, 2, KPOOL_REJECT_BLOCK);

	EXPECT_EQ(0, actor_join(actor_start(invoke_sleepers, pool)));
}

static int race_two(void *pool)
{
	return kpool_invoke_any(pool, futures, 2, KPOOL_FOREVER);
}

TEST_F(bounds, a_winner_frees_an_invoker_that_runs_a_loser_or_waits_for_room)
{
	static const enum kpool_reject policies[] = { KPOOL_REJECT_CALLER_RUNS,
						      KPOOL_REJECT_BLOCK };

	for (int i = 0; i < ARRAY_SIZE(policies); i++) {
		struct kpool *pool = make_rejecting(1, 0, policies[i]);
		struct actor *invoker;

		prepare_sleepers();
		kpool_future_init(&futures[0], probe_call, gate());
		invoker = actor_block(race_two, pool);
		AWAIT(kpool_future_wait(&futures[1], 0, NULL) == -ETIMEDOUT);
		release_all();
		EXPECT_EQ(0, actor_join(invoker));
	}
}

static int count_call(void *count)
{
	++*(atomic_int *)count;
	return 0;
}

TEST_F(bounds, a_batch_larger_than_the_queue_is_fed_as_room_appears)
{
	int count = scaled(10000);
	struct kpool_future *many = calloc(count, sizeof(*many));

	for (enum kpool_reject policy = 0; policy <= KPOOL_REJECT_BLOCK; policy++) {
		struct kpool *pool = make_rejecting(2, 4, policy);
		atomic_int calls = 0;

		for (int i = 0; i < count; i++)
			kpool_future_init(&many[i], count_call, &calls);
		EXPECT_EQ(0, kpool_invoke_all(pool, many, count, KPOOL_FOREVER));
		EXPECT_EQ(count, calls);
	}
	free(many);
}

static struct kpool *chain_pool;

/* A link that cannot wait takes its future back, since that lies on its stack. */
static int chain(void *arg)
{
	intptr_t left = (intptr_t)arg;
	struct kpool_future next;
	int how, result = 0;

	if (!left)
		return 0;
	kpool_future_init(&next, chain, (void *)(left - 1));
	how = kpool_submit(chain_pool, &next) ?: kpool_future_wait(&next, KPOOL_FOREVER, &result);
	if (how < 0)
		kpool_future_cancel(&next, false);
	return how < 0 ? how : result;
}

static int run_chain(struct probe *task)
{
	return chain(task->data);
}

TEST_F(bounds, waits_nest_as_deep_as_the_stack_allows)
{
	struct kpool_config config = sized(1, 1, 8);

	config.stack_size = 8 << 20;
	chain_pool = create(&config);
	EXPECT_EQ(0, finish(give(chain_pool, doing(run_chain, (void *)2000))));
	config.stack_size = 1 << 20;
	chain_pool = create(&config);
	EXPECT_EQ(-EDEADLK, finish(give(chain_pool, doing(run_chain, (void *)1000000))));
}

static atomic_int may_return;

static void stall(struct probe *task)
{
	AWAIT_COUNT(&may_return, 1);
}

TEST_F(bounds, a_task_takes_room_until_its_done_is_called)
{
	struct kpool_config config = sized(1, 1, 4);
	struct probe *first = probe();
	struct kpool_stats seen;
	struct kpool *pool;

	config.queue_timeout_ns = MS;
	pool = create(&config);
	occupy(pool, 1);
	first->in_done = stall;
	for (int i = 0; i < 4; i++)
		give(pool, i ? probe() : first);
	AWAIT(first->done_tid);

	/* One is in its done, which keeps the service thread from the others. */
	give(pool, probe());
	EXPECT_EQ(-EBUSY, offer(pool, probe()));
	seen = stats(pool);
	EXPECT_EQ(4, seen.queued);
	EXPECT_EQ(1, seen.expired);
	bump(&may_return);
}

TEST_F(bounds, due_tasks_past_the_capacity_count_as_delayed)
{
	struct kpool_config config = sized(1, 1, 1);
	struct kpool *pool;

	config.max_delayed = 2;
	pool = create(&config);
	occupy(pool, 1);
	for (int i = 1; i <= 3; i++) {
		give_later(pool, probe(), 0);
		AWAIT_STAT(pool, queued, i);
	}
	EXPECT_EQ(-ENOSPC, kpool_schedule(pool, &probe()->task, 0));
}

TEST_F(bounds, a_worker_is_free_once_its_future_has_ended)
{
	struct kpool *pool = make_pool(1, 1, 0);
	struct kpool_future future;
	atomic_int calls = 0;

	for (int i = 0; i < scaled(4000); i++) {
		kpool_future_init(&future, count_call, &calls);
		ASSERT_EQ(0, kpool_submit(pool, &future));
		while (i % 2 && !kpool_future_poll(&future))
			sched_yield();
		ASSERT_EQ(KPOOL_FUTURE_RAN, kpool_future_wait(&future, KPOOL_FOREVER, NULL));
		if (i % 64 == 0)
			ASSERT_EQ(i + 1, stats(pool).completed);
	}
}

static int do_nothing(struct kpool_task *task)
{
	return 0;
}

TEST_F(bounds, a_worker_is_free_once_its_loop_has_the_result)
{
	struct kpool_loop_request request = { .task.run = do_nothing };
	struct kpool *pool = make_pool(1, 1, 0);
	struct kpool_loop *loop;

	ASSERT_EQ(0, kpool_loop_create(&loop));
	for (int i = 0; i < scaled(2000); i++) {
		ASSERT_EQ(0, kpool_loop_submit(loop, pool, &request));
		while (!kpool_loop_reap(loop))
			sched_yield();
	}
	EXPECT_EQ(0, kpool_loop_destroy(loop));
}

static int give_way(void *unused)
{
	return sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){});
}

static int give_way_in_run(struct kpool_task *task)
{
	return give_way(NULL);
}

/* Its worker shares the caller's CPU, and after give_way() is preempted by whomever it wakes. */
static struct kpool *pool_on_this_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		die("cannot keep to one CPU: %m");
	return make_pool(1, 1, 0);
}

TEST_F(bounds, a_worker_is_free_though_the_futures_waiter_has_preempted_it)
{
	struct kpool *pool = pool_on_this_cpu();

	for (int i = 0; i < 8; i++) {
		kpool_future_init(futures, give_way, NULL);
		ASSERT_EQ(0, kpool_submit(pool, futures));
		ASSERT_EQ(KPOOL_FUTURE_RAN, kpool_future_wait(futures, LONG_WAIT, NULL));
	}
}

TEST_F(bounds, a_worker_is_free_though_the_loop_has_preempted_it)
{
	struct kpool_loop_request request = { .task.run = give_way_in_run };
	struct kpool *pool = pool_on_this_cpu();
	struct pollfd results = { .events = POLLIN };
	struct kpool_loop *loop;

	ASSERT_EQ(0, kpool_loop_create(&loop));
	results.fd = kpool_loop_fd(loop);
	for (int i = 0; i < 8; i++) {
		ASSERT_EQ(0, kpool_loop_submit(loop, pool, &request));
		while (!kpool_loop_reap(loop))
			ASSERT_NE(0, poll(&results, 1, LONG_WAIT / MS));
	}
	EXPECT_EQ(0, kpool_loop_destroy(loop));
}

static int submit_at_once_after_making_room(struct probe *task)
{
	struct probe *queued = task->data;

	return kpool_remove(queued->pool, &queued->task) ?: offer(queued->pool, probe());
}

TEST_F(bounds, room_goes_to_the_submitter_that_has_waited_longest)
{
	struct kpool_config config = sized(1, 1, 1);
	struct kpool *pool;

	config.reject = KPOOL_REJECT_BLOCK;
	pool = create(&config);
	for (int round = 0; round < 10; round++) {
		struct probe *holder = start(pool,
					     gated(doing(submit_at_once_after_making_room, NULL)));
		struct probe *first = probe(), *second = probe();
		struct actor *submitters[2];

		holder->data = give(pool, probe());
		submitters[0] = offer_blocking(pool, first);
		submitters[1] = offer_blocking(pool, second);
		/* A task is told that it would have to wait. */
		ASSERT_EQ(-EDEADLK, finish(holder));
		ASSERT_EQ(0, actor_join(submitters[0]) | actor_join(submitters[1]));
		drain(pool);
		ASSERT_LT(first->turn, second->turn);
	}
}

#define WORKERS 48

static void add_sleeps(pid_t tid, void *total)
{
	if (strstr(thread_status(tid, "Name"), "kpool/"))
		*(long *)total += strtol(thread_status(tid, "voluntary_ctxt_switches"), NULL, 10);
}

static void count_awake(pid_t tid, void *awake)
{
	*(long *)awake += !thread_sleeps(tid);
}

static long sleeps_of_idle_workers(void)
{
	long total;

	AWAIT((total = 0, for_pool_threads(count_awake, &total), !total));
	for_pool_threads(add_sleeps, &total);
	return total;
}

TEST_F(bounds, a_change_of_settings_leaves_idle_workers_asleep)
{
	struct kpool *pool = make_pool(WORKERS, WORKERS, 8);
	long before;

	ASSERT_EQ(WORKERS, kpool_prestart(pool));
	before = sleeps_of_idle_workers();
	ASSERT_LT(0, before);
	for (int i = 0; i < 4; i++)
		ASSERT_EQ(0, kpool_resize(pool, i % 2 ? WORKERS : 1, WORKERS));
	EXPECT_GT(WORKERS, sleeps_of_idle_workers() - before);
}

static atomic_long signals;

static void count_signal(int signal)
{
	signals++;
}

TEST_F(bounds, one_interrupt_does_not_repeat_all_the_others)
{
	struct sigaction action = { .sa_handler = count_signal };
	struct kpool_config config = sized(WORKERS * 2, WORKERS * 2, 0);
	struct probe *deaf[WORKERS * 2];
	struct kpool *pool;
	int64_t began;

	sigaction(SIGURG, &action, NULL);
	config.interrupt_signal = SIGURG;
	pool = create(&config);
	for (int i = 0; i < ARRAY_SIZE(deaf); i++)
		deaf[i] = start(pool, gate());

	began = now();
	for (int i = 0; i < ARRAY_SIZE(deaf); i++) {
		ASSERT_EQ(-EINPROGRESS, kpool_cancel(pool, &deaf[i]->task, true));
		kpool_sleep(2 * MS);
	}
	drain(pool);
	/* Each gets one, then nine more with the gap doubling, and from then on four a second. */
	EXPECT_GE(ARRAY_SIZE(deaf) * (10 + (now() - began) / (250 * MS)), signals);
}

TEST_HARNESS_MAIN
