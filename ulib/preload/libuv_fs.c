// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The uv_fs_*() calls that take a callback. */
#include <stdlib.h>
#include <string.h>

#include "libuv.h"

struct fs_call {
	struct job_ops ops;
	uv_fs_type type;
	const char *label;
	/* Makes the synchronous call on @sync, with the arguments that @req holds. */
	int (*call)(uv_fs_t *sync, const uv_fs_t *req);
};

DECLARE_REAL(uv_replace_allocator);

/* uv_fs_req_cleanup() frees a request's copies with libuv's allocator, so they come from it. */
static uv_malloc_func libuv_malloc = malloc;
static uv_free_func libuv_free = free;

int uv_replace_allocator(uv_malloc_func malloc_func, uv_realloc_func realloc_func,
			 uv_calloc_func calloc_func, uv_free_func free_func)
{
	int err = real(uv_replace_allocator)(malloc_func, realloc_func, calloc_func, free_func);

	if (!err) {
		libuv_malloc = malloc_func;
		libuv_free = free_func;
	}
	return err;
}

static void fs_work(struct job *job)
{
	const struct fs_call *call = container_of(job->ops, struct fs_call, ops);
	uv_fs_t *req = job->req, sync = {};
	int ret = call->call(&sync, req);

	/* The result is wider than an int, but is left at 0 by a call that runs out of memory. */
	req->result = sync.result ?: ret;
	req->ptr = sync.ptr;
	/* uv_fs_scandir_next() keeps its place here. */
	req->nbufs = 0;
	if (sync.ptr == &sync.statbuf) {
		req->statbuf = sync.statbuf;
		req->ptr = &req->statbuf;
	}
	if (call->type == UV_FS_SENDFILE || call->type == UV_FS_WRITE)
		req->off = sync.off;
	if ((call->type == UV_FS_MKDTEMP || call->type == UV_FS_MKSTEMP) && sync.path) {
		memcpy((char *)req->path, sync.path, strlen(sync.path) + 1);
		libuv_free((char *)sync.path);
	}
}

static void fs_done(struct job *job)
{
	uv_fs_t *req = job->req;

	req->bufs = NULL;
	if (job->status)
		req->result = job->status;
	req->cb(req);
}

static struct job *fs_begin(const struct fs_call *call, uv_fs_t *req, size_t nbufs)
{
	struct job *job = job_new(&call->ops, req, nbufs * sizeof(uv_buf_t));

	if (job) {
		req->fs_type = call->type;
		req->result = 0;
		req->ptr = NULL;
		req->path = NULL;
		req->new_path = NULL;
		req->bufs = NULL;
	}
	return job;
}

/* libuv frees both paths as one block. */
static bool copy_paths(uv_fs_t *req)
{
	size_t size = strlen(req->path) + 1;
	size_t new_size = req->new_path ? strlen(req->new_path) + 1 : 0;
	char *copy = libuv_malloc(size + new_size);

	req->path = copy ? memcpy(copy, req->path, size) : NULL;
	req->new_path = copy && new_size ? memcpy(copy + size, req->new_path, new_size) : NULL;
	return copy;
}

static int fs_submit(struct job *job, uv_loop_t *loop, uv_fs_cb cb)
{
	uv_fs_t *req = job->req;

	req->loop = loop;
	req->cb = cb;
	if (req->bufs)
		req->bufs = memcpy(job->extra, req->bufs, req->nbufs * sizeof(uv_buf_t));
	if (req->path && !copy_paths(req)) {
		free(job);
		return UV_ENOMEM;
	}
	job_submit(job, loop, container_of(job->ops, struct fs_call, ops)->label);
	return 0;
}

/*
 * FS_CALL_IF(name, TYPE, nbufs, valid, arguments...) defines uv_fs_name(). Each argument is
 * (type, parameter, member): the request holds it in that member, where libuv puts it
 * too. A call that is synchronous or not @valid goes to libuv.
 */
/* clang-format off */
#define LIST(...) __VA_ARGS__
#define EACH_1(m, a) LIST(m a)
#define EACH_2(m, a, ...) LIST(m a, EACH_1(m, __VA_ARGS__))
#define EACH_3(m, a, ...) LIST(m a, EACH_2(m, __VA_ARGS__))
#define EACH_4(m, a, ...) LIST(m a, EACH_3(m, __VA_ARGS__))
#define FIFTH(a, b, c, d, e, ...) e
#define EACH(m, ...) FIFTH(__VA_ARGS__, EACH_4, EACH_3, EACH_2, EACH_1)(m, __VA_ARGS__)

#define DECLARE(type, parameter, member) LIST(type parameter)
#define PASS(type, parameter, member) parameter
#define STORE(type, parameter, member) (req->member = (typeof(req->member))(parameter))
#define LOAD(type, parameter, member) (req->member)

