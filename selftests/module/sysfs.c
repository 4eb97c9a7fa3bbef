// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* /sys/class/kpool/NAME/, and the parameters that describe the pool "system". */
#include <poll.h>

#include "client.h"
#include "suite.h"

#define SHOWN(file) read_text(POOL_FILE(self->client.pool, file))
#define STORE(file, text) write_text(POOL_FILE(self->client.pool, file), text)

/* Two settings that were mixed up would show: no two neighbours get the same value. */
static const struct setting {
	const char *file, *initial, *changed;
	int64_t value;
} settings[KPOOL_NR_KEYS] = {
	[KPOOL_KEY_CORE_SIZE] = { "core_size", "1", "3", 3 },
	[KPOOL_KEY_MAX_SIZE] = { "max_size", "4", "5", 5 },
	[KPOOL_KEY_QUEUE_CAPACITY] = { "queue_capacity", "8", "unbounded", KPOOL_UNBOUNDED },
	[KPOOL_KEY_KEEP_ALIVE] = { "keep_alive_ms", "3600000", "forever", KPOOL_FOREVER },
	[KPOOL_KEY_CORE_TIMEOUT] = { "core_timeout", "0", "1", 1 },
	[KPOOL_KEY_REJECT] = { "reject", "abort", "block", KPOOL_REJECT_BLOCK },
	[KPOOL_KEY_BLOCK_TIMEOUT] = { "block_timeout_ms", "forever", "6", 6 * MS },
	[KPOOL_KEY_GROWTH] = { "growth", "queue_full", "on_block", KPOOL_GROW_ON_BLOCK },
	[KPOOL_KEY_QUEUE_TIMEOUT] = { "queue_timeout_ms", "0", "7", 7 * MS },
	[KPOOL_KEY_RUN_TIMEOUT] = { "run_timeout_ms", "0", "8.5", 17 * MS / 2 },
	[KPOOL_KEY_MAX_DELAYED] = { "max_delayed", "1048576", "9", 9 },
	[KPOOL_KEY_DELAYED_AFTER_SHUTDOWN] = { "delayed_after_shutdown", "1", "0", 0 },
	[KPOOL_KEY_PERIODIC_AFTER_SHUTDOWN] = { "periodic_after_shutdown", "0", "1", 1 },
	[KPOOL_KEY_ALERT_LOAD] = { "alert_load", "0", "10", 10 },
	[KPOOL_KEY_ALERT_FILL] = { "alert_fill", "80", "11", 11 },
	[KPOOL_KEY_ALERT_AGE] = { "alert_age_ms", "5000", "12", 12 * MS },
	[KPOOL_KEY_ALERT_REJECTIONS] = { "alert_rejections", "1", "13", 13 },
	[KPOOL_KEY_ALERT_TIMEOUTS] = { "alert_timeouts", "1", "14", 14 },
	[KPOOL_KEY_ALERT_CALM] = { "alert_calm_ms", "5000", "15", 15 * MS },
	[KPOOL_KEY_SPIN] = { "spin_ms", "0", "0.25", MS / 4 },
	[KPOOL_KEY_ALERT_STUCK] = { "alert_stuck_ms", "60000", "16", 16 * MS },
	[KPOOL_KEY_SHED] = { "shed", "0", "1", 1 },
	[KPOOL_KEY_FAIR] = { "fair", "0", "1", 1 },
};

FIXTURE(sysfs)
{
	struct client client; /* of pool(1, 4, 8), with no setting locked */
};

FIXTURE_SETUP(sysfs)
{
	struct kpool_ioc_bind arg = pool_of(1, 4, 8);
	struct kpool_rules rules = {};

	for (int key = 0; key < KPOOL_NR_KEYS; key++)
		rules.most[key] = KPOOL_FOREVER;
	arg.rules = ADDRESS(&rules);
	client_create(&self->client, NO_RING, arg);
}

FIXTURE_TEARDOWN(sysfs)
{
	client_close(&self->client);
}

static int64_t value_of(struct client *client, enum kpool_key key)
{
	struct kpool_ioc_query arg = { .size = sizeof(arg) };

	if (control(client, KPOOL_IOC_QUERY, &arg))
		die("cannot query %s", client->pool);
	return arg.settings.value[key];
}

