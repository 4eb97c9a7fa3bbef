// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Live changes: all of a set, or none. */
#include "suite.h"

#define SIZES (KPOOL_FIELD(CORE_SIZE) | KPOOL_FIELD(MAX_SIZE))

POOL_FIXTURE(reconfigure);

/* One bit for each setting in which the two differ. */
static uint64_t differences(struct kpool_config a, struct kpool_config b)
{
	uint64_t fields = 0;

	for (int key = 0; key < KPOOL_NR_KEYS; key++) {
		char one[32], other[32];

		kpool_config_format(&a, key, one, sizeof(one));
		kpool_config_format(&b, key, other, sizeof(other));
		if (strcmp(one, other) != 0)
			fields |= 1ULL << key;
	}
	return fields;
}

static struct kpool_config all_different(void)
{
	struct kpool_config config = sized(3, 5, 9);

	config.max_delayed = 11;
	config.keep_alive_ns = HOUR + 1;
	config.block_timeout_ns = HOUR + 2;
	config.queue_timeout_ns = HOUR + 3;
	config.run_timeout_ns = HOUR + 4;
	config.reject = KPOOL_REJECT_BLOCK;
	config.growth = KPOOL_GROW_EAGER;
	config.core_timeout = true;
	config.delayed_after_shutdown = false;
	config.periodic_after_shutdown = true;
	config.alert_load = 12;
	config.alert_fill = 13;
	config.alert_rejections = 14;
	config.alert_timeouts = 15;
	config.alert_age_ns = HOUR + 5;
	config.alert_calm_ns = HOUR + 6;
	config.spin_ns = 16;
	config.alert_stuck_ns = HOUR + 7;
	config.shed = true;
	config.fair = true;
	return config;
}

TEST_F(reconfigure, a_pool_starts_with_every_setting_that_it_was_given)
{
	struct kpool_config config = all_different();

	EXPECT_EQ(0, differences(config, config_of(create(&config))));
}

TEST_F(reconfigure, only_the_named_fields_change)
{
	struct kpool *pool = make_pool(2, 4, 8);
	struct kpool_config config = all_different();

	for (int key = 0; key < KPOOL_NR_KEYS; key++) {
		struct kpool_config before = config_of(pool);

		ASSERT_EQ(0, kpool_reconfigure(pool, &config, 1ULL << key, NULL));
		EXPECT_EQ(1ULL << key, differences(before, config_of(pool)));
	}
	EXPECT_EQ(0, differences(config, config_of(pool)));
}

TEST_F(reconfigure, fields_that_are_not_named_are_not_checked)
{
	struct kpool *pool = make_pool(2, 4, 8);
	struct kpool_config config = sized(9, 0, 5);

	config.keep_alive_ns = -1;
	EXPECT_EQ(0, kpool_reconfigure(pool, &config, 0, NULL));
	EXPECT_EQ(0, kpool_reconfigure(pool, &config, KPOOL_FIELD(QUEUE_CAPACITY), NULL));
	EXPECT_EQ(5, stats(pool).queue_capacity);
}

TEST_F(reconfigure, sizes_move_past_each_other_in_one_step_or_not_at_all)
{
	struct kpool *pool = make_pool(2, 4, 8);
	struct kpool_config config = sized(9, 3, 99);
	struct kpool_error why = {};

	EXPECT_EQ(0, kpool_resize(pool, 8, 16));
	EXPECT_EQ(0, differences(sized(8, 16, 8), config_of(pool)));
	EXPECT_EQ(0, kpool_resize(pool, 1, 2));
	EXPECT_EQ(-EINVAL,
		  kpool_reconfigure(pool, &config, SIZES | KPOOL_FIELD(QUEUE_CAPACITY), &why));
	EXPECT_STREQ("core_size 9 is above max_size 3", why.text);
	EXPECT_EQ(0, differences(sized(1, 2, 8), config_of(pool)));
}

TEST_F(reconfigure, one_bad_field_stops_all_the_others)
{
	struct kpool *pool = make_pool(2, 4, 8);
	struct kpool_config config = all_different();

	config.run_timeout_ns = -1;
	EXPECT_EQ(-EINVAL, kpool_reconfigure(pool, &config, KPOOL_ALL_FIELDS, NULL));
	config = all_different();
	EXPECT_EQ(-EINVAL, kpool_reconfigure(pool, &config, KPOOL_ALL_FIELDS << 1 | 1, NULL));
	config.size = 0;
	EXPECT_EQ(-EMSGSIZE, kpool_reconfigure(pool, &config, KPOOL_ALL_FIELDS, NULL));
	EXPECT_EQ(0, differences(sized(2, 4, 8), config_of(pool)));
}

