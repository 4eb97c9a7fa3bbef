/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * kpool for kernel modules. Tasks run on kthreads named kpool/NAME, and an
 * interrupt ends their interruptible and killable sleeps.
 *
 * A module must destroy its pools, and kpool_cancel_sync() its tasks on
 * kpool_system(), before its exit function returns.
 */
#ifndef _LINUX_KPOOL_H
#define _LINUX_KPOOL_H

#include <linux/list.h>
#include <linux/spinlock_types.h>
#include <linux/types.h>

#include <uapi/linux/kpool.h>

#define kpool_link list_head

struct kpool_spinlock {
	spinlock_t lock; /* taken with interrupts off, except on PREEMPT_RT */
	unsigned long flags;
};

/* As with a workqueue, nobody outside can have a driver's tasks dropped or interrupted. */
#define KPOOL_DEFAULT_LOCKED                                                           \
	(KPOOL_FIELD(REJECT) | KPOOL_FIELD(QUEUE_TIMEOUT) | KPOOL_FIELD(RUN_TIMEOUT) | \
	 KPOOL_FIELD(DELAYED_AFTER_SHUTDOWN) | KPOOL_FIELD(PERIODIC_AFTER_SHUTDOWN) |  \
	 KPOOL_FIELD(SHED) | KPOOL_FIELD(FAIR))

#include <kpool/task.h>
#include <kpool/config.h>
#include <kpool/pool.h>
#include <kpool/future.h>
#include <kpool/group.h>
#include <kpool/observe.h>

struct file;
struct module;

/**
 * kpool_system() - Get the pool that the module parameters describe.
 *
 * Return: The pool "system". Shutting it down gives -EPERM.
 */
struct kpool *kpool_system(void);

/**
 * kpool_execute_atomic() - Hand a task to a pool wherever a spinlock_t may be taken.
 * @pool: The pool that will run it.
 * @task: As for kpool_execute().
 *
 * That includes interrupt handlers. On PREEMPT_RT it excludes those that are not
 * threaded, and all code that has preemption or interrupts off.
 *
 * Waits for nothing but such locks, and never runs a callback. A work item starts
 * the workers that this needs and ends the tasks that this discards. CALLER_RUNS
 * and BLOCK act as ABORT.
 *
 * Return: As kpool_execute().
 */
int kpool_execute_atomic(struct kpool *pool, struct kpool_task *task);

/**
 * struct kpool_op_call - One run of an operation.
 * @op: What the program asked for. Untrusted, except where the check has looked.
 * @file: @op's fd, if the operation uses it.
 * @file_out: @op's fd_out, if the operation uses it.
 * @size_limit: The submitter's RLIMIT_FSIZE, which the kthread has during the run.
 * @output_size: How much of @output goes to the program.
 * @output: Zeros at the start of each run.
 */
struct kpool_op_call {
	struct kpool_op op;
	struct file *file;
	struct file *file_out;
	u64 size_limit;
	unsigned int output_size;
	u8 output[KPOOL_OUTPUT_MAX];
};

#define KPOOL_USES_FD BIT(0)
#define KPOOL_READS_FD BIT(1)
#define KPOOL_WRITES_FD_OUT BIT(2)
#define KPOOL_WRITES_FD BIT(3)

/**
 * struct kpool_operation - Work that programs can ask kthreads to do.
 * @opcode: KPOOL_OP_FIRST_CUSTOM or above.
 * @owner: THIS_MODULE. It cannot be unloaded while a call is in flight.
 * @files: Which descriptors kpool resolves and vets at submit.
 * @check: Optional. Refuses bad arguments at submit. It may be holding up an
 *	event loop, so it must not wait for anything.
 * @run: Runs with the submitter's credentials and in its cgroups. Anything long
 *	calls kpool_op_yield() between chunks and sleeps in kpool_op_sleep().
 */
struct kpool_operation {
	u32 opcode;
	struct module *owner;
	unsigned int files;
	int (*check)(const struct kpool_op *op);
	int (*run)(struct kpool_op_call *call);
};

/**
 * kpool_register_operation() - Offer an operation to programs.
 * @operation: Must stay valid until it is unregistered.
 *
 * Return: 0, -EINVAL, -EBUSY if the opcode is taken, or -ENOMEM.
 */
int kpool_register_operation(const struct kpool_operation *operation);

/**
 * kpool_unregister_operation() - Withdraw an operation, from a module's exit function.
 * @operation: A registered one.
 */
void kpool_unregister_operation(const struct kpool_operation *operation);

/**
 * kpool_op_yield() - Pause between chunks for the scheduler, the CPU quota and the freezers.
 * @call: The running call. No lock may be held.
 *
 * Return: 0, or -EINTR if the operation should give up.
 */
int kpool_op_yield(struct kpool_op_call *call);

/**
 * kpool_op_sleep() - Sleep in an operation without keeping its cgroup from freezing.
 * @call: The running call. No lock may be held.
 * @ns: How long.
 *
 * Return: As kpool_sleep().
 */
int kpool_op_sleep(struct kpool_op_call *call, s64 ns);

#endif
