// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Threads join and leave with overlapping structs, scribble on them, unmap them, sleep,
 * fork, close the pool and die. The oracles are the debug kernel's checks, that another
 * pool's count stays right, and that the threads come to rest. $KPOOL_SEED is the first
 * round's, and $KPOOL_FUZZ_SECONDS makes it go on for that long.
 */
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "joining.h"
#include "machine.h"
#include "observed.h"
#include "suite.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 86400

#define LEAST_ROUNDS 6
#define STEPS 150 /* of each thread */
#define THREADS 4
#define WORDS 32 /* few, so that the structs overlap */

struct tally {
	atomic_long joins, alarms;
};

static struct tally *tally;
static uint32_t *words;
static atomic_int pools[2];
static _Thread_local unsigned int dice;

static unsigned int roll(unsigned int sides)
{
	return rand_r(&dice) % sides;
}

/* The page after them is closed, so that a stray address cannot wreck the round's own memory. */
static void map_words(void)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS;

	if (!words)
		words = mmap(NULL, 8192, PROT_NONE, flags, -1, 0);
	if (mmap(words, 4096, PROT_READ | PROT_WRITE, flags | MAP_FIXED, -1, 0) != words)
		die("cannot map the words: %m");
}

static void *somewhere(size_t alignment)
{
	if (!roll(30))
		return (char *)words + roll(8192);
	return (char *)words + roll(WORDS * sizeof(*words) / alignment) * alignment;
}

static void try_to_join(unsigned int pool)
{
	static _Thread_local uint32_t bell;
	void *address = roll(20) ? &words[4 * pool] : somewhere(16);

	tally->joins += !join(pools[pool], address, somewhere(32), roll(2) ? &bell : somewhere(4));
	tally->alarms += __atomic_exchange_n(&bell, 0, __ATOMIC_RELAXED) == KPOOL_BELL_ALARM;
}

static void disturb(unsigned int pool)
{
	switch (roll(4)) {
	case 0:
		close(atomic_exchange(&pools[pool], publish_shell()));
		break;
	case 1:
		map_words();
		break;
	case 2:
		madvise(words, 4096, MADV_DONTNEED);
		break;
	default:
		if (!fork())
			_exit(leave(pools[pool]));
	}
}

static void take_a_step(void)
{
	unsigned int pool = roll(2), choice = roll(100);

	if (choice < 20) {
		try_to_join(pool);
	} else if (choice < 23) {
		leave(pools[pool]);
	} else if (choice < 40) {
		words[roll(WORDS)] = roll(8) ? roll(THREADS) : (uint32_t)-roll(3);
	} else if (choice < 60) {
		words[4 * pool + 1] = 1;
		words[4 * pool + 2] = 1 + roll(THREADS);
	} else if (choice < 90) {
		usleep(roll(200));
	} else if (choice < 99) {
		sched_yield();
	} else {
		disturb(pool);
	}
}

static atomic_int resting;

/* Half of them die without leaving. The others stay, for the alarm to wake for ever if it can. */
static int fuzz(void *seed)
{
	dice = (uintptr_t)seed;
	for (int i = 0; i < STEPS; i++)
		take_a_step();
	bump(&resting);
	return roll(2) ? pause() : 0;
}

static bool is_at_rest(void)
{
	struct rusage before, after;

	getrusage(RUSAGE_SELF, &before);
	linger();
	getrusage(RUSAGE_SELF, &after);
	return after.ru_nvcsw - before.ru_nvcsw + after.ru_nivcsw - before.ru_nivcsw < THREADS;
}

static void play_round(const void *seed)
{
	dice = *(const unsigned int *)seed;
	act_as(ALICE);
	map_words();
	for (size_t i = 0; i < ARRAY_SIZE(pools); i++)
		pools[i] = publish_shell();
	for (int i = 0; i < 2 * THREADS; i++) {
		actor_start(fuzz, (void *)(uintptr_t)rand_r(&dice));
		if (i >= THREADS)
			AWAIT_COUNT(&resting, i - THREADS + 1);
	}
	AWAIT_COUNT(&resting, 2 * THREADS);
	AWAIT(is_at_rest());
	say(STDOUT_FILENO, "rested");
	hear(STDIN_FILENO);
}

static int count_blocked(struct kpool *pool)
{
	struct kpool_worker workers[2];
	int blocked = 0;

	for (int i = kpool_get_workers(pool, 0, workers, 2); i > 0; i--)
		blocked += workers[i - 1].blocked;
	return blocked;
}

TEST(no_use_of_the_shared_memory_hurts_the_kernel_or_another_pool)
{
	int64_t until = now() + setting("KPOOL_FUZZ_SECONDS", 1) * SECOND;
	unsigned int first = setting("KPOOL_SEED", 1), seed;
	struct kpool *bystander;

	tally = mmap(NULL, sizeof(*tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	setenv("KPOOL_ENGINE", "kernel", 1);
	pools_setup();
	bystander = make_named(2, 2, 8);
	occupy(bystander, 2);
	for (seed = first; seed < first + LEAST_ROUNDS || now() < until; seed++) {
		struct child child = child_start(play_round, &seed);

		if (seed % 3 == 0)
			kpool_sleep((20 + seed % 100) * MS);
		else
			hear(child.line);
		child_kill(&child);
		close(child.line);
		AWAIT(count_blocked(bystander) == 2);
		ASSERT_EQ(0, strtol(read_text("/proc/sys/kernel/tainted"), NULL, 10) & 0x2a0)
		TH_LOG("seed %u made the kernel complain", seed);
	}
	printf("# %u rounds, %ld joins, %ld alarms\n", seed - first, tally->joins, tally->alarms);
	EXPECT_LT(0, tally->joins);
	pools_teardown();
	reload_kpool("");
}

TEST_HARNESS_MAIN
