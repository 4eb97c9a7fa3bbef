// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A module that notes events in a timer interrupt and handles them on a pool, where it
 * may sleep. The trigger sees to it that no event is missed and that the handler never
 * races with itself. Watch it in /sys/class/kpool/ticker/; unload it at any moment.
 */
#define pr_fmt(fmt) "kpool_ticker: " fmt

#include <linux/kpool.h>
#include <linux/module.h>

#include "../port/compat.h" /* hrtimer_setup() before Linux 6.13 */

static unsigned int period_us = 1000;
module_param(period_us, uint, 0444);
MODULE_PARM_DESC(period_us, "Time between events, at least 100");

static unsigned int work_us = 5000;
module_param(work_us, uint, 0644);
MODULE_PARM_DESC(work_us, "Time that the handler sleeps for each batch");

static struct kpool *pool;
static struct hrtimer timer;
static atomic_long_t raised, pending;
static long handled; /* needs no lock: only the handler touches it */

static int handle_events(struct kpool_task *task)
{
	handled += atomic_long_xchg(&pending, 0);
	return kpool_sleep((s64)READ_ONCE(work_us) * NSEC_PER_USEC);
}

static struct kpool_task handler = { .run = handle_events, .label = "events" };

static enum hrtimer_restart tick(struct hrtimer *self)
{
	atomic_long_inc(&raised);
	atomic_long_inc(&pending);
	kpool_trigger(pool, &handler);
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
	kpool_close(pool, 5LL * NSEC_PER_SEC, KPOOL_FOREVER); /* then interrupts the handler */
	kpool_destroy(pool);
	pr_info("raised %ld, handled %ld\n", atomic_long_read(&raised), handled);
}

module_init(ticker_init);
module_exit(ticker_exit);

MODULE_DESCRIPTION("Example: triggering a task from a timer interrupt");
MODULE_LICENSE("Dual MIT/GPL");
