/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The ABI of /dev/kpool, and the vocabulary that it shares with the library.
 *
 * Every argument starts with its own size. A short one gives -EMSGSIZE; a
 * longer one is accepted if the bytes that the module does not know are zero,
 * and gives -E2BIG otherwise. Unknown flags and non-zero padding give -EINVAL.
 * Times are nanoseconds on CLOCK_MONOTONIC.
 */
#ifndef _UAPI_LINUX_KPOOL_H
#define _UAPI_LINUX_KPOOL_H

#include <linux/ioctl.h>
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

/* The settings that can change while a pool runs; see struct kpool_config. */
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
 * One moment of a pool's life. No counter ever falls, and always
 *
 *	accepted = delayed + queued + starting + running + ended, where
 *	ended = completed + caller_ran + discarded + cancelled + expired + removed
 *
 * Each run of a periodic task is accepted, and ends, on its own.
 */
struct kpool_stats {
	__u32 state; /* enum kpool_state */
	__u32 engine; /* enum kpool_engine, never AUTO */
	__u32 core_size;
	__u32 max_size;
	__u32 queue_capacity;
	__u32 pool_size; /* workers that have a thread */
	__u32 largest_pool_size;
	__u32 active; /* workers that have a task */

	__u64 delayed; /* not due yet */
	__u64 queued;
	__u64 starting; /* a worker is on its way to them */
	__u64 running; /* on workers and on callers */

	__u64 accepted;
	__u64 ended;
	__u64 completed; /* a worker ran them, whatever they returned */
	__u64 caller_ran;
	__u64 discarded; /* dropped by the rejection policy */
	__u64 cancelled;
	__u64 expired; /* waited past their queue timeout */
	__u64 removed; /* taken back by their owner */

	__u64 rejected; /* submits refused, run by the caller or causing a discard */
	__u64 overran; /* interrupted at their run timeout */
	__u64 missed_ticks;
	__u64 threads_started;
	__u64 threads_failed;
	/* Only where tasks are timed: */
	__s64 uptime_ns;
	__s64 oldest_wait_ns; /* of the queued tasks */
	__u64 events; /* the number of the latest */
	__u32 alerts; /* 1 << enum kpool_event_kind for each open incident */
	__u32 pad;
	__u64 reserved[15];
};

#define KPOOL_LABEL_SIZE 64 /* a longer label is cut short */
#define KPOOL_MAX_LABELS 256 /* "(none)" and "(other)", which takes the overflow, included */
#define KPOOL_BUCKETS 288

/* 8 buckets of 64 ns, then 8 for each power of two, up to about 5 hours. */
struct kpool_histogram {
	__u64 sum_ns;
	__u64 buckets[KPOOL_BUCKETS];
};

/* The runs of one kind of task that have ended, on workers and on callers. */
struct kpool_label {
	char name[KPOOL_LABEL_SIZE]; /* any bytes */
	__u64 count;
	__u64 errors; /* negative results */
	struct kpool_histogram wait; /* from its submit, or its due time, to its start */
	struct kpool_histogram run; /* from then until its done has returned */
};

struct kpool_worker {
	__s32 tid;
	__u16 busy;
	__u16 blocked; /* busy, but neither on a CPU nor waiting for one */
	__s64 busy_ns; /* with its current task */
	char label[KPOOL_LABEL_SIZE];
};

enum kpool_event_kind {
	/* Incidents, each with one event when it opens and one when it has recovered: */
	KPOOL_EVENT_LOAD, /* active workers, in percent of max_size */
	KPOOL_EVENT_FILL, /* queued tasks, in percent of the capacity */
	KPOOL_EVENT_AGE, /* nanoseconds that the oldest has waited */
	KPOOL_EVENT_REJECTIONS, /* in this burst, for want of room */
	KPOOL_EVENT_TIMEOUTS, /* tasks expired or overran in this burst */
	/* Acts: */
	KPOOL_EVENT_STOP, /* from outside; the value is the new state */
	KPOOL_EVENT_SETTING,
};

#define KPOOL_NR_INCIDENTS KPOOL_EVENT_STOP
#define KPOOL_EVENTS_KEPT 64

