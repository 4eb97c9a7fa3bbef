// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The protocol that the library speaks, step by step, and with every step that is out of order. */
#include <poll.h>

#include "client.h"
#include "suite.h"

static int finish_duty(struct client *client, uint32_t id, uint64_t tag)
{
	struct kpool_ioc_duty arg = { .size = sizeof(arg), .duty = { .tag = tag, .id = id } };

	return control(client, KPOOL_IOC_FINISH, &arg);
}

TEST(a_managed_operation_holds_off_termination_until_it_is_finished)
{
	struct kpool_ioc_bind arg = pool_of(1, 1, 8);
	struct client client;

	arg.flags = KPOOL_BIND_MANAGED;
	client_create(&client, 0, arg);
	launch(&client, sleep_op(1, HOUR));
	EXPECT_EQ(-ENOENT, finish_duty(&client, 0, 1));
	ASSERT_EQ(0, shut_down(&client, KPOOL_SHUTDOWN_NOW));
	EXPECT_EQ(-EINTR, result_of(&client, 1));
	EXPECT_EQ(-ETIMEDOUT, await_pool(&client, KPOOL_WAIT_TERMINATED, BRIEF));

	EXPECT_EQ(0, finish_duty(&client, 0, 1));
	EXPECT_EQ(-ENOENT, finish_duty(&client, 0, 1));
	EXPECT_EQ(0, await_pool(&client, KPOOL_WAIT_TERMINATED, LONG_WAIT));
}

static unsigned char digest[32];

static int launch_a_digest(void *client)
{
	launch(client, digest_op(2, memory_file("abc", 3), digest));
	return 0;
}

TEST(an_output_arrives_though_the_thread_that_submitted_it_has_exited)
{
	struct client client;
	int result;

	client_create(&client, 0, pool_of(1, 1, 8));
	launch(&client, sleep_op(1, HOUR));
	actor_join(actor_start(launch_a_digest, &client));
	ASSERT_EQ(-EINPROGRESS, cancel_tag(&client, 1, KPOOL_CANCEL_INTERRUPT));
	result = result_of(&client, 2);
	EXPECT_EQ(0, result == KPOOL_RESULT_ELSEWHERE ? next_result_of(&client, 2) : result);
	EXPECT_EQ(0xba, digest[0]);
}

TEST_HARNESS_MAIN
