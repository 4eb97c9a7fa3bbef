// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Each kind of bad input to /dev/kpool gets its own error, and changes nothing. */
#include <poll.h>

#include "client.h"
#include "suite.h"

/* A good argument with one member changed. */
#define WITH(good, member, value)           \
	({                                  \
		__auto_type changed = good; \
		changed.member = (value);   \
		changed;                    \
	})

/* The two numbers after PRESTART are not in use. */
static int next_command(int command)
{
	return command == KPOOL_IOC_PRESTART ? KPOOL_IOC_QUERY : command + 1;
}

#define FOR_EACH_COMMAND(first) \
	for (int command = (first); command <= KPOOL_IOC_INSPECT; command = next_command(command))

FIXTURE(bad)
{
	struct client client;
	struct kpool_ioc_query before;
};

FIXTURE_VARIANT(bad)
{
	int ring_flags;
};

FIXTURE_VARIANT_ADD(bad, ioctl) {
	NO_RING
};
FIXTURE_VARIANT_ADD(bad, ring) {
	0
};

/* Task 1 runs and task 2 waits. */
FIXTURE_SETUP(bad)
{
	client_create(&self->client, variant->ring_flags, pool_of(1, 2, 8));
	ASSERT_EQ(0, retune(&self->client, KPOOL_KEY_ALERT_AGE, 0));
	launch(&self->client, sleep_op(1, HOUR));
	launch(&self->client, nop_op(2));
	self->before.size = sizeof(self->before);
	ASSERT_EQ(0, control(&self->client, KPOOL_IOC_QUERY, &self->before));
}

FIXTURE_TEARDOWN(bad)
{
	struct kpool_ioc_query after = { .size = sizeof(after) };

	EXPECT_EQ(0, control(&self->client, KPOOL_IOC_QUERY, &after));
	after.stats.uptime_ns = self->before.stats.uptime_ns;
	after.stats.oldest_wait_ns = self->before.stats.oldest_wait_ns;
	after.stats.longest_run_ns = self->before.stats.longest_run_ns;
	EXPECT_EQ(0, memcmp(&self->before, &after, sizeof(after)));
	EXPECT_EQ(0, events_within(&self->client, 0));
}

TEST_F(bad, submit)
{
	struct kpool_ioc_submit periodic = WITH(nop_op(3), schedule, KPOOL_FIXED_RATE);
	struct kpool_ioc_submit delayed = WITH(nop_op(3), schedule, KPOOL_AFTER_DELAY);
	struct client *client = &self->client;

	EXPECT_EQ(-EINVAL, outcome(client, WITH(nop_op(3), flags, 1U << 16)));
	EXPECT_EQ(-EINVAL, outcome(client, WITH(nop_op(3), flags, KPOOL_SUBMIT_FROM_TASK)));
	EXPECT_EQ(-EBADRQC, outcome(client, WITH(nop_op(3), op.opcode, KPOOL_OP_NONE)));
	EXPECT_EQ(-EBADRQC, outcome(client, WITH(nop_op(3), op.opcode, KPOOL_OP_WRITE + 1)));
	EXPECT_EQ(-EBADRQC, outcome(client, WITH(nop_op(3), op.opcode, -1)));
	EXPECT_EQ(-EINVAL, outcome(client, WITH(nop_op(3), priority, KPOOL_PRIORITY_LOW + 1)));
	EXPECT_EQ(-EINVAL, outcome(client, WITH(nop_op(3), schedule, KPOOL_FIXED_DELAY + 1)));
	EXPECT_EQ(-EINVAL, outcome(client, WITH(nop_op(3), delay_ns, 1)));
	EXPECT_EQ(-EINVAL, outcome(client, WITH(delayed, delay_ns, -1)));
	EXPECT_EQ(-ERANGE, outcome(client, WITH(periodic, period_ns, KPOOL_MIN_PERIOD_NS - 1)));
	EXPECT_EQ(-EINVAL, outcome(client, WITH(nop_op(3), queue_timeout_ns, -1)));
	EXPECT_EQ(-EINVAL, outcome(client, WITH(nop_op(3), run_timeout_ns, -1)));
	EXPECT_EQ(-EINVAL, outcome(client, WITH(nop_op(3), slice_ns, -1)));
	EXPECT_EQ(-EINVAL, outcome(client, WITH(nop_op(3), deadline_ns, -1)));
	EXPECT_EQ(-EINVAL, outcome(client, WITH(nop_op(3), wait_ns, 1)));
	EXPECT_EQ(-EINVAL, outcome(client, sleep_op(3, -1)));
}