struct kpool_actor {
	__u32 outside; /* if 0, the pool's creator, and the rest is 0 too */
	__s32 pid;
	__u32 uid;
	char command[20];
};

struct kpool_event {
	__u64 number; /* from 1; a gap means that the reader fell behind */
	__s64 time_ns;
	__u32 kind;
	__u32 recovered;
	__s64 value;
	__s64 threshold;
	__u64 suppressed; /* on recovery: occurrences after the first that raised no event */
	__s64 old_value; /* of a setting */
	__u32 key;
	__u32 active;
	__u32 max_size;
	__u32 queue_capacity;
	__u64 queued;
	struct kpool_actor actor;
	__u64 reserved[2];
};

enum kpool_opcode {
	KPOOL_OP_NONE, /* not an operation: a function of the program */
	KPOOL_OP_NOP,
	KPOOL_OP_SLEEP, /* for @length nanoseconds */
	KPOOL_OP_DIGEST, /* of @length bytes of @fd from @offset; @arg: enum kpool_digest */
	KPOOL_OP_COPY, /* from @fd to @fd_out; the output is a __u64, the bytes copied */
	KPOOL_OP_FSYNC, /* of @fd; @arg: KPOOL_FSYNC_DATA or 0 */
	KPOOL_OP_FIRST_CUSTOM = 256, /* this and above: registered by other modules */
};

enum kpool_digest {
	KPOOL_SHA256, /* 32 bytes of output */
	KPOOL_SHA512, /* 64 bytes */
};

#define KPOOL_FSYNC_DATA 1
#define KPOOL_TO_END 0xffffffffffffffffULL /* as a length: up to the end of the file */
#define KPOOL_OUTPUT_MAX 64

struct kpool_op {
	__u32 opcode;
	__u32 arg;
	__s32 fd;
	__s32 fd_out;
	__u64 offset;
	__u64 offset_out;
	__u64 length;
	__u64 output; /* address that receives the output, or 0 */
};

/*
 * A pool decides but calls no code. What has to be done, it hands to a thread
 * as a duty. RUN, END, SPAWN and ANNOUNCE last until that thread finishes them.
 */
enum kpool_duty_kind {
	KPOOL_DUTY_NONE,
	KPOOL_DUTY_RUN, /* run the task, then end it */
	KPOOL_DUTY_END, /* end the task with the result */
	KPOOL_DUTY_SPAWN, /* start a worker; finishing the duty reports a failure */
	KPOOL_DUTY_ANNOUNCE, /* call the hooks of the state that is in the result */
	KPOOL_DUTY_KEEP, /* the task is its owner's again */
	KPOOL_DUTY_WAIT, /* too late to cancel: the task has begun */
	KPOOL_DUTY_INTERRUPT, /* call KPOOL_IOC_INTERRUPTED */
};

/* In place of a state, RUNNING never being announced: there are new events. */
#define KPOOL_ANNOUNCE_EVENTS 0

#define KPOOL_DUTY_BIT(kind) (1U << KPOOL_DUTY_##kind)

struct kpool_duty {
	__u32 kind;
	__s32 result;
	__u64 tag; /* the task, or 0 */
	__u64 serial; /* names this run in KPOOL_IOC_INTERRUPTED */
	__u32 id; /* names the duty in KPOOL_IOC_FINISH and KPOOL_IOC_WORKER */
	__u32 interrupted;
};

struct kpool_values {
	__u64 fields; /* which of the values count */
	__s64 value[32]; /* by enum kpool_key */
};

/* What a pool's creator allows everyone else, root included. */
struct kpool_rules {
	__u64 locked; /* KPOOL_FIELD()s */
	__u32 no_stop;
	__u32 pad;
	__s64 least[32]; /* by enum kpool_key */
	__s64 most[32];
};

struct kpool_info {
	__s32 pid; /* of the creator; 0 for a module, or in another namespace */
	__u32 uid;
	__u32 workers; /* enum kpool_workers */
	__u32 pad;
	struct kpool_values intended; /* the settings as the creator last gave them */
	struct kpool_rules rules;
};

