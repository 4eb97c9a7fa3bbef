// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The protocol that the library speaks, step by step, and with every step that is out of order. */
#include <poll.h>

#include "client.h"
#include "suite.h"

#define NO_SUCH_ID 9999

FIXTURE(lent)
{
	struct client client; /* of pool(1, 1, 8), whose one worker is the test's thread */
	struct kpool_duty duty; /* the latest */
};

FIXTURE_SETUP(lent)
{
	struct kpool_ioc_bind arg = pool_of(1, 1, 8);

	arg.workers = KPOOL_WORKERS_PROCESS;
	client_create(&self->client, 0, arg);
}

/* Whatever duties the test has left unfinished. */
FIXTURE_TEARDOWN(lent)
{
	client_close(&self->client);
	AWAIT(!pool_exists(self->client.pool));
}

/* These return the kind of duty, or the error. */
static int ask(FIXTURE_DATA(lent) * self, unsigned int command, void *arg, struct kpool_duty *duty)
{
	int err = control(&self->client, command, arg);

	if (err)
		return err;
	self->duty = *duty;
	return duty->kind;
}

static int submit(FIXTURE_DATA(lent) * self, uint64_t tag, unsigned int flags)
{
	struct kpool_ioc_submit arg = { .size = sizeof(arg), .flags = flags, .tag = tag };

	return ask(self, KPOOL_IOC_SUBMIT, &arg, &arg.duty);
}

static int step(FIXTURE_DATA(lent) * self, uint32_t id, unsigned int what)
{
	struct kpool_ioc_worker arg = { .size = sizeof(arg), .step = what, .duty.id = id };

	return ask(self, KPOOL_IOC_WORKER, &arg, &arg.duty);
}

static int cancel(FIXTURE_DATA(lent) * self, uint64_t tag, unsigned int flags)
{
	struct kpool_ioc_cancel arg = { .size = sizeof(arg), .flags = flags, .tag = tag };

	return ask(self, KPOOL_IOC_CANCEL, &arg, &arg.duty);
}

static int next_chore(FIXTURE_DATA(lent) * self, unsigned int kinds)
{
	struct kpool_ioc_duty arg = { .size = sizeof(arg), .kinds = kinds };

	return ask(self, KPOOL_IOC_NEXT, &arg, &arg.duty);
}

static int finish_duty(struct client *client, uint32_t id, uint64_t tag)
{
	struct kpool_ioc_duty arg = { .size = sizeof(arg), .duty = { .tag = tag, .id = id } };

	return control(client, KPOOL_IOC_FINISH, &arg);
}

/* Returns the id of a worker that is running task 1. */
static uint32_t become_worker(FIXTURE_DATA(lent) * self)
{
	if (submit(self, 1, 0) != KPOOL_DUTY_SPAWN ||
	    step(self, self->duty.id, KPOOL_STEP_START) != KPOOL_DUTY_RUN || self->duty.tag != 1)
		die("the first task did not start a worker");
	return self->duty.id;
}

TEST_F(lent, a_workers_whole_life)
{
	uint32_t id = become_worker(self);

	EXPECT_EQ(KPOOL_DUTY_NONE, submit(self, 2, 0));
	ASSERT_EQ(KPOOL_DUTY_RUN, step(self, id, KPOOL_STEP_NEXT));
	EXPECT_EQ(2, self->duty.tag);
	ASSERT_EQ(0, shut_down(&self->client, 0));
	EXPECT_EQ(KPOOL_DUTY_NONE, step(self, id, KPOOL_STEP_NEXT));
	EXPECT_EQ(-EINVAL, step(self, id, KPOOL_STEP_NEXT));
	EXPECT_EQ(KPOOL_SHUTDOWN, query(&self->client).state);

	EXPECT_EQ(KPOOL_DUTY_NONE, step(self, id, KPOOL_STEP_EXIT));
	EXPECT_EQ(-ENOENT, step(self, id, KPOOL_STEP_EXIT));
	EXPECT_EQ(POLLHUP, events_within(&self->client, LONG_WAIT));
	EXPECT_EQ(2, query(&self->client).completed);
}

TEST_F(lent, an_id_that_names_no_duty_is_refused)
{
	become_worker(self);
	EXPECT_EQ(-ENOENT, step(self, 0, KPOOL_STEP_START));
	EXPECT_EQ(-ENOENT, step(self, NO_SUCH_ID, KPOOL_STEP_NEXT));
	EXPECT_EQ(-ENOENT, finish_duty(&self->client, NO_SUCH_ID, 0));
	EXPECT_EQ(-ENOENT, finish_duty(&self->client, 0, 1));
	EXPECT_EQ(1, query(&self->client).running);
}

