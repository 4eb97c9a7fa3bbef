// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The fallback of KPOOL_OP_DIGEST. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include "ops.h"

/* Stays in the CPU's cache between the read and the hash, and below malloc's mmap threshold. */
#define CHUNK_SIZE DIRECT_BLOCK
/* How long a silent stream can hide an interrupt from a pool that has no interrupt signal. */
#define STREAM_POLL_MS 50

/* Looking an algorithm up costs more than hashing a small file, so it is done once. */
static pthread_once_t fetched = PTHREAD_ONCE_INIT;
static EVP_MD *algorithms[KPOOL_SHA512 + 1];

static void fetch_algorithms(void)
{
	int state;

	/* libcrypto reads its configuration under locks that a cancelled thread would keep. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	/* main() may return while workers hash; libcrypto must not be torn down under them. */
	OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
	algorithms[KPOOL_SHA256] = EVP_MD_fetch(NULL, "SHA2-256", NULL);
	algorithms[KPOOL_SHA512] = EVP_MD_fetch(NULL, "SHA2-512", NULL);
	pthread_setcancelstate(state, &state);
}

static int digest_check(const struct kpool_op *op)
{
	struct kpool_op numbers = *op;
	bool is_stream = op->offset == KPOOL_STREAM;

	numbers.offset = is_stream ? 0 : op->offset;
	if (!operands_are_valid(&numbers))
		return -EINVAL;
	return (is_stream ? check_descriptor : check_regular_file)(op->fd, ACCESS_READ);
}

/* Returns a count, 0 at the end, -EINTR to be called again, or another error. */
static ssize_t read_stream(int fd, void *buffer, size_t size)
{
	struct pollfd input = { .fd = fd, .events = POLLIN };
	ssize_t n = poll(&input, 1, STREAM_POLL_MS);

	if (!n)
		return -EINTR;
	if (n > 0)
		n = read(fd, buffer, size);
	if (n < 0)
		return errno == EAGAIN ? -EINTR : -errno;
	return n;
}

/* A short read is not the end: procfs and pipes give what they have. */
static int absorb(const struct kpool_op *op, EVP_MD_CTX *context, char *buffer)
{
	bool is_stream = op->offset == KPOOL_STREAM;
	bool direct = !is_stream && (fcntl(op->fd, F_GETFL) & O_DIRECT);
	uint64_t done = 0;

	while (done < op->length) {
		struct window window = window_over(is_stream ? 0 : op->offset + done,
						   op->length - done, CHUNK_SIZE, direct);
		ssize_t n;

		if (kpool_interrupted())
			return -EINTR;
		if (is_stream)
			n = read_stream(op->fd, buffer, window.size);
		else
			n = or_errno(pread(op->fd, buffer, window.size, window.start));
		if (n == -EINTR)
			continue;
		if (n <= (ssize_t)window.skip)
			return n < 0 ? n : 0;

		n = min_t(u64, n - window.skip, op->length - done);
		if (!EVP_DigestUpdate(context, buffer + window.skip, n))
			return -EIO;
		done += n;
	}
	return 0;
}

struct scratch {
	EVP_MD_CTX *context;
	void *buffer; /* not on the stack, whose size the pool's creator chooses */
};

static void free_scratch(void *arg)
{
	struct scratch *scratch = arg;

	EVP_MD_CTX_free(scratch->context);
	free(scratch->buffer);
}

static int compute(const struct kpool_op *op, const struct scratch *scratch)
{
	int err;

	if (!scratch->context || !scratch->buffer ||
	    !EVP_DigestInit_ex2(scratch->context, algorithms[op->arg], NULL))
		return -ENOMEM;
	err = absorb(op, scratch->context, scratch->buffer);
	if (err || !op->output)
		return err;
	return EVP_DigestFinal_ex(scratch->context, output_of(op), NULL) ? 0 : -EIO;
}

static int digest_fallback(struct kpool_task *task)
{
	const struct kpool_op *op = &task->priv.op;
	struct scratch scratch;
	int err;

	pthread_once(&fetched, fetch_algorithms);
	if (op->arg > KPOOL_SHA512)
		return -EINVAL;
	if (!algorithms[op->arg])
		return -ENOPKG;

	scratch.context = EVP_MD_CTX_new();
	scratch.buffer = aligned_alloc(getpagesize(), CHUNK_SIZE);
	pthread_cleanup_push(free_scratch, &scratch);
	err = compute(op, &scratch);
	pthread_cleanup_pop(true);
	return err;
}

void kpool_prep_digest(struct kpool_task *task, int fd, uint64_t offset, uint64_t length,
		       enum kpool_digest algorithm, void *digest)
{
	struct kpool_op op = {
		.opcode = KPOOL_OP_DIGEST,
		.arg = algorithm,
		.fd = fd,
		.offset = offset,
		.length = length,
		.output = (uintptr_t)digest,
	};

	prep(task, &op, digest_check, digest_fallback);
}
