// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "client.h"

/* The user_data of a command that names no task. */
#define REQUEST_TAG (NR_TAGS - 1)

void set_value(struct kpool_values *values, enum kpool_key key, int64_t value)
{
	values->fields |= 1ULL << key;
	values->value[key] = value;
}

struct kpool_ioc_bind pool_of(unsigned int core, unsigned int max, unsigned int queue)
{
	struct kpool_ioc_bind arg = {
		.size = sizeof(arg),
		.workers = KPOOL_WORKERS_KTHREAD,
		.nice = KPOOL_INHERIT_NICE,
		.name = "test",
	};

	set_value(&arg.settings, KPOOL_KEY_CORE_SIZE, core);
	set_value(&arg.settings, KPOOL_KEY_MAX_SIZE, max);
	set_value(&arg.settings, KPOOL_KEY_QUEUE_CAPACITY, queue);
	set_value(&arg.settings, KPOOL_KEY_KEEP_ALIVE, HOUR);
	return arg;
}

/* By the version, so that a module which has lost its commands cannot pass. */
int ring_if_any(void)
{
	return kernel_is_at_least(6, 0) ? 0 : NO_RING;
}

void client_open(struct client *client, int ring_flags)
{
	/* A polling thread that spins would take one of the machine's two CPUs. */
	struct io_uring_params params = { .flags = ring_flags, .sq_thread_idle = 1 };
	int err;

	*client = (struct client){ .ring_flags = ring_flags };
	client->fd = open("/dev/kpool", O_RDWR | O_CLOEXEC);
	MUST(client->fd);
	if (ring_flags == NO_RING)
		return;

	err = io_uring_queue_init_params(RING_ENTRIES, &client->ring, &params);
	if (err)
		die("cannot make a ring: %s", strerror(-err));
}

void client_create(struct client *client, int ring_flags, struct kpool_ioc_bind arg)
{
	int err;

	client_open(client, ring_flags);
	err = control(client, KPOOL_IOC_CREATE, &arg);
	if (err)
		die("a pool was refused: %d, %s", err, arg.why.text);
	memcpy(client->pool, arg.name, sizeof(arg.name));
}

int client_attach(struct client *client, int ring_flags, const char *pool)
{
	struct kpool_ioc_bind arg = { .size = sizeof(arg) };

	client_open(client, ring_flags);
	snprintf(arg.name, sizeof(arg.name), "%s", pool);
	memcpy(client->pool, arg.name, sizeof(arg.name));
	return control(client, KPOOL_IOC_ATTACH, &arg);
}

void client_close(struct client *client)
{
	if (client->ring_flags != NO_RING)
		io_uring_queue_exit(&client->ring);
	close(client->fd);
}

int control(struct client *client, unsigned int command, void *arg)
{
	int ret = ioctl(client->fd, command, arg);

	return ret < 0 ? -errno : ret;
}

struct io_uring_sqe *prepare_command(struct client *client, unsigned int command, void *arg,
				     uint64_t user_data)
{
	struct io_uring_sqe *sqe;

	AWAIT((sqe = io_uring_get_sqe(&client->ring)));
	io_uring_prep_rw(IORING_OP_URING_CMD, sqe, client->fd, NULL, 0, 0);
	sqe->cmd_op = command;
	sqe->addr3 = ADDRESS(arg);
	sqe->user_data = user_data;
	return sqe;
}

static void issue(struct client *client, unsigned int command, void *arg, uint64_t user_data)
{
	int ret;

	prepare_command(client, command, arg, user_data);
	ret = io_uring_submit(&client->ring);
	if (ret < 0)
		die("the ring took no command: %s", strerror(-ret));
}

int request(struct client *client, unsigned int command, void *arg)
{
	if (client->ring_flags == NO_RING)
		return control(client, command, arg);

	issue(client, command, arg, REQUEST_TAG);
	return result_of(client, REQUEST_TAG);
}

static struct kpool_ioc_submit operation(uint64_t tag, struct kpool_op op)
{
	return (struct kpool_ioc_submit){ .size = sizeof(struct kpool_ioc_submit),
					  .tag = tag,
					  .op = op };
}

struct kpool_ioc_submit nop_op(uint64_t tag)
{
	return operation(tag, (struct kpool_op){ .opcode = KPOOL_OP_NOP });
}

struct kpool_ioc_submit sleep_op(uint64_t tag, int64_t ns)
{
	return operation(tag, (struct kpool_op){ .opcode = KPOOL_OP_SLEEP, .length = ns });
}

struct kpool_ioc_submit digest_op(uint64_t tag, int fd, void *output)
{
	return operation(tag, (struct kpool_op){ .opcode = KPOOL_OP_DIGEST,
						 .arg = KPOOL_SHA256,
						 .fd = fd,
						 .length = KPOOL_TO_END,
						 .output = ADDRESS(output) });
}

