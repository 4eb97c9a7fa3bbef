/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Pools that are checked whenever a test looks at them, and once more when it ends. */
#ifndef SELFTESTS_POOLS_H
#define SELFTESTS_POOLS_H

#include <kpool.h>

#include "events.h"

/* The one that $KPOOL_ENGINE asks for. */
enum kpool_engine engine_under_test(void);

/* Of a pool of functions with no name: its service thread, and one that answers the module. */
static inline int helper_threads(void)
{
	return 1 + (engine_under_test() == KPOOL_ENGINE_KERNEL);
}

struct kpool_config sized(unsigned int core, unsigned int max, unsigned int queue);
struct kpool *create(const struct kpool_config *config);
struct kpool *make_pool(unsigned int core, unsigned int max, unsigned int queue);
struct kpool *make_rejecting(unsigned int workers, unsigned int queue, enum kpool_reject reject);
/* For a test that destroys the pool itself. */
struct kpool *disown(struct kpool *pool);

/* Insists that the snapshot balances, and that it comes from the engine under test. */
struct kpool_stats stats(struct kpool *pool);
struct kpool_config config_of(struct kpool *pool);
const char *describe(struct kpool *pool);

#define AWAIT_STAT(pool, member, value)                                                           \
	do {                                                                                      \
		for (int64_t since = now(); stats(pool).member != (value);)                       \
			if (!poll_again(since))                                                   \
				die("%s:%d: %s never became %s: %s", __FILE__, __LINE__, #member, \
				    #value, describe(pool));                                      \
	} while (0)

/* Opens every gate and waits for every task. */
void drain(struct kpool *pool);
/* The same, after a shutdown and until the pool has terminated. */
void terminate(struct kpool *pool);

void pools_setup(void);
/* Stops and destroys the pools. No task, thread, descriptor or memory may be left. */
void pools_teardown(void);

#endif
