/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The public calls, once for modules and programs. They ask an engine for its
 * decision and carry out the duty that comes back: this layer is the only one
 * that calls a task's or a hook's code. Two rules hold for all of it.
 *
 * A callback, or another thread, may destroy the pool at any moment. So every call
 * keeps the pool's memory with DEFINE_POOL_REF(), unless it only queues a task.
 *
 * A program's thread may be unwound inside any callback: by pthread_exit(), a
 * cancellation or a C++ exception. So what has to follow a callback is a cleanup,
 * which runs on a return and on an unwind alike. A cleanup that makes a callback
 * itself does nothing else, since that one may be unwound too.
 */
#ifndef KPOOL_API_H
#define KPOOL_API_H

#include "frame.h"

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
	int (*wait)(struct kpool *pool, enum kpool_wait what, unsigned long task_id, s64 deadline);
	int (*reconfigure)(struct kpool *pool, const struct kpool_values *values,
			   struct kpool_error *why);
	int (*query)(struct kpool *pool, struct kpool_stats *stats, struct kpool_values *values);
	int (*inspect)(struct kpool *pool, enum kpool_record what, u64 index, void *records,
		       size_t size);
	int (*interrupt_run)(struct kpool *pool, u64 run);
};

/* The ways in which a pool runs, as one address space sees it. */
enum pool_kind {
	/* The executor is in this address space. */
	POOL_LOCAL,
	POOL_SYSTEM, /* the module's shared pool, which its users may not shut down */
	POOL_FALLBACK, /* wanted kthreads and has none, so it runs operations' fallbacks */
	/* The executor is elsewhere. */
	POOL_OFFLOADED, /* this program's own pool of kthreads */
	POOL_SHARED, /* a handle on the pool "system", which takes operations */
	POOL_OPERATED, /* a handle on someone else's pool, to read and retune */
	/* Inherited by the child of a fork, which has none of its threads. */
	POOL_ORPHANED,
};

/* Constant once created, but for the members that say otherwise. */
struct kpool {
	const struct engine *engine;
	struct host *host; /* the library's */
	enum pool_kind kind; /* a fork changes it in the child */
	atomic_t users; /* the library's: the creator, and each call that keeps the pool */
	bool left_running; /* the shutdown hook was called; used by one ANNOUNCE at a time */
	u64 last_event; /* that the alert hook has seen; likewise */
	/*
	 * Who made the pool, as the kernel told this side; a uid of -1 if it did not. The
	 * executor's own record comes from another program, which may lie or be in another
	 * namespace.
	 */
	s32 creator_pid;
	u32 creator_uid;
	struct kpool_hooks hooks;
	void *hook_data;
	char name[KPOOL_NAME_SIZE];
};

/* Records of calls that have ended, for new ones to reuse. See call.c. */
struct spare_calls {
	struct kpool_spinlock lock; /* protects this struct */
	struct kpool_task *first;
	unsigned int count;
};

/* A pool whose executor is on this side. */
struct local_pool {
	struct kpool pool;
	struct spare_calls calls ____cacheline_aligned;
	struct executor exec;
};

/* A worker's thread. */
struct shift {
	struct worker worker;
	struct frame frame;
	struct spawn *spawn; /* until the spawner has been answered */
	bool hooked; /* worker_start succeeded */
	/* Records of calls, on their way to the pool's spare ones. */
	struct kpool_task *first_spent, *last_spent;
	unsigned int nr_spent;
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

/* Why any other takes none. */
static inline int pool_function_refusal(const struct kpool *pool)
{
	if (pool_is_orphaned(pool))
		return -ECHILD;
	return pool->kind == POOL_OPERATED ? -EPERM : -EOPNOTSUPP;
}

/* Of a local pool. */
static inline struct executor *pool_exec(struct kpool *pool)
{
	return &container_of(pool, struct local_pool, pool)->exec;
}

/* run.c */
void pool_perform(struct kpool *pool, struct duty *duty, bool nested);
int pool_spawn(struct kpool *pool, struct duty *duty);
void pool_work(struct spawn *spawn);
bool pool_serve(struct kpool *pool, unsigned int kinds);
void pool_start_ordered(struct kpool *pool);
void pool_task_reports(const struct kpool_task *task);

/* submit.c */
int pool_hold(struct kpool *pool, struct kpool_task *task, const struct timing *timing);
int pool_submit_held(struct kpool *pool, struct kpool_task *task, struct submission *sub);
int pool_submit(struct kpool *pool, struct kpool_task *task, const struct timing *timing,
		struct submission *sub);

/* Gives a held task the context and the deadline of whoever submits it. */
static __always_inline void task_inherit(struct kpool_task *task, const struct frame *frame)
{
	u64 context = current_context(frame);
	s64 own = task_own_deadline(task);

	if (unlikely(context) && !(task->priv.flags & KPOOL_TASK_IS_OPERATION)) {
		task->priv.call.context = context;
		task->priv.marks |= TASK_HAS_CONTEXT;
	}
	if (frame && unlikely(frame->deadline < (own ?: KPOOL_FOREVER)) && own != KPOOL_FOREVER &&
	    !task->priv.schedule) {
		task->priv.tick = frame->deadline;
		task->priv.marks |= TASK_INHERITS_DEADLINE;
	}
}

/* A member that gave up because it was interrupted did not fail by itself. */
static inline int member_result(int result)
{
	if (likely(result != -EINTR) || !kpool_interrupted())
		return result;
	return time_until(kpool_deadline()) ? -ECANCELED : -ETIMEDOUT;
}

/* call.c */
void calls_hand_in(struct shift *shift);
void calls_destroy(struct local_pool *local);

/* group.c */
int group_add(const struct member *member, bool runs_it);

/* future.c */
void future_moves(struct kpool_task *task, struct kpool *pool);

/* sequel.c */
void sequel_start(struct kpool_task *task, int result);

/* local.c */
void pool_init(struct kpool *pool, const struct kpool_config *config, const struct engine *engine);
int local_pool_init(struct local_pool *local, const struct pool_plan *plan,
		    const struct executor_ops *ops);
void local_pool_destroy(struct local_pool *local);

/* What the module and the library each supply. */

/* Calls pool_work() on a new thread, or returns why not. */
int host_start_thread(struct kpool *pool, struct spawn *spawn);
/* On a worker, before the executor knows of it, and before it leaves. Both may sleep. */
void host_worker_begin(struct kpool *pool, struct worker *worker);
void host_worker_end(struct kpool *pool, struct worker *worker);
/* The calling worker has idled for its idle timeout, or was sent a signal. */
void host_worker_idle(struct kpool *pool, struct worker *worker);
/* Shuts a pool down, and frees it once it has terminated. */
void host_release(struct kpool *pool, bool wait);
/* Keep the pool's memory, and no more than that. The last put may sleep. */
struct kpool *pool_get(struct kpool *pool);
void pool_put(struct kpool *pool);

static inline void pool_put_kept(struct kpool **pool)
{
	pool_put(*pool);
}

/* Declares a reference that lasts to the end of the block. */
#define DEFINE_POOL_REF(pool) \
	struct kpool *kept __maybe_unused __cleanup(pool_put_kept) = pool_get(pool)

/* The key by which a race detector learns that what a pool has run is over. */
#define pool_ended(pool) (&(pool)->hooks)

#endif
