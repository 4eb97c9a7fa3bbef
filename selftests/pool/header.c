// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The public headers serve C++ and strict C11: build.mk compiles header-user.h as each. */
#include "suite.h"

POOL_FIXTURE(header);

/* Each has a pool double its argument. */
typeof(abs) used_from_c11, used_from_cxx11, used_from_cxx20;

TEST_F(header, a_strict_c11_program_runs_tasks)
{
	EXPECT_EQ(42, used_from_c11(21));
}

TEST_F(header, a_cxx_program_runs_tasks)
{
	EXPECT_EQ(42, used_from_cxx11(21));
	EXPECT_EQ(42, used_from_cxx20(21));
}

TEST_HARNESS_MAIN
