/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Scheduler events: the memory through which the module tells an executor that its workers
 * block and wake. E: the executor writes it.  M: the module does, and never reads it.
 * Each struct lies at a multiple of its size, and so within one page.
 */
#ifndef _UAPI_LINUX_KPOOL_SCHED_H
#define _UAPI_LINUX_KPOOL_SCHED_H

#include <linux/ioctl.h>
#include <linux/types.h>

struct kpool_sched_pool {
	__u32 blocked; /* M: threads that sleep inside a task */
	__u32 alarm_at; /* E: wake a thread when one more blocks and this many do. 0: never. */
	__u32 alarm_thread; /* E: the id of that thread */
	__u32 pad;
};

/* The times are up to date whenever the thread itself reads them. */
struct kpool_sched_thread {
	__u64 inside; /* E: not 0 while the thread is in a task */
	__u64 blocked_ns; /* M: asleep, since it joined */
	__u64 cpu_wait_ns; /* M: runnable without a CPU, likewise */
	__u32 blocked; /* M: 1 while it counts in the pool's blocked */
	__u32 id; /* M: not 0 from its join to its leave */
};

/* What the alarm stores in a bell. Its thread sleeps in FUTEX_WAIT, on any other value. */
#define KPOOL_BELL_ALARM 2

/* The addresses are of private anonymous memory, which stays pinned until the thread leaves. */
struct kpool_ioc_join {
	__u32 size;
	__u32 pad;
	__u64 pool; /* struct kpool_sched_pool, the same for every thread */
	__u64 thread; /* struct kpool_sched_thread */
	__u64 bell; /* a futex word */
};

/*
 * On a published pool's descriptor, for the calling thread. JOIN gives -EEXIST if it has joined
 * any pool, and -EOPNOTSUPP on a kernel without tracepoints. LEAVE gives -ENOENT if it has not
 * joined this one; afterwards the module touches neither its struct nor its bell.
 */
#define KPOOL_IOC_JOIN _IO(KPOOL_IOC_MAGIC, 0x60)
#define KPOOL_IOC_LEAVE _IO(KPOOL_IOC_MAGIC, 0x61)

#endif