TEST_F(bad, task_submitted_twice)
{
	EXPECT_EQ(-EALREADY, outcome(&self->client, nop_op(1)));
	EXPECT_EQ(-EALREADY, outcome(&self->client, nop_op(2)));
}

TEST_F(bad, descriptor)
{
	int file = memory_file("abc", 3), ends[2];
	struct client *client = &self->client;

	EXPECT_EQ(-EBADF, outcome(client, digest_op(3, -1, NULL)));
	EXPECT_EQ(-EBADF, outcome(client, copy_op(3, file, 999, NULL)));
	EXPECT_EQ(-EBADF, outcome(client, digest_op(3, open("/proc/self/exe", O_PATH), NULL)));
	ASSERT_EQ(0, pipe(ends));
	EXPECT_EQ(-EOPNOTSUPP, outcome(client, digest_op(3, ends[0], NULL)));
	EXPECT_EQ(-EOPNOTSUPP, outcome(client, digest_op(3, client->fd, NULL)));
	if (variant->ring_flags != NO_RING)
		EXPECT_EQ(-EOPNOTSUPP,
			  outcome(client, copy_op(3, file, client->ring.ring_fd, NULL)));
	EXPECT_EQ(-EINVAL, outcome(client, WITH(digest_op(3, file, NULL), op.arg, 2)));
	EXPECT_EQ(-EINVAL, outcome(client, WITH(digest_op(3, file, NULL), op.offset, -1)));
}

TEST_F(bad, size)
{
	struct {
		struct kpool_ioc_query known;
		uint64_t newer;
	} longer = { .known.size = sizeof(longer) };
	struct client *client = &self->client;
	uint32_t only_a_size = sizeof(only_a_size);

	FOR_EACH_COMMAND(KPOOL_IOC_CREATE)
		EXPECT_EQ(-EMSGSIZE, control(client, command, &only_a_size));
	EXPECT_EQ(-EMSGSIZE, outcome(client, WITH(nop_op(3), size, 0)));
	EXPECT_EQ(-EMSGSIZE, outcome(client, WITH(nop_op(3), size, -1)));
	EXPECT_EQ(0, request(client, KPOOL_IOC_QUERY, &longer));
	longer.newer = 1;
	EXPECT_EQ(-E2BIG, request(client, KPOOL_IOC_QUERY, &longer));
}

TEST_F(bad, address)
{
	static const struct kpool_ioc_cancel cancel = { .size = sizeof(cancel), .tag = 2 };
	static const struct kpool_ioc_submit submit = {
		.size = sizeof(submit),
		.op.opcode = KPOOL_OP_NOP,
	};
	struct client *client = &self->client;

	FOR_EACH_COMMAND(KPOOL_IOC_CREATE)
		EXPECT_EQ(-EFAULT, control(client, command, NULL));
	EXPECT_EQ(-EFAULT, request(client, KPOOL_IOC_SUBMIT, NULL));
	EXPECT_EQ(-EFAULT, outcome(client, WITH(nop_op(3), label, 1)));
	/* These can be read, but cannot take the answer. */
	EXPECT_EQ(-EFAULT, control(client, KPOOL_IOC_SUBMIT, (void *)&submit));
	EXPECT_EQ(-EFAULT, request(client, KPOOL_IOC_CANCEL, (void *)&cancel));
}

