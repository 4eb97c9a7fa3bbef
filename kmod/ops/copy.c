// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Copying a range between files. */
#include <linux/fs.h>
#include <linux/sizes.h>

#include "ops.h"

/* One call holds off interrupts and, on some kernels, a filesystem freeze. */
#define CHUNK SZ_4M

static ssize_t copy_chunk(struct kpool_op_call *call, u64 copied)
{
	u64 to = call->op.offset_out + copied;
	u64 length = min_t(u64, call->op.length - copied, CHUNK);

	if (to >= call->size_limit)
		return -EFBIG;
	return vfs_copy_file_range(call->file, (loff_t)(call->op.offset + copied), call->file_out,
				   (loff_t)to, min(length, call->size_limit - to), 0);
}

static int copy_run(struct kpool_op_call *call)
{
	struct inode *from = file_inode(call->file);
	s64 ret = copy_length(&call->op, i_size_read(from), from == file_inode(call->file_out));
	u64 copied = 0;

	call->op.length = max_t(s64, ret, 0);
	while (ret >= 0 && copied < call->op.length) {
		ret = kpool_op_yield(call) ?: copy_chunk(call, copied);
		if (ret <= 0)
			break;
		copied += ret;
	}
	memcpy(call->output, &copied, sizeof(copied));
	call->output_size = sizeof(copied);
	return ret < 0 ? (int)ret : 0;
}

const struct kpool_operation copy_operation = {
	.opcode = KPOOL_OP_COPY,
	.files = KPOOL_READS_FD | KPOOL_WRITES_FD_OUT,
	.run = copy_run,
};
