// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * compress <FILE >FILE.gz: gzip on every CPU.
 *
 * Each block becomes a gzip member of its own, and gunzip joins them. A window
 * of futures keeps the output in order and the memory bounded. Ctrl-C ends the
 * output after a whole member, so it unpacks to a prefix of the input.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <kpool.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define BLOCK_SIZE (128 * 1024)
#define WINDOW 32
#define GZIP_FORMAT (MAX_WBITS + 16)

struct block {
	struct kpool_future future;
	size_t length;
	unsigned char in[BLOCK_SIZE];
	unsigned char out[BLOCK_SIZE + BLOCK_SIZE / 8]; /* random bytes grow */
};

static struct block window[WINDOW];
static struct kpool *pool;
static atomic_int stopped_by;
static int empty_input;

/* Returns the member's length. */
static int pack(void *arg)
{
	struct block *block = arg;
	z_stream stream = {
		.next_in = block->in,
		.avail_in = block->length,
		.next_out = block->out,
		.avail_out = sizeof(block->out),
	};
	int status;

	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_FORMAT, 8,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return -ENOMEM;
	status = deflate(&stream, Z_FINISH);
	deflateEnd(&stream);
	return status == Z_STREAM_END ? (int)stream.total_out : -ENOBUFS;
}

static void read_block(struct block *block)
{
	ssize_t count = 1;

	for (block->length = 0; count && block->length < BLOCK_SIZE; block->length += count) {
		count = TEMP_FAILURE_RETRY(
			read(STDIN_FILENO, block->in + block->length, BLOCK_SIZE - block->length));
		if (count < 0)
			err(1, "cannot read the input");
	}
}

static void write_block(struct block *block)
{
	ssize_t count;
	int length;

	kpool_future_wait(&block->future, KPOOL_FOREVER, &length);
	if (stopped_by)
		return;
	if (length < 0)
		errx(1, "cannot compress: %s", strerror(-length));

	for (int done = 0; done < length; done += count) {
		count = TEMP_FAILURE_RETRY(write(STDOUT_FILENO, block->out + done, length - done));
		if (count < 0)
			err(1, "cannot write the output");
	}
}

static void compress_input(void)
{
	size_t submitted = 0, written = 0;
	struct block *block;

	do {
		if (submitted - written == WINDOW)
			write_block(&window[written++ % WINDOW]);

		block = &window[submitted++ % WINDOW];
		read_block(block);
		kpool_future_init(&block->future, pack, block);
		/* A refusal becomes the future's result. */
		kpool_submit(pool, &block->future);
	} while (block->length == BLOCK_SIZE);

	while (written < submitted)
		write_block(&window[written++ % WINDOW]);
}

static void stop(int signal)
{
	int saved = errno;

	stopped_by = signal;
	kpool_request_shutdown(pool, true);
	/* A flag alone would miss a read that is just about to block. */
	dup2(empty_input, STDIN_FILENO);
	errno = saved;
}

static void on_signals(void (*handler)(int))
{
	/* A second Ctrl-C kills, should the output be stuck. */
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESETHAND };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

int main(int argc, char **argv)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	struct kpool_error why;

	if (argc != 1 || isatty(STDOUT_FILENO))
		errx(2, "usage: compress <FILE >FILE.gz");

	empty_input = open("/dev/null", O_RDONLY | O_CLOEXEC);
	if (empty_input < 0)
		err(1, "cannot open /dev/null");

	config.name = "compress";
	config.queue_capacity = WINDOW;
	/* Matters only if an operator shortens the queue. */
	config.reject = KPOOL_REJECT_BLOCK;
	if (kpool_create_explained(&config, &pool, &why))
		errx(1, "%s", why.text);

	on_signals(stop);
	compress_input();
	on_signals(SIG_DFL);
	kpool_destroy(pool);

	/* The shell must learn that the output is incomplete. */
	if (stopped_by)
		raise(stopped_by);
	return 0;
}
