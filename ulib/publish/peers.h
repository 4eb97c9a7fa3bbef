/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The connections to a pool's socket. Only the control thread uses them, once it runs. */
#ifndef KPOOL_PUBLISH_PEERS_H
#define KPOOL_PUBLISH_PEERS_H

#include "socket.h"

/* Each takes one of the program's descriptors. */
#define MAX_PEERS 80
#define MAX_WATCHERS 64

struct place {
	int fd; /* or -1 */
	struct peer peer;
	u64 last_event; /* sent to a watcher */
	u64 heard; /* the turn of its last request */
};

struct peers {
	struct target *target;
	int epoll; /* a place's events carry its index */
	u64 turn;
	unsigned int nr_watchers;
	struct place places[MAX_PEERS];
};

void peers_init(struct peers *peers, struct target *target, int epoll);
void peers_admit(struct peers *peers, int fd, pid_t pid, uid_t uid);
void peers_serve(struct peers *peers, unsigned int index, u32 events);
void peers_send_events(struct peers *peers);
void peers_close(struct peers *peers);

#endif
