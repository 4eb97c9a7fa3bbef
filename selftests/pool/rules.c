// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The storm of rules.h in a process. $KPOOL_SEED is its first seed, and $KPOOL_ROUNDS how many. */
#include "suite.h"

#include "../kmod/rules.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 86400

POOL_FIXTURE(rules);

static void rule_broken(unsigned int seed, int line, const char *rule)
{
	die("seed %u: rules.h:%d: %s", seed, line, rule);
}

static void *zeroed_memory(size_t size)
{
	return calloc(1, size);
}

static void release_memory(void *memory)
{
	free(memory);
}

/* A done may be called as its thread exits, and POSIX leaves a second exit undefined. */
static void end_this_thread(void)
{
	static __thread bool exiting;

	if (exiting)
		return;
	exiting = true;
	pthread_exit(NULL);
}

TEST_F(rules, every_way_to_submit_and_to_wait_keeps_its_rule)
{
	unsigned int seed = setting("KPOOL_SEED", 0), rounds = setting("KPOOL_ROUNDS", 25);

	while (rounds--)
		check_rules(seed++, 20 + scaled(200));
}

TEST_HARNESS_MAIN
