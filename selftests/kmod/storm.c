// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A storm on the pool "storm", from load to unload: two kthreads and a timer
 * interrupt submit, schedule and cancel at random. Each task's slot is the
 * ledger, audited whenever it is reused and at the end.
 */
#define pr_fmt(fmt) "kpool_storm: " fmt

#include <linux/kpool.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/prandom.h>

#include "../../kmod/port/compat.h"

#define THREADS 2
#define SLOTS 512
#define RAN 1

struct slot {
	struct kpool_task task;
	atomic_t owed; /* endings: 1 from an accepted submit until its done or its removal */
	atomic_t runs;
	int result;
	bool naps, unusual;
};

struct source {
	struct rnd_state dice;
	struct task_struct *thread;
	struct slot slots[SLOTS];
};

static unsigned int seed = 1;
module_param(seed, uint, 0444);
MODULE_PARM_DESC(seed, "Chooses the storm");

static struct source sources[THREADS + 1];
static struct kpool *pool;
static struct hrtimer timer;
static atomic_long_t accepted, ended, ran, faults;

static void audit(bool holds, const char *fault)
{
	if (!holds && atomic_long_inc_return(&faults) == 1)
		pr_err("seed %u: %s\n", seed, fault);
}

static unsigned int roll(struct source *source, unsigned int sides)
{
	return prandom_u32_state(&source->dice) % sides;
}

static int slot_run(struct kpool_task *task)
{
	struct slot *slot = container_of(task, struct slot, task);

	atomic_inc(&slot->runs);
	atomic_long_inc(&ran);
	if (slot->naps)
		kpool_sleep(100 * NSEC_PER_USEC);
	return RAN;
}

static void slot_done(struct kpool_task *task, int result)
{
	struct slot *slot = container_of(task, struct slot, task);

	audit(atomic_xchg(&slot->runs, 0) == (result == RAN), "a result belies the runs");
	WRITE_ONCE(slot->result, result);
	atomic_long_inc(&ended);
	audit(atomic_xchg(&slot->owed, 0), "a task ended twice, or was never accepted");
}

/* Returns false if the task was refused or dropped. */
static bool submit(struct source *source, struct slot *slot)
{
	struct kpool_task *task = &slot->task;
	int err;

	if (atomic_xchg(&slot->owed, 1))
		audit(false, "a slot was reused too early");
	slot->naps = !roll(source, 1024);
	/* One of these in the queue keeps every worker off the short path. */
	if (!roll(source, 2048) || slot->unusual) {
		slot->unusual = !slot->unusual;
		kpool_task_set_priority(task, slot->unusual * roll(source, 3));
		kpool_task_set_timeouts(task, (s64)slot->unusual * roll(source, NSEC_PER_MSEC),
					(s64)slot->unusual * roll(source, NSEC_PER_MSEC));
	}
	if (!source->thread)
		err = kpool_execute_atomic(pool, task);
	else if (!roll(source, 1024))
		err = kpool_schedule(pool, task, roll(source, NSEC_PER_MSEC));
	else
		err = kpool_execute(pool, task);
	if (!err)
		atomic_long_inc(&accepted);
	else
		audit(atomic_xchg(&slot->owed, 0), "a refused task ended");
	return !err && (atomic_read(&slot->owed) || READ_ONCE(slot->result) == RAN);
}

static void meddle(struct source *source, struct slot *slot)
{
	switch (roll(source, 128)) {
	case 0:
		if (!kpool_remove(pool, &slot->task))
			slot_done(&slot->task, -ECANCELED);
		break;
	case 1:
		kpool_cancel(pool, &slot->task, roll(source, 2));
		break;
	case 2:
		kpool_cancel_sync(pool, &slot->task);
		audit(!atomic_read(&slot->owed), "a task outlived kpool_cancel_sync()");
		break;
	}
}

static void retune(struct source *source)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;

	config.max_size = 1 + roll(source, 4);
	config.core_size = roll(source, config.max_size + 1);
	config.queue_capacity = roll(source, 16) ? roll(source, 2 * THREADS * SLOTS) : 0;
	config.keep_alive_ns = 1 + roll(source, 100 * NSEC_PER_MSEC);
	config.reject = roll(source, KPOOL_REJECT_BLOCK + 1);
	config.growth = roll(source, KPOOL_GROW_ON_BLOCK + 1);
	audit(!kpool_reconfigure(pool, &config, KPOOL_ALL_FIELDS, NULL), "a change was refused");
}

static int blow(void *data)
{
	struct source *source = data;
	unsigned int turn = 0;

	while (!kthread_should_stop()) {
		struct slot *slot = &source->slots[turn++ % SLOTS];

		/* To spin while the pool is behind would only take its CPUs. */
		if (atomic_read_acquire(&slot->owed) || !submit(source, slot))
			kpool_sleep(NSEC_PER_MSEC);
		meddle(source, &source->slots[(turn - 1 - roll(source, 8)) % SLOTS]);
		if (!roll(source, 1024))
			retune(source);
		cond_resched();
	}
	return 0;
}

static enum hrtimer_restart tick(struct hrtimer *self)
{
	struct source *source = &sources[THREADS];
	struct slot *slot = &source->slots[roll(source, SLOTS)];

	if (!atomic_read_acquire(&slot->owed))
		submit(source, slot);
	hrtimer_forward_now(self, 5 * NSEC_PER_MSEC);
	return HRTIMER_RESTART;
}

/* The pool goes first, while everything still hits it. */
static void storm_exit(void)
{
	struct kpool_stats stats;
	int i;

	if (seed % 2)
		kpool_shutdown(pool);
	else
		kpool_shutdown_now(pool, NULL);
	hrtimer_cancel(&timer);
	for (i = 0; i < THREADS && sources[i].thread; i++)
		kthread_stop(sources[i].thread);
	kpool_await_termination(pool, KPOOL_FOREVER);
	kpool_get_stats(pool, &stats);
	kpool_destroy(pool);

	audit(atomic_long_read(&accepted) == atomic_long_read(&ended), "a task was lost");
	audit(stats.accepted == atomic_long_read(&accepted) && stats.ended == stats.accepted &&
		      stats.completed + stats.caller_ran == atomic_long_read(&ran),
	      "the statistics belie the ledger");
	pr_info("seed %u: %ld tasks, %ld faults\n", seed, atomic_long_read(&accepted),
		atomic_long_read(&faults));
}

static int __init storm_init(void)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	int i, j, err;

	config.name = "storm";
	err = kpool_create(&config, &pool);
	if (err)
		return err;

	for (i = 0; i <= THREADS; i++) {
		prandom_seed_state(&sources[i].dice, (u64)seed << 8 | i);
		for (j = 0; j < SLOTS; j++)
			sources[i].slots[j].task = (struct kpool_task){ .run = slot_run,
									.done = slot_done };
	}
	hrtimer_setup(&timer, tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	hrtimer_start(&timer, 0, HRTIMER_MODE_REL);
	for (i = 0; i < THREADS; i++) {
		struct task_struct *thread = kthread_create(blow, &sources[i], "storm/%d", i);

		if (IS_ERR(thread)) {
			storm_exit();
			return (int)PTR_ERR(thread);
		}
		sources[i].thread = thread;
		wake_up_process(thread);
	}
	return 0;
}

module_init(storm_init);
module_exit(storm_exit);

MODULE_DESCRIPTION("A storm on kpool's API for modules");
MODULE_LICENSE("Dual MIT/GPL");
