// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <kpool-ops.h>
#include <stdlib.h>
#include <unistd.h>

#include "storm.h"

#define RETUNES 60

static struct storm storm;
static atomic_int ready, progress;
static atomic_bool over;

static int entry_run(struct kpool_task *task)
{
	struct entry *entry = (struct entry *)task;

	entry->runs++;
	/* Some tasks hold their worker, so that the pool fills. */
	if ((entry - storm.ledger) % storm.rarity == 0)
		kpool_sleep(MS / 10);
	return 0;
}

static void entry_done(struct kpool_task *task, int result)
{
	struct entry *entry = (struct entry *)task;

	if (storm.operations && result != -ECANCELED && result != -ETIMEDOUT)
		entry->runs++;
	entry->result = result;
	entry->dones++;
}

static int submit(struct kpool_task *task, unsigned int *dice)
{
	task->run = entry_run;
	if (storm.operations)
		kpool_prep_sleep(task, rand_r(dice) % storm.rarity ? 0 : MS / 10);
	task->done = entry_done;
	switch (rand_r(dice) % (2 * storm.rarity)) {
	case 0:
		return kpool_schedule(storm.pool, task, rand_r(dice) % MS);
	case 1:
		kpool_task_set_timeouts(task, rand_r(dice) % (MS / 4), rand_r(dice) % (MS / 4));
		break;
	case 2:
		kpool_task_set_priority(task, rand_r(dice) % 3);
		break;
	case 3: {
		int count = kpool_execute_batch(storm.pool, &task, 1);

		return count < 0 ? count : count - 1;
	}
	}
	return kpool_execute(storm.pool, task);
}

static void meddle(struct entry *entry, unsigned int *dice)
{
	switch (rand_r(dice) % (2 * storm.rarity)) {
	case 0:
		entry->taken_back += !kpool_remove(storm.pool, &entry->task);
		break;
	case 1:
		kpool_cancel(storm.pool, &entry->task, rand_r(dice) % 2);
		break;
	case 2:
		if (kpool_cancel_sync(storm.pool, &entry->task) || entry->runs > entry->dones)
			die("seed %u: a task outlived kpool_cancel_sync()", storm.seed);
		break;
	}
}

static int submitter(void *arg)
{
	int share = storm.tasks / STORM_SUBMITTERS, marks = 0;
	struct entry *entries = arg;
	unsigned int dice = storm.seed + (entries - storm.ledger);

	bump(&ready);
	AWAIT_COUNT(&ready, STORM_SUBMITTERS);
	for (int i = 0; i < share; i++) {
		if (entries == storm.ledger && i == share / 2 && storm.midway)
			storm.midway();
		entries[i].answer = submit(&entries[i].task, &dice);
		meddle(&entries[i - rand_r(&dice) % 2 * !!i], &dice);
		/* Refusals are quick, and would otherwise be nearly all of the storm. */
		if ((entries[i].answer == -EBUSY || entries[i].result == -ECANCELED) &&
		    rand_r(&dice) % storm.rarity < 8)
			usleep(1);
		for (; marks < (i + 1L) * RETUNES / STORM_SUBMITTERS / share; marks++)
			bump(&progress);
	}
	return 0;
}

