// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Strands. */
#include "suite.h"

POOL_FIXTURE(strand);

static struct probe *on(uint64_t strand, struct probe *task)
{
	kpool_task_set_strand(&task->task, strand);
	kpool_task_set_strand(&task->future.task, strand);
	return task;
}

TEST_F(strand, a_stuck_strand_holds_one_worker_and_delays_no_other)
{
	struct kpool *pool = make_pool(2, 2, 16);
	struct probe *stuck = start(pool, on(1, gate())), *behind[4];

	for (int i = 0; i < ARRAY_SIZE(behind); i++)
		behind[i] = give(pool, on(1, probe()));
	EXPECT_EQ(0, finish(give(pool, on(2, probe()))));
	EXPECT_EQ(0, finish(give(pool, probe())));
	EXPECT_EQ(0, behind[0]->runs);
	EXPECT_EQ(4, stats(pool).queued);

	finish(stuck);
	drain(pool);
	for (int i = 1; i < ARRAY_SIZE(behind); i++)
		EXPECT_LT(behind[i - 1]->turn, behind[i]->turn);
}

TEST_F(strand, the_wait_behind_a_stuck_strand_shows_and_raises_the_alert)
{
	struct kpool_config config = sized(2, 2, 16);
	struct kpool *pool;

	config.name = "stuck";
	config.alert_age_ns = 5 * MS;
	pool = create(&config);
	start(pool, on(1, gate()));
	give(pool, on(1, probe()));
	AWAIT(stats(pool).alerts & (1U << KPOOL_EVENT_AGE));
	EXPECT_LE(5 * MS, stats(pool).oldest_wait_ns);
}

TEST_F(strand, waiting_tasks_take_room_even_while_workers_idle)
{
	struct kpool *pool = make_pool(2, 2, 1);

	kpool_prestart(pool);
	start(pool, on(1, gate()));
	give(pool, on(1, probe()));
	EXPECT_EQ(-EBUSY, offer(pool, on(1, probe())));
	/* An idle worker needs no room. */
	EXPECT_EQ(0, finish(give(pool, on(2, probe()))));
}

TEST_F(strand, a_submitter_that_waits_for_its_strand_keeps_no_other_from_an_idle_worker)
{
	struct kpool *pool = make_rejecting(2, 0, KPOOL_REJECT_BLOCK);
	struct probe *stuck = start(pool, on(1, gate())), *busy = start(pool, gate());
	struct probe *plain = probe();
	struct actor *first = offer_blocking(pool, on(1, probe()));
	struct actor *second = offer_blocking(pool, plain);

	finish(busy);
	EXPECT_EQ(0, finish(plain));
	EXPECT_EQ(0, actor_join(second));
	finish(stuck);
	EXPECT_EQ(0, actor_join(first));
}

TEST_F(strand, no_priority_passes_within_a_strand)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *low = on(1, probe()), *high = on(1, probe());

	occupy(pool, 1);
	kpool_task_set_priority(&low->task, KPOOL_PRIORITY_LOW);
	kpool_task_set_priority(&high->task, KPOOL_PRIORITY_HIGH);
	give(pool, low);
	give(pool, high);
	drain(pool);
	EXPECT_LT(low->turn, high->turn);
}

TEST_F(strand, under_caller_runs_a_submit_waits_for_its_turn)
{
	struct kpool *pool = make_rejecting(1, 0, KPOOL_REJECT_CALLER_RUNS);
	struct probe *first = on(1, gate()), *second = on(1, probe());
	struct actor *runner, *waiter;

	occupy(pool, 1);
	runner = offer_blocking(pool, first);
	AWAIT_COUNT(&first->runs, 1);
	waiter = offer_blocking(pool, second);
	EXPECT_EQ(0, second->runs);

	/* The worker stays busy, so no room appears. */
	release(first);
	EXPECT_EQ(0, actor_join(runner));
	EXPECT_EQ(0, actor_join(waiter));
	EXPECT_EQ(1, second->dones);
	EXPECT_EQ(2, stats(pool).caller_ran);
}

TEST_F(strand, a_task_that_ends_unrun_passes_the_turn_on)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *tasks[5];

	occupy(pool, 1);
	for (int i = 0; i < ARRAY_SIZE(tasks); i++) {
		tasks[i] = on(1, probe());
		if (i == 3)
			kpool_task_set_timeouts(&tasks[i]->task, MS, 0);
		give(pool, tasks[i]);
	}
	EXPECT_EQ(0, kpool_cancel(pool, &tasks[0]->task, false));
	EXPECT_EQ(0, kpool_remove(pool, &tasks[2]->task));
	EXPECT_EQ(-ETIMEDOUT, finish(tasks[3]));
	drain(pool);
	EXPECT_EQ(tasks[1]->turn + 1, tasks[4]->turn);
}

TEST_F(strand, a_stop_hands_a_strands_tasks_back_in_order)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *first, *second;
	struct kpool_task *unrun;

	start(pool, on(1, sleeper()));
	first = give(pool, on(1, gate()));
	second = give(pool, on(1, probe()));
	ASSERT_EQ(2, kpool_shutdown_now(pool, &unrun));
	EXPECT_EQ(&first->task, unrun);
	EXPECT_EQ(&second->task, kpool_task_next(unrun));
}

