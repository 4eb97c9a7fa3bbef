// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Triggers beside a real workqueue, both driven from a timer interrupt. */
#include <linux/prandom.h>
#include <linux/workqueue.h>

#include "../../kmod/port/compat.h"
#include "harness.h"

#define STEPS 200

/* A handler that stays inside each run until it is let out. */
struct handler {
	struct completion begun, may_end;
	atomic_t inside, runs;
	int answer; /* to the last trigger */
};

static struct handler ours, theirs;
static struct kpool_task task;
static struct work_struct work;
static struct workqueue_struct *workqueue;
static struct hrtimer timer;
static DECLARE_COMPLETION(fired);

static void handle(struct handler *handler)
{
	EXPECT_EQ(1, atomic_inc_return(&handler->inside));
	atomic_inc(&handler->runs);
	complete(&handler->begun);
	wait_for_completion(&handler->may_end);
	atomic_dec(&handler->inside);
}

static int handle_task(struct kpool_task *self)
{
	handle(&ours);
	return 0;
}

static void handle_work(struct work_struct *self)
{
	handle(&theirs);
}

static enum hrtimer_restart trigger_both(struct hrtimer *self)
{
	ours.answer = kpool_trigger(pool, &task);
	theirs.answer = queue_work(workqueue, &work);
	complete(&fired);
	return HRTIMER_NORESTART;
}

static void await(struct completion *completion)
{
	EXPECT(wait_for_completion_timeout(completion, nsecs_to_jiffies(LONG_WAIT)));
}

static void await_both_begun(void)
{
	await(&ours.begun);
	await(&theirs.begun);
}

/* @due is how many runs are under way or due. Returns the new count. */
static int fire(int due)
{
	hrtimer_start(&timer, 0, HRTIMER_MODE_REL);
	await(&fired);
	EXPECT_EQ(theirs.answer, ours.answer);
	if (!due)
		await_both_begun();
	return due + theirs.answer;
}

static int let_a_run_end(int due)
{
	complete(&ours.may_end);
	complete(&theirs.may_end);
	if (due > 1) {
		await_both_begun();
	} else {
		EXPECT_EQ(0, kpool_flush_task(pool, &task, LONG_WAIT));
		flush_work(&work);
	}
	return due - 1;
}

static void handler_init(struct handler *handler)
{
	*handler = (struct handler){};
	init_completion(&handler->begun);
	init_completion(&handler->may_end);
}

void a_trigger_answers_and_runs_as_a_workqueue_does(void)
{
	struct rnd_state dice;
	int step, due = 0;

	workqueue = alloc_workqueue("kpool_test", WQ_UNBOUND, 0);
	if (!workqueue || !create(sized(2, 2, 0)))
		return;

	handler_init(&ours);
	handler_init(&theirs);
	task = (struct kpool_task){ .run = handle_task };
	INIT_WORK(&work, handle_work);
	hrtimer_setup(&timer, trigger_both, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	prandom_seed_state(&dice, 1);
	for (step = 0; step < STEPS || due; step++) {
		bool ends = due && (step >= STEPS || prandom_u32_state(&dice) % 2);

		due = ends ? let_a_run_end(due) : fire(due);
		EXPECT_EQ(atomic_read(&theirs.runs), atomic_read(&ours.runs));
	}
	EXPECT(atomic_read(&ours.runs) > STEPS / 8);
	hrtimer_cancel(&timer);
	destroy_workqueue(workqueue);
}

static enum hrtimer_restart delay_then_hurry(struct hrtimer *self)
{
	EXPECT_EQ(1, kpool_trigger_after(pool, &task, HOUR));
	EXPECT_EQ(0, kpool_reschedule(pool, &task, MS));
	complete(&fired);
	return HRTIMER_NORESTART;
}

void an_interrupt_may_delay_a_task_and_move_its_time(void)
{
	if (!create(sized(1, 1, 0)))
		return;

	handler_init(&ours);
	task = (struct kpool_task){ .run = handle_task };
	hrtimer_setup(&timer, delay_then_hurry, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	hrtimer_start(&timer, 0, HRTIMER_MODE_REL);
	await(&fired);
	await(&ours.begun);
	complete(&ours.may_end);
	EXPECT_EQ(0, kpool_cancel_wait(pool, &task));
	EXPECT_EQ(1, atomic_read(&ours.runs));
	hrtimer_cancel(&timer);
}