/* An operation has not ended until KPOOL_IOC_FINISH. Implied by lent threads. */
#define KPOOL_BIND_MANAGED (1U << 0)
#define KPOOL_BIND_STATES (1U << 1) /* create: wants states announced */
#define KPOOL_BIND_EVENTS (1U << 2) /* create: wants KPOOL_ANNOUNCE_EVENTS */
/* Attach: read() gives one struct kpool_event, -EAGAIN, or 0 when the pool is gone. */
#define KPOOL_BIND_WATCH (1U << 3)

/* KPOOL_IOC_CREATE, KPOOL_IOC_ATTACH: give the descriptor its one pool. */
struct kpool_ioc_bind {
	__u32 size;
	__u32 flags;
	__u32 workers; /* create: enum kpool_workers */
	__u32 may_submit; /* out */
	__s32 nice; /* create: of kthreads, or KPOOL_INHERIT_NICE */
	__u32 cpus_size; /* create: bytes at @cpus, or 0 for the creator's CPUs */
	__u64 cpus; /* address of a mask for kthreads */
	__u64 rules; /* create: address of struct kpool_rules, or 0 to lock only the policy */
	char name[KPOOL_NAME_SIZE]; /* in, and out as it appears in sysfs */
	struct kpool_values settings; /* create */
	struct kpool_error why; /* out */
};

#define KPOOL_SUBMIT_NO_SPAWN (1U << 0) /* a thread for this task has just failed to start */
#define KPOOL_SUBMIT_NO_CALLBACK (1U << 1) /* -EBUSY rather than a RUN or END duty */
#define KPOOL_SUBMIT_FROM_TASK (1U << 2) /* -EDEADLK rather than blocking */
#define KPOOL_SUBMIT_TRY (1U << 3) /* an uncounted -EAGAIN rather than blocking or running */
#define KPOOL_SUBMIT_MUST_END (1U << 4) /* never KEEP this task: END it */

/* The CQE of a command whose task's fate is told elsewhere. */
#define KPOOL_RESULT_ELSEWHERE (-0x7fffffff - 1)

struct kpool_ioc_submit {
	__u32 size;
	__u32 flags;
	__u64 tag; /* the caller's name for the task; 0, if unmanaged, for none */
	struct kpool_op op;
	__u32 priority;
	__u32 schedule;
	__s64 delay_ns;
	__s64 period_ns;
	__s64 queue_timeout_ns; /* or 0 */
	__s64 run_timeout_ns; /* or 0 */
	__u64 label; /* address of a string, or 0 */
	__s64 slice_ns; /* if not 0, blocking gives -EINTR after this long */
	__s64 waited_ns; /* in and out: blocked so far, over calls that gave -EINTR */
	struct kpool_duty duty; /* out; a managed ring command puts its refusal in the result */
};

/* Returns how many of the leading tasks were queued with no duty arising. */
struct kpool_ioc_batch {
	__u32 size;
	__u32 count;
	__u64 tasks; /* address of struct kpool_ioc_submit[count] */
};

#define KPOOL_CANCEL_INTERRUPT (1U << 0) /* if it has begun */
#define KPOOL_CANCEL_SEAL (1U << 1) /* refuse the task until it has ended */
#define KPOOL_CANCEL_KEEP (1U << 2) /* if it waits, hand it back; else leave it alone */
#define KPOOL_CANCEL_RUN (1U << 3) /* if it is queued, the caller runs it; else leave it */

/*
 * An unmanaged client may set only INTERRUPT, and gets no duty: 0 if the task will
 * end unrun with -ECANCELED, -EINPROGRESS if it has begun, or -ENOENT.
 */
struct kpool_ioc_cancel {
	__u32 size;
	__u32 flags;
	__u64 tag; /* 0: the next task that KPOOL_SHUTDOWN_RECLAIM holds */
	struct kpool_duty duty; /* out */
};

/* KPOOL_IOC_NEXT, KPOOL_IOC_FINISH, KPOOL_IOC_PRESTART. */
struct kpool_ioc_duty {
	__u32 size;
	__u32 kinds; /* next: the KPOOL_DUTY_BIT()s that the caller will take */
	struct kpool_duty duty;
};

enum kpool_step {
	KPOOL_STEP_START, /* turn this SPAWN duty into a worker: the calling thread */
	KPOOL_STEP_NEXT, /* the last task has ended; wait for RUN, or NONE to retire */
	KPOOL_STEP_REPEAT, /* the same, but the last task is periodic and goes on */
	KPOOL_STEP_EXIT,
};

