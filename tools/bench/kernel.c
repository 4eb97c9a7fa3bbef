// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The module beside the kernel's own ways to do the same. Needs kpool.ko and kpool_bench.ko. */
#include <err.h>
#include <fcntl.h>
#include <liburing.h>
#include <linux/if_alg.h>
#include <linux/kpool.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bench.h"

#define CHUNK (64 << 10)
#define PAGE 4096
#define MAX_BATCH 32
#define FILE_SIZE (8 << 20)

static const char choices[] = "empty:         kpool workqueue kthread_worker\n"
			      "nop-1, nop-32: kpool io-wq\n"
			      "read-1, read-32: kpool io-wq\n"
			      "digest:        kpool libcrypto af_alg\n";

static struct io_uring ring;
static int device = -1;

static long sys(long result, const char *what)
{
	return must(result < 0 ? -errno : result, what);
}

static bool is(const char *contestant)
{
	return !strcmp(options.contestant, contestant);
}

static void order(const char *text)
{
	int fd = sys(open("/sys/module/kpool_bench/parameters/order", O_WRONLY), "kpool_bench");

	sys(write(fd, text, strlen(text)), text);
	close(fd);
}

static void empty(void)
{
	char text[64];

	snprintf(text, sizeof(text), "%s %u %zu", options.contestant, options.workers,
		 options.tasks);
	order(text);
	order("run");
	span_begin();
	order("run");
	span_end();
	order("stop");
}

/* Both get the same ring, and as many workers. */
static void open_ring(void)
{
	struct kpool_ioc_bind arg = {
		.size = sizeof(arg),
		.workers = KPOOL_WORKERS_KTHREAD,
		.nice = KPOOL_INHERIT_NICE,
		.settings.fields = KPOOL_FIELD(CORE_SIZE) | KPOOL_FIELD(MAX_SIZE),
	};
	unsigned int limits[] = { options.workers, options.workers };

	must(io_uring_queue_init(MAX_BATCH, &ring,
				 IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN),
	     "io_uring_queue_init");
	must(io_uring_register_iowq_max_workers(&ring, limits), "io-wq's limits");
	if (is("io-wq"))
		return;
	if (!is("kpool"))
		errx(2, "no contestant '%s'\n%s", options.contestant, choices);

	arg.settings.value[KPOOL_KEY_CORE_SIZE] = options.workers;
	arg.settings.value[KPOOL_KEY_MAX_SIZE] = options.workers;
	device = sys(open("/dev/kpool", O_RDWR), "/dev/kpool");
	sys(ioctl(device, KPOOL_IOC_CREATE, &arg), "KPOOL_IOC_CREATE");
}

/* @arg has to last until the submit. */
static void prepare(const struct kpool_ioc_submit *arg)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);
	const struct kpool_op *op = &arg->op;

	if (device >= 0) {
		io_uring_prep_rw(IORING_OP_URING_CMD, sqe, device, NULL, 0, 0);
		sqe->cmd_op = KPOOL_IOC_SUBMIT;
		sqe->addr3 = (uintptr_t)arg;
		return;
	}
	io_uring_prep_nop(sqe);
	if (op->opcode == KPOOL_OP_READ) {
		io_uring_prep_read(sqe, op->fd, NULL, op->length, op->offset);
		sqe->addr = op->buffer;
	}
	sqe->flags = IOSQE_ASYNC;
}

static void round_trip(const struct kpool_ioc_submit *args, unsigned int count)
{
	struct io_uring_cqe *cqe;

	for (unsigned int i = 0; i < count; i++)
		prepare(&args[i]);
	must(io_uring_submit_and_wait(&ring, count), "io_uring_submit_and_wait");
	while (count--) {
		must(io_uring_wait_cqe(&ring, &cqe), "io_uring_wait_cqe");
		must(cqe->res, "a completion");
		io_uring_cqe_seen(&ring, cqe);
	}
}

static void time_batches(const struct kpool_ioc_submit *args, unsigned int batch)
{
	options.tasks += -options.tasks % batch;
	open_ring();
	for (int i = 0; i < 64; i++)
		round_trip(args, batch);
	span_begin();
	for (size_t done = 0; done < options.tasks; done += batch)
		round_trip(args, batch);
	span_end();
}

static void nops(unsigned int batch)
{
	struct kpool_ioc_submit args[MAX_BATCH];

	for (unsigned int i = 0; i < batch; i++)
		args[i] = (struct kpool_ioc_submit){ sizeof(args[i]), .op.opcode = KPOOL_OP_NOP };
	time_batches(args, batch);
}

