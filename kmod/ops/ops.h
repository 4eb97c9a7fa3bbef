/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Operations: what kthreads do for programs, as the programs themselves would. */
#ifndef KPOOL_OPS_OPS_H
#define KPOOL_OPS_OPS_H

#include "instance.h"

/* An operation, with all that it takes from its submitter. */
struct job {
	const struct kpool_operation *operation; /* NULL once released */
	const struct cred *cred;
	struct mem_cgroup *memcg;
	struct instance *instance;
	struct worker *worker; /* while it runs */
	struct kpool_op_call call;
};

/* job.c */
int job_prepare(struct job *job, struct instance *instance, const struct kpool_op *op);
int job_run(struct job *job);
void job_release(struct job *job);

/* registry.c */
const struct kpool_operation *operation_get(u32 opcode);
void operation_put(const struct kpool_operation *operation);

/* cgroup.c */
int cgroup_join(struct instance *instance, struct worker *worker);
void cgroup_leave(struct instance *instance, struct worker *worker);
int cgroup_go_home(struct instance *instance);

extern const struct kpool_operation nop_operation, sleep_operation, fsync_operation;
extern const struct kpool_operation digest_operation, copy_operation;

void digest_exit(void);

#endif
