/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * How a program has the module publish a pool whose executor is its own. Include
 * <linux/kpool.h>.
 *
 * KPOOL_IOC_PUBLISH on /dev/kpool returns a descriptor for the pool. A thread of
 * the program then takes operators' requests from it with KPOOL_IOC_FETCH, and
 * answers each with KPOOL_IOC_REPORT. The pool leaves sysfs at KPOOL_IOC_WITHDRAW,
 * at the last close, or when the program's exit or exec closes the descriptor.
 */
#ifndef _UAPI_LINUX_KPOOL_PUBLISH_H
#define _UAPI_LINUX_KPOOL_PUBLISH_H

#include <linux/types.h>

#include "kpool_settings.h"
#include "kpool_stats.h"

/* Returns a descriptor, which is close-on-exec. */
struct kpool_ioc_publish {
	__u32 size;
	__u32 flags; /* 0 */
	__u64 report; /* address of the first struct kpool_ioc_report */
	char name[KPOOL_NAME_SIZE]; /* in, and out as it appears in sysfs */
	struct kpool_error why; /* out */
	struct kpool_rules rules;
};

/*
 * Waits for a request, and gives the same one until it has been answered. With a
 * serial of 0 there is none, but a report is due: after the timeout, after
 * KPOOL_IOC_WAKE, or because a reader has gone without fresh figures.
 */
struct kpool_ioc_fetch {
	__u32 size;
	__u32 command; /* out: KPOOL_IOC_QUERY and so on */
	__u64 serial; /* out */
	__s64 timeout_ns;
	__u64 argument; /* address of 4096 bytes, for the command's argument */
	struct kpool_actor actor; /* out: who asks */
};

/* The pool as it is now, after the request has been carried out. */
struct kpool_ioc_report {
	__u32 size;
	__s32 result; /* of the request */
	__u64 serial; /* of the request, or 0 */
	__u64 records; /* address of what KPOOL_IOC_INSPECT has stored */
	__u64 events; /* address of the events since the last report, oldest first */
	__u32 records_size; /* in bytes */
	__u32 nr_events; /* at most KPOOL_EVENTS_KEPT */
	struct kpool_stats stats;
	struct kpool_values settings; /* those that the module does not know too */
	struct kpool_values intended; /* as in struct kpool_info */
	struct kpool_error why; /* KPOOL_IOC_RECONFIGURE failed */
};

#define KPOOL_IOC_PUBLISH _IO(KPOOL_IOC_MAGIC, 0x40)
#define KPOOL_IOC_FETCH _IO(KPOOL_IOC_MAGIC, 0x41)
#define KPOOL_IOC_REPORT _IO(KPOOL_IOC_MAGIC, 0x42)
/* These two take no argument. */
#define KPOOL_IOC_WAKE _IO(KPOOL_IOC_MAGIC, 0x43)
#define KPOOL_IOC_WITHDRAW _IO(KPOOL_IOC_MAGIC, 0x44)

#endif
