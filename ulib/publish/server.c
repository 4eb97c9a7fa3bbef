// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Publishing on a socket: keeping it in sight, and deciding who may come in. */
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "executor/settings/config.h"
#include "lookout.h"
#include "peers.h"
#include "publisher.h"

/* A short-lived pool never starts its lookout, whose end takes the kernel milliseconds. */
#define FIRST_UPKEEP_NS (100 * NSEC_PER_MSEC)
/* While a socket is missing, cannot accept, or cannot be watched. */
#define UPKEEP_INTERVAL_NS NSEC_PER_SEC

enum {
	MAIN_SOCKET,
	USER_SOCKET, /* see socket_address_for() */
	NR_SOCKETS
};

/* In epoll's events, after the peers' indexes. */
#define WOKEN MAX_PEERS
#define LOOKOUT (WOKEN + 1)
#define FIRST_LISTENER (WOKEN + 2)

struct server {
	struct publisher publisher;
	const struct kpool *pool;
	struct sockaddr_un address;
	pid_t pid;
	int epoll;
	int wakeup;

	/* The control thread alone changes the rest, once it runs. */
	uid_t user;
	s64 upkeep_at;
	struct lookout lookout;
	struct mutex lock; /* held to change the two below: an exit withdraws on another thread */
	bool withdrawn;
	struct listener listeners[NR_SOCKETS];
	struct peers peers;
};

static struct server *server_of(struct publisher *publisher)
{
	return container_of(publisher, struct server, publisher);
}

static int watch_source(struct server *server, int operation, int fd, u32 source, u32 events)
{
	struct epoll_event event = { .events = events, .data.u32 = source };

	return epoll_ctl(server->epoll, operation, fd, &event) ? -errno : 0;
}

/* A listener is reported once, so one that cannot accept is left alone until the upkeep. */
static void await_caller(struct server *server, unsigned int which, int operation)
{
	watch_source(server, operation, server->listeners[which].fd, FIRST_LISTENER + which,
		     EPOLLIN | EPOLLONESHOT);
}

/* In a user namespace root has no number that says so, but the file's mode lets it in. */
static bool may_enter(struct server *server, const struct listener *listener, uid_t uid)
{
	return !uid || uid == server->user || listener_is_private(listener, server->user);
}

static void admit(struct server *server, unsigned int which)
{
	const struct listener *listener = &server->listeners[which];
	int fd = fd_above_stdio(accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK));
	socklen_t size = sizeof(struct ucred);
	struct ucred cred;

	if (fd >= 0 || errno == EAGAIN)
		await_caller(server, which, EPOLL_CTL_MOD);
	else
		server->upkeep_at = min(server->upkeep_at, deadline_after(UPKEEP_INTERVAL_NS));
	if (fd < 0)
		return;

	if (!getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &cred, &size) &&
	    may_enter(server, listener, cred.uid))
		peers_admit(&server->peers, fd, cred.pid, cred.uid);
	else
		close_quietly(fd);
}

static int open_socket(struct server *server, unsigned int which)
{
	struct listener *listener = &server->listeners[which];
	struct sockaddr_un address = server->address;
	int err = which == USER_SOCKET ? socket_address_for(&address, server->user) : 0;
	int lost = listener->fd;

	mutex_lock(&server->lock);
	if (!err && !server->withdrawn)
		err = listener_open(listener, &address);
	mutex_unlock(&server->lock);
	if (listener->fd == lost)
		return err;

	await_caller(server, which, EPOLL_CTL_ADD);
	if (lost >= 0) {
		watch_source(server, EPOLL_CTL_DEL, lost, 0, 0);
		close_quietly(lost);
	}
	return 0;
}

/* Returns whether the program has become another user. One that it can undo does not count. */
static bool follow_user(struct server *server)
{
	uid_t real, effective, saved;

	if (getresuid(&real, &effective, &saved) || effective == server->user ||
	    effective != real || effective != saved)
		return false;

	server->user = effective;
	/* Renews the credentials that tell operators whose the pool is. */
	listen(server->listeners[MAIN_SOCKET].fd, SOMAXCONN);
	return true;
}

static bool needs_socket(struct server *server, unsigned int which)
{
	const struct listener *first = &server->listeners[MAIN_SOCKET];

	if (which == USER_SOCKET && (first->fd < 0 || first->owner == server->user))
		return false;
	return listener_is_lost(&server->listeners[which]);
}

/* Would the lookout tell of anything that takes the pool out of sight? */
static bool is_watched(struct server *server)
{
	const struct listener *first = &server->listeners[MAIN_SOCKET];

	return first->fd >= 0 && first->owner == server->user &&
	       lookout_watch(&server->lookout, first->address.sun_path) && !listener_is_lost(first);
}

static void keep_up(struct server *server)
{
	unsigned int which;

	for (which = 0; which < NR_SOCKETS; which++) {
		/* During a seteuid() the file would be another user's. */
		if (needs_socket(server, which) && geteuid() == server->user)
			open_socket(server, which);
		if (server->listeners[which].fd >= 0)
			await_caller(server, which, EPOLL_CTL_MOD);
	}
	server->upkeep_at = deadline_after(is_watched(server) ? KPOOL_FOREVER : UPKEEP_INTERVAL_NS);
}

