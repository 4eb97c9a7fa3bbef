// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Random operations, each run on a kthread and by its fallback, must give the same result and
 * leave the same bytes in memory and in files. $KPOOL_SEED and $KPOOL_SCENARIOS make other runs.
 */
#include <fcntl.h>
#include <kpool-ops.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "mounts.h"
#include "suite.h"

#define PAGE 4096
#define SMALL (24 * PAGE)
#define LARGE ((1 << 20) + SMALL) /* more than one chunk */
#define ONE_OF(...) \
	((const uint64_t[]){ __VA_ARGS__ })[below(ARRAY_SIZE(((const uint64_t[]){ __VA_ARGS__ })))]

static const char *const filesystems[] = { "ext4", "tmpfs" };
static char noise[2 * LARGE];

struct scenario {
	struct kpool_op op; /* its buffer is an offset into the side's memory */
	size_t scale; /* SMALL or LARGE */
	int filesystem[2], flags[2];
	size_t size[2];
	bool same_file, periodic;
	rlim_t size_limit;
};

/* One of the two ways to run an operation, with all that the operation can change. */
struct side {
	struct kpool *pool;
	struct kpool_task task;
	atomic_int ended;
	int result;
	int files[2]; /* for the test's own use */
	char *memory; /* LARGE bytes, and then none */
	uint64_t output[KPOOL_OUTPUT_MAX / 8];
};

static uint64_t below(uint64_t limit)
{
	return random() % limit;
}

/* Mostly aligned, so that O_DIRECT often gets through. */
static uint64_t position(size_t scale)
{
	return ONE_OF(0, below(scale) & -PAGE, below(scale) & -PAGE, below(scale) & -512,
		      below(scale));
}

static struct scenario invent(void)
{
	struct scenario s = { .scale = below(16) ? SMALL : LARGE };
	struct kpool_op *op = &s.op;

	op->opcode = below(8) ?
			     ONE_OF(KPOOL_OP_READ, KPOOL_OP_WRITE, KPOOL_OP_COPY, KPOOL_OP_DIGEST) :
			     ONE_OF(KPOOL_OP_NOP, KPOOL_OP_SLEEP, KPOOL_OP_FSYNC);
	op->arg = below(16) ? below(2) : 2;
	op->offset = below(16) ? position(SMALL) : ONE_OF(INT64_MAX, 1ULL << 63, 1ULL << 32);
	op->offset_out = position(SMALL);
	op->length = ONE_OF(position(s.scale), s.scale - PAGE);
	if (op->opcode == KPOOL_OP_COPY || op->opcode == KPOOL_OP_DIGEST)
		op->length = ONE_OF(op->length, KPOOL_TO_END);
	else
		op->buffer = below(6) ? position(2 * PAGE) : LARGE - position(SMALL);
	/* The files are compared whole. */
	if (op->opcode == KPOOL_OP_WRITE && op->offset == 1ULL << 32)
		op->offset = 0;

	for (int i = 0; i < 2; i++) {
		s.filesystem[i] = i && below(8) ? s.filesystem[0] : below(2);
		s.flags[i] = below(12) ? O_RDWR : ONE_OF(O_RDONLY, O_WRONLY, O_RDWR | O_APPEND);
		s.flags[i] |= !s.filesystem[i] && below(2) ? O_DIRECT : 0;
		s.size[i] = ONE_OF(position(s.scale), s.scale - 1);
	}
	/* How much of a direct transfer precedes a bad address is up to the block layer. */
	if ((s.flags[0] & O_DIRECT) && op->opcode >= KPOOL_OP_READ &&
	    op->buffer + op->length > LARGE)
		op->buffer = 0;
	/* An old pwrite() stops up to a page before a bad address. */
	if (op->opcode == KPOOL_OP_WRITE && op->buffer + op->length > LARGE &&
	    !kernel_is_at_least(5, 16))
		op->buffer = 0;
	s.periodic = !below(6);
	/* A periodic copy within a file would feed on itself. */
	s.same_file = !s.periodic && !below(6);
	s.size_limit = s.periodic || below(6) ? RLIM_INFINITY : position(s.scale);
	return s;
}

static void note_end(struct kpool_task *task, int result)
{
	struct side *side = (void *)((char *)task - offsetof(struct side, task));

	side->result = result;
	bump(&side->ended);
}

static void prep(struct side *side, const struct kpool_op *op, int fd, int fd_out)
{
	struct kpool_task *task = &side->task;
	char *buffer = side->memory + op->buffer;

	*task = (struct kpool_task){ .done = note_end };
	if (op->opcode == KPOOL_OP_READ)
		kpool_prep_read(task, fd, op->offset, op->length, buffer, side->output);
	else if (op->opcode == KPOOL_OP_WRITE)
		kpool_prep_write(task, fd, op->offset, op->length, buffer, side->output);
	else if (op->opcode == KPOOL_OP_COPY)
		kpool_prep_copy(task, fd, op->offset, fd_out, op->offset_out, op->length,
				side->output);
	else if (op->opcode == KPOOL_OP_DIGEST)
		kpool_prep_digest(task, fd, op->offset, op->length, op->arg, side->output);
	else if (op->opcode == KPOOL_OP_FSYNC)
		kpool_prep_fsync(task, fd, op->arg);
	else if (op->opcode == KPOOL_OP_SLEEP)
		kpool_prep_sleep(task, (int64_t)op->length - PAGE);
	else
		kpool_prep_nop(task);
}

