// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Carrying out duties, on workers, on callers and on the service thread. */
#include "api.h"

static void end_owed_task(struct frame *frame, int result)
{
	struct kpool_task *task = frame->owed;
	typeof(task->done) done;

	if (!task)
		return;

	done = task->done;
	frame->owed = NULL;
	frame->deadline = KPOOL_FOREVER;
	happens_before(task);
	task_release(task);
	if (done)
		done(task, result);
}

static __always_inline void take_on(struct frame *frame, struct kpool_task *task)
{
	happens_after(task);
	frame->owed = task;
	frame->context = task->priv.marks & TASK_HAS_CONTEXT ? task->priv.call.context : 0;
}

/* Returns true if the task is periodic and goes on, in which case it is still held. */
static __always_inline bool run_task(struct frame *frame, struct duty *duty)
{
	struct kpool_task *task = duty->task;
	typeof(task->run) run = task->run;
	bool periodic = task_is_periodic(task);
	struct kpool *pool = frame->pool;
	s64 deadline = task_deadline(task);
	int result;

	take_on(frame, task);
	frame->label = task->priv.label;
	duty->result = -ECANCELED;
	task->priv.place = TASK_UNRUN;
	if (pool->hooks.before)
		pool->hooks.before(task, pool->hook_data);
	task->priv.place = TASK_RAN;
	if (!task->done)
		end_owed_task(frame, 0);

	frame->deadline = deadline;
	result = run(task);
	frame->deadline = KPOOL_FOREVER;
	duty->result = result;
	if (pool->hooks.after)
		pool->hooks.after(task, result, pool->hook_data);

	if (periodic && !result) {
		frame->owed = NULL;
		happens_before(task);
		return true;
	}
	end_owed_task(frame, result);
	return false;
}

static void leave_member(struct frame **frame)
{
	happens_before(&(*frame)->group->result);
	(*frame)->group = NULL;
	(*frame)->deadline = KPOOL_FOREVER;
}

static noinline void perform_member(struct frame *given, struct duty *duty)
{
	struct frame *frame __cleanup(leave_member) = given;
	const struct member *member = &duty->member;
	struct kpool_group *group = member->group;

	happens_after(group);
	frame->group = group;
	frame->context = group->context;
	frame->label = group->label;
	if (duty->kind == KPOOL_DUTY_RUN) {
		frame->deadline = group->deadline;
		duty->result = -ECANCELED;
		duty->result = member_result(member->fn(member->arg));
	} else if (member->dropped) {
		member->dropped(member->arg, duty->result);
	}
}

static noinline void announce_events(struct kpool *pool)
{
	struct kpool_event event;

	while (pool->hooks.alert && !kpool_get_event(pool, pool->last_event, &event)) {
		pool->last_event = event.number;
		pool->hooks.alert(pool, &event, pool->hook_data);
	}
}

static void announce_terminated(struct frame **frame)
{
	struct kpool *pool = (*frame)->pool;

	if (pool->hooks.terminated && (*frame)->duty->result == KPOOL_TIDYING)
		pool->hooks.terminated(pool, pool->hook_data);
}

static void announce_shutdown(struct frame **frame)
{
	struct kpool *pool = (*frame)->pool;

	if (pool->left_running)
		return;
	pool->left_running = true;
	if (pool->hooks.shutdown)
		pool->hooks.shutdown(pool, pool->hook_data);
}

static noinline void announce_state(struct frame *frame)
{
	struct frame *last __maybe_unused __cleanup(announce_terminated) = frame;
	struct frame *next __maybe_unused __cleanup(announce_shutdown) = frame;
	struct kpool *pool = frame->pool;

	if (frame->duty->result >= KPOOL_TIDYING)
		happens_after(pool_ended(pool));
	if (pool->hooks.state_changed)
		pool->hooks.state_changed(pool, frame->duty->result, pool->hook_data);
}

static __always_inline bool perform(struct frame *frame, enum kpool_duty_kind kind)
{
	struct duty *duty = frame->duty;
	bool repeat = false;

	if (likely(kind == KPOOL_DUTY_RUN && duty->task)) {
		repeat = run_task(frame, duty);
	} else if (kind == KPOOL_DUTY_ANNOUNCE && duty->result == KPOOL_ANNOUNCE_EVENTS) {
		announce_events(frame->pool);
	} else if (kind == KPOOL_DUTY_ANNOUNCE) {
		announce_state(frame);
	} else if (kind == KPOOL_DUTY_END && duty->task) {
		take_on(frame, duty->task);
		end_owed_task(frame, duty->result);
	} else if (kind != KPOOL_DUTY_NONE) {
		perform_member(frame, duty);
	}
	happens_before(pool_ended(frame->pool));
	return repeat;
}

/* Only an unwind leaves a task owed. */
static void end_unwound_task(struct frame **frame)
{
	end_owed_task(*frame, -ECANCELED);
}

static void leave_duty(struct frame *frame)
{
	frame_leave(frame);
	if (pool_is_orphaned(frame->pool))
		return;

	frame->pool->engine->finish(frame->pool, frame->duty);
	frame_restore_interrupt();
}

/* Carries out and finishes a RUN, END or ANNOUNCE. @nested counts it against the limit. */
void pool_perform(struct kpool *pool, struct duty *duty, bool nested)
{
	struct frame frame __cleanup(leave_duty);
	struct frame *owing __maybe_unused __cleanup(end_unwound_task) = &frame;

	frame_enter(&frame, pool, duty);
	frame.depth += nested;
	if (frame.worker && duty->kind == KPOOL_DUTY_RUN)
		worker_nest(frame.worker, duty);
	perform(&frame, duty->kind);
}

/* For a done of kpool's own, just before it tells a waiter or an event loop. */
void pool_task_reports(const struct kpool_task *task)
{
	struct frame *frame = current_frame();

	if (frame && frame->worker && frame->duty == &frame->worker->duty &&
	    frame->duty->task == task && !pool_is_orphaned(frame->pool))
		exec_worker_reports(pool_exec(frame->pool), frame->worker);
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

static void leave_shift(struct shift *shift)
{
	struct kpool *pool = shift->frame.pool;

	frame_leave(&shift->frame);
	if (pool_is_orphaned(pool))
		return;

	host_worker_end(pool, &shift->worker);
	calls_hand_in(shift);
	happens_before(pool_ended(pool));
	if (shift->spawn)
		complete(&shift->spawn->started);
	else
		exec_worker_exit(pool_exec(pool), &shift->worker);
}

static void call_stop_hook(struct shift **shift)
{
	struct kpool *pool = (*shift)->frame.pool;

	if ((*shift)->hooked && pool->hooks.worker_stop && !pool_is_orphaned(pool))
		pool->hooks.worker_stop((*shift)->frame.worker_data, pool->hook_data);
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
		shift->frame.worker = &shift->worker;
		shift->spawn = NULL;
		complete(&spawn->started);
	}
	return ret;
}

/* The life of a worker's thread. The host keeps the pool's memory until it has exited. */
void pool_work(struct spawn *spawn)
{
	struct shift shift __cleanup(leave_shift) = { .spawn = spawn };
	struct shift *hooked __maybe_unused __cleanup(call_stop_hook) = &shift;
	struct frame *owing __maybe_unused __cleanup(end_unwound_task) = &shift.frame;
	struct kpool *pool = spawn->pool;
	int kind;

	frame_enter(&shift.frame, pool, &shift.worker.duty);
	host_worker_begin(pool, &shift.worker);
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
		if (unlikely(pool_is_orphaned(pool)))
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
