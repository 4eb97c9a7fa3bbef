// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Stacks in a program whose thread-locals are larger than they are. */
#include "suite.h"

#define KIB 1024

POOL_FIXTURE(stack);

static _Thread_local char locals[256 * KIB];

static int use_locals_and_stack(struct probe *task)
{
	char buffer[64 * KIB];

	memset(buffer, 1, sizeof(buffer));
	memcpy(locals, buffer, sizeof(buffer));
	return locals[0] - 1;
}

TEST_F(stack, thread_locals_do_not_eat_the_stack_size)
{
	struct kpool_config config = sized(1, 1, 8);

	for (config.stack_size = 128 * KIB; config.stack_size <= 320 * KIB;
	     config.stack_size += 64 * KIB)
		EXPECT_EQ(0, finish(give(create(&config), doing(use_locals_and_stack, NULL))));
}

TEST_F(stack, nor_a_small_default_size)
{
	pthread_attr_t small;

	pthread_attr_init(&small);
	ASSERT_EQ(0, pthread_attr_setstacksize(&small, 288 * KIB));
	ASSERT_EQ(0, pthread_setattr_default_np(&small));
	EXPECT_EQ(0, finish(give(make_pool(1, 1, 8), doing(use_locals_and_stack, NULL))));
}

TEST_F(stack, one_that_can_never_be_had_is_refused_by_name)
{
	static const size_t sizes[] = { SIZE_MAX, SIZE_MAX / 16 * 15,
					sizeof(long) > 4 ? SIZE_MAX / 4 : 1 };
	struct kpool_config config = sized(1, 1, 8);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct kpool_error why = {};
		struct kpool *pool;

		config.stack_size = sizes[i];
		ASSERT_GT(0, kpool_create_explained(&config, &pool, &why));
		EXPECT_NE(NULL, strstr(why.text, "stack"));
	}
}

TEST_HARNESS_MAIN
