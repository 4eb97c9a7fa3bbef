// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Waits inside waits, on a kernel's small stack. */
#include <linux/slab.h>

#include "harness.h"

static int descend_by_group(void *left)
{
	struct kpool_group group;

	if (!left)
		return 0;
	kpool_group_init(&group, pool);
	kpool_group_call(&group, descend_by_group, left - 1);
	return kpool_group_wait(&group, KPOOL_FOREVER);
}

static int descend_by_future(void *left)
{
	struct kpool_future *future;
	int how, result;

	if (!left)
		return 0;
	future = kmalloc(sizeof(*future), GFP_KERNEL | __GFP_NOFAIL);
	kpool_future_init(future, descend_by_future, left - 1);
	how = kpool_submit(pool, future) ?: kpool_future_wait(future, KPOOL_FOREVER, &result);
	if (how < 0)
		kpool_future_cancel(future, false);
	kfree(future);
	return how < 0 ? how : result;
}

static int descend(struct probe *probe)
{
	EXPECT_EQ(0, descend_by_group((void *)5));
	EXPECT_EQ(0, descend_by_future((void *)3));
	EXPECT_EQ(-EDEADLK, descend_by_group((void *)100000));
	EXPECT_EQ(-EDEADLK, descend_by_future((void *)100000));
	return 0;
}

void waits_nest_until_the_stack_is_nearly_used_up(void)
{
	if (create(sized(1, 1, 8)))
		EXPECT_EQ(0, finish(give(probe(descend))));
}
