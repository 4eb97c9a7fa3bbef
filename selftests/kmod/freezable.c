// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A freezable pool whose worker always has a next task, and never sleeps in kpool. */
#include <linux/delay.h>
#include <linux/kpool.h>
#include <linux/ktime.h>
#include <linux/module.h>

static struct kpool *pool;

static unsigned int longest_pause_ms;
module_param(longest_pause_ms, uint, 0444);
MODULE_PARM_DESC(longest_pause_ms, "The longest time from the end of a task to the next");

static void work_and_go_on(void *unused)
{
	static ktime_t last_end;

	if (last_end)
		longest_pause_ms = max_t(s64, longest_pause_ms,
					 ktime_ms_delta(ktime_get(), last_end));
	msleep(20);
	last_end = ktime_get();
	kpool_call(pool, work_and_go_on, NULL);
}

static int __init freezable_init(void)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	int err;

	config.name = "freezable";
	config.max_size = 1;
	config.freezable = true;
	err = kpool_create(&config, &pool);
	if (!err)
		work_and_go_on(NULL);
	return err;
}

static void __exit freezable_exit(void)
{
	kpool_destroy(pool);
}

module_init(freezable_init);
module_exit(freezable_exit);

MODULE_DESCRIPTION("Test: a freezable pool");
MODULE_LICENSE("Dual MIT/GPL");