static void await_runs(struct side *side, int runs)
{
	struct kpool_stats before, seen;

	kpool_get_stats(side->pool, &before);
	AWAIT(side->ended ||
	      (!kpool_get_stats(side->pool, &seen) && seen.completed >= before.completed + runs));
}

/* Its last runs see a file that has grown. Returns the refusal, if any. */
static int repeat(struct side *side, const struct scenario *s)
{
	int err = kpool_schedule_periodic(side->pool, &side->task, 0, MS, KPOOL_FIXED_DELAY);

	if (err)
		return err;
	await_runs(side, 1);
	MUST(ftruncate(side->files[0], s->scale + 2 * SMALL));
	await_runs(side, 2);
	kpool_cancel(side->pool, &side->task, false);
	return 0;
}

static void set_size_limit(rlim_t bytes)
{
	struct rlimit limit = { bytes, RLIM_INFINITY };

	MUST(setrlimit(RLIMIT_FSIZE, &limit));
}

static void play(struct side *side, const struct scenario *s)
{
	int fds[2], err;

	for (int i = 0; i < 2; i++) {
		side->files[i] = open(filesystems[s->filesystem[i]], O_RDWR | O_TMPFILE, 0600);
		MUST(write(side->files[i], noise + 1 + i, s->size[i]));
		fds[i] = open(path_of("/proc/self/fd/%d", side->files[s->same_file ? 0 : i]),
			      s->flags[s->same_file ? 0 : i]);
		MUST(fds[i]);
	}
	memset(side->output, '-', sizeof(side->output));
	side->ended = 0;
	prep(side, &s->op, fds[0], fds[1]);

	set_size_limit(s->size_limit);
	err = s->periodic ? repeat(side, s) : kpool_execute(side->pool, &side->task);
	if (err)
		side->result = err;
	else
		AWAIT_COUNT(&side->ended, 1);
	set_size_limit(RLIM_INFINITY);
	kpool_wait_idle(side->pool, LONG_WAIT);
	close(fds[0]);
	close(fds[1]);
}

static bool same_content(int a, int b)
{
	static char bytes[2][2 * LARGE];
	ssize_t size = pread(a, bytes[0], sizeof(bytes[0]), 0);

	return size >= 0 && size == pread(b, bytes[1], sizeof(bytes[1]), 0) &&
	       !memcmp(bytes[0], bytes[1], size);
}

static const char *difference(const struct side *a, const struct side *b, const struct scenario *s)
{
	size_t from = s->op.buffer, end = from + s->op.length + PAGE;

	if (a->result != b->result || a->ended != b->ended)
		return "results";
	if (memcmp(a->output, b->output, sizeof(a->output)) != 0)
		return "outputs";
	/* A direct read may fill the rest of the file's last block. */
	if (s->op.opcode == KPOOL_OP_READ && a->ended && (s->flags[0] & O_DIRECT))
		memcpy(b->memory + from + a->output[0], a->memory + from + a->output[0],
		       s->op.length - a->output[0]);
	if (s->op.opcode == KPOOL_OP_READ &&
	    memcmp(a->memory + from, b->memory + from, (end < LARGE ? end : LARGE) - from) != 0)
		return "buffers";
	if (!same_content(a->files[0], b->files[0]) || !same_content(a->files[1], b->files[1]))
		return "files";
	return NULL;
}

static void set_up(struct side *side, enum kpool_engine engine)
{
	struct kpool_config config = sized(1, 1, 1);

	config.engine = engine;
	config.workers = KPOOL_WORKERS_KTHREAD;
	side->memory = mmap(NULL, 3 * LARGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	MUST(mprotect(side->memory, LARGE, PROT_READ | PROT_WRITE));
	memcpy(side->memory, noise + LARGE, LARGE);
	if (kpool_create(&config, &side->pool))
		die("cannot make a pool");
}

TEST(kthreads_and_fallbacks_agree)
{
	long seed = setting("KPOOL_SEED", 1), count = setting("KPOOL_SCENARIOS", 60 + scaled(240));
	static struct side kthread, fallback;
	int succeeded = 0;

	mounts_begin();
	mount_ext4();
	mount_in_memory("tmpfs");
	for (size_t i = 0; i < sizeof(noise); i++)
		noise[i] = i * 2654435761U >> 16;
	set_up(&kthread, KPOOL_ENGINE_KERNEL);
	set_up(&fallback, KPOOL_ENGINE_EMBEDDED);

	srandom(seed);
	for (long number = 0; number < count; number++) {
		struct scenario s = invent();
		const char *what;

		play(&kthread, &s);
		play(&fallback, &s);
		what = difference(&kthread, &fallback, &s);
		if (what)
			die("seed %ld, scenario %ld: the %s differ. Opcode %u%s on %s, flags %#o, size %zu, offset %llu, length %llu, buffer %llu: %d and %ju, against %d and %ju",
			    seed, number, what, s.op.opcode, s.periodic ? ", periodic," : "",
			    filesystems[s.filesystem[0]], s.flags[0], s.size[0], s.op.offset,
			    s.op.length, s.op.buffer, kthread.result, kthread.output[0],
			    fallback.result, fallback.output[0]);
		succeeded += !kthread.result;
		for (int i = 0; i < 2; i++) {
			close(kthread.files[i]);
			close(fallback.files[i]);
		}
	}
	EXPECT_LT(count / 4, succeeded);
}

TEST_HARNESS_MAIN