struct kpool_ioc_submit copy_op(uint64_t tag, int from, int to, uint64_t *copied)
{
	return operation(tag, (struct kpool_op){ .opcode = KPOOL_OP_COPY,
						 .fd = from,
						 .fd_out = to,
						 .length = KPOOL_TO_END,
						 .output = ADDRESS(copied) });
}

/* By ioctl, to leave the ring as the test has it. */
struct kpool_stats query(struct client *client)
{
	struct kpool_ioc_query arg = { .size = sizeof(arg) };
	int err = control(client, KPOOL_IOC_QUERY, &arg);

	if (err)
		die("cannot query %s: %s", client->pool, strerror(-err));
	return arg.stats;
}

void launch(struct client *client, struct kpool_ioc_submit arg)
{
	uint64_t accepted = query(client).accepted;
	int err = 0;

	if (client->ring_flags == NO_RING)
		err = control(client, KPOOL_IOC_SUBMIT, &arg);
	else
		issue(client, KPOOL_IOC_SUBMIT, &arg, arg.tag);
	if (err)
		die("task %llu was refused: %s", arg.tag, strerror(-err));
	AWAIT(query(client).accepted > accepted);
}

static void note_result(struct client *client, uint64_t tag, int result)
{
	if (tag >= NR_TAGS || client->arrived[tag])
		die("a stray result of %d for task %ju", result, tag);
	client->arrived[tag] = true;
	client->results[tag] = result;
}

static void reap_ring(struct client *client)
{
	struct __kernel_timespec patience = { .tv_sec = LONG_WAIT / SECOND };
	struct io_uring_cqe *cqe;
	int err = io_uring_wait_cqe_timeout(&client->ring, &cqe, &patience);

	if (err == -EINTR)
		return;
	if (err)
		die("no completion came: %s", strerror(-err));
	note_result(client, cqe->user_data, cqe->res);
	io_uring_cqe_seen(&client->ring, cqe);
}

static void reap_device(struct client *client)
{
	struct kpool_ioc_duty arg = { .size = sizeof(arg), .kinds = KPOOL_DUTY_BIT(END) };

	if (events_within(client, LONG_WAIT) != POLLIN)
		die("the device never became readable");
	if (control(client, KPOOL_IOC_NEXT, &arg) || arg.duty.kind != KPOOL_DUTY_END)
		die("the device was readable, but had no result");
	note_result(client, arg.duty.tag, arg.duty.result);
}

static int take_result(struct client *client, uint64_t tag, void (*reap)(struct client *client))
{
	while (!client->arrived[tag])
		reap(client);
	client->arrived[tag] = false;
	return client->results[tag];
}

int result_of(struct client *client, uint64_t tag)
{
	return take_result(client, tag, client->ring_flags == NO_RING ? reap_device : reap_ring);
}

int next_result_of(struct client *client, uint64_t tag)
{
	return take_result(client, tag, reap_device);
}

int outcome(struct client *client, struct kpool_ioc_submit arg)
{
	int ret = request(client, KPOOL_IOC_SUBMIT, &arg);

	return ret || client->ring_flags != NO_RING ? ret : result_of(client, arg.tag);
}

int cancel_tag(struct client *client, uint64_t tag, unsigned int flags)
{
	struct kpool_ioc_cancel arg = { .size = sizeof(arg), .flags = flags, .tag = tag };

	return request(client, KPOOL_IOC_CANCEL, &arg);
}

int retune(struct client *client, enum kpool_key key, int64_t value)
{
	struct kpool_ioc_reconfigure arg = { .size = sizeof(arg) };

	set_value(&arg.settings, key, value);
	return control(client, KPOOL_IOC_RECONFIGURE, &arg);
}

int shut_down(struct client *client, unsigned int flags)
{
	struct kpool_ioc_shutdown arg = { .size = sizeof(arg), .flags = flags };

	return control(client, KPOOL_IOC_SHUTDOWN, &arg);
}

/* A ring's completions interrupt the wait. */
int await_pool(struct client *client, enum kpool_wait what, int64_t timeout_ns)
{
	struct kpool_ioc_wait arg = { .size = sizeof(arg), .what = what, .timeout_ns = timeout_ns };
	int ret;

	do
		ret = control(client, KPOOL_IOC_WAIT, &arg);
	while (ret == -EINTR);
	return ret;
}

int events_within(struct client *client, int64_t timeout_ns)
{
	struct pollfd source = { .fd = client->fd, .events = POLLIN };

	while (poll(&source, 1, timeout_ns / MS) < 0)
		if (errno != EINTR)
			die("cannot poll the device: %m");
	return source.revents;
}

int memory_file(const char *text, off_t size)
{
	int fd = memfd_create("test", MFD_CLOEXEC);

	MUST(fd);
	MUST(write(fd, text, strlen(text)));
	MUST(ftruncate(fd, size));
	return fd;
}
