// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Where an operation on kthreads meets its program: the program's system calls, its
 * memory, and the callbacks that run on its threads. The embedded engine must agree.
 */
#include <sys/epoll.h>

#include "operations.h"

#define PIPE_LOAD (1 << 20)

POOL_FIXTURE(offload);

static struct probe *in_pipe_test;
static int ends[2];

static int read_after_the_result(void *pool)
{
	static char sink[PIPE_LOAD];
	int total = 0;
	ssize_t got;

	/* The first byte shows that the write has begun, and the pipe cannot take the rest. */
	got = read(ends[0], sink, 1);
	kpool_cancel(pool, &in_pipe_test->task, true);
	finish(in_pipe_test);
	for (; got > 0; got = read(ends[0], sink, sizeof(sink)))
		total += (int)got;
	return total;
}

TEST_F(offload, a_result_does_not_cut_the_submitters_write_short)
{
	struct kpool *pool = kthreads(1, 1, 8);
	static char load[PIPE_LOAD];
	struct actor *reader;

	ASSERT_EQ(0, pipe(ends));
	in_pipe_test = hold_a_worker(pool);
	reader = actor_start(read_after_the_result, pool);
	EXPECT_EQ(PIPE_LOAD, write(ends[1], load, PIPE_LOAD));
	close(ends[1]);
	EXPECT_EQ(PIPE_LOAD, actor_join(reader));
	close(ends[0]);
}

static void write_a_byte(struct probe *task)
{
	if (write(ends[1], "", 1) != 1)
		die("cannot write to the pipe");
}

TEST_F(offload, a_result_does_not_interrupt_the_submitters_epoll_wait)
{
	struct epoll_event event = { .events = EPOLLIN };
	struct kpool *pool = kthreads(1, 1, 8);
	int epoll = epoll_create1(EPOLL_CLOEXEC);
	struct probe *task = nap(BRIEF);

	ASSERT_EQ(0, pipe(ends));
	ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event));
	task->in_done = write_a_byte;
	give(pool, task);
	EXPECT_EQ(1, epoll_wait(epoll, &event, 1, LONG_WAIT / MS));
	finish(task);
	close(epoll);
	close(ends[0]);
	close(ends[1]);
}

static struct {
	struct kpool_task task;
	struct kpool *pool;
	atomic_int replaced, may_return, new_result;
} reused;

static void note_new_result(struct kpool_task *task, int result)
{
	reused.new_result = result;
}

static void replace_and_linger(struct kpool_task *task, int result)
{
	*task = (struct kpool_task){ .done = note_new_result };
	kpool_prep_nop(task);
	if (kpool_schedule(reused.pool, task, HOUR))
		die("the new task was refused");
	bump(&reused.replaced);
	AWAIT_COUNT(&reused.may_return, 1);
}

TEST_F(offload, a_new_task_is_not_taken_for_the_old_one_at_its_address)
{
	struct kpool *pool = reused.pool = kthreads(1, 1, 8);

	reused.task.done = replace_and_linger;
	kpool_prep_nop(&reused.task);
	ASSERT_EQ(0, kpool_execute(pool, &reused.task));
	AWAIT_COUNT(&reused.replaced, 1);

	EXPECT_EQ(0, kpool_cancel_sync(pool, &reused.task));
	EXPECT_EQ(-ECANCELED, reused.new_result);
	EXPECT_EQ(-ENOENT, kpool_cancel(pool, &reused.task, true));
	bump(&reused.may_return);
}

TEST_F(offload, the_copy_of_a_used_task_is_a_task_of_its_own)
{
	struct kpool *pool = kthreads(1, 1, 8);
	struct probe *first = nap(0), *copy = probe();

	ASSERT_EQ(0, finish(give(pool, first)));
	copy->task = first->task;
	give_later(pool, first, HOUR);
	give_later(pool, copy, HOUR);
	EXPECT_EQ(0, kpool_cancel(pool, &copy->task, false));
	EXPECT_EQ(1, copy->dones);
	EXPECT_EQ(0, kpool_remove(pool, &first->task));
}