TEST_F(sysfs, every_setting_reads_and_writes_its_own_value)
{
	for (int key = 0; key < KPOOL_NR_KEYS; key++) {
		const struct setting *setting = &settings[key];

		ASSERT_NE(NULL, setting->file);
		EXPECT_STREQ(setting->initial, SHOWN(setting->file));
		EXPECT_EQ(0, STORE(setting->file, setting->changed));
		EXPECT_STREQ(setting->changed, SHOWN(setting->file));
		EXPECT_EQ(setting->value, value_of(&self->client, key));
	}
	EXPECT_STREQ("3 5", SHOWN("sizes"));
}

TEST(nobody_outside_can_have_the_tasks_of_modules_dropped_or_interrupted)
{
	static const enum kpool_key locked[] = {
		KPOOL_KEY_REJECT,      KPOOL_KEY_QUEUE_TIMEOUT,
		KPOOL_KEY_RUN_TIMEOUT, KPOOL_KEY_DELAYED_AFTER_SHUTDOWN,
		KPOOL_KEY_SHED,	       KPOOL_KEY_FAIR,
	};
	struct kpool_config config = KPOOL_CONFIG_INIT;
	struct kpool *system;

	ASSERT_EQ(0, kpool_open("system", &system));
	for (size_t i = 0; i < ARRAY_SIZE(locked); i++) {
		kpool_config_set(&config, locked[i], settings[locked[i]].value);
		EXPECT_EQ(-EPERM, kpool_reconfigure(system, &config, 1ULL << locked[i], NULL));
	}
	EXPECT_EQ(-EPERM, kpool_interrupt_run(system, 1));
	EXPECT_EQ(0, kpool_set_keep_alive(system, HOUR));
	EXPECT_EQ(0, kpool_set_keep_alive(system, config.keep_alive_ns));
	kpool_destroy(system);
}

/* Leaves the pool at rest, with as many different counts as is cheap. */
static void make_history(struct client *client)
{
	struct kpool_ioc_submit overrunning = sleep_op(0, HOUR), expiring = nop_op(0);
	struct kpool_ioc_submit delayed = nop_op(1);

	overrunning.run_timeout_ns = 1;
	expiring.queue_timeout_ns = 1;
	delayed.schedule = KPOOL_AFTER_DELAY;
	delayed.delay_ns = HOUR;
	for (int i = 0; i < 2; i++)
		outcome(client, overrunning);
	for (int i = 0; i < 3; i++)
		outcome(client, expiring);
	for (int i = 0; i < 5; i++) {
		launch(client, delayed);
		cancel_tag(client, 1, 0);
		result_of(client, 1);
	}
	launch(client, delayed);
	retune(client, KPOOL_KEY_GROWTH, KPOOL_GROW_EAGER);
	AWAIT(!query(client).running);
	for (int i = 0; i < 4 + 8; i++)
		launch(client, sleep_op(0, HOUR));
	for (int i = 0; i < 7; i++) {
		retune(client, KPOOL_KEY_REJECT, i ? KPOOL_REJECT_DISCARD : KPOOL_REJECT_ABORT);
		outcome(client, nop_op(0));
	}
	AWAIT(query(client).running == 4);
}

#define EXPECT_FIGURE(name, value) EXPECT_EQ(value, pool_figure(self->client.pool, #name))

TEST_F(sysfs, every_figure_counts_what_it_names)
{
	ASSERT_EQ(0, STORE("alert_calm_ms", "1h"));
	ASSERT_EQ(0, STORE("alert_age_ms", "0"));
	EXPECT_STREQ("", SHOWN("alerts"));
	make_history(&self->client);

	EXPECT_STREQ("RUNNING", SHOWN("state"));
	EXPECT_FIGURE(pool_size, 4);
	EXPECT_FIGURE(largest_pool_size, 4);
	EXPECT_FIGURE(active, 4);
	EXPECT_FIGURE(delayed, 1);
	EXPECT_FIGURE(queued, 8);
	EXPECT_FIGURE(accepted, 29);
	EXPECT_FIGURE(completed, 2);
	EXPECT_FIGURE(caller_ran, 0);
	EXPECT_FIGURE(discarded, 6);
	EXPECT_FIGURE(cancelled, 5);
	EXPECT_FIGURE(expired, 3);
	EXPECT_FIGURE(removed, 0);
	EXPECT_FIGURE(rejected, 7);
	EXPECT_FIGURE(overran, 2);
	EXPECT_FIGURE(missed_ticks, 0);
	EXPECT_FIGURE(threads_started, 4);
	EXPECT_FIGURE(threads_failed, 0);
	EXPECT_LT(0, pool_figure(self->client.pool, "oldest_wait_ns"));
	AWAIT(!strcmp(SHOWN("alerts"), "fill rejections timeouts"));
	EXPECT_FIGURE(events, query(&self->client).events);
	EXPECT_EQ(-EACCES, STORE("completed", "0"));
	EXPECT_EQ(-EACCES, STORE("state", "STOP"));
}

