// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The process's lock and its polling, with the test playing the kernel and the other thread. */
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>

#include "port.h"

#undef ARRAY_SIZE
#include "kselftest_harness.h"

static struct kpool_spinlock lock;
static s64 now, slept_until, rings_at = KPOOL_FOREVER;
static unsigned int sleeps, wakes, yields;
static s64 yield_takes;

/* Each look at the clock takes a microsecond. */
s64 clock_now(void)
{
	now += NSEC_PER_USEC;
	if (now >= rings_at)
		bell_ring(&port_self.bell);
	return now;
}

/* The lock's holder lets go while the caller sleeps. */
int futex_wait(int *word, int value, s64 deadline)
{
	slept_until = deadline;
	sleeps++;
	if (word == &lock.word)
		spin_drop(&lock);
	return 0;
}

void futex_wake(int *word, int count)
{
	wakes++;
}

int sched_yield(void)
{
	now += yield_takes;
	yields++;
	return 0;
}

TEST(a_thread_that_sleeps_on_a_lock_is_woken_and_needs_no_timer)
{
	spin_take(&lock);
	spin_take(&lock);
	EXPECT_EQ(1, wakes);
	EXPECT_EQ(KPOOL_FOREVER, slept_until);
}

static struct kpool_spinlock *read_only;

static void come_to_sleep(int signal)
{
	mprotect(read_only, sizeof(*read_only), PROT_READ | PROT_WRITE);
	read_only->word = LOCK_CONTENDED;
}

/* A page fault stops the holder at its store, after anything that it has only read. */
TEST(a_sleeper_that_comes_just_as_the_lock_is_dropped_is_woken)
{
	struct sigaction action = { .sa_handler = come_to_sleep };

	read_only = mmap(NULL, sizeof(*read_only), PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, read_only);
	spin_take(read_only);
	ASSERT_EQ(0, sigaction(SIGSEGV, &action, NULL));
	ASSERT_EQ(0, mprotect(read_only, sizeof(*read_only), PROT_READ));
	spin_drop(read_only);
	EXPECT_EQ(1, wakes);
}

/* Returns the time that the thread spent awake, in all. */
static s64 wait_often(unsigned int times, s64 answer_takes)
{
	s64 began = now;

	while (times--) {
		rings_at = now + answer_takes;
		thread_prepare_sleep(true);
		thread_sleep(KPOOL_FOREVER, true);
	}
	return now - began;
}

TEST(quick_answers_need_no_sleep)
{
	wait_often(1000, 5 * NSEC_PER_USEC);
	EXPECT_EQ(0, sleeps + wakes);
}

TEST(slow_answers_cost_under_a_microsecond_of_polling_each)
{
	EXPECT_GT(10000 * NSEC_PER_USEC, wait_often(10000, 50 * NSEC_PER_USEC));
	EXPECT_GT(10000 * NSEC_PER_USEC, wait_often(10000, NSEC_PER_SEC));

	wait_often(1024, NSEC_PER_USEC);
	sleeps = 0;
	wait_often(1000, NSEC_PER_USEC);
	EXPECT_EQ(0, sleeps);
}

TEST(a_poll_lets_another_thread_have_its_cpu_unless_answers_come_at_once)
{
	wait_often(1000, NSEC_PER_USEC);
	EXPECT_EQ(0, yields);
	wait_often(1000, 10 * NSEC_PER_USEC);
	EXPECT_LE(1000, yields);
}

TEST(a_thread_that_loses_its_cpu_for_long_soon_stops_yielding)
{
	yield_takes = 3 * NSEC_PER_MSEC;
	wait_often(1000000, 10 * NSEC_PER_USEC);
	EXPECT_GE(3, yields);
}

TEST_HARNESS_MAIN
