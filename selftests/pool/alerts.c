// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Incidents: raised at the moment, once, and closed once. */
#include "observed.h"
#include "suite.h"

#define FLOODERS 16
#define FLOOD (scaled(100000) / FLOODERS * FLOODERS)

POOL_FIXTURE(alerts);

static struct kpool *alerting(unsigned int workers, unsigned int queue, const char *key,
			      const char *threshold)
{
	struct kpool_config config = named(workers, workers, queue);

	if (kpool_config_parse(&config, key, threshold, NULL) < 0)
		die("%s=%s is no setting", key, threshold);
	return create(&config);
}

/* Ends the load, and insists on exactly one recovery. */
static struct kpool_event recover(struct kpool *pool, enum kpool_event_kind kind)
{
	struct kpool_event event;

	drain(pool);
	if (count_events(pool, kind) != 1 || stats(pool).alerts != 1U << kind)
		die("not one open incident: %d events", count_events(pool, kind));
	set_text(pool, "alert_calm_ms", "20");
	event = await_event(pool, kind, true);
	linger();
	if (count_events(pool, kind) != 2 || stats(pool).alerts)
		die("not one recovery: %d events", count_events(pool, kind));
	return event;
}

TEST_F(alerts, load_is_raised_by_the_task_that_reaches_it)
{
	struct kpool *pool = alerting(4, 8, "alert_load", "75");
	struct kpool_event event;

	occupy(pool, 2);
	EXPECT_EQ(0, stats(pool).events);
	occupy(pool, 1);
	ASSERT_EQ(0, kpool_get_event(pool, 0, &event));
	EXPECT_STREQ("load is 75% (threshold 75%); 3 of 4 workers active, 0 of 8 queued",
		     in_words(&event));
	occupy(pool, 1);
	EXPECT_EQ(0, recover(pool, KPOOL_EVENT_LOAD).value);
}

TEST_F(alerts, load_is_raised_on_workers_that_were_idle)
{
	struct kpool *pool = alerting(2, 8, "alert_load", "100");

	ASSERT_EQ(2, kpool_prestart(pool));
	AWAIT_STAT(pool, active, 0);
	EXPECT_EQ(0, stats(pool).events);
	occupy(pool, 2);
	EXPECT_EQ(1, count_events(pool, KPOOL_EVENT_LOAD));
}

TEST_F(alerts, fill_is_raised_by_the_task_that_reaches_it)
{
	struct kpool *pool = alerting(1, 10, "alert_fill", "75");
	struct kpool_event event;
	int64_t before;

	occupy(pool, 1);
	for (int i = 0; i < 7; i++)
		give(pool, probe());
	before = now();
	give(pool, probe());
	ASSERT_EQ(0, kpool_get_event(pool, 0, &event));
	EXPECT_GE(event.time_ns, before);
	EXPECT_STREQ("queue fill is 80% (threshold 75%); 1 of 1 workers active, 8 of 10 queued",
		     in_words(&event));
	give(pool, probe());
	EXPECT_EQ(0, recover(pool, KPOOL_EVENT_FILL).value);
}

TEST_F(alerts, a_gauge_that_flaps_is_one_incident)
{
	struct kpool *pool = alerting(1, 2, "alert_fill", "50");

	occupy(pool, 1);
	for (int i = 0; i < 5; i++)
		ASSERT_EQ(0, kpool_remove(pool, &give(pool, probe())->task));
	EXPECT_EQ(4, recover(pool, KPOOL_EVENT_FILL).suppressed);
}

/* Waits on a descriptor, so that no call into the pool can be what raises it. */
TEST_F(alerts, age_is_raised_though_nothing_else_happens)
{
	struct kpool *pool = alerting(1, 8, "alert_age_ms", "20");
	int fd = kpool_watch(kpool_name(pool));
	struct kpool_event event;

	ASSERT_GE(fd, 0);
	occupy(pool, 1);
	give(pool, probe());
	ASSERT_TRUE(read_watched(fd, &event));
	EXPECT_EQ(KPOOL_EVENT_AGE, event.kind);
	EXPECT_EQ(20 * MS, event.threshold);
	EXPECT_GE(event.value, 20 * MS);
	EXPECT_EQ(1, event.queued);
	EXPECT_EQ(0, recover(pool, KPOOL_EVENT_AGE).value);
	close(fd);
}

TEST_F(alerts, rejections_are_raised_at_their_count_and_again_after_recovery)
{
	struct kpool *pool = alerting(1, 1, "alert_rejections", "3");
	struct kpool_event event;

	occupy(pool, 1);
	give(pool, probe());
	for (int i = 1; i <= 5; i++) {
		ASSERT_EQ(-EBUSY, offer(pool, probe()));
		EXPECT_EQ(i >= 3, stats(pool).events);
	}
	EXPECT_EQ(3, await_event(pool, KPOOL_EVENT_REJECTIONS, false).value);
	event = recover(pool, KPOOL_EVENT_REJECTIONS);
	EXPECT_STREQ("recovered after 5 rejections", in_words(&event));

	ASSERT_EQ(0, set_text(pool, "alert_calm_ms", "1h"));
	occupy(pool, 1);
	give(pool, probe());
	for (int i = 1; i <= 3; i++) {
		ASSERT_EQ(-EBUSY, offer(pool, probe()));
		EXPECT_EQ(2 + (i == 3), count_events(pool, KPOOL_EVENT_REJECTIONS));
	}
}

