// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Serving the operators who have connected to a pool's socket. */
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "descriptor.h"
#include "peers.h"

#define for_each_place(place, peers) \
	for ((place) = (peers)->places; (place) < (peers)->places + MAX_PEERS; (place)++)

void peers_init(struct peers *peers, struct target *target, int epoll)
{
	struct place *place;

	peers->target = target;
	peers->epoll = epoll;
	for_each_place(place, peers)
		place->fd = -1;
}

/* Touches no epoll set: the child of a fork shares that with its parent. */
void peers_close(struct peers *peers)
{
	struct place *place;

	for_each_place(place, peers) {
		if (place->fd >= 0)
			close_quietly(place->fd);
	}
}

static int wait_for(struct peers *peers, struct place *place, int operation, u32 events)
{
	struct epoll_event event = { .events = events, .data.u32 = place - peers->places };

	return epoll_ctl(peers->epoll, operation, place->fd, &event);
}

static void hang_up(struct peers *peers, struct place *place)
{
	int fd = place->fd;

	wait_for(peers, place, EPOLL_CTL_DEL, 0);
	peers->nr_watchers -= place->peer.watches;
	place->fd = -1;
	/* A child may hold a copy. */
	shutdown(fd, SHUT_RDWR);
	close_quietly(fd);
}

/* With none free, the handle that has been quiet longest loses its place, and connects again. */
static struct place *make_room(struct peers *peers)
{
	struct place *place, *quietest = NULL;

	for_each_place(place, peers) {
		if (place->fd < 0)
			return place;
		if (!place->peer.watches && (!quietest || place->heard < quietest->heard))
			quietest = place;
	}
	_Static_assert(MAX_WATCHERS < MAX_PEERS, "someone is not a watcher");
	hang_up(peers, quietest);
	return quietest;
}

static void read_command(pid_t pid, struct kpool_actor *actor)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	fd = fd_above_stdio(open(path, O_RDONLY | O_CLOEXEC));
	if (fd < 0)
		return;
	if (read(fd, actor->command, sizeof(actor->command) - 1) > 0)
		actor->command[strcspn(actor->command, "\n")] = '\0';
	close_quietly(fd);
}

/* Takes over @fd. */
void peers_admit(struct peers *peers, int fd, pid_t pid, uid_t uid)
{
	struct place *place = make_room(peers);

	*place = (struct place){
		.fd = fd,
		.peer.actor = { .outside = true, .pid = pid, .uid = uid },
		.heard = ++peers->turn,
	};
	read_command(pid, &place->peer.actor);
	if (wait_for(peers, place, EPOLL_CTL_ADD, EPOLLIN))
		hang_up(peers, place);
}

/* A watcher that does not keep up misses the oldest events. */
static bool send_events(struct peers *peers, struct place *place)
{
	struct kpool_event event;

	while (peers->target->ops->next_event(peers->target, place->last_event, &event)) {
		if (send(place->fd, &event, sizeof(event), MSG_NOSIGNAL) < 0)
			return errno == EAGAIN;
		place->last_event = event.number;
	}
	return true;
}

void peers_send_events(struct peers *peers)
{
	struct place *place;

	for_each_place(place, peers) {
		if (place->fd >= 0 && place->peer.watches && !send_events(peers, place))
			hang_up(peers, place);
	}
}

/* Returns false to hang up. */
static bool answer(struct peers *peers, struct place *place)
{
	struct packet packet;
	ssize_t length = recv(place->fd, &packet, sizeof(packet), 0);

	if (length <= 0)
		return length < 0 && errno == EAGAIN;

	place->heard = ++peers->turn;
	place->peer.may_watch = peers->nr_watchers < MAX_WATCHERS;
	length = (ssize_t)packet_answer(peers->target, &place->peer, &packet, length);
	peers->nr_watchers += place->peer.watches;
	if (send(place->fd, &packet, length, MSG_NOSIGNAL) != length)
		return false;

	/* A watcher asks nothing more. It is served whenever it has made room. */
	return !place->peer.watches || !wait_for(peers, place, EPOLL_CTL_MOD, EPOLLOUT | EPOLLET);
}

void peers_serve(struct peers *peers, unsigned int index, u32 events)
{
	struct place *place = &peers->places[index];

	/* Someone who gave up on a stopped program was told that nothing changed. */
	if ((events & (EPOLLHUP | EPOLLERR)) ||
	    !(place->peer.watches ? send_events(peers, place) : answer(peers, place)))
		hang_up(peers, place);
}
