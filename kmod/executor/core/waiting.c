// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A task between its acceptance and its duty; see enum task_place. All but a delayed
 * one take room in the pool, also one that only waits for its done to be called.
 */
#include "internal.h"

static void task_place(struct executor *ex, struct kpool_task *task, enum task_place place)
{
	spin_assert_held(&ex->out.lock);
	WRITE_ONCE(task->priv.waits_in, ex);
	task->priv.place = place;
}

/* The task is next in its strand, or has none. The caller counts it. */
void task_queue(struct executor *ex, struct kpool_task *task)
{
	task_place(ex, task, TASK_QUEUED);
	if (!task_is_plain(task))
		ex->nr_unplain++;
	queue_add(ex, task);
}

/* Takes a task that may run now: into the queue, or behind the others of its strand. */
void task_enter(struct executor *ex, struct kpool_task *task)
{
	bool timed = task_queue_timeout(task) || has_timeouts(ex);

	task->priv.queued_at = timed ? clock_now() : observed_time(ex);
	task->priv.colour = ex->in.colour;
	fair_meet(ex, task);
	if (strand_enter(ex, task)) {
		WRITE_ONCE(ex->in.pushed, ex->in.pushed + 1);
		task_queue(ex, task);
	} else {
		task_place(ex, task, TASK_HELD_BACK);
	}
	expiry_watch(ex, task);
}

void task_delay(struct executor *ex, struct kpool_task *task, s64 tick)
{
	task_place(ex, task, TASK_DELAYED);
	task->priv.colour = 0;
	task->priv.tick = tick;
	list_add_tail(&task->priv.link, &ex->delayed[task_is_periodic(task)]);
	heap_add(&ex->timers, &task->priv.timer, min(tick, task_deadline(task)));
	ex->stats.delayed++;
}

/* Takes @task out of whichever place it waits in. If it was queued, it keeps its strand's turn. */
void task_unlink(struct executor *ex, struct kpool_task *task)
{
	assert_locked(ex);
	expiry_unwatch(ex, task);
	switch (task->priv.place) {
	case TASK_QUEUED:
		queue_remove(ex, task);
		WRITE_ONCE(ex->out.taken, ex->out.taken + 1);
		ex->nr_unplain -= !task_is_plain(task);
		break;
	case TASK_HELD_BACK:
		strand_unlink(ex, task);
		break;
	case TASK_DELAYED:
		list_del(&task->priv.link);
		heap_remove(&ex->timers, &task->priv.timer);
		ex->stats.delayed--;
		break;
	default:
		list_del(&task->priv.link);
		ex->stats.ending--;
	}
	WRITE_ONCE(task->priv.waits_in, NULL);
}

/* For a task that will not run. It must not be ending already. */
void task_withdraw(struct executor *ex, struct kpool_task *task)
{
	task_unlink(ex, task);
	if (task->priv.place == TASK_QUEUED)
		strand_pass_turn(ex, task);
	strand_put(ex, task);
}

/* Leaves the call of a task's done as a chore. @counter rises when a thread takes that on. */
void task_end_later(struct executor *ex, struct kpool_task *task, int result, u64 *counter)
{
	task_place(ex, task, TASK_ENDING);
	task->priv.ending = (struct kpool_task_ending){ .counter = counter, .result = result };
	if (!task->priv.colour)
		task->priv.colour = ex->in.colour;
	list_add_tail(&task->priv.link, &ex->ending);
	ex->stats.ending++;
}

void task_drop(struct executor *ex, struct kpool_task *task, int result, u64 *counter)
{
	task_withdraw(ex, task);
	task_end_later(ex, task, result, counter);
}

/* Has the calling thread end a waiting task: as cancelled, unless it has a result. Returns END. */
int task_end_now(struct executor *ex, struct kpool_task *task, struct duty *duty)
{
	struct kpool_task_ending ending = { .counter = &ex->stats.cancelled, .result = -ECANCELED };

	if (task->priv.place == TASK_ENDING) {
		ending = task->priv.ending;
		task_unlink(ex, task);
	} else {
		task_withdraw(ex, task);
	}
	++*(u64 *)ending.counter;
	duty_assign(ex, duty, KPOOL_DUTY_END, task, ending.result);
	duty->rerun = ending.rerun;
	duty->rerun_at = ending.rerun_at;
	return KPOOL_DUTY_END;
}

/* Queued tasks in their order, then those behind a running one, then delayed ones in theirs. */
struct kpool_task *next_unrun(struct executor *ex)
{
	struct kpool_task *task = queue_next(ex) ?: queue_oldest(ex) ?: strand_first_held(ex);

	return task || !ex->timers.top ? task : task_of_timer(ex->timers.top);
}
