/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A pool's states, settings and limits. Include <linux/kpool.h>. */
#ifndef _UAPI_LINUX_KPOOL_SETTINGS_H
#define _UAPI_LINUX_KPOOL_SETTINGS_H

#include <linux/types.h>

#define KPOOL_NAME_MAX 63 /* characters in the name that a creator chooses */
#define KPOOL_NAME_SIZE 96 /* bytes that hold NAME@ID */
#define KPOOL_MAX_WORKERS 0x1fffffff
#define KPOOL_MAX_CAPACITY 0x7fffffff
#define KPOOL_UNBOUNDED 0xffffffffU
#define KPOOL_FOREVER 0x7fffffffffffffffLL
#define KPOOL_MIN_PERIOD_NS 100000
#define KPOOL_INHERIT_NICE 100 /* as a nice value: that of the thread that creates the pool */

/*
 * States only advance.
 *
 * RUNNING             -> SHUTDOWN    shutdown: no new tasks, the queue drains
 * RUNNING or SHUTDOWN -> STOP        shutdown_now: the queue is handed back and
 *                                    running tasks are interrupted
 * SHUTDOWN or STOP    -> TIDYING     no worker, task or unfinished done is left
 * TIDYING             -> TERMINATED  the terminated hook has returned
 */
enum kpool_state {
	KPOOL_RUNNING,
	KPOOL_SHUTDOWN,
	KPOOL_STOP,
	KPOOL_TIDYING,
	KPOOL_TERMINATED,
};

/* What a submit does when no worker may start and the queue is full. */
enum kpool_reject {
	KPOOL_REJECT_ABORT, /* fails with -EBUSY */
	KPOOL_REJECT_CALLER_RUNS, /* runs the task itself */
	KPOOL_REJECT_DISCARD, /* ends the task with -ECANCELED */
	KPOOL_REJECT_DISCARD_OLDEST, /* ends the oldest of the lowest priority instead */
	KPOOL_REJECT_BLOCK, /* waits for room, or fails with -ETIMEDOUT */
};

/* When a pool goes beyond its core size. */
enum kpool_growth {
	KPOOL_GROW_QUEUE_FULL, /* when the queue is full */
	KPOOL_GROW_EAGER, /* when no worker is idle */
	KPOOL_GROW_ON_BLOCK, /* when tasks wait and running ones sleep */
	KPOOL_GROW_ADAPTIVE, /* when tasks wait, as far as more workers finish more of them */
};

enum kpool_engine {
	KPOOL_ENGINE_AUTO,
	KPOOL_ENGINE_KERNEL,
	KPOOL_ENGINE_EMBEDDED,
};

enum kpool_workers {
	KPOOL_WORKERS_PROCESS,
	KPOOL_WORKERS_KTHREAD, /* take operations only */
};

enum kpool_priority {
	KPOOL_PRIORITY_NORMAL,
	KPOOL_PRIORITY_HIGH,
	KPOOL_PRIORITY_LOW,
};

enum kpool_schedule {
	KPOOL_AT_ONCE,
	KPOOL_AFTER_DELAY,
	KPOOL_FIXED_RATE, /* on a grid of periods; missed ticks are skipped and counted */
	KPOOL_FIXED_RATE_REPLAY, /* on the same grid; missed ticks run back to back */
	KPOOL_FIXED_DELAY, /* one period after the previous run ended */
};

/* The settings that can change while a pool runs; see struct kpool_config. New ones go last. */
enum kpool_key {
	KPOOL_KEY_CORE_SIZE,
	KPOOL_KEY_MAX_SIZE,
	KPOOL_KEY_QUEUE_CAPACITY,
	KPOOL_KEY_KEEP_ALIVE,
	KPOOL_KEY_CORE_TIMEOUT,
	KPOOL_KEY_REJECT,
	KPOOL_KEY_BLOCK_TIMEOUT,
	KPOOL_KEY_GROWTH,
	KPOOL_KEY_QUEUE_TIMEOUT,
	KPOOL_KEY_RUN_TIMEOUT,
	KPOOL_KEY_MAX_DELAYED,
	KPOOL_KEY_DELAYED_AFTER_SHUTDOWN,
	KPOOL_KEY_PERIODIC_AFTER_SHUTDOWN,
	KPOOL_KEY_ALERT_LOAD,
	KPOOL_KEY_ALERT_FILL,
	KPOOL_KEY_ALERT_AGE,
	KPOOL_KEY_ALERT_REJECTIONS,
	KPOOL_KEY_ALERT_TIMEOUTS,
	KPOOL_KEY_ALERT_CALM,
	KPOOL_KEY_SPIN,
	KPOOL_KEY_ALERT_STUCK,
	KPOOL_KEY_SHED,
	KPOOL_KEY_FAIR,
	KPOOL_NR_KEYS,
};

/* KPOOL_FIELD(CORE_SIZE) | KPOOL_FIELD(MAX_SIZE) names a set of settings. */
#define KPOOL_FIELD(key) (1ULL << KPOOL_KEY_##key)
#define KPOOL_ALL_FIELDS ((1ULL << KPOOL_NR_KEYS) - 1)

/* Why a call failed, as a sentence with the values. */
struct kpool_error {
	char text[160];
};

/*
 * Only ever a member of a struct whose size is known, so it keeps its own size. Keys from
 * 32 on will have their values at the end of each such struct; @fields has room for them.
 */
struct kpool_values {
	__u64 fields; /* which of the values count */
	__s64 value[32]; /* by enum kpool_key */
};

/* What a pool's creator allows everyone else, root included. */
struct kpool_rules {
	__u64 locked; /* KPOOL_FIELD()s */
	__u32 no_stop;
	__u32 may_interrupt; /* one running task, with kpool_interrupt_run() */
	__s64 least[32]; /* by enum kpool_key */
	__s64 most[32];
};

/* It grows at its end, and so do the rules. */
struct kpool_info {
	__s32 pid; /* of the creator; 0 for a module, or in another namespace */
	__u32 uid;
	__u32 workers; /* enum kpool_workers */
	__u32 pad;
	struct kpool_values intended; /* the settings as the creator last gave them */
	struct kpool_rules rules;
};

#endif