static int tuner(void *arg)
{
	struct kpool_config config = config_of(storm.pool);
	unsigned int dice = ~storm.seed;

	for (int next = 0; next < RETUNES; next = progress + 1) {
		AWAIT_COUNT(&progress, next);
		config.max_size = 1 + rand_r(&dice) % 6;
		config.core_size = rand_r(&dice) % (config.max_size + 1);
		config.queue_capacity = rand_r(&dice) % 4 ? rand_r(&dice) % storm.rarity :
							    KPOOL_UNBOUNDED;
		if (rand_r(&dice) % storm.rarity < 2)
			config.queue_capacity = 0;
		config.keep_alive_ns = 1 + rand_r(&dice) % MS;
		config.core_timeout = rand_r(&dice) % 2;
		config.growth = rand_r(&dice) % 3;
		config.spin_ns = rand_r(&dice) % 4 ? 0 : MS / 100;
		if (kpool_reconfigure(storm.pool, &config, KPOOL_ALL_FIELDS, NULL))
			die("seed %u: a valid change was refused", storm.seed);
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
	       b->threads_started < a->threads_started || b->threads_failed < a->threads_failed ||
	       b->missed_ticks < a->missed_ticks || b->events < a->events;
}

static int reader(void *arg)
{
	struct kpool_stats last = stats(storm.pool);

	while (!over) {
		struct kpool_stats seen = stats(storm.pool);

		if (a_counter_fell(&last, &seen))
			die("seed %u: a counter fell: %s", storm.seed, describe(storm.pool));
		last = seen;
		usleep(50 * storm.rarity / 8);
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
		return entry->runs == 1 && entry->dones == 1 &&
		       (!entry->result || (storm.operations && entry->result == -EINTR));
	return entry->dones == 1 && (entry->result == -ECANCELED || entry->result == -ETIMEDOUT);
}

static void blame(unsigned int seed, const struct entry *ledger, int i)
{
	die("seed %u, task %d: answer %d, %d runs, %d dones (%d), %d taken back", seed, i,
	    ledger[i].answer, ledger[i].runs, ledger[i].dones, ledger[i].result,
	    ledger[i].taken_back);
}

static long audit(void)
{
	uint64_t ran = 0, expired = 0, taken_back = 0, refused = 0;
	bool aborts = config_of(storm.pool).reject == KPOOL_REJECT_ABORT;
	struct kpool_stats last = stats(storm.pool);

	for (int i = 0; i < storm.tasks; i++) {
		const struct entry *entry = &storm.ledger[i];
		bool may_refuse = entry->answer == -ESHUTDOWN ||
				  (entry->answer == -EBUSY && aborts);

		if (!ended_exactly_once(entry) || (entry->answer && !may_refuse))
			blame(storm.seed, storm.ledger, i);
		ran += entry->runs;
		expired += entry->result == -ETIMEDOUT;
		taken_back += entry->taken_back;
		refused += entry->answer != 0;
	}
	if (ran != last.completed + last.caller_ran || expired != last.expired ||
	    taken_back != last.removed || last.accepted + refused != (uint64_t)storm.tasks ||
	    last.rejected != refused + last.caller_ran + last.discarded)
		die("seed %u: %ju ran, %ju expired, %ju taken back, %ju refused, %llu rejected: %s",
		    storm.seed, ran, expired, taken_back, refused, last.rejected,
		    describe(storm.pool));
	return (long)ran;
}

void storm_audit_wreck(const struct storm *wreck)
{
	for (int i = 0; i < wreck->tasks; i++) {
		const struct entry *entry = &wreck->ledger[i];

		if (entry->runs + entry->taken_back > 1 || entry->dones + entry->taken_back > 1)
			blame(wreck->seed, wreck->ledger, i);
	}
}

long storm_run(const struct storm *given)
{
	struct actor *actors[STORM_SUBMITTERS + 1], *readers[2];

	storm = *given;
	for (int i = 0; i < 2; i++)
		readers[i] = actor_start(reader, NULL);
	actors[STORM_SUBMITTERS] = actor_start(tuner, NULL);
	for (int i = 0; i < STORM_SUBMITTERS; i++)
		actors[i] = actor_start(submitter,
					&storm.ledger[storm.tasks / STORM_SUBMITTERS * i]);
	for (int i = 0; i <= STORM_SUBMITTERS; i++)
		actor_join(actors[i]);
	terminate(storm.pool);
	over = true;
	for (int i = 0; i < 2; i++)
		actor_join(readers[i]);
	return audit();
}

void storm_shut_down(void)
{
	kpool_shutdown(storm.pool);
}

void storm_stop(void)
{
	struct kpool_task *task;

	kpool_shutdown_now(storm.pool, &task);
	for (; task; task = kpool_task_next(task))
		((struct entry *)task)->taken_back++;
}
