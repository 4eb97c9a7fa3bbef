// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Modules that use kpool come and go under load, and so does kpool itself.
 * $KPOOL_SEED, $KPOOL_STORM_TASKS and $KPOOL_CYCLES make other and longer runs.
 */
#include "client.h"
#include "suite.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 3600

/* @record is from find_in_log(). */
static long number_after(const char *record, const char *text)
{
	const char *found = record ? strstr(record, text) : NULL;

	if (!found)
		die("the kernel logged no '%s': %s", text, record ?: "nothing");
	return strtol(found + strlen(text), NULL, 10);
}

TEST(the_ticker_accounts_for_every_event_when_it_is_unloaded_under_load)
{
	int log = open_kernel_log();
	const char *record;
	long handled;

	ASSERT_EQ(0, load_module("kmod/examples/kpool_ticker.ko", "work_us=20000"));
	AWAIT(pool_figure("ticker", "completed") >= 3);
	EXPECT_EQ(-EWOULDBLOCK, unload_module("kpool"));
	ASSERT_EQ(0, unload_module("kpool_ticker"));
	EXPECT_FALSE(pool_exists("ticker"));
	EXPECT_EQ(0, count_kthreads("ticker", NULL));

	record = find_in_log(log, "kpool_ticker: raised");
	handled = number_after(record, "handled ");
	EXPECT_LT(0, handled);
	EXPECT_EQ(number_after(record, "raised "), handled);
}

TEST(a_modules_operation_exists_while_it_is_loaded_and_holds_it_while_it_runs)
{
	struct kpool_ioc_submit count = digest_op(1, memory_file("a\nb\n\n", 5), NULL);
	struct client client;
	uint64_t lines = 0;

	count.op.opcode = KPOOL_OP_FIRST_CUSTOM;
	count.op.arg = '\n';
	count.op.output = ADDRESS(&lines);
	client_create(&client, ring_if_any(), pool_of(1, 1, 8));
	EXPECT_EQ(-EBADRQC, outcome(&client, count));
	ASSERT_EQ(0, load_module("kmod/examples/kpool_count.ko", ""));
	EXPECT_EQ(0, outcome(&client, count));
	EXPECT_EQ(3, lines);

	count.op.fd = memory_file("", ENDLESS);
	launch(&client, count);
	AWAIT(query(&client).running);
	EXPECT_EQ(-EWOULDBLOCK, unload_module("kpool_count"));
	EXPECT_EQ(-EINPROGRESS, cancel_tag(&client, 1, KPOOL_CANCEL_INTERRUPT));
	EXPECT_EQ(-EINTR, result_of(&client, 1));
	EXPECT_EQ(0, unload_module("kpool_count"));
	EXPECT_EQ(-EBADRQC, outcome(&client, count));
}

/* Returns how many tasks it had. */
static long weather_a_storm(unsigned int seed, long tasks)
{
	int log = open_kernel_log();
	const char *record;
	unsigned int dice = seed;
	char text[32];
	long seen = 0;

	snprintf(text, sizeof(text), "seed=%u", seed);
	if (load_module("selftests/kmod/kpool_storm.ko", text))
		die("cannot load the storm");
	while (seen < tasks) {
		snprintf(text, sizeof(text), "%d %d", rand_r(&dice) % 2, 1 + rand_r(&dice) % 4);
		if (write_text(POOL_FILE("storm", "sizes"), text))
			die("seed %u: sizes refused '%s'", seed, text);
		AWAIT(pool_figure("storm", "completed") > seen + tasks / 20);
		seen = pool_figure("storm", "completed");
	}
	if (unload_module("kpool_storm"))
		die("seed %u: cannot unload the storm", seed);
	/* The first record is the first fault, or else the summary. */
	record = find_in_log(log, "kpool_storm: seed");
	if (number_after(record, " tasks, "))
		die("%s", record);
	return seen;
}

TEST(a_storm_in_the_kernel_loses_no_task)
{
	long wanted = setting("KPOOL_STORM_TASKS", 8000), tasks = 0;

	for (unsigned int seed = setting("KPOOL_SEED", 1); tasks < wanted; seed++)
		tasks += weather_a_storm(seed, wanted / 4 < 100000 ? wanted / 4 : 100000);
	printf("# %ld tasks\n", tasks);
}

/* The debug kernel looks for leaks afterwards. */
TEST(kpool_is_loaded_used_and_unloaded_again_and_again)
{
	for (long cycle = setting("KPOOL_CYCLES", 3); cycle > 0; cycle--) {
		struct client client;

		reload_kpool("");
		client_create(&client, cycle % 2 ? NO_RING : ring_if_any(), pool_of(2, 2, 8));
		ASSERT_EQ(0, outcome(&client, nop_op(1)));
		launch(&client, sleep_op(2, HOUR));
		client_close(&client);
	}
	reload_kpool("");
	EXPECT_EQ(0, count_kthreads("system", NULL));
}

TEST_HARNESS_MAIN
