// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Fair shares, in the simulator. */
#include "sim.h"

static struct client *const a = &sim.clients[0], *const b = &sim.clients[1];

static void begin(unsigned int workers, unsigned int capacity)
{
	struct kpool_config config = sized(workers, workers, capacity);

	config.fair = true;
	sim_begin(config, workers);
	*a = (struct client){ .label = "a", .cost = 20 * MS, .outstanding = 64 };
	*b = (struct client){ .label = "b", .cost = MS, .outstanding = 64 };
}

/* Of the workers' time over the next @ns, in percent, to the nearest 5. */
static int share_of_a(s64 ns)
{
	a->worked = b->worked = 0;
	sim_run(ns);
	return 5 * (int)(20.0 * a->worked / (a->worked + b->worked) + 0.5);
}

static void flood_and_trickle(unsigned int workers)
{
	a->outstanding = b->outstanding = 0;
	a->gap = a->cost / workers / 3;
	b->gap = 25 * MS;
	sim.patience = 150 * MS;
}

static unsigned int count_nodes(const struct index_node *node)
{
	return node ? 1 + count_nodes(node->child[0]) + count_nodes(node->child[1]) : 0;
}

#define count_tenants() count_nodes(stage.ex.fair.by_key.root)

static void stop_and_drain(void)
{
	for (unsigned int i = 0; i < SIM_CLIENTS; i++)
		sim.clients[i].gap = sim.clients[i].outstanding = 0;
	sim_run(HOUR);
}

/* A worker takes several such tasks in one turn. */
TEST(tasks_of_microseconds_share_time_and_room_as_well_and_keep_their_order)
{
	struct client *const c = &sim.clients[2];

	begin(2, 200);
	a->cost = 20 * US;
	b->cost = US;
	*c = (struct client){ .label = "c", .cost = US, .gap = MS };
	EXPECT_EQ(50, share_of_a(200 * MS));
	EXPECT_GE(100 * US + a->cost, wait_percentile(c, 100));

	a->outstanding = b->outstanding = c->gap = 0;
	a->gap = b->gap = 4 * US;
	b->cost = a->cost;
	sim_run(20 * MS);
	EXPECT_GE(20, abs((int)a->in_pool - (int)b->in_pool));
	stop_and_drain();
	EXPECT_EQ(0, a->out_of_order + b->out_of_order);
	EXPECT_EQ(a->sent, a->ran + a->refused + a->dropped);
	EXPECT_EQ(NULL, stage.ex.fair.sizes.top);
	EXPECT_EQ(NULL, stage.ex.fair.ages.top);
}

TEST(a_trickle_is_answered_in_time_beside_a_flood_that_fills_the_queue)
{
	for (unsigned int workers = 1; workers <= 16; workers *= 4) {
		begin(workers, 100);
		flood_and_trickle(workers);
		sim_run(10 * SECOND);
		EXPECT_GE(100, stats().queued);
		stop_and_drain();
		EXPECT_LT(0, a->refused);
		EXPECT_EQ(b->sent, b->in_time);
		EXPECT_GT(2 * a->cost, wait_percentile(b, 99));
		EXPECT_EQ(a->sent, a->ran + a->refused + a->dropped);
		EXPECT_EQ(a->dropped, stats().discarded);
		EXPECT_EQ(0, a->out_of_order + b->out_of_order);
	}
}

TEST(time_is_shared_equally_whatever_the_tasks_cost)
{
	for (unsigned int workers = 1; workers <= 5; workers += 2) {
		begin(workers, 4096);
		a->costs = workers == 3 ? LOGNORMAL : CONSTANT;
		EXPECT_EQ(50, share_of_a(5 * SECOND));
	}
}

TEST(a_lone_tenant_gets_the_whole_pool_and_owes_nothing_for_it_later)
{
	begin(4, 64);
	b->outstanding = 0;
	a->outstanding = 100;
	sim_run(10 * SECOND);
	EXPECT_EQ(4, a->running);
	EXPECT_EQ(64, stats().queued);
	EXPECT_FALSE(stage.ex.fair.contested);

	b->outstanding = 100;
	sim_run(40 * MS);
	EXPECT_EQ(50, share_of_a(SECOND));
	b->outstanding = 0;
	sim_run(10 * SECOND);
	b->outstanding = 100;
	sim_run(40 * MS);
	EXPECT_EQ(50, share_of_a(SECOND));
}

TEST(weights_divide_the_time_and_the_room)
{
	begin(2, 80);
	a->tenant = 7;
	a->outstanding = b->outstanding = 0;
	a->gap = b->gap = MS / 4;
	ASSERT_EQ(0, exec_set_tenant_share(&stage.ex, 7, 3, 0));
	EXPECT_EQ(75, share_of_a(2 * SECOND));
	EXPECT_LE(58, a->in_pool - a->running);
	EXPECT_GE(62, a->in_pool - a->running);
}

TEST(a_cap_holds_beside_idle_workers_under_every_policy_and_without_fair)
{
	for (enum kpool_reject reject = 0; reject < KPOOL_REJECT_BLOCK; reject++) {
		begin(8, 16);
		set(KPOOL_KEY_FAIR, reject % 2);
		set(KPOOL_KEY_REJECT, reject);
		a->tenant = 7;
		a->outstanding = b->outstanding = 0;
		a->gap = MS;
		b->gap = 4 * MS;
		ASSERT_EQ(0, exec_set_tenant_share(&stage.ex, 7, 1, 2));
		sim_run(SECOND);
		EXPECT_EQ(2, a->most_running);
		EXPECT_LE(98, a->ran);
		EXPECT_EQ(0, b->refused + b->dropped);
		EXPECT_GE(16, stats().queued);

		ASSERT_EQ(0, exec_set_tenant_share(&stage.ex, 7, 1, 0));
		sim_serve();
		EXPECT_LT(2, a->running);
	}
}

