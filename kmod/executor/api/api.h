/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The public calls, once for modules and programs. They ask an engine for its
 * decision and carry out the duty that comes back: this layer is the only one
 * that calls a task's or a hook's code.
 */
#ifndef KPOOL_API_H
#define KPOOL_API_H

#include "executor/core/deadline.h"
#include "executor/core/executor.h"

/* An executor, here or behind /dev/kpool. Each call is the exec_*() of that name. */
struct engine {
	int (*submit)(struct kpool *pool, struct kpool_task *task, struct submission *sub,
		      struct duty *duty);
	unsigned int (*enqueue)(struct kpool *pool, struct kpool_task *const *tasks,
				unsigned int count);
	int (*cancel)(struct kpool *pool, struct kpool_task *task, unsigned int flags,
		      struct duty *duty);
	int (*next_chore)(struct kpool *pool, unsigned int kinds, struct duty *duty);
	int (*prestart)(struct kpool *pool, struct duty *duty);
	void (*finish)(struct kpool *pool, struct duty *duty);
	int (*shutdown)(struct kpool *pool, unsigned int flags);
	int (*wait)(struct kpool *pool, enum kpool_wait what, const struct kpool_task *task,
		    s64 deadline);
	int (*reconfigure)(struct kpool *pool, const struct kpool_values *values,
			   struct kpool_error *why);
	int (*query)(struct kpool *pool, struct kpool_stats *stats, struct kpool_values *values);
	int (*inspect)(struct kpool *pool, enum kpool_record what, u64 index, void *records,
		       size_t size);
};

/* The ways in which a pool runs, as one address space sees it. */
enum pool_kind {
	/* The executor is in this address space. */
	POOL_LOCAL,
	POOL_SYSTEM, /* the module's shared pool, which its users may not shut down */
	POOL_FALLBACK, /* wanted kthreads and has none: takes operations, and runs their fallbacks */
	/* The executor is elsewhere. */
	POOL_OFFLOADED, /* this program's own pool of kthreads */
	POOL_SHARED, /* a handle on the pool system, which takes operations */
	POOL_OPERATED, /* a handle on someone else's pool, to read and retune */
	/* Inherited by the child of a fork, which has none of its threads. */
	POOL_ORPHANED,
};

/* Constant once created, but for the members that say otherwise. */
struct kpool {
	const struct engine *engine;
	struct host *host; /* the library's */
	enum pool_kind kind; /* a fork changes it in the child */
	bool left_running; /* the shutdown hook was called; used by one ANNOUNCE at a time */
	u64 last_event; /* that the alert hook has seen; likewise */
	/*
	 * Who made the pool, as the kernel told this side; a uid of -1 if it did not. The executor's
	 * own record comes from another program, which may lie or be in another namespace.
	 */
	s32 creator_pid;
	u32 creator_uid;
	struct kpool_hooks hooks;
	void *hook_data;
	char name[KPOOL_NAME_SIZE];
};

/* A pool whose executor is on this side. */
struct local_pool {
	struct kpool pool;
	struct executor exec;
};

/* What the calling thread is doing for a pool. Frames nest as callbacks do. */
struct frame {
	struct thread_slot slot;
	struct frame *outer;
	struct kpool *pool;
	struct duty *duty; /* NULL on the service thread between chores */
	struct worker *worker; /* in a worker's outermost frame */
	struct kpool_task *owed; /* still held, and its done has not been called */
	void *worker_data;
	unsigned int depth; /* callbacks inside submits and waits, this one included */
	bool in_service;
};

/* The handshake between a new worker and the thread that starts it. */
struct spawn {
	struct kpool *pool;
	struct duty *duty;
	struct completion started;
	int err;
};

#define ALL_CHORES (KPOOL_DUTY_BIT(SPAWN) | KPOOL_DUTY_BIT(ANNOUNCE) | KPOOL_DUTY_BIT(END))

static inline bool pool_is_local(const struct kpool *pool)
{
	return pool->kind <= POOL_FALLBACK;
}

static inline bool pool_is_handle(const struct kpool *pool)
{
	return pool->kind == POOL_SHARED || pool->kind == POOL_OPERATED;
}

static inline bool pool_is_orphaned(const struct kpool *pool)
{
	return pool->kind == POOL_ORPHANED;
}

static inline bool pool_takes_functions(const struct kpool *pool)
{
	return pool->kind <= POOL_SYSTEM;
}

/* Of a local pool. */
static inline struct executor *pool_exec(struct kpool *pool)
{
	return &container_of(pool, struct local_pool, pool)->exec;
}

static inline struct frame *current_frame(void)
{
	struct thread_slot *slot = thread_slot_top();

	return slot ? container_of(slot, struct frame, slot) : NULL;
}

static inline bool may_nest(const struct frame *frame)
{
	return !frame || frame->depth < PORT_MAX_NESTING;
}

/* frame.c */
void frame_enter(struct frame *frame, struct kpool *pool, struct duty *duty);
void frame_leave(struct frame *frame);
struct frame *frame_of_pool(const struct kpool *pool);
bool frame_has_task(const struct kpool_task *task);

/* run.c */
void pool_perform(struct kpool *pool, struct duty *duty, bool nested);
int pool_spawn(struct kpool *pool, struct duty *duty);
void pool_work(struct spawn *spawn, bool unfit);
bool pool_serve(struct kpool *pool, unsigned int kinds);
void pool_start_ordered(struct kpool *pool);

/* submit.c */
int pool_submit(struct kpool *pool, struct kpool_task *task, const struct timing *timing,
		struct submission *sub);

/* local.c */
void pool_init(struct kpool *pool, const struct kpool_config *config, const struct engine *engine);
int local_pool_init(struct local_pool *local, const struct pool_plan *plan,
		    const struct executor_ops *ops);

/* What the module and the library each supply. */

/* Calls pool_work() on a new thread, or returns why not. */
int host_start_thread(struct kpool *pool, struct spawn *spawn);
/* The calling worker has idled for its idle timeout, or was sent a signal. */
void host_worker_idle(struct kpool *pool, struct worker *worker);
/* Shuts a pool down, and frees it once it has terminated. */
void host_release(struct kpool *pool, bool wait);

#endif
