// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Carrying out duties. A program's thread may exit or be cancelled inside any
 * callback, so what has to follow a callback is a cleanup of its frame, which
 * runs on a return and on an unwind alike.
 */
#include "api.h"

static void end_owed_task(struct frame *frame, int result)
{
	struct kpool_task *task = frame->owed;
	typeof(task->done) done;

	if (!task)
		return;

	done = task->done;
	frame->owed = NULL;
	task_release(task);
	if (done)
		done(task, result);
}

/* Returns true if the task is periodic and goes on, in which case it is still held. */
static __always_inline bool run_task(struct frame *frame)
{
	struct kpool_task *task = frame->duty->task;
	typeof(task->run) run = task->run;
	bool periodic = task_is_periodic(task);
	struct kpool *pool = frame->pool;
	int result;

	frame->owed = task;
	frame->duty->result = -ECANCELED;
	if (pool->hooks.before)
		pool->hooks.before(task, pool->hook_data);
	if (!task->done)
		end_owed_task(frame, 0);
	result = run(task);
	frame->duty->result = result;
	if (pool->hooks.after)
		pool->hooks.after(task, result, pool->hook_data);

	if (periodic && !result) {
		frame->owed = NULL;
		return true;
	}
	end_owed_task(frame, result);
	return false;
}

static noinline void announce_events(struct kpool *pool)
{
	struct kpool_event event;

	while (pool->hooks.alert && !kpool_get_event(pool, pool->last_event, &event)) {
		pool->last_event = event.number;
		pool->hooks.alert(pool, &event, pool->hook_data);
	}
}

static void announce_state(struct kpool *pool, enum kpool_state state)
{
	if (pool->hooks.state_changed)
		pool->hooks.state_changed(pool, state, pool->hook_data);
	if (pool->hooks.shutdown && !pool->left_running)
		pool->hooks.shutdown(pool, pool->hook_data);
	pool->left_running = true;
	if (pool->hooks.terminated && state == KPOOL_TIDYING)
		pool->hooks.terminated(pool, pool->hook_data);
}

static __always_inline bool perform(struct frame *frame, enum kpool_duty_kind kind)
{
	if (likely(kind == KPOOL_DUTY_RUN))
		return run_task(frame);

	if (kind == KPOOL_DUTY_ANNOUNCE && frame->duty->result == KPOOL_ANNOUNCE_EVENTS) {
		announce_events(frame->pool);
	} else if (kind == KPOOL_DUTY_ANNOUNCE) {
		announce_state(frame->pool, frame->duty->result);
	} else if (kind == KPOOL_DUTY_END) {
		frame->owed = frame->duty->task;
		end_owed_task(frame, frame->duty->result);
	}
	return false;
}

static void leave_duty(struct frame *frame)
{
	end_owed_task(frame, -ECANCELED);
	frame_leave(frame);
	if (pool_is_orphaned(frame->pool))
		return;

	frame->pool->engine->finish(frame->pool, frame->duty);
	/* That cleared the thread's interrupt, which may be an outer task's too. */
	if (kpool_interrupted())
		thread_interrupt(thread_self());
}

/* Carries out and finishes a RUN, END or ANNOUNCE. The pool may be gone afterwards. */
void pool_perform(struct kpool *pool, struct duty *duty, bool nested)
{
	struct frame frame __cleanup(leave_duty);

	frame_enter(&frame, pool, duty);
	frame.depth += nested;
	perform(&frame, duty->kind);
}

/* Carries out a SPAWN. It waits for the worker, whose start may fail on its own thread. */
int pool_spawn(struct kpool *pool, struct duty *duty)
{
	struct spawn spawn = { .pool = pool, .duty = duty, .err = -ECANCELED };
	int err;

	init_completion(&spawn.started);
	err = host_start_thread(pool, &spawn);
	if (!err) {
		completion_wait(&spawn.started, KPOOL_FOREVER, false);
		err = spawn.err;
	}
	if (err)
		pool->engine->finish(pool, duty);
	return err;
}

struct shift {
	struct frame frame;
	struct worker worker;
	struct spawn *spawn; /* until the spawner has been answered */
	bool hooked; /* worker_start succeeded */
};

static void leave_shift(struct shift *shift)
{
	struct kpool *pool = shift->frame.pool;

	end_owed_task(&shift->frame, -ECANCELED);
	if (shift->hooked && pool->hooks.worker_stop && !pool_is_orphaned(pool))
		pool->hooks.worker_stop(shift->frame.worker_data, pool->hook_data);
	frame_leave(&shift->frame);

	if (shift->spawn)
		complete(&shift->spawn->started);
	else if (!pool_is_orphaned(pool))
		exec_worker_exit(pool_exec(pool), &shift->worker);
}

static int start_shift(struct shift *shift, struct kpool *pool)
{
	struct spawn *spawn = shift->spawn;
	int ret = 0;

	if (pool->hooks.worker_start)
		ret = pool->hooks.worker_start(&shift->frame.worker_data, pool->hook_data);
	shift->hooked = ret >= 0;
	if (shift->hooked)
		ret = exec_worker_start(pool_exec(pool), &shift->worker, spawn->duty);

	spawn->err = min(ret, 0);
	if (ret >= 0) {
		shift->spawn = NULL;
		complete(&spawn->started);
	}
	return ret;
}

/*
 * The life of a worker's thread. The host keeps the pool's memory until it has exited.
 * A thread that is @unfit to stay does its first task, if any, and is then replaced.
 */
void pool_work(struct spawn *spawn, bool unfit)
{
	struct shift shift __cleanup(leave_shift) = { .spawn = spawn };
	struct kpool *pool = spawn->pool;
	int kind;

	frame_enter(&shift.frame, pool, &shift.worker.duty);
	shift.frame.worker = &shift.worker;
	kind = start_shift(&shift, pool);
	if (kind < 0)
		return;

	do {
		bool repeat = false;

		thread_prepare_work();
		if (likely(kind >= 0))
			repeat = perform(&shift.frame, kind);
		else
			host_worker_idle(pool, &shift.worker);
		if (unlikely(pool_is_orphaned(pool) || unfit))
			break;
		cond_resched();
		kind = exec_worker_next(pool_exec(pool), &shift.worker, repeat);
	} while (kind != KPOOL_DUTY_NONE);
}

/* Starts the workers that a change has ordered, without waiting for the service thread. */
void pool_start_ordered(struct kpool *pool)
{
	struct duty duty;

	while (pool->engine->next_chore(pool, KPOOL_DUTY_BIT(SPAWN), &duty) > 0)
		pool_spawn(pool, &duty);
}

/* Does one pending chore of @kinds, as the pool's service thread. False if there is none. */
bool pool_serve(struct kpool *pool, unsigned int kinds)
{
	struct frame frame __cleanup(frame_leave);
	struct duty duty;
	int kind;

	frame_enter(&frame, pool, NULL);
	frame.in_service = true;
	kind = pool->engine->next_chore(pool, kinds, &duty);
	if (kind == KPOOL_DUTY_SPAWN)
		pool_spawn(pool, &duty);
	else if (kind > 0)
		pool_perform(pool, &duty, false);
	return kind > 0;
}
