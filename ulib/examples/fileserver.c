// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * fileserver: an event loop that leaves reading and writing to kthreads or, without
 * the module, to threads of its own.
 *
 * It serves the files of a directory, and prints its port on 127.0.0.1. A client sends
 * "get NAME OFFSET LENGTH", or "put NAME OFFSET LENGTH" followed by the bytes. The answer
 * is "ok COUNT", followed for a get by the bytes; "busy" at once if the queue is full;
 * "late" if the disk kept the request past its deadline; or "error: CAUSE".
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <kpool-ops.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MAX_CLIENTS 64
#define MAX_LINE 320
#define MAX_LENGTH 65536
#define DEADLINE_NS 1000000000LL
#define CLIENT_SECONDS 60

struct client {
	struct kpool_loop_request request;
	struct pollfd *socket; /* its events are 0 while the pool has the request */
	time_t accepted_at;
	int file;
	bool gets;
	uint64_t count;
	size_t received;
	char *unsent, *end; /* of the answer */
	/* The request; then a get's bytes at MAX_LINE, with the answer's line just before them. */
	char buffer[MAX_LINE + MAX_LENGTH];
};

enum {
	LISTENER = MAX_CLIENTS,
	RESULTS,
	NR_SOURCES
};

static struct pollfd sources[NR_SOURCES];
static struct client clients[MAX_CLIENTS];
static struct kpool_loop *loop;
static struct kpool *pool;
static int directory;

static void hang_up(struct client *client)
{
	close(client->socket->fd);
	client->socket->fd = -1;
	sources[LISTENER].events = POLLIN;
}

static void answer(struct client *client, int result)
{
	char line[MAX_LINE], *bytes = client->buffer + MAX_LINE;
	int length;

	if (!result)
		length = sprintf(line, "ok %ju\n", (uintmax_t)client->count);
	else if (result == -EBUSY)
		length = sprintf(line, "busy\n");
	else if (result == -ETIMEDOUT || result == -EINTR)
		length = sprintf(line, "late\n");
	else
		length = snprintf(line, sizeof(line), "error: %s\n", strerror(-result));

	client->unsent = memcpy(bytes - length, line, length);
	client->end = bytes + (client->gets && !result ? client->count : 0);
	client->socket->events = POLLOUT;
	if (client->file >= 0)
		close(client->file);
}

static bool parse_number(const char *word, uint64_t most, uint64_t *number)
{
	char *end;

	if (!word)
		return false;
	*number = strtoull(word, &end, 10);
	return !*end && *number <= most;
}

/* Returns 0 once the task is ready, -EAGAIN if the request is incomplete, or what is wrong. */
static int prepare(struct client *client)
{
	char *newline = memchr(client->buffer, '\n', client->received);
	char line[MAX_LINE], *words[5], *rest;
	uint64_t offset, length;

	if (!newline || newline >= client->buffer + MAX_LINE)
		return client->received < MAX_LINE ? -EAGAIN : -EBADMSG;

	snprintf(line, sizeof(line), "%.*s", (int)(newline - client->buffer), client->buffer);
	for (int i = 0; i < 5; i++)
		words[i] = strtok_r(i ? NULL : line, " \t\r", &rest);
	if (!parse_number(words[2], INT64_MAX, &offset) ||
	    !parse_number(words[3], MAX_LENGTH, &length) || words[4] || strchr(words[1], '/'))
		return -EBADMSG;
	client->gets = !strcasecmp(words[0], "get");
	if (!client->gets && strcasecmp(words[0], "put") != 0)
		return -EBADMSG;
	if (!client->gets && newline + 1 + length > client->buffer + client->received)
		return -EAGAIN;

	client->file = openat(directory, words[1],
			      (client->gets ? O_RDONLY : O_WRONLY | O_CREAT) | O_NOFOLLOW |
				      O_NONBLOCK | O_CLOEXEC,
			      0666);
	if (client->file < 0)
		return errno == EAGAIN ? -EBUSY : -errno;
	if (client->gets)
		kpool_prep_read(&client->request.task, client->file, offset, length,
				client->buffer + MAX_LINE, &client->count);
	else
		kpool_prep_write(&client->request.task, client->file, offset, length, newline + 1,
				 &client->count);
	return 0;
}