TEST_F(alerts, a_refusal_after_shutdown_is_no_overload)
{
	struct kpool *pool = alerting(1, 1, "alert_rejections", "1");

	occupy(pool, 1);
	ASSERT_EQ(0, kpool_shutdown(pool));
	ASSERT_EQ(-ESHUTDOWN, offer(pool, probe()));
	EXPECT_EQ(0, stats(pool).events);
}

TEST_F(alerts, both_kinds_of_timeout_count)
{
	struct kpool *pool = alerting(1, 8, "alert_timeouts", "2");
	struct probe *overruns = sleeper(), *expires = probe();

	kpool_task_set_timeouts(&overruns->task, 0, BRIEF);
	finish(give(pool, overruns));
	EXPECT_EQ(1, stats(pool).overran);
	EXPECT_EQ(0, stats(pool).events);

	occupy(pool, 1);
	kpool_task_set_timeouts(&expires->task, BRIEF, 0);
	ASSERT_EQ(-ETIMEDOUT, finish(give(pool, expires)));
	EXPECT_EQ(2, await_event(pool, KPOOL_EVENT_TIMEOUTS, false).value);
	EXPECT_EQ(0, recover(pool, KPOOL_EVENT_TIMEOUTS).suppressed);
}

TEST_F(alerts, thresholds_are_live)
{
	struct kpool *pool = alerting(1, 4, "alert_age_ms", "1h");

	occupy(pool, 1);
	give(pool, probe());
	ASSERT_EQ(0, set_text(pool, "alert_fill", "26"));
	EXPECT_EQ(0, stats(pool).alerts);
	ASSERT_EQ(0, set_text(pool, "alert_fill", "25"));
	EXPECT_EQ(1U << KPOOL_EVENT_FILL, stats(pool).alerts);
	ASSERT_EQ(0, set_text(pool, "alert_age_ms", "50"));
	EXPECT_GE(await_event(pool, KPOOL_EVENT_AGE, false).value, 50 * MS);

	ASSERT_EQ(0, set_text(pool, "alert_calm_ms", "1"));
	ASSERT_EQ(0, set_text(pool, "alert_fill", "0"));
	EXPECT_EQ(25, await_event(pool, KPOOL_EVENT_FILL, true).value);
	EXPECT_EQ(1U << KPOOL_EVENT_AGE, stats(pool).alerts);
}

static struct kpool_event heard[8];
static atomic_int nr_heard, reader_may_go;

static void stall(struct kpool *pool, const struct kpool_event *event, void *data)
{
	if (nr_heard < ARRAY_SIZE(heard))
		heard[nr_heard] = *event;
	bump(&nr_heard);
	count_reaches(&reader_may_go, 1, HOUR);
}

static int flood(void *pool)
{
	struct probe *refused = probe();

	for (int i = 0; i < FLOOD / FLOODERS; i++)
		if (offer(pool, refused) != -EBUSY)
			return -1;
	return 0;
}

TEST_F(alerts, a_flood_is_one_alert_and_waits_for_no_reader)
{
	static const struct kpool_hooks hooks = { .alert = stall };
	struct kpool_config config = named(1, 1, 1);
	struct actor *flooders[FLOODERS];
	struct kpool *pool;

	config.alert_rejections = 1;
	config.hooks = &hooks;
	pool = create(&config);
	occupy(pool, 1);
	give(pool, probe());
	for (int i = 0; i < FLOODERS; i++)
		flooders[i] = actor_start(flood, pool);
	for (int i = 0; i < FLOODERS; i++)
		EXPECT_EQ(0, actor_join(flooders[i]));

	AWAIT_COUNT(&nr_heard, 1);
	EXPECT_EQ(1, stats(pool).events);
	bump(&reader_may_go);
	recover(pool, KPOOL_EVENT_REJECTIONS);
	AWAIT_COUNT(&nr_heard, 3);
	EXPECT_STREQ(
		"rejections: 1 in this burst (threshold 1); 1 of 1 workers active, 1 of 1 queued",
		in_words(&heard[0]));
	EXPECT_EQ(KPOOL_EVENT_SETTING, heard[1].kind);
	EXPECT_TRUE(heard[2].recovered);
	EXPECT_EQ(FLOOD, heard[2].value);
	EXPECT_EQ(FLOOD - 1, heard[2].suppressed);
}

TEST_HARNESS_MAIN
