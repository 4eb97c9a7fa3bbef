/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* A pool's counters, labels, workers and events. Include <linux/kpool.h>. */
#ifndef _UAPI_LINUX_KPOOL_STATS_H
#define _UAPI_LINUX_KPOOL_STATS_H

#include <linux/types.h>

/* Why no more workers may be busy. */
enum kpool_limit_reason {
	KPOOL_LIMIT_MAX_SIZE, /* the settings allow no more */
	KPOOL_LIMIT_BLOCKING, /* growth on blocking: the core size plus the workers that sleep */
	/* Adaptive growth: */
	KPOOL_LIMIT_DEMAND, /* tasks have not waited long enough to try more */
	KPOOL_LIMIT_GAIN, /* more workers finished more tasks, and it will try more again */
	KPOOL_LIMIT_NO_GAIN, /* more workers finished no more tasks */
	KPOOL_LIMIT_HARM, /* more workers finished fewer tasks */
	KPOOL_LIMIT_COMPUTING, /* the tasks need CPUs, not workers */
	KPOOL_LIMIT_HUNG, /* no task ends, so a worker is added now and then as a probe */
};

/*
 * One moment of a pool's life. No counter ever falls, and always
 *
 *	accepted = delayed + queued + starting + running + ended, where
 *	ended = completed + caller_ran + discarded + cancelled + expired + removed
 *
 * Each run of a periodic task is accepted, and ends, on its own.
 * kpool_counter_at() describes the figures. A new one takes its place from the reserve.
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
	__u64 discarded; /* dropped by the rejection policy, by shedding or for fairness */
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

	__u32 blocked_submitters; /* wait for room now */
	__u64 blocked_submits; /* had to wait for room */
	__u64 blocked_ns; /* that submits have waited for room, those that still do included */
	__u64 ending; /* have ended unrun, and their done has yet to be called */
	__s64 longest_run_ns; /* of the running tasks, where tasks are timed */
	__s64 stale_ns; /* 0, or the age of these figures: the program did not answer */
	__u64 tasks_shed; /* those of the discarded tasks that were stale under overload */
	__u32 limit; /* workers that may be busy now */
	__u32 limit_reason; /* enum kpool_limit_reason */
	__u64 uncollected; /* have ended on kthreads, and their program has yet to call done */
	__u64 reserved[7];
};

#define KPOOL_LABEL_SIZE 64 /* a longer label is cut short */
#define KPOOL_MAX_LABELS 256 /* "(none)" and "(other)", which takes the overflow, included */
#define KPOOL_BUCKETS 288

/* 8 buckets of 64 ns, then 8 for each power of two, up to about 5 hours. */
struct kpool_histogram {
	__u64 sum_ns;
	__u64 buckets[KPOOL_BUCKETS];
};

/* The runs of one kind of task that have ended, on workers and on callers. Grows at its end. */
struct kpool_label {
	char name[KPOOL_LABEL_SIZE]; /* any bytes */
	__u64 count;
	__u64 errors; /* negative results */
	struct kpool_histogram wait; /* from its submit, or its due time, to its start */
	struct kpool_histogram run; /* from then until its done has returned */
	/* Of the runs that workers took from the queue. 0 unless the module sees the pool. */
	__u64 cpu_ns;
	__u64 blocked_ns;
	__u64 cpu_wait_ns; /* runnable, and without a CPU */
};

/* Grows at its end. */
struct kpool_worker {
	__s32 tid;
	__u16 busy;
	__u16 blocked; /* busy, but neither on a CPU nor waiting for one */
	__s64 busy_ns; /* with its current task */
	char label[KPOOL_LABEL_SIZE];
	/* While it runs a task: */
	__u64 run; /* no two runs in a pool have the same number */
	__u64 function; /* its address in the pool's program; 0 on a kthread */
	char function_name[64]; /* on a kthread; a program's symbols are in its files */
	char sleeps_in[64]; /* if blocked: the kernel function, where the kernel tells */
};

/* New kinds go last, whether they are incidents or not. */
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
	/* Since 0.2: */
	KPOOL_EVENT_STUCK, /* an incident: nanoseconds that the longest run has lasted */
	KPOOL_EVENT_INTERRUPT, /* an act: of the tid in value, which had run for old_value ns */
	KPOOL_EVENT_SHED, /* an incident: tasks shed in this burst */
	KPOOL_EVENT_LIMIT, /* a decision of adaptive growth: the key is the kpool_limit_reason */
	KPOOL_NR_EVENT_KINDS,
};

/* The kinds below this are all incidents. KPOOL_IS_INCIDENT() knows the later ones too. */
#define KPOOL_NR_INCIDENTS KPOOL_EVENT_STOP
#define KPOOL_IS_INCIDENT(kind) \
	((kind) < KPOOL_NR_INCIDENTS || (kind) == KPOOL_EVENT_STUCK || (kind) == KPOOL_EVENT_SHED)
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
	__s64 old_value; /* of a setting, or of the limit */
	__u32 key;
	__u32 active;
	__u32 max_size;
	__u32 queue_capacity;
	__u64 queued;
	struct kpool_actor actor;
	__u64 completed;
	__u64 reserved;
};

#endif
