// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Settings and states as people type and read them. */
#include "suite.h"

static struct kpool_config config = KPOOL_CONFIG_INIT;
static struct kpool_error why;

static int parse(const char *name, const char *text)
{
	why.text[0] = '\0';
	return kpool_config_parse(&config, name, text, &why);
}

static const char *format(enum kpool_key key)
{
	static char text[32];
	int length = kpool_config_format(&config, key, text, sizeof(text));

	if (length <= 0 || length != strlen(text))
		die("formatting key %d gave %d", key, length);
	return text;
}

TEST(each_name_sets_its_own_member)
{
	EXPECT_EQ(KPOOL_KEY_CORE_SIZE, parse("core_size", "3"));
	EXPECT_EQ(KPOOL_KEY_MAX_SIZE, parse("max_size", "4"));
	EXPECT_EQ(KPOOL_KEY_QUEUE_CAPACITY, parse("queue_capacity", "unbounded"));
	EXPECT_EQ(KPOOL_KEY_MAX_DELAYED, parse("max_delayed", "5"));
	EXPECT_EQ(KPOOL_KEY_KEEP_ALIVE, parse("keep_alive_ms", "6"));
	EXPECT_EQ(KPOOL_KEY_BLOCK_TIMEOUT, parse("block_timeout_ms", "7"));
	EXPECT_EQ(KPOOL_KEY_QUEUE_TIMEOUT, parse("queue_timeout_ms", "8"));
	EXPECT_EQ(KPOOL_KEY_RUN_TIMEOUT, parse("run_timeout_ms", "9"));
	EXPECT_EQ(KPOOL_KEY_REJECT, parse("reject", "discard_oldest"));
	EXPECT_EQ(KPOOL_KEY_GROWTH, parse("growth", "on_block"));
	EXPECT_EQ(KPOOL_KEY_CORE_TIMEOUT, parse("core_timeout", "yes"));
	EXPECT_EQ(KPOOL_KEY_DELAYED_AFTER_SHUTDOWN, parse("delayed_after_shutdown", "off"));
	EXPECT_EQ(KPOOL_KEY_PERIODIC_AFTER_SHUTDOWN, parse("periodic_after_shutdown", "1"));

	EXPECT_TRUE(config.core_size == 3 && config.max_size == 4 && config.max_delayed == 5);
	EXPECT_EQ(KPOOL_UNBOUNDED, config.queue_capacity);
	EXPECT_TRUE(config.keep_alive_ns == 6 * MS && config.block_timeout_ns == 7 * MS);
	EXPECT_TRUE(config.queue_timeout_ns == 8 * MS && config.run_timeout_ns == 9 * MS);
	EXPECT_EQ(KPOOL_REJECT_DISCARD_OLDEST, config.reject);
	EXPECT_EQ(KPOOL_GROW_ON_BLOCK, config.growth);
	EXPECT_TRUE(config.core_timeout && config.periodic_after_shutdown);
	EXPECT_FALSE(config.delayed_after_shutdown);
}

TEST(case_and_surrounding_space_are_ignored)
{
	EXPECT_EQ(KPOOL_KEY_REJECT, parse("Reject", " \tCALLER_RUNS\n"));
	EXPECT_EQ(KPOOL_REJECT_CALLER_RUNS, config.reject);
}

TEST(a_time_takes_a_unit_and_saturates)
{
	static const struct {
		const char *text;
		int64_t ns;
	} times[] = {
		{ "0", 0 },
		{ "250", 250 * MS },
		{ "7ns", 7 },
		{ "7us", 7000 },
		{ "7 MS", 7 * MS },
		{ "1.5s", 1500 * MS },
		{ "2min", 120 * SECOND },
		{ "2h", 2 * HOUR },
		{ "forever", KPOOL_FOREVER },
		{ "9999999999h", KPOOL_FOREVER },
		{ "99999999999999999999999", KPOOL_FOREVER },
	};

	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		EXPECT_EQ(KPOOL_KEY_KEEP_ALIVE, parse("keep_alive_ms", times[i].text));
		EXPECT_EQ(times[i].ns, config.keep_alive_ns);
	}
}

TEST(counts_percentages_and_off_read_as_people_write_them)
{
	static const struct {
		const char *name, *text;
		int64_t value;
	} cases[] = {
		{ "queue_capacity", "100k", 100000 },
		{ "queue_capacity", "1.5 K", 1500 },
		{ "queue_capacity", "2147M", 2147000000 },
		{ "queue_capacity", "inf", KPOOL_UNBOUNDED },
		{ "max_size", "536M", 536000000 },
		{ "alert_rejections", "1G", 1000000000 },
		{ "alert_fill", "90%", 90 },
		{ "alert_load", "75 %", 75 },
	};
	static const char *const switches[] = {
		"queue_timeout_ms", "run_timeout_ms", "spin_ms",
		"alert_load",	    "alert_fill",     "alert_age_ms",
		"alert_rejections", "alert_timeouts", "alert_stuck_ms",
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_EQ(cases[i].value,
			  kpool_config_get(&config, parse(cases[i].name, cases[i].text)));
	for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
		EXPECT_LT(0, kpool_config_get(&config, parse(switches[i], "1")));
		EXPECT_EQ(0, kpool_config_get(&config, parse(switches[i], "Off\r\n")));
	}
}