TEST_F(offload, the_submitter_that_causes_a_discard_calls_its_done)
{
	struct kpool *pool = kthreads(1, 1, 1);
	struct probe *oldest, *newest;

	hold_a_worker(pool);
	oldest = give(pool, nap(0));
	ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_DISCARD));
	newest = give(pool, nap(0));
	EXPECT_EQ(gettid(), newest->done_tid);
	ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_DISCARD_OLDEST));
	give(pool, nap(0));
	EXPECT_EQ(gettid(), oldest->done_tid);
}

static struct kpool *full_and_running_on_callers(void)
{
	struct kpool *pool = kthreads(1, 1, 0);

	hold_a_worker(pool);
	if (kpool_set_reject(pool, KPOOL_REJECT_CALLER_RUNS))
		die("cannot change the policy");
	return pool;
}

TEST_F(offload, a_fallback_on_its_caller_is_interrupted_by_a_cancel_a_timeout_and_a_stop)
{
	struct kpool *pool = full_and_running_on_callers();
	struct probe *cancelled = nap(HOUR), *stopped = nap(HOUR), *overrun = nap(HOUR);
	struct actor *first = offer_blocking(pool, cancelled);
	struct actor *second = offer_blocking(pool, stopped);

	AWAIT_STAT(pool, running, 3);
	EXPECT_EQ(0, kpool_cancel_sync(pool, &cancelled->task));
	EXPECT_EQ(-EINTR, cancelled->result);
	EXPECT_EQ(0, actor_join(first));

	ASSERT_EQ(0, kpool_task_set_timeouts(&overrun->task, 0, 1));
	EXPECT_EQ(-EINTR, give(pool, overrun)->result);
	EXPECT_FALSE(kpool_interrupted());
	EXPECT_EQ(0, stopped->dones);

	EXPECT_EQ(0, kpool_shutdown_now(pool, NULL));
	terminate(pool);
	EXPECT_EQ(-EINTR, stopped->result);
	EXPECT_EQ(0, actor_join(second));
	EXPECT_EQ(3, stats(pool).caller_ran);
}

static atomic_int in_done, hook_calls, dones_at_the_hook;

static void wait_at_the_gate(struct probe *task)
{
	bump(&in_done);
	AWAIT_COUNT(&task->open, 1);
}

static void note_termination(struct kpool *pool, void *task)
{
	dones_at_the_hook = ((struct probe *)task)->dones;
	bump(&hook_calls);
}

TEST_F(offload, the_terminated_hook_comes_after_the_last_done_and_before_the_end)
{
	static const struct kpool_hooks hooks = { .terminated = note_termination };
	struct kpool_config config = sized(1, 1, 8);
	struct probe *task = gated(nap(0));
	struct kpool *pool;

	config.workers = KPOOL_WORKERS_KTHREAD;
	config.hooks = &hooks;
	config.hook_data = task;
	pool = create(&config);
	task->in_done = wait_at_the_gate;
	give(pool, task);
	AWAIT_COUNT(&in_done, 1);
	ASSERT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(-ETIMEDOUT, kpool_await_termination(pool, BRIEF));
	EXPECT_EQ(KPOOL_SHUTDOWN, stats(pool).state);

	terminate(pool);
	EXPECT_EQ(1, hook_calls);
	EXPECT_EQ(1, dones_at_the_hook);
}

static void note_rejections(struct kpool *pool, const struct kpool_event *event, void *data)
{
	if (event->kind == KPOOL_EVENT_REJECTIONS)
		bump(&hook_calls);
}

