/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The port: all that executor/ may use. This one is the kernel's, and says
 * what each name must do; ulib/port/port.h gives the same names to a process.
 * Lists, atomics, mutexes and arithmetic keep their kernel names in both.
 */
#ifndef KPOOL_PORT_H
#define KPOOL_PORT_H

#include <linux/atomic.h>
#include <linux/completion.h>
#include <linux/export.h>
#include <linux/kernel.h>
#include <linux/kpool.h>
#include <linux/math64.h>
#include <linux/mutex.h>
#include <linux/pid.h>
#include <linux/prefetch.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/timekeeping.h>
#include <uapi/linux/kpool_sched.h>

#include "compat.h"
#include "trace.h"

#define PORT_ENGINE KPOOL_ENGINE_KERNEL
/* Callbacks inside submits. A kernel stack has room for no more. */
#define PORT_MAX_NESTING 1
/* The longest array of pointers that mem_zalloc() will reliably give has 2 to this power. */
#define PORT_TABLE_BITS 12
/* Telling the host is cheap here, and an interrupt handler cannot keep a pool for afterwards. */
#define PORT_NOTIFIES_UNDER_LOCKS true
#define PORT_EXPORT(symbol) EXPORT_SYMBOL_GPL(symbol)

#define mem_alloc(size) kmalloc(size, GFP_KERNEL)
#define mem_zalloc(size, may_sleep) \
	kzalloc(size, (may_sleep) ? GFP_KERNEL_ACCOUNT : GFP_ATOMIC | __GFP_NOWARN)
#define mem_free(memory) kfree(memory)
#define mutex_assert_held(mutex) lockdep_assert_held(mutex)

/*
 * For a program's race detector: what came before a happens_before() is visible after
 * each later happens_after() of the same key, which is an address that is never read.
 */
#define happens_before(key) ((void)(key))
#define happens_after(key) ((void)(key))
#define key_of_number(number) NULL
#define race_detector_runs() false
/* Hides from it a write to shared memory that the C library makes for us. */
#define unobserved(call) (call)

/* Those that the workers of such a pool could run on. */
static inline unsigned int usable_cpus(const struct kpool_config *config)
{
	const struct cpumask *cpus = config->cpus ?: cpu_online_mask;

	return clamp(cpumask_weight(cpus), 1U, num_online_cpus());
}

/* Never 0, and not the same twice before it has wrapped. Safe in any context. */
unsigned long unique_id(void);

static inline s64 clock_now(void)
{
	return ktime_get_ns();
}

/*
 * Safe wherever a spinlock_t is: on PREEMPT_RT, not in a hard interrupt, with interrupts or
 * preemption off, or under a raw spinlock. Nested ones are dropped in reverse order.
 */
#define spin_init(spin) spin_lock_init(&(spin)->lock)
#define spin_assert_held(spin) lockdep_assert_held(&(spin)->lock)

static inline void spin_take(struct kpool_spinlock *spin)
{
	unsigned long flags;

	spin_lock_irqsave(&spin->lock, flags);
	spin->flags = flags;
	/* Holds of these locks span functions, which sparse cannot follow. */
	__release(&spin->lock);
}

/* In a process, this lets a thread that is busy with the lock go on for a while. */
#define spin_take_giving_way(spin, holds) spin_take(spin)

static inline void spin_drop(struct kpool_spinlock *spin)
{
	__acquire(&spin->lock);
	spin_unlock_irqrestore(&spin->lock, spin->flags);
}

/* A deadline is a time on clock_now(); 0 polls. Returns 0, -ETIMEDOUT or -EINTR. */
int completion_wait(struct completion *completion, s64 deadline, bool interruptible);

/* A thread, which its user must know to be alive. */
struct port_thread;

#define thread_self() ((struct port_thread *)current)
#define thread_task(thread) ((struct task_struct *)(thread))
#define thread_id(thread) task_pid_vnr(thread_task(thread))

/*
 * A sleeper prepares, checks its condition or drops its lock, and sleeps. A
 * wake-up after the preparation is never lost; any sleep may end early with 0.
 */
static inline void thread_prepare_sleep(bool interruptible)
{
	set_current_state(interruptible ? TASK_INTERRUPTIBLE : TASK_IDLE);
}

int thread_sleep(s64 deadline, bool interruptible);

/* A wake-up that is decided under a lock and sent after it. Starts zeroed. */
struct wakeup {
	struct task_struct *task;
};

static inline void wakeup_prepare(struct wakeup *wakeup, struct port_thread *thread)
{
	wakeup->task = get_task_struct(thread_task(thread));
}

static inline void wakeup_send(struct wakeup *wakeup)
{
	if (wakeup->task) {
		wake_up_process(wakeup->task);
		put_task_struct(wakeup->task);
	}
}

/* On a CPU or waiting for one. May sleep. @often: what speeds this up may be kept. */
static inline bool thread_runnable(struct port_thread *thread, bool often)
{
	return task_is_running(thread_task(thread));
}

/* Fill in what an operator may know of a worker's function, and of where it sleeps. May sleep. */
void describe_function(const void *function, struct kpool_worker *view);
void describe_sleep(struct kpool_worker *view);

/* Wakes the thread and, if it is a worker, ends its interruptible sleeps until cleared. */
void thread_interrupt(struct port_thread *thread);
void thread_clear_interrupt(void);

/* The same, under a lock. The thread's next thread_clear_interrupt() undoes it for good. */
static inline void wakeup_prepare_interrupt(struct wakeup *wakeup, struct port_thread *thread)
{
	thread_interrupt(thread);
}

/* Quick. False means that the calling thread has not been interrupted. */
bool thread_may_be_interrupted(void);

/* If so, the calling code has nothing to do with the thread that it runs on. */
#define thread_in_interrupt() (!in_task())

/* Is there room on the calling thread's stack for a callback of unknown size? */
static inline bool thread_has_stack(void)
{
	unsigned long here = (unsigned long)__builtin_frame_address(0);

	return here - (unsigned long)end_of_stack(current) > THREAD_SIZE / 2;
}

/* Outside its frames, a thread of the kernel has nowhere to keep a context. */
#define thread_context() 0
#define thread_set_context(context) (-EOPNOTSUPP)

/* A worker calls this before each duty, with no lock held. May sleep. */
void thread_prepare_work(void);

/* A stack of the caller's own objects for each thread. */
struct thread_slot {
	struct hlist_node node;
	struct task_struct *task;
};

void thread_slot_push(struct thread_slot *slot);
void thread_slot_pop(struct thread_slot *slot);
struct thread_slot *thread_slot_top(void);

/* For the module only. */
struct thread_body {
	void (*run)(struct thread_body *body);
	void (*prepare_work)(struct thread_body *body);
};

struct task_struct *thread_create(struct thread_body *body, const char *name);
void thread_slots_init(void);

#endif
