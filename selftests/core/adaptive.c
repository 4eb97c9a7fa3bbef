// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Adaptive growth, in the simulator. */
#include "workloads.h"

static struct client *const client = &sim.clients[0];

static void begin(unsigned int core, unsigned int max, s64 cost, enum costs costs, u64 seed)
{
	struct kpool_config config = sized(core, max, KPOOL_UNBOUNDED);

	config.name = "sim";
	config.growth = KPOOL_GROW_ADAPTIVE;
	sim_begin(config, seed);
	client->cost = cost;
	client->costs = costs;
	client->outstanding = 2 * SIM_WORKERS;
}

/* Tasks of 10 ms call a back end that thrashes beyond @places. */
static void begin_thrashing(unsigned int places, enum costs costs, u64 seed)
{
	begin(2, SIM_WORKERS, 10 * MS, costs, seed);
	sim.excess = THRASH;
	sim.places = places;
}

static void hang_after(s64 ns)
{
	sim_run(ns);
	sim.places = 0;
}

/* Over the next @ns. */
static unsigned int mean_limit(s64 ns)
{
	unsigned int sum = 0;

	for (unsigned int i = 0; i < 100; i++) {
		sim_run(ns / 100);
		sum += stats().limit;
	}
	return (sum + 50) / 100;
}

/* Of the possible work, over the next @ns. */
static int percent_done(s64 ns)
{
	sim.done = sim.possible = 0;
	sim_run(ns);
	return 100 * sim.done / sim.possible;
}

/* Likewise, from a second after the back end has changed to @places. */
static int percent_done_after_change(unsigned int places, s64 ns)
{
	sim.places = places;
	sim_run(SECOND);
	return percent_done(ns);
}

static bool next_event(struct kpool_event *event)
{
	return exec_inspect(&stage.ex, KPOOL_RECORD_EVENT, event->number, event, sizeof(*event)) >
	       0;
}

/* KPOOL_SEEDS=FIRST,COUNT plays other workloads, and lists them. */
TEST(it_comes_close_to_the_best_fixed_size_on_every_kind_of_workload)
{
	const char *seeds = getenv("KPOOL_SEEDS");
	unsigned int first = 0, count = NR_COSTS * NR_EXCESSES, poor = 0;
	double sum = 0, worst = 1;

	if (seeds) {
		char *comma;

		first = strtoul(seeds, &comma, 10);
		ASSERT_EQ(',', *comma);
		count = strtoul(comma + 1, NULL, 10);
		ASSERT_NE(0, count);
	}
	for (unsigned int i = 0; i < count; i++) {
		/* Each kind of cost and back end once, with the courses spread over them. */
		unsigned int seed = seeds ? first + i : i + i % NR_COURSES * count;
		struct workload workload = play_workload(seed);

		if (seeds)
			printf("# seed %u: %s, %s, %s, %lld us: %.1f%%\n", seed,
			       cost_names[workload.costs], excess_names[workload.excess],
			       course_names[workload.course], workload.cost / US,
			       100 * workload.score);
		sum += workload.score;
		worst = fmin(worst, workload.score);
		poor += workload.score < 0.7;
	}
	printf("# %u workloads: mean %.1f%%, worst %.1f%%, %u below 70%%\n", count,
	       100 * sum / count, 100 * worst, poor);
	EXPECT_LE(90, (int)(100 * sum / count));
	EXPECT_EQ(0, poor);
}

TEST(it_reaches_64_workers_in_25_run_times_and_stops_at_the_maximum)
{
	begin(2, 64, 10 * MS, CONSTANT, 1);
	sim_run(250 * MS);
	EXPECT_EQ(64, stats().active);
	sim_run(5 * SECOND);
	EXPECT_EQ(64, stats().largest_pool_size);
	EXPECT_EQ(KPOOL_LIMIT_MAX_SIZE, stats().limit_reason);
}

TEST(it_never_grows_for_computation_even_with_cpus_to_spare)
{
	for (s64 cost = 100 * US; cost <= SECOND; cost *= 100) {
		begin(2, 64, cost, EXPONENTIAL, 1);
		client->computes = true;
		sim_run(1000 * cost);
		EXPECT_EQ(2, stats().largest_pool_size);
		EXPECT_EQ(KPOOL_LIMIT_COMPUTING, stats().limit_reason);
	}
}

