// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Going through a file piece by piece, so that an interrupt is seen. */
#include "ops.h"

/* Stops early when @move returns 0. The output is the bytes moved. @length may be an error. */
int move_in_chunks(const struct kpool_op *op, int64_t length, chunk_fn *move)
{
	uint64_t done = 0, *count = output_of(op);
	int64_t ret = length;

	while (ret > 0 && done < (uint64_t)length) {
		size_t size = min_t(u64, length - done, OP_CHUNK);

		ret = -EINTR;
		while (ret == -EINTR && !kpool_interrupted())
			ret = move(op, done, size);
		done += ret > 0 ? ret : 0;
	}
	if (count)
		*count = done;
	return ret < 0 ? ret : 0;
}
