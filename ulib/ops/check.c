// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Refuses what the module would refuse, in the same way. */
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "ops.h"

static bool allows(int flags, enum access access)
{
	int mode = flags & O_ACCMODE;

	if (access == ACCESS_READ)
		return mode == O_RDONLY || mode == O_RDWR;
	if (access == ACCESS_WRITE)
		return (mode == O_WRONLY || mode == O_RDWR) && !(flags & O_APPEND);
	return true;
}

int check_descriptor(int fd, enum access access)
{
	int flags = fcntl(fd, F_GETFL);

	if (flags < 0 || (flags & O_PATH) || !allows(flags, access))
		return -EBADF;
	return 0;
}

int check_regular_file(int fd, enum access access)
{
	int err = check_descriptor(fd, access);
	struct stat st;

	if (err)
		return err;
	if (fstat(fd, &st))
		return -errno;
	return S_ISREG(st.st_mode) ? 0 : -EOPNOTSUPP;
}

/* The kernel would refuse a write there too, but with a SIGXFSZ that a kthread never raises. */
int check_size_limit(uint64_t offset)
{
	struct rlimit limit;

	return !getrlimit(RLIMIT_FSIZE, &limit) && offset >= limit.rlim_cur ? -EFBIG : 0;
}