TEST(it_returns_to_the_core_size_when_the_tasks_turn_to_computing_and_grows_again_after)
{
	begin(2, 64, 10 * MS, JITTERED, 1);
	sim_run(SECOND);
	client->outstanding = 0;
	sim.clients[1] = (struct client){ .cost = 10 * MS, .computes = true, .outstanding = 128 };
	sim_run(2 * SECOND);
	EXPECT_EQ(2, stats().active);

	sim.clients[1].outstanding = 0;
	client->outstanding = 128;
	sim_run(2 * SECOND);
	EXPECT_LE(48, stats().active);
}

TEST(it_does_not_creep_under_steady_overload)
{
	for (enum costs costs = CONSTANT; costs <= LOGNORMAL; costs++) {
		begin(2, SIM_WORKERS, 10 * MS, costs, costs);
		sim.places = 8;
		sim_run(20 * SECOND);
		EXPECT_GE(costs == CONSTANT ? 9 : 24, mean_limit(40 * SECOND));
	}
}

TEST(it_comes_down_within_two_slow_runs_when_the_back_end_shrinks)
{
	begin_thrashing(32, CONSTANT, 1);
	sim_run(2 * SECOND);
	sim.places = 8;
	sim_run(2 * 16 * client->cost);
	EXPECT_GE(16, stats().limit);
	sim_run(SECOND);
	EXPECT_EQ(8, mean_limit(SECOND));
	EXPECT_EQ(KPOOL_LIMIT_HARM, stats().limit_reason);
}

/* The calls that are in it by then take 64 run times, and any that follow them would too. */
TEST(it_comes_down_before_the_first_slow_run_has_ended)
{
	u64 ran;

	begin(2, SIM_WORKERS, 10 * MS, CONSTANT, 1);
	sim.excess = THRASH_AT_ENTRY;
	sim.places = 32;
	sim_run(2 * SECOND);
	sim.places = 4;
	sim_run(2 * client->cost);
	ran = client->ran;
	sim_run(48 * client->cost);
	EXPECT_EQ(ran, client->ran);
	EXPECT_GE(8, stats().limit);
}

/* At 45 workers, one more adds 15% of what it could. */
TEST(behind_a_back_end_that_slows_gradually_it_stops_where_more_workers_add_little)
{
	for (enum costs costs = CONSTANT; costs <= EXPONENTIAL; costs++) {
		unsigned int limit;

		begin(2, SIM_WORKERS, 10 * MS, costs, costs);
		sim.excess = GRADUAL;
		sim.places = 8;
		sim_run(20 * SECOND);
		limit = mean_limit(40 * SECOND);
		EXPECT_LE(24, limit);
		EXPECT_GE(90, limit);
	}
}

/* Within a round all runs are alike, so that each round seems to be exact. */
TEST(a_machine_whose_speed_flickers_does_not_keep_the_pool_small)
{
	begin(2, 64, 100 * US, CONSTANT, 1);
	sim.places = 64;
	for (unsigned int ms = 0; ms < 1000; ms++) {
		client->cost = between(80 * US, 125 * US);
		sim_run(MS);
	}
	EXPECT_LE(95, (int)(100 * sim.done / sim.possible));
}

TEST(rare_very_long_tasks_do_not_keep_the_pool_small)
{
	for (unsigned int one_in = 30; one_in <= 270; one_in *= 3) {
		s64 long_run;

		begin(2, 32, 10 * MS, MIXED, one_in);
		sim.places = 32;
		long_run = make_rare(client, one_in, 90);
		sim_run(30 * long_run);
		EXPECT_LE(90, percent_done(30 * long_run));
	}
}

TEST(rare_very_long_tasks_do_not_hide_the_size_of_a_back_end)
{
	for (unsigned int one_in = 30; one_in <= 270; one_in *= 3) {
		s64 long_run;

		begin_thrashing(16, MIXED, one_in);
		long_run = make_rare(client, one_in, 90);
		sim_run(30 * long_run);
		EXPECT_LE(85, percent_done(60 * long_run));
	}
}

