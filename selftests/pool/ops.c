// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Operations give the same results on kthreads as their fallbacks do on the program's threads. */
#include <fcntl.h>
#include <kpool-ops.h>
#include <openssl/evp.h>
#include <sys/resource.h>

#include "suite.h"

/* More than one chunk of any operation, and not a whole number of pages. */
#define SIZE ((1 << 20) + 4099)
#define UNTOUCHED 0xa5

FIXTURE_VARIANT(ops)
{
	enum kpool_workers workers;
};

POOL_FIXTURE(ops);

FIXTURE_VARIANT_ADD(ops, process) {
	KPOOL_WORKERS_PROCESS
};
FIXTURE_VARIANT_ADD(ops, kthread) {
	KPOOL_WORKERS_KTHREAD
};

static unsigned char content[SIZE], seen[SIZE];

static struct kpool *pool_of(enum kpool_workers workers)
{
	struct kpool_config config = sized(2, 2, 8);

	config.workers = workers;
	return create(&config);
}

static int file_of(size_t size)
{
	int fd = memfd_create("ops", MFD_CLOEXEC);

	for (size_t i = 0; i < size; i++)
		content[i] = i * 2654435761U >> 16;
	if (fd < 0 || pwrite(fd, content, size, 0) != size)
		die("cannot make a file: %m");
	return fd;
}

static int reopen(int fd, int flags)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	fd = open(path, flags);
	if (fd < 0)
		die("%s: %m", path);
	return fd;
}

/* Prepares a probe by kpool_prep_OP(), and gives the refusal or else the result. */
#define RUN(pool, op, ...)                                  \
	({                                                  \
		struct probe *one = probe();                \
		kpool_prep_##op(&one->task, ##__VA_ARGS__); \
		offer(pool, one) ?: finish(one);            \
	})

static bool digest_is(const unsigned char *digest, const void *data, size_t size,
		      enum kpool_digest algorithm)
{
	const EVP_MD *md = algorithm == KPOOL_SHA256 ? EVP_sha256() : EVP_sha512();
	unsigned char expected[EVP_MAX_MD_SIZE];
	unsigned int length;

	return EVP_Digest(data, size, expected, &length, md, NULL) &&
	       !memcmp(expected, digest, length) && digest[length] == UNTOUCHED;
}

TEST_F(ops, nop_succeeds_and_sleep_takes_its_time)
{
	struct kpool *pool = pool_of(variant->workers);
	int64_t began = now();

	EXPECT_EQ(0, RUN(pool, nop));
	EXPECT_EQ(0, RUN(pool, sleep, 0));
	EXPECT_EQ(0, RUN(pool, sleep, BRIEF));
	EXPECT_GE(now() - began, BRIEF);
	drain(pool);
	EXPECT_EQ(3, stats(pool).completed);
}

TEST_F(ops, a_digest_of_any_range_is_that_of_libcrypto)
{
	static const struct {
		uint64_t offset, length, bytes;
	} ranges[] = {
		{ 0, KPOOL_TO_END, SIZE }, { 0, 0, 0 },		 { 1, 63, 63 },
		{ 4095, 70001, 70001 },	   { SIZE - 5, 100, 5 }, { SIZE - 5, KPOOL_TO_END - 1, 5 },
		{ SIZE, KPOOL_TO_END, 0 }, { 1ULL << 40, 1, 0 },
	};
	struct kpool *pool = pool_of(variant->workers);
	int fd = file_of(SIZE);

	ASSERT_EQ(9, lseek(fd, 9, SEEK_SET));
	for (size_t i = 0; i < 2 * ARRAY_SIZE(ranges); i++) {
		enum kpool_digest algorithm = i % 2 ? KPOOL_SHA512 : KPOOL_SHA256;
		uint64_t offset = ranges[i / 2].offset, bytes = ranges[i / 2].bytes;

		memset(seen, UNTOUCHED, KPOOL_OUTPUT_MAX + 1);
		ASSERT_EQ(0, RUN(pool, digest, fd, offset, ranges[i / 2].length, algorithm, seen));
		ASSERT_TRUE(digest_is(seen, content + (bytes ? offset : 0), bytes, algorithm));
	}
	EXPECT_EQ(9, lseek(fd, 0, SEEK_CUR));
	close(fd);
}

