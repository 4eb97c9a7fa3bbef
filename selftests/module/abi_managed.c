// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The protocol that the library speaks, step by step, and with every step that is out of order. */
#include <poll.h>

#include "client.h"
#include "suite.h"

#define NO_SUCH_ID 9999
#define ALL_KINDS (KPOOL_DUTY_BIT(END) | KPOOL_DUTY_BIT(ANNOUNCE) | KPOOL_DUTY_BIT(INTERRUPT))

FIXTURE(managed)
{
	struct client client; /* of pool(1, 1, 8), whose worker sleeps in task 1 */
	struct kpool_duty duty; /* the latest */
};

FIXTURE_SETUP(managed)
{
	struct kpool_ioc_bind arg = pool_of(1, 1, 8);

	arg.flags = KPOOL_BIND_MANAGED | KPOOL_BIND_STATES;
	client_create(&self->client, NO_RING, arg);
	launch(&self->client, sleep_op(1, HOUR));
}

/* Whatever the test has left unfinished. */
FIXTURE_TEARDOWN(managed)
{
	client_close(&self->client);
	AWAIT(!pool_exists(self->client.pool));
}

/* These return the kind of duty, or the error. */
static int ask(FIXTURE_DATA(managed) * self, unsigned int command, void *arg,
	       struct kpool_duty *duty)
{
	int err = control(&self->client, command, arg);

	if (err)
		return err;
	self->duty = *duty;
	return duty->kind;
}

static int submit(FIXTURE_DATA(managed) * self, uint64_t tag)
{
	struct kpool_ioc_submit arg = nop_op(tag);

	return ask(self, KPOOL_IOC_SUBMIT, &arg, &arg.duty);
}

static int cancel(FIXTURE_DATA(managed) * self, uint64_t tag, unsigned int flags)
{
	struct kpool_ioc_cancel arg = { .size = sizeof(arg), .flags = flags, .tag = tag };

	return ask(self, KPOOL_IOC_CANCEL, &arg, &arg.duty);
}

static int next(FIXTURE_DATA(managed) * self, unsigned int kinds, uint32_t id)
{
	struct kpool_ioc_duty arg = { .size = sizeof(arg), .kinds = kinds, .duty.id = id };

	return ask(self, KPOOL_IOC_NEXT, &arg, &arg.duty);
}

static int finish_duty(struct client *client, struct kpool_duty duty)
{
	struct kpool_ioc_duty arg = { .size = sizeof(arg), .duty = duty };

	return control(client, KPOOL_IOC_FINISH, &arg);
}

static void run_on_caller(struct client *client)
{
	if (retune(client, KPOOL_KEY_QUEUE_CAPACITY, 0) ||
	    retune(client, KPOOL_KEY_REJECT, KPOOL_REJECT_CALLER_RUNS))
		die("cannot change the policy");
}

TEST_F(managed, results_and_then_hooks_hold_off_termination_until_they_are_finished)
{
	struct client *client = &self->client;
	struct kpool_duty end;

	ASSERT_EQ(0, shut_down(client, KPOOL_SHUTDOWN_NOW));
	ASSERT_EQ(KPOOL_DUTY_ANNOUNCE, next(self, ALL_KINDS, 0));
	EXPECT_EQ(KPOOL_STOP, self->duty.result);
	ASSERT_EQ(0, finish_duty(client, self->duty));
	EXPECT_EQ(-ENOENT, finish_duty(client, self->duty));

	ASSERT_EQ(POLLIN, events_within(client, LONG_WAIT));
	ASSERT_EQ(KPOOL_DUTY_END, next(self, ALL_KINDS, 0));
	EXPECT_EQ(-EINTR, self->duty.result);
	end = self->duty;
	EXPECT_EQ(-ETIMEDOUT, await_pool(client, KPOOL_WAIT_IDLE, BRIEF));
	EXPECT_EQ(KPOOL_STOP, query(client).state);
	EXPECT_EQ(0, finish_duty(client, end));
	EXPECT_EQ(-ENOENT, finish_duty(client, end));

	ASSERT_EQ(POLLIN, events_within(client, LONG_WAIT));
	ASSERT_EQ(KPOOL_DUTY_ANNOUNCE, next(self, ALL_KINDS, 0));
	EXPECT_EQ(KPOOL_TIDYING, self->duty.result);
	EXPECT_EQ(-ETIMEDOUT, await_pool(client, KPOOL_WAIT_TERMINATED, BRIEF));
	EXPECT_EQ(0, finish_duty(client, self->duty));
	EXPECT_EQ(0, await_pool(client, KPOOL_WAIT_TERMINATED, LONG_WAIT));
}