/* The short tasks are as quick at any size. No fixed size gets more than about 90% done. */
TEST(it_finds_the_size_of_a_back_end_that_only_one_task_in_a_hundred_calls)
{
	for (unsigned int percent = 50; percent <= 90; percent += 40) {
		s64 long_run;

		begin_thrashing(16, CACHED, 1);
		long_run = make_rare(client, 100, percent);
		sim_run(150 * long_run);
		EXPECT_LE(65, percent_done(150 * long_run));
	}
}

/* They look like the first of many, but must not slow the pool's reactions for good. */
TEST(after_a_few_very_long_tasks_it_is_soon_as_quick_as_before)
{
	begin_thrashing(32, CONSTANT, 1);
	sim_run(2 * SECOND);
	sim.clients[1] = (struct client){ .cost = 5 * SECOND, .priority = KPOOL_PRIORITY_HIGH };
	for (unsigned int i = 0; i < 16; i++) {
		send_job(&sim.clients[1]);
		sim_run(50 * MS);
	}
	sim_run(60 * SECOND);
	EXPECT_LE(90, percent_done_after_change(8, SECOND));
}

/* While it expects them, a round needs the tasks of several bursts. */
TEST(once_rare_long_tasks_have_ceased_it_grows_quickly_even_on_short_bursts)
{
	begin(2, 4, 10 * MS, MIXED, 1);
	sim_run(30 * make_rare(client, 300, 90));
	client->outstanding = 0;
	sim_run(HOUR);

	set(KPOOL_KEY_MAX_SIZE, 32);
	client->costs = CONSTANT;
	for (unsigned int i = 0; i < 20; i++) {
		send_burst(client, 300);
		sim_run(2 * SECOND);
	}
	EXPECT_LE(30, stats().limit);
}

TEST(workers_that_are_held_one_by_one_get_a_probe_every_256_run_times)
{
	unsigned int before;

	begin(2, SIM_WORKERS, SECOND, CONSTANT, 1);
	sim.excess = THRASH;
	sim.places = 16;
	sim_run(200 * SECOND);

	/* From here on one task in a hundred takes 11 days, and the rest still take a second. */
	sim.places = 1000;
	client->costs = MIXED;
	client->one_in = 100;
	client->dearer = 1000000;
	client->cost = 10001 * SECOND;
	sim_run(2000 * SECOND);
	before = stats().active;
	sim_run(4000 * SECOND);
	EXPECT_LE(before + 8, stats().active);
}

/* They take longer than the longest wait between probes, each of which begins a new round. */
TEST(tasks_that_become_thousands_of_times_longer_get_their_workers_back)
{
	begin(2, 32, 10 * MS, CONSTANT, 1);
	sim_run(SECOND);
	client->cost = 60 * SECOND;
	sim_run(60 * client->cost);
	EXPECT_LE(30, mean_limit(20 * client->cost));
}

TEST(tasks_that_only_become_longer_keep_their_workers)
{
	begin(2, 32, 10 * MS, CONSTANT, 1);
	sim_run(SECOND);
	client->cost *= 10;
	sim_run(30 * client->cost);
	EXPECT_LE(30, mean_limit(100 * client->cost));
}

TEST(tasks_that_only_become_shorter_get_no_more_workers)
{
	begin(2, SIM_WORKERS, 100 * MS, EXPONENTIAL, 1);
	sim.excess = THRASH;
	sim.places = 16;
	sim_run(300 * client->cost);
	client->cost /= 10;
	sim_run(50 * client->cost);
	EXPECT_GE(24, mean_limit(500 * client->cost));
}

TEST(a_hang_gets_a_few_probes_ever_more_slowly_and_the_pool_recovers)
{
	unsigned int before, soon;

	begin(2, SIM_WORKERS, 10 * MS, JITTERED, 1);
	sim.places = 16;
	sim_run(2 * SECOND);
	sim.places = 0;
	sim_run(20 * MS);
	before = stats().active;
	sim_run(SECOND);
	soon = stats().active;
	EXPECT_LE(before + 3, soon);
	EXPECT_EQ(KPOOL_LIMIT_HUNG, stats().limit_reason);
	sim_run(60 * SECOND);
	EXPECT_LT(soon, stats().active);
	EXPECT_GE(soon + 10, stats().active);

	EXPECT_LE(90, percent_done_after_change(16, 2 * SECOND));
}

