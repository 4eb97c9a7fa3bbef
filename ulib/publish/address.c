// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Where the sockets are. The default directory is one that every user can write
 * to and nobody can delete another's file from, that containers have, and that
 * is neither private to a service nor swept by age.
 */
#include <sys/socket.h>

#include "socket.h"

const char *socket_directory(bool *chosen)
{
	const char *directory = secure_getenv("KPOOL_SOCKET_DIR");

	*chosen = directory && *directory;
	return *chosen ? directory : "/dev/shm";
}

int socket_address(struct sockaddr_un *address, const char *name)
{
	bool chosen;
	int length;

	if (strchr(name, '/'))
		return -ENOENT;

	address->sun_family = AF_UNIX;
	length = snprintf(address->sun_path, sizeof(address->sun_path), "%s/" SOCKET_PREFIX "%s",
			  socket_directory(&chosen), name);
	return (size_t)length < sizeof(address->sun_path) ? 0 : -ENAMETOOLONG;
}

/*
 * After setuid() a program can neither hand its socket over nor replace it. So it
 * makes a second one for its new user, at the address that this turns @address into.
 */
int socket_address_for(struct sockaddr_un *address, uid_t user)
{
	size_t length = strlen(address->sun_path), room = sizeof(address->sun_path) - length;
	int added = snprintf(address->sun_path + length, room, "%c%u", SOCKET_USER_MARK, user);

	return (size_t)added < room ? 0 : -ENAMETOOLONG;
}
