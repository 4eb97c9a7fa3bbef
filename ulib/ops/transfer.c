// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The fallbacks of KPOOL_OP_READ and KPOOL_OP_WRITE. */
#include <unistd.h>

#include "ops.h"

static int transfer_check(const struct kpool_op *op)
{
	if (!operands_are_valid(op))
		return -EINVAL;
	return check_regular_file(op->fd, op->opcode == KPOOL_OP_READ ? ACCESS_READ : ACCESS_WRITE);
}

static ssize_t transfer_chunk(const struct kpool_op *op, uint64_t done, size_t size)
{
	void *buffer = (void *)(uintptr_t)(op->buffer + done);
	off_t offset = op->offset + done;

	if (op->opcode == KPOOL_OP_READ)
		return read_outcome(or_errno(pread(op->fd, buffer, size, offset)), done);
	return check_size_limit(offset) ?: or_errno(pwrite(op->fd, buffer, size, offset));
}

static int transfer_fallback(struct kpool_task *task)
{
	return move_in_chunks(&task->priv.op, task->priv.op.length, transfer_chunk);
}

static void prep_transfer(struct kpool_task *task, enum kpool_opcode opcode, int fd,
			  uint64_t offset, size_t length, const void *buffer, uint64_t *count)
{
	struct kpool_op op = {
		.opcode = opcode,
		.fd = fd,
		.offset = offset,
		.buffer = (uintptr_t)buffer,
		.length = length,
		.output = (uintptr_t)count,
	};

	prep(task, &op, transfer_check, transfer_fallback);
}

void kpool_prep_read(struct kpool_task *task, int fd, uint64_t offset, size_t length, void *buffer,
		     uint64_t *count)
{
	prep_transfer(task, KPOOL_OP_READ, fd, offset, length, buffer, count);
}

void kpool_prep_write(struct kpool_task *task, int fd, uint64_t offset, size_t length,
		      const void *buffer, uint64_t *count)
{
	prep_transfer(task, KPOOL_OP_WRITE, fd, offset, length, buffer, count);
}