TEST_F(lent, a_step_out_of_order_is_refused)
{
	uint32_t id;

	ASSERT_EQ(KPOOL_DUTY_SPAWN, submit(self, 1, 0));
	id = self->duty.id;
	EXPECT_EQ(-EINVAL, step(self, id, KPOOL_STEP_NEXT));
	EXPECT_EQ(-EINVAL, step(self, id, KPOOL_STEP_REPEAT));
	EXPECT_EQ(-EINVAL, step(self, id, KPOOL_STEP_EXIT));

	ASSERT_EQ(KPOOL_DUTY_RUN, step(self, id, KPOOL_STEP_START));
	EXPECT_EQ(-EINVAL, step(self, id, KPOOL_STEP_START));
	EXPECT_EQ(-EINVAL, step(self, id, KPOOL_STEP_REPEAT));
	EXPECT_EQ(-EINVAL, step(self, id, KPOOL_STEP_EXIT + 1));
	EXPECT_EQ(1, query(&self->client).running);
}

static int step_latest(void *arg)
{
	struct _test_data_lent *self = arg;

	return step(self, self->duty.id, KPOOL_STEP_NEXT);
}

static int work_until_retired(void *arg)
{
	return step(arg, become_worker(arg), KPOOL_STEP_NEXT);
}

TEST_F(lent, a_worker_belongs_to_its_thread)
{
	become_worker(self);
	EXPECT_EQ(-EINVAL, actor_join(actor_start(step_latest, self)));
	EXPECT_EQ(1, query(&self->client).running);
}

TEST_F(lent, a_worker_that_waits_in_the_module_cannot_be_finished)
{
	struct actor *worker = actor_start(work_until_retired, self);

	AWAIT(query(&self->client).completed == 1);
	EXPECT_EQ(-ENOENT, finish_duty(&self->client, self->duty.id, 0));
	ASSERT_EQ(0, shut_down(&self->client, 0));
	EXPECT_EQ(KPOOL_DUTY_NONE, actor_join(worker));
}

TEST_F(lent, after_a_failed_spawn_the_task_queues_and_the_module_asks_again)
{
	ASSERT_EQ(KPOOL_DUTY_SPAWN, submit(self, 1, 0));
	EXPECT_EQ(0, finish_duty(&self->client, self->duty.id, 0));
	EXPECT_EQ(-ENOENT, finish_duty(&self->client, self->duty.id, 0));
	EXPECT_EQ(1, query(&self->client).threads_failed);
	EXPECT_EQ(KPOOL_DUTY_NONE, submit(self, 1, KPOOL_SUBMIT_NO_SPAWN));

	ASSERT_EQ(POLLIN, events_within(&self->client, LONG_WAIT));
	ASSERT_EQ(KPOOL_DUTY_SPAWN, next_chore(self, KPOOL_DUTY_BIT(SPAWN)));
	ASSERT_EQ(KPOOL_DUTY_NONE, step(self, self->duty.id, KPOOL_STEP_START));
	EXPECT_EQ(KPOOL_DUTY_RUN, step(self, self->duty.id, KPOOL_STEP_NEXT));
	EXPECT_EQ(1, self->duty.tag);
}

TEST_F(lent, only_a_tagged_function_by_ioctl_is_a_task)
{
	struct kpool_ioc_submit operation = nop_op(1);
	struct kpool_ioc_submit function = { .size = sizeof(function), .tag = 1 };

	EXPECT_EQ(-EINVAL, submit(self, 0, 0));
	EXPECT_EQ(-EINVAL, submit(self, 1, 1U << 16));
	EXPECT_EQ(-EBADRQC, control(&self->client, KPOOL_IOC_SUBMIT, &operation));
	EXPECT_EQ(KPOOL_RESULT_ELSEWHERE, request(&self->client, KPOOL_IOC_SUBMIT, &function));
	EXPECT_EQ(-EOPNOTSUPP, function.duty.result);
	EXPECT_EQ(0, query(&self->client).accepted);
}

TEST_F(lent, one_task_is_with_only_so_many_threads)
{
	become_worker(self);
	ASSERT_EQ(0, retune(&self->client, KPOOL_KEY_QUEUE_CAPACITY, 0));
	ASSERT_EQ(0, retune(&self->client, KPOOL_KEY_REJECT, KPOOL_REJECT_CALLER_RUNS));
	for (int i = 0; i < 1024; i++)
		ASSERT_EQ(KPOOL_DUTY_RUN, submit(self, 2, 0));
	EXPECT_EQ(-EBUSY, submit(self, 2, 0));
	EXPECT_EQ(KPOOL_DUTY_RUN, submit(self, 3, 0));
}

