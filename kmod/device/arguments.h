/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * How a command's argument grows, for /dev/kpool and for a pool's socket alike.
 *
 * An argument starts with its size and gains members only at its end, where zero
 * means what their absence meant. The receiver takes any size from the least one,
 * treats what is missing as zero, refuses unknown bytes that are not zero, and
 * answers with no more bytes than it was sent.
 */
#ifndef KPOOL_DEVICE_ARGUMENTS_H
#define KPOOL_DEVICE_ARGUMENTS_H

#include "port.h"

#define ARGUMENT_MAX 4096

struct argument_sizes {
	u32 least; /* in the release that added the command; it never changes */
	u32 known; /* in this release */
};

#define SIZES(type, least) ((struct argument_sizes){ least, sizeof(struct type) })

/* Both are 0 for an unknown command. */
static __always_inline struct argument_sizes argument_sizes(u32 command)
{
	switch (command) {
	case KPOOL_IOC_CREATE:
	case KPOOL_IOC_ATTACH:
		return SIZES(kpool_ioc_bind, 560);
	case KPOOL_IOC_SUBMIT:
		return SIZES(kpool_ioc_submit, 160);
	case KPOOL_IOC_BATCH:
		return SIZES(kpool_ioc_batch, 16);
	case KPOOL_IOC_CANCEL:
		return SIZES(kpool_ioc_cancel, 48);
	case KPOOL_IOC_NEXT:
	case KPOOL_IOC_FINISH:
	case KPOOL_IOC_PRESTART:
		return SIZES(kpool_ioc_duty, 40);
	case KPOOL_IOC_QUERY:
		return SIZES(kpool_ioc_query, 592);
	case KPOOL_IOC_RECONFIGURE:
		return SIZES(kpool_ioc_reconfigure, 432);
	case KPOOL_IOC_SHUTDOWN:
		return SIZES(kpool_ioc_shutdown, 8);
	case KPOOL_IOC_WAIT:
		return SIZES(kpool_ioc_wait, 24);
	case KPOOL_IOC_INSPECT:
		return SIZES(kpool_ioc_inspect, 32);
	case KPOOL_IOC_INTERRUPT:
		return SIZES(kpool_ioc_interrupt, 16);
	case KPOOL_IOC_PUBLISH:
		return SIZES(kpool_ioc_publish, 800);
	case KPOOL_IOC_FETCH:
		return SIZES(kpool_ioc_fetch, 64);
	case KPOOL_IOC_REPORT:
		return SIZES(kpool_ioc_report, 1048);
	default:
		return (struct argument_sizes){};
	}
}

/* Returns how many bytes of an argument of @size to read and to answer, or -EMSGSIZE. */
static inline int argument_common_size(struct argument_sizes sizes, u32 size)
{
	return size < sizes.least || size > ARGUMENT_MAX ? -EMSGSIZE : (int)min(size, sizes.known);
}

#endif
