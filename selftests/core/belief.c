// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The belief behind adaptive growth, told measurements directly. */
#include "executor/policy/belief.h"
#include "sim.h"

static struct belief belief;

/* Of a back end that thrashes beyond @places, or only gets slower. */
static void measure(unsigned int workers, unsigned int places, bool thrashes, double run_ns)
{
	double excess = fmax((double)workers / places, 1);
	struct evidence evidence = { workers * ONE, run_ns * excess * (thrashes ? excess : 1), 0 };

	belief_learn(&belief, &evidence, 1);
}

static void climb_past(unsigned int places, bool thrashes, double run_ns)
{
	memset(&belief, 0, sizeof(belief));
	for (unsigned int workers = 1; workers <= 4 * places; workers += (workers + 2) / 3)
		measure(workers, places, thrashes, run_ns);
}

TEST(it_finds_the_capacity_the_curve_and_the_run_time_at_any_scale)
{
	for (int i = 0; i < 200; i++) {
		unsigned int places = 4 * pow(5000, uniform());
		double run_ns = US * pow(1e9, uniform());
		bool thrashes = i % 2;

		climb_past(places, thrashes, run_ns);
		ASSERT_EQ(thrashes ? CURVE_THRASH : CURVE_PLATEAU, belief_curve(&belief));
		ASSERT_GE(12, (int)fabs(100.0 * belief_best_size(&belief, 1, 8 * places) / places -
					100));
		ASSERT_GE(10, (int)fabs(100 * belief_run_ns(&belief, places / 2) / run_ns - 100));
		ASSERT_LT(ONE * 9 / 10, belief_chance_above(&belief, places * 3 / 4));
		ASSERT_GT(ONE / 10, belief_chance_above(&belief, places * 3 / 2));
	}
}

TEST(slower_runs_mean_less_capacity_until_fewer_workers_are_just_as_slow)
{
	climb_past(32, true, MS);
	measure(32, 32, true, MS);
	measure(32, 32, true, 4 * MS);
	EXPECT_EQ(16, belief_best_size(&belief, 1, 32));
	measure(16, 32, true, 4 * MS);
	measure(8, 32, true, 4 * MS);
	EXPECT_LE(32, belief_best_size(&belief, 1, 64));
}

TEST(no_measurements_however_wild_make_it_lose_count)
{
	for (int i = 0; i < 5000; i++) {
		struct evidence evidence = { ONE * pow(KPOOL_MAX_WORKERS, uniform()),
					     pow(1e16, uniform()), pow(1e9, uniform()) - 1 };
		unsigned int least = pow((double)evidence.workers / ONE, uniform());
		u64 sum = 0;

		belief_learn(&belief, &evidence, least);
		for (int j = 0; j < NR_CURVES * NR_CAPACITIES; j++)
			sum += belief.guesses[j / NR_CAPACITIES][j % NR_CAPACITIES].weight;
		ASSERT_TRUE(sum > CERTAIN - CERTAIN / 1000 && sum <= CERTAIN);
	}
}

TEST_HARNESS_MAIN
