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
#define PORT_EXPORT(symbol) _Static_assert(1, #symbol " is exported by its declaration")

#define mem_alloc(size) malloc(size)
#define mem_zalloc(size, may_sleep) calloc(1, size)
#define mem_free(memory) free(memory)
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
	if (unlikely(cmpxchg(&lock->word, LOCK_FREE, LOCK_HELD) != LOCK_FREE))
		spin_take_contended(lock);
}

/* An exchange would stall until the holder's stores had landed. sync.c covers the gap. */
static inline void spin_drop(struct kpool_spinlock *lock)
{
	int word = READ_ONCE(lock->word);

	/* Pairs with the next taker's exchange. */
	smp_store_release(&lock->word, LOCK_FREE);
	if (unlikely(word == LOCK_CONTENDED))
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
	int listening;
};

static inline void bell_listen(struct bell *bell)
{
	xchg(&bell->listening, 1);
}

int bell_wait(struct bell *bell, s64 deadline);
void bell_ring(struct bell *bell);

struct thread_slot {
	struct thread_slot *below;
};

struct port_thread {
	struct thread_slot *top;
	struct bell bell;
	bool interrupted;
	/* On workers only: */
	pid_t tid;
	int signal; /* to send with an interrupt, or 0 */
	int stat_fd; /* kept by thread_runnable(), else -1 */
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

static inline void thread_wake(struct port_thread *thread)
{
	bell_ring(&thread->bell);
}

/* The thread may be gone when the futex is woken, which does no harm. */
struct wakeup {
	int *word;
};

static inline void wakeup_prepare(struct wakeup *wakeup, struct port_thread *thread)
{
	if (xchg(&thread->bell.listening, 0))
		wakeup->word = &thread->bell.listening;
}

static inline void wakeup_send(struct wakeup *wakeup)
{
	if (wakeup->word)
		futex_wake(wakeup->word, 1);
}

int thread_sleep(s64 deadline, bool interruptible);
void thread_interrupt(struct port_thread *thread);
void thread_clear_interrupt(void);

static inline void thread_prepare_work(void)
{
}
bool thread_runnable(struct port_thread *thread, bool often);
void thread_become_worker(int signal);
void thread_cease_working(void);

#endif
