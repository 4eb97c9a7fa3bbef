// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Results for event loops, through epoll and through two kinds of io_uring. */
#include <fcntl.h>
#include <kpool-ops.h>
#include <liburing.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "machine.h"
#include "suite.h"

#define NR_REQUESTS 300
#define CQ_ENTRIES 4
#define FIRST_USER_DATA 0xfeedface00000000ULL

static struct kpool_loop_request requests[NR_REQUESTS];
static struct kpool_loop *loop;
static struct io_uring ring;
static bool on_ring;
static int epoll;

static void open_loop(bool uring, unsigned int flags)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };

	on_ring = uring;
	if (uring) {
		if (io_uring_queue_init(CQ_ENTRIES / 2, &ring, flags) ||
		    kpool_loop_create_uring(ring.ring_fd, &loop))
			die("cannot make a loop on a ring");
		return;
	}
	epoll = epoll_create1(0);
	if (kpool_loop_create(&loop) ||
	    epoll_ctl(epoll, EPOLL_CTL_ADD, kpool_loop_fd(loop), &event))
		die("cannot make a loop for epoll");
}

static int close_loop(void)
{
	if (on_ring)
		io_uring_queue_exit(&ring);
	else
		close(epoll);
	return kpool_loop_destroy(loop);
}

static struct kpool_loop_request *next_cqe(int64_t timeout_ns)
{
	struct __kernel_timespec timeout = { .tv_sec = timeout_ns / SECOND };
	struct kpool_loop_request *request;
	struct io_uring_cqe *cqe;

	io_uring_get_events(&ring);
	if (io_uring_wait_cqe_timeout(&ring, &cqe, &timeout))
		return NULL;
	if (cqe->user_data - FIRST_USER_DATA >= NR_REQUESTS)
		die("a CQE has the user_data %llx", cqe->user_data);
	request = &requests[cqe->user_data - FIRST_USER_DATA];
	if (kpool_loop_holds(request) || cqe->res != request->result)
		die("a CQE with %d disagrees with its request", cqe->res);
	io_uring_cqe_seen(&ring, cqe);
	return request;
}

static struct kpool_loop_request *next(int64_t timeout_ns)
{
	struct kpool_loop_request *request;
	struct epoll_event event;

	if (on_ring)
		return next_cqe(timeout_ns);
	do {
		request = kpool_loop_reap(loop);
	} while (!request && epoll_wait(epoll, &event, 1, timeout_ns / MS));
	return request;
}

/* The next report must be about this request. */
static int result_of(int index)
{
	struct kpool_loop_request *request = next(LONG_WAIT);

	if (request != &requests[index])
		die("request %d was due, not %td", index, request ? request - requests : -1);
	return request->result;
}

static int return_index(struct kpool_task *task)
{
	return (struct kpool_loop_request *)task - requests;
}

static int sleep_until_interrupted(struct kpool_task *task)
{
	return kpool_sleep(KPOOL_FOREVER);
}

static int submit(struct kpool *pool, int index)
{
	if (!requests[index].task.run)
		requests[index].task.run = return_index;
	if (!requests[index].user_data)
		requests[index].user_data = FIRST_USER_DATA + index;
	return kpool_loop_submit(loop, pool, &requests[index]);
}

/* Of kthreads, where there are any. */
static struct kpool *make_pool_for_operations(void)
{
	struct kpool_config config = sized(1, 1, 4);

	if (engine_under_test() == KPOOL_ENGINE_KERNEL)
		config.workers = KPOOL_WORKERS_KTHREAD;
	return create(&config);
}

FIXTURE(loops)
{
	char unused;
};

FIXTURE_VARIANT(loops)
{
	bool uring;
	unsigned int flags;
};

FIXTURE_VARIANT_ADD(loops, epoll) {
	false, 0
};
FIXTURE_VARIANT_ADD(loops, ring) {
	true, 0
};
FIXTURE_VARIANT_ADD(loops, deferring_ring) {
	true, IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN
};

FIXTURE_SETUP(loops)
{
	pools_setup();
	open_loop(variant->uring, variant->flags);
}

FIXTURE_TEARDOWN(loops)
{
	if (!__test_passed(_metadata))
		return;
	if (next(0) || close_loop())
		die("a report or a request was left over");
	pools_teardown();
}

TEST_F(loops, a_request_can_be_reused_as_soon_as_it_is_reported)
{
	struct kpool *pools[] = { make_pool(1, 1, 1), make_pool(1, 1, 1) };

	for (int i = 0; i < 50; i++) {
		ASSERT_EQ(0, submit(pools[i % 2], 7));
		ASSERT_EQ(7, result_of(7));
	}
}

