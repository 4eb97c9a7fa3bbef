// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The ways to hand a task to a pool. */
#include "api.h"

static __always_inline int check_task(struct kpool *pool, struct kpool_task *task)
{
	if (unlikely(!task->run))
		return -EINVAL;
	if (likely(!(task->priv.flags & KPOOL_TASK_IS_OPERATION)))
		return pool_takes_functions(pool)  ? 0 :
		       pool->kind == POOL_OPERATED ? -EPERM :
						     -EOPNOTSUPP;
	return !pool_is_local(pool) || !task->priv.check ? 0 : task->priv.check(&task->priv.op);
}

static __always_inline int hold(struct kpool *pool, struct kpool_task *task,
				const struct timing *timing)
{
	int err;

	if (unlikely(pool_is_orphaned(pool)))
		return -ECHILD;
	if (unlikely(!task_hold(task)))
		return -EALREADY;

	task->priv.schedule = KPOOL_AT_ONCE;
	task->priv.label = LABEL_NONE;
	err = check_task(pool, task);
	if (!err && timing)
		err = task_set_timing(task, timing);
	if (unlikely(err))
		task_release(task);
	return err;
}

static int call_rejected_hook(struct kpool *pool, struct kpool_task *task)
{
	struct frame frame __cleanup(frame_leave);

	/* The frame names no pool: the hook is the submitter's code, and may wait for this one. */
	frame_enter(&frame, NULL, NULL);
	frame.depth++;
	return pool->hooks.rejected(pool, task, pool->hook_data);
}

static noinline int follow_up(struct kpool *pool, struct kpool_task *task, struct submission *sub,
			      struct duty *duty, int kind)
{
	while (kind == KPOOL_DUTY_SPAWN) {
		if (!pool_spawn(pool, duty))
			return 0;
		sub->flags |= KPOOL_SUBMIT_NO_SPAWN;
		kind = pool->engine->submit(pool, task, sub, duty);
	}
	if (kind > 0)
		pool_perform(pool, duty, true);
	if (kind >= 0)
		return 0;

	task_release(task);
	if (kind == -EBUSY && !(sub->flags & (KPOOL_SUBMIT_NO_CALLBACK | EXEC_SUBMIT_ATOMIC)) &&
	    pool->hooks.rejected)
		return call_rejected_hook(pool, task);
	return kind;
}

static __always_inline int submit(struct kpool *pool, struct kpool_task *task,
				  const struct timing *timing, struct submission *sub)
{
	struct duty duty;
	int ret;

	ret = hold(pool, task, timing);
	if (unlikely(ret))
		return ret;

	/* An interrupt handler has nothing to do with the frames of the thread that it hit. */
	if (!(sub->flags & EXEC_SUBMIT_ATOMIC) && current_frame()) {
		if (frame_of_pool(pool))
			sub->flags |= KPOOL_SUBMIT_FROM_TASK;
		if (!may_nest(current_frame()))
			sub->flags |= KPOOL_SUBMIT_NO_CALLBACK;
	}
	ret = pool->engine->submit(pool, task, sub, &duty);
	return likely(ret == KPOOL_DUTY_NONE) ? 0 : follow_up(pool, task, sub, &duty, ret);
}

int pool_submit(struct kpool *pool, struct kpool_task *task, const struct timing *timing,
		struct submission *sub)
{
	return submit(pool, task, timing, sub);
}

int kpool_execute(struct kpool *pool, struct kpool_task *task)
{
	struct submission sub = {};

	return submit(pool, task, NULL, &sub);
}
PORT_EXPORT(kpool_execute);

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
	unsigned int held = 0, queued;

	while (held < count && !hold(pool, tasks[held], NULL))
		held++;
	queued = held ? pool->engine->enqueue(pool, tasks, held) : 0;
	while (held > queued)
		task_release(tasks[--held]);
	return queued;
}

int kpool_execute_batch(struct kpool *pool, struct kpool_task *const *tasks, unsigned int count)
{
	unsigned int done = 0, window = count;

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

struct call {
	struct kpool_task task;
	void (*fn)(void *arg);
	void *arg;
};

static int call_run(struct kpool_task *task)
{
	struct call *call = container_of(task, struct call, task);

	call->fn(call->arg);
	return 0;
}

static void call_done(struct kpool_task *task, int result)
{
	mem_free(container_of(task, struct call, task));
}

int kpool_call(struct kpool *pool, void (*fn)(void *arg), void *arg)
{
	struct call *call;
	int err;

	if (!fn)
		return -EINVAL;
	call = mem_alloc(sizeof(*call));
	if (!call)
		return -ENOMEM;

	*call = (struct call){
		.task = { .run = call_run, .done = call_done, .priv.flags = TASK_MUST_END },
		.fn = fn,
		.arg = arg,
	};
	err = kpool_execute(pool, &call->task);
	if (err < 0)
		mem_free(call);
	return err;
}
PORT_EXPORT(kpool_call);
