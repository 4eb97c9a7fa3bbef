// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The operator's end of a socket. The program at the other may be stopped, hung or hostile. */
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "publish/control.h"

#define ANSWER_TIMEOUT_NS (2 * NSEC_PER_SEC)
#define WAIT_STEP_NS (10 * NSEC_PER_MSEC)

/* Returns a descriptor. A socket that a dead program left is removed, and gives -ENOENT. */
int socket_connect(const char *name)
{
	struct sockaddr_un address;
	struct stat status;
	int fd, err;

	if (socket_address(&address, SOCKET_PREFIX, name) || lstat(address.sun_path, &status) ||
	    !S_ISSOCK(status.st_mode))
		return -ENOENT;

	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0)
		return -errno;
	if (!connect(fd, (struct sockaddr *)&address, sizeof(address)))
		return fd;

	err = errno;
	close_quietly(fd);
	if (err == ECONNREFUSED)
		unlink(address.sun_path);
	if (err == ECONNREFUSED || err == EPROTOTYPE)
		return -ENOENT;
	return err == EAGAIN ? -EHOSTDOWN : err == EACCES ? -EPERM : -err;
}

/* Returns the length of the reply. */
static ssize_t exchange(int fd, struct control_message *message)
{
	s64 deadline = deadline_after(ANSWER_TIMEOUT_NS);
	struct pollfd source = { .fd = fd, .events = POLLIN };
	ssize_t length;

	if (send(fd, message, sizeof(message->header) + message->size, MSG_NOSIGNAL) < 0)
		return errno == EAGAIN ? -EHOSTDOWN : -ECONNRESET;

	while ((length = recv(fd, message, sizeof(*message), 0)) < 0 && errno == EAGAIN) {
		if (!poll(&source, 1, (int)(time_until(deadline) / NSEC_PER_MSEC))) {
			/* Or the request would still take effect when the program goes on. */
			shutdown(fd, SHUT_RDWR);
			return -EHOSTDOWN;
		}
	}
	return length > 0 ? length : -ECONNRESET;
}

static int take_records(const struct control_message *reply, size_t extra,
			const struct kpool_ioc_inspect *arg)
{
	int count = reply->header.result;

	if (count <= 0)
		return count;
	if (extra != (u64)count * record_size(arg->what) || extra > arg->records_size)
		return -EPROTO;
	memcpy(from_u64(arg->records), reply->records, extra);
	return count;
}

static int take_reason(const struct control_message *reply, struct kpool_ioc_reconfigure *arg)
{
	const char *text = reply->reconfigure.why.text;
	size_t i;

	for (i = 0; i < sizeof(arg->why.text) - 1 && text[i]; i++)
		arg->why.text[i] = (char)(text[i] >= ' ' && text[i] <= '~' ? text[i] : '?');
	arg->why.text[i] = '\0';
	return min(reply->header.result, 0);
}

static int call_once(int fd, unsigned long command, void *arg)
{
	struct control_message message;
	size_t size = *(const u32 *)arg;
	ssize_t length;

	message.header = (struct control_header){ .command = command };
	memcpy(&message.size, arg, size);
	length = exchange(fd, &message);
	if (length < 0)
		return (int)length;
	if ((size_t)length < sizeof(message.header) || message.header.result < -4095)
		return -EPROTO;
	if ((size_t)length < sizeof(message.header) + size)
		return message.header.result < 0 ? message.header.result : -EPROTO;

	if (command == KPOOL_IOC_INSPECT)
		return take_records(&message, length - sizeof(message.header) - size, arg);
	if (command == KPOOL_IOC_RECONFIGURE)
		return take_reason(&message, arg);
	if (command == KPOOL_IOC_QUERY) {
		if (message.query.stats.state > KPOOL_TERMINATED ||
		    message.query.stats.engine != KPOOL_ENGINE_EMBEDDED)
			return -EPROTO;
		memcpy(arg, &message.query, size);
	}
	return min(message.header.result, 0);
}

/* As the ioctl. The server only polls, so a wait gives -EINTR while there is time left. */
int socket_call(int fd, unsigned long command, void *arg)
{
	struct kpool_ioc_wait *wait = arg;
	s64 deadline;
	int ret;

	if (command != KPOOL_IOC_WAIT)
		return call_once(fd, command, arg);

	deadline = deadline_after(wait->timeout_ns);
	ret = call_once(fd, command, arg);
	/* A pool that is gone has nothing left to wait for. */
	if (ret == -ECONNRESET)
		return 0;
	if (ret != -ETIMEDOUT || !wait->timeout_ns)
		return ret;

	poll(NULL, 0, (int)(min(time_until(deadline), WAIT_STEP_NS) / NSEC_PER_MSEC) + 1);
	wait->timeout_ns = time_until(deadline);
	return -EINTR;
}
