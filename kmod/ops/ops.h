/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Operations: what kthreads do for programs, as the programs themselves would. */
#ifndef KPOOL_OPS_OPS_H
#define KPOOL_OPS_OPS_H

#include "ops/operands.h"
#include "host/host.h"

/* An operation, with all that it takes from its submitter. */
struct job {
	const struct kpool_operation *operation; /* NULL once released */
	const struct cred *cred;
	struct mem_cgroup *memcg;
	struct host *host;
	struct worker *worker; /* while it runs */
	const struct cred *own_cred; /* likewise: the kthread's */
	struct kpool_op_call call;
};

/* job.c */
int job_prepare(struct job *job, struct host *host, const struct kpool_op *op);
int job_run(struct job *job);
void job_release(struct job *job);

/* registry.c */
const struct kpool_operation *operation_get(u32 opcode);
void operation_put(const struct kpool_operation *operation);

extern const struct kpool_operation nop_operation, sleep_operation, fsync_operation;
extern const struct kpool_operation digest_operation, copy_operation;

void digest_exit(void);

#endif
