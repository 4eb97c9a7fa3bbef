// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Shedding, in the simulator. */
#include "sim.h"

#define WORKERS 4

static struct client *const client = &sim.clients[0], *const other = &sim.clients[1];

/* @load is in percent of what the workers can serve. */
static void begin(s64 cost, enum costs costs, unsigned int load)
{
	struct kpool_config config = sized(WORKERS, WORKERS, 4096);

	config.shed = true;
	sim_begin(config, cost + costs);
	sim.patience = max(150 * MS, 15 * cost);
	client->cost = cost;
	client->costs = costs;
	client->gap = load ? 100 * cost / WORKERS / load : 0;
}

static void finish(void)
{
	client->gap = other->gap = 0;
	sim_run(HOUR);
}

TEST(at_twice_the_load_the_capacity_is_answered_in_time_and_each_other_task_is_shed_once)
{
	for (s64 cost = MS; cost <= SECOND; cost *= 10) {
		for (enum costs costs = CONSTANT; costs <= EXPONENTIAL; costs++) {
			s64 length = max(500 * cost, 2 * SECOND);

			begin(cost, costs, 200);
			sim_run(length);
			EXPECT_LE(98 * WORKERS * length / 100, client->worked);
			EXPECT_LE(95 * client->ran / 100, client->in_time);
			EXPECT_GT(3 * cost, wait_percentile(client, 50));

			finish();
			EXPECT_EQ(client->sent, client->ran + client->shed);
			EXPECT_EQ(client->shed, stats().tasks_shed);
			EXPECT_EQ(client->shed, stats().discarded);
			EXPECT_EQ(KPOOL_FOREVER, stage.ex.armed);
		}
	}
}

TEST(a_burst_that_drains_is_left_alone_however_long_that_takes)
{
	for (unsigned int load = 0; load <= 80; load += 40) {
		begin(10 * MS, JITTERED, load);
		for (unsigned int i = 0; i < 3; i++) {
			sim_run(SECOND);
			send_burst(client, 500);
			sim_run(10 * SECOND);
		}
		EXPECT_EQ(0, client->shed);
	}
}

TEST(a_short_spike_and_bursts_that_repeat_are_left_alone)
{
	begin(10 * MS, JITTERED, 500);
	sim_run(120 * MS);
	client->gap *= 10;
	sim_run(5 * SECOND);
	client->gap = 0;
	for (unsigned int i = 0; i < 50; i++) {
		send_burst(client, 100);
		sim_run(300 * MS);
	}
	EXPECT_EQ(0, client->shed);
}

TEST(a_busy_pool_that_keeps_up_sheds_nothing)
{
	begin(10 * MS, EXPONENTIAL, 70);
	sim_run(30 * SECOND);
	EXPECT_EQ(0, client->shed);

	begin(100 * US, CONSTANT, 0);
	client->outstanding = 20 * WORKERS;
	sim_run(SECOND / 2);
	EXPECT_EQ(0, client->shed);
}

TEST(clients_that_send_in_batches_do_not_leave_workers_idle)
{
	begin(10 * MS, CONSTANT, 0);
	for (unsigned int i = 0; i < 50; i++) {
		send_burst(client, 80);
		sim_run(100 * MS);
	}
	EXPECT_LT(0, client->shed);
	EXPECT_LE(98 * WORKERS * 5 * SECOND / 100, client->worked);
}

TEST(it_ends_with_the_overload_and_with_its_setting)
{
	u64 shed;

	begin(10 * MS, JITTERED, 200);
	sim_run(2 * SECOND);
	client->gap *= 4;
	sim_run(SECOND);
	shed = client->shed;
	send_burst(client, 200);
	sim_run(5 * SECOND);
	EXPECT_EQ(shed, client->shed);

	client->gap /= 4;
	sim_run(SECOND);
	EXPECT_LT(shed, client->shed);
	set(KPOOL_KEY_SHED, 0);
	shed = client->shed;
	sim_run(SECOND);
	EXPECT_EQ(shed, client->shed);
}