static void receive(struct client *client)
{
	ssize_t n = recv(client->socket->fd, client->buffer + client->received,
			 sizeof(client->buffer) - client->received, 0);
	int ret;

	if (n <= 0) {
		hang_up(client);
		return;
	}

	client->received += n;
	ret = prepare(client);
	if (ret == -EAGAIN)
		return;
	if (!ret)
		ret = kpool_loop_submit(loop, pool, &client->request);
	if (ret) {
		answer(client, ret);
		return;
	}
	/* poll() ignores a negative descriptor. Even a hang-up must wait: the buffer is in use. */
	client->socket->fd = ~client->socket->fd;
	client->socket->events = 0;
}

static void collect_results(void)
{
	struct kpool_loop_request *request;

	while ((request = kpool_loop_reap(loop))) {
		struct client *client = (struct client *)request;

		client->socket->fd = ~client->socket->fd;
		answer(client, request->result);
	}
}

static void transmit(struct client *client)
{
	ssize_t n = send(client->socket->fd, client->unsent, client->end - client->unsent,
			 MSG_NOSIGNAL);

	if (n > 0)
		client->unsent += n;
	if (n <= 0 || client->unsent == client->end)
		hang_up(client);
}

/* With no place free, new clients wait in the listener's backlog. */
static void accept_clients(void)
{
	for (int i = 0; i < MAX_CLIENTS; i++) {
		if (sources[i].fd != -1)
			continue;
		sources[i].fd = accept4(sources[LISTENER].fd, NULL, NULL, SOCK_NONBLOCK);
		if (sources[i].fd < 0)
			return;
		sources[i].events = POLLIN;
		clients[i].socket = &sources[i];
		clients[i].accepted_at = time(NULL);
		clients[i].file = -1;
		clients[i].received = 0;
	}
	sources[LISTENER].events = 0;
}

static void serve_once(void)
{
	if (poll(sources, NR_SOURCES, 1000) < 0)
		return;

	for (int i = 0; i < MAX_CLIENTS; i++) {
		if (sources[i].fd < 0)
			continue;
		if (time(NULL) - clients[i].accepted_at > CLIENT_SECONDS)
			hang_up(&clients[i]);
		else if (sources[i].revents)
			(sources[i].events == POLLIN ? receive : transmit)(&clients[i]);
	}
	if (sources[RESULTS].revents)
		collect_results();
	if (sources[LISTENER].revents)
		accept_clients();
}

static int listen_on_any_port(void)
{
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
	struct sockaddr_in where = { .sin_family = AF_INET };
	socklen_t size = sizeof(where);

	where.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	if (fd < 0 || bind(fd, &where, size) || listen(fd, 256) || getsockname(fd, &where, &size))
		err(1, "cannot listen on 127.0.0.1");
	dprintf(STDOUT_FILENO, "%u\n", ntohs(where.sin_port));
	return fd;
}

static void create_pool(char **settings)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	struct kpool_error why;

	config.name = "fileserver";
	config.workers = KPOOL_WORKERS_KTHREAD;
	config.core_size = 4;
	config.max_size = 4;
	config.queue_capacity = 16;
	config.queue_timeout_ns = DEADLINE_NS;
	config.run_timeout_ns = DEADLINE_NS;
	for (; *settings; settings++) {
		char *value = *settings, *key = strsep(&value, "=");

		if (kpool_config_parse(&config, key, value ? value : "", &why) < 0)
			errx(2, "%s", why.text);
	}
	if (kpool_create_explained(&config, &pool, &why))
		errx(1, "%s", why.text);
}

int main(int argc, char **argv)
{
	int ret;

	if (argc < 2)
		errx(2, "usage: fileserver DIRECTORY [SETTING=VALUE...]");
	directory = open(argv[1], O_PATH | O_DIRECTORY);
	if (directory < 0)
		err(1, "cannot open %s", argv[1]);
	create_pool(argv + 2);
	ret = kpool_loop_create(&loop);
	if (ret)
		errx(1, "cannot make a loop: %s", strerror(-ret));

	for (int i = 0; i < MAX_CLIENTS; i++)
		sources[i].fd = -1;
	sources[RESULTS] = (struct pollfd){ kpool_loop_fd(loop), POLLIN, 0 };
	sources[LISTENER] = (struct pollfd){ listen_on_any_port(), POLLIN, 0 };
	for (;;)
		serve_once();
}
