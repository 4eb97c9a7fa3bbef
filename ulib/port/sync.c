// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Locks, completions and bells on futexes. None of them is a cancellation point,
 * and none touches its word after the store that lets another thread free it.
 */
#include "port.h"

#define TRIES 6
#define PAUSES 48 /* between two tries: a microsecond or two */
#define GIVE_WAY_MIN 16
#define GIVE_WAY_MAX 512

enum {
	PENDING,
	AWAITED,
	COMPLETE
};

static void pause_for(unsigned int pauses)
{
	while (pauses--)
		cpu_relax();
}

/*
 * Two threads that take turns at a lock spend their time passing its cache line.
 * So the loser stays away for a while, and the winner goes on at full speed.
 */
void spin_take_contended(struct kpool_spinlock *lock)
{
	unsigned int tries;

	for (tries = 0; tries < TRIES; tries++) {
		pause_for(PAUSES);
		if (cmpxchg(&lock->word, LOCK_FREE, LOCK_HELD) == LOCK_FREE)
			return;
	}
	while (xchg_acq_rel(&lock->word, LOCK_CONTENDED) != LOCK_FREE)
		futex_wait(&lock->word, LOCK_CONTENDED, KPOOL_FOREVER);
}

/* Stays away, twice as long each time, while another thread takes the lock again and again. */
void spin_give_way(const unsigned int *holds)
{
	unsigned int pauses, before;

	for (pauses = GIVE_WAY_MIN; pauses <= GIVE_WAY_MAX; pauses *= 2) {
		before = READ_ONCE(*holds);
		pause_for(pauses);
		if (READ_ONCE(*holds) - before < 2)
			return;
	}
}

void init_completion(struct completion *completion)
{
	completion->word = PENDING;
}

void complete_all(struct completion *completion)
{
	/* Pairs with completion_wait(). */
	if (xchg_acq_rel(&completion->word, COMPLETE) == AWAITED)
		futex_wake(&completion->word, INT_MAX);
}

static bool is_complete(void *completion)
{
	return READ_ONCE(((struct completion *)completion)->word) == COMPLETE;
}

int completion_wait(struct completion *completion, s64 deadline, bool interruptible)
{
	int err = deadline ? 0 : -ETIMEDOUT;

	if (deadline == KPOOL_FOREVER)
		poll_briefly(is_complete, completion);
	/* Pairs with complete_all(), even when it fails. */
	while (cmpxchg(&completion->word, PENDING, AWAITED) != COMPLETE) {
		if (err)
			return err;
		err = futex_wait(&completion->word, AWAITED, deadline);
	}
	return 0;
}

int bell_wait(struct bell *bell, s64 deadline)
{
	int err = deadline ? futex_wait(&bell->listening, BELL_AWAITED, deadline) : -ETIMEDOUT;

	/* Pairs with bell_strike(). */
	xchg_acq_rel(&bell->listening, 0);
	return err;
}

/* Async-signal-safe, but for errno. */
void bell_ring(struct bell *bell)
{
	if (bell_strike(bell))
		futex_wake(&bell->listening, 1);
}
