/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * How operators reach a named embedded pool: a SOCK_SEQPACKET socket that takes
 * the device's commands. A request is a header and the command's argument. The
 * reply is a header, the argument again, and any records. After an ATTACH with
 * KPOOL_BIND_WATCH, each packet is a struct kpool_event instead.
 *
 * The reply to an ATTACH gives the version that both ends speak.
 * 0: Arguments have their least size.
 * 1: They have any size that the ioctls take. A setting may have a new choice.
 */
#ifndef KPOOL_PUBLISH_SOCKET_H
#define KPOOL_PUBLISH_SOCKET_H

#include <sys/un.h>

#include "device/arguments.h"
#include "publish/request.h"

#define SOCKET_VERSION 1
#define SOCKET_PREFIX "kpool."
#define SOCKET_USER_MARK '+' /* see socket_address_for() */

struct packet_header {
	u32 command;
	union {
		s32 version; /* in a request: the sender's */
		s32 result; /* in a reply */
	};
};

struct packet {
	struct packet_header header;
	union {
		u32 size;
		struct kpool_ioc_bind bind;
		struct kpool_ioc_query query;
		struct kpool_ioc_inspect inspect;
		struct kpool_ioc_reconfigure reconfigure;
		struct kpool_ioc_wait wait;
		char argument[ARGUMENT_MAX];
	};
	u64 records[KPOOL_INSPECT_MAX / sizeof(u64)]; /* on the wire, right after the argument */
};

/* The far end of one connection. */
struct peer {
	struct kpool_actor actor;
	bool watches;
	bool may_watch;
};

/* A socket file, and the descriptor that listens on it. */
struct listener {
	int fd; /* or -1 */
	struct sockaddr_un address;
	dev_t device;
	ino_t inode;
	uid_t owner;
};

/* address.c */
const char *socket_directory(bool *chosen);
int socket_address(struct sockaddr_un *address, const char *name);
int socket_address_for(struct sockaddr_un *address, uid_t user);

/* listener.c */
int listener_open(struct listener *listener, const struct sockaddr_un *address);
bool listener_is_lost(const struct listener *listener);
bool listener_is_private(const struct listener *listener, uid_t user);
void listener_unlink(const struct listener *listener);

/* packet.c */
int packet_carry_out(struct target *target, const struct kpool_actor *actor, struct packet *packet);
size_t packet_answer(struct target *target, struct peer *peer, struct packet *packet,
		     size_t length);

#endif
