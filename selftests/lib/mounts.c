// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "mounts.h"

#define FUSE_FILE_SIZE 4096

static void run(const char *command)
{
	if (system(command))
		die("'%s' failed", command);
}

void mounts_begin(void)
{
	MUST(unshare(CLONE_NEWNS));
	MUST(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	MUST(mount("none", "/mnt", "tmpfs", 0, NULL));
	MUST(chdir("/mnt"));
}

void mount_in_memory(const char *type)
{
	MUST(mkdir(type, 0755));
	MUST(mount("none", type, type, 0, NULL));
}

void mount_ext4(void)
{
	MUST(mkdir("ext4", 0755));
	run("[ -e /dev/loop-control ] || modprobe loop;"
	    "mkfs.ext4 -q -b 4096 -O ^has_journal image 64M >/dev/null && mount -t ext4 image ext4");
}

union fuse_reply {
	struct fuse_init_out init;
	struct fuse_entry_out entry;
	struct fuse_attr_out attr;
	struct fuse_open_out open;
	char bytes[FUSE_FILE_SIZE];
};

/* Returns the size of the reply, or a negative errno. */
static int fuse_answer(struct fuse_server *server, uint32_t opcode, union fuse_reply *reply)
{
	struct fuse_attr file = { .ino = 2, .size = FUSE_FILE_SIZE, .mode = S_IFREG | 0666 };

	switch (opcode) {
	case FUSE_INIT:
		reply->init = (struct fuse_init_out){ .major = 7, .minor = 31, .max_write = 4096 };
		return sizeof(reply->init);
	case FUSE_LOOKUP:
		reply->entry = (struct fuse_entry_out){ 2, 0, 3600, 3600, 0, 0, file };
		return sizeof(reply->entry);
	case FUSE_GETATTR:
		reply->attr = (struct fuse_attr_out){ .attr_valid = 3600, .attr = file };
		return sizeof(reply->attr);
	case FUSE_OPEN:
		reply->open = (struct fuse_open_out){ .open_flags = FOPEN_NOFLUSH };
		return sizeof(reply->open);
	case FUSE_READ:
		server->reads++;
		AWAIT(server->answers >= server->reads);
		memset(reply->bytes, 'f', FUSE_FILE_SIZE);
		return FUSE_FILE_SIZE;
	default:
		return -EOPNOTSUPP;
	}
}

/* Its death closes the device, which frees any thread that waits for an answer. */
static void fuse_serve(const void *arg)
{
	static struct fuse_in_header request[FUSE_MIN_READ_BUFFER];
	struct fuse_server *server = (void *)arg;
	union fuse_reply reply;

	MUST(prctl(PR_SET_PDEATHSIG, SIGKILL));
	while (read(server->device, request, sizeof(request)) > 0) {
		int ret = fuse_answer(server, request->opcode, &reply), size = ret < 0 ? 0 : ret;
		struct fuse_out_header out = { sizeof(out) + size, ret - size, request->unique };
		struct iovec parts[] = { { &out, sizeof(out) }, { &reply, size } };

		/* Some requests want no reply, and the kernel refuses one. */
		if (writev(server->device, parts, 2) < 0 && errno != ENOENT)
			break;
	}
}

struct fuse_server *fuse_start(void)
{
	struct fuse_server *server = mmap(NULL, sizeof(*server), PROT_READ | PROT_WRITE,
					  MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (access("/dev/fuse", F_OK))
		run("modprobe fuse");
	server->device = open("/dev/fuse", O_RDWR | O_CLOEXEC);
	MUST(server->device);
	MUST(mkdir("fuse", 0755));
	MUST(mount("none", "fuse", "fuse", 0,
		   path_of("fd=%d,rootmode=40000,user_id=0,group_id=0", server->device)));
	child_start(fuse_serve, server);
	server->file = open("fuse/file", O_RDONLY | O_CLOEXEC);
	MUST(server->file);
	close(server->device);
	return server;
}
