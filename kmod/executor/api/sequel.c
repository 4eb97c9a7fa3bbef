// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Continuations: a function that runs once a future or a group has ended. */
#include "future.h"

struct sequel {
	struct kpool_task task;
	struct kpool *pool;
	struct kpool_group *group; /* or NULL, after a future */
	int result;
};

#define sequel_of(pointer) container_of(pointer, struct sequel, task)

/* The group has ended, so this does not wait. It makes the group its owner's again. */
static int take_result(struct sequel *sequel)
{
	return sequel->group ? kpool_group_wait(sequel->group, KPOOL_FOREVER) : sequel->result;
}

static int sequel_run(struct kpool_task *task)
{
	void (*fn)(void *arg, int result) = task->priv.call.function;

	fn(task->priv.call.arg, take_result(sequel_of(task)));
	return 0;
}

static void sequel_done(struct kpool_task *task, int result)
{
	struct kpool_task_call call = task->priv.call;
	bool ran = kpool_task_ran(task);

	if (!ran)
		take_result(sequel_of(task));
	mem_free(sequel_of(task));
	if (!ran && call.dropped)
		call.dropped(call.arg, result);
}

static int check_pool(struct kpool *pool)
{
	if (!pool)
		return 0;
	if (!pool_takes_functions(pool))
		return pool_function_refusal(pool);
	if (exec_state(pool_exec(pool)) > (frame_of_pool(pool) ? KPOOL_SHUTDOWN : KPOOL_RUNNING))
		return -ESHUTDOWN;
	return 0;
}

/* Makes a held task that no want of room can drop. */
static int sequel_new(struct kpool *pool, void (*fn)(void *arg, int result),
		      void (*dropped)(void *arg, int reason), void *arg, struct sequel **result)
{
	static const struct timing timing = { .schedule = KPOOL_AFTER_DELAY };
	struct sequel *sequel;
	int err = fn ? check_pool(pool) : -EINVAL;

	if (err)
		return err;
	sequel = mem_zalloc(sizeof(*sequel), true);
	if (!sequel)
		return -ENOMEM;

	sequel->pool = pool;
	sequel->task.run = sequel_run;
	sequel->task.done = sequel_done;
	sequel->task.priv.flags = TASK_MUST_END | (dropped ? 0 : TASK_SILENT);
	sequel->task.priv.call =
		(struct kpool_task_call){ .function = fn, .arg = arg, .dropped = dropped };
	sequel->task.priv.call.context = kpool_context();
	*result = sequel;
	return pool ? pool_hold(pool, &sequel->task, &timing) : 0;
}

static void submit(struct kpool_task *task)
{
	struct kpool *pool __cleanup(pool_put_kept) = sequel_of(task)->pool;
	struct submission sub = { .flags = EXEC_SUBMIT_SEQUEL };
	int err;

	happens_before(task);
	err = pool_is_orphaned(pool) ? -ECHILD : pool_submit_held(pool, task, &sub);
	if (err)
		sequel_done(task, err);
}

static void call_here(struct sequel *sequel, int result)
{
	struct kpool_task_call call = sequel->task.priv.call;
	void (*fn)(void *arg, int result) = call.function;
	struct frame frame __cleanup(frame_leave);

	frame_enter(&frame, NULL, NULL);
	frame.context = call.context;
	mem_free(sequel);
	fn(call.arg, result);
}

/* Its future has ended with @result. */
void sequel_start(struct kpool_task *task, int result)
{
	happens_after(task);
	if (sequel_of(task)->pool) {
		sequel_of(task)->result = result;
		submit(task);
	} else {
		call_here(sequel_of(task), result);
	}
}

int kpool_future_then(struct kpool_future *future, struct kpool *pool,
		      void (*fn)(void *arg, int result), void (*dropped)(void *arg, int reason),
		      void *arg)
{
	struct sequel *sequel;
	int result, ret = sequel_new(pool, fn, dropped, arg, &sequel);

	if (ret)
		return ret;

	if (pool)
		pool_get(pool);
	happens_before(&sequel->task);
	ret = future_add_sequel(future, &sequel->task, &result);
	if (ret > 0)
		sequel_start(&sequel->task, result);
	if (ret >= 0)
		return 0;

	mem_free(sequel);
	if (pool)
		pool_put(pool);
	return ret;
}
PORT_EXPORT(kpool_future_then);

int kpool_group_then(struct kpool_group *group, void (*fn)(void *arg, int result),
		     void (*dropped)(void *arg, int reason), void *arg)
{
	struct kpool *pool = group->pool;
	struct sequel *sequel;
	DEFINE_POOL_REF(pool);
	int err = sequel_new(pool, fn, dropped, arg, &sequel);

	if (err)
		return err;

	sequel->group = group;
	sequel->task.priv.label = group->label;
	err = exec_group_then(pool_exec(pool), group, &sequel->task, frame_of_pool(pool));
	if (err)
		mem_free(sequel);
	return err;
}
PORT_EXPORT(kpool_group_then);