/* Each read of a batch has a cached page and a buffer of its own. */
static void reads(unsigned int batch)
{
	unsigned char *data = touched_memory(batch, PAGE), *seen = touched_memory(batch, PAGE);
	int fd = sys(memfd_create("bench", 0), "memfd_create");
	struct kpool_ioc_submit args[MAX_BATCH];
	size_t size = (size_t)batch * PAGE;

	for (size_t i = 0; i < size; i++)
		data[i] = 1 + i % 251;
	sys(write(fd, data, size), "write");
	for (size_t i = 0; i < batch; i++) {
		args[i] = (struct kpool_ioc_submit){
			sizeof(args[i]),
			.op = { KPOOL_OP_READ, .fd = fd, .offset = i * PAGE, .length = PAGE },
		};
		args[i].op.buffer = (uintptr_t)(seen + i * PAGE);
	}
	time_batches(args, batch);
	if (memcmp(data, seen, size) != 0)
		errx(1, "the bytes that were read are wrong");
}

static void digest_by_kpool(int fd, unsigned char *digest)
{
	struct kpool_ioc_submit arg = {
		sizeof(arg),
		.op = { KPOOL_OP_DIGEST, KPOOL_SHA256, fd, .length = KPOOL_TO_END },
	};

	arg.op.output = (uintptr_t)digest;
	round_trip(&arg, 1);
}

static void digest_by_libcrypto(int fd, unsigned char *digest)
{
	static unsigned char chunk[CHUNK];
	EVP_MD_CTX *hash = EVP_MD_CTX_new();

	EVP_DigestInit(hash, EVP_sha256());
	for (off_t done = 0; done < FILE_SIZE; done += CHUNK)
		EVP_DigestUpdate(hash, chunk, sys(pread(fd, chunk, CHUNK, done), "pread"));
	EVP_DigestFinal(hash, digest, NULL);
	EVP_MD_CTX_free(hash);
}

static void digest_by_af_alg(int fd, unsigned char *digest)
{
	struct sockaddr_alg address = { AF_ALG, "hash", .salg_name = "sha256" };
	int algorithm = sys(socket(AF_ALG, SOCK_SEQPACKET, 0), "AF_ALG");
	int hash, ends[2];

	sys(bind(algorithm, (struct sockaddr *)&address, sizeof(address)), "AF_ALG's sha256");
	hash = sys(accept(algorithm, NULL, NULL), "accept");
	sys(pipe(ends), "pipe");
	for (off_t done = 0; done < FILE_SIZE;) {
		long left = sys(splice(fd, &done, ends[1], NULL, CHUNK, 0), "splice");

		while (left)
			left -= sys(splice(ends[0], NULL, hash, NULL, left, SPLICE_F_MORE),
				    "splice");
	}
	sys(read(hash, digest, 32), "read");
}

static void digest(void)
{
	void (*hash)(int fd, unsigned char *digest) = digest_by_kpool;
	int fd = sys(memfd_create("bench", 0), "memfd_create");
	unsigned char *data = touched_memory(1, FILE_SIZE), right[32], seen[32];

	for (size_t i = 0; i < FILE_SIZE; i += 509)
		data[i] = i;
	sys(write(fd, data, FILE_SIZE), "write");
	EVP_Digest(data, FILE_SIZE, right, NULL, EVP_sha256(), NULL);
	if (is("libcrypto"))
		hash = digest_by_libcrypto;
	else if (is("af_alg"))
		hash = digest_by_af_alg;
	else
		open_ring();

	hash(fd, seen);
	span_begin();
	hash(fd, seen);
	report("mb_per_s", 1e3 * FILE_SIZE / (double)span_end());
	if (memcmp(right, seen, sizeof(right)) != 0)
		errx(1, "the digest is wrong");
	options.tasks = 1;
}

int main(int argc, char **argv)
{
	parse_options(argc, argv, choices);
	options.tasks = options.tasks ?: 10000;
	if (!strcmp(options.workload, "empty"))
		empty();
	else if (!strcmp(options.workload, "nop-1"))
		nops(1);
	else if (!strcmp(options.workload, "nop-32"))
		nops(MAX_BATCH);
	else if (!strcmp(options.workload, "read-1"))
		reads(1);
	else if (!strcmp(options.workload, "read-32"))
		reads(MAX_BATCH);
	else if (!strcmp(options.workload, "digest"))
		digest();
	else
		errx(2, "no workload '%s'\n%s", options.workload, choices);
	report_end(options.tasks);
	return 0;
}
