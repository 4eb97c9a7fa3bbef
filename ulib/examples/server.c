// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * server: an io_uring event loop that leaves blocking work to a pool.
 *
 * It prints its port on 127.0.0.1. A client sends a line with a number of
 * milliseconds, for which a worker blocks, as it might on a database. The
 * answer is "done", or at once "busy" if the pool is full. SIGINT or SIGTERM
 * answers "stopped" to every accepted request, and ends the server.
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <kpool.h>
#include <liburing.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#define MAX_FD 256
#define MAX_MS 3600000

/* A CQE's user_data is one of these, and a descriptor. */
enum event {
	ACCEPTED,
	RECEIVED,
	WORKED,
	TIMER,
	SIGNALLED
};

struct client {
	struct kpool_loop_request request;
	long ms;
	size_t length;
	char line[16];
};

static struct client clients[MAX_FD];
static struct io_uring ring;
static struct kpool_loop *loop;
static struct kpool *pool;
static unsigned int working;
static bool stopping;

static uint64_t tag(enum event event, int fd)
{
	return (uint64_t)event << 32 | fd;
}

static void check(int ret, const char *action)
{
	if (ret < 0)
		errx(1, "cannot %s: %s", action, strerror(-ret));
}

static void accept_next(int listener)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);

	io_uring_prep_accept(sqe, listener, NULL, NULL, SOCK_CLOEXEC);
	sqe->user_data = tag(ACCEPTED, listener);
}

static void receive(int fd)
{
	static struct __kernel_timespec timeout = { .tv_sec = 60 };
	struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);
	struct client *client = &clients[fd];

	io_uring_prep_recv(sqe, fd, client->line + client->length,
			   sizeof(client->line) - 1 - client->length, 0);
	sqe->user_data = tag(RECEIVED, fd);
	sqe->flags |= IOSQE_IO_LINK;

	sqe = io_uring_get_sqe(&ring);
	io_uring_prep_link_timeout(sqe, &timeout, 0);
	sqe->user_data = tag(TIMER, fd);
}

/* One word always fits in an unused socket's buffer. */
static void answer(int fd, const char *text)
{
	send(fd, text, strlen(text), MSG_DONTWAIT | MSG_NOSIGNAL);
	close(fd);
}

static int work(struct kpool_task *task)
{
	return kpool_sleep(((struct client *)task)->ms * 1000000LL);
}

static void offload(int fd)
{
	struct client *client = &clients[fd];
	char *end;
	int ret;

	client->ms = strtol(client->line, &end, 10);
	if (end == client->line || (*end != '\n' && *end != '\r') || client->ms < 0 ||
	    client->ms > MAX_MS) {
		answer(fd, "expected a line with 0 to 3600000 milliseconds\n");
		return;
	}

	client->request.task.run = work;
	client->request.user_data = tag(WORKED, fd);
	ret = kpool_loop_submit(loop, pool, &client->request);
	if (ret)
		answer(fd, ret == -EBUSY ? "busy\n" : "stopped\n");
	else
		working++;
}

static void on_accepted(int listener, int fd)
{
	check(fd, "accept");
	accept_next(listener);
	if (fd >= MAX_FD) {
		answer(fd, "busy\n");
		return;
	}
	memset(&clients[fd], 0, sizeof(clients[fd]));
	receive(fd);
}

static void on_received(int fd, int count)
{
	struct client *client = &clients[fd];

	if (count <= 0) {
		close(fd);
		return;
	}
	client->length += count;
	if (strchr(client->line, '\n') || client->length == sizeof(client->line) - 1)
		offload(fd);
	else
		receive(fd);
}

static void on_worked(int fd, int result)
{
	/* Asking also shows ThreadSanitizer that the worker is done with the client. */
	if (kpool_loop_holds(&clients[fd].request))
		errx(1, "a result came before its request had ended");
	working--;
	answer(fd, result ? "stopped\n" : "done\n");
}

static void dispatch(enum event event, int fd, int result)
{
	switch (event) {
	case ACCEPTED:
		on_accepted(fd, result);
		break;
	case RECEIVED:
		on_received(fd, result);
		break;
	case WORKED:
		on_worked(fd, result);
		break;
	case TIMER: /* the receive that it cuts short fails too */
		break;
	case SIGNALLED:
		stopping = true;
		kpool_shutdown_now(pool, NULL);
		break;
	}
}

/* A submit before each event leaves room for the three entries that one can need. */
static void serve(void)
{
	while (!stopping || working) {
		struct io_uring_cqe *cqe;
		int ret;

		check(io_uring_submit(&ring), "submit");
		ret = io_uring_wait_cqe(&ring, &cqe);
		if (ret == -EINTR)
			continue;
		check(ret, "wait for an event");
		dispatch(cqe->user_data >> 32, (uint32_t)cqe->user_data, cqe->res);
		io_uring_cqe_seen(&ring, cqe);
	}
}

static void watch_signals(void)
{
	struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (fd < 0)
		err(1, "cannot watch signals");
	io_uring_prep_poll_add(sqe, fd, POLLIN);
	sqe->user_data = tag(SIGNALLED, fd);
}

static void listen_on_loopback(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, {} };
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	socklen_t size = sizeof(address);

	if (fd < 0 || bind(fd, &address, size) || listen(fd, SOMAXCONN) ||
	    getsockname(fd, &address, &size))
		err(1, "cannot listen on 127.0.0.1");
	accept_next(fd);
	printf("%u\n", ntohs(address.sin_port));
	fflush(stdout);
}

int main(int argc, char **argv)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	struct kpool_error why;

	if (argc != 1)
		errx(2, "usage: server");

	/* KPOOL_REJECT_ABORT, the default, never makes the loop wait or do the work itself. */
	config.name = "server";
	config.core_size = 2;
	config.max_size = 4;
	config.queue_capacity = 4;
	if (kpool_create_explained(&config, &pool, &why))
		errx(1, "%s", why.text);
	check(io_uring_queue_init(MAX_FD, &ring, 0), "set up io_uring");
	check(kpool_loop_create_uring(ring.ring_fd, &loop), "attach to the ring");

	watch_signals();
	listen_on_loopback();
	serve();

	kpool_destroy(pool);
	check(kpool_loop_destroy(loop), "deliver a result");
	io_uring_queue_exit(&ring);
	return 0;
}
