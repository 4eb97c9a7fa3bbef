// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A named pool's socket, and the thread that serves it. That is not the service
 * thread, because a pool is most worth looking at when a callback has hung.
 */
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "control.h"
#include "executor/settings/config.h"

#define MAX_PEERS 64
/* While all places are taken, or after accept() has failed for want of descriptors. */
#define ACCEPT_PAUSE_MS 100

enum {
	NOTIFIED,
	LISTENER,
	FIRST_PEER
};

struct server {
	struct executor *ex;
	struct sockaddr_un address; /* an empty path if there is no file to remove */
	pid_t pid;
	uid_t uid;
	bool released;
	/* The server's thread alone changes these, once it runs. */
	unsigned int nr_sources;
	struct pollfd sources[FIRST_PEER + MAX_PEERS];
	struct peer peers[FIRST_PEER + MAX_PEERS];
};

/* Called under the executor's locks, where a cancellation point would be fatal. */
void server_notify(struct server *server)
{
	static const u64 one = 1;

	syscall(SYS_write, server->sources[NOTIFIED].fd, &one, sizeof(one));
}

static void read_command(pid_t pid, struct kpool_actor *actor)
{
	char path[32];
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	file = fopen(path, "re");
	if (!file)
		return;
	if (fgets(actor->command, sizeof(actor->command), file))
		actor->command[strcspn(actor->command, "\n")] = '\0';
	fclose(file);
}

/* The file's mode keeps others out too, unless someone changes it. */
static void admit_peer(struct server *server)
{
	struct peer *peer = &server->peers[server->nr_sources];
	socklen_t size = sizeof(struct ucred);
	struct ucred cred;
	int fd;

	/* The caller has to wait: to hang up on it would say that the pool is gone. */
	if (server->nr_sources == ARRAY_SIZE(server->sources)) {
		server->sources[LISTENER].events = 0;
		return;
	}

	fd = accept4(server->sources[LISTENER].fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	if (fd < 0) {
		server->sources[LISTENER].events = errno == EAGAIN ? POLLIN : 0;
		return;
	}
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &cred, &size) ||
	    (cred.uid && cred.uid != server->uid)) {
		close(fd);
		return;
	}

	*peer = (struct peer){ .actor = { .outside = true, .pid = cred.pid, .uid = cred.uid } };
	read_command(cred.pid, &peer->actor);
	server->sources[server->nr_sources++] = (struct pollfd){ .fd = fd, .events = POLLIN };
}

/* A watcher that does not keep up misses the oldest events. */
static bool send_events(struct server *server, struct pollfd *source, struct peer *peer)
{
	struct kpool_event event;

	source->events = 0;
	while (exec_inspect(server->ex, KPOOL_RECORD_EVENT, peer->last_event, &event,
			    sizeof(event))) {
		if (send(source->fd, &event, sizeof(event), MSG_NOSIGNAL) < 0) {
			source->events = POLLOUT;
			return errno == EAGAIN;
		}
		peer->last_event = event.number;
	}
	return true;
}

/* Returns false to hang up. */
static bool serve_peer(struct server *server, struct pollfd *source, struct peer *peer)
{
	struct control_message message;
	ssize_t length;

	/* Someone who gave up on a stopped program was told that nothing changed. */
	if (source->revents & (POLLHUP | POLLERR | POLLNVAL))
		return false;

	if (source->revents & POLLIN) {
		length = recv(source->fd, &message, sizeof(message), 0);
		if (length <= 0)
			return false;
		length = (ssize_t)control_answer(server->ex, peer, &message, length);
		if (send(source->fd, &message, length, MSG_NOSIGNAL) != length)
			return false;
	}
	return !peer->watches || send_events(server, source, peer);
}

