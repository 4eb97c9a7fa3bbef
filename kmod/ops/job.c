// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A kthread is root, has no limits and belongs to no one. So a job takes the
 * submitter's files, memory, credentials, file-size limit and memory cgroup at
 * submit, and the kthread uses them in place of its own while the job runs.
 */
#include <linux/cred.h>
#include <linux/freezer.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "ops.h"

/* In the submitter's context. @job is zeroed, and is to be released on failure too. */
int job_prepare(struct job *job, const struct kpool_op *op)
{
	int err;

	spin_lock_init(&job->memory_lock);
	job->operation = operation_get(op->opcode);
	if (!job->operation)
		return -EBADRQC;
	if (!operands_are_valid(op))
		return -EINVAL;

	job->call.op = *op;
	if (op->opcode == KPOOL_OP_NOP || op->opcode == KPOOL_OP_SLEEP)
		return 0;

	job->cred = get_current_cred();
	job->memcg = get_mem_cgroup_from_mm(current->mm);
	job->mm = current->mm;
	mmgrab(job->mm);
	job->call.size_limit = rlimit(RLIMIT_FSIZE);

	err = job->operation->check ? job->operation->check(op) : 0;
	if (!err)
		err = files_take(&job->call, job->operation->files);
	if (!err)
		memory_prepare(op);
	return err;
}

/* May sleep. Comes before the result is reported, so that the files can then be unmounted. */
void job_release(struct job *job)
{
	if (!job->operation)
		return;

	if (job->cred) {
		files_put(&job->call);
		mmdrop(job->mm);
		mem_cgroup_put(job->memcg);
		put_cred(job->cred);
	}
	operation_put(job->operation);
	job->operation = NULL;
}

static int run_and_write_output(struct job *job)
{
	struct kpool_op_call *call = &job->call;
	ssize_t size, written;
	int result;

	call->output_size = 0;
	memset(call->output, 0, sizeof(call->output));
	result = job->operation->run(call);

	size = call->op.output ? min_t(ssize_t, call->output_size, sizeof(call->output)) : 0;
	written = memory_copy(job, TO_PROGRAM, call->op.output, call->output, size);
	memory_leave();
	if (written != size)
		return written < 0 ? (int)written : -EFAULT;
	return result;
}

static int run_as_submitter(struct job *job)
{
	/* Each kthread has limits of its own, and ignores SIGXFSZ. */
	unsigned long *size_limit = &current->signal->rlim[RLIMIT_FSIZE].rlim_cur;
	unsigned long own_size_limit = *size_limit;
	const struct cred *own_cred = override_creds(job->cred);
	struct mem_cgroup *own_memcg = set_active_memcg(job->memcg);
	int result;

	WRITE_ONCE(*size_limit, job->call.size_limit);
	result = run_and_write_output(job);
	WRITE_ONCE(*size_limit, own_size_limit);
	set_active_memcg(own_memcg);
	revert_creds(own_cred);
	return result;
}

/* On a kthread of the job's pool. Each run of a periodic job writes its output. */
int job_run(struct job *job)
{
	/* The pool "system" also runs modules' tasks, which may not be fit to freeze. */
	bool unfreezable = current->flags & PF_NOFREEZE;
	int result;

	if (unfreezable)
		set_freezable();
	result = cgroup_join();
	if (!result)
		result = job->cred ? run_as_submitter(job) : job->operation->run(&job->call);
	if (unfreezable)
		current->flags |= PF_NOFREEZE;

	/* The restart codes mean nothing to a program. */
	return result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK ? -EINTR : result;
}

int kpool_op_yield(struct kpool_op_call *call)
{
	memory_leave();
	cond_resched();
	thread_prepare_work();
	return kpool_interrupted() ? -EINTR : cgroup_join();
}
EXPORT_SYMBOL_GPL(kpool_op_yield);

int kpool_op_sleep(struct kpool_op_call *call, s64 ns)
{
	return cgroup_sleep(ns);
}
EXPORT_SYMBOL_GPL(kpool_op_sleep);
