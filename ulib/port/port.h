/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The port for a process. kmod/port/port.h says what each of these must do. */
#ifndef KPOOL_PORT_H
#define KPOOL_PORT_H

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#include "basics.h"
#include "list.h"
#include "sanitizer.h"
#include "trace.h"

#define PORT_ENGINE KPOOL_ENGINE_EMBEDDED
#define PORT_MAX_NESTING 128
#define PORT_TABLE_BITS 15
#define PORT_NOTIFIES_UNDER_LOCKS false
#define PORT_EXPORT(symbol) _Static_assert(1, #symbol " is exported by its declaration")

#define mem_alloc(size) unobserved(malloc(size))
#define mem_zalloc(size, may_sleep) unobserved(calloc(1, size))
#define mem_free(memory) unobserved(free(memory))
#define cond_resched() ((void)0)
#define need_resched() false

/* clock.c, which tests replace to control time. */
s64 clock_now(void);
int futex_wait(int *word, int value, s64 deadline);
void futex_wake(int *word, int count);

unsigned int usable_cpus(const struct kpool_config *config);
void describe_function(const void *function, struct kpool_worker *view);
void describe_sleep(struct kpool_worker *view);

/* A process can be preempted anywhere, so here a spinlock sleeps after a short spin. */
enum {
	LOCK_FREE,
	LOCK_HELD,
	LOCK_CONTENDED
};

void spin_take_contended(struct kpool_spinlock *lock);

static inline void spin_init(struct kpool_spinlock *lock)
{
	lock->word = LOCK_FREE;
}

static inline void spin_take(struct kpool_spinlock *lock)
{
	/* Pairs with spin_drop(), as do those in spin_take_contended(). */
	if (unlikely(cmpxchg(&lock->word, LOCK_FREE, LOCK_HELD) != LOCK_FREE))
		spin_take_contended(lock);
}

void spin_give_way(const unsigned int *holds);

/* For a lock whose holders add to *@holds each time that they have touched much memory. */
static inline void spin_take_giving_way(struct kpool_spinlock *lock, const unsigned int *holds)
{
	/* Pairs with spin_drop(). */
	if (likely(cmpxchg(&lock->word, LOCK_FREE, LOCK_HELD) == LOCK_FREE))
		return;
	spin_give_way(holds);
	spin_take(lock);
}

static inline void spin_drop(struct kpool_spinlock *lock)
{
	/* Pairs with spin_take(). */
	if (unlikely(xchg_acq_rel(&lock->word, LOCK_FREE) == LOCK_CONTENDED))
		futex_wake(&lock->word, 1);
}

static inline void spin_assert_held(struct kpool_spinlock *lock)
{
	if (unlikely(READ_ONCE(lock->word) == LOCK_FREE))
		__builtin_trap();
}

struct mutex {
	struct kpool_spinlock inner;
};

#define mutex_init(mutex) spin_init(&(mutex)->inner)
#define mutex_lock(mutex) spin_take(&(mutex)->inner)
#define mutex_trylock(mutex) (cmpxchg(&(mutex)->inner.word, LOCK_FREE, LOCK_HELD) == LOCK_FREE)
#define mutex_unlock(mutex) spin_drop(&(mutex)->inner)
#define mutex_assert_held(mutex) spin_assert_held(&(mutex)->inner)

struct completion {
	int word;
};

void init_completion(struct completion *completion);
void complete_all(struct completion *completion);
int completion_wait(struct completion *completion, s64 deadline, bool interruptible);
#define complete(completion) complete_all(completion)

/* One thread sleeps on a bell: it listens, checks its condition, and waits. */
struct bell {
	int listening; /* 0, one of these, or KPOOL_BELL_ALARM from the module */
};

#define BELL_AWAITED 1
#define BELL_POLLED 3 /* so ringing it needs no system call */

/* How a thread's recent polls have gone. */
struct polling {
	u16 skips, gap;
	u32 unyielding; /* waits */
	u8 strangers; /* in a row */
	bool was_slow, was_long;
};