TEST_F(reconfigure, each_setter_refuses_a_bad_value)
{
	struct kpool *pool = make_pool(2, 4, 8);

	EXPECT_EQ(-EINVAL, kpool_resize(pool, 5, 4));
	EXPECT_EQ(-ERANGE, kpool_resize(pool, 0, 0));
	EXPECT_EQ(-ERANGE, kpool_resize(pool, 1, KPOOL_MAX_WORKERS + 1));
	EXPECT_EQ(-ERANGE, kpool_set_queue_capacity(pool, KPOOL_UNBOUNDED - 1));
	EXPECT_EQ(-EINVAL, kpool_set_keep_alive(pool, -1));
	EXPECT_EQ(-EINVAL, kpool_set_reject(pool, KPOOL_REJECT_BLOCK + 1));
	EXPECT_EQ(-EINVAL, kpool_set_growth(pool, -1));
	EXPECT_EQ(0, differences(sized(2, 4, 8), config_of(pool)));
}

TEST_F(reconfigure, a_new_value_is_checked_against_those_that_stay)
{
	struct kpool *pool = make_pool(2, 4, 8);
	struct kpool_config config = sized(1, 1, 8);

	EXPECT_EQ(-EINVAL, kpool_reconfigure(pool, &config, KPOOL_FIELD(MAX_SIZE), NULL));
	ASSERT_EQ(0, kpool_set_keep_alive(pool, 0));
	EXPECT_EQ(-EINVAL, kpool_set_core_timeout(pool, true));
	ASSERT_EQ(0, kpool_set_keep_alive(pool, HOUR));
	ASSERT_EQ(0, kpool_set_core_timeout(pool, true));
	EXPECT_EQ(-EINVAL, kpool_set_keep_alive(pool, 0));
}

static int flip_sizes(void *pool)
{
	int err = 0;

	for (int i = 0; i < 500 && !err; i++)
		err = i % 2 ? kpool_resize(pool, 1, 2) : kpool_resize(pool, 8, 16);
	return err;
}

TEST_F(reconfigure, nobody_sees_half_a_change)
{
	struct kpool *pool = make_pool(1, 2, 8);
	struct actor *writer = actor_start(flip_sizes, pool);

	do {
		struct kpool_config config = config_of(pool);
		struct kpool_stats seen = stats(pool);

		ASSERT_EQ(2 * config.core_size, config.max_size);
		ASSERT_EQ(2 * seen.core_size, seen.max_size);
	} while (!writer->returned);
	EXPECT_EQ(0, actor_join(writer));
}

TEST_F(reconfigure, raising_core_starts_workers_only_for_waiting_tasks)
{
	struct kpool *pool = make_pool(1, 1, 8);

	for (int i = 0; i < 4; i++)
		give(pool, gate());
	ASSERT_EQ(0, kpool_resize(pool, 2, 8));
	AWAIT_STAT(pool, running, 2);
	EXPECT_EQ(2, stats(pool).queued);
	ASSERT_EQ(0, kpool_resize(pool, 8, 8));
	AWAIT_STAT(pool, running, 4);
	linger();
	EXPECT_EQ(4, stats(pool).threads_started);
}

TEST_F(reconfigure, raising_max_alone_starts_none)
{
	struct kpool *pool = make_pool(1, 1, 2);

	occupy(pool, 1);
	give(pool, gate());
	give(pool, gate());
	ASSERT_EQ(0, kpool_resize(pool, 1, 8));
	linger();
	EXPECT_EQ(1, stats(pool).threads_started);
	occupy(pool, 1);
}

TEST_F(reconfigure, a_pool_that_is_draining_can_be_given_more_workers)
{
	struct kpool *pool = make_pool(1, 1, 8);
	struct probe *queued;

	occupy(pool, 1);
	queued = give(pool, probe());
	ASSERT_EQ(0, kpool_shutdown(pool));
	ASSERT_EQ(0, kpool_resize(pool, 2, 2));
	EXPECT_EQ(0, finish(queued));
}

TEST_F(reconfigure, settings_still_succeed_after_termination)
{
	struct kpool *pool = make_pool(1, 1, 8);

	terminate(pool);
	EXPECT_EQ(0, kpool_resize(pool, 2, 3));
	EXPECT_EQ(0, kpool_set_queue_capacity(pool, 0));
	EXPECT_EQ(0, kpool_set_keep_alive(pool, SECOND));
	EXPECT_EQ(0, kpool_set_core_timeout(pool, true));
	EXPECT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_BLOCK));
	EXPECT_EQ(0, kpool_set_growth(pool, KPOOL_GROW_EAGER));
	EXPECT_EQ(3, stats(pool).max_size);
	EXPECT_EQ(0, stats(pool).threads_started);
}

TEST_HARNESS_MAIN
