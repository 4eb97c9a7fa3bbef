// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The ways to hand a task to a pool. */
#include "api.h"

static __always_inline int check_task(struct kpool *pool, struct kpool_task *task)
{
	if (unlikely(!task->run))
		return -EINVAL;
	if (unlikely(task->priv.flags & KPOOL_TASK_IS_OPERATION))
		return pool_is_local(pool) && task->priv.check ? task->priv.check(&task->priv.op) :
								 0;
	return likely(pool_takes_functions(pool)) ? 0 : pool_function_refusal(pool);
}

/* @frame is the submitter's. An interrupt handler has none, whichever thread it hit. */
static __always_inline int hold(struct kpool *pool, struct kpool_task *task,
				const struct timing *timing, const struct frame *frame)
{
	int err;

	if (unlikely(pool_is_orphaned(pool)))
		return -ECHILD;
	if (unlikely(!task_hold(task)))
		return -EALREADY;

	happens_after(task);
	task_begin(task);
	err = check_task(pool, task);
	if (!err && timing)
		err = task_set_timing(task, timing);
	if (unlikely(err)) {
		task_release(task);
		return err;
	}
	task_inherit(task, frame);
	if (unlikely(task->priv.flags & TASK_MUST_END))
		future_moves(task, pool);
	happens_before(task);
	return 0;
}

int pool_hold(struct kpool *pool, struct kpool_task *task, const struct timing *timing)
{
	return hold(pool, task, timing, current_frame());
}

static int call_rejected_hook(struct kpool *pool, struct kpool_task *task)
{
	struct frame frame __cleanup(frame_leave);
	u64 context = kpool_context();
	s64 deadline = kpool_deadline();

	/* The frame names no pool: the hook is the submitter's code, and may wait for this one. */
	frame_enter(&frame, NULL, NULL);
	frame.context = context;
	frame.deadline = deadline;
	frame.depth++;
	future_moves(task, NULL);
	return pool->hooks.rejected(pool, task, pool->hook_data);
}

static unsigned int flags_of_caller(struct kpool *pool, unsigned int flags)
{
	struct frame *frame = current_frame();

	if (!frame)
		return flags;
	if (frame_of_pool(pool))
		flags |= KPOOL_SUBMIT_FROM_TASK;
	if (!has_stack() || (frame->depth >= PORT_MAX_NESTING && !(flags & EXEC_SUBMIT_FEED)))
		flags |= KPOOL_SUBMIT_NO_CALLBACK;
	return flags;
}

static noinline int submit_and_follow_up(struct kpool *pool, struct kpool_task *task,
					 struct submission *sub)
{
	DEFINE_POOL_REF(pool);
	struct duty duty;
	int kind;

	sub->flags = flags_of_caller(pool, sub->flags);
	while ((kind = pool->engine->submit(pool, task, sub, &duty)) == KPOOL_DUTY_SPAWN) {
		if (!pool_spawn(pool, &duty))
			return 0;
		if (duty.cancelled) {
			kind = -ECANCELED;
			break;
		}
		sub->flags |= KPOOL_SUBMIT_NO_SPAWN;
	}
	if (kind > 0)
		pool_perform(pool, &duty, !(sub->flags & EXEC_SUBMIT_FEED));
	if (kind >= 0)
		return 0;

	task->priv.place = TASK_UNRUN;
	task_release(task);
	if (kind == -EBUSY && !(sub->flags & KPOOL_SUBMIT_NO_CALLBACK) && pool->hooks.rejected)
		return call_rejected_hook(pool, task);
	return kind;
}

static __always_inline int submit_held(struct kpool *pool, struct kpool_task *task,
				       struct submission *sub)
{
	if (likely(pool_is_local(pool) && exec_try_submit(pool_exec(pool), task)))
		return 0;
	return submit_and_follow_up(pool, task, sub);
}

/* A refused task is no longer held. */
int pool_submit_held(struct kpool *pool, struct kpool_task *task, struct submission *sub)
{
	return submit_held(pool, task, sub);
}

static int submit_atomic(struct kpool *pool, struct kpool_task *task, const struct timing *timing,
			 struct submission *sub)
{
	struct frame *frame = thread_in_interrupt() ? NULL : current_frame();
	int err = hold(pool, task, timing, frame);

	if (err)
		return err;
	if (frame && frame_of_pool(pool))
		sub->flags |= KPOOL_SUBMIT_FROM_TASK;
	err = exec_submit(pool_exec(pool), task, sub, NULL);
	if (err)
		task_release(task);
	return err;
}

int pool_submit(struct kpool *pool, struct kpool_task *task, const struct timing *timing,
		struct submission *sub)
{
	if (sub->flags & EXEC_SUBMIT_ATOMIC)
		return submit_atomic(pool, task, timing, sub);
	return pool_hold(pool, task, timing) ?: submit_held(pool, task, sub);
}

int kpool_execute(struct kpool *pool, struct kpool_task *task)
{
	struct submission sub = {};

	return hold(pool, task, NULL, current_frame()) ?: submit_held(pool, task, &sub);
}
PORT_EXPORT(kpool_execute);

int kpool_execute_timed(struct kpool *pool, struct kpool_task *task, int64_t timeout_ns)
{
	struct submission sub = { .flags = KPOOL_SUBMIT_WAIT };

	if (timeout_ns < 0)
		return -EINVAL;
	submission_set_deadline(&sub, deadline_after(timeout_ns));
	return pool_submit(pool, task, NULL, &sub);
}
PORT_EXPORT(kpool_execute_timed);

int kpool_schedule(struct kpool *pool, struct kpool_task *task, int64_t delay_ns)
{
	struct timing timing = { .schedule = KPOOL_AFTER_DELAY, .delay = delay_ns };
	struct submission sub = {};

	return pool_submit(pool, task, &timing, &sub);
}
PORT_EXPORT(kpool_schedule);

int kpool_schedule_periodic(struct kpool *pool, struct kpool_task *task, int64_t delay_ns,
			    int64_t period_ns, enum kpool_schedule schedule)
{
	struct timing timing = { .schedule = schedule, .delay = delay_ns, .period = period_ns };
	struct submission sub = {};

	if ((unsigned int)schedule <= KPOOL_AFTER_DELAY)
		return -EINVAL;
	return pool_submit(pool, task, &timing, &sub);
}
PORT_EXPORT(kpool_schedule_periodic);

/* Returns how many leading tasks simply joined the queue. The others are not held. */
static unsigned int enqueue(struct kpool *pool, struct kpool_task *const *tasks, unsigned int count)
{
	struct frame *frame = current_frame();
	unsigned int held = 0, queued;

	while (held < count && !hold(pool, tasks[held], NULL, frame))
		held++;
	queued = held ? pool->engine->enqueue(pool, tasks, held) : 0;
	while (held > queued)
		task_release(tasks[--held]);
	return queued;
}

int kpool_execute_batch(struct kpool *pool, struct kpool_task *const *tasks, unsigned int count)
{
	unsigned int done = 0, window = count;
	DEFINE_POOL_REF(pool);

	if (count > INT_MAX)
		return -EINVAL;

	while (done < count) {
		unsigned int offered = min(window, count - done);
		unsigned int queued = enqueue(pool, tasks + done, offered);
		int err;

		/* Offering all the rest each time would make a saturated batch quadratic. */
		window = 2 * queued + 1;
		done += queued;
		if (queued == offered)
			continue;

		err = kpool_execute(pool, tasks[done]);
		if (err < 0)
			return done ? (int)done : err;
		done++;
	}
	return (int)done;
}
PORT_EXPORT(kpool_execute_batch);