TEST_F(offload, an_alert_reaches_its_hook)
{
	static const struct kpool_hooks hooks = { .alert = note_rejections };
	struct kpool_config config = sized(1, 1, 0);
	struct kpool *pool;

	config.workers = KPOOL_WORKERS_KTHREAD;
	config.hooks = &hooks;
	pool = create(&config);
	hold_a_worker(pool);
	EXPECT_EQ(-EBUSY, offer(pool, nap(0)));
	AWAIT_COUNT(&hook_calls, 1);
}

static void exit_thread(struct kpool_task *task, int result)
{
	bump(&in_done);
	pthread_exit(NULL);
}

static void *cancel_reused(void *pool)
{
	kpool_cancel_sync(pool, &reused.task);
	return NULL;
}

TEST_F(offload, a_done_that_exits_its_thread_leaves_the_pool_whole)
{
	struct kpool *pool = kthreads(1, 1, 8);
	pthread_t canceller;

	reused.task.done = exit_thread;
	kpool_prep_nop(&reused.task);
	ASSERT_EQ(0, kpool_execute(pool, &reused.task));
	ASSERT_EQ(0, kpool_wait_idle(pool, LONG_WAIT));

	ASSERT_EQ(0, kpool_schedule(pool, &reused.task, HOUR));
	ASSERT_EQ(0, pthread_create(&canceller, NULL, cancel_reused, pool));
	pthread_join(canceller, NULL);
	EXPECT_EQ(2, in_done);
	EXPECT_EQ(0, finish(give(pool, nap(0))));
	EXPECT_EQ(0, kpool_wait_idle(pool, LONG_WAIT));
}

TEST_F(offload, a_done_learns_whether_its_operation_ran)
{
	struct kpool *pool = kthreads(1, 1, 8);
	struct probe *interrupted = hold_a_worker(pool), *expired = nap(0);
	struct probe *cancelled = give(pool, nap(0));

	ASSERT_EQ(0, kpool_task_set_timeouts(&expired->task, 1, 0));
	EXPECT_EQ(-ETIMEDOUT, finish(give(pool, expired)));
	ASSERT_EQ(0, kpool_cancel_sync(pool, &cancelled->task));
	ASSERT_EQ(0, kpool_cancel_sync(pool, &interrupted->task));
	EXPECT_FALSE(kpool_task_ran(&expired->task));
	EXPECT_FALSE(kpool_task_ran(&cancelled->task));
	EXPECT_TRUE(kpool_task_ran(&interrupted->task));
}

TEST_F(offload, a_strand_holds_an_operation_back_though_workers_are_free)
{
	struct kpool *pool = kthreads(3, 3, 8);
	struct probe *first = nap(HOUR), *second = nap(0), *other = nap(0);

	ASSERT_EQ(0, kpool_task_set_strand(&first->task, 7));
	ASSERT_EQ(0, kpool_task_set_strand(&second->task, 7));
	ASSERT_EQ(0, kpool_task_set_strand(&other->task, 8));
	give(pool, first);
	give(pool, second);
	EXPECT_EQ(0, finish(give(pool, other)));
	linger();
	EXPECT_EQ(0, second->dones);
	ASSERT_EQ(0, kpool_cancel_sync(pool, &first->task));
	EXPECT_EQ(0, finish(second));
}

static struct probe *nap_of_tenant(uint64_t tenant)
{
	struct probe *task = nap(0);

	if (kpool_task_set_tenant(&task->task, tenant))
		die("cannot set a tenant");
	return task;
}

TEST_F(offload, a_new_tenant_gets_room_that_another_has_filled)
{
	struct kpool_config config = sized(1, 1, 8);
	struct probe *newest = NULL;
	struct kpool *pool;

	config.workers = KPOOL_WORKERS_KTHREAD;
	config.fair = true;
	pool = create(&config);
	hold_a_worker(pool);
	for (int i = 0; i < 8; i++)
		newest = give(pool, nap_of_tenant(1));
	EXPECT_EQ(-EBUSY, offer(pool, nap_of_tenant(1)));
	EXPECT_EQ(0, offer(pool, nap_of_tenant(2)));
	EXPECT_EQ(-ECANCELED, finish(newest));
}

