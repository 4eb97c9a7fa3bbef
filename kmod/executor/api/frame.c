// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a thread can ask about itself. */
#include "api.h"

void frame_enter(struct frame *frame, struct kpool *pool, struct duty *duty)
{
	struct frame *outer = current_frame();

	*frame = (struct frame){
		.outer = outer,
		.pool = pool,
		.duty = duty,
		.interrupt = duty ? &duty->interrupt : NULL,
		.deadline = KPOOL_FOREVER,
	};
	if (outer) {
		frame->worker_data = outer->worker_data;
		frame->depth = outer->depth;
	}
	outer = pool ? frame_of_pool(pool) : NULL;
	if (outer) {
		frame->worker = outer->worker;
		frame->in_service = outer->in_service;
	}
	thread_slot_push(&frame->slot);
}

/* Not NULL if @pool cannot terminate, or make progress, until the calling thread returns. */
struct frame *frame_of_pool(const struct kpool *pool)
{
	struct frame *frame = current_frame();

	while (frame && frame->pool != pool)
		frame = frame->outer;
	return frame;
}

bool frame_has_task(const struct kpool_task *task)
{
	struct frame *frame;

	for (frame = current_frame(); frame; frame = frame->outer) {
		const struct duty *duty = frame->duty;

		if (duty && duty->kind && duty->task && duty->task_id == task_id(task))
			return true;
	}
	return false;
}

bool frame_has_group(const struct kpool_group *group)
{
	struct frame *frame = current_frame();

	while (frame && frame->group != group)
		frame = frame->outer;
	return frame;
}

/* A task that runs another one inside it cannot end before that one does. */
bool kpool_interrupted(void)
{
	struct frame *frame;

	/* Pairs with thread_interrupt(), for a caller whose sleep has just given -EINTR. */
	smp_rmb();
	for (frame = current_frame(); frame; frame = frame->outer) {
		if (frame->interrupt && READ_ONCE(frame->interrupt->raised))
			return true;
	}
	return false;
}
PORT_EXPORT(kpool_interrupted);

/* Withdrawing an interrupt clears the thread's, which may be an outer task's too. */
void frame_restore_interrupt(void)
{
	if (kpool_interrupted())
		thread_interrupt(thread_self());
}

int kpool_sleep(int64_t ns)
{
	s64 deadline;
	int err = 0;

	if (ns < 0)
		return -EINVAL;

	deadline = deadline_after(ns);
	while (!err) {
		thread_prepare_sleep(true);
		err = thread_sleep(kpool_interrupted() ? 0 : deadline, true);
	}
	return err == -EINTR || kpool_interrupted() ? -EINTR : 0;
}
PORT_EXPORT(kpool_sleep);

void *kpool_worker_data(void)
{
	struct frame *frame = current_frame();

	return frame ? frame->worker_data : NULL;
}
PORT_EXPORT(kpool_worker_data);

int64_t kpool_now(void)
{
	return clock_now();
}
PORT_EXPORT(kpool_now);

int64_t kpool_deadline(void)
{
	struct frame *frame = current_frame();

	return frame ? frame->deadline : KPOOL_FOREVER;
}
PORT_EXPORT(kpool_deadline);

uint64_t kpool_context(void)
{
	return current_context(current_frame());
}
PORT_EXPORT(kpool_context);

int kpool_set_context(uint64_t context)
{
	struct frame *frame = current_frame();

	if (!frame)
		return thread_set_context(context);
	frame->context = context;
	return 0;
}
PORT_EXPORT(kpool_set_context);
