// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A kthread is root, has no limits and belongs to no one. So a job takes the
 * submitter's files, credentials, file-size limit and memory cgroup at submit,
 * and wears them while it runs.
 */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/freezer.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/user_namespace.h>

#include "ops.h"

/*
 * FUSE can hold a thread beyond SIGKILL, and network and pseudo filesystems can
 * block for ever. Special files could also form a reference cycle with the device.
 */
static bool is_safe_for_kthreads(struct file *file)
{
	struct super_block *sb = d_real_inode(file->f_path.dentry)->i_sb;
	struct super_block *top = file_inode(file)->i_sb;

	if (!S_ISREG(file_inode(file)->i_mode) || sb->s_magic == FUSE_SUPER_MAGIC)
		return false;
	/* A copy-up can move the file, and a user's own overlay may have FUSE on top. */
	if (top != sb && top->s_user_ns != &init_user_ns)
		return false;
	return sb->s_magic == TMPFS_MAGIC || (sb->s_type->fs_flags & FS_REQUIRES_DEV) ||
	       ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

/* The caller releases *@file, also on failure. */
static int take_file(int fd, fmode_t mode, struct file **file)
{
	*file = fget(fd);
	if (!*file || ((*file)->f_mode & mode) != mode)
		return -EBADF;
	if (!is_safe_for_kthreads(*file))
		return -EOPNOTSUPP;
	if ((mode & FMODE_READ) && !(*file)->f_op->splice_read)
		return -EOPNOTSUPP;
	return (mode & FMODE_WRITE) && ((*file)->f_flags & O_APPEND) ? -EBADF : 0;
}

static int take_files(struct kpool_op_call *call, unsigned int files)
{
	int err = 0;

	if (files & KPOOL_READS_FD)
		err = take_file(call->op.fd, FMODE_READ, &call->file);
	else if (files & KPOOL_USES_FD)
		err = take_file(call->op.fd, (__force fmode_t)0, &call->file);
	if (!err && (files & KPOOL_WRITES_FD_OUT))
		err = take_file(call->op.fd_out, FMODE_WRITE, &call->file_out);
	return err;
}

/* In the submitter's context. @job is zeroed, and is to be released on failure too. */
int job_prepare(struct job *job, struct host *host, const struct kpool_op *op)
{
	int err;

	job->operation = operation_get(op->opcode);
	if (!job->operation)
		return -EBADRQC;
	if (!operands_are_valid(op))
		return -EINVAL;

	job->host = host;
	job->call.op = *op;
	err = job->operation->check ? job->operation->check(op) : 0;
	if (err)
		return err;

	job->cred = get_current_cred();
	job->memcg = get_mem_cgroup_from_mm(current->mm);
	job->call.size_limit = rlimit(RLIMIT_FSIZE);
	return take_files(&job->call, job->operation->files);
}

/* The output stays. */
void job_release(struct job *job)
{
	if (!job->operation)
		return;

	if (job->call.file)
		fput(job->call.file);
	if (job->call.file_out)
		fput(job->call.file_out);
	mem_cgroup_put(job->memcg);
	put_cred(job->cred);
	operation_put(job->operation);
	job->operation = NULL;
}

/* On a kthread of the job's pool. */
int job_run(struct job *job)
{
	struct mem_cgroup *own_memcg;
	int result;

	job->worker = current_frame()->worker;
	result = cgroup_join(job->host, job->worker);
	if (result)
		return result;

	job->own_cred = override_creds(job->cred);
	own_memcg = set_active_memcg(job->memcg);
	result = job->operation->run(&job->call);
	set_active_memcg(own_memcg);
	revert_creds(job->own_cred);

	/* The restart codes mean nothing to a program. */
	return result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK ? -EINTR : result;
}

/* A cpuset would refuse to move a kthread that wears a user's credentials. */
static int rejoin(struct job *job, s64 absent_until)
{
	int err = 0;

	revert_creds(job->own_cred);
	if (absent_until) {
		cgroup_leave(job->host, job->worker);
		err = kpool_sleep(time_until(absent_until));
	}
	if (!err)
		err = cgroup_join(job->host, job->worker);
	override_creds(job->cred);
	return err;
}

int kpool_op_yield(struct kpool_op_call *call)
{
	cond_resched();
	try_to_freeze();
	return kpool_interrupted() ? -EINTR : rejoin(container_of(call, struct job, call), 0);
}
EXPORT_SYMBOL_GPL(kpool_op_yield);

int kpool_op_sleep(struct kpool_op_call *call, s64 ns)
{
	struct job *job = container_of(call, struct job, call);
	s64 idle_timeout = job->worker->idle_timeout;
	s64 deadline;

	if (!idle_timeout || ns <= idle_timeout)
		return kpool_sleep(ns);

	deadline = deadline_after(ns);
	return kpool_sleep(idle_timeout) ?: rejoin(job, deadline);
}
EXPORT_SYMBOL_GPL(kpool_op_sleep);
