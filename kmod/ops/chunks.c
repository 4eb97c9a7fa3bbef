// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Going through a file piece by piece. */
#include <linux/fs.h>
#include <linux/fsnotify.h>
#include <linux/highmem.h>
#include <linux/pipe_fs_i.h>
#include <linux/splice.h>

#include "ops.h"

/* Stops early when @move returns 0. The output is the bytes moved. @length may be an error. */
int move_in_chunks(struct kpool_op_call *call, s64 length, chunk_fn *move)
{
	s64 ret = length;
	u64 done = 0;

	while (ret > 0 && done < length) {
		ret = done ? kpool_op_yield(call) : 0;
		if (!ret)
			ret = memory_accept_charges(job_of(call));
		if (!ret)
			ret = move(call, done, min_t(u64, length - done, OP_CHUNK));
		done += max_t(s64, ret, 0);
	}
	memcpy(call->output, &done, sizeof(done));
	call->output_size = sizeof(done);
	return (int)min_t(s64, ret, 0);
}

/* A page at a time: that is what can be mapped, and SIMD code holds off preemption. */
static int lend_page(struct pipe_inode_info *pipe, struct pipe_buffer *buffer,
		     struct splice_desc *splice)
{
	struct page_reader *reader = splice->u.data;
	unsigned int offset = offset_in_page(buffer->offset);
	u8 *data = kmap_local_page(buffer->page + (buffer->offset >> PAGE_SHIFT));
	ssize_t ret;

	ret = reader->take(reader, data + offset, min_t(size_t, splice->len, PAGE_SIZE - offset));
	kunmap_local(data);
	return (int)ret;
}

static int lend_pipe(struct pipe_inode_info *pipe, struct splice_desc *outer)
{
	struct splice_desc inner = { .total_len = outer->total_len, .u.data = outer->u.data };

	return (int)__splice_from_pipe(pipe, &inner, lend_page);
}

/*
 * Shows @reader the file's pages where they lie, with no copy and no lock held. Returns the
 * bytes that it took, which is 0 at the end of the file.
 */
ssize_t lend_pages(struct file *file, loff_t pos, size_t size, struct page_reader *reader)
{
	struct splice_desc splice = { .len = size,
				      .total_len = size,
				      .pos = pos,
				      .u.data = reader };
	ssize_t ret;

	/* Not every kernel's splice asks the security modules and fanotify itself. */
	ret = rw_verify_area(READ, file, &pos, size);
	if (!ret)
		ret = splice_direct_to_actor(file, &splice, lend_pipe);
	if (ret > 0)
		fsnotify_access(file);
	return ret;
}
