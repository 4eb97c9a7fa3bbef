// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Which files a kthread may work on. */
#include <linux/backing-dev.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/nsproxy.h>
#include <linux/pid_namespace.h>
#include <linux/user_namespace.h>

#include "ops.h"

/* <linux/magic.h> lacks these. */
#define UBIFS_MAGIC 0x24051905
#define ZFS_MAGIC 0x2fc12fc1

/* The one that holds the data, beneath any overlay. */
static struct super_block *filesystem_of(struct file *file)
{
	return d_real_inode(file->f_path.dentry)->i_sb;
}

/* A FUSE server, which any user can run, or a driver can hold a thread beyond SIGKILL. */
bool file_can_trap_kthread(struct file *file)
{
	struct super_block *top = file_inode(file)->i_sb;
	struct super_block *sb = filesystem_of(file);

	if (!S_ISREG(file_inode(file)->i_mode) || sb->s_magic == FUSE_SUPER_MAGIC)
		return true;
	/* A copy-up can move the file, and a user's own overlay may have FUSE on top. */
	return top != sb && top->s_user_ns != &init_user_ns;
}

static bool is_local_storage(const struct super_block *sb)
{
	switch (sb->s_magic) {
	case TMPFS_MAGIC:
	case RAMFS_MAGIC:
	case ZFS_MAGIC:
	case UBIFS_MAGIC:
	case JFFS2_SUPER_MAGIC:
		return true;
	default:
		return sb->s_type->fs_flags & FS_REQUIRES_DEV;
	}
}

/* The mount namespace is left out: it decides which file is opened, not what is in it. */
static bool has_kthreads_namespaces(void)
{
	const struct nsproxy *own = current->nsproxy, *first = init_task.nsproxy;

	return own->uts_ns == first->uts_ns && own->ipc_ns == first->ipc_ns &&
	       own->net_ns == first->net_ns && own->time_ns == first->time_ns &&
	       own->cgroup_ns == first->cgroup_ns && task_active_pid_ns(current) == &init_pid_ns;
}

static bool suits_kthreads(struct file *file)
{
	struct super_block *sb = filesystem_of(file);

	if (file_can_trap_kthread(file))
		return false;
	if (is_local_storage(sb))
		return true;
	/* A pseudo file's content is made up for its reader, and depends on its namespaces. */
	if (sb->s_bdi == &noop_backing_dev_info && !has_kthreads_namespaces())
		return false;
	/* Network and pseudo files can block for ever. */
	return ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

static int check(struct file *file, fmode_t mode)
{
	if ((file->f_mode & mode) != mode || ((mode & FMODE_WRITE) && (file->f_flags & O_APPEND)))
		return -EBADF;
	if (!suits_kthreads(file) || ((mode & FMODE_READ) && !file->f_op->splice_read))
		return -EOPNOTSUPP;
	return 0;
}

static int take(int fd, fmode_t mode, struct file **taken)
{
	struct file *file = fget(fd);
	int err;

	if (!file)
		return -EBADF;
	err = check(file, mode);
	if (err)
		fput(file);
	else
		*taken = file;
	return err;
}

/* In the submitter's context. files_put() follows on failure too. */
int files_take(struct kpool_op_call *call, unsigned int files)
{
	fmode_t mode = (__force fmode_t)0;
	int err = 0;

	if (files & KPOOL_READS_FD)
		mode |= FMODE_READ;
	if (files & KPOOL_WRITES_FD)
		mode |= FMODE_WRITE;
	if (mode || (files & KPOOL_USES_FD))
		err = take(call->op.fd, mode, &call->file);
	if (!err && (files & KPOOL_WRITES_FD_OUT))
		err = take(call->op.fd_out, FMODE_WRITE, &call->file_out);
	return err;
}

/* A kthread's last fput() would keep the mount busy for a tick after the result is out. */
static void put(struct file *file)
{
	if (file && (current->flags & PF_KTHREAD))
		__fput_sync(file);
	else if (file)
		fput(file);
}

void files_put(struct kpool_op_call *call)
{
	put(call->file);
	put(call->file_out);
}
