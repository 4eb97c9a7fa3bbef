/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The kernel's test harness with the fixtures of this directory. Include it once a program. */
#ifndef SELFTESTS_SUITE_H
#define SELFTESTS_SUITE_H

#include "kselftest_harness.h"

#include "events.h"
#include "pools.h"
#include "probe.h"
#include "proc.h"

/* Well above LONG_WAIT, whose expiry explains more than the harness's does. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 120

/* The harness's own casts to the value's type, which clang refuses for an atomic one. */
#undef is_signed_type
#define is_signed_type(value) ((typeof(1 ? (value) : 0))-1 < (typeof(1 ? (value) : 0))1)

/* A test that failed may have left tasks in a dead stack frame, so its pools are not touched. */
#define POOL_FIXTURE(name)                    \
	FIXTURE(name)                         \
	{                                     \
		char nothing;                 \
	};                                    \
	FIXTURE_SETUP(name)                   \
	{                                     \
		pools_setup();                \
	}                                     \
	FIXTURE_TEARDOWN(name)                \
	{                                     \
		if (__test_passed(_metadata)) \
			pools_teardown();     \
	}                                     \
	struct takes_the_semicolon

/* A test forks while its pools have threads, and the child makes its own. */
const char *__tsan_default_options(void)
{
	return "halt_on_error=1 die_after_fork=0 atexit_sleep_ms=0";
}

#endif