TEST_F(managed, only_what_was_handed_over_can_be_finished)
{
	struct client *client = &self->client;

	run_on_caller(client);
	ASSERT_EQ(KPOOL_DUTY_RUN, submit(self, 2));
	EXPECT_EQ(-ENOENT, finish_duty(client, (struct kpool_duty){}));
	EXPECT_EQ(-ENOENT, finish_duty(client, (struct kpool_duty){ .tag = 1 }));
	EXPECT_EQ(-ENOENT,
		  finish_duty(client, (struct kpool_duty){ .tag = 1, .id = self->duty.id }));
	EXPECT_EQ(-ENOENT, finish_duty(client, (struct kpool_duty){ .tag = 2, .id = NO_SUCH_ID }));
	EXPECT_EQ(2, query(client).running);
	EXPECT_EQ(0, finish_duty(client, self->duty));
	EXPECT_EQ(1, query(client).caller_ran);
}

TEST_F(managed, a_task_needs_a_tag)
{
	EXPECT_EQ(-EINVAL, submit(self, 0));
	EXPECT_EQ(1, query(&self->client).accepted);
}

TEST_F(managed, a_task_cannot_come_from_a_ring)
{
	struct client ring;

	client_open(&ring, 0);
	MUST(dup2(self->client.fd, ring.fd));
	EXPECT_EQ(-EOPNOTSUPP, outcome(&ring, nop_op(2)));
	EXPECT_EQ(1, query(&self->client).accepted);
	client_close(&ring);
}

TEST_F(managed, one_task_is_with_only_so_many_threads)
{
	run_on_caller(&self->client);
	for (int i = 0; i < 1024; i++)
		ASSERT_EQ(KPOOL_DUTY_RUN, submit(self, 2));
	EXPECT_EQ(-EBUSY, submit(self, 2));
	EXPECT_EQ(KPOOL_DUTY_RUN, submit(self, 3));
}

TEST_F(managed, a_cancel_hands_over_one_end_and_a_seal_lasts_until_it_is_finished)
{
	ASSERT_EQ(KPOOL_DUTY_NONE, submit(self, 2));
	EXPECT_EQ(-EALREADY, submit(self, 2));
	EXPECT_EQ(-EINVAL, cancel(self, 2, KPOOL_CANCEL_KEEP | KPOOL_CANCEL_INTERRUPT));
	EXPECT_EQ(-ENOENT, cancel(self, 1, KPOOL_CANCEL_KEEP));
	EXPECT_EQ(-ENOENT, cancel(self, 0, 0));

	ASSERT_EQ(KPOOL_DUTY_END, cancel(self, 2, KPOOL_CANCEL_SEAL));
	EXPECT_EQ(-ECANCELED, self->duty.result);
	EXPECT_EQ(-ECANCELED, submit(self, 2));
	EXPECT_EQ(0, finish_duty(&self->client, self->duty));
	EXPECT_EQ(KPOOL_DUTY_NONE, submit(self, 2));
}

TEST_F(managed, an_interrupt_is_told_once_and_names_the_run)
{
	uint32_t spared, id;

	run_on_caller(&self->client);
	ASSERT_EQ(KPOOL_DUTY_RUN, submit(self, 2));
	spared = self->duty.id;
	ASSERT_EQ(KPOOL_DUTY_RUN, submit(self, 3));
	id = self->duty.id;
	EXPECT_EQ(0, events_within(&self->client, 0));

	EXPECT_EQ(KPOOL_DUTY_WAIT, cancel(self, 3, KPOOL_CANCEL_INTERRUPT));
	EXPECT_EQ(POLLIN, events_within(&self->client, 0));
	EXPECT_EQ(KPOOL_DUTY_INTERRUPT, next(self, ALL_KINDS, 0));
	EXPECT_EQ(id, self->duty.id);
	EXPECT_EQ(0, events_within(&self->client, 0));
	EXPECT_EQ(KPOOL_DUTY_INTERRUPT, next(self, ALL_KINDS, id));
	EXPECT_EQ(KPOOL_DUTY_NONE, next(self, ALL_KINDS, spared));
}

