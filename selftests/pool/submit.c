// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Posts, timed submits, drains, continuations, and what a task takes from its submitter. */
#include "suite.h"

POOL_FIXTURE(submit);

static atomic_int calls, drops, reason;

static void count_call(void *arg)
{
	bump(&calls);
}

static void count_drop(void *arg, int why)
{
	reason = why;
	bump(&drops);
}

static int post(struct kpool *pool)
{
	return kpool_post(pool, "posted", count_call, count_drop, NULL);
}

TEST_F(submit, a_post_is_run_or_dropped_or_refused_and_never_two_of_those)
{
	struct kpool *pool = make_rejecting(1, 1, KPOOL_REJECT_DISCARD_OLDEST);
	struct kpool_task *unrun;

	ASSERT_EQ(0, post(pool));
	drain(pool);
	start(pool, sleeper());
	ASSERT_EQ(0, post(pool) | post(pool));
	EXPECT_EQ(1, drops);
	kpool_set_reject(pool, KPOOL_REJECT_ABORT);
	EXPECT_EQ(-EBUSY, post(pool));
	EXPECT_EQ(-EINVAL, kpool_post(pool, NULL, NULL, count_drop, NULL));
	EXPECT_EQ(0, kpool_shutdown_now(pool, &unrun));
	terminate(pool);
	EXPECT_EQ(1, calls);
	EXPECT_EQ(2, drops);
	EXPECT_EQ(-ECANCELED, reason);
}

struct copied {
	uint64_t words[KPOOL_CALL_COPY_MAX / sizeof(uint64_t)];
};

static void check_copy(void *copy)
{
	struct copied *copied = copy;

	for (int i = 0; i < ARRAY_SIZE(copied->words); i++) {
		if (copied->words[i] != calls + i)
			die("call %d has another's copy", calls);
	}
	bump(&calls);
}

TEST_F(submit, each_call_keeps_its_own_copy_while_it_waits)
{
	struct kpool *pool = make_pool(1, 1, 200);
	struct copied data;

	/* The second round reuses the first one's records. */
	for (int round = 0; round < 2; round++) {
		struct probe *holder = start(pool, gate());

		for (int call = round * 200; call < round * 200 + 200; call++) {
			for (int i = 0; i < ARRAY_SIZE(data.words); i++)
				data.words[i] = call + i;
			ASSERT_EQ(0,
				  kpool_call_copy(pool, NULL, 0, check_copy, &data, sizeof(data)));
		}
		EXPECT_EQ(-EBUSY, kpool_call_copy(pool, NULL, 0, check_copy, &data, sizeof(data)));
		release(holder);
		drain(pool);
	}
	EXPECT_EQ(-E2BIG, kpool_call_copy(pool, NULL, 0, check_copy, &data, sizeof(data) + 1));
	EXPECT_EQ(-EINVAL, kpool_call_copy(pool, NULL, 0, check_copy, &data, 0));
	EXPECT_EQ(-EINVAL, kpool_call_copy(pool, NULL, 0, check_copy, NULL, 1));
	drain(pool);
	EXPECT_EQ(400, calls);
}

static void exit_thread(void *arg, int why)
{
	pthread_exit(NULL);
}

static void *stop_and_take_back(void *pool)
{
	struct kpool_task *unrun;

	kpool_shutdown_now(pool, &unrun);
	return NULL;
}

TEST_F(submit, tasks_that_an_unwound_stop_had_taken_back_are_cancelled)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *before, *after;
	pthread_t thread;

	start(pool, sleeper());
	before = give(pool, probe());
	ASSERT_EQ(0, kpool_post(pool, NULL, count_call, exit_thread, NULL));
	after = give(pool, probe());
	ASSERT_EQ(0, pthread_create(&thread, NULL, stop_and_take_back, pool));
	pthread_join(thread, NULL);
	EXPECT_EQ(-ECANCELED, finish(before));
	EXPECT_EQ(-ECANCELED, finish(after));
}

static int execute_for_ever(void *arg)
{
	struct probe *task = arg;

	return kpool_execute_timed(task->pool, &task->task, KPOOL_FOREVER);
}

