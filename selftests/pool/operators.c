// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What others may do to a pool, and the events that tell of it. */
#include <sys/prctl.h>

#include "observed.h"
#include "suite.h"

POOL_FIXTURE(operators);

TEST_F(operators, a_changed_setting_tells_old_new_and_by_whom)
{
	struct kpool *pool, *outside;
	struct kpool_event event;
	char expected[128];

	ASSERT_EQ(0, prctl(PR_SET_NAME, "tuner\e"));
	pool = make_named(1, 2, 8);
	outside = open_from_outside(pool);
	ASSERT_EQ(0, kpool_resize(pool, 1, 3));
	ASSERT_EQ(0, set_text(outside, "queue_capacity", "unbounded"));
	/* Neither of these changes anything. */
	ASSERT_EQ(0, kpool_resize(outside, 1, 3));
	ASSERT_EQ(-EINVAL, kpool_resize(outside, 9, 4));
	EXPECT_EQ(2, stats(pool).events);

	ASSERT_EQ(0, kpool_get_event(outside, 0, &event));
	EXPECT_STREQ("max_size changed from 2 to 3 by the pool's creator", in_words(&event));
	ASSERT_EQ(0, kpool_get_event(outside, 1, &event));
	snprintf(expected, sizeof(expected),
		 "queue_capacity changed from 8 to unbounded by tuner? (pid %d, uid %u)", getpid(),
		 geteuid());
	EXPECT_STREQ(expected, in_words(&event));
	EXPECT_EQ(-ENOENT, kpool_get_event(outside, 2, &event));
	kpool_destroy(outside);
}

TEST_F(operators, each_stop_from_outside_is_an_event)
{
	struct kpool *pool = make_named(1, 1, 8), *outside = open_from_outside(pool);
	struct kpool_event event;
	struct probe *queued;

	occupy(pool, 1);
	queued = give(pool, probe());
	ASSERT_EQ(0, kpool_shutdown(outside));
	ASSERT_EQ(0, kpool_shutdown(outside));
	ASSERT_GE(kpool_shutdown_now(outside, NULL), 0);
	EXPECT_EQ(-ECANCELED, finish(queued));

	EXPECT_EQ(2, count_events(pool, KPOOL_EVENT_STOP));
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(0, kpool_get_event(pool, i, &event));
		EXPECT_EQ(i ? KPOOL_STOP : KPOOL_SHUTDOWN, event.value);
		EXPECT_EQ(getpid(), event.actor.pid);
	}
	kpool_destroy(outside);
}

TEST_F(operators, a_watcher_gets_past_and_new_events_and_then_the_end)
{
	struct kpool *pool = make_named(1, 1, 8);
	struct kpool_event event;
	int fd;

	ASSERT_EQ(0, kpool_resize(pool, 1, 2));
	fd = kpool_watch(kpool_name(pool));
	ASSERT_GE(fd, 0);
	ASSERT_TRUE(read_watched(fd, &event));
	EXPECT_EQ(2, event.value);
	EXPECT_EQ(-EAGAIN, read(fd, &event, sizeof(event)) < 0 ? -errno : 0);

	ASSERT_EQ(0, kpool_resize(pool, 1, 3));
	kpool_destroy(disown(pool));
	ASSERT_TRUE(read_watched(fd, &event));
	EXPECT_EQ(3, event.value);
	EXPECT_FALSE(read_watched(fd, &event));
	close(fd);
}

TEST_F(operators, a_reader_that_falls_behind_misses_the_oldest)
{
	struct kpool *pool = make_named(1, 1, 0);
	struct kpool_event event;
	int fd;

	for (int i = 1; i <= 100; i++)
		ASSERT_EQ(0, kpool_set_queue_capacity(pool, i));
	fd = kpool_watch(kpool_name(pool));
	ASSERT_GE(fd, 0);
	for (int i = 101 - KPOOL_EVENTS_KEPT; i <= 100; i++) {
		ASSERT_TRUE(read_watched(fd, &event));
		ASSERT_EQ(i, event.number);
		ASSERT_EQ(i, event.value);
	}
	close(fd);
}

static atomic_int calls;

static void cure(struct kpool *pool, const struct kpool_event *event, void *data)
{
	if (event->kind == KPOOL_EVENT_FILL && !event->recovered)
		kpool_resize(pool, 2, 2);
	bump(data);
}

TEST_F(operators, the_hook_needs_no_name_and_may_call_its_pool)
{
	static const struct kpool_hooks hooks = { .alert = cure };
	struct kpool_config config = named(1, 1, 1);
	struct kpool *pool;

	config.name = NULL;
	config.alert_fill = 100;
	config.hooks = &hooks;
	config.hook_data = &calls;
	pool = create(&config);
	occupy(pool, 1);
	EXPECT_EQ(0, finish(give(pool, probe())));
	/* The alert, and the two sizes. */
	AWAIT_COUNT(&calls, 3);
}