TEST(a_cap_counts_the_runs_that_began_before_it)
{
	begin(4, 4096);
	a->tenant = 7;
	a->costs = JITTERED;
	b->outstanding = 0;
	sim_run(SECOND);
	ASSERT_EQ(0, exec_set_tenant_share(&stage.ex, 7, 1, 1));
	for (u64 ran = a->ran; a->ran < ran + 10;) {
		sim_run(MS);
		ASSERT_EQ(max_t(s64, 4 - (s64)(a->ran - ran), 1), a->running);
	}
}

TEST(a_tenant_whose_tasks_hang_does_not_collect_every_worker)
{
	begin(8, 4096);
	a->cost = MS;
	sim_run(SECOND);
	a->cost = HOUR;
	sim_run(10 * SECOND);
	EXPECT_LE(3, b->running);
}

TEST(endless_new_tenants_take_bounded_memory_and_starve_nobody)
{
	begin(2, 4096);
	b->tenant = 1;
	b->nr_tenants = UINT_MAX;
	b->outstanding = 20;
	a->cost = MS;
	sim_run(5 * SECOND);
	EXPECT_LE(b->ran / 40, a->ran);
	EXPECT_GT(30 * MS, wait_percentile(b, 100));
	stop_and_drain();
	EXPECT_GE(64, count_tenants());
}

TEST(priorities_come_before_tenants)
{
	begin(1, 4096);
	a->priority = KPOOL_PRIORITY_HIGH;
	sim_run(10 * SECOND);
	EXPECT_EQ(8, (a->ran + b->ran / 2) / b->ran);
}

TEST(a_flood_on_strands_leaves_room_and_keeps_their_order)
{
	begin(4, 100);
	flood_and_trickle(4);
	a->strands = 6;
	sim_run(10 * SECOND);
	stop_and_drain();
	EXPECT_LT(0, a->refused);
	EXPECT_EQ(b->sent, b->in_time);
	EXPECT_EQ(0, a->out_of_order);
}

TEST(an_outsiders_settings_drop_no_task_that_has_nobody_to_tell)
{
	struct kpool_values values = {
		.fields = KPOOL_FIELD(FAIR) | KPOOL_FIELD(QUEUE_TIMEOUT),
		.value = { [KPOOL_KEY_FAIR] = 1, [KPOOL_KEY_QUEUE_TIMEOUT] = 50 * MS },
	};

	begin(1, 128);
	set(KPOOL_KEY_FAIR, 0);
	ASSERT_EQ(0, exec_reconfigure(&stage.ex, &values, &(struct kpool_actor){ .outside = 1 },
				      NULL));
	a->silent = true;
	a->outstanding = 100;
	sim_run(SECOND);
	sim.places = 0;
	b->outstanding = a->outstanding = 0;
	sim_run(51 * MS);
	EXPECT_EQ(0, a->dropped);
	EXPECT_EQ(b->running, b->in_pool);
}

TEST(it_can_be_switched_on_behind_a_backlog_and_off_again)
{
	begin(4, 4096);
	set(KPOOL_KEY_FAIR, 0);
	a->outstanding = 1000;
	b->outstanding = 0;
	sim_run(SECOND);
	set(KPOOL_KEY_FAIR, 1);
	b->gap = 25 * MS;
	sim_run(SECOND);
	EXPECT_GT(2 * a->cost, wait_percentile(b, 100));

	set(KPOOL_KEY_FAIR, 0);
	sim_run(20 * SECOND);
	EXPECT_LT(SECOND, wait_percentile(b, 100));
	EXPECT_FALSE(stage.ex.fair.contested);
}

static void change_something(void)
{
	struct client *client = &sim.clients[(int)(uniform() * SIM_CLIENTS)];
	unsigned int n = uniform() * 4;

	switch ((int)(uniform() * 10)) {
	case 0:
		set(KPOOL_KEY_FAIR, n > 0);
		break;
	case 1:
		set(KPOOL_KEY_SHED, n % 2);
		set(KPOOL_KEY_GROWTH, n);
		break;
	case 2:
		set(KPOOL_KEY_QUEUE_TIMEOUT, n * 40 * MS);
		set(KPOOL_KEY_QUEUE_CAPACITY, n * 50);
		break;
	case 3:
		exec_set_tenant_share(&stage.ex, 1 + (u64)(uniform() * 3), 1 + n / 2, n % 3);
		break;
	case 4:
		for (u64 tenant = 1; tenant <= 3; tenant++)
			exec_set_tenant_share(&stage.ex, tenant, 1, 0);
		set(KPOOL_KEY_REJECT, n == KPOOL_REJECT_CALLER_RUNS ? 0 : n);
		break;
	case 5:
		client->priority = n % 3;
		client->strands = n * (n > 1);
		break;
	default:
		client->gap = n / 2 * MS;
		client->nr_tenants = n * n * n * n;
	}
}

TEST(every_task_ends_once_while_loads_and_settings_change_at_random)
{
	for (u64 seed = 0; seed < 8; seed++) {
		sim_begin(sized(2, 8, 50), seed);
		for (unsigned int i = 0; i < SIM_CLIENTS; i++)
			sim.clients[i] = (struct client){ .tenant = i, .cost = (1 + i * i) * MS };
		for (unsigned int i = 0; i < 100; i++) {
			change_something();
			sim_run(uniform() * 60 * MS);
			stats();
		}
		stop_and_drain();
		EXPECT_EQ(0, sim.in_pool);
		EXPECT_EQ(0, stage.ex.fair.nr_running + stage.ex.fair.nr_capped);
		EXPECT_GE(64 + 3, count_tenants());
	}
}

TEST_HARNESS_MAIN