TEST_F(lent, a_cancel_hands_out_one_duty_and_a_seal_lasts_until_it_is_finished)
{
	become_worker(self);
	ASSERT_EQ(KPOOL_DUTY_NONE, submit(self, 2, 0));
	EXPECT_EQ(-EALREADY, submit(self, 2, 0));
	EXPECT_EQ(-EINVAL, cancel(self, 2, KPOOL_CANCEL_KEEP | KPOOL_CANCEL_RUN));
	EXPECT_EQ(-EINVAL, cancel(self, 2, KPOOL_CANCEL_KEEP | KPOOL_CANCEL_INTERRUPT));
	EXPECT_EQ(-ENOENT, cancel(self, 1, KPOOL_CANCEL_KEEP));
	EXPECT_EQ(-ENOENT, cancel(self, 0, 0));

	ASSERT_EQ(KPOOL_DUTY_END, cancel(self, 2, KPOOL_CANCEL_SEAL));
	EXPECT_EQ(-ECANCELED, self->duty.result);
	EXPECT_EQ(-EINVAL, step(self, self->duty.id, KPOOL_STEP_START));
	EXPECT_EQ(-ECANCELED, submit(self, 2, 0));
	EXPECT_EQ(0, finish_duty(&self->client, self->duty.id, 0));
	EXPECT_EQ(KPOOL_DUTY_NONE, submit(self, 2, 0));
}

TEST_F(lent, an_interrupt_is_announced_and_names_the_run)
{
	uint64_t serial, listed = 0;
	struct kpool_ioc_interrupted arg = { sizeof(arg), 1, ADDRESS(&listed) };

	become_worker(self);
	serial = self->duty.serial;
	EXPECT_EQ(0, control(&self->client, KPOOL_IOC_INTERRUPTED, &arg));
	EXPECT_EQ(KPOOL_DUTY_WAIT, cancel(self, 1, KPOOL_CANCEL_INTERRUPT));
	EXPECT_EQ(KPOOL_DUTY_INTERRUPT, next_chore(self, KPOOL_DUTY_BIT(INTERRUPT)));
	EXPECT_EQ(1, control(&self->client, KPOOL_IOC_INTERRUPTED, &arg));
	EXPECT_EQ(serial, listed);
	arg.serials = 0;
	EXPECT_EQ(-EFAULT, control(&self->client, KPOOL_IOC_INTERRUPTED, &arg));
}

TEST_F(lent, a_reclaim_may_be_left_half_done)
{
	become_worker(self);
	for (int tag = 2; tag <= 4; tag++)
		ASSERT_EQ(KPOOL_DUTY_NONE, submit(self, tag, 0));
	EXPECT_EQ(1, shut_down(&self->client, KPOOL_SHUTDOWN_NOW | KPOOL_SHUTDOWN_RECLAIM));
	EXPECT_EQ(KPOOL_DUTY_KEEP, cancel(self, 0, KPOOL_CANCEL_KEEP));
	EXPECT_EQ(2, self->duty.tag);
	EXPECT_EQ(KPOOL_DUTY_END, cancel(self, 0, 0));
	EXPECT_EQ(3, self->duty.tag);
}

TEST_F(lent, another_descriptor_gets_none_of_the_owners_duties)
{
	struct kpool_ioc_duty arg = { .size = sizeof(arg) };
	uint32_t id = become_worker(self);
	struct client other;

	ASSERT_EQ(0, client_attach(&other, NO_RING, self->client.pool));
	EXPECT_EQ(-EPERM, outcome(&other, nop_op(1)));
	EXPECT_EQ(-EPERM, control(&other, KPOOL_IOC_PRESTART, &arg));
	EXPECT_EQ(-ENOENT, cancel_tag(&other, 1, KPOOL_CANCEL_INTERRUPT));
	EXPECT_EQ(-ENOENT, finish_duty(&other, id, 0));

	ASSERT_EQ(KPOOL_DUTY_NONE, submit(self, 2, 0));
	ASSERT_EQ(0, shut_down(&other, KPOOL_SHUTDOWN_NOW));
	arg.kinds = KPOOL_DUTY_BIT(END);
	EXPECT_EQ(0, control(&other, KPOOL_IOC_NEXT, &arg));
	EXPECT_EQ(KPOOL_DUTY_NONE, arg.duty.kind);
	EXPECT_EQ(KPOOL_DUTY_END, next_chore(self, KPOOL_DUTY_BIT(END)));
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
