// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Reading into the program's buffer, and writing from it. memory.c says why the filesystem
 * cannot be given that buffer. A read copies straight from the page cache. A write, and a
 * read under O_DIRECT, pass through pages of our own.
 */
#include <linux/blkdev.h>
#include <linux/bvec.h>
#include <linux/fs.h>
#include <linux/fsnotify.h>
#include <linux/uio.h>

#include "ops.h"

struct bounce {
	unsigned int nr_pages;
	struct bio_vec pages[];
};

static void bounce_free(struct bounce *bounce)
{
	while (bounce->nr_pages)
		__free_page(bounce->pages[--bounce->nr_pages].bv_page);
	kfree(bounce);
}

/* A buffer that the disk could not use has to fail here as it does in pread() and pwrite(). */
static unsigned int misalignment(struct kpool_op_call *call, u64 done)
{
	struct block_device *disk = d_real_inode(call->file->f_path.dentry)->i_sb->s_bdev;

	if (!disk || !(call->file->f_flags & O_DIRECT))
		return 0;
	return offset_in_page((call->op.buffer + done) & bdev_dma_alignment(disk));
}

static struct bounce *bounce_alloc(unsigned int offset, size_t size)
{
	size_t nr_pages = DIV_ROUND_UP(offset + size, PAGE_SIZE);
	struct bounce *bounce = kzalloc(struct_size(bounce, pages, nr_pages), GFP_KERNEL_ACCOUNT);

	if (!bounce)
		return NULL;

	for (; size; offset = 0) {
		struct bio_vec *page = &bounce->pages[bounce->nr_pages];

		page->bv_page = alloc_page(GFP_KERNEL_ACCOUNT);
		if (!page->bv_page) {
			bounce_free(bounce);
			return NULL;
		}
		page->bv_offset = offset;
		page->bv_len = min_t(size_t, size, PAGE_SIZE - offset);
		size -= page->bv_len;
		bounce->nr_pages++;
	}
	return bounce;
}

/* Between @bounce and the buffer, @done bytes in. Returns as memory_copy(). */
static ssize_t bounce_copy(struct bounce *bounce, struct kpool_op_call *call,
			   enum direction direction, u64 done, size_t size)
{
	struct bio_vec *page = bounce->pages;
	size_t copied = 0;
	ssize_t ret;

	do {
		ret = memory_copy(job_of(call), direction, call->op.buffer + done + copied,
				  page_address(page->bv_page) + page->bv_offset,
				  min_t(size_t, size - copied, page->bv_len));
		copied += max_t(ssize_t, ret, 0);
	} while (copied < size && ret == page++->bv_len);
	memory_leave();
	return copied ? (ssize_t)copied : ret;
}

static ssize_t read_direct(struct kpool_op_call *call, u64 done, size_t size)
{
	struct bounce *bounce = bounce_alloc(misalignment(call, done), size);
	loff_t pos = (loff_t)(call->op.offset + done);
	struct iov_iter iter;
	ssize_t ret;

	if (!bounce)
		return -ENOMEM;

	iov_iter_bvec(&iter, READ, bounce->pages, bounce->nr_pages, size);
	ret = read_outcome(vfs_iter_read(call->file, &iter, &pos, 0), done);
	if (ret > 0)
		ret = bounce_copy(bounce, call, TO_PROGRAM, done, ret);
	bounce_free(bounce);
	return ret;
}

struct filler {
	struct page_reader reader;
	struct job *job;
	u64 address;
};

static ssize_t fill_from_page(struct page_reader *reader, void *data, size_t size)
{
	struct filler *filler = container_of(reader, struct filler, reader);
	ssize_t ret = memory_copy(filler->job, TO_PROGRAM, filler->address, data, size);

	filler->address += max_t(ssize_t, ret, 0);
	return ret;
}

static ssize_t read_chunk(struct kpool_op_call *call, u64 done, size_t size)
{
	struct filler filler = { { fill_from_page }, job_of(call), call->op.buffer + done };

	if (call->file->f_flags & O_DIRECT)
		return read_direct(call, done, size);
	return lend_pages(call->file, (loff_t)(call->op.offset + done), size, &filler.reader);
}

static int read_run(struct kpool_op_call *call)
{
	return move_in_chunks(call, (s64)call->op.length, read_chunk);
}

const struct kpool_operation read_operation = {
	.opcode = KPOOL_OP_READ,
	.files = KPOOL_READS_FD,
	.run = read_run,
};

/* Not vfs_iter_write(), which only in some kernels keeps the filesystem from being frozen. */
static ssize_t write_pages(struct file *file, loff_t pos, struct bounce *bounce, size_t size)
{
	ssize_t ret = file->f_op->write_iter ? rw_verify_area(WRITE, file, &pos, size) : -EINVAL;
	struct iov_iter iter;
	struct kiocb kiocb;

	if (ret)
		return ret;

	iov_iter_bvec(&iter, WRITE, bounce->pages, bounce->nr_pages, size);
	init_sync_kiocb(&kiocb, file);
	kiocb.ki_pos = pos;
	file_start_write(file);
	ret = write_verified(file, &kiocb, &iter);
	if (ret > 0)
		fsnotify_modify(file);
	file_end_write(file);
	return ret;
}

static ssize_t write_chunk(struct kpool_op_call *call, u64 done, size_t size)
{
	struct bounce *bounce;
	ssize_t ret;

	/* As in pwrite(), this comes before a bad buffer is noticed. */
	if (call->op.offset + done >= call->size_limit)
		return -EFBIG;
	bounce = bounce_alloc(misalignment(call, done), size);
	if (!bounce)
		return -ENOMEM;

	ret = bounce_copy(bounce, call, FROM_PROGRAM, done, size);
	if (ret > 0)
		ret = memory_accept_charges(job_of(call)) ?: ret;
	if (ret > 0)
		ret = write_pages(call->file, (loff_t)(call->op.offset + done), bounce, ret);
	bounce_free(bounce);
	return ret;
}

static int write_run(struct kpool_op_call *call)
{
	return move_in_chunks(call, (s64)call->op.length, write_chunk);
}

const struct kpool_operation write_operation = {
	.opcode = KPOOL_OP_WRITE,
	.files = KPOOL_WRITES_FD,
	.run = write_run,
};