TEST(switched_on_it_clears_a_queue_that_is_already_full)
{
	begin(10 * MS, CONSTANT, 200);
	set(KPOOL_KEY_SHED, 0);
	sim_run(15 * SECOND);
	ASSERT_LT(0, client->refused);
	set(KPOOL_KEY_SHED, 1);
	sim_run(SECOND);
	EXPECT_GT(100, stats().queued);
}

TEST(the_tasks_behind_hung_workers_are_told)
{
	begin(10 * MS, CONSTANT, 80);
	sim_run(SECOND);
	sim.places = 0;
	sim_run(2 * SECOND);
	EXPECT_GT(100, stats().queued);
}

TEST(a_high_priority_and_a_light_tenant_lose_nothing_to_anothers_overload)
{
	for (unsigned int fair = 0; fair <= 1; fair++) {
		begin(200 * MS, JITTERED, 200);
		set(KPOOL_KEY_FAIR, fair);
		*other = (struct client){ .label = "quick", .cost = MS, .gap = 100 * MS };
		other->priority = fair ? KPOOL_PRIORITY_NORMAL : KPOOL_PRIORITY_HIGH;
		sim_run(60 * SECOND);
		finish();
		EXPECT_LT(0, client->shed);
		EXPECT_EQ(other->sent, other->ran);
	}
}

TEST(an_overloaded_strand_is_shed_too_and_keeps_its_order)
{
	begin(10 * MS, CONSTANT, 100);
	client->strands = 2;
	sim_run(5 * SECOND);
	EXPECT_GT(100, stats().queued);
	EXPECT_LE(990, client->ran);
	EXPECT_EQ(0, client->out_of_order);
}

/* The pool was trying more workers when its queue emptied, but a strand cannot use them. */
TEST(a_search_for_the_size_that_has_paused_does_not_put_it_off)
{
	begin(10 * MS, CONSTANT, 0);
	set(KPOOL_KEY_MAX_SIZE, SIM_WORKERS);
	set(KPOOL_KEY_GROWTH, KPOOL_GROW_ADAPTIVE);
	send_burst(client, 200);
	sim_run(SECOND);
	ASSERT_EQ(KPOOL_LIMIT_GAIN, stats().limit_reason);

	client->strands = 1;
	client->gap = client->cost / 2;
	sim_run(5 * SECOND);
	EXPECT_LE(400, client->shed);
}

/* With such tasks, the pool takes a minute to grow. */
TEST(a_slow_search_for_the_size_does_not_put_it_off)
{
	begin(10 * MS, MIXED, 0);
	make_rare(client, 300, 90);
	client->outstanding = 512;
	set(KPOOL_KEY_MAX_SIZE, SIM_WORKERS);
	set(KPOOL_KEY_GROWTH, KPOOL_GROW_ADAPTIVE);
	set(KPOOL_KEY_SHED, 0);
	sim_run(20 * SECOND);
	ASSERT_EQ(KPOOL_LIMIT_GAIN, stats().limit_reason);

	set(KPOOL_KEY_SHED, 1);
	client->outstanding = 0;
	client->gap = client->cost / 200;
	sim_run(5 * SECOND);
	EXPECT_LT(0, client->shed);
}

TEST(a_task_with_nobody_to_tell_is_shed_only_by_its_creators_choice)
{
	struct kpool_values on = { .fields = KPOOL_FIELD(SHED), .value[KPOOL_KEY_SHED] = 1 };

	begin(10 * MS, CONSTANT, 200);
	set(KPOOL_KEY_SHED, 0);
	ASSERT_EQ(0, exec_reconfigure(&stage.ex, &on, &(struct kpool_actor){ .outside = 1 }, NULL));
	*other = (struct client){ .silent = true, .cost = 10 * MS, .gap = 20 * MS };
	sim_run(5 * SECOND);
	EXPECT_LT(0, client->shed);
	EXPECT_EQ(0, other->shed);
	EXPECT_GT(200 * MS, wait_percentile(other, 100));

	set(KPOOL_KEY_SHED, 1);
	sim_run(5 * SECOND);
	EXPECT_LT(0, other->shed);
}

TEST_HARNESS_MAIN