TEST_F(loops, an_operation_has_its_output_when_it_is_reported)
{
	struct kpool *pool = make_pool_for_operations();
	int fd = memfd_create("abc", 0);
	unsigned char digest[32] = {};

	ASSERT_EQ(3, write(fd, "abc", 3));
	kpool_prep_digest(&requests[0].task, fd, 0, KPOOL_TO_END, KPOOL_SHA256, digest);
	ASSERT_EQ(0, submit(pool, 0));
	EXPECT_EQ(0, result_of(0));
	EXPECT_EQ(0, memcmp(digest, "\xba\x78\x16\xbf\x8f\x01\xcf\xea", 8));
	close(fd);
	EXPECT_EQ(-EBADF, submit(pool, 0));
}

TEST_F(loops, cancelled_operations_are_reported)
{
	struct kpool *pool = make_pool_for_operations();

	for (int i = 0; i < 2; i++) {
		kpool_prep_sleep(&requests[i].task, HOUR);
		ASSERT_EQ(0, submit(pool, i));
	}
	AWAIT_STAT(pool, running, 1);
	EXPECT_EQ(0, kpool_cancel(pool, &requests[1].task, false));
	EXPECT_EQ(-ECANCELED, result_of(1));
	EXPECT_EQ(-EINPROGRESS, kpool_cancel(pool, &requests[0].task, true));
	EXPECT_EQ(-EINTR, result_of(0));
}

/* The completion queue overflows many times, and every sender is gone before it is read. */
TEST_F(loops, results_outlast_a_full_ring_and_their_workers)
{
	struct kpool_config config = sized(0, 4, NR_REQUESTS);
	bool seen[NR_REQUESTS] = {};
	struct kpool *pool;

	config.keep_alive_ns = 0;
	config.growth = KPOOL_GROW_EAGER;
	pool = create(&config);
	for (int i = 0; i < NR_REQUESTS; i++)
		ASSERT_EQ(0, submit(pool, i));
	terminate(pool);
	kpool_destroy(disown(pool));
	AWAIT(pool_threads() == 0);

	for (int i = 0; i < NR_REQUESTS; i++) {
		struct kpool_loop_request *request = next(LONG_WAIT);

		ASSERT_NE(NULL, request);
		ASSERT_EQ(request - requests, request->result);
		ASSERT_FALSE(seen[request->result]);
		seen[request->result] = true;
	}
}

TEST_F(loops, every_way_of_ending_is_reported)
{
	struct kpool *pool = make_rejecting(1, 1, KPOOL_REJECT_DISCARD);

	requests[0].task.run = sleep_until_interrupted;
	ASSERT_EQ(0, submit(pool, 0));
	ASSERT_EQ(0, kpool_task_set_timeouts(&requests[1].task, MS, 0));
	ASSERT_EQ(0, submit(pool, 1));
	EXPECT_EQ(-ETIMEDOUT, result_of(1));

	ASSERT_EQ(0, submit(pool, 2));
	ASSERT_EQ(0, submit(pool, 3));
	EXPECT_EQ(-ECANCELED, result_of(3));
	ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_DISCARD_OLDEST));
	ASSERT_EQ(0, submit(pool, 4));
	EXPECT_EQ(-ECANCELED, result_of(2));
	ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_CALLER_RUNS));
	ASSERT_EQ(0, submit(pool, 5));
	EXPECT_EQ(5, result_of(5));

	EXPECT_EQ(1, kpool_shutdown_now(pool, NULL));
	ASSERT_NE(NULL, next(LONG_WAIT));
	ASSERT_NE(NULL, next(LONG_WAIT));
	EXPECT_EQ(-EINTR, requests[0].result);
	EXPECT_EQ(-ECANCELED, requests[4].result);
}

TEST_F(loops, a_refused_request_is_its_owners_and_is_not_reported)
{
	struct kpool *pool = make_pool(1, 1, 0);
	struct kpool_loop_request *request = &requests[0];

	occupy(pool, 1);
	EXPECT_EQ(-EBUSY, submit(pool, 0));
	terminate(pool);
	EXPECT_EQ(-ESHUTDOWN, submit(pool, 0));
	request->task.done = probe()->task.done;
	EXPECT_EQ(-EINVAL, submit(pool, 0));
	EXPECT_FALSE(kpool_loop_holds(request));
}

TEST_F(loops, a_request_that_is_handed_back_is_held_until_it_is_ended)
{
	struct kpool *pool = make_pool(1, 1, 2);
	struct kpool_task *unrun;

	occupy(pool, 1);
	ASSERT_EQ(0, submit(pool, 1));
	ASSERT_EQ(0, submit(pool, 2));
	EXPECT_EQ(-EALREADY, submit(pool, 1));
	ASSERT_EQ(0, kpool_remove(pool, &requests[1].task));
	ASSERT_EQ(1, kpool_shutdown_now(pool, &unrun));
	terminate(pool);
	EXPECT_TRUE(kpool_loop_holds(&requests[1]));
	EXPECT_EQ(-EBUSY, kpool_loop_destroy(loop));

	unrun->done(unrun, -ESTALE);
	EXPECT_EQ(-ESTALE, result_of(2));
	ASSERT_EQ(0, kpool_execute(make_pool(1, 1, 1), &requests[1].task));
	EXPECT_EQ(1, result_of(1));
}

