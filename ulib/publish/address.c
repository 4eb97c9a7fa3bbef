// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Where the sockets are. The default directory is one that every user can write
 * to and nobody can delete another's file from, that containers have, and that
 * is neither private to a service nor swept by age.
 */
#include <sys/socket.h>

#include "control.h"

const char *socket_directory(bool *chosen)
{
	const char *directory = secure_getenv("KPOOL_SOCKET_DIR");

	*chosen = directory && *directory;
	return *chosen ? directory : "/dev/shm";
}

int socket_address(struct sockaddr_un *address, const char *prefix, const char *name)
{
	bool chosen;
	int length;

	if (strchr(name, '/'))
		return -ENOENT;

	address->sun_family = AF_UNIX;
	length = snprintf(address->sun_path, sizeof(address->sun_path), "%s/%s%s",
			  socket_directory(&chosen), prefix, name);
	return (size_t)length < sizeof(address->sun_path) ? 0 : -ENAMETOOLONG;
}