struct kpool_ioc_worker {
	__u32 size;
	__u32 step;
	struct kpool_duty duty; /* in: id and the last task's result; out: all */
};

/* Returns the number of interrupted runs, and stores up to @count serials. */
struct kpool_ioc_interrupted {
	__u32 size;
	__u32 count;
	__u64 serials; /* address of __u64[count] */
};

struct kpool_ioc_query {
	__u32 size;
	__u32 pad;
	struct kpool_stats stats;
	struct kpool_values settings;
};

enum kpool_record {
	KPOOL_RECORD_INFO,
	KPOOL_RECORD_LABEL, /* the one with that index */
	KPOOL_RECORD_WORKER, /* as many as fit, from that index */
	KPOOL_RECORD_EVENT, /* the first after that number */
};

#define KPOOL_INSPECT_MAX 16384 /* bytes that one call returns at most */

/* Returns how many records it stored. */
struct kpool_ioc_inspect {
	__u32 size;
	__u32 what;
	__u64 index;
	__u64 records; /* address */
	__u64 records_size;
};

struct kpool_ioc_reconfigure {
	__u32 size;
	__u32 pad;
	struct kpool_values settings;
	struct kpool_error why; /* out */
};

#define KPOOL_SHUTDOWN_NOW (1U << 0)
/* With NOW: if the call returns 1, the caller must cancel tag 0 until -ENOENT. */
#define KPOOL_SHUTDOWN_RECLAIM (1U << 1)
/* Alone: leave the pool running, and give POLLHUP once this descriptor's tasks have ended. */
#define KPOOL_SHUTDOWN_DETACH (1U << 2)

struct kpool_ioc_shutdown {
	__u32 size;
	__u32 flags;
};

enum kpool_wait {
	KPOOL_WAIT_TERMINATED,
	KPOOL_WAIT_IDLE, /* every task has ended */
	KPOOL_WAIT_TASK, /* the sealed task has ended */
	KPOOL_WAIT_STARTED, /* no worker is about to start */
};

struct kpool_ioc_wait {
	__u32 size;
	__u32 what;
	__u64 tag;
	__s64 timeout_ns; /* in, and out as the time left */
};

/*
 * SUBMIT, CANCEL and QUERY are also commands of IORING_OP_URING_CMD: the number
 * goes in cmd_op and the argument's address in the first 8 bytes of cmd. The
 * CQE of a submit carries the operation's result, or the refusal.
 */
#define KPOOL_IOC_MAGIC 0xbf
#define KPOOL_IOC_CREATE _IO(KPOOL_IOC_MAGIC, 0)
#define KPOOL_IOC_ATTACH _IO(KPOOL_IOC_MAGIC, 1)
#define KPOOL_IOC_SUBMIT _IO(KPOOL_IOC_MAGIC, 2)
#define KPOOL_IOC_BATCH _IO(KPOOL_IOC_MAGIC, 3)
#define KPOOL_IOC_CANCEL _IO(KPOOL_IOC_MAGIC, 4)
#define KPOOL_IOC_NEXT _IO(KPOOL_IOC_MAGIC, 5)
#define KPOOL_IOC_FINISH _IO(KPOOL_IOC_MAGIC, 6)
#define KPOOL_IOC_PRESTART _IO(KPOOL_IOC_MAGIC, 7)
#define KPOOL_IOC_WORKER _IO(KPOOL_IOC_MAGIC, 8)
#define KPOOL_IOC_INTERRUPTED _IO(KPOOL_IOC_MAGIC, 9)
#define KPOOL_IOC_QUERY _IO(KPOOL_IOC_MAGIC, 10)
#define KPOOL_IOC_RECONFIGURE _IO(KPOOL_IOC_MAGIC, 11)
#define KPOOL_IOC_SHUTDOWN _IO(KPOOL_IOC_MAGIC, 12)
#define KPOOL_IOC_WAIT _IO(KPOOL_IOC_MAGIC, 13)
#define KPOOL_IOC_INSPECT _IO(KPOOL_IOC_MAGIC, 14)

#endif
