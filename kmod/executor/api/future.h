/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the calls that build on futures need of them. */
#ifndef KPOOL_API_FUTURE_H
#define KPOOL_API_FUTURE_H

#include "api.h"

/* Every change but the one to RUNNING takes the future's lock. A look without it is a hint. */
enum future_state {
	FUTURE_RAN = KPOOL_FUTURE_RAN,
	FUTURE_DROPPED = KPOOL_FUTURE_DROPPED,
	FUTURE_NEW,
	FUTURE_PENDING,
	FUTURE_RUNNING,
};

static inline bool future_has_ended(const struct kpool_future *future)
{
	return READ_ONCE(future->state) <= FUTURE_DROPPED;
}

static inline bool future_is_out(const struct kpool_future *future)
{
	/* Pairs with future_arm(), so that its pool is known. */
	return smp_load_acquire(&future->state) >= FUTURE_PENDING;
}

/* future.c */
int future_arm(struct kpool_future *future, struct kpool *pool, struct kpool_future *race);
int future_submit(struct kpool_future *future, struct kpool *pool, struct submission *sub);
bool future_end(struct kpool_future *future, int result);
int future_await(struct kpool_future *future, s64 deadline, bool interruptible, int *result);
int future_help(struct kpool_future *future, struct steal *how);
int future_help_and_await(struct kpool_future *future, struct steal *how, s64 deadline,
			  int *result);
int future_add_sequel(struct kpool_future *future, struct kpool_task *sequel, int *result);

/* invoke.c */
void race_report(struct kpool_future *future, int result);

#endif
