// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Many threads use one pool at random while two read its statistics. A ledger
 * follows every task. $KPOOL_SEED chooses other scenarios.
 */
#include <sched.h>

#include "suite.h"

#define SUBMITTERS 4
#define TASKS 300 /* for each of them */

struct entry {
	struct kpool_task task;
	int answer; /* to its submit */
	atomic_int runs, dones, taken_back, result;
};

static struct entry ledger[SUBMITTERS][TASKS];
static struct kpool *pool;
static unsigned int seed;
static void (*midway)(void);
static atomic_int ready, begun, submitted;
static atomic_bool over;

FIXTURE_VARIANT(storm)
{
	enum kpool_reject reject;
};

POOL_FIXTURE(storm);

FIXTURE_VARIANT_ADD(storm, abort) {
	KPOOL_REJECT_ABORT
};
FIXTURE_VARIANT_ADD(storm, caller_runs) {
	KPOOL_REJECT_CALLER_RUNS
};
FIXTURE_VARIANT_ADD(storm, discard) {
	KPOOL_REJECT_DISCARD
};
FIXTURE_VARIANT_ADD(storm, discard_oldest) {
	KPOOL_REJECT_DISCARD_OLDEST
};
FIXTURE_VARIANT_ADD(storm, block) {
	KPOOL_REJECT_BLOCK
};

static int entry_run(struct kpool_task *task)
{
	struct entry *entry = (struct entry *)task;

	entry->runs++;
	/* Some tasks hold their worker, so that the pool fills. */
	if ((entry - ledger[0]) % 8 == 0)
		kpool_sleep(MS / 10);
	return 1;
}

static void entry_done(struct kpool_task *task, int result)
{
	struct entry *entry = (struct entry *)task;

	entry->result = result;
	entry->dones++;
}

static int submit(struct kpool_task *task, unsigned int *dice)
{
	task->run = entry_run;
	task->done = entry_done;
	switch (rand_r(dice) % 16) {
	case 0:
		return kpool_schedule(pool, task, rand_r(dice) % MS);
	case 1:
		kpool_task_set_timeouts(task, rand_r(dice) % (MS / 4), rand_r(dice) % (MS / 4));
		break;
	case 2:
		kpool_task_set_priority(task, rand_r(dice) % 3);
		break;
	case 3: {
		int count = kpool_execute_batch(pool, &task, 1);

		return count < 0 ? count : count - 1;
	}
	}
	return kpool_execute(pool, task);
}

static void meddle(struct entry *entry, unsigned int *dice)
{
	switch (rand_r(dice) % 16) {
	case 0:
		entry->taken_back += !kpool_remove(pool, &entry->task);
		break;
	case 1:
		kpool_cancel(pool, &entry->task, rand_r(dice) % 2);
		break;
	case 2:
		if (kpool_cancel_sync(pool, &entry->task) || entry->runs > entry->dones)
			die("a task outlived kpool_cancel_sync()");
		break;
	}
}

static int submitter(void *arg)
{
	struct entry *entries = arg;
	unsigned int dice = seed + (entries - ledger[0]);

	bump(&ready);
	AWAIT_COUNT(&ready, SUBMITTERS);
	for (int i = 0; i < TASKS; i++) {
		if (++begun == SUBMITTERS * TASKS / 2 && midway)
			midway();
		entries[i].answer = submit(&entries[i].task, &dice);
		meddle(&entries[i - rand_r(&dice) % 2 * !!i], &dice);
		/* Refusals are quick, and would otherwise be nearly all of the storm. */
		if (entries[i].answer == -EBUSY || entries[i].dones)
			sched_yield();
		bump(&submitted);
	}
	return 0;
}

static int tuner(void *arg)
{
	static const unsigned int capacities[] = { 0, 0, 1, 4, 16, KPOOL_UNBOUNDED };
	struct kpool_config config = config_of(pool);
	unsigned int dice = ~seed;

	for (int next = 0; next < SUBMITTERS * TASKS; next = submitted + 20) {
		AWAIT_COUNT(&submitted, next);
		config.max_size = 1 + rand_r(&dice) % 6;
		config.core_size = rand_r(&dice) % (config.max_size + 1);
		config.queue_capacity = capacities[rand_r(&dice) % ARRAY_SIZE(capacities)];
		config.keep_alive_ns = 1 + rand_r(&dice) % MS;
		config.core_timeout = rand_r(&dice) % 2;
		config.growth = rand_r(&dice) % 3;
		if (kpool_reconfigure(pool, &config, KPOOL_ALL_FIELDS, NULL))
			die("a valid change was refused");
	}
	return 0;
}

