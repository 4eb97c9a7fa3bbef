/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Every difference between the kernels that kpool supports. Each block names the
 * release from which it can go. The HAVE_ macros come from the probes in Kbuild.
 */
#ifndef KPOOL_COMPAT_H
#define KPOOL_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/io_uring.h>
#include <linux/ioprio.h>
#include <linux/magic.h>
#include <linux/mm.h> /* kvmalloc(), before 5.16 */
#include <linux/sched.h>
#include <linux/version.h>

/* 5.11. Those who use it may sleep, so kmap_atomic() would not do. */
#ifndef HAVE_KMAP_LOCAL
#define kmap_local_page(page) kmap(page)
#define kunmap_local(address) kunmap(kmap_to_page(address))
#endif

/* 5.14. The kernel's own also serves interrupts, through a variable that was not exported. */
#if defined(CONFIG_MEMCG) && !defined(HAVE_INT_ACTIVE_MEMCG)
#include <linux/sched/mm.h>

#define set_active_memcg(memcg) xchg(&current->active_memcg, memcg)
#endif

/* 5.14. Until then the page cache is charged to current->mm, whatever cgroup is active. */
#ifdef HAVE_INT_ACTIVE_MEMCG
#define PAGE_CACHE_IS_CHARGED_TO_MM false
#else
#define PAGE_CACHE_IS_CHARGED_TO_MM true
#endif

/* 5.14. A module could set no other policy than the normal one. */
#ifndef HAVE_SCHED_SETATTR
#define sched_setattr_nocheck(task, attr) \
	sched_set_normal(task, (attr)->sched_policy == SCHED_IDLE ? MAX_NICE : (attr)->sched_nice)
#endif

/* 5.14 */
#ifdef task_is_running
#define task_state(task) READ_ONCE((task)->__state)
#else
#define task_state(task) READ_ONCE((task)->state)
#define task_is_running(task) (task_state(task) == TASK_RUNNING)
#endif

/* 5.14 */
#ifndef HAVE_VMA_LOOKUP
#define vma_lookup(mm, address) find_vma_intersection(mm, address, (address) + 1)
#endif

/* 5.15 */
#ifndef IOPRIO_DEFAULT
#define IOPRIO_DEFAULT 0
#endif

/* 5.16 */
#ifndef HAVE_FAULT_IN_SAFE
static inline void fault_in(const char __user *start, size_t size, unsigned int flags)
{
	unsigned long page = (unsigned long)start & PAGE_MASK;
	bool unlocked = false;

	mmap_read_lock(current->mm);
	while (page < (unsigned long)start + size &&
	       !fixup_user_fault(current->mm, page, flags, &unlocked))
		page += PAGE_SIZE;
	mmap_read_unlock(current->mm);
}

#define fault_in_readable(start, size) fault_in(start, size, 0)
#define fault_in_safe_writeable(start, size) fault_in(start, size, FAULT_FLAG_WRITE)
#endif

/*
 * 5.16, which no header shows. Until then cgroup_attach_task_all() passes over cgroup v2,
 * and all that is left to a module is to write to cgroup.procs, where the host mounts that.
 */
#if defined(CONFIG_CGROUPS) && LINUX_VERSION_CODE < KERNEL_VERSION(5, 16, 0)
#include <linux/cgroup.h>
#include <linux/file.h>
#include <linux/slab.h>

static inline int write_cgroup_procs(const char *mount, const char *path, struct cgroup *cgroup,
				     struct task_struct *task)
{
	char *name = kasprintf(GFP_KERNEL, "%s%s/cgroup.procs", mount, path);
	struct file *file = name ? filp_open(name, O_WRONLY | O_NONBLOCK, 0) : ERR_PTR(-ENOMEM);
	ssize_t ret = -EOPNOTSUPP;
	loff_t pos = 0;

	if (!IS_ERR(file)) {
		if (file_inode(file)->i_private == cgroup->procs_file.kn)
			ret = kernel_write(file, name, sprintf(name, "%d", task->pid), &pos);
		fput(file);
	}
	kfree(name);
	return min_t(ssize_t, ret, 0);
}

static inline int attach_to_cgroup_v2(struct task_struct *from, struct task_struct *task)
{
	char *path = kmalloc(PATH_MAX, GFP_KERNEL);
	struct cgroup *cgroup;
	int err = 0;

	if (!path)
		return -ENOMEM;

	rcu_read_lock();
	cgroup = task_dfl_cgroup(from);
	if (cgroup == task_dfl_cgroup(task))
		cgroup = NULL;
	else if (!cgroup_tryget(cgroup))
		err = -ECANCELED;
	rcu_read_unlock();
	if (cgroup && !err) {
		cgroup_path(cgroup, path, PATH_MAX);
		err = write_cgroup_procs("/sys/fs/cgroup", path, cgroup, task);
		if (err == -EOPNOTSUPP)
			err = write_cgroup_procs("/sys/fs/cgroup/unified", path, cgroup, task);
		cgroup_put(cgroup);
	}
	kfree(path);
	return err;
}

#define cgroup_attach_task_all(from, task) \
	(attach_to_cgroup_v2(from, task) ?: cgroup_attach_task_all(from, task))
#endif

/* 5.17 */
#ifndef FUSE_SUPER_MAGIC
#define FUSE_SUPER_MAGIC 0x65735546
#endif

/* 5.18. Until then, splice and vfs_iocb_iter_write() make the check for us. */
#ifdef HAVE_RW_VERIFY_AREA
#define write_verified(file, kiocb, iter) ((file)->f_op->write_iter(kiocb, iter))
#else
#define rw_verify_area(direction, file, pos, size) 0
#define write_verified(file, kiocb, iter) vfs_iocb_iter_write(file, kiocb, iter)
#endif