static void serve_round(struct server *server, int timeout_ms)
{
	struct pollfd *sources = server->sources;
	eventfd_t count;
	unsigned int i;

	if (poll(sources, server->nr_sources, timeout_ms) < 0)
		return;

	if (sources[NOTIFIED].revents)
		eventfd_read(sources[NOTIFIED].fd, &count);
	for (i = server->nr_sources - 1; i >= FIRST_PEER; i--) {
		int fd = sources[i].fd;

		if (serve_peer(server, &sources[i], &server->peers[i]))
			continue;
		server->nr_sources--;
		sources[i] = sources[server->nr_sources];
		server->peers[i] = server->peers[server->nr_sources];
		close(fd);
	}
	sources[LISTENER].events = POLLIN;
	if (sources[LISTENER].revents)
		admit_peer(server);
}

/* A pool stays in view while it drains, and after that until it is destroyed. */
static void serve(void *arg)
{
	struct server *server = arg;

	while (!READ_ONCE(server->released) || exec_state(server->ex) != KPOOL_TERMINATED)
		serve_round(server, server->sources[LISTENER].events ? -1 : ACCEPT_PAUSE_MS);
	serve_round(server, 0);
}

int server_start(struct server *server, struct host *host)
{
	return host_start_helper(host, "kpool-ctl/", serve, server);
}

void server_release(struct server *server)
{
	WRITE_ONCE(server->released, true);
	server_notify(server);
}

void server_withdraw(struct server *server)
{
	if (server->address.sun_path[0] && server->pid == getpid())
		unlink(server->address.sun_path);
}

void server_close(struct server *server)
{
	unsigned int i;

	server_withdraw(server);
	for (i = 0; i < server->nr_sources; i++)
		close_quietly(server->sources[i].fd);
	free(server);
}

/* Operators remove a socket that nobody listens on, so it gets its name only once we do. */
static int listen_as(struct server *server, const char *name)
{
	int fd = server->sources[LISTENER].fd;
	struct sockaddr_un draft, address;
	int err;

	err = socket_address(&address, SOCKET_PREFIX, name);
	if (!err)
		err = socket_address(&draft, ".kpool", name);
	if (err)
		return err;
	if (fchmod(fd, 0600) || bind(fd, (struct sockaddr *)&draft, sizeof(draft)))
		return -errno;

	if (listen(fd, MAX_PEERS) || link(draft.sun_path, address.sun_path))
		err = -errno;
	else
		server->address = address;
	unlink(draft.sun_path);
	return err;
}

/* The process id says whose the pool is, and chance keeps an ID from coming twice. */
static int publish(struct server *server, struct kpool *pool)
{
	char name[KPOOL_NAME_SIZE];
	u32 chance = (u32)clock_now();
	int err;

	server->sources[NOTIFIED].fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	server->sources[LISTENER].fd = socket(AF_UNIX,
					      SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (server->sources[NOTIFIED].fd < 0 || server->sources[LISTENER].fd < 0)
		return -errno;

	if (getrandom(&chance, sizeof(chance), GRND_NONBLOCK) < 0 && errno != EAGAIN)
		return -errno;
	snprintf(name, sizeof(name), "%.*s@%d-%08x", KPOOL_NAME_MAX, pool->name, server->pid,
		 chance);
	err = listen_as(server, name);
	if (!err)
		memcpy(pool->name, name, sizeof(name));
	return err;
}

/* Where the default directory is missing or closed to us, the pool just stays unpublished. */
int server_open(struct local_pool *local, struct server **result, struct kpool_error *why)
{
	struct server *server = calloc(1, sizeof(*server));
	const char *directory;
	bool chosen;
	int err;

	if (!server)
		return explain(why, -ENOMEM, "out of memory");

	server->ex = &local->exec;
	server->pid = getpid();
	server->uid = geteuid();
	server->nr_sources = FIRST_PEER;
	server->sources[NOTIFIED].events = POLLIN;
	server->sources[LISTENER].events = POLLIN;
	err = publish(server, &local->pool);
	if (!err) {
		*result = server;
		return 0;
	}

	server_close(server);
	directory = socket_directory(&chosen);
	if (!chosen && (err == -ENOENT || err == -EACCES || err == -EROFS || err == -EPERM))
		return 0;
	return explain(why, err, "cannot make a socket in %s: %s",
		       chosen ? "KPOOL_SOCKET_DIR" : directory, strerror(-err));
}
