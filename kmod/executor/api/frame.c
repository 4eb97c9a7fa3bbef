// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a thread can ask about itself. */
#include "api.h"

void frame_enter(struct frame *frame, struct kpool *pool, struct duty *duty)
{
	struct frame *outer = current_frame();

	*frame = (struct frame){ .outer = outer, .pool = pool, .duty = duty };
	if (outer) {
		frame->worker_data = outer->worker_data;
		frame->depth = outer->depth;
		frame->in_service = outer->in_service && outer->pool == pool;
	}
	thread_slot_push(&frame->slot);
}

void frame_leave(struct frame *frame)
{
	thread_slot_pop(&frame->slot);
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
		if (frame->duty && frame->duty->kind && frame->duty->task == task)
			return true;
	}
	return false;
}

/* A task that runs another one inside it cannot end before that one does. */
bool kpool_interrupted(void)
{
	struct frame *frame;

	for (frame = current_frame(); frame; frame = frame->outer) {
		if (frame->duty && READ_ONCE(frame->duty->interrupted))
			return true;
	}
	return false;
}
PORT_EXPORT(kpool_interrupted);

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