TEST_F(ops, only_the_fallback_digests_a_stream)
{
	bool offloaded = variant->workers == KPOOL_WORKERS_KTHREAD &&
			 engine_under_test() == KPOOL_ENGINE_KERNEL;
	struct kpool *pool = pool_of(variant->workers);
	int ends[2], result;

	ASSERT_EQ(0, pipe(ends));
	ASSERT_EQ(3, write(ends[1], "abc", 3));
	close(ends[1]);
	memset(seen, UNTOUCHED, KPOOL_OUTPUT_MAX);
	result = RUN(pool, digest, ends[0], KPOOL_STREAM, KPOOL_TO_END, KPOOL_SHA256, seen);
	/* To a kthread it is both a bad offset and no regular file. */
	EXPECT_TRUE(offloaded ? result == -EINVAL || result == -EOPNOTSUPP : result == 0);
	EXPECT_EQ(!offloaded, digest_is(seen, "abc", 3, KPOOL_SHA256));
	close(ends[0]);
}

TEST_F(ops, a_copy_moves_its_range_and_stops_at_the_end_of_the_source)
{
	struct kpool *pool = pool_of(variant->workers);
	int out = file_of(0), in = file_of(SIZE);
	uint64_t copied;

	ASSERT_EQ(0, RUN(pool, copy, in, 7, out, 0, KPOOL_TO_END, &copied));
	EXPECT_EQ(SIZE - 7, copied);
	ASSERT_EQ(0, RUN(pool, copy, in, 0, out, SIZE - 7, 7, NULL));
	ASSERT_EQ(0, RUN(pool, copy, in, SIZE, out, 0, 100, &copied));
	EXPECT_EQ(0, copied);

	EXPECT_EQ(0, lseek(in, 0, SEEK_CUR));
	ASSERT_EQ(SIZE, read(out, seen, SIZE));
	EXPECT_EQ(SIZE, lseek(out, 0, SEEK_END));
	EXPECT_EQ(0, memcmp(seen, content + 7, SIZE - 7));
	EXPECT_EQ(0, memcmp(seen + SIZE - 7, content, 7));
	close(in);
	close(out);
}

TEST_F(ops, a_copy_within_a_file_must_not_overlap)
{
	struct kpool *pool = pool_of(variant->workers);
	int fd = file_of(100);
	uint64_t copied;

	EXPECT_EQ(-EINVAL, RUN(pool, copy, fd, 0, fd, 50, 100, &copied));
	EXPECT_EQ(0, RUN(pool, copy, fd, 0, fd, 100, KPOOL_TO_END, &copied));
	EXPECT_EQ(100, copied);
	close(fd);
}

TEST_F(ops, a_copy_that_fails_gives_the_error_and_the_bytes_so_far)
{
	int out = memfd_create("sealed", MFD_ALLOW_SEALING), in = file_of(SIZE);
	uint64_t copied = SIZE;

	ASSERT_EQ(0, ftruncate(out, 1 << 20));
	ASSERT_EQ(0, fcntl(out, F_ADD_SEALS, F_SEAL_GROW));
	EXPECT_EQ(-EPERM, RUN(pool_of(variant->workers), copy, in, 0, out, 0, SIZE, &copied));
	EXPECT_EQ(1 << 20, copied);
	close(in);
	close(out);
}

TEST_F(ops, a_read_fills_its_buffer_and_stops_at_the_end_of_the_file)
{
	struct kpool *pool = pool_of(variant->workers);
	int fd = file_of(SIZE);
	uint64_t count;

	memset(seen, UNTOUCHED, SIZE);
	ASSERT_EQ(0, RUN(pool, read, fd, 7, SIZE - 1, seen + 1, &count));
	EXPECT_EQ(SIZE - 7, count);
	EXPECT_EQ(0, memcmp(seen + 1, content + 7, SIZE - 7));
	EXPECT_EQ(UNTOUCHED, seen[0]);
	EXPECT_EQ(UNTOUCHED, seen[SIZE - 6]);

	ASSERT_EQ(0, RUN(pool, read, fd, 0, 5, seen, NULL));
	EXPECT_EQ(0, memcmp(seen, content, 5));
	ASSERT_EQ(0, RUN(pool, read, fd, SIZE, 5, seen, &count));
	EXPECT_EQ(0, count);
	EXPECT_EQ(-EFAULT, RUN(pool, read, fd, 0, 5, (void *)"constant", &count));
	EXPECT_EQ(0, lseek(fd, 0, SEEK_CUR));
	close(fd);
}