TEST_F(bad, command_or_flag)
{
	struct kpool_ioc_query padded = { .size = sizeof(padded), .pad = 1 };
	struct kpool_ioc_duty next = { .size = sizeof(next), .kinds = 1U << 31 };
	struct kpool_ioc_shutdown stop = { .size = sizeof(stop) };
	struct client *client = &self->client;

	EXPECT_EQ(-ENOTTY, request(client, _IO(KPOOL_IOC_MAGIC, 255), &stop));
	if (variant->ring_flags != NO_RING)
		EXPECT_EQ(-ENOTTY, request(client, KPOOL_IOC_SHUTDOWN, &stop));
	EXPECT_EQ(-EINVAL, request(client, KPOOL_IOC_QUERY, &padded));
	EXPECT_EQ(-EINVAL, control(client, KPOOL_IOC_NEXT, &next));
	EXPECT_EQ(-EINVAL, cancel_tag(client, 0, 0));
	EXPECT_EQ(-EINVAL, cancel_tag(client, 2, KPOOL_CANCEL_KEEP));
	EXPECT_EQ(-EINVAL, cancel_tag(client, 2, 1U << 16));
	EXPECT_EQ(-EINVAL, shut_down(client, 1U << 16));
	EXPECT_EQ(-EINVAL, shut_down(client, KPOOL_SHUTDOWN_DRAIN));
	EXPECT_EQ(-EINVAL, shut_down(client, KPOOL_SHUTDOWN_NOW | KPOOL_SHUTDOWN_RECLAIM));
	EXPECT_EQ(-EINVAL, shut_down(client, KPOOL_SHUTDOWN_NOW | KPOOL_SHUTDOWN_DETACH));
	EXPECT_EQ(-EINVAL, await_pool(client, KPOOL_WAIT_STARTED + 1, 0));
	EXPECT_EQ(-EINVAL, await_pool(client, KPOOL_WAIT_IDLE, -1));
}

TEST_F(bad, setting)
{
	struct kpool_ioc_reconfigure arg = { .size = sizeof(arg),
					     .settings = pool_of(9, 3, 99).settings };
	struct client *client = &self->client;

	EXPECT_EQ(-EINVAL, control(client, KPOOL_IOC_RECONFIGURE, &arg));
	EXPECT_STREQ("core_size 9 is above max_size 3", arg.why.text);
	EXPECT_EQ(-ERANGE, retune(client, KPOOL_KEY_MAX_SIZE, 0));
	EXPECT_EQ(-ERANGE, retune(client, KPOOL_KEY_MAX_SIZE, KPOOL_MAX_WORKERS + 1));
	EXPECT_EQ(-ERANGE, retune(client, KPOOL_KEY_MAX_SIZE, (1LL << 32) + 4));
	EXPECT_EQ(-EINVAL, retune(client, KPOOL_KEY_KEEP_ALIVE, -1));
	EXPECT_EQ(-EINVAL, retune(client, KPOOL_KEY_REJECT, KPOOL_REJECT_BLOCK + 1));
	EXPECT_EQ(-EINVAL, retune(client, KPOOL_NR_KEYS, 0));
}

static void try_parents_pool(const void *arg)
{
	struct client client = *(const struct client *)arg;

	/* The ring is shared memory, so the parent must not use it meanwhile. */
	if (outcome(&client, nop_op(3)) == -ECHILD && cancel_tag(&client, 2, 0) == -ECHILD &&
	    shut_down(&client, 0) == -ECHILD)
		say(STDOUT_FILENO, "refused");
}

TEST_F(bad, process)
{
	struct child child = child_start(try_parents_pool, &self->client);

	EXPECT_STREQ("refused", hear(child.line));
	EXPECT_EQ(0, child_join(&child));
}

TEST_F(bad, second_pool)
{
	struct kpool_ioc_bind another = pool_of(1, 1, 1);
	struct kpool_ioc_bind system = { .size = sizeof(system), .name = "system" };

	EXPECT_EQ(-EISCONN, control(&self->client, KPOOL_IOC_CREATE, &another));
	EXPECT_EQ(-EISCONN, control(&self->client, KPOOL_IOC_ATTACH, &system));
}

FIXTURE(unbound)
{
	struct client client;
};