/* A slow machine may let the deadline pass before the submit, which is then refused. */
static int outcome_with_deadline(struct kpool *pool, int64_t deadline)
{
	struct probe *task = nap(HOUR);

	return kpool_task_set_deadline(&task->task, deadline) ?: offer(pool, task) ?: finish(task);
}

TEST_F(offload, a_deadline_ends_an_operation_that_runs_or_waits)
{
	struct kpool *pool = kthreads(1, 1, 8);
	int64_t deadline = now() + BRIEF;
	int result = outcome_with_deadline(pool, deadline);

	EXPECT_TRUE(result == -EINTR || result == -ETIMEDOUT);
	EXPECT_GE(now(), deadline);
	drain(pool);
	hold_a_worker(pool);
	EXPECT_EQ(-ETIMEDOUT, outcome_with_deadline(pool, now() + BRIEF));
	EXPECT_EQ(-ETIMEDOUT, outcome_with_deadline(pool, 1));
}

static int execute_patiently(void *task)
{
	return kpool_execute_timed(((struct probe *)task)->pool, task, KPOOL_FOREVER);
}

TEST_F(offload, a_timed_submit_waits_for_room_whatever_the_policy)
{
	struct kpool *pool = kthreads(1, 1, 0);
	struct probe *running = hold_a_worker(pool), *task = nap(0);
	int64_t began = now();
	struct actor *submitter;

	ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_CALLER_RUNS));
	EXPECT_EQ(-ETIMEDOUT, kpool_execute_timed(pool, &task->task, 0));
	EXPECT_EQ(-ETIMEDOUT, kpool_execute_timed(pool, &task->task, BRIEF));
	EXPECT_GE(now() - began, BRIEF);

	task->pool = pool;
	submitter = actor_start(execute_patiently, task);
	AWAIT_STAT(pool, blocked_submitters, 1);
	ASSERT_EQ(0, kpool_cancel_sync(pool, &running->task));
	EXPECT_EQ(0, actor_join(submitter));
	EXPECT_EQ(0, finish(task));
	EXPECT_EQ(0, stats(pool).caller_ran);
}

static void submit_the_next(struct probe *task)
{
	give(task->pool, task->data);
}

TEST_F(offload, a_drain_takes_what_a_done_submits_and_nothing_else)
{
	struct kpool *pool = kthreads(1, 1, 8);
	struct probe *first = nap(HOUR), *next = nap(0), *periodic = nap(0);

	first->data = next;
	first->in_done = submit_the_next;
	give(pool, first);
	ASSERT_EQ(0, kpool_schedule_periodic(pool, &periodic->task, HOUR, HOUR, KPOOL_FIXED_RATE));
	EXPECT_EQ(-ETIMEDOUT, kpool_drain(pool, 0));
	EXPECT_EQ(-ESHUTDOWN, offer(pool, nap(0)));

	EXPECT_EQ(-EINPROGRESS, kpool_cancel(pool, &first->task, true));
	EXPECT_EQ(0, kpool_drain(pool, LONG_WAIT));
	EXPECT_EQ(1, next->dones);
	EXPECT_EQ(0, next->result);
	EXPECT_EQ(-ECANCELED, periodic->result);
}

static void *stop_pool(void *pool)
{
	kpool_shutdown_now(pool, NULL);
	return NULL;
}

TEST_F(offload, a_stop_whose_thread_exits_in_a_done_still_ends_the_rest)
{
	struct kpool *pool = kthreads(1, 1, 8);
	struct probe *rest;
	pthread_t stopper;

	hold_a_worker(pool);
	reused.task.done = exit_thread;
	kpool_prep_nop(&reused.task);
	ASSERT_EQ(0, kpool_execute(pool, &reused.task));
	rest = give(pool, nap(0));
	ASSERT_EQ(0, pthread_create(&stopper, NULL, stop_pool, pool));
	pthread_join(stopper, NULL);
	terminate(pool);
	EXPECT_EQ(-ECANCELED, rest->result);
}

