// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Defaults, presets, and the configurations that are refused. */
#include <sched.h>

#include "suite.h"

POOL_FIXTURE(config);

/* Whatever a CPU quota allows, it is then not the smaller limit. */
static void use_one_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		die("sched_setaffinity: %m");
}

TEST_F(config, the_defaults_are_bounded_and_follow_the_usable_cpus)
{
	struct kpool_config init = KPOOL_CONFIG_INIT;

	use_one_cpu();
	for (int i = 0; i < 2; i++) {
		struct kpool *pool = create(i ? &init : NULL);
		struct kpool_config seen = config_of(pool);

		EXPECT_EQ(1, seen.core_size);
		EXPECT_EQ(1, seen.max_size);
		EXPECT_EQ(4096, seen.queue_capacity);
		EXPECT_EQ(KPOOL_REJECT_ABORT, seen.reject);
		EXPECT_EQ(KPOOL_GROW_QUEUE_FULL, seen.growth);
		EXPECT_EQ(60 * SECOND, seen.keep_alive_ns);
		EXPECT_EQ(KPOOL_FOREVER, seen.block_timeout_ns);
		EXPECT_EQ(0, seen.queue_timeout_ns | seen.run_timeout_ns);
		EXPECT_FALSE(seen.core_timeout);
		EXPECT_TRUE(seen.delayed_after_shutdown);
		EXPECT_FALSE(seen.periodic_after_shutdown);
	}
}

TEST_F(config, one_size_moves_the_others_default_as_far_as_needed)
{
	unsigned int cpus = stats(create(NULL)).core_size;

	EXPECT_EQ(cpus + 3, stats(make_pool(cpus + 3, KPOOL_DEFAULT_SIZE, 8)).max_size);
	EXPECT_EQ(cpus, stats(make_pool(0, KPOOL_DEFAULT_SIZE, 8)).max_size);
	EXPECT_EQ(1, stats(make_pool(KPOOL_DEFAULT_SIZE, 1, 8)).core_size);
	EXPECT_EQ(cpus, stats(make_pool(KPOOL_DEFAULT_SIZE, cpus + 3, 8)).core_size);
}

/* Returns the error if the check and both ways to create agree on it and explain it, else 0. */
static int refusal(const struct kpool_config *config, const char *cause)
{
	struct kpool_error checked = {}, created = {};
	int err = kpool_config_check(config, &checked);
	struct kpool *pool;

	if (kpool_config_check(config, NULL) != err || kpool_create(config, &pool) != err ||
	    kpool_create_explained(config, &pool, &created) != err)
		return 0;
	if (!strstr(checked.text, cause) || strcmp(checked.text, created.text) != 0)
		die("'%s' and '%s' should be the same, and hold '%s'", checked.text, created.text,
		    cause);
	return err;
}

#define REFUSAL(member, value, cause)                        \
	({                                                   \
		struct kpool_config config = sized(2, 4, 8); \
		config.member = (value);                     \
		refusal(&config, cause);                     \
	})

TEST_F(config, a_size_out_of_range_is_refused_with_its_value)
{
	EXPECT_EQ(-ERANGE, REFUSAL(max_size, 0, "max_size is 0"));
	EXPECT_EQ(-ERANGE, REFUSAL(max_size, KPOOL_MAX_WORKERS + 1, "536870912"));
	EXPECT_EQ(-ERANGE, REFUSAL(queue_capacity, KPOOL_MAX_CAPACITY + 1U, "2147483648"));
	EXPECT_EQ(-ERANGE, REFUSAL(nice, 20, "nice 20"));
	EXPECT_EQ(-ERANGE, REFUSAL(nice, -21, "nice -21"));
}

TEST_F(config, values_that_contradict_each_other_are_refused)
{
	struct kpool_config restless = sized(1, 1, 1);

	EXPECT_EQ(-EINVAL, REFUSAL(core_size, 5, "core_size 5 is above max_size 4"));
	restless.core_timeout = true;
	restless.keep_alive_ns = 0;
	EXPECT_EQ(-EINVAL, refusal(&restless, "core_timeout"));
}

static void before(struct kpool_task *task, void *data)
{
	die("a hook of a refused pool was called");
}

TEST_F(config, kthreads_cannot_be_given_hooks_to_run)
{
	struct kpool_hooks hooks = { .before = before };
	struct kpool_config config = sized(1, 1, 1);

	config.workers = KPOOL_WORKERS_KTHREAD;
	config.hooks = &hooks;
	EXPECT_EQ(-EINVAL, refusal(&config, "hooks"));
}

