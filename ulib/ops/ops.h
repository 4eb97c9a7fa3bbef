/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the fallbacks share. They reach the pool through its public API only. */
#ifndef KPOOL_OPS_PRIVATE_H
#define KPOOL_OPS_PRIVATE_H

#include <errno.h>
#include <kpool-ops.h>

#include "ops/operands.h"

enum access {
	ACCESS_ANY,
	ACCESS_READ,
	ACCESS_WRITE, /* at an offset, which O_APPEND would ignore */
};

int check_descriptor(int fd, enum access access);
int check_regular_file(int fd, enum access access);
int check_size_limit(uint64_t offset);

/* Returns the bytes moved, 0 at the end of the file, or a negative errno. */
typedef ssize_t chunk_fn(const struct kpool_op *op, uint64_t done, size_t size);

int move_in_chunks(const struct kpool_op *op, int64_t length, chunk_fn *move);

static inline ssize_t or_errno(ssize_t ret)
{
	return ret < 0 ? -errno : ret;
}

static inline void prep(struct kpool_task *task, const struct kpool_op *op,
			int (*check)(const struct kpool_op *op),
			int (*fallback)(struct kpool_task *task))
{
	task->run = fallback;
	task->priv.op = *op;
	task->priv.check = check;
	task->priv.flags |= KPOOL_TASK_IS_OPERATION;
}

static inline void *output_of(const struct kpool_op *op)
{
	return (void *)(uintptr_t)op->output;
}

#endif