static bool a_counter_fell(const struct kpool_stats *a, const struct kpool_stats *b)
{
	return b->state < a->state || b->largest_pool_size < a->largest_pool_size ||
	       b->accepted < a->accepted || b->ended < a->ended || b->completed < a->completed ||
	       b->caller_ran < a->caller_ran || b->discarded < a->discarded ||
	       b->cancelled < a->cancelled || b->expired < a->expired || b->removed < a->removed ||
	       b->rejected < a->rejected || b->overran < a->overran ||
	       b->threads_started < a->threads_started;
}

static int reader(void *arg)
{
	struct kpool_stats last = stats(pool);

	while (!over) {
		struct kpool_stats seen = stats(pool);

		if (a_counter_fell(&last, &seen))
			die("a counter fell: %s", describe(pool));
		last = seen;
		usleep(1);
	}
	return 0;
}

static bool ended_exactly_once(const struct entry *entry)
{
	if (entry->answer)
		return !entry->runs && !entry->dones && !entry->taken_back;
	if (entry->taken_back)
		return entry->taken_back == 1 && !entry->runs && !entry->dones;
	if (entry->runs)
		return entry->runs == 1 && entry->dones == 1 && entry->result == 1;
	return entry->dones == 1 && (entry->result == -ECANCELED || entry->result == -ETIMEDOUT);
}

static void audit(enum kpool_reject reject)
{
	uint64_t ran = 0, expired = 0, taken_back = 0, refused = 0;
	struct kpool_stats last = stats(pool);

	for (int i = 0; i < SUBMITTERS * TASKS; i++) {
		const struct entry *entry = &ledger[i / TASKS][i % TASKS];
		bool may_refuse = entry->answer == -ESHUTDOWN ||
				  (entry->answer == -EBUSY && reject == KPOOL_REJECT_ABORT);

		if (!ended_exactly_once(entry) || (entry->answer && !may_refuse))
			die("seed %u, task %d: answer %d, %d runs, %d dones (%d), %d taken back",
			    seed, i, entry->answer, entry->runs, entry->dones, entry->result,
			    entry->taken_back);
		ran += entry->runs;
		expired += entry->result == -ETIMEDOUT;
		taken_back += entry->taken_back;
		refused += entry->answer != 0;
	}
	if (!ran || ran != last.completed + last.caller_ran || expired != last.expired ||
	    taken_back != last.removed || last.accepted + refused != (uint64_t)SUBMITTERS * TASKS ||
	    last.rejected != refused + last.caller_ran + last.discarded)
		die("seed %u: %lu ran, %lu expired, %lu taken back, %lu refused, %llu rejected: %s",
		    seed, ran, expired, taken_back, refused, last.rejected, describe(pool));
}

static void storm(enum kpool_reject reject)
{
	struct actor *actors[SUBMITTERS + 1], *readers[2];
	const char *chosen = getenv("KPOOL_SEED");

	seed = chosen ? strtoul(chosen, NULL, 0) : 1;
	pool = make_rejecting(2, 4, reject);
	for (int i = 0; i < 2; i++)
		readers[i] = actor_start(reader, NULL);
	actors[SUBMITTERS] = actor_start(tuner, NULL);
	for (int i = 0; i < SUBMITTERS; i++)
		actors[i] = actor_start(submitter, ledger[i]);
	for (int i = 0; i <= SUBMITTERS; i++)
		actor_join(actors[i]);
	terminate(pool);
	over = true;
	for (int i = 0; i < 2; i++)
		actor_join(readers[i]);
	audit(reject);
}

static void shut_down(void)
{
	kpool_shutdown(pool);
}

static void stop(void)
{
	struct kpool_task *task;

	kpool_shutdown_now(pool, &task);
	for (; task; task = kpool_task_next(task))
		((struct entry *)task)->taken_back++;
}

TEST_F(storm, every_task_ends_exactly_once)
{
	storm(variant->reject);
}

TEST_F(storm, no_task_is_lost_to_a_shutdown)
{
	midway = shut_down;
	storm(variant->reject);
}

TEST_F(storm, no_task_is_lost_to_a_stop)
{
	midway = stop;
	storm(variant->reject);
}

TEST_HARNESS_MAIN
