// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Reading the parameter "case" lists the cases. Writing a name runs one, and fails if it does. */
#define pr_fmt(fmt) "kpool_test: " fmt

#include <linux/module.h>

#include "harness.h"

struct kpool *pool;

static struct probe probes[32];
static unsigned int nr_probes;
static bool failed;

void expect_equal(s64 expected, s64 seen, const char *text, int line)
{
	if (expected == seen)
		return;

	pr_notice("line %d: %s is %lld, not %lld\n", line, text, seen, expected);
	WRITE_ONCE(failed, true);
}

static int probe_run(struct kpool_task *task)
{
	struct probe *probe = container_of(task, struct probe, task);

	probe->thread = current;
	memcpy(probe->comm, current->comm, sizeof(probe->comm));
	atomic_inc(&probe->runs);
	complete_all(&probe->begun);
	return probe->body ? probe->body(probe) : 0;
}

static void probe_done(struct kpool_task *task, int result)
{
	struct probe *probe = container_of(task, struct probe, task);

	probe->result = result;
	probe->done_could_sleep = in_task() && !irqs_disabled();
	atomic_inc(&probe->dones);
	complete_all(&probe->ended);
}

struct probe *probe(int (*body)(struct probe *probe))
{
	struct probe *probe = &probes[nr_probes++];

	*probe = (struct probe){ .task = { .run = probe_run, .done = probe_done }, .body = body };
	init_completion(&probe->begun);
	init_completion(&probe->gate);
	init_completion(&probe->ended);
	return probe;
}

static int wait_at_gate(struct probe *probe)
{
	return wait_for_completion_killable(&probe->gate) ? -EINTR : 0;
}

struct probe *gate(void)
{
	return probe(wait_at_gate);
}

void await_begun(struct probe *probe)
{
	EXPECT(wait_for_completion_timeout(&probe->begun, nsecs_to_jiffies(LONG_WAIT)));
}

int finish(struct probe *probe)
{
	complete_all(&probe->gate);
	EXPECT(wait_for_completion_timeout(&probe->ended, nsecs_to_jiffies(LONG_WAIT)));
	return probe->result;
}

struct kpool_config sized(unsigned int core, unsigned int max, unsigned int queue)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;

	config.name = "test";
	config.core_size = core;
	config.max_size = max;
	config.queue_capacity = queue;
	return config;
}

bool create(struct kpool_config config)
{
	EXPECT_EQ(0, kpool_create(&config, &pool));
	return pool;
}

struct probe *give(struct probe *probe)
{
	EXPECT_EQ(0, kpool_execute(pool, &probe->task));
	return probe;
}

struct kpool_stats *stats(void)
{
	static struct kpool_stats seen;

	EXPECT_EQ(0, kpool_get_stats(pool, &seen));
	EXPECT_EQ(seen.accepted,
		  seen.delayed + seen.queued + seen.starting + seen.running + seen.ended);
	return &seen;
}

static int run(const struct test_case *test)
{
	failed = false;
	test->run();
	if (pool)
		kpool_shutdown_now(pool, NULL);
	kpool_destroy(pool);
	pool = NULL;
	while (nr_probes)
		EXPECT(atomic_read(&probes[--nr_probes].dones) <= 1);
	return failed ? -EPROTO : 0;
}

static int run_case(const char *name, const struct kernel_param *parameter)
{
	const struct test_case *test;

	for (test = test_cases; test->name; test++) {
		if (sysfs_streq(name, test->name))
			return run(test);
	}
	return -ENOENT;
}

static int list_cases(char *text, const struct kernel_param *parameter)
{
	const struct test_case *test;
	int length = 0;

	for (test = test_cases; test->name; test++)
		length += sysfs_emit_at(text, length, "%s\n", test->name);
	return length;
}

static const struct kernel_param_ops case_ops = { .set = run_case, .get = list_cases };
module_param_cb(case, &case_ops, NULL, 0600);

MODULE_DESCRIPTION("Tests of kpool's API for modules");
MODULE_LICENSE("Dual MIT/GPL");