TEST_F(submit, a_timed_submit_waits_for_room_under_every_policy)
{
	for (enum kpool_reject policy = 0; policy <= KPOOL_REJECT_BLOCK; policy++) {
		struct kpool *pool = make_rejecting(1, 1, policy);
		struct probe *holder = start(pool, gate()), *queued = give(pool, probe());
		struct probe *task = probe();
		struct actor *submitter;
		int64_t began = now();

		EXPECT_EQ(-ETIMEDOUT, kpool_execute_timed(pool, &task->task, 0));
		EXPECT_EQ(-ETIMEDOUT, kpool_execute_timed(pool, &task->task, BRIEF));
		EXPECT_GE(now() - began, BRIEF);
		EXPECT_EQ(-EINVAL, kpool_execute_timed(pool, &task->task, -1));
		EXPECT_EQ(0, task->runs + task->dones + queued->dones);

		task->pool = pool;
		submitter = actor_block(execute_for_ever, task);
		release(holder);
		EXPECT_EQ(0, actor_join(submitter));
		EXPECT_EQ(0, finish(task) | finish(queued));
		EXPECT_EQ(holder->run_tid, task->run_tid);
	}
}

static int execute_timed_from_a_task(struct probe *task)
{
	return kpool_execute_timed(task->pool, &probe()->task, *(int64_t *)task->data);
}

TEST_F(submit, a_task_may_wait_for_room_but_not_for_ever)
{
	struct kpool *pool = make_pool(1, 1, 0);
	int64_t timeout = BRIEF;

	EXPECT_EQ(-ETIMEDOUT, finish(give(pool, doing(execute_timed_from_a_task, &timeout))));
	drain(pool);
	timeout = KPOOL_FOREVER;
	EXPECT_EQ(-EDEADLK, finish(give(pool, doing(execute_timed_from_a_task, &timeout))));
}

static int submit_next(struct probe *task)
{
	intptr_t left = (intptr_t)task->data;

	calls++;
	return left ? offer(task->pool, doing(submit_next, (void *)(left - 1))) : 0;
}

TEST_F(submit, a_drain_lets_only_the_pools_own_tasks_go_on_submitting)
{
	struct kpool_config config = sized(2, 2, 8);
	struct probe *periodic = probe(), *first;
	struct kpool *pool;

	config.periodic_after_shutdown = true;
	pool = create(&config);
	ASSERT_EQ(0, kpool_schedule_periodic(pool, &periodic->task, 0, MS, KPOOL_FIXED_DELAY));
	first = start(pool, gated(doing(submit_next, (void *)50)));
	EXPECT_EQ(-ETIMEDOUT, kpool_drain(pool, MS));
	EXPECT_EQ(-ESHUTDOWN, offer(pool, probe()));
	EXPECT_EQ(-ECANCELED, finish(periodic));

	release(first);
	EXPECT_EQ(0, kpool_drain(pool, LONG_WAIT));
	EXPECT_EQ(51, calls);
}

TEST_F(submit, a_shutdown_ends_a_drain)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = start(pool, gated(doing(submit_next, (void *)1)));

	EXPECT_EQ(-ETIMEDOUT, kpool_drain(pool, 0));
	kpool_shutdown(pool);
	EXPECT_EQ(-ESHUTDOWN, finish(task));
}

TEST_F(submit, a_done_can_tell_a_run_from_a_drop_with_the_same_result)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = returning(-ECANCELED);

	EXPECT_EQ(-ECANCELED, finish(give(pool, task)));
	drain(pool);
	EXPECT_TRUE(kpool_task_ran(&task->task));
	give_later(pool, task, HOUR);
	kpool_cancel(pool, &task->task, false);
	EXPECT_EQ(-ECANCELED, task->result);
	EXPECT_FALSE(kpool_task_ran(&task->task));
}

static struct probe *by(int64_t deadline, struct probe *task)
{
	kpool_task_set_deadline(&task->task, deadline);
	return task;
}

/* On a slow machine the deadline may have passed before the submit. */
static int outcome(struct kpool *pool, struct probe *task)
{
	int err = offer(pool, task);

	if (!err)
		AWAIT_COUNT(&task->dones, 1);
	return err ?: task->result;
}

TEST_F(submit, a_deadline_covers_blocking_waiting_and_running)
{
	struct kpool *pool = make_rejecting(1, 1, KPOOL_REJECT_BLOCK);
	struct probe *task = by(kpool_now() + BRIEF, sleeper());
	int result = outcome(pool, task);

	EXPECT_EQ(task->runs ? -EINTR : -ETIMEDOUT, result);
	drain(pool);
	occupy(pool, 1);
	EXPECT_EQ(-ETIMEDOUT, outcome(pool, by(kpool_now() + BRIEF, probe())));
	give(pool, probe());
	EXPECT_EQ(-ETIMEDOUT, offer(pool, by(kpool_now() + BRIEF, probe())));
}

