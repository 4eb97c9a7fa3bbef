/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * libkpool-ops: tasks that kthreads can run. Link with `pkg-config --libs kpool-ops`.
 *
 * Each call fills in a task's operation and its run, the fallback that does the
 * same on a thread of the program. Its done, label, priority and timeouts stay.
 * Descriptors and buffers must stay valid until the task ends. A periodic task
 * does its whole operation, and writes its output, in each run.
 *
 * A submit refuses a closed descriptor or one of the wrong mode with -EBADF,
 * anything but a regular file with -EOPNOTSUPP, and a bad argument with -EINVAL.
 * Kthreads also refuse, with -EOPNOTSUPP, files on FUSE. Network files are for
 * root alone, and files in /proc and /sys for root outside a container.
 *
 * An operation's result is 0, -EINTR if it was interrupted, or the I/O error.
 * Writing stops at RLIMIT_FSIZE with -EFBIG, and raises no SIGXFSZ.
 */
#ifndef KPOOL_OPS_H
#define KPOOL_OPS_H

#include <kpool.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* As a digest's offset: read any descriptor, a pipe too, from where it stands. Fallback only. */
#define KPOOL_STREAM 0xffffffffffffffffULL

/**
 * kpool_prep_nop() - Do nothing.
 * @task: The task to fill in.
 */
void kpool_prep_nop(struct kpool_task *task);

/**
 * kpool_prep_sleep() - Occupy a worker for a time.
 * @task: The task to fill in.
 * @ns: How long.
 */
void kpool_prep_sleep(struct kpool_task *task, int64_t ns);

/**
 * kpool_prep_read() - Read from a file at an offset, as pread(2) does.
 * @task: The task to fill in.
 * @fd: Open for reading. Its position does not move.
 * @offset: Where to read.
 * @length: The bytes. Only the end of the file, an error or an interrupt makes it fewer.
 * @buffer: Receives them. With O_DIRECT it, @offset and @length must be aligned,
 *	and a short read may change the rest of it.
 * @count: Optional. Receives the bytes read, also when the read fails midway.
 */
void kpool_prep_read(struct kpool_task *task, int fd, uint64_t offset, size_t length, void *buffer,
		     uint64_t *count);

/**
 * kpool_prep_write() - Write to a file at an offset, as pwrite(2) does.
 * @task: The task to fill in.
 * @fd: Open for writing, without O_APPEND. Its position does not move.
 * @offset: Where to write.
 * @length: The bytes. Only an error or an interrupt makes it fewer.
 * @buffer: Holds them when the task runs. With O_DIRECT it, @offset and @length
 *	must be aligned.
 * @count: Optional. Receives the bytes written, also when the write fails midway.
 *
 * Each MiB is a write of its own, so another's can fall between two of them.
 */
void kpool_prep_write(struct kpool_task *task, int fd, uint64_t offset, size_t length,
		      const void *buffer, uint64_t *count);

/**
 * kpool_prep_digest() - Hash a range of a file.
 * @task: The task to fill in.
 * @fd: Open for reading. Its position does not move. O_DIRECT needs no aligned range.
 * @offset: Where the range starts, or KPOOL_STREAM.
 * @length: Its bytes, or KPOOL_TO_END. The end of the file ends it too.
 * @algorithm: KPOOL_SHA256 or KPOOL_SHA512.
 * @digest: Receives 32 or 64 bytes.
 */
void kpool_prep_digest(struct kpool_task *task, int fd, uint64_t offset, uint64_t length,
		       enum kpool_digest algorithm, void *digest);

/**
 * kpool_prep_copy() - Copy a range between files, as copy_file_range(2) does.
 * @task: The task to fill in.
 * @fd: Open for reading.
 * @offset: Where to read.
 * @fd_out: Open for writing, without O_APPEND. Most other filesystems give -EXDEV.
 * @offset_out: Where to write.
 * @length: The bytes, or KPOOL_TO_END. The end of the source ends the copy too.
 * @copied: Optional. Receives the bytes copied, also when the copy fails midway.
 */
void kpool_prep_copy(struct kpool_task *task, int fd, uint64_t offset, int fd_out,
		     uint64_t offset_out, uint64_t length, uint64_t *copied);

/**
 * kpool_prep_fsync() - Flush a file to its device. It cannot be interrupted.
 * @task: The task to fill in.
 * @fd: The file.
 * @flags: 0, or KPOOL_FSYNC_DATA to act as fdatasync(2).
 */
void kpool_prep_fsync(struct kpool_task *task, int fd, unsigned int flags);

/**
 * kpool_prep_custom() - Use an operation that another module has registered.
 * @task: The task to fill in.
 * @op: Its opcode and arguments. Copied. Kthreads refuse an unknown opcode with -EBADRQC.
 * @fallback: Does the same on a thread of the program, or NULL to have -EBADRQC there.
 */
void kpool_prep_custom(struct kpool_task *task, const struct kpool_op *op,
		       int (*fallback)(struct kpool_task *task));

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
