// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Making a request on another program's socket, and believing no more than fits. */
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "connection.h"
#include "executor/observe/records.h"
#include "host/host.h"
#include "publish/socket.h"

#define ANSWER_TIMEOUT_NS (2 * NSEC_PER_SEC)
#define WAIT_STEP_NS (10 * NSEC_PER_MSEC)
#define MAX_TRIES 8
#define MAX_ERRNO 4095

static int dial(const struct sockaddr_un *address)
{
	struct stat status;
	int fd, err;

	if (lstat(address->sun_path, &status) || !S_ISSOCK(status.st_mode))
		return -ENOENT;

	fd = fd_above_stdio(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
	if (fd < 0)
		return -errno;
	if (!connect(fd, (const struct sockaddr *)address, sizeof(*address)))
		return fd;

	err = errno;
	close_quietly(fd);
	if (err == ECONNREFUSED)
		unlink(address->sun_path);
	if (err == ECONNREFUSED || err == EPROTOTYPE)
		return -ENOENT;
	return err == EAGAIN ? -EHOSTDOWN : err == EACCES ? -EPERM : -err;
}

/* Returns a descriptor. A socket that a dead program left is removed, and gives -ENOENT. */
int socket_connect(const char *name)
{
	struct sockaddr_un address;
	int fd = socket_address(&address, name) ? -ENOENT : dial(&address);

	if (fd != -EPERM || socket_address_for(&address, geteuid()))
		return fd;
	fd = dial(&address);
	return fd == -ENOENT ? -EPERM : fd;
}

static struct ucred listener_of(int fd)
{
	socklen_t size = sizeof(struct ucred);
	struct ucred cred = {};

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &cred, &size);
	return cred;
}

/* Returns the descriptor, which is the caller's to close. @name fits. */
int connection_open(struct connection *connection, const char *name)
{
	*connection = (struct connection){ .fd = socket_connect(name) };
	mutex_init(&connection->lock);
	snprintf(connection->name, sizeof(connection->name), "%s", name);
	if (connection->fd >= 0)
		connection->creator = listener_of(connection->fd);
	return connection->fd;
}

/* Anyone can take the name of a pool that has gone. */
static bool reconnect(struct connection *connection)
{
	int fd = socket_connect(connection->name);
	bool same;

	if (fd < 0)
		return false;
	same = listener_of(fd).pid == connection->creator.pid &&
	       dup3(fd, connection->fd, O_CLOEXEC) >= 0;
	close_quietly(fd);
	return same;
}

/* Returns the length of the reply. On failure @packet still holds the request. */
static ssize_t exchange(int fd, struct packet *packet, s64 deadline)
{
	struct pollfd source = { .fd = fd, .events = POLLIN };
	ssize_t length;

	if (send(fd, packet, sizeof(packet->header) + packet->size, MSG_NOSIGNAL) < 0)
		return errno == EAGAIN ? -EHOSTDOWN : -ECONNRESET;

	while ((length = recv(fd, packet, sizeof(*packet), 0)) < 0 && errno == EAGAIN) {
		int ready = poll(&source, 1, (int)(time_until(deadline) / NSEC_PER_MSEC));

		if (!ready || (ready < 0 && errno != EINTR)) {
			/* Or the request would still take effect when the program goes on. */
			shutdown(fd, SHUT_RDWR);
			return -EHOSTDOWN;
		}
	}
	return length > 0 ? length : -ECONNRESET;
}

/* A crowded server hangs up on quiet handles, but never between a request and its reply. */
static ssize_t insist(struct connection *connection, struct packet *packet)
{
	s64 deadline = deadline_after(ANSWER_TIMEOUT_NS);
	unsigned int tries = 0;
	ssize_t length;

	do
		length = exchange(connection->fd, packet, deadline);
	while (length == -ECONNRESET && ++tries < MAX_TRIES && reconnect(connection));
	return length;
}

/* @size is that of the argument on the wire. */
static int take_records(const struct packet *reply, size_t size, size_t extra,
			const struct kpool_ioc_inspect *arg)
{
	int count = reply->header.result;

	if (count <= 0)
		return count;
	if (extra != (u64)count * record_size(arg->what) || extra > arg->records_size)
		return -EPROTO;
	memcpy(from_u64(arg->records), (const char *)reply + sizeof(reply->header) + size, extra);
	return count;
}

static int take_figures(const struct packet *reply, size_t size, struct kpool_ioc_query *arg)
{
	if (reply->header.result < 0)
		return reply->header.result;
	if (reply->query.stats.state > KPOOL_TERMINATED ||
	    reply->query.stats.engine != KPOOL_ENGINE_EMBEDDED)
		return -EPROTO;
	memcpy(arg, &reply->query, size);
	return 0;
}

static int call_once(struct connection *connection, unsigned long command, void *arg)
{
	size_t size = connection->version ? *(const u32 *)arg : argument_sizes(command).least;
	struct packet packet;
	ssize_t length;
	int result;

	if (!size)
		return -EPERM;

	packet.header = (struct packet_header){ .command = command, .version = SOCKET_VERSION };
	memcpy(packet.argument, arg, size);
	packet.size = size;
	length = insist(connection, &packet);
	if (length < 0)
		return (int)length;

	/* The caller would take -EINTR for a reason to ask again. */
	result = packet.header.result;
	if ((size_t)length < sizeof(packet.header) || result < -MAX_ERRNO || result == -EINTR)
		return -EPROTO;
	if ((size_t)length < sizeof(packet.header) + size)
		return result < 0 ? result : -EPROTO;

	if (command == KPOOL_IOC_INSPECT)
		return take_records(&packet, size, length - sizeof(packet.header) - size, arg);
	if (command == KPOOL_IOC_QUERY)
		return take_figures(&packet, size, arg);
	if (command == KPOOL_IOC_RECONFIGURE)
		copy_reason(&((struct kpool_ioc_reconfigure *)arg)->why, &packet.reconfigure.why);
	if (command == KPOOL_IOC_ATTACH)
		connection->version = max(result, 0);
	return min(result, 0);
}

/* The server only looks, so this gives -EINTR while there is time left. */
static int wait_once(struct connection *connection, struct kpool_ioc_wait *wait)
{
	s64 deadline = deadline_after(wait->timeout_ns);
	int ret = call_once(connection, KPOOL_IOC_WAIT, wait);

	/* A pool that is gone has nothing left to wait for. */
	if (ret == -ECONNRESET)
		return 0;
	if (ret != -ETIMEDOUT || !wait->timeout_ns)
		return ret;

	poll(NULL, 0, (int)(min(time_until(deadline), WAIT_STEP_NS) / NSEC_PER_MSEC) + 1);
	wait->timeout_ns = time_until(deadline);
	return -EINTR;
}

/* As the ioctl. Not a cancellation point. */
int connection_call(struct connection *connection, unsigned long command, void *arg)
{
	int ret = -EHOSTDOWN, cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	mutex_lock(&connection->lock);
	if (!connection->gave_up)
		ret = command == KPOOL_IOC_WAIT ? wait_once(connection, arg) :
						  call_once(connection, command, arg);
	connection->gave_up = ret == -EHOSTDOWN;
	mutex_unlock(&connection->lock);
	pthread_setcancelstate(cancel_state, NULL);
	return ret;
}