TEST_F(sysfs, workers_follow_a_write)
{
	struct client *client = &self->client;

	for (int tag = 1; tag <= 4; tag++)
		launch(client, sleep_op(tag, HOUR));
	ASSERT_EQ(0, STORE("core_size", "3"));
	AWAIT(pool_figure(client->pool, "active") == 3);
	EXPECT_EQ(3, count_kthreads(client->pool, NULL));

	ASSERT_EQ(0, STORE("sizes", "1 2"));
	EXPECT_STREQ("3", SHOWN("active"));
	for (int tag = 4; tag >= 1; tag--)
		cancel_tag(client, tag, KPOOL_CANCEL_INTERRUPT);
	ASSERT_EQ(0, await_pool(client, KPOOL_WAIT_IDLE, LONG_WAIT));
	AWAIT(pool_figure(client->pool, "pool_size") == 2);
	ASSERT_EQ(0, STORE("keep_alive_ms", "1"));
	AWAIT(pool_figure(client->pool, "pool_size") == 1);
	ASSERT_EQ(0, STORE("core_timeout", "yes"));
	AWAIT(!count_kthreads(client->pool, NULL));
}

TEST_F(sysfs, sizes_changes_both_or_neither)
{
	EXPECT_EQ(-EINVAL, STORE("core_size", "8"));
	EXPECT_EQ(0, STORE("sizes", "8 16"));
	EXPECT_EQ(-EINVAL, STORE("max_size", "2"));
	EXPECT_EQ(0, STORE("sizes", "1 2"));
	EXPECT_EQ(-EINVAL, STORE("sizes", "9 3"));
	EXPECT_EQ(-ERANGE, STORE("sizes", "0 0"));
	EXPECT_EQ(-ERANGE, STORE("sizes", "2 4294967300"));
	EXPECT_STREQ("1 2", SHOWN("sizes"));
}

TEST_F(sysfs, space_and_letter_case_do_not_matter)
{
	EXPECT_EQ(0, STORE("sizes", " \t2 \t 6 \r\n"));
	EXPECT_STREQ("2 6", SHOWN("sizes"));
	EXPECT_EQ(0, STORE("core_size", "  003\r\n"));
	EXPECT_STREQ("3", SHOWN("core_size"));
	EXPECT_EQ(0, STORE("reject", "Discard-OLDEST\r\n"));
	EXPECT_STREQ("discard_oldest", SHOWN("reject"));
	EXPECT_EQ(0, STORE("keep_alive_ms", "1.5 S\n"));
	EXPECT_STREQ("1500", SHOWN("keep_alive_ms"));
}

TEST_F(sysfs, malformed_text_changes_nothing)
{
	static const char *const texts[] = { "\n", "-1", "2x", "0x2", "1 2 3", "2\n3", "%s" };
	char huge[4096] = {};
	int fd;

	memset(huge, '1', sizeof(huge) - 1);
	for (int key = 0; key <= KPOOL_NR_KEYS; key++) {
		const char *file = key < KPOOL_NR_KEYS ? settings[key].file : "sizes";

		for (int i = 0; i < ARRAY_SIZE(texts); i++)
			EXPECT_EQ(-EBADMSG, STORE(file, texts[i]));
		EXPECT_EQ(-EBADMSG, STORE(file, huge));
	}
	EXPECT_EQ(-EBADMSG, STORE("sizes", "2"));
	fd = open(POOL_FILE(self->client.pool, "core_size"), O_WRONLY);
	EXPECT_EQ(-1, write(fd, "2\0 3", 4));
	EXPECT_EQ(EBADMSG, errno);

	for (int key = 0; key < KPOOL_NR_KEYS; key++)
		EXPECT_STREQ(settings[key].initial, SHOWN(settings[key].file));
}

