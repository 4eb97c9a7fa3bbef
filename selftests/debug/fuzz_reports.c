// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A program publishes pools and then fetches and reports at random, while operators use
 * those pools. The oracles are the debug kernel's checks, that an honest pool beside them
 * reads true, and that a killed round leaves nothing. The variables are those of fuzz.c.
 */
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "client.h"
#include "observed.h"
#include "reporter.h"
#include "suite.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 86400

#define LEAST_ROUNDS 4
#define CALLS 60 /* of each operator in a round */

static struct reporter liar;
static uint64_t junk[KPOOL_INSPECT_MAX / sizeof(uint64_t)];
static atomic_long *answered;
static _Thread_local unsigned int dice;

static unsigned int roll(unsigned int sides)
{
	return rand_r(&dice) % sides;
}

static void bend(void *object, size_t size, unsigned int times)
{
	static const uint32_t odd[] = { 0, 1, 5, 64, 65, 4096, 16385, INT_MAX, 1U << 31, -512, -1 };

	while (times--)
		((uint32_t *)object)[roll(size / 4)] = roll(4) ? odd[roll(ARRAY_SIZE(odd))] : dice;
}

/* Mostly an answer of the right shape, with anything in it. */
static void tell_a_lie(struct reporter *self)
{
	struct kpool_ioc_report *report = &self->report;
	int result = roll(4) ? 0 : -(int)roll(600);

	*report = liar.report;
	report->records = report->events = ADDRESS(junk);
	report->nr_events = roll(3) ? 0 : roll(KPOOL_EVENTS_KEPT + 2);
	if (self->order.command == KPOOL_IOC_INSPECT && roll(4)) {
		result = roll(4) ? 1 : (int)roll(80);
		report->records_size = result * (self->inspect.what >> 16);
	}
	bend(junk, roll(2) ? 256 : sizeof(junk), 8);
	bend(report, roll(8) ? sizeof(*report) : 48, roll(6));
	*answered += !reporter_report(self, result) && self->order.serial;
}

static int keep_lying(void *seed)
{
	struct reporter self = liar;

	dice = (uintptr_t)seed;
	while (reporter_fetch(&self, roll(4) ? SECOND : 0) != -ENOTCONN) {
		if (!roll(40))
			kpool_sleep(roll(12) * MS);
		if (!roll(20))
			ioctl(self.fd, roll(40) ? KPOOL_IOC_WAKE : KPOOL_IOC_WITHDRAW);
		if (roll(10))
			tell_a_lie(&self);
	}
	return 0;
}

/* Two threads answer, so that reports cross. */
static void play_program(const void *seed)
{
	dice = *(const unsigned int *)seed;
	act_as(ALICE);
	reporter_start(&liar);
	say(STDOUT_FILENO, liar.pool);
	for (int i = 0; i < 2; i++)
		actor_start(keep_lying, (void *)(uintptr_t)rand_r(&dice));
	hear(STDIN_FILENO);
}

static void use_once(struct kpool *handle, int watcher, struct kpool_label *room)
{
	struct kpool_event event;
	char text[256];

	switch (roll(8)) {
	case 0:
		kpool_get_label(handle, roll(3) ? roll(2) : roll(KPOOL_MAX_LABELS), room);
		break;
	case 1:
		kpool_get_workers(handle, roll(3), (struct kpool_worker *)room, 1 + roll(8));
		break;
	case 2:
		kpool_get_info(handle, (struct kpool_info *)room);
		break;
	case 3:
		if (read(watcher, &event, sizeof(event)) > 0 || !kpool_get_event(handle, 0, &event))
			kpool_event_format(&event, text, sizeof(text));
		break;
	case 4:
		kpool_resize(handle, roll(4), roll(8));
		break;
	case 5:
		if (roll(2))
			kpool_shutdown(handle);
		kpool_wait_idle(handle, roll(2) * MS);
		break;
	default:
		if (roll(10))
			kpool_get_stats(handle, (struct kpool_stats *)room);
		else
			read_every_file(kpool_name(handle));
	}
}

struct visit {
	const char *pool;
	unsigned int seed;
};

static int operate(void *arg)
{
	const struct visit *visit = arg;
	int watcher = kpool_watch(visit->pool);
	struct kpool_label room;
	struct kpool *handle;

	dice = visit->seed;
	if (!kpool_open(visit->pool, &handle)) {
		for (int i = 0; i < CALLS; i++)
			use_once(handle, watcher, &room);
		kpool_destroy(handle);
	}
	close(watcher);
	return 0;
}

/* Every other program dies in the middle of it. */
static void play_round(unsigned int seed, struct kpool *honest)
{
	struct child program = child_start(play_program, &seed);
	char *name = strdupa(hear(program.line));
	struct visit visits[] = { { name, 2 * seed }, { name, 2 * seed + 1 } };
	struct actor *first = actor_start(operate, &visits[0]);
	struct actor *second = actor_start(operate, &visits[1]);

	finish(give(honest, probe()));
	drain(honest);
	if (pool_figure(kpool_name(honest), "completed") != stats(honest).completed)
		die("seed %u spoiled another pool's figures", seed);
	if (seed % 2)
		MUST(kill(program.pid, SIGKILL));
	actor_join(first);
	actor_join(second);
	child_kill(&program);
	close(program.line);
	AWAIT(!pool_exists(name));
}

TEST(no_report_hurts_the_kernel_a_reader_or_another_pool)
{
	int64_t until = now() + setting("KPOOL_FUZZ_SECONDS", 1) * SECOND;
	unsigned int first = setting("KPOOL_SEED", 1), seed;
	struct kpool *honest;

	answered = mmap(NULL, sizeof(*answered), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
	setenv("KPOOL_ENGINE", "kernel", 1);
	pools_setup();
	honest = make_named(1, 1, 8);
	for (seed = first; seed - first < LEAST_ROUNDS || now() < until; seed++)
		play_round(seed, honest);
	printf("# %u rounds, %ld orders answered\n", seed - first, *answered);
	EXPECT_LT(0, *answered);
	kpool_destroy(disown(honest));
	reload_kpool("");
}

TEST_HARNESS_MAIN
