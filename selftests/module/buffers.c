// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A program's memory cannot trap a kthread, and is left alone once a result has been given. */
#include <limits.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "client.h"
#include "mounts.h"
#include "optional.h"

#define PAGE 4096

static struct kpool_ioc_submit transfer(enum kpool_opcode opcode, int fd, void *page,
					uint64_t *count)
{
	struct kpool_ioc_submit arg = digest_op(1, fd, count);

	arg.op.opcode = opcode;
	arg.op.buffer = ADDRESS(page);
	arg.op.length = PAGE;
	return arg;
}

/* Private, and of no file if @fd is -1. */
static char *map_page(int fd)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

	if (page == MAP_FAILED)
		die("cannot map a page: %m");
	return page;
}

FIXTURE(fuse)
{
	struct fuse_server *server;
	struct client client;
	char *page; /* of the server's file */
};

FIXTURE_SETUP(fuse)
{
	mounts_begin();
	self->server = fuse_start();
	self->page = map_page(self->server->file);
	client_create(&self->client, ring_if_any(), pool_of(1, 1, 8));
}

FIXTURE_TEARDOWN_PARENT(fuse)
{
	await_kpool_unused();
}

TEST_F(fuse, a_file_there_is_refused_but_a_buffer_there_works)
{
	int file = memory_file("abc", PAGE), out = memory_file("", 0);
	char last;

	self->server->answers = INT_MAX;
	EXPECT_EQ(-EOPNOTSUPP, outcome(&self->client, transfer(KPOOL_OP_READ, self->server->file,
							       map_page(-1), NULL)));
	ASSERT_EQ(0, outcome(&self->client, transfer(KPOOL_OP_WRITE, out, self->page, NULL)));
	ASSERT_EQ(1, pread(out, &last, 1, PAGE - 1));
	EXPECT_EQ('f', last);
	ASSERT_EQ(0, outcome(&self->client, transfer(KPOOL_OP_READ, file, self->page, NULL)));
	EXPECT_STREQ("abc", self->page);
}

TEST_F(fuse, a_kthread_never_asks_the_server_for_a_page)
{
	int file = memory_file("abc", PAGE);
	char *page = map_page(-1);
	struct kpool_ioc_submit ops[] = {
		transfer(KPOOL_OP_READ, file, page, NULL),
		transfer(KPOOL_OP_WRITE, file, page, NULL),
		digest_op(1, file, page),
	};

	launch(&self->client, sleep_op(9, HOUR));
	for (int i = 0; i < ARRAY_SIZE(ops); i++) {
		ops[i].tag = 1 + i;
		launch(&self->client, ops[i]);
	}
	ASSERT_EQ(page, mremap(self->page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page));
	ASSERT_EQ(-EINPROGRESS, cancel_tag(&self->client, 9, KPOOL_CANCEL_INTERRUPT));
	for (int i = 0; i < ARRAY_SIZE(ops); i++)
		EXPECT_EQ(-EFAULT, result_of(&self->client, 1 + i));
	EXPECT_EQ(0, self->server->reads);
}

static int write_from_fuse(void *page)
{
	return pwrite(open("ext4/file", O_WRONLY), page, PAGE, 0);
}

static bool is_interrupted(pid_t kthread)
{
	return !strstr(read_text(path_of("/proc/%d/status", kthread)), "SigPnd:\t0000000000000000");
}

/* The writer holds the file's lock while it waits for the server, and no signal ends that wait. */
TEST_F(fuse, a_read_that_outlasts_its_ring_leaves_the_buffer_alone)
{
	struct client *client = &self->client;
	char *buffer = map_page(-1);
	struct actor *writer;
	uint64_t count = 7;
	pid_t kthread;
	int file;

	mount_ext4();
	file = open("ext4/file", O_RDONLY | O_CREAT | O_DIRECT, 0600);
	ASSERT_EQ(0, outcome(client, transfer(KPOOL_OP_READ, file, buffer, NULL)));
	ASSERT_EQ(1, count_kthreads(client->pool, &kthread));
	MUST(truncate("ext4/file", PAGE));
	writer = actor_start(write_from_fuse, self->page);
	AWAIT(self->server->reads);

	*buffer = '-';
	launch(client, transfer(KPOOL_OP_READ, file, buffer, &count));
	AWAIT(strstr(read_text(path_of("/proc/%d/status", kthread)), "State:\tD"));
	io_uring_queue_exit(&client->ring);
	AWAIT(is_interrupted(kthread));
	self->server->answers = INT_MAX;
	EXPECT_EQ(PAGE, actor_join(writer));

	ASSERT_EQ(0, await_pool(client, KPOOL_WAIT_IDLE, LONG_WAIT));
	EXPECT_EQ('-', *buffer);
	EXPECT_EQ(7, count);
}