TEST(bad_text_is_explained_and_changes_nothing)
{
	static const struct {
		const char *name, *text;
		int err;
	} cases[] = {
		{ "core_size", "", -EBADMSG },
		{ "core_size", "-1", -EBADMSG },
		{ "core_size", "1 2", -EBADMSG },
		{ "core_size", "4kb", -EBADMSG },
		{ "core_size", "2.5", -EBADMSG },
		{ "core_size", "50%", -EBADMSG },
		{ "core_size", "off", -EBADMSG },
		{ "queue_capacity", "off", -EBADMSG },
		{ "queue_capacity", "1.0001k", -EBADMSG },
		{ "queue_capacity", "3G", -ERANGE },
		{ "alert_fill", "0.8", -EBADMSG },
		{ "alert_fill", "101%", -ERANGE },
		{ "keep_alive_ms", "off", -EBADMSG },
		{ "keep_alive_ms", "5m", -EBADMSG },
		{ "block_timeout_ms", "off", -EBADMSG },
		{ "core_size", "unbounded", -EBADMSG },
		{ "core_size", "536870912", -ERANGE },
		{ "max_size", "4294967297", -ERANGE },
		{ "max_size", "18446744073709551617", -ERANGE },
		{ "queue_capacity", "2147483648", -ERANGE },
		{ "keep_alive_ms", "-5", -EBADMSG },
		{ "keep_alive_ms", "5 days", -EBADMSG },
		{ "keep_alive_ms", "s", -EBADMSG },
		{ "reject", "discard_", -EBADMSG },
		{ "growth", "\033[2J", -EBADMSG },
		{ "core_timeout", "2", -EBADMSG },
	};
	char before[sizeof(config)];

	memcpy(before, &config, sizeof(config));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(cases[i].err, parse(cases[i].name, cases[i].text));
		EXPECT_NE(NULL, strstr(why.text, cases[i].name));
		EXPECT_EQ(NULL, strchr(why.text, '\033'));
		EXPECT_EQ(0, memcmp(before, (char *)&config, sizeof(config)));
	}
}

TEST(an_unknown_name_or_key_is_refused)
{
	char text[32];

	EXPECT_EQ(-ENOENT, parse("core", "1"));
	EXPECT_STRNE("", why.text);
	EXPECT_EQ(-ENOENT, kpool_config_parse(&config, "", "1", NULL));
	EXPECT_EQ(-ENOENT, kpool_config_format(&config, KPOOL_NR_KEYS, text, sizeof(text)));
	EXPECT_NULL(kpool_key_name(KPOOL_NR_KEYS));
	EXPECT_NULL(kpool_key_name(-1));
}

TEST(every_setting_reads_back_as_it_was_written)
{
	config = sized(1, 2, KPOOL_UNBOUNDED);
	for (int key = 0; key < KPOOL_NR_KEYS; key++) {
		char before[sizeof(config)];

		memcpy(before, &config, sizeof(config));
		EXPECT_EQ(key, parse(kpool_key_name(key), format(key)));
		EXPECT_EQ(0, memcmp(before, (char *)&config, sizeof(config)));
	}
}

TEST(a_time_reads_back_to_the_nanosecond)
{
	static const int64_t times[] = { 1, 999999, MS + 10, HOUR, KPOOL_FOREVER - 1 };

	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		const char *text;

		config.run_timeout_ns = times[i];
		text = format(KPOOL_KEY_RUN_TIMEOUT);
		config.run_timeout_ns = 0;
		EXPECT_EQ(KPOOL_KEY_RUN_TIMEOUT, parse("run_timeout_ms", text));
		EXPECT_EQ(times[i], config.run_timeout_ns);
	}
}

TEST(a_short_buffer_gets_what_fits)
{
	char text[3];

	EXPECT_EQ(4, kpool_config_format(&config, KPOOL_KEY_QUEUE_CAPACITY, text, sizeof(text)));
	EXPECT_STREQ("40", text);
}

TEST(states_have_the_names_of_sysfs)
{
	EXPECT_STREQ("RUNNING", kpool_state_name(KPOOL_RUNNING));
	EXPECT_STREQ("SHUTDOWN", kpool_state_name(KPOOL_SHUTDOWN));
	EXPECT_STREQ("STOP", kpool_state_name(KPOOL_STOP));
	EXPECT_STREQ("TIDYING", kpool_state_name(KPOOL_TIDYING));
	EXPECT_STREQ("TERMINATED", kpool_state_name(KPOOL_TERMINATED));
	EXPECT_NULL(kpool_state_name(KPOOL_TERMINATED + 1));
}

TEST_HARNESS_MAIN
