/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The kernel's types, arithmetic and atomics, as far as the shared sources use them. */
#ifndef KPOOL_PORT_BASICS_H
#define KPOOL_PORT_BASICS_H

#include <kpool.h>
#include <linux/kpool_sched.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __s32 s32;
typedef __u32 u32;
typedef __s64 s64;
typedef __u64 u64;

#define NSEC_PER_USEC 1000LL
#define NSEC_PER_MSEC 1000000LL
#define NSEC_PER_SEC 1000000000LL

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define noinline __attribute__((__noinline__))
#define __maybe_unused __attribute__((__unused__))
#define prefetchw(address) __builtin_prefetch(address, 1)
#define __printf(string, first) __attribute__((__format__(__printf__, string, first)))
#define __cleanup(function) __attribute__((__cleanup__(function)))
#define __aligned(bytes) __attribute__((__aligned__(bytes)))
#define L1_CACHE_BYTES 64
/* Two lines, because processors fetch them in pairs. */
#define ____cacheline_aligned __attribute__((__aligned__(128)))

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define div64_s64(dividend, divisor) ((dividend) / (divisor))
#define div64_u64(dividend, divisor) ((dividend) / (divisor))

/* The number of the highest bit that is set, counted from 1. */
static inline int fls64(u64 value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

/* Rounded down, by Newton's method from above. */
static inline u32 int_sqrt64(u64 value)
{
	u64 root = 1ULL << (fls64(value) + 1) / 2;

	while (root && value / root < root)
		root = (root + value / root) / 2;
	return root;
}

#define pick(a, comparison, b)                      \
	({                                          \
		__auto_type one = (a);              \
		__auto_type other = (b);            \
		one comparison other ? one : other; \
	})
#define min(a, b) pick(a, <, b)
#define max(a, b) pick(a, >, b)
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) max((type)(a), (type)(b))
#define clamp_t(type, value, low, high) min_t(type, max_t(type, value, low), high)
#define swap(a, b)                      \
	do {                            \
		__auto_type kept = (a); \
		(a) = (b);              \
		(b) = kept;             \
	} while (0)

#define READ_ONCE(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define WRITE_ONCE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
/* A load that no later access can pass. */
#define smp_load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
/* A store that cannot pass an earlier access. */
#define smp_store_release(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELEASE)

/* x86 keeps loads in order, and its exchange is a full barrier. GCC's TSan refuses fences. */
#if defined(__x86_64__) || defined(__i386__) || defined(__SANITIZE_THREAD__)
#define fence_unless_x86(order) __atomic_signal_fence(order)
#else
#define fence_unless_x86(order) __atomic_thread_fence(order)
#endif

/* Keeps earlier loads before later ones. */
#define smp_rmb() fence_unless_x86(__ATOMIC_ACQUIRE)

/* A release, and then a full barrier. In C11 a later load could pass the exchange alone. */
#define xchg(pointer, value)                                                                  \
	({                                                                                    \
		__auto_type replaced = __atomic_exchange_n(pointer, value, __ATOMIC_SEQ_CST); \
		fence_unless_x86(__ATOMIC_SEQ_CST);                                           \
		replaced;                                                                     \
	})
/* A store that no later access can pass. */
#define smp_store_mb(place, value) ((void)xchg(&(place), value))
/* Enough where both sides exchange the same word, as with locks and bells. */
#define xchg_acq_rel(pointer, value) __atomic_exchange_n(pointer, value, __ATOMIC_ACQ_REL)
/* Unlike the kernel's, it is an acquire even if it fails. Only ulib/ may rely on that. */
#define cmpxchg(pointer, old, value) __sync_val_compare_and_swap(pointer, old, value)

static inline void cpu_relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	__asm__ volatile("yield");
#endif
}

typedef struct {
	int counter;
} atomic_t;

#define atomic_read(atomic) READ_ONCE((atomic)->counter)
#define atomic_set(atomic, value) WRITE_ONCE((atomic)->counter, value)
#define atomic_add(value, atomic) __atomic_add_fetch(&(atomic)->counter, value, __ATOMIC_SEQ_CST)
#define atomic_sub(value, atomic) __atomic_sub_fetch(&(atomic)->counter, value, __ATOMIC_SEQ_CST)
#define atomic_inc_return(atomic) atomic_add(1, atomic)
#define atomic_dec_and_test(atomic) (atomic_sub(1, atomic) == 0)

#endif