static bool changes_within(int fd, int64_t timeout_ns)
{
	struct pollfd source = { .fd = fd, .events = POLLPRI };

	return poll(&source, 1, timeout_ns / MS) == 1;
}

static int await_change(void *fd)
{
	return changes_within(*(int *)fd, LONG_WAIT);
}

static const char *reread(int fd)
{
	static char text[32];

	memset(text, 0, sizeof(text));
	MUST(pread(fd, text, sizeof(text) - 1, 0));
	return text;
}

TEST_F(sysfs, a_new_state_wakes_a_poller_and_nothing_else_does)
{
	int fd = open(POOL_FILE(self->client.pool, "state"), O_RDONLY);
	struct client *client = &self->client;
	struct actor *poller;

	EXPECT_STREQ("RUNNING\n", reread(fd));
	launch(client, sleep_op(1, HOUR));
	ASSERT_EQ(0, STORE("sizes", "2 2"));
	EXPECT_FALSE(changes_within(fd, BRIEF));

	poller = actor_block(await_change, &fd);
	ASSERT_EQ(0, shut_down(client, 0));
	EXPECT_TRUE(actor_join(poller));
	EXPECT_STREQ("SHUTDOWN\n", reread(fd));

	ASSERT_EQ(0, shut_down(client, KPOOL_SHUTDOWN_NOW));
	do {
		ASSERT_TRUE(changes_within(fd, LONG_WAIT));
	} while (strcmp(reread(fd), "TERMINATED\n") != 0);
}

TEST_F(sysfs, a_name_is_never_reused_and_an_open_file_holds_no_pool)
{
	int fd = open(POOL_FILE(self->client.pool, "core_size"), O_WRONLY);
	struct client old = self->client;

	client_close(&old);
	AWAIT(!pool_exists(old.pool));
	client_create(&self->client, NO_RING, pool_of(1, 4, 8));
	EXPECT_STRNE(old.pool, self->client.pool);
	EXPECT_EQ(-1, write(fd, "2", 1));
	EXPECT_EQ(ENODEV, errno);
	EXPECT_EQ(-EPERM, STORE("reject", "discard"));
}

FIXTURE(parameters)
{
	char nothing;
};

FIXTURE_SETUP(parameters)
{
}

FIXTURE_TEARDOWN_PARENT(parameters)
{
	reload_kpool("");
}

TEST_F(parameters, describe_the_pool_system)
{
	EXPECT_EQ(sysconf(_SC_NPROCESSORS_ONLN), pool_figure("system", "max_size"));
	reload_kpool(
		"core_size=2 max_size=8 queue_capacity=64 keep_alive_ms=2s growth=EAGER user_pools=7");
	EXPECT_STREQ("2 8", read_text(POOL_FILE("system", "sizes")));
	EXPECT_STREQ("64", read_text(POOL_FILE("system", "queue_capacity")));
	EXPECT_STREQ("2000", read_text(POOL_FILE("system", "keep_alive_ms")));
	EXPECT_STREQ("eager", read_text(POOL_FILE("system", "growth")));
	EXPECT_STREQ("7", read_text("/sys/module/kpool/parameters/user_pools"));
}

TEST_F(parameters, bad_ones_are_explained_and_leave_nothing_behind)
{
	int log = open_kernel_log();

	unload_kpool();
	EXPECT_EQ(-EINVAL, load_module("kmod/kpool.ko", "core_size=9 max_size=3"));
	EXPECT_NE(NULL, find_in_log(log, "kpool: core_size 9 is above max_size 3"));
	EXPECT_EQ(-ERANGE, load_module("kmod/kpool.ko", "max_size=0"));
	EXPECT_NE(NULL, find_in_log(log, "kpool: max_size is 0"));
	EXPECT_EQ(-EBADMSG, load_module("kmod/kpool.ko", "queue_capacity=lots"));
	EXPECT_NE(NULL, find_in_log(log, "kpool: queue_capacity takes a whole number"));
	EXPECT_NE(0, access("/sys/class/kpool", F_OK));
	EXPECT_NE(0, access("/dev/kpool", F_OK));
}

TEST_HARNESS_MAIN