static inline void bell_listen(struct bell *bell)
{
	/* Pairs with bell_strike(): that sees the listener, or this sees the ringer's writes. */
	xchg_acq_rel(&bell->listening, BELL_AWAITED);
}

/* Rings the bell. Returns true if its futex has to be woken too. */
static inline bool bell_strike(struct bell *bell)
{
	/* Pairs with bell_listen(), bell_wait() and thread_sleep(). */
	int how = xchg_acq_rel(&bell->listening, 0);

	return how && how != BELL_POLLED;
}

bool poll_briefly(bool (*is_over)(void *arg), void *arg);
bool bell_poll(struct bell *bell, struct polling *history, s64 deadline);
int bell_wait(struct bell *bell, s64 deadline);
void bell_ring(struct bell *bell);

struct thread_slot {
	struct thread_slot *below;
};

struct port_thread {
	struct thread_slot *top;
	struct bell bell;
	struct polling polling;
	bool interrupted;
	int signals_due; /* that others are about to send; see wakeup_send_signal() */
	u64 context;
	unsigned long next_id, ids_end;
	uintptr_t stack_end, stack_reserve; /* 0 until they are needed */
	/* On workers only: */
	pid_t tid;
	int signal; /* to send with an interrupt, or 0 */
	clockid_t cpu_clock;
	s64 asleep_at; /* its reading when thread_runnable() last said no; needs main_lock */
};

extern __thread struct port_thread port_self __attribute__((__tls_model__("initial-exec")));

#define thread_self() (&port_self)
#define thread_id(thread) ((thread)->tid)
#define thread_slot_top() (port_self.top)

static inline void thread_slot_push(struct thread_slot *slot)
{
	slot->below = port_self.top;
	port_self.top = slot;
}

static inline void thread_slot_pop(struct thread_slot *slot)
{
	port_self.top = slot->below;
}

static inline void thread_prepare_sleep(bool interruptible)
{
	bell_listen(&port_self.bell);
}

/* The thread may be gone when the futex is woken, which does no harm. */
struct wakeup {
	int *word;
	struct port_thread *to_signal;
};

static inline void wakeup_prepare_bell(struct wakeup *wakeup, struct bell *bell)
{
	if (bell_strike(bell))
		wakeup->word = &bell->listening;
}

static inline void wakeup_prepare(struct wakeup *wakeup, struct port_thread *thread)
{
	wakeup_prepare_bell(wakeup, &thread->bell);
}

void wakeup_prepare_interrupt(struct wakeup *wakeup, struct port_thread *thread);
void wakeup_send_signal(struct port_thread *thread);

static inline void wakeup_send(struct wakeup *wakeup)
{
	if (wakeup->word)
		futex_wake(wakeup->word, 1);
	if (unlikely(wakeup->to_signal))
		wakeup_send_signal(wakeup->to_signal);
}

#define thread_may_be_interrupted() READ_ONCE(port_self.interrupted)
#define thread_in_interrupt() false
#define thread_context() (port_self.context)

static inline int thread_set_context(u64 context)
{
	port_self.context = context;
	return 0;
}

/* stack.c */
void thread_measure_stack(void);

/* A coroutine's own stack, which cannot be measured, counts as having room. */
static inline bool thread_has_stack(void)
{
	if (unlikely(!port_self.stack_reserve))
		thread_measure_stack();
	return (uintptr_t)__builtin_frame_address(0) - port_self.stack_end >=
	       port_self.stack_reserve;
}

void thread_take_ids(void);

static inline unsigned long unique_id(void)
{
	if (unlikely(port_self.next_id == port_self.ids_end))
		thread_take_ids();
	return ++port_self.next_id;
}

int thread_sleep(s64 deadline, bool interruptible);
void thread_interrupt(struct port_thread *thread);
void thread_clear_interrupt(void);

static inline void thread_prepare_work(void)
{
}
bool thread_runnable(struct port_thread *thread, bool often);
void thread_become_worker(int signal);

#endif
