// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The fallback of KPOOL_OP_COPY. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ops.h"

static int copy_check(const struct kpool_op *op)
{
	int err;

	if (!operands_are_valid(op))
		return -EINVAL;
	err = check_regular_file(op->fd, ACCESS_READ);
	if (err)
		return err;
	return check_regular_file(op->fd_out, ACCESS_WRITE);
}

static int64_t measure(const struct kpool_op *op)
{
	struct stat in, out;

	if (fstat(op->fd, &in) || fstat(op->fd_out, &out))
		return -errno;
	return copy_length(op, in.st_size, in.st_dev == out.st_dev && in.st_ino == out.st_ino);
}

static ssize_t copy_chunk(const struct kpool_op *op, uint64_t done, size_t size)
{
	off_t from = op->offset + done, to = op->offset_out + done;

	return check_size_limit(to) ?:
		       or_errno(copy_file_range(op->fd, &from, op->fd_out, &to, size, 0));
}

static int copy_fallback(struct kpool_task *task)
{
	return move_in_chunks(&task->priv.op, measure(&task->priv.op), copy_chunk);
}

void kpool_prep_copy(struct kpool_task *task, int fd, uint64_t offset, int fd_out,
		     uint64_t offset_out, uint64_t length, uint64_t *copied)
{
	struct kpool_op op = {
		.opcode = KPOOL_OP_COPY,
		.fd = fd,
		.fd_out = fd_out,
		.offset = offset,
		.offset_out = offset_out,
		.length = length,
		.output = (uintptr_t)copied,
	};

	prep(task, &op, copy_check, copy_fallback);
}
