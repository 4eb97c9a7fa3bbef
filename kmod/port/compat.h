/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Every difference between the kernels that kpool supports. Each block names the
 * release from which it can go. The HAVE_ macros come from the probes in Kbuild.
 */
#ifndef KPOOL_COMPAT_H
#define KPOOL_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/io_uring.h>
#include <linux/io_uring_types.h>
#include <linux/sched.h>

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

/* 6.8. Kernels between 6.1 and that one have neither this header nor all that is used below. */
#ifdef HAVE_URING_CMD_H
#include <linux/io_uring/cmd.h>

#define URING_CANCELS_COMMANDS true
#define uring_cmd_payload(cmd) ((const void *)(cmd)->sqe->cmd)

static inline bool uring_cmd_is_stranded(struct io_uring_cmd *cmd)
{
	return false;
}
#else
#define URING_CANCELS_COMMANDS false
#define IO_URING_F_CANCEL 0
#define io_uring_cmd_do_in_task_lazy io_uring_cmd_complete_in_task
#define uring_cmd_payload(cmd) ((cmd)->cmd)

static inline void io_uring_cmd_mark_cancelable(struct io_uring_cmd *cmd, unsigned int issue_flags)
{
}

/*
 * Is io_uring waiting for @cmd, and unable to tell us? It does so when the ring
 * is closed, and, unkillably, in an exec and in a dying SQPOLL thread.
 */
static inline bool uring_cmd_is_stranded(struct io_uring_cmd *cmd)
{
	struct io_kiocb *req = cmd_to_io_kiocb(cmd);
	struct task_struct *task = req->task;
	struct io_uring_task *context;
	bool draining;

	rcu_read_lock();
	context = READ_ONCE(task->io_uring);
	draining = context && atomic_read(&context->in_idle);
	rcu_read_unlock();
	return percpu_ref_is_dying(&req->ctx->refs) ||
	       (draining && (task->in_execve || (task->flags & PF_IO_WORKER)));
}
#endif

/* 6.18 */
#ifdef HAVE_URING_CMD_DONE32
#define uring_cmd_done(cmd, result, issue_flags) io_uring_cmd_done(cmd, result, issue_flags)
#else
#define uring_cmd_done(cmd, result, issue_flags) io_uring_cmd_done(cmd, result, 0, issue_flags)
#endif

/* 6.18 throttles a task only on its way back to user space, where a kthread never goes. */
#ifdef HAVE_THROTTLE_WORK
#define SCHEDULER_THROTTLES_KTHREADS false
#else
#define SCHEDULER_THROTTLES_KTHREADS true
#endif

/* 6.19. Defines @name, for io_uring_cmd_do_in_task_lazy(), as handler(cmd, issue_flags). */
#ifdef IO_URING_CMD_TASK_WORK_ISSUE_FLAGS
#define DEFINE_URING_TASK_WORK(name, handler)                                               \
	static void name(struct io_tw_req request, io_tw_token_t token)                     \
	{                                                                                   \
		handler(io_uring_cmd_from_tw(request), IO_URING_CMD_TASK_WORK_ISSUE_FLAGS); \
	}
#else
#define DEFINE_URING_TASK_WORK(name, handler)                                \
	static void name(struct io_uring_cmd *cmd, unsigned int issue_flags) \
	{                                                                    \
		handler(cmd, issue_flags);                                   \
	}
#endif

#endif