TEST_F(ops, a_write_puts_its_buffer_at_its_offset)
{
	struct kpool *pool = pool_of(variant->workers);
	int fd = file_of(SIZE);
	uint64_t count;

	ASSERT_EQ(0, RUN(pool, write, fd, 9, SIZE - 1, content + 1, &count));
	EXPECT_EQ(SIZE - 1, count);
	ASSERT_EQ(0, RUN(pool, write, fd, 6, 3, "abc", NULL));
	EXPECT_EQ(0, lseek(fd, 0, SEEK_CUR));
	EXPECT_EQ(SIZE + 8, lseek(fd, 0, SEEK_END));
	ASSERT_EQ(SIZE, pread(fd, seen, SIZE, 5));
	EXPECT_EQ(content[5], seen[0]);
	EXPECT_EQ(0, memcmp(seen + 1, "abc", 3));
	EXPECT_EQ(0, memcmp(seen + 4, content + 1, SIZE - 4));
	close(fd);
}

/* Under CALLER_RUNS the fallback runs here, where a SIGXFSZ would end the process. */
TEST_F(ops, writing_stops_at_the_file_size_limit_without_a_signal)
{
	struct kpool *pool = pool_of(variant->workers), *full = make_pool(1, 1, 0);
	int in = file_of(3000), out = file_of(0), results[4];
	struct rlimit before, limit;
	uint64_t counts[4];

	ASSERT_EQ(0, kpool_set_reject(full, KPOOL_REJECT_CALLER_RUNS));
	occupy(full, 1);
	ASSERT_EQ(0, getrlimit(RLIMIT_FSIZE, &before));
	limit = (struct rlimit){ 1000, before.rlim_max };
	/* Lifted before any check: the test's own output may go to a file. */
	ASSERT_EQ(0, setrlimit(RLIMIT_FSIZE, &limit));
	for (int i = 0; i < 4; i += 2) {
		results[i] = RUN(i ? full : pool, write, out, 0, 3000, content, &counts[i]);
		results[i + 1] = RUN(i ? full : pool, copy, in, 0, out, 0, 3000, &counts[i + 1]);
	}
	ASSERT_EQ(0, setrlimit(RLIMIT_FSIZE, &before));

	for (int i = 0; i < 4; i++) {
		EXPECT_EQ(-EFBIG, results[i]);
		EXPECT_EQ(1000, counts[i]);
	}
	EXPECT_EQ(1000, lseek(out, 0, SEEK_END));
	close(in);
	close(out);
}

TEST_F(ops, fsync_takes_a_file_in_any_mode)
{
	struct kpool *pool = pool_of(variant->workers);
	int fd = file_of(100), read_only = reopen(fd, O_RDONLY);

	EXPECT_EQ(0, RUN(pool, fsync, fd, 0));
	EXPECT_EQ(0, RUN(pool, fsync, read_only, KPOOL_FSYNC_DATA));
	close(read_only);
	close(fd);
}

TEST_F(ops, a_closed_descriptor_or_the_wrong_mode_is_refused)
{
	struct kpool *pool = pool_of(variant->workers);
	int fd = file_of(100), path = reopen(fd, O_PATH), append = reopen(fd, O_WRONLY | O_APPEND);
	int read_only = reopen(fd, O_RDONLY), closed[] = { -1, 999, path };

	for (size_t i = 0; i < ARRAY_SIZE(closed); i++) {
		EXPECT_EQ(-EBADF, RUN(pool, digest, closed[i], 0, 1, KPOOL_SHA256, seen));
		EXPECT_EQ(-EBADF, RUN(pool, copy, closed[i], 0, fd, 0, 1, NULL));
		EXPECT_EQ(-EBADF, RUN(pool, copy, fd, 0, closed[i], 0, 1, NULL));
		EXPECT_EQ(-EBADF, RUN(pool, fsync, closed[i], 0));
		EXPECT_EQ(-EBADF, RUN(pool, read, closed[i], 0, 1, seen, NULL));
		EXPECT_EQ(-EBADF, RUN(pool, write, closed[i], 0, 1, seen, NULL));
	}
	EXPECT_EQ(-EBADF, RUN(pool, read, append, 0, 1, seen, NULL));
	EXPECT_EQ(-EBADF, RUN(pool, write, append, 0, 1, seen, NULL));
	EXPECT_EQ(-EBADF, RUN(pool, write, read_only, 0, 1, seen, NULL));
	EXPECT_EQ(-EBADF, RUN(pool, digest, append, 0, 1, KPOOL_SHA256, seen));
	EXPECT_EQ(-EBADF, RUN(pool, copy, append, 0, fd, 50, 1, NULL));
	EXPECT_EQ(-EBADF, RUN(pool, copy, fd, 0, append, 50, 1, NULL));
	EXPECT_EQ(-EBADF, RUN(pool, copy, fd, 0, read_only, 50, 1, NULL));
	EXPECT_EQ(0, stats(pool).accepted);
	close(read_only);
	close(append);
	close(path);
	close(fd);
}