FIXTURE_SETUP(unbound)
{
	client_open(&self->client, ring_if_any());
}

/* Whatever was refused, the descriptor is as good as new. */
FIXTURE_TEARDOWN(unbound)
{
	struct kpool_ioc_bind arg = pool_of(1, 1, 1);

	EXPECT_EQ(0, control(&self->client, KPOOL_IOC_CREATE, &arg));
}

static int try_create(struct client *client, struct kpool_ioc_bind arg)
{
	int err = control(client, KPOOL_IOC_CREATE, &arg);

	if (err && err != -EFAULT && !arg.why.text[0])
		die("error %d came without a reason", err);
	return err;
}

/* The name is @length times @character. */
static int try_name(struct client *client, char character, size_t length)
{
	struct kpool_ioc_bind arg = pool_of(1, 1, 1);

	memset(arg.name, character, length);
	return try_create(client, arg);
}

TEST_F(unbound, has_no_pool_to_work_on)
{
	struct kpool_ioc_bind arg = { .size = sizeof(arg), .name = "nothing" };
	struct client *client = &self->client;

	EXPECT_EQ(-ENOENT, control(client, KPOOL_IOC_ATTACH, &arg));
	FOR_EACH_COMMAND(KPOOL_IOC_SUBMIT)
		EXPECT_EQ(-ENOTCONN, control(client, command, &arg));
	EXPECT_EQ(-ENOTCONN, outcome(client, nop_op(1)));
	EXPECT_EQ(POLLERR, events_within(client, 0));
}

TEST_F(unbound, a_pool_of_the_programs_threads_is_refused_with_the_cure)
{
	struct kpool_ioc_bind arg = WITH(pool_of(1, 1, 1), workers, KPOOL_WORKERS_PROCESS);

	EXPECT_EQ(-EPROTONOSUPPORT, control(&self->client, KPOOL_IOC_CREATE, &arg));
	EXPECT_NE(NULL, strstr(arg.why.text, "libkpool 0.2"));
}

TEST_F(unbound, bad_sizes)
{
	struct client *client = &self->client;

	EXPECT_EQ(-EINVAL, try_create(client, pool_of(3, 2, 1)));
	EXPECT_EQ(-ERANGE, try_create(client, pool_of(0, 0, 1)));
	EXPECT_EQ(-ERANGE, try_create(client, pool_of(1, KPOOL_MAX_WORKERS + 1, 1)));
	EXPECT_EQ(-ERANGE, try_create(client, pool_of(1, 1, KPOOL_MAX_CAPACITY + 1U)));
}

TEST_F(unbound, bad_names)
{
	struct client *client = &self->client;

	for (const char *character = "./@ %\n\033\377"; *character; character++)
		EXPECT_EQ(-EILSEQ, try_name(client, *character, 1));
	EXPECT_EQ(-ENAMETOOLONG, try_name(client, 'a', KPOOL_NAME_MAX + 1));
	EXPECT_EQ(-ENAMETOOLONG, try_name(client, 'a', KPOOL_NAME_SIZE));
}

TEST_F(unbound, bad_flags_and_placement)
{
	struct kpool_ioc_bind good = pool_of(1, 1, 1);
	struct kpool_ioc_bind masked = WITH(good, cpus_size, sizeof(uint64_t));
	struct client *client = &self->client;
	uint64_t no_cpus = 0;

	EXPECT_EQ(-EINVAL, try_create(client, WITH(good, flags, 1U << 31)));
	EXPECT_EQ(-EINVAL, try_create(client, WITH(good, workers, KPOOL_WORKERS_KTHREAD + 1)));
	EXPECT_EQ(-EINVAL, try_create(client, WITH(good, settings.fields, 1ULL << 63)));
	EXPECT_EQ(-ERANGE, try_create(client, WITH(good, nice, 20)));
	EXPECT_EQ(-EFAULT, try_create(client, masked));
	EXPECT_EQ(-EINVAL, try_create(client, WITH(masked, cpus, ADDRESS(&no_cpus))));
}

TEST_HARNESS_MAIN