static void serve_source(struct server *server, u32 source, u32 events)
{
	eventfd_t count;

	if (source < MAX_PEERS) {
		peers_serve(&server->peers, source, events);
	} else if (source == WOKEN) {
		eventfd_read(server->wakeup, &count);
		peers_send_events(&server->peers);
	} else if (source == LOOKOUT) {
		lookouts_read();
	} else {
		admit(server, source - FIRST_LISTENER);
	}
}

/* One source at a time: serving one can give another's place away. */
static bool serve(struct publisher *publisher, bool may_sleep)
{
	struct server *server = server_of(publisher);
	struct epoll_event event;
	int ready, timeout_ms = -1;

	if (!may_sleep) {
		peers_send_events(&server->peers);
		return true;
	}

	/* setuid() signals every thread, which ends the sleep below. */
	if (follow_user(server) || xchg(&server->lookout.alerted, false) ||
	    !time_until(server->upkeep_at))
		keep_up(server);
	if (server->upkeep_at != KPOOL_FOREVER)
		timeout_ms = (int)(time_until(server->upkeep_at) / NSEC_PER_MSEC) + 1;

	ready = epoll_wait(server->epoll, &event, 1, timeout_ms);
	if (ready > 0)
		serve_source(server, event.data.u32, event.events);
	return ready >= 0 || errno == EINTR;
}

static void wake(struct publisher *publisher)
{
	static const u64 one = 1;

	syscall(SYS_write, server_of(publisher)->wakeup, &one, sizeof(one));
}

/* A child in a new pid namespace can have its parent's number, and a raw clone() is no orphan. */
static bool is_inherited(const struct server *server)
{
	return pool_is_orphaned(server->pool) || server->pid != getpid();
}

static void withdraw(struct publisher *publisher)
{
	struct server *server = server_of(publisher);
	unsigned int which;

	if (is_inherited(server))
		return;

	mutex_lock(&server->lock);
	for (which = 0; which < NR_SOCKETS && !server->withdrawn; which++)
		listener_unlink(&server->listeners[which]);
	server->withdrawn = true;
	mutex_unlock(&server->lock);
}

static void server_free(struct publisher *publisher)
{
	struct server *server = server_of(publisher);
	const int fds[] = { server->listeners[MAIN_SOCKET].fd, server->listeners[USER_SOCKET].fd,
			    server->wakeup, server->epoll };
	size_t i;

	if (!is_inherited(server))
		lookout_stop(&server->lookout);
	for (i = 0; i < ARRAY_SIZE(fds); i++) {
		if (fds[i] >= 0)
			close_quietly(fds[i]);
	}
	peers_close(&server->peers);
	free(server);
}

static const struct publisher_ops server_ops = {
	.serve = serve,
	.wake = wake,
	.withdraw = withdraw,
	.free = server_free,
};

static int server_init(struct server *server, struct local_pool *local)
{
	int err = 0;

	server->publisher.ops = &server_ops;
	server->publisher.module_fd = -1;
	target_init(&server->publisher.target, &local->exec);
	server->pool = &local->pool;
	server->pid = getpid();
	server->user = geteuid();
	server->upkeep_at = deadline_after(FIRST_UPKEEP_NS);
	mutex_init(&server->lock);
	server->listeners[MAIN_SOCKET].fd = -1;
	server->listeners[USER_SOCKET].fd = -1;

	server->epoll = fd_above_stdio(epoll_create1(EPOLL_CLOEXEC));
	server->wakeup = fd_above_stdio(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
	if (server->epoll < 0 || server->wakeup < 0)
		err = -errno;
	server->lookout = (struct lookout){ .epoll = server->epoll,
					    .source = LOOKOUT,
					    .wakeup = server->wakeup };
	peers_init(&server->peers, &server->publisher.target, server->epoll);
	return err ?: watch_source(server, EPOLL_CTL_ADD, server->wakeup, WOKEN, EPOLLIN);
}

/* The process id says whose the pool is, and chance keeps an ID from coming twice. */
static void choose_name(char *name, const char *stem)
{
	u32 chance;

	if (getrandom(&chance, sizeof(chance), GRND_NONBLOCK) != sizeof(chance))
		chance = (u32)clock_now();
	snprintf(name, KPOOL_NAME_SIZE, "%.*s@%d-%08x", KPOOL_NAME_MAX, stem, getpid(), chance);
}

/*
 * Only a directory that was chosen can stop the pool. Otherwise the upkeep tries for the
 * socket again, and a pool that cannot even have a server stays out of sight.
 */
int server_open(struct local_pool *local, struct publisher **result, struct kpool_error *why)
{
	struct server *server = calloc(1, sizeof(*server));
	char name[KPOOL_NAME_SIZE];
	bool chosen, has_server;
	int err;

	if (!server)
		return explain(why, -ENOMEM, "out of memory");

	socket_directory(&chosen);
	choose_name(name, local->pool.name);
	err = server_init(server, local) ?: socket_address(&server->address, name);
	has_server = !err;
	if (has_server)
		err = open_socket(server, MAIN_SOCKET);
	if (has_server && (!err || !chosen)) {
		memcpy(local->pool.name, name, sizeof(name));
		*result = &server->publisher;
		return 0;
	}

	server_free(&server->publisher);
	if (!chosen)
		return 0;
	return explain(why, err, "cannot make a socket in KPOOL_SOCKET_DIR: %s", strerror(-err));
}
