// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A module that takes events in a timer interrupt and handles them on a pool,
 * where it may sleep. When the pool is full it sheds events and counts them.
 * Watch and retune it in /sys/class/kpool/ticker/; unload it at any moment.
 */
#define pr_fmt(fmt) "kpool_ticker: " fmt

#include <linux/kpool.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "../port/compat.h" /* hrtimer_setup() before Linux 6.13 */

static unsigned int period_us = 1000;
module_param(period_us, uint, 0444);
MODULE_PARM_DESC(period_us, "Time between events, at least 100");

static unsigned int work_us = 5000;
module_param(work_us, uint, 0644);
MODULE_PARM_DESC(work_us, "Time that handling an event sleeps");

static struct kpool *pool;
static struct hrtimer timer;
static atomic_long_t raised, handled, shed;

static int handle_event(struct kpool_task *task)
{
	return kpool_sleep((s64)READ_ONCE(work_us) * NSEC_PER_USEC);
}

/* Called once for each accepted event, whether it ran, was interrupted or was cancelled. */
static void event_done(struct kpool_task *task, int result)
{
	atomic_long_inc(result ? &shed : &handled);
	kfree(task);
}

static enum hrtimer_restart tick(struct hrtimer *self)
{
	struct kpool_task *task = kzalloc(sizeof(*task), GFP_ATOMIC | __GFP_NOWARN);

	atomic_long_inc(&raised);
	if (task) {
		task->run = handle_event;
		task->done = event_done;
	}
	if (!task || kpool_execute_atomic(pool, task)) {
		atomic_long_inc(&shed);
		kfree(task);
	}
	hrtimer_forward_now(self, (s64)period_us * NSEC_PER_USEC);
	return HRTIMER_RESTART;
}

static int __init ticker_init(void)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	int err;

	if (period_us < 100)
		return -ERANGE;

	config.name = "ticker";
	config.core_size = 2;
	config.max_size = 4;
	config.queue_capacity = 64;
	err = kpool_create(&config, &pool);
	if (err)
		return err;

	hrtimer_setup(&timer, tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	hrtimer_start(&timer, 0, HRTIMER_MODE_REL);
	return 0;
}

/* Stop the source, then the pool. After kpool_destroy() no thread is in this module. */
static void __exit ticker_exit(void)
{
	hrtimer_cancel(&timer);
	kpool_close(pool, 100 * NSEC_PER_MSEC, KPOOL_FOREVER);
	kpool_destroy(pool);
	pr_info("raised %ld, handled %ld, shed %ld\n", atomic_long_read(&raised),
		atomic_long_read(&handled), atomic_long_read(&shed));
}

module_init(ticker_init);
module_exit(ticker_exit);

MODULE_DESCRIPTION("Example: submitting to kpool from a timer interrupt");
MODULE_LICENSE("Dual MIT/GPL");