POOL_FIXTURE(one_loop);

static bool readable(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) == 1;
}

TEST_F(one_loop, the_descriptor_is_readable_exactly_while_results_wait)
{
	struct kpool *pool = make_pool(1, 1, 2);

	open_loop(false, 0);
	EXPECT_FALSE(readable(kpool_loop_fd(loop)));
	ASSERT_EQ(0, submit(pool, 0));
	ASSERT_EQ(0, submit(pool, 1));
	drain(pool);
	for (int i = 0; i < 2; i++) {
		EXPECT_TRUE(readable(kpool_loop_fd(loop)));
		EXPECT_EQ(-EALREADY, submit(pool, i));
		EXPECT_EQ(-EBUSY, kpool_loop_destroy(loop));
		EXPECT_EQ(&requests[i], kpool_loop_reap(loop));
	}
	EXPECT_FALSE(readable(kpool_loop_fd(loop)));
	EXPECT_EQ(0, close_loop());
}

TEST_F(one_loop, every_descriptor_is_close_on_exec)
{
	uint64_t before = open_descriptors(), opened;
	struct kpool_loop *pollable;

	open_loop(true, 0);
	ASSERT_EQ(0, kpool_loop_create(&pollable));
	opened = open_descriptors() & ~before;
	EXPECT_TRUE(opened >> kpool_loop_fd(pollable) & 1);
	EXPECT_EQ(-EINVAL, kpool_loop_fd(loop));
	for (; opened; opened &= opened - 1)
		EXPECT_EQ(FD_CLOEXEC, fcntl(__builtin_ctzll(opened), F_GETFD));
	EXPECT_EQ(0, kpool_loop_destroy(pollable));
	EXPECT_EQ(0, close_loop());
}

TEST_F(one_loop, only_a_working_ring_is_accepted)
{
	EXPECT_EQ(-EBADF, kpool_loop_create_uring(-1, &loop));
	EXPECT_EQ(-EOPNOTSUPP, kpool_loop_create_uring(STDOUT_FILENO, &loop));
	ASSERT_EQ(0, io_uring_queue_init(1, &ring, IORING_SETUP_R_DISABLED));
	EXPECT_EQ(-EBADFD, kpool_loop_create_uring(ring.ring_fd, &loop));
	io_uring_queue_exit(&ring);
	EXPECT_EQ(NULL, loop);
}

/* Before Linux 5.18, no result could ever reach it. */
TEST_F(one_loop, a_ring_is_refused_unless_results_can_reach_it)
{
	ASSERT_EQ(0, io_uring_queue_init(1, &ring, 0));
	on_ring = true;
	if (kernel_is_at_least(5, 18)) {
		ASSERT_EQ(0, kpool_loop_create_uring(ring.ring_fd, &loop));
		ASSERT_EQ(0, submit(make_pool(1, 1, 1), 3));
		EXPECT_EQ(3, result_of(3));
	} else {
		EXPECT_EQ(-EOPNOTSUPP, kpool_loop_create_uring(ring.ring_fd, &loop));
	}
	EXPECT_EQ(0, close_loop());
}

TEST_F(one_loop, a_result_never_reaches_a_ring_that_reuses_the_descriptor)
{
	struct kpool *pool = make_pool(1, 1, 1);
	int fd;

	open_loop(true, 0);
	fd = ring.ring_fd;
	occupy(pool, 1);
	ASSERT_EQ(0, submit(pool, 0));
	io_uring_queue_exit(&ring);
	ASSERT_EQ(0, io_uring_queue_init(1, &ring, 0));
	ASSERT_EQ(fd, ring.ring_fd);
	drain(pool);
	EXPECT_EQ(NULL, next(0));
	EXPECT_EQ(0, close_loop());
}

/* For the calling thread only. */
static int forbid_io_uring(struct kpool_task *task)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_io_uring_enter, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { ARRAY_SIZE(filter), filter };

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

TEST_F(one_loop, a_result_that_cannot_be_posted_is_not_lost_in_silence)
{
	struct kpool *pool = make_pool(1, 1, 2);

	open_loop(true, 0);
	occupy(pool, 1);
	requests[0].task.run = forbid_io_uring;
	ASSERT_EQ(0, submit(pool, 0));
	ASSERT_EQ(0, submit(pool, 1));
	drain(pool);
	EXPECT_EQ(0, requests[0].result);
	EXPECT_EQ(1, requests[1].result);
	EXPECT_EQ(-EPERM, submit(pool, 2));
	EXPECT_EQ(-EPERM, close_loop());
}

TEST_HARNESS_MAIN