TEST(tasks_that_need_no_back_end_do_not_hurry_the_probes)
{
	unsigned int before;

	begin_thrashing(32, CACHED, 1);
	hang_after(10 * SECOND);
	sim_run(SECOND);
	before = stats().active;
	sim_run(60 * SECOND);
	EXPECT_LT(before, stats().active);
	EXPECT_GE(before + 30, stats().active);
}

/* Then a probe ends more tasks than a round needs, before it hangs too. */
TEST(a_hang_gets_few_probes_even_if_nearly_all_tasks_need_no_back_end)
{
	for (u64 seed = 0; seed < 8; seed++) {
		unsigned int before;

		begin_thrashing(16, CACHED, seed);
		hang_after(120 * make_rare(client, 100, 50));
		sim_run(5 * SECOND);
		before = stats().active;
		sim_run(120 * SECOND);
		EXPECT_GE(before + 30, stats().active);
	}
}

TEST(a_queue_that_empties_between_bursts_does_not_hurry_the_probes)
{
	unsigned int before;

	begin_thrashing(16, CONSTANT, 1);
	hang_after(2 * SECOND);
	set(KPOOL_KEY_QUEUE_TIMEOUT, SECOND);
	client->outstanding = 0;
	sim_run(5 * SECOND);
	before = stats().active;
	for (int i = 0; i < 20; i++) {
		send_burst(client, 50);
		sim_run(5 * SECOND);
	}
	EXPECT_GE(before + 10, stats().active);
}

TEST(a_hang_of_millions_of_run_times_leaves_the_least_limit)
{
	begin(2, SIM_WORKERS, 100 * US, CONSTANT, 1);
	sim.places = 16;
	sim_run(SECOND);
	sim.places = 0;
	sim_run(HOUR);
	EXPECT_EQ(2, stats().limit);
}

TEST(each_probe_is_an_event)
{
	struct kpool_event event = {};
	s64 limit = 2;

	begin(2, 64, 10 * SECOND, CONSTANT, 1);
	client->outstanding = 0;
	send_burst(client, 6);
	sim_run(SECOND);
	while (next_event(&event)) {
		if (event.kind != KPOOL_EVENT_LIMIT)
			continue;
		EXPECT_EQ(KPOOL_LIMIT_HUNG, event.key);
		EXPECT_EQ(++limit, event.value);
	}
	EXPECT_EQ(6, limit);
}

/* Before a first task has ended, one that takes a second looks like a hang. */
TEST(a_busy_pool_that_probes_took_to_the_maximum_is_not_hung_once_tasks_end)
{
	begin(2, 4, SECOND, CONSTANT, 1);
	set(KPOOL_KEY_SHED, 1);
	set(KPOOL_KEY_FAIR, 1);
	sim_run(100 * MS);
	EXPECT_EQ(4, stats().limit);
	EXPECT_EQ(KPOOL_LIMIT_HUNG, stats().limit_reason);
	for (unsigned int i = 0; i < 100; i++) {
		sim_run(SECOND);
		ASSERT_EQ(KPOOL_LIMIT_MAX_SIZE, stats().limit_reason);
	}
}

TEST(a_pool_is_not_hung_once_its_last_tasks_have_ended)
{
	begin(2, 64, SECOND, CONSTANT, 1);
	client->outstanding = 0;
	send_burst(client, 3);
	sim_run(100 * MS);
	EXPECT_EQ(KPOOL_LIMIT_HUNG, stats().limit_reason);
	sim_run(2 * SECOND);
	EXPECT_EQ(KPOOL_LIMIT_DEMAND, stats().limit_reason);
	send_burst(client, 8);
	EXPECT_EQ(KPOOL_LIMIT_DEMAND, stats().limit_reason);
}

