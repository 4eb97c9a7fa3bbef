/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The arithmetic of the built-in operations: one rule for kthreads and for the fallbacks. */
#ifndef KPOOL_OPS_OPERANDS_H
#define KPOOL_OPS_OPERANDS_H

#include "port.h"

/* The bytes that are moved in one call, and so between two looks at the interrupt. */
#define OP_CHUNK (1 << 20)
/* A multiple of the alignment that O_DIRECT needs on any filesystem. */
#define DIRECT_BLOCK (1 << 16)

static inline bool operands_are_valid(const struct kpool_op *op)
{
	switch (op->opcode) {
	case KPOOL_OP_SLEEP:
		return op->length <= KPOOL_FOREVER;
	case KPOOL_OP_DIGEST:
		return op->arg <= KPOOL_SHA512 && op->offset <= LLONG_MAX;
	case KPOOL_OP_COPY:
		return !op->arg && op->offset <= LLONG_MAX && op->offset_out <= LLONG_MAX;
	case KPOOL_OP_FSYNC:
		return !(op->arg & ~KPOOL_FSYNC_DATA);
	case KPOOL_OP_READ:
	case KPOOL_OP_WRITE:
		return !op->arg && op->offset <= LLONG_MAX &&
		       op->length <= LLONG_MAX - op->offset && op->length <= ~op->buffer;
	default:
		return true;
	}
}

/*
 * How much a copy takes from a file of @size, or -EINVAL. The range is judged whole and
 * once: chunk by chunk an overlap would go unseen, and a file copied to its own end
 * would never stop growing.
 */
static inline s64 copy_length(const struct kpool_op *op, u64 size, bool same_file)
{
	u64 length = op->offset < size ? min_t(u64, op->length, size - op->offset) : 0;

	if (same_file && op->offset < op->offset_out + length &&
	    op->offset_out < op->offset + length)
		return -EINVAL;
	return (s64)length;
}

/* What a digest reads to get at the bytes that it wants, which begin @skip bytes in. */
struct window {
	u64 start;
	size_t size;
	size_t skip;
};

/* A file opened with O_DIRECT can only be read in whole blocks. @most is a multiple of them. */
static inline struct window window_over(u64 offset, u64 length, size_t most, bool direct)
{
	size_t mask = direct ? DIRECT_BLOCK - 1 : 0;
	size_t skip = offset & mask;
	size_t size = (skip + min_t(u64, length, most - skip) + mask) & ~mask;

	return (struct window){ offset - skip, min_t(u64, size, LLONG_MAX - offset + skip), skip };
}

/* The end of a file is seldom aligned, and under O_DIRECT some filesystems refuse a read there. */
static inline ssize_t read_outcome(ssize_t ret, u64 done)
{
	return ret == -EINVAL && done % OP_CHUNK ? 0 : ret;
}

#endif
