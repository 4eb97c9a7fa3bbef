/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Many threads use one pool at random while two read its statistics. A ledger
 * follows every task. A failure names the seed.
 */
#ifndef SELFTESTS_STORM_H
#define SELFTESTS_STORM_H

#include "pools.h"

#define STORM_SUBMITTERS 4

struct entry {
	struct kpool_task task;
	int answer; /* to its submit */
	atomic_int runs, dones, taken_back, result;
};

struct storm {
	unsigned int seed;
	struct kpool *pool;
	struct entry *ledger; /* zeroed */
	int tasks; /* a multiple of STORM_SUBMITTERS */
	int rarity; /* one task in this many sleeps, and one is unusual in each way */
	bool operations; /* rather than functions; their runs leave no trace but the result */
	void (*midway)(void); /* optional; called by a submitter */
};

/* Ends with the pool terminated and audited. Returns how many tasks ran. */
long storm_run(const struct storm *given);
/* For a storm whose process may have died at any point. */
void storm_audit_wreck(const struct storm *wreck);

/* Two choices for midway. */
void storm_shut_down(void);
void storm_stop(void);

#endif