static int leave_a_run_unfinished(void *self)
{
	return submit(self, 2);
}

TEST_F(managed, a_run_can_be_stopped_and_finished_after_its_thread_has_exited)
{
	run_on_caller(&self->client);
	ASSERT_EQ(KPOOL_DUTY_RUN, actor_join(actor_start(leave_a_run_unfinished, self)));
	ASSERT_EQ(0, shut_down(&self->client, KPOOL_SHUTDOWN_NOW));
	EXPECT_EQ(0, finish_duty(&self->client, self->duty));
	EXPECT_EQ(1, query(&self->client).caller_ran);
}

TEST_F(managed, a_reclaim_and_an_announcement_may_be_left_half_done)
{
	for (int tag = 2; tag <= 4; tag++)
		ASSERT_EQ(KPOOL_DUTY_NONE, submit(self, tag));
	EXPECT_EQ(1, shut_down(&self->client, KPOOL_SHUTDOWN_NOW | KPOOL_SHUTDOWN_RECLAIM));
	EXPECT_EQ(KPOOL_DUTY_KEEP, cancel(self, 0, KPOOL_CANCEL_KEEP));
	EXPECT_EQ(2, self->duty.tag);
	EXPECT_EQ(KPOOL_DUTY_END, cancel(self, 0, 0));
	EXPECT_EQ(3, self->duty.tag);
	EXPECT_EQ(KPOOL_DUTY_ANNOUNCE, next(self, ALL_KINDS, 0));
}

TEST_F(managed, another_descriptor_gets_none_of_the_owners_duties)
{
	struct kpool_ioc_duty arg = { .size = sizeof(arg) };
	struct client other;

	ASSERT_EQ(KPOOL_DUTY_NONE, submit(self, 2));
	ASSERT_EQ(KPOOL_DUTY_END, cancel(self, 2, 0));
	ASSERT_EQ(0, client_attach(&other, NO_RING, self->client.pool));
	EXPECT_EQ(-EPERM, outcome(&other, nop_op(1)));
	EXPECT_EQ(-EPERM, control(&other, KPOOL_IOC_PRESTART, &arg));
	EXPECT_EQ(-ENOENT, cancel_tag(&other, 1, KPOOL_CANCEL_INTERRUPT));
	EXPECT_EQ(-ENOENT, finish_duty(&other, self->duty));

	ASSERT_EQ(0, shut_down(&other, KPOOL_SHUTDOWN_NOW));
	arg.kinds = ALL_KINDS;
	EXPECT_EQ(0, control(&other, KPOOL_IOC_NEXT, &arg));
	EXPECT_EQ(KPOOL_DUTY_NONE, arg.duty.kind);
	EXPECT_EQ(KPOOL_DUTY_ANNOUNCE, next(self, ALL_KINDS, 0));
}

static void share_system(struct client *client)
{
	struct kpool_ioc_bind arg = { sizeof(arg), .flags = KPOOL_BIND_MANAGED, .name = "system" };

	client_open(client, NO_RING);
	if (control(client, KPOOL_IOC_ATTACH, &arg))
		die("cannot attach to system");
}

static int submit_nop(struct client *client, uint64_t tag)
{
	struct kpool_ioc_submit arg = nop_op(tag);

	return control(client, KPOOL_IOC_SUBMIT, &arg);
}

TEST(results_that_one_program_leaves_on_system_hold_up_no_other)
{
	struct client idler, other;
	uint64_t places;

	share_system(&idler);
	share_system(&other);
	places = query(&idler).queue_capacity + query(&idler).max_size;
	for (uint64_t tag = 1; tag <= places; tag++)
		AWAIT(!submit_nop(&idler, tag));
	AWAIT(query(&other).uncollected == places);
	EXPECT_EQ(-EBUSY, submit_nop(&idler, places + 1));
	EXPECT_EQ(0, submit_nop(&other, 1));
	client_close(&idler);
	client_close(&other);
	AWAIT(!pool_figure("system", "uncollected"));
}

TEST_HARNESS_MAIN