TEST_F(submit, a_deadline_in_the_past_is_refused_and_one_before_a_delay_holds)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *task = by(1, probe());

	EXPECT_EQ(-ETIMEDOUT, offer(pool, task));
	EXPECT_EQ(0, task->dones);
	EXPECT_EQ(-EINVAL, kpool_task_set_deadline(&task->task, -1));
	by(kpool_now() + BRIEF, task);
	EXPECT_EQ(-ETIMEDOUT, kpool_schedule(pool, &task->task, HOUR) ?: finish(task));
	EXPECT_EQ(0, task->runs);
}

struct heritage {
	int64_t deadline;
	uint64_t context;
};

static int note_heritage(void *arg)
{
	*(struct heritage *)arg = (struct heritage){ kpool_deadline(), kpool_context() };
	return 0;
}

static int note_own_heritage(struct probe *task)
{
	return note_heritage(task->data);
}

static struct heritage child, member, detached, delayed;

static int have_children(struct probe *task)
{
	struct kpool_group group;

	give(task->data, doing(note_own_heritage, &child));
	give(task->pool, by(KPOOL_FOREVER, doing(note_own_heritage, &detached)));
	give_later(task->pool, doing(note_own_heritage, &delayed), 0);
	kpool_set_context(8);
	kpool_group_init(&group, task->pool);
	kpool_group_call(&group, note_heritage, &member);
	return kpool_group_wait(&group, KPOOL_FOREVER);
}

TEST_F(submit, subtasks_inherit_the_deadline_and_the_context)
{
	struct kpool *pool = make_pool(1, 1, 8), *other = make_pool(1, 1, 8);
	int64_t deadline = kpool_now() + HOUR;
	struct heritage next;

	kpool_set_context(7);
	give(pool, by(deadline, doing(have_children, other)));
	kpool_set_context(0);
	drain(pool);
	drain(other);
	finish(give(pool, doing(note_own_heritage, &next)));

	EXPECT_TRUE(child.deadline == deadline && child.context == 7);
	EXPECT_TRUE(member.deadline == deadline && member.context == 8);
	EXPECT_TRUE(detached.deadline == KPOOL_FOREVER && detached.context == 7);
	EXPECT_TRUE(delayed.deadline == KPOOL_FOREVER && delayed.context == 7);
	EXPECT_TRUE(next.deadline == KPOOL_FOREVER && next.context == 0);
}

static void note_result(void *arg, int result)
{
	reason = result;
	bump(&calls);
}

static int then(struct probe *task, struct kpool *pool)
{
	return kpool_future_then(&task->future, pool, note_result, count_drop, NULL);
}

TEST_F(submit, a_continuation_holds_no_worker_needs_no_room_and_survives_a_shutdown)
{
	struct kpool *pool = make_pool(1, 1, 0);
	struct probe *task = gated(returning(5));

	EXPECT_EQ(-EINVAL, then(task, pool));
	give_future(pool, task);
	ASSERT_EQ(0, then(task, pool));
	EXPECT_EQ(-EALREADY, then(task, pool));
	EXPECT_EQ(1, stats(pool).accepted);
	terminate(pool);
	EXPECT_EQ(1, calls);
	EXPECT_EQ(5, reason);
	EXPECT_EQ(-ESHUTDOWN, then(task, pool));

	ASSERT_EQ(0, then(task, make_pool(1, 1, 0)));
	AWAIT_COUNT(&calls, 2);
}

TEST_F(submit, a_continuation_is_dropped_if_its_pool_has_gone)
{
	struct kpool *gone = disown(make_pool(1, 1, 8));
	struct probe *task = give_future(make_pool(1, 1, 8), gate());

	ASSERT_EQ(0, then(task, gone));
	kpool_destroy(gone);
	release(task);
	AWAIT_COUNT(&drops, 1);
	EXPECT_EQ(-ESHUTDOWN, reason);
	EXPECT_EQ(0, calls);
}

static int submit_and_wait(struct probe *parent)
{
	struct probe *task = give_future(parent->pool, parent->data);

	return kpool_future_wait(&task->future, KPOOL_FOREVER, NULL);
}

TEST_F(submit, a_worker_shows_the_label_of_what_it_is_really_running)
{
	struct kpool_config config = sized(1, 1, 8);
	struct probe *inner = gate(), *outer = doing(submit_and_wait, inner);
	struct kpool_worker worker;
	struct kpool *pool;

	config.name = "labels";
	pool = create(&config);
	inner->future.task.label = "inner";
	outer->task.label = "outer";
	give(pool, outer);
	AWAIT_COUNT(&inner->runs, 1);
	ASSERT_EQ(1, kpool_get_workers(pool, 0, &worker, 1));
	EXPECT_STREQ("inner", worker.label);
}

TEST_HARNESS_MAIN