#define FS_CALL_IF(name, TYPE, nbufs, valid, ...)						\
	DECLARE_REAL(uv_fs_##name);								\
												\
	static int call_##name(uv_fs_t *sync, const uv_fs_t *req)				\
	{											\
		return real(uv_fs_##name)(req->loop, sync, EACH(LOAD, __VA_ARGS__), NULL);	\
	}											\
												\
	int uv_fs_##name(uv_loop_t *loop, uv_fs_t *req, EACH(DECLARE, __VA_ARGS__), uv_fs_cb cb)\
	{											\
		static const struct fs_call call = {						\
			{ UV_FS, fs_work, fs_done }, UV_FS_##TYPE, "fs." #name, call_##name	\
		};										\
		typeof(&uv_fs_##name) original = real(uv_fs_##name);				\
		struct job *job = req && cb && (valid) ? fs_begin(&call, req, nbufs) : NULL;	\
												\
		return job ? (EACH(STORE, __VA_ARGS__), fs_submit(job, loop, cb)) :		\
			     original(loop, req, EACH(PASS, __VA_ARGS__), cb);			\
	}

#define FS_CALL(name, TYPE, ...) FS_CALL_IF(name, TYPE, 0, true, __VA_ARGS__)

#define PATH (const char *, path, path)
#define NEW_PATH (const char *, new_path, new_path)
#define TEMPLATE (const char *, tpl, path)
#define FD (uv_file, file, file)
#define DIRECTORY (uv_dir_t *, dir, ptr)
#define FLAGS (int, flags, flags)
#define MODE (int, mode, mode)
#define OFFSET (int64_t, offset, off)
#define OWNER LIST((uv_uid_t, uid, uid), (uv_gid_t, gid, gid))
#define TIMES LIST((double, atime, atime), (double, mtime, mtime))
#define BUFFERS LIST((const uv_buf_t *, bufs, bufs), (unsigned int, nbufs, nbufs))

#define COPY_FLAGS (UV_FS_COPYFILE_EXCL | UV_FS_COPYFILE_FICLONE | UV_FS_COPYFILE_FICLONE_FORCE)

FS_CALL(access, ACCESS, PATH, (int, mode, flags))
FS_CALL(chmod, CHMOD, PATH, MODE)
FS_CALL(chown, CHOWN, PATH, OWNER)
FS_CALL(close, CLOSE, FD)
FS_CALL(fchmod, FCHMOD, FD, MODE)
FS_CALL(fchown, FCHOWN, FD, OWNER)
FS_CALL(fdatasync, FDATASYNC, FD)
FS_CALL(fstat, FSTAT, FD)
FS_CALL(fsync, FSYNC, FD)
FS_CALL(ftruncate, FTRUNCATE, FD, OFFSET)
FS_CALL(futime, FUTIME, FD, TIMES)
FS_CALL(lchown, LCHOWN, PATH, OWNER)
FS_CALL(link, LINK, PATH, NEW_PATH)
FS_CALL(lstat, LSTAT, PATH)
FS_CALL(lutime, LUTIME, PATH, TIMES)
FS_CALL(mkdir, MKDIR, PATH, MODE)
FS_CALL(mkdtemp, MKDTEMP, TEMPLATE)
FS_CALL(mkstemp, MKSTEMP, TEMPLATE)
FS_CALL(open, OPEN, PATH, FLAGS, MODE)
FS_CALL(opendir, OPENDIR, PATH)
FS_CALL(readlink, READLINK, PATH)
FS_CALL(realpath, REALPATH, PATH)
FS_CALL(rename, RENAME, PATH, NEW_PATH)
FS_CALL(rmdir, RMDIR, PATH)
FS_CALL(scandir, SCANDIR, PATH, FLAGS)
FS_CALL(sendfile, SENDFILE, (uv_file, out_fd, file), (uv_file, in_fd, flags),
	(int64_t, in_offset, off), (size_t, length, bufsml[0].len))
FS_CALL(stat, STAT, PATH)
FS_CALL(statfs, STATFS, PATH)
FS_CALL(symlink, SYMLINK, PATH, NEW_PATH, FLAGS)
FS_CALL(unlink, UNLINK, PATH)
FS_CALL(utime, UTIME, PATH, TIMES)
FS_CALL_IF(closedir, CLOSEDIR, 0, dir, DIRECTORY)
FS_CALL_IF(copyfile, COPYFILE, 0, !(flags & ~COPY_FLAGS), PATH, NEW_PATH, FLAGS)
FS_CALL_IF(read, READ, nbufs, bufs && nbufs, FD, BUFFERS, OFFSET)
FS_CALL_IF(readdir, READDIR, 0, dir && dir->dir && dir->dirents, DIRECTORY)
FS_CALL_IF(write, WRITE, nbufs, bufs && nbufs, FD, BUFFERS, OFFSET)
/* clang-format on */
