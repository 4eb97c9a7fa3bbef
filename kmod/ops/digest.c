// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Hashing a range of a file. */
#include <crypto/hash.h>
#include <linux/fs.h>
#include <linux/nospec.h>

#include "ops.h"

static const char *const algorithm_names[] = {
	[KPOOL_SHA256] = "sha256",
	[KPOOL_SHA512] = "sha512",
};

/* Made on first use, by when the accelerated drivers have had time to load. */
static struct crypto_shash *algorithms[ARRAY_SIZE(algorithm_names)];

/* May wait for modprobe, which is why a submit does not call it. */
static struct crypto_shash *load_algorithm(u32 which)
{
	struct crypto_shash *algorithm, *earlier;

	which = array_index_nospec(which, ARRAY_SIZE(algorithms));
	/* Pairs with the cmpxchg() below. */
	algorithm = smp_load_acquire(&algorithms[which]);
	if (algorithm)
		return algorithm;

	algorithm = crypto_alloc_shash(algorithm_names[which], 0, 0);
	if (IS_ERR(algorithm))
		return algorithm == ERR_PTR(-ENOENT) ? ERR_PTR(-ENOPKG) : algorithm;
	/* Pairs with the load above. After a failure, the address dependency orders the reads. */
	earlier = cmpxchg(&algorithms[which], NULL, algorithm);
	if (earlier)
		crypto_free_shash(algorithm);
	return earlier ?: algorithm;
}

struct hasher {
	struct page_reader reader;
	struct shash_desc *hash;
	u64 offset, left; /* the range that has yet to be hashed */
	size_t skip; /* bytes that the reader will see before it */
};

static ssize_t hash_page(struct page_reader *reader, void *data, size_t size)
{
	struct hasher *hasher = container_of(reader, struct hasher, reader);
	size_t skip = min(hasher->skip, size);
	size_t wanted = min_t(u64, hasher->left, size - skip);
	int err = crypto_shash_update(hasher->hash, data + skip, wanted);

	if (err)
		return err;
	hasher->skip -= skip;
	hasher->offset += wanted;
	hasher->left -= wanted;
	return (ssize_t)size;
}

static int hash_range(struct kpool_op_call *call, struct shash_desc *hash)
{
	struct hasher hasher = { { hash_page }, hash, call->op.offset, call->op.length };
	bool direct = call->file->f_flags & O_DIRECT;
	ssize_t ret = 0;

	while (hasher.left && !ret) {
		struct window window = window_over(hasher.offset, hasher.left, OP_CHUNK, direct);

		hasher.skip = window.skip;
		ret = memory_accept_charges(job_of(call));
		if (!ret)
			ret = lend_pages(call->file, (loff_t)window.start, window.size,
					 &hasher.reader);
		if (ret <= (ssize_t)window.skip)
			break;
		ret = hasher.left ? kpool_op_yield(call) : 0;
	}
	return (int)min_t(ssize_t, ret, 0);
}

static int digest_run(struct kpool_op_call *call)
{
	struct crypto_shash *algorithm = load_algorithm(call->op.arg);
	SHASH_DESC_ON_STACK(hash, algorithm);
	int err;

	if (IS_ERR(algorithm))
		return (int)PTR_ERR(algorithm);

	hash->tfm = algorithm;
	err = crypto_shash_init(hash) ?: hash_range(call, hash);
	if (!err)
		err = crypto_shash_final(hash, call->output);
	if (!err)
		call->output_size = crypto_shash_digestsize(algorithm);
	return err;
}

const struct kpool_operation digest_operation = {
	.opcode = KPOOL_OP_DIGEST,
	.files = KPOOL_READS_FD,
	.run = digest_run,
};

void digest_exit(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(algorithms); i++)
		crypto_free_shash(algorithms[i]);
}