static int submit_and_wait(struct probe *parent)
{
	struct probe *child = give_future(parent->pool, parent->data);

	return kpool_future_wait(&child->future, KPOOL_FOREVER, NULL);
}

TEST_F(strand, a_task_cannot_wait_for_a_later_one_of_its_strand)
{
	struct kpool *pool = make_pool(2, 2, 8);
	struct probe *later = on(1, probe());

	EXPECT_EQ(-EDEADLK, finish(give(pool, on(1, doing(submit_and_wait, later)))));
	drain(pool);
	EXPECT_EQ(1, later->runs);
}

TEST_F(strand, the_only_worker_runs_what_is_ahead_of_the_future_that_it_waits_for)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *wanted = on(1, probe());
	struct probe *waiter = start(pool, gated(doing(submit_and_wait, wanted)));
	struct probe *ahead = give(pool, on(1, probe())), *unrelated = give(pool, probe());

	EXPECT_EQ(KPOOL_FUTURE_RAN, finish(waiter));
	drain(pool);
	EXPECT_LT(ahead->turn, wanted->turn);
	EXPECT_LT(wanted->turn, unrelated->turn);
}

static int repeat_thrice(struct probe *task)
{
	return task->runs == 3;
}

TEST_F(strand, a_periodic_task_takes_a_turn_for_each_run)
{
	struct kpool *pool = make_pool(2, 2, 8);
	struct probe *holder = start(pool, on(1, gate()));
	struct probe *periodic = on(1, doing(repeat_thrice, NULL));

	ASSERT_EQ(0, kpool_schedule_periodic(pool, &periodic->task, 0, MS, KPOOL_FIXED_DELAY));
	AWAIT_STAT(pool, queued, 1);
	EXPECT_EQ(0, periodic->runs);
	release(holder);
	EXPECT_EQ(1, finish(periodic));
}

struct step {
	struct kpool_task task;
	int *position; /* of its strand; not atomic, so that a sanitizer sees a race */
	int number;
};

static int take_step(struct kpool_task *task)
{
	struct step *step = (struct step *)task;

	if ((*step->position)++ != step->number)
		die("a strand is out of order");
	return 0;
}

TEST_F(strand, many_strands_share_four_workers)
{
	struct kpool *pool = make_rejecting(4, 4096, KPOOL_REJECT_BLOCK);
	int strands = scaled(setting("KPOOL_STRANDS", 10000)), each = 3;
	struct step *steps = calloc(strands * each, sizeof(*steps));
	int *positions = calloc(strands, sizeof(*positions));

	for (int i = 0; i < strands * each; i++) {
		steps[i] = (struct step){ { .run = take_step }, &positions[i / each], i % each };
		kpool_task_set_strand(&steps[i].task, 1 + (uint64_t)(i / each) * 4096);
		ASSERT_EQ(0, kpool_execute(pool, &steps[i].task));
	}
	drain(pool);
	for (int i = 0; i < strands; i++)
		ASSERT_EQ(each, positions[i]);
	free(steps);
	free(positions);
}

TEST_F(strand, it_is_free_once_its_future_has_ended)
{
	struct kpool *pool = make_pool(1, 1, 0);
	struct probe *task = on(1, probe());

	for (int round = 0; round < scaled(2000); round++) {
		ASSERT_EQ(0, kpool_submit(pool, &task->future));
		ASSERT_EQ(KPOOL_FUTURE_RAN, kpool_future_wait(&task->future, LONG_WAIT, NULL));
	}
}

static int invoke_briefly(struct probe *task)
{
	return kpool_invoke_all(task->pool, &((struct probe *)task->data)->future, 1, 5 * MS);
}

TEST_F(strand, a_wait_with_a_time_limit_does_not_run_anothers_task)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *waiter = start(pool, gated(doing(invoke_briefly, on(1, probe()))));
	struct probe *ahead = give(pool, on(1, gate()));

	EXPECT_EQ(-ETIMEDOUT, finish(waiter));
	EXPECT_EQ(0, finish(ahead));
	EXPECT_FALSE(ahead->interrupted);
}

static int next_number;
static atomic_int out_of_turn;

static void take_number(void *copy)
{
	out_of_turn += *(int *)copy != next_number++;
}

static void release_probe(void *copy)
{
	release(*(struct probe **)copy);
}

TEST_F(strand, a_copied_call_keeps_its_strand_and_leaves_none_on_its_record)
{
	struct kpool *pool = make_pool(2, 2, KPOOL_UNBOUNDED);
	struct probe *stuck = gate();

	for (int i = 0; i < 2000; i++)
		ASSERT_EQ(0, kpool_call_copy(pool, NULL, 7, take_number, &i, sizeof(i)));
	ASSERT_EQ(0, kpool_wait_idle(pool, KPOOL_FOREVER));
	EXPECT_EQ(2000, next_number);
	EXPECT_EQ(0, out_of_turn);

	kpool_task_set_strand(&stuck->task, 7);
	start(pool, stuck);
	ASSERT_EQ(0, kpool_call_copy(pool, NULL, 0, release_probe, &stuck, sizeof(struct probe *)));
	AWAIT_COUNT(&stuck->dones, 1);
}

TEST_HARNESS_MAIN
