/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the calling thread is doing for a pool. Frames nest as callbacks do. */
#ifndef KPOOL_API_FRAME_H
#define KPOOL_API_FRAME_H

#include "executor/core/executor.h"

struct frame {
	struct thread_slot slot;
	struct frame *outer;
	struct kpool *pool;
	struct duty *duty; /* NULL where the executor has no record of what runs */
	struct interrupt *interrupt; /* or NULL */
	struct worker *worker; /* if the thread is one of this pool's */
	struct kpool_group *group; /* whose member runs */
	struct kpool_task *owed; /* still held, and its done has not been called */
	void *worker_data;
	u64 context;
	s64 deadline; /* which subtasks inherit */
	u8 label;
	bool in_service;
	unsigned int depth; /* callbacks inside submits, this one included */
};

static inline struct frame *current_frame(void)
{
	struct thread_slot *slot = thread_slot_top();

	return slot ? container_of(slot, struct frame, slot) : NULL;
}

void frame_enter(struct frame *frame, struct kpool *pool, struct duty *duty);
struct frame *frame_of_pool(const struct kpool *pool);
bool frame_has_task(const struct kpool_task *task);
bool frame_has_group(const struct kpool_group *group);
void frame_restore_interrupt(void);

/* As frame_enter(), for the members that a worker runs inside @outer with no duty. */
static inline void frame_enter_member(struct frame *frame, struct frame *outer,
				      struct kpool_group *group, struct interrupt *interrupt)
{
	*frame = (struct frame){
		.outer = outer,
		.pool = outer->pool,
		.interrupt = interrupt,
		.worker = outer->worker,
		.group = group,
		.worker_data = outer->worker_data,
		.deadline = group->deadline,
		.label = group->label,
		.depth = outer->depth,
	};
	thread_slot_push(&frame->slot);
}

static inline void frame_leave(struct frame *frame)
{
	thread_slot_pop(&frame->slot);
}

/* As kpool_interrupted(), but quick however deep the frames lie, and perhaps a moment late. */
static inline bool is_interrupted(void)
{
	return unlikely(thread_may_be_interrupted()) && kpool_interrupted();
}

/* May the calling thread run one more task or member inside what it is running? */
static inline bool has_stack(void)
{
	return !current_frame() || thread_has_stack();
}

static inline u64 current_context(const struct frame *frame)
{
	return frame ? frame->context : thread_context();
}

#endif
