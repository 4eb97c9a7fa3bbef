/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What an operator may ask of a pool. The module and the library both compile this,
 * so a request means the same at /dev/kpool and on a pool's socket.
 */
#ifndef KPOOL_PUBLISH_REQUEST_H
#define KPOOL_PUBLISH_REQUEST_H

#include "executor/core/executor.h"

struct target;

/*
 * Each is the exec_*() of that name, and may sleep. A query wants both results, and a
 * signal ends a wait. next_event() is the inspect() of an event that waits for no program.
 */
struct target_ops {
	void (*query)(struct target *target, struct kpool_stats *stats,
		      struct kpool_values *values);
	int (*inspect)(struct target *target, u32 what, u64 index, void *records, size_t size);
	bool (*next_event)(struct target *target, u64 after, struct kpool_event *event);
	int (*reconfigure)(struct target *target, const struct kpool_values *values,
			   const struct kpool_actor *outsider, struct kpool_error *why);
	int (*shutdown)(struct target *target, unsigned int flags,
			const struct kpool_actor *outsider);
	int (*interrupt_run)(struct target *target, u64 run, const struct kpool_actor *outsider);
	int (*wait)(struct target *target, enum kpool_wait what, s64 deadline);
};

/* The pool that requests go to. */
struct target {
	const struct target_ops *ops;
	struct executor *ex; /* NULL if it is in another address space */
};

struct pool_request {
	u32 command;
	void *arg; /* the command's struct, zero beyond what the sender gave */
	const struct kpool_actor *outsider; /* NULL for the pool's creator */
	void *records; /* for KPOOL_IOC_INSPECT: inspect_room() bytes */
};

static inline size_t inspect_room(const struct kpool_ioc_inspect *arg)
{
	return min_t(u64, arg->records_size, KPOOL_INSPECT_MAX);
}

void target_init(struct target *target, struct executor *ex);
int request_carry_out(struct target *target, const struct pool_request *request);
void copy_reason(struct kpool_error *to, const struct kpool_error *from);

#endif
