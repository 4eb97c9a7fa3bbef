// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The storm of rules.h in a module. */
#define pr_fmt(fmt) "kpool_test: " fmt

#include <linux/slab.h>

#include "harness.h"

#include "rules.h"

static void rule_broken(unsigned int seed, int line, const char *rule)
{
	pr_notice("seed %u\n", seed);
	expect_equal(true, false, rule, line);
}

static void *zeroed_memory(size_t size)
{
	return kzalloc(size, GFP_KERNEL | __GFP_NOFAIL);
}

static void release_memory(void *memory)
{
	kfree(memory);
}

/* A module's task has to return. */
static void end_this_thread(void)
{
}

void every_way_to_submit_and_to_wait_keeps_its_rule(void)
{
	unsigned int seed;

	for (seed = 0; seed < 25; seed++)
		check_rules(seed, IS_ENABLED(CONFIG_KASAN) ? 40 : 200);
}
