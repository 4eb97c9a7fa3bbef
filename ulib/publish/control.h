/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * How operators reach a named embedded pool: a SOCK_SEQPACKET socket that takes
 * the device's commands. A request is a header and the command's argument. The
 * reply is a header, the argument again, and any records. After an ATTACH with
 * KPOOL_BIND_WATCH, each packet is a struct kpool_event instead.
 */
#ifndef KPOOL_CONTROL_H
#define KPOOL_CONTROL_H

#include <sys/un.h>

#include "host/host.h"

#define SOCKET_PREFIX "kpool."

struct control_header {
	u32 command;
	s32 result; /* 0 in a request */
};

struct control_message {
	struct control_header header;
	union {
		u32 size;
		struct kpool_ioc_bind bind;
		struct kpool_ioc_query query;
		struct kpool_ioc_reconfigure reconfigure;
		struct kpool_ioc_shutdown shutdown;
		struct kpool_ioc_wait wait;
		struct {
			struct kpool_ioc_inspect inspect;
			u64 records[KPOOL_INSPECT_MAX / sizeof(u64)];
		};
	};
};

/* The far end of one connection. */
struct peer {
	struct kpool_actor actor;
	bool watches;
	u64 last_event;
};

/* address.c */
const char *socket_directory(bool *chosen);
int socket_address(struct sockaddr_un *address, const char *prefix, const char *name);

/* request.c */
size_t argument_size(u32 command);
size_t control_answer(struct executor *ex, struct peer *peer, struct control_message *message,
		      size_t length);

/* server.c */
struct server;

int server_open(struct local_pool *local, struct server **result, struct kpool_error *why);
int server_start(struct server *server, struct host *host);
void server_notify(struct server *server);
void server_release(struct server *server);
void server_withdraw(struct server *server);
void server_close(struct server *server);

/* client.c */
int socket_connect(const char *name);
int socket_call(int fd, unsigned long command, void *arg);

#endif
