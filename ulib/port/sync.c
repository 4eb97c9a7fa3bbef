// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Locks, completions and bells on futexes. None of them is a cancellation point,
 * and none touches its word after the store that lets another thread free it.
 */
#include "port.h"

#define SPINS 64

enum {
	PENDING,
	AWAITED,
	COMPLETE
};

void spin_take_contended(struct kpool_spinlock *lock)
{
	unsigned int spins;

	for (spins = 0; spins < SPINS; spins++) {
		cpu_relax();
		if (READ_ONCE(lock->word) == LOCK_FREE &&
		    cmpxchg(&lock->word, LOCK_FREE, LOCK_HELD) == LOCK_FREE)
			return;
	}
	while (xchg(&lock->word, LOCK_CONTENDED) != LOCK_FREE)
		futex_wait(&lock->word, LOCK_CONTENDED, KPOOL_FOREVER);
}

void init_completion(struct completion *completion)
{
	completion->word = PENDING;
}

void complete_all(struct completion *completion)
{
	if (xchg(&completion->word, COMPLETE) == AWAITED)
		futex_wake(&completion->word, INT_MAX);
}

int completion_wait(struct completion *completion, s64 deadline, bool interruptible)
{
	int err = deadline ? 0 : -ETIMEDOUT;

	while (cmpxchg(&completion->word, PENDING, AWAITED) != COMPLETE) {
		if (err)
			return err;
		err = futex_wait(&completion->word, AWAITED, deadline);
	}
	return 0;
}

int bell_wait(struct bell *bell, s64 deadline)
{
	int err = deadline ? futex_wait(&bell->listening, 1, deadline) : -ETIMEDOUT;

	xchg(&bell->listening, 0);
	return err;
}

/* Async-signal-safe, but for errno. */
void bell_ring(struct bell *bell)
{
	if (xchg(&bell->listening, 0))
		futex_wake(&bell->listening, 1);
}