TEST_F(config, values_that_mean_nothing_are_refused)
{
	EXPECT_EQ(-EINVAL, REFUSAL(reject, KPOOL_REJECT_BLOCK + 1, "reject"));
	EXPECT_EQ(-EINVAL, REFUSAL(growth, KPOOL_GROW_ADAPTIVE + 1, "growth"));
	EXPECT_EQ(-EINVAL, REFUSAL(engine, KPOOL_ENGINE_EMBEDDED + 1, "engine"));
	EXPECT_EQ(-EINVAL, REFUSAL(workers, KPOOL_WORKERS_KTHREAD + 1, "workers"));
	EXPECT_EQ(-EINVAL, REFUSAL(keep_alive_ns, -1, "keep_alive"));
	EXPECT_EQ(-EINVAL, REFUSAL(block_timeout_ns, -1, "block_timeout"));
	EXPECT_EQ(-EINVAL, REFUSAL(queue_timeout_ns, -1, "queue_timeout"));
	EXPECT_EQ(-EINVAL, REFUSAL(run_timeout_ns, INT64_MIN, "run_timeout"));
}

TEST_F(config, a_bad_name_is_refused)
{
	static const char *const names[] = { "", ".x", "..", "a/b", "a b", "a@1", "a\n", "\xff" };
	char long_name[KPOOL_NAME_MAX + 2] = {};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		EXPECT_EQ(-EILSEQ, REFUSAL(name, names[i], "name"));
	memset(long_name, 'n', KPOOL_NAME_MAX + 1);
	EXPECT_EQ(-ENAMETOOLONG, REFUSAL(name, long_name, "63"));
}

TEST_F(config, one_that_was_not_initialised_is_refused)
{
	struct kpool_config zeroed = {};

	EXPECT_EQ(-EMSGSIZE, refusal(&zeroed, "KPOOL_CONFIG_INIT"));
	EXPECT_EQ(-EMSGSIZE, kpool_get_config(make_pool(1, 1, 1), &zeroed));
}

TEST_F(config, the_limits_themselves_pass_the_check)
{
	struct kpool_config config = sized(0, KPOOL_MAX_WORKERS, KPOOL_MAX_CAPACITY);

	config.name = "AZaz09_.-";
	config.keep_alive_ns = KPOOL_FOREVER;
	config.nice = -20;
	EXPECT_EQ(0, kpool_config_check(&config, NULL));
}

TEST_F(config, each_preset_sets_the_shape_and_nothing_else)
{
	static const struct {
		enum kpool_preset preset;
		unsigned int workers, core, max, queue;
		enum kpool_reject reject;
	} shapes[] = {
		{ KPOOL_PRESET_FIXED, 3, 3, 3, 4096, KPOOL_REJECT_ABORT },
		{ KPOOL_PRESET_FIXED, 0, 1, 1, 4096, KPOOL_REJECT_ABORT },
		{ KPOOL_PRESET_CACHED, 3, 0, 3, 0, KPOOL_REJECT_ABORT },
		{ KPOOL_PRESET_CACHED, 0, 0, 256, 0, KPOOL_REJECT_ABORT },
		{ KPOOL_PRESET_SINGLE, 3, 1, 1, 4096, KPOOL_REJECT_ABORT },
		{ KPOOL_PRESET_LATENCY_FIRST, 3, 3, 12, 0, KPOOL_REJECT_ABORT },
		{ KPOOL_PRESET_THROUGHPUT_FIRST, 3, 3, 3, 65536, KPOOL_REJECT_BLOCK },
		{ KPOOL_PRESET_SERVER, 3, 3, 256, 4096, KPOOL_REJECT_ABORT },
	};

	use_one_cpu();
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		struct kpool_config config = sized(7, 9, 11);

		config.reject = KPOOL_REJECT_DISCARD;
		ASSERT_EQ(0, kpool_preset(&config, shapes[i].preset, shapes[i].workers));
		config = config_of(create(&config));
		EXPECT_EQ(shapes[i].core, config.core_size);
		EXPECT_EQ(shapes[i].max, config.max_size);
		EXPECT_EQ(shapes[i].queue, config.queue_capacity);
		EXPECT_EQ(shapes[i].reject, config.reject);
		EXPECT_EQ(HOUR, config.keep_alive_ns);
	}
}

TEST_F(config, a_bad_preset_changes_nothing)
{
	struct kpool_config config = sized(7, 9, 11);

	EXPECT_EQ(-EINVAL, kpool_preset(&config, KPOOL_PRESET_SERVER + 1, 1));
	EXPECT_EQ(-EINVAL, kpool_preset(&config, KPOOL_PRESET_LATENCY_FIRST, 1U << 30));
	EXPECT_EQ(7, config.core_size);
	EXPECT_EQ(9, config.max_size);
	EXPECT_EQ(11, config.queue_capacity);
}

TEST_HARNESS_MAIN
