/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Which numbers the built-in operations take: one rule for kthreads and for the fallbacks. */
#ifndef KPOOL_CORE_OPERANDS_H
#define KPOOL_CORE_OPERANDS_H

#include "port.h"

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

#endif
