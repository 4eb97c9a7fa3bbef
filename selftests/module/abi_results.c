// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* How results reach a raw client, and what becomes of its operations when its ring goes. */
#include <kpool-ops.h>
#include <sched.h>
#include <sys/epoll.h>

#include "client.h"
#include "suite.h"

static unsigned char digest[32];

static int launch_a_digest(void *client)
{
	launch(client, digest_op(2, memory_file("abc", 3), digest));
	return 0;
}

TEST(an_output_arrives_though_the_thread_that_submitted_it_has_exited)
{
	struct client client;

	client_create(&client, ring_if_any(), pool_of(1, 1, 8));
	launch(&client, sleep_op(1, HOUR));
	actor_join(actor_start(launch_a_digest, &client));
	ASSERT_EQ(-EINPROGRESS, cancel_tag(&client, 1, KPOOL_CANCEL_INTERRUPT));
	EXPECT_EQ(0, result_of(&client, 2));
	EXPECT_EQ(0xba, digest[0]);
}

TEST(closing_a_ring_ends_its_operations_and_spares_the_others)
{
	struct client client;

	client_create(&client, 0, pool_of(1, 1, 8));
	launch(&client, sleep_op(1, HOUR));
	launch(&client, sleep_op(2, HOUR));
	client.ring_flags = NO_RING;
	launch(&client, nop_op(3));

	io_uring_queue_exit(&client.ring);
	ASSERT_EQ(0, await_pool(&client, KPOOL_WAIT_IDLE, LONG_WAIT));
	EXPECT_EQ(0, result_of(&client, 3));
	EXPECT_EQ(0, events_within(&client, 0));
	EXPECT_EQ(KPOOL_RUNNING, query(&client).state);
}

/* The debug kernel would see a cancel that reads a ticket which its completion has freed. */
TEST(a_ring_can_be_closed_while_its_results_are_being_posted)
{
	struct kpool_ioc_submit arg = nop_op(0);
	int rounds = scaled(100);
	struct client client;

	client_create(&client, NO_RING, pool_of(2, 2, KPOOL_UNBOUNDED));
	for (int round = 0; round < rounds; round++) {
		ASSERT_EQ(0, io_uring_queue_init(RING_ENTRIES, &client.ring, 0));
		arg = sleep_op(0, round % 8 * MS / 2);
		for (int i = 0; i < RING_ENTRIES; i++)
			prepare_command(&client, KPOOL_IOC_SUBMIT, &arg, 0);
		ASSERT_EQ(RING_ENTRIES, io_uring_submit(&client.ring));
		io_uring_queue_exit(&client.ring);
	}
	ASSERT_EQ(0, await_pool(&client, KPOOL_WAIT_IDLE, LONG_WAIT));
	EXPECT_EQ(rounds * RING_ENTRIES, query(&client).ended);
	client_close(&client);
	await_kpool_unused();
}

TEST(a_descriptor_that_was_added_to_epoll_before_it_had_a_pool_wakes_it)
{
	struct epoll_event event = { .events = EPOLLIN };
	struct kpool_ioc_bind arg = pool_of(1, 1, 8);
	int epoll = epoll_create1(EPOLL_CLOEXEC);
	struct client client;

	client_open(&client, NO_RING);
	MUST(epoll_ctl(epoll, EPOLL_CTL_ADD, client.fd, &event));
	ASSERT_EQ(0, control(&client, KPOOL_IOC_CREATE, &arg));
	EXPECT_EQ(0, epoll_wait(epoll, &event, 1, 0));

	launch(&client, nop_op(1));
	ASSERT_EQ(1, epoll_wait(epoll, &event, 1, LONG_WAIT / MS));
	EXPECT_EQ(0, result_of(&client, 1));
	EXPECT_EQ(0, epoll_wait(epoll, &event, 1, 0));

	ASSERT_EQ(0, shut_down(&client, 0));
	ASSERT_EQ(1, epoll_wait(epoll, &event, 1, LONG_WAIT / MS));
	EXPECT_EQ(EPOLLHUP, event.events);
}

TEST(the_worker_is_free_once_its_result_has_been_heard)
{
	for (int ring_flags = NO_RING; ring_flags <= ring_if_any(); ring_flags++) {
		struct client client;

		client_create(&client, ring_flags, pool_of(1, 1, 0));
		for (int i = 0; i < scaled(500); i++)
			ASSERT_EQ(0, outcome(&client, nop_op(1)));
	}
}

/* The bytes after it are neither read nor written. */
TEST(a_submit_of_the_first_releases_size_still_works)
{
	const size_t first_size = 160;
	struct kpool_ioc_submit arg = nop_op(1), before;
	struct client client;

	arg.size = first_size;
	memset((char *)&arg + first_size, 0xff, sizeof(arg) - first_size);
	before = arg;
	for (int ring_flags = NO_RING; ring_flags <= ring_if_any(); ring_flags++) {
		client_create(&client, ring_flags, pool_of(1, 1, 1));
		ASSERT_EQ(0, request(&client, KPOOL_IOC_SUBMIT, &arg));
		EXPECT_EQ(0, memcmp(&before, &arg, sizeof(arg)));
	}
	arg.size--;
	EXPECT_EQ(-EMSGSIZE, control(&client, KPOOL_IOC_SUBMIT, &arg));
}

static void submit_with_deadlines(const void *unused)
{
	struct kpool_ioc_submit late = nop_op(1), early = nop_op(2);
	struct client client;

	client_create(&client, NO_RING, pool_of(1, 1, 1));
	late.deadline_ns = now();
	early.deadline_ns = now() + HOUR;
	_exit(outcome(&client, late) != -ETIMEDOUT || outcome(&client, early));
}

TEST(a_deadline_is_on_the_clock_of_the_submitters_time_namespace)
{
	struct child child;

	MUST(unshare(CLONE_NEWTIME));
	ASSERT_EQ(0, write_text("/proc/self/timens_offsets", "monotonic 86400 0"));
	child = child_start(submit_with_deadlines, NULL);
	EXPECT_EQ(0, child_join(&child));
}

static void tell_nobody(struct kpool_task *task, int result)
{
}

TEST(an_outsiders_policy_drops_no_operation_that_has_nobody_to_tell)
{
	struct kpool_config config = sized(1, 1, 0);
	struct kpool_task running = {}, silent = {};
	struct kpool *pool;

	config.locked = 0;
	config.engine = KPOOL_ENGINE_KERNEL;
	config.workers = KPOOL_WORKERS_KTHREAD;
	ASSERT_EQ(0, kpool_create(&config, &pool));
	kpool_prep_sleep(&running, HOUR);
	kpool_prep_nop(&silent);
	ASSERT_EQ(0, kpool_execute(pool, &running));
	ASSERT_EQ(0, write_text(POOL_FILE(kpool_name(pool), "reject"), "discard"));
	EXPECT_EQ(-EBUSY, kpool_execute(pool, &silent));
	silent.done = tell_nobody;
	kpool_task_set_silent(&silent, true);
	EXPECT_EQ(-EBUSY, kpool_execute(pool, &silent));
	kpool_task_set_silent(&silent, false);
	EXPECT_EQ(0, kpool_execute(pool, &silent));
	kpool_shutdown_now(pool, NULL);
	kpool_destroy(pool);
}

TEST_HARNESS_MAIN