static atomic_int done_may_return;

static void stall_in_done(struct probe *task)
{
	AWAIT_COUNT(&done_may_return, 1);
}

/* Returns once its done has begun. */
static void stall(struct kpool *pool, int64_t queue_timeout)
{
	struct probe *task = nap(0);

	task->in_done = stall_in_done;
	kpool_task_set_timeouts(&task->task, queue_timeout, 0);
	give(pool, task);
	AWAIT(task->done_tid);
}

TEST_F(offload, an_expired_operation_takes_room_until_its_done_is_called)
{
	struct kpool *pool = kthreads(1, 1, 4);

	hold_a_worker(pool);
	stall(pool, MS);
	for (unsigned int i = 1; i <= 4; i++) {
		struct probe *task = nap(0);

		kpool_task_set_timeouts(&task->task, MS, 0);
		give(pool, task);
		AWAIT(engine_under_test() != KPOOL_ENGINE_KERNEL || stats(pool).uncollected == i);
	}
	EXPECT_EQ(-EBUSY, offer(pool, nap(0)));
	bump(&done_may_return);
	AWAIT(!stats(pool).uncollected && !stats(pool).queued);
	EXPECT_EQ(0, offer(pool, nap(0)));
}

/* Embedded, the stalled done holds the worker. On kthreads that worker's place takes one more. */
static void fill_behind_a_stalled_done(struct kpool *pool)
{
	bool on_kthreads = engine_under_test() == KPOOL_ENGINE_KERNEL;

	stall(pool, 0);
	for (unsigned int i = 1; i <= 4U + on_kthreads; i++) {
		give(pool, nap(0));
		AWAIT(!on_kthreads || stats(pool).uncollected == i);
	}
}

TEST_F(offload, a_slow_done_makes_the_pool_refuse_work)
{
	struct kpool_config config = sized(0, 1, 4);
	struct kpool *pool;

	/* Not even a worker that starts afresh makes room. */
	config.keep_alive_ns = 0;
	config.workers = KPOOL_WORKERS_KTHREAD;
	pool = create(&config);
	fill_behind_a_stalled_done(pool);
	AWAIT(engine_under_test() != KPOOL_ENGINE_KERNEL || !stats(pool).pool_size);
	EXPECT_EQ(-EBUSY, offer(pool, nap(0)));
	bump(&done_may_return);
}

TEST_F(offload, a_slow_done_blocks_a_submitter_until_it_returns)
{
	struct kpool_config config = sized(1, 1, 4);
	struct probe *task = nap(0);
	struct actor *submitter;
	struct kpool *pool;

	config.reject = KPOOL_REJECT_BLOCK;
	config.workers = KPOOL_WORKERS_KTHREAD;
	pool = create(&config);
	fill_behind_a_stalled_done(pool);
	submitter = offer_blocking(pool, task);
	AWAIT_STAT(pool, blocked_submitters, 1);
	bump(&done_may_return);
	EXPECT_EQ(0, actor_join(submitter));
	EXPECT_EQ(0, finish(task));
}

TEST_F(offload, delayed_operations_do_not_pile_up_behind_a_slow_done)
{
	struct kpool_config config = sized(1, 1, 4);
	struct kpool *pool;

	config.max_delayed = 2;
	config.workers = KPOOL_WORKERS_KTHREAD;
	pool = create(&config);
	fill_behind_a_stalled_done(pool);
	for (unsigned int i = 1; i <= 2; i++) {
		give_later(pool, nap(0), 0);
		AWAIT(stats(pool).uncollected == 5 + i || stats(pool).queued == 4 + i);
	}
	EXPECT_EQ(-ENOSPC, kpool_schedule(pool, &nap(0)->task, 0));
	bump(&done_may_return);
}

TEST_HARNESS_MAIN