TEST_F(operators, a_lock_binds_others_and_refuses_the_whole_step)
{
	struct kpool_config config = named(1, 2, 8);
	struct kpool *pool, *outside;

	config.locked = KPOOL_FIELD(MAX_SIZE);
	pool = create(&config);
	outside = open_from_outside(pool);
	EXPECT_EQ(-EPERM, set_text(outside, "max_size", "4"));
	EXPECT_STREQ("the pool's creator has locked max_size", last_refusal.text);
	EXPECT_EQ(-EPERM, kpool_resize(outside, 2, 4));
	EXPECT_EQ(1, stats(pool).core_size);

	EXPECT_EQ(0, kpool_resize(outside, 2, 2));
	EXPECT_EQ(0, kpool_set_reject(outside, KPOOL_REJECT_DISCARD));
	EXPECT_EQ(0, kpool_resize(pool, 2, 4));
	kpool_destroy(outside);
}

TEST_F(operators, bounds_include_their_ends_and_the_creators_own_value)
{
	static const struct kpool_bound bound = { KPOOL_KEY_QUEUE_CAPACITY, 16, 64 };
	struct kpool_config config = named(1, 1, 8);
	struct kpool *pool, *outside;
	struct kpool_info info;

	config.bounds = &bound;
	config.nr_bounds = 1;
	pool = create(&config);
	outside = open_from_outside(pool);
	EXPECT_EQ(-EPERM, set_text(outside, "queue_capacity", "15"));
	EXPECT_STREQ("queue_capacity 15 is below the 16 that the pool's creator allows",
		     last_refusal.text);
	EXPECT_EQ(-EPERM, kpool_set_queue_capacity(outside, 65));
	EXPECT_EQ(-EPERM, kpool_set_queue_capacity(outside, KPOOL_UNBOUNDED));
	EXPECT_EQ(0, kpool_set_queue_capacity(outside, 16));
	EXPECT_EQ(0, kpool_set_queue_capacity(outside, 64));

	ASSERT_EQ(0, kpool_get_info(outside, &info));
	EXPECT_EQ(getpid(), info.pid);
	EXPECT_EQ(64, info.rules.most[bound.key]);
	EXPECT_EQ(8, info.intended.value[bound.key]);
	EXPECT_EQ(0, kpool_set_queue_capacity(outside, 8));
	kpool_destroy(outside);
}

TEST_F(operators, a_bound_that_allows_nothing_is_refused)
{
	static const struct kpool_bound bound = { KPOOL_KEY_MAX_SIZE, 4, 3 };
	struct kpool_config config = named(1, 1, 8);
	struct kpool_error why;
	struct kpool *pool;

	config.bounds = &bound;
	config.nr_bounds = 1;
	ASSERT_EQ(-EINVAL, kpool_create_explained(&config, &pool, &why));
	EXPECT_STREQ("the bound on max_size allows no value", why.text);
}

TEST_F(operators, a_stop_can_be_forbidden)
{
	struct kpool_config config = named(1, 1, 8);
	struct kpool *pool, *outside;

	config.no_outside_stop = true;
	pool = create(&config);
	outside = open_from_outside(pool);
	EXPECT_EQ(-EPERM, kpool_shutdown(outside));
	EXPECT_EQ(-EPERM, kpool_shutdown_now(outside, NULL));
	kpool_destroy(outside);
	EXPECT_EQ(KPOOL_RUNNING, stats(pool).state);

	terminate(pool);
	EXPECT_EQ(0, stats(pool).events);
}

TEST_F(operators, the_policy_is_locked_by_default_and_the_single_presets_size_too)
{
	struct kpool *outside = open_from_outside(make_named(1, 1, 8));
	struct kpool_config config = named(4, 4, 8);

	EXPECT_EQ(-EPERM, set_text(outside, "reject", "discard"));
	EXPECT_STREQ("the pool's creator has locked reject", last_refusal.text);
	EXPECT_EQ(0, kpool_resize(outside, 2, 2));
	kpool_destroy(outside);

	ASSERT_EQ(0, kpool_preset(&config, KPOOL_PRESET_SINGLE, 0));
	outside = open_from_outside(create(&config));
	EXPECT_EQ(-EPERM, kpool_resize(outside, 1, 2));
	EXPECT_EQ(-EPERM, kpool_resize(outside, 0, 1));
	EXPECT_EQ(-EPERM, kpool_set_reject(outside, KPOOL_REJECT_DISCARD));
	EXPECT_EQ(0, kpool_set_queue_capacity(outside, 99));
	kpool_destroy(outside);
}

TEST_HARNESS_MAIN
