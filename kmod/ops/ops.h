/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Operations: what kthreads do for programs, as the programs themselves would. */
#ifndef KPOOL_OPS_OPS_H
#define KPOOL_OPS_OPS_H

#include "ops/operands.h"
#include "host/host.h"

/* An operation, with all that it takes from its submitter. */
struct job {
	const struct kpool_operation *operation; /* NULL once released */
	/* These three are NULL for an operation that touches nothing. */
	const struct cred *cred;
	struct mem_cgroup *memcg;
	struct mm_struct *mm;

	spinlock_t memory_lock; /* held for each access to mm */
	bool revoked; /* protected by memory_lock */
	struct kpool_op_call call;
};

#define job_of(pointer) container_of(pointer, struct job, call)

/* job.c */
int job_prepare(struct job *job, const struct kpool_op *op);
int job_run(struct job *job);
void job_release(struct job *job);

/* files.c */
bool file_can_trap_kthread(struct file *file);
int files_take(struct kpool_op_call *call, unsigned int files);
void files_put(struct kpool_op_call *call);

/* memory.c */
enum direction {
	FROM_PROGRAM,
	TO_PROGRAM,
};

void memory_prepare(const struct kpool_op *op);
ssize_t memory_copy(struct job *job, enum direction direction, u64 address, void *data,
		    size_t size);
int memory_accept_charges(struct job *job);
void memory_leave(void);
void job_revoke(struct job *job);

/* chunks.c. Both callbacks return the bytes that they dealt with, or an error. */
typedef ssize_t chunk_fn(struct kpool_op_call *call, u64 done, size_t size);

struct page_reader {
	ssize_t (*take)(struct page_reader *reader, void *data, size_t size);
};

int move_in_chunks(struct kpool_op_call *call, s64 length, chunk_fn *move);
ssize_t lend_pages(struct file *file, loff_t pos, size_t size, struct page_reader *reader);

/* registry.c */
const struct kpool_operation *operation_get(u32 opcode);
void operation_put(const struct kpool_operation *operation);

extern const struct kpool_operation nop_operation, sleep_operation, fsync_operation;
extern const struct kpool_operation digest_operation, copy_operation;
extern const struct kpool_operation read_operation, write_operation;

void digest_exit(void);

#endif
