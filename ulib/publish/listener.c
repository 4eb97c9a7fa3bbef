// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A socket's file, which others may delete or replace at any time. */
#include <sys/socket.h>
#include <sys/stat.h>

#include "descriptor.h"
#include "socket.h"

/* Operators remove a socket that nobody listens on, so it gets its name only once we do. */
static int listen_at(int fd, const struct sockaddr_un *address, struct stat *status)
{
	struct sockaddr_un draft = *address;
	int err = 0;

	/* A hidden name of the same length. */
	memcpy(strrchr(draft.sun_path, '/') + 1, ".kpool", strlen(SOCKET_PREFIX));
	if (fchmod(fd, 0600) || bind(fd, (struct sockaddr *)&draft, sizeof(draft)))
		return -errno;

	if (listen(fd, SOMAXCONN) || lstat(draft.sun_path, status) ||
	    link(draft.sun_path, address->sun_path))
		err = -errno;
	unlink(draft.sun_path);
	return err;
}

/* Leaves @listener alone on failure. */
int listener_open(struct listener *listener, const struct sockaddr_un *address)
{
	int fd = fd_above_stdio(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
	struct stat status = {};
	int err;

	if (fd < 0)
		return -errno;
	err = listen_at(fd, address, &status);
	if (err) {
		close_quietly(fd);
		return err;
	}

	*listener = (struct listener){
		.fd = fd,
		.address = *address,
		.device = status.st_dev,
		.inode = status.st_ino,
		.owner = status.st_uid,
	};
	return 0;
}

static bool find_file(const struct listener *listener, struct stat *status)
{
	return listener->fd >= 0 && !lstat(listener->address.sun_path, status) &&
	       status->st_dev == listener->device && status->st_ino == listener->inode;
}

bool listener_is_lost(const struct listener *listener)
{
	struct stat status;

	return !find_file(listener, &status);
}

/* Does the file's mode let in only @user, and those whom no mode stops? */
bool listener_is_private(const struct listener *listener, uid_t user)
{
	struct stat status;

	return find_file(listener, &status) && status.st_uid == user && !(status.st_mode & 0077);
}

void listener_unlink(const struct listener *listener)
{
	if (!listener_is_lost(listener))
		unlink(listener->address.sun_path);
}
