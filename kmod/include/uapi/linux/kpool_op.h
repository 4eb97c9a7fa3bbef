/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The operations that kthreads run. Include <linux/kpool.h>. */
#ifndef _UAPI_LINUX_KPOOL_OP_H
#define _UAPI_LINUX_KPOOL_OP_H

#include <linux/types.h>

enum kpool_opcode {
	KPOOL_OP_NONE, /* not an operation: a function of the program */
	KPOOL_OP_NOP,
	KPOOL_OP_SLEEP, /* for @length nanoseconds */
	KPOOL_OP_DIGEST, /* of @length bytes of @fd from @offset; @arg: enum kpool_digest */
	KPOOL_OP_COPY, /* from @fd to @fd_out; the output is a __u64, the bytes copied */
	KPOOL_OP_FSYNC, /* of @fd; @arg: KPOOL_FSYNC_DATA or 0 */
	KPOOL_OP_READ, /* from @fd into @buffer; the output is a __u64, the bytes read */
	KPOOL_OP_WRITE, /* from @buffer to @fd; the output is a __u64, the bytes written */
	KPOOL_OP_FIRST_CUSTOM = 256, /* this and above: registered by other modules */
};

enum kpool_digest {
	KPOOL_SHA256, /* 32 bytes of output */
	KPOOL_SHA512, /* 64 bytes */
};

#define KPOOL_FSYNC_DATA 1
#define KPOOL_TO_END 0xffffffffffffffffULL /* as a length: up to the end of the file */
#define KPOOL_OUTPUT_MAX 64

struct kpool_op {
	__u32 opcode;
	__u32 arg;
	__s32 fd;
	__s32 fd_out;
	__u64 offset;
	union {
		__u64 offset_out;
		__u64 buffer; /* address of @length bytes */
	};
	__u64 length;
	__u64 output; /* address that receives the output after each run, or 0 */
};

#endif
