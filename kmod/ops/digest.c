// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Hashing a file's pages where they lie: splice lends them, so nothing is copied. */
#include <crypto/hash.h>
#include <linux/fs.h>
#include <linux/fsnotify.h>
#include <linux/highmem.h>
#include <linux/nospec.h>
#include <linux/pipe_fs_i.h>
#include <linux/sizes.h>
#include <linux/splice.h>

#include "ops.h"

#define CHUNK SZ_1M

static const char *const algorithm_names[] = {
	[KPOOL_SHA256] = "sha256",
	[KPOOL_SHA512] = "sha512",
};

/* Made on first use, by when the accelerated drivers have had time to load. */
static struct crypto_shash *algorithms[ARRAY_SIZE(algorithm_names)];

static int load_algorithm(const struct kpool_op *op)
{
	struct crypto_shash *algorithm;
	u32 which = array_index_nospec(op->arg, ARRAY_SIZE(algorithms));

	/* Pairs with the cmpxchg() below. */
	if (smp_load_acquire(&algorithms[which]))
		return 0;

	algorithm = crypto_alloc_shash(algorithm_names[which], 0, 0);
	if (IS_ERR(algorithm))
		return (int)PTR_ERR(algorithm);
	if (cmpxchg(&algorithms[which], NULL, algorithm))
		crypto_free_shash(algorithm);
	return 0;
}

/* A page at a time: that is what can be mapped, and SIMD code holds off preemption. */
static int hash_buffer(struct pipe_inode_info *pipe, struct pipe_buffer *buffer,
		       struct splice_desc *splice)
{
	unsigned int offset = offset_in_page(buffer->offset);
	unsigned int length = min_t(size_t, splice->len, PAGE_SIZE - offset);
	u8 *data = kmap_local_page(buffer->page + (buffer->offset >> PAGE_SHIFT));
	int err = crypto_shash_update(splice->u.data, data + offset, length);

	kunmap_local(data);
	return err ?: (int)length;
}

static int hash_pipe(struct pipe_inode_info *pipe, struct splice_desc *outer)
{
	struct splice_desc inner = { .total_len = outer->total_len, .u.data = outer->u.data };

	return (int)__splice_from_pipe(pipe, &inner, hash_buffer);
}

/* Returns the bytes hashed, which is 0 at the end of the file. */
static ssize_t hash_chunk(struct shash_desc *hash, struct file *file, loff_t pos, size_t length)
{
	struct splice_desc splice = { .len = length,
				      .total_len = length,
				      .pos = pos,
				      .u.data = hash };
	ssize_t ret;

	/* Not every kernel's splice asks the security modules and fanotify itself. */
	ret = rw_verify_area(READ, file, &pos, length);
	if (!ret)
		ret = splice_direct_to_actor(file, &splice, hash_pipe);
	if (ret > 0)
		fsnotify_access(file);
	return ret;
}

static int digest_run(struct kpool_op_call *call)
{
	struct crypto_shash *algorithm = algorithms[call->op.arg];
	u64 left = min_t(u64, call->op.length, LLONG_MAX - call->op.offset);
	loff_t pos = (loff_t)call->op.offset;
	SHASH_DESC_ON_STACK(hash, algorithm);
	ssize_t ret;

	hash->tfm = algorithm;
	ret = crypto_shash_init(hash);
	while (left && ret >= 0) {
		ret = kpool_op_yield(call) ?:
			      hash_chunk(hash, call->file, pos, min_t(u64, left, CHUNK));
		if (ret <= 0)
			break;
		pos += ret;
		left -= ret;
	}
	if (ret >= 0)
		ret = crypto_shash_final(hash, call->output);
	if (!ret)
		call->output_size = crypto_shash_digestsize(algorithm);
	return (int)ret;
}

const struct kpool_operation digest_operation = {
	.opcode = KPOOL_OP_DIGEST,
	.files = KPOOL_READS_FD,
	.check = load_algorithm,
	.run = digest_run,
};

void digest_exit(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(algorithms); i++)
		crypto_free_shash(algorithms[i]);
}