/* 5.19, which no header shows. Until then a usermode helper has flags of its kworker's. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 19, 0)
#define helper_cease_to_be_kthread() (current->flags &= ~(PF_KTHREAD | PF_NO_SETAFFINITY))
#else
#define helper_cease_to_be_kthread() ((void)0)
#endif

/* 6.0 */
#ifndef HAVE_FAULT_COMPLETED
#define VM_FAULT_COMPLETED 0
#endif

/* 6.0. Until then, O_DIRECT needs a buffer that is aligned as a block is. */
#ifndef HAVE_BDEV_DMA_ALIGNMENT
#define bdev_dma_alignment(disk) (bdev_logical_block_size(disk) - 1)
#endif

/* 6.5 */
#ifndef __cleanup
#define __cleanup(function) __attribute__((__cleanup__(function)))
#endif

/* 6.13 */
#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* 6.18 throttles a task only on its way back to user space, where a kthread never goes. */
#ifdef HAVE_THROTTLE_WORK
#define SCHEDULER_THROTTLES_KTHREADS false
#else
#define SCHEDULER_THROTTLES_KTHREADS true
#endif

/* 6.1. Without io_uring's commands, these let device/uring.c compile. Nothing then calls it. */
#ifdef HAVE_URING_CMD
#include <linux/io_uring_types.h>

#define URING_CMD_OPERATION(handler) .uring_cmd = (handler),
#else
#define URING_CMD_OPERATION(handler)
#define IO_URING_F_COMPLETE_DEFER 0
#define io_uring_cmd kpool_no_uring_cmd
#define io_uring_cmd_complete_in_task(cmd, work) ((void)(work))

struct io_uring_cmd {
	struct file *file;
	const void *cmd;
	u32 cmd_op;
	u8 pdu[32];
};
#endif

/* 6.8 */
#ifdef HAVE_URING_CMD_H
#include <linux/io_uring/cmd.h>
#endif

/* 6.4 */
#ifdef HAVE_URING_CMD_SQE
#define uring_cmd_payload(cmd) ((const void *)(cmd)->sqe->cmd)
#else
#define uring_cmd_payload(cmd) ((cmd)->cmd)
#endif

/* 6.5 */
#ifndef HAVE_URING_CMD_LAZY
#define io_uring_cmd_do_in_task_lazy io_uring_cmd_complete_in_task
#endif

/* 6.3 */
#ifndef HAVE_URING_IN_CANCEL
#define in_cancel in_idle
#endif

/* 6.7 */
#ifdef HAVE_URING_CMD_CANCEL
#define URING_CANCELS_COMMANDS true
#else
#define URING_CANCELS_COMMANDS false
#define IO_URING_F_CANCEL 0

static inline void io_uring_cmd_mark_cancelable(struct io_uring_cmd *cmd, unsigned int issue_flags)
{
}
#endif

/*
 * 6.7. Is io_uring waiting for @cmd, and unable to tell us? It does so when the ring
 * is closed, and, unkillably, in an exec and in a dying SQPOLL thread.
 */
static inline bool uring_cmd_is_stranded(struct io_uring_cmd *cmd)
{
#if defined(CONFIG_IO_URING) && defined(HAVE_URING_CMD) && !defined(HAVE_URING_CMD_CANCEL)
	struct io_kiocb *req = cmd_to_io_kiocb(cmd);
	struct task_struct *task = req->task;
	struct io_uring_task *context;
	bool draining;

	rcu_read_lock();
	context = READ_ONCE(task->io_uring);
	draining = context && atomic_read(&context->in_cancel);
	rcu_read_unlock();
	return percpu_ref_is_dying(&req->ctx->refs) ||
	       (draining && (task->in_execve || (task->flags & PF_IO_WORKER)));
#else
	return false;
#endif
}

/* 6.18. The flags came in 6.3, and went back to 6.1.23 and 6.2.10. */
#if defined(HAVE_URING_CMD_DONE32)
#define uring_cmd_done(cmd, result, issue_flags) io_uring_cmd_done(cmd, result, issue_flags)
#elif defined(HAVE_URING_CMD_FLAGS)
#define uring_cmd_done(cmd, result, issue_flags) io_uring_cmd_done(cmd, result, 0, issue_flags)
#elif defined(HAVE_URING_CMD)
#define uring_cmd_done(cmd, result, issue_flags) io_uring_cmd_done(cmd, result, 0)
#else
#define uring_cmd_done(cmd, result, issue_flags) ((void)(cmd))
#endif

/* 6.19. Defines @name, for io_uring_cmd_do_in_task_lazy(), as handler(cmd, issue_flags). */
#if defined(IO_URING_CMD_TASK_WORK_ISSUE_FLAGS)
#define DEFINE_URING_TASK_WORK(name, handler)                                               \
	static void name(struct io_tw_req request, io_tw_token_t token)                     \
	{                                                                                   \
		handler(io_uring_cmd_from_tw(request), IO_URING_CMD_TASK_WORK_ISSUE_FLAGS); \
	}
#elif defined(HAVE_URING_CMD_FLAGS)
#define DEFINE_URING_TASK_WORK(name, handler)                                \
	static void name(struct io_uring_cmd *cmd, unsigned int issue_flags) \
	{                                                                    \
		handler(cmd, issue_flags);                                   \
	}
#else
#define DEFINE_URING_TASK_WORK(name, handler)      \
	static void name(struct io_uring_cmd *cmd) \
	{                                          \
		handler(cmd, 0);                   \
	}
#endif

#endif
