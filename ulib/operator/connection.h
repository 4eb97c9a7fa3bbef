/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The operator's end of a socket. The program at the other may be stopped, hung or hostile. */
#ifndef KPOOL_OPERATOR_CONNECTION_H
#define KPOOL_OPERATOR_CONNECTION_H

#include <sys/socket.h>

#include "port.h"

struct connection {
	int fd; /* keeps its number when the connection is made again */
	struct ucred creator;
	char name[KPOOL_NAME_SIZE];
	struct mutex lock; /* held from request to reply; protects the rest */
	int version;
	bool gave_up; /* on a silent program, which must not pass for gone */
};

int socket_connect(const char *name);
int connection_open(struct connection *connection, const char *name);
int connection_call(struct connection *connection, unsigned long command, void *arg);

#endif