/* A read that is waiting for its buffer, which a userfaultfd has yet to supply. */
struct stalled_read {
	struct client client;
	int faults;
	char *page;
};

static void stall(struct stalled_read *stalled, int ring_flags)
{
	struct uffdio_api api = { .api = UFFD_API };
	struct uffdio_register range = { .mode = UFFDIO_REGISTER_MODE_MISSING };
	struct uffd_msg fault;

	stalled->page = map_page(-1);
	range.range = (struct uffdio_range){ ADDRESS(stalled->page), PAGE };
	stalled->faults = syscall(SYS_userfaultfd, O_NONBLOCK);
	MUST(ioctl(stalled->faults, UFFDIO_API, &api));
	MUST(ioctl(stalled->faults, UFFDIO_REGISTER, &range));
	client_create(&stalled->client, ring_flags, pool_of(1, 1, 8));
	launch(&stalled->client,
	       transfer(KPOOL_OP_READ, memory_file("abc", PAGE), stalled->page, NULL));
	AWAIT(read(stalled->faults, &fault, sizeof(fault)) > 0);
}

static void supply(struct stalled_read *stalled)
{
	struct uffdio_zeropage zeros = { .range = { ADDRESS(stalled->page), PAGE } };

	MUST(ioctl(stalled->faults, UFFDIO_ZEROPAGE, &zeros));
}

FIXTURE(userfaultfd)
{
	struct stalled_read read;
};

FIXTURE_VARIANT(userfaultfd)
{
	int ring_flags;
};

FIXTURE_VARIANT_ADD(userfaultfd, ioctl) {
	NO_RING
};
FIXTURE_VARIANT_ADD(userfaultfd, ring) {
	0
};

FIXTURE_SETUP(userfaultfd)
{
}

FIXTURE_TEARDOWN_PARENT(userfaultfd)
{
	await_kpool_unused();
}

TEST_F(userfaultfd, a_read_goes_on_when_its_page_is_supplied)
{
	stall(&self->read, variant->ring_flags);
	supply(&self->read);
	EXPECT_EQ(0, result_of(&self->read.client, 1));
	EXPECT_STREQ("abc", self->read.page);
}

TEST_F(userfaultfd, a_cancel_ends_the_wait_and_the_page_stays_as_it_is_supplied)
{
	stall(&self->read, variant->ring_flags);
	EXPECT_EQ(-EINPROGRESS, cancel_tag(&self->read.client, 1, KPOOL_CANCEL_INTERRUPT));
	EXPECT_EQ(-EINTR, result_of(&self->read.client, 1));
	supply(&self->read);
	EXPECT_EQ(0, outcome(&self->read.client, nop_op(1)));
	EXPECT_STREQ("", self->read.page);
}

/* Its child keeps the userfaultfd open, so that only an interrupt can end the wait. */
static void stall_and_wait(const void *ring_flags)
{
	struct stalled_read stalled;

	stall(&stalled, *(const int *)ring_flags);
	if (!fork()) {
		client_close(&stalled.client);
		hear(STDIN_FILENO);
	}
	say(STDOUT_FILENO, "stalled");
	hear(STDIN_FILENO);
}

TEST_F(userfaultfd, the_module_is_free_once_the_program_is_killed)
{
	struct child program = child_start(stall_and_wait, &variant->ring_flags);

	hear(program.line);
	child_kill(&program);
	await_kpool_unused();
}

int main(int argc, char **argv)
{
	return run_tests_needing("/dev/userfaultfd", "userfaultfd", argc, argv);
}
