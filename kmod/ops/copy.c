// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Copying a range between files. */
#include <linux/fs.h>

#include "ops.h"

static ssize_t copy_chunk(struct kpool_op_call *call, u64 done, size_t size)
{
	return vfs_copy_file_range(call->file, (loff_t)(call->op.offset + done), call->file_out,
				   (loff_t)(call->op.offset_out + done), size, 0);
}

static int copy_run(struct kpool_op_call *call)
{
	struct inode *to = file_inode(call->file_out);
	struct kstat from;
	s64 length;

	/* As fstat() does: an overlay's or a network filesystem's inode may have an old size. */
	length = vfs_getattr(&call->file->f_path, &from, STATX_SIZE, AT_STATX_SYNC_AS_STAT);
	if (!length)
		length = copy_length(&call->op, from.size, file_inode(call->file) == to);
	return move_in_chunks(call, length, copy_chunk);
}

const struct kpool_operation copy_operation = {
	.opcode = KPOOL_OP_COPY,
	.files = KPOOL_READS_FD | KPOOL_WRITES_FD_OUT,
	.run = copy_run,
};
