// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Sleeping, and interrupting a thread. */
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "port.h"

#define SIGNALS_AWAITED (1 << 30)
#define ID_BLOCK 1024

__thread struct port_thread port_self;

static bool is_interrupted(bool interruptible)
{
	/* Pairs with wakeup_prepare_interrupt(). */
	return interruptible && __atomic_load_n(&port_self.interrupted, __ATOMIC_SEQ_CST);
}

int thread_sleep(s64 deadline, bool interruptible)
{
	int err = 0;

	if (is_interrupted(interruptible))
		deadline = 0;
	/* The poll orders nothing. The exchange pairs with bell_strike(). */
	if (deadline && bell_poll(&port_self.bell, &port_self.polling, deadline))
		xchg_acq_rel(&port_self.bell.listening, 0);
	else
		err = bell_wait(&port_self.bell, deadline);
	return is_interrupted(interruptible) ? -EINTR : err;
}

void wakeup_prepare_interrupt(struct wakeup *wakeup, struct port_thread *thread)
{
	/* Pairs with is_interrupted() and thread_clear_interrupt(). */
	__atomic_store_n(&thread->interrupted, true, __ATOMIC_SEQ_CST);
	wakeup_prepare(wakeup, thread);
	if (thread->signal) {
		__atomic_add_fetch(&thread->signals_due, 1, __ATOMIC_SEQ_CST);
		wakeup->to_signal = thread;
	}
}

/* The thread waits for this before it goes on to another task, or exits. */
void wakeup_send_signal(struct port_thread *thread)
{
	tgkill(getpid(), thread->tid, thread->signal);
	/* Pairs with thread_clear_interrupt(). */
	if (__atomic_sub_fetch(&thread->signals_due, 1, __ATOMIC_SEQ_CST) == SIGNALS_AWAITED)
		futex_wake(&thread->signals_due, 1);
}

void thread_interrupt(struct port_thread *thread)
{
	struct wakeup wakeup = {};

	wakeup_prepare_interrupt(&wakeup, thread);
	wakeup_send(&wakeup);
}

void thread_clear_interrupt(void)
{
	int *due = &port_self.signals_due;
	int seen;

	/* Pairs with wakeup_prepare_interrupt(), so frame_restore_interrupt() misses none. */
	(void)xchg_acq_rel(&port_self.interrupted, false);
	if (!port_self.signal)
		return;

	/* Pairs with wakeup_send_signal(). */
	while ((seen = __atomic_or_fetch(due, SIGNALS_AWAITED, __ATOMIC_SEQ_CST)) !=
	       SIGNALS_AWAITED)
		futex_wait(due, seen, KPOOL_FOREVER);
	__atomic_and_fetch(due, ~SIGNALS_AWAITED, __ATOMIC_SEQ_CST);
	/* Any system call takes a signal that is still on its way to the next task. */
	syscall(SYS_gettid);
}

/* A thread takes a block at a time, so that a new task writes to no shared memory for its id. */
void thread_take_ids(void)
{
	static unsigned long taken;

	port_self.next_id = __atomic_fetch_add(&taken, ID_BLOCK, __ATOMIC_RELAXED);
	port_self.ids_end = port_self.next_id + ID_BLOCK - 1;
}

void thread_become_worker(int signal)
{
	port_self.tid = gettid();
	port_self.signal = signal;
	pthread_getcpuclockid(pthread_self(), &port_self.cpu_clock);
}