/* By then the probes are seconds apart, but workers that come back hurry them. */
TEST(a_long_hang_that_keeps_some_workers_for_good_ends_as_soon_as_the_others_come_back)
{
	begin(2, SIM_WORKERS, 10 * MS, CONSTANT, 1);
	sim.places = 32;
	sim_run(2 * SECOND);
	sim.clients[1] = (struct client){ .cost = HOUR, .priority = KPOOL_PRIORITY_HIGH };
	send_burst(&sim.clients[1], 8);
	sim_run(SECOND);
	sim.places = 0;
	sim_run(30 * SECOND);
	EXPECT_LE(90, percent_done_after_change(32, SECOND));
}

TEST(workers_that_are_stuck_for_good_are_made_up_for)
{
	begin(4, 64, 10 * MS, CONSTANT, 1);
	sim.clients[1].cost = HOUR;
	send_burst(&sim.clients[1], 4);
	sim_run(5 * SECOND);
	EXPECT_LE(48, stats().active);
}

TEST(it_turns_nothing_away_in_order_to_measure)
{
	begin_thrashing(32, JITTERED, 1);
	sim_run(2 * SECOND);
	client->outstanding = 0;
	sim_run(SECOND);

	set(KPOOL_KEY_SHED, 1);
	set(KPOOL_KEY_QUEUE_CAPACITY, 128);
	client->gap = client->cost / 27;
	sim_run(20 * SECOND);
	EXPECT_EQ(0, client->refused + client->shed);
}

TEST(a_pool_with_no_queue_grows_on_its_rejections)
{
	begin(2, 64, 10 * MS, JITTERED, 1);
	set(KPOOL_KEY_QUEUE_CAPACITY, 0);
	client->outstanding = 0;
	client->gap = client->cost / 20;
	sim_run(3 * SECOND);
	client->refused = client->sent = 0;
	sim_run(3 * SECOND);
	EXPECT_GE(client->sent / 20, client->refused);
}

TEST(the_limit_follows_the_settings_and_an_idle_pool_has_no_timer)
{
	begin(2, 64, 10 * MS, CONSTANT, 1);
	sim_run(SECOND);
	set(KPOOL_KEY_MAX_SIZE, 10);
	EXPECT_EQ(10, stats().limit);
	set(KPOOL_KEY_GROWTH, KPOOL_GROW_EAGER);
	set(KPOOL_KEY_MAX_SIZE, 20);
	sim_run(SECOND);
	set(KPOOL_KEY_MAX_SIZE, 64);
	set(KPOOL_KEY_GROWTH, KPOOL_GROW_ADAPTIVE);
	EXPECT_EQ(20, stats().limit);
	set(KPOOL_KEY_CORE_SIZE, 30);
	EXPECT_EQ(30, stats().limit);

	client->outstanding = 0;
	sim_run(HOUR);
	EXPECT_EQ(KPOOL_FOREVER, stage.ex.armed);
}

TEST(each_decision_is_an_event_and_none_pushes_an_alert_out)
{
	struct kpool_event event = {};
	unsigned int decisions = 0;
	s64 limit = 0;

	begin(2, SIM_WORKERS, MS, CONSTANT, 1);
	set(KPOOL_KEY_ALERT_LOAD, 0);
	set(KPOOL_KEY_KEEP_ALIVE, HOUR);
	while (stats().events < 4 * KPOOL_EVENTS_KEPT) {
		sim.places = between(4, 32);
		sim_run(100 * MS);
	}

	ASSERT_TRUE(next_event(&event));
	EXPECT_EQ(KPOOL_EVENT_SETTING, event.kind);
	while (next_event(&event)) {
		if (event.kind != KPOOL_EVENT_LIMIT)
			continue;
		if (decisions++)
			EXPECT_EQ(limit, event.old_value);
		EXPECT_NE(NULL, kpool_limit_reason_name(event.key));
		limit = event.value;
	}
	EXPECT_EQ(KPOOL_EVENTS_KEPT, decisions);
	EXPECT_EQ(stats().events, event.number);
	EXPECT_EQ(stage.ex.adaptive.search.best, limit);
}

TEST_HARNESS_MAIN
