/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Probes: tasks that record what happens to them. They live as long as the test. */
#ifndef SELFTESTS_PROBE_H
#define SELFTESTS_PROBE_H

#include <kpool.h>

#include "events.h"

struct probe {
	struct kpool_task task;
	struct kpool_future future; /* the same probe, for kpool_submit() */

	/* A run waits at the gate, deaf to interrupts, then returns what the body does, or 0. */
	int (*body)(struct probe *probe);
	void (*in_done)(struct probe *probe);
	void *data;
	struct kpool *pool;
	atomic_int open;

	atomic_int runs; /* begun */
	atomic_int dones; /* about to return */
	atomic_int result; /* as told to done */
	atomic_int turn; /* among all runs of the test, from 1 */
	atomic_int run_tid;
	atomic_int done_tid;
	atomic_bool interrupted; /* by the end of the run */
	atomic_llong run_at;
	atomic_llong done_at;
};

struct probe *probe(void);
struct probe *gate(void);
/* Runs until it is interrupted, and then returns -EINTR. */
struct probe *sleeper(void);
struct probe *returning(int result);
struct probe *doing(int (*body)(struct probe *probe), void *data);
struct probe *gated(struct probe *probe);

struct probe *probe_of(struct kpool_task *task);
/* A probe's run, as the function of a future. */
int probe_call(void *arg);

/* Returns what kpool_execute() does. The others insist on success, and return the probe. */
int offer(struct kpool *pool, struct probe *probe);
struct probe *give(struct kpool *pool, struct probe *probe);
struct probe *give_later(struct kpool *pool, struct probe *probe, int64_t delay_ns);
struct probe *give_future(struct kpool *pool, struct probe *probe);
/* Waits until it runs. */
struct probe *start(struct kpool *pool, struct probe *probe);
/* Holds @count workers at gates. */
void occupy(struct kpool *pool, int count);
/* Offers it from another thread, and waits until that thread blocks. */
struct actor *offer_blocking(struct kpool *pool, struct probe *probe);

void release(struct probe *probe);
void release_all(void);
/* Opens its gate, waits for its done, and returns its result. */
int finish(struct probe *probe);

#endif
