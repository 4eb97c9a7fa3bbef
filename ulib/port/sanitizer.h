/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A program under ThreadSanitizer usually links a library that is not, whose locks
 * the sanitizer cannot see. So the library tells it the orders that the API promises.
 * It tells it no more: its locks order any two tasks, and would hide their races.
 */
#ifndef KPOOL_PORT_SANITIZER_H
#define KPOOL_PORT_SANITIZER_H

#include "basics.h"

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

/* In an instrumented library, the hints would hide its own races. */
#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#define TSAN_NEEDS_HINTS false
#else
#define TSAN_NEEDS_HINTS true
#endif

/* NULL unless the program has the sanitizer's runtime. */
#define __from_tsan __attribute__((__weak__, __visibility__("default")))
__from_tsan void __tsan_acquire(void *key);
__from_tsan void __tsan_release(void *key);
__from_tsan void AnnotateIgnoreWritesBegin(const char *file, int line);
__from_tsan void AnnotateIgnoreWritesEnd(const char *file, int line);

static inline bool race_detector_runs(void)
{
	return TSAN_NEEDS_HINTS && unlikely(__tsan_acquire);
}

static inline void happens_before(const void *key)
{
	if (race_detector_runs())
		__tsan_release((void *)key);
}

static inline void happens_after(const void *key)
{
	if (race_detector_runs())
		__tsan_acquire((void *)key);
}

/* Two numbers that share a key can only hide a race. */
static inline const void *key_of_number(u64 number)
{
	static char keys[1021];

	return &keys[number % sizeof(keys)];
}

static inline bool look_away(void)
{
	if (race_detector_runs())
		AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
	return true;
}

static inline void look_again(bool *unused)
{
	if (race_detector_runs())
		AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}

/* The sanitizer does see the C library's calls, though not the locks around them. */
#define unobserved(call)                                                      \
	({                                                                    \
		bool away __maybe_unused __cleanup(look_again) = look_away(); \
		call;                                                         \
	})

#endif
