// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Functions whose task is kpool's to make. An allocator is slow where one thread
 * allocates and another frees, so workers hand spent records back in batches.
 */
#include "api.h"

#define BATCH 64
#define MAX_SPARE 8192

struct call {
	struct kpool_task task; /* first, so that it can be freed by that */
	u64 copy[KPOOL_CALL_COPY_MAX / sizeof(u64)];
};

static struct spare_calls *spare_calls_of(struct kpool *pool)
{
	return &container_of(pool, struct local_pool, pool)->calls;
}

static struct kpool_task **next_spare(struct kpool_task *task)
{
	return (struct kpool_task **)&task->priv.link.next;
}

static void free_all(struct kpool_task *task)
{
	while (task) {
		struct kpool_task *next = *next_spare(task);

		mem_free(task);
		task = next;
	}
}

void calls_destroy(struct local_pool *local)
{
	free_all(local->calls.first);
}

void calls_hand_in(struct shift *shift)
{
	struct spare_calls *spare = spare_calls_of(shift->frame.pool);
	struct kpool_task *surplus = shift->first_spent;

	if (!surplus)
		return;

	spin_take(&spare->lock);
	if (spare->count < MAX_SPARE) {
		*next_spare(shift->last_spent) = spare->first;
		spare->first = shift->first_spent;
		spare->count += shift->nr_spent;
		surplus = NULL;
	}
	spin_drop(&spare->lock);
	free_all(surplus);
	shift->first_spent = NULL;
	shift->nr_spent = 0;
}

static void recycle(struct kpool_task *task)
{
	struct frame *frame = current_frame();
	struct shift *shift;

	/*
	 * A rejected hook may have given it a priority or a timeout. And a race detector
	 * would take its next use to come after this one.
	 */
	if (!frame || !frame->worker ||
	    (task->priv.flags & ~(TASK_SILENT | TASK_HAS_STRAND)) != TASK_MUST_END ||
	    pool_is_orphaned(frame->pool) || race_detector_runs()) {
		mem_free(task);
		return;
	}

	shift = container_of(frame->worker, struct shift, worker);
	if (!shift->first_spent)
		shift->last_spent = task;
	*next_spare(task) = shift->first_spent;
	shift->first_spent = task;
	if (++shift->nr_spent == BATCH)
		calls_hand_in(shift);
}

static int call_run(struct kpool_task *task)
{
	void (*fn)(void *arg) = task->priv.call.function;

	fn(task->priv.call.arg);
	return 0;
}

static void call_done(struct kpool_task *task, int result)
{
	void (*dropped)(void *arg, int reason) = task->priv.call.dropped;
	void *arg = task->priv.call.arg;
	bool ran = task->priv.place == TASK_RAN;

	recycle(task);
	if (dropped && !ran)
		dropped(arg, result);
}

static __always_inline struct kpool_task *call_new(struct kpool *pool)
{
	struct spare_calls *spare = spare_calls_of(pool);
	struct kpool_task *task;

	spin_take(&spare->lock);
	task = spare->first;
	if (task) {
		spare->first = *next_spare(task);
		spare->count--;
		prefetchw(spare->first);
	}
	spin_drop(&spare->lock);
	if (likely(task))
		return task;

	task = mem_alloc(sizeof(struct call));
	if (task)
		*task = (struct kpool_task){ .run = call_run, .done = call_done };
	return task;
}

/* With @size, the function gets a copy of that many bytes at @arg. */
static __always_inline int post(struct kpool *pool, const char *label, u64 strand,
				void (*fn)(void *arg), void (*dropped)(void *arg, int reason),
				void *arg, size_t size)
{
	struct submission sub = {};
	struct kpool_task *task;
	int err;

	if (unlikely(!fn))
		return -EINVAL;
	if (unlikely(!pool_takes_functions(pool)))
		return pool_function_refusal(pool);
	task = call_new(pool);
	if (unlikely(!task))
		return -ENOMEM;

	if (size)
		arg = memcpy(container_of(task, struct call, task)->copy, arg, size);
	task->label = label;
	task->priv.held = 1;
	task->priv.flags = TASK_MUST_END | (dropped ? 0 : TASK_SILENT);
	if (strand) {
		task->priv.flags |= TASK_HAS_STRAND;
		task->priv.strand = strand;
	}
	task->priv.call.function = fn;
	task->priv.call.arg = arg;
	task->priv.call.dropped = dropped;
	task_begin(task);
	task_inherit(task, current_frame());
	happens_before(task);
	err = pool_submit_held(pool, task, &sub);
	if (unlikely(err < 0))
		mem_free(task);
	return err;
}

int kpool_post(struct kpool *pool, const char *label, void (*fn)(void *arg),
	       void (*dropped)(void *arg, int reason), void *arg)
{
	return post(pool, label, 0, fn, dropped, arg, 0);
}
PORT_EXPORT(kpool_post);

int kpool_call(struct kpool *pool, void (*fn)(void *arg), void *arg)
{
	return kpool_post(pool, NULL, fn, NULL, arg);
}
PORT_EXPORT(kpool_call);

int kpool_call_copy(struct kpool *pool, const char *label, uint64_t strand, void (*fn)(void *copy),
		    const void *data, size_t size)
{
	if (unlikely(!data || !size))
		return -EINVAL;
	if (unlikely(size > KPOOL_CALL_COPY_MAX))
		return -E2BIG;
	return post(pool, label, strand, fn, NULL, (void *)data, size);
}
PORT_EXPORT(kpool_call_copy);
