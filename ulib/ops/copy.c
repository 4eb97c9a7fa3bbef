// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The fallback of KPOOL_OP_COPY. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ops.h"

/* Copied between two looks at the interrupt. */
#define CHUNK_SIZE (1024 * 1024)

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

static int copy_range(const struct kpool_op *op, uint64_t *copied)
{
	off_t from = op->offset, to = op->offset_out;
	int64_t left = measure(op);

	if (left < 0)
		return left;

	while (left) {
		ssize_t n;

		if (kpool_interrupted())
			return -EINTR;
		n = copy_file_range(op->fd, &from, op->fd_out, &to, min_t(u64, left, CHUNK_SIZE),
				    0);
		if (n < 0 && errno == EINTR)
			continue;
		if (n <= 0)
			return n ? -errno : 0;
		*copied += n;
		left -= n;
	}
	return 0;
}

static int copy_fallback(struct kpool_task *task)
{
	uint64_t unwanted, *copied = output_of(&task->priv.op);

	if (!copied)
		copied = &unwanted;
	*copied = 0;
	return copy_range(&task->priv.op, copied);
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
