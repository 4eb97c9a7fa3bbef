/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The ABI of /dev/kpool, and the vocabulary that it shares with the library.
 *
 * Every argument starts with its own size, and grows only at its end. One that is
 * shorter than in the release that added it gives -EMSGSIZE. A longer one is
 * accepted if the bytes that the module does not know are zero, and gives -E2BIG
 * otherwise. Unknown flags and non-zero padding give -EINVAL.
 * Times are nanoseconds on CLOCK_MONOTONIC.
 */
#ifndef _UAPI_LINUX_KPOOL_H
#define _UAPI_LINUX_KPOOL_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include "kpool_op.h"
#include "kpool_publish.h"
#include "kpool_settings.h"
#include "kpool_stats.h"

/*
 * What a call tells its caller. An unmanaged client sees only END. A managed one has
 * to pass each RUN, END and ANNOUNCE to KPOOL_IOC_FINISH when it has dealt with it.
 */
enum kpool_duty_kind {
	KPOOL_DUTY_NONE,
	KPOOL_DUTY_RUN, /* the pool is full: run the task on this thread */
	KPOOL_DUTY_END, /* the task has ended with the result */
	KPOOL_DUTY_SPAWN, /* from KPOOL_IOC_PRESTART: a worker has started */
	KPOOL_DUTY_ANNOUNCE, /* call the hooks of the state that is in the result */
	KPOOL_DUTY_KEEP, /* the task is its owner's again */
	KPOOL_DUTY_WAIT, /* too late to cancel: the task has begun */
	KPOOL_DUTY_INTERRUPT, /* the RUN with this id has been interrupted */
};

/* As the result of an ANNOUNCE: there are new events. RUNNING, also 0, is never announced. */
#define KPOOL_ANNOUNCE_EVENTS 0

#define KPOOL_DUTY_BIT(kind) (1U << KPOOL_DUTY_##kind)

struct kpool_duty {
	__u32 kind;
	__s32 result;
	__u64 tag; /* the task, or 0 */
	__u64 reserved;
	__u32 id; /* with the tag, names it in KPOOL_IOC_FINISH */
	__u32 flags;
};

#define KPOOL_END_UNRUN (1U << 0) /* in an END's flags: the task never ran */

/* An operation has not ended until KPOOL_IOC_FINISH. For the library; takes no ring. */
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
#define KPOOL_SUBMIT_MUST_END (1U << 4) /* never KEEP this task: END it */
#define KPOOL_SUBMIT_WAIT (1U << 5) /* waits @wait_ns for room, whatever the policy */
#define KPOOL_SUBMIT_SILENT (1U << 6) /* nobody would hear of a drop: outsiders may cause none */

/* Only a module of release 0.1 puts this in a CQE: KPOOL_IOC_NEXT has the result. */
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
	struct kpool_duty duty; /* out, if managed: RUN, or the END of a task that was discarded */
	/* Since 0.2; each is 0 for none: */
	__u64 strand;
	__u64 tenant;
	__s64 deadline_ns; /* when waiting and running together must be over */
	__s64 wait_ns;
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
	struct kpool_duty duty; /* next: out, but an id going in limits INTERRUPT to that RUN */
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
	KPOOL_RECORD_STATS, /* for kpool_get_record(); the device has KPOOL_IOC_QUERY */
};

/* Records of this size, cut short or filled with zeros. A bare kind asks for their size in 0.1. */
#define KPOOL_RECORD_SIZED(kind, size) ((__u32)(kind) | (__u32)(size) << 16)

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
/* Alone: still take tasks that have KPOOL_SUBMIT_FROM_TASK. Periodic ones stop. */
#define KPOOL_SHUTDOWN_DRAIN (1U << 3)
/* Alone: a RECLAIM will not go on, so the rest of its tasks end with -ECANCELED. */
#define KPOOL_SHUTDOWN_ABANDON (1U << 4)

struct kpool_ioc_shutdown {
	__u32 size;
	__u32 flags;
};

/* Gives -EPERM unless the creator's rules allow it, and -ESRCH if that run is over. */
struct kpool_ioc_interrupt {
	__u32 size;
	__u32 pad;
	__u64 run; /* from struct kpool_worker */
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
/* 8 and 9 must not be used again. */
#define KPOOL_IOC_QUERY _IO(KPOOL_IOC_MAGIC, 10)
#define KPOOL_IOC_RECONFIGURE _IO(KPOOL_IOC_MAGIC, 11)
#define KPOOL_IOC_SHUTDOWN _IO(KPOOL_IOC_MAGIC, 12)
#define KPOOL_IOC_WAIT _IO(KPOOL_IOC_MAGIC, 13)
#define KPOOL_IOC_INSPECT _IO(KPOOL_IOC_MAGIC, 14)
#define KPOOL_IOC_INTERRUPT _IO(KPOOL_IOC_MAGIC, 15)

#endif