TEST_F(ops, anything_but_a_regular_file_is_refused)
{
	struct kpool *pool = pool_of(variant->workers);
	int fd = file_of(100), special[4];

	special[0] = open("/", O_RDONLY);
	special[1] = open("/dev/zero", O_RDONLY);
	ASSERT_EQ(0, pipe(&special[2]));
	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(-EOPNOTSUPP, RUN(pool, digest, special[i], 0, 1, KPOOL_SHA256, seen));
		EXPECT_EQ(-EOPNOTSUPP, RUN(pool, copy, special[i], 0, fd, 0, 1, NULL));
		EXPECT_EQ(-EOPNOTSUPP, RUN(pool, fsync, special[i], 0));
		EXPECT_EQ(-EOPNOTSUPP, RUN(pool, read, special[i], 0, 1, seen, NULL));
	}
	EXPECT_EQ(-EOPNOTSUPP, RUN(pool, write, special[3], 0, 1, seen, NULL));
	EXPECT_EQ(-EOPNOTSUPP, RUN(pool, copy, fd, 0, special[3], 0, 1, NULL));
	EXPECT_EQ(0, stats(pool).accepted);
	for (int i = 0; i < 4; i++)
		close(special[i]);
	close(fd);
}

TEST_F(ops, a_bad_argument_or_an_unknown_opcode_is_refused)
{
	struct kpool_op unknown = { .opcode = KPOOL_OP_FIRST_CUSTOM + 999 };
	struct kpool *pool = pool_of(variant->workers);
	int fd = file_of(100);

	EXPECT_EQ(-EINVAL, RUN(pool, sleep, -1));
	EXPECT_EQ(-EINVAL, RUN(pool, digest, fd, 0, 1, KPOOL_SHA512 + 1, seen));
	EXPECT_EQ(-EINVAL, RUN(pool, digest, fd, 1ULL << 63, 1, KPOOL_SHA256, seen));
	EXPECT_EQ(-EINVAL, RUN(pool, copy, fd, 0, fd, 1ULL << 63, 1, NULL));
	EXPECT_EQ(-EINVAL, RUN(pool, fsync, fd, KPOOL_FSYNC_DATA << 1));
	EXPECT_EQ(-EINVAL, RUN(pool, read, fd, 1ULL << 63, 1, seen, NULL));
	EXPECT_EQ(-EINVAL, RUN(pool, write, fd, INT64_MAX, 1, seen, NULL));
	EXPECT_EQ(-EBADRQC, RUN(pool, custom, &unknown, NULL));
	EXPECT_EQ(0, stats(pool).accepted);
	close(fd);
}

TEST_F(ops, a_long_sleep_or_digest_can_be_interrupted)
{
	struct kpool *pool = pool_of(variant->workers);
	struct probe *sleep = probe(), *digest = probe();
	int fd = file_of(0);

	ASSERT_EQ(0, ftruncate(fd, 1LL << 40));
	kpool_prep_sleep(&sleep->task, KPOOL_FOREVER);
	kpool_prep_digest(&digest->task, fd, 0, KPOOL_TO_END, KPOOL_SHA512, seen);
	give(pool, sleep);
	give(pool, digest);
	AWAIT_STAT(pool, running, 2);
	EXPECT_EQ(0, kpool_cancel_sync(pool, &digest->task));
	EXPECT_EQ(-EINTR, digest->result);
	EXPECT_EQ(0, kpool_shutdown_now(pool, NULL));
	EXPECT_EQ(-EINTR, finish(sleep));
	close(fd);
}

TEST_HARNESS_MAIN
