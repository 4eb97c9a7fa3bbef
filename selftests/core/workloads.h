/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The seeded workloads on which adaptive growth is judged. */
#ifndef SELFTESTS_CORE_WORKLOADS_H
#define SELFTESTS_CORE_WORKLOADS_H

#include "sim.h"

#define PHASES 4
#define PHASE_RUNS 1000 /* mean run times in a phase */
#define RAMP_STEPS 16

/* How the back end, or the load on it, changes from phase to phase. */
enum course {
	STEPS,
	RAMPS,
	BURSTS, /* steps, and tasks come in bursts that leave the back end idle in between */
	HANGS, /* steps, and each second phase begins with a hang */
	NR_COURSES,
};

#define NR_WORKLOADS (NR_COSTS * NR_EXCESSES * NR_COURSES)

static const char *const cost_names[] = { "constant", "jittered", "exponential", "lognormal",
					  "pareto",   "mixed",	  "cached" };
static const char *const excess_names[] = { "plateau", "thrash", "thrash at entry" };
static const char *const course_names[] = { "steps", "ramps", "bursts", "hangs" };

struct workload {
	enum costs costs;
	enum excess excess;
	enum course course;
	s64 cost;
	unsigned int places[PHASES];
	double score; /* the work done, over that of the best fixed size for each phase */
};

static inline double between(double low, double high)
{
	return low * pow(high / low, uniform());
}

static inline void play_phase(const struct workload *workload, unsigned int phase)
{
	s64 length = max_t(s64, PHASE_RUNS * workload->cost, 250 * MS);
	unsigned int from = sim.places, to = workload->places[phase];

	if (workload->course == HANGS && phase % 2) {
		sim.places = 0;
		sim_run(length / 5);
	}
	for (unsigned int step = 1; step <= RAMP_STEPS; step++) {
		sim.places = to;
		if (workload->course == RAMPS && phase)
			sim.places = (from * (RAMP_STEPS - step) + to * step) / RAMP_STEPS;
		if (workload->course == BURSTS)
			sim.clients[0].outstanding = step % 4 ? 2 * SIM_WORKERS : 0;
		sim_run(length / RAMP_STEPS);
	}
}

static inline void begin_workload(const struct workload *workload, struct kpool_config config,
				  u64 seed)
{
	sim_begin(config, seed);
	sim.excess = workload->excess;
	sim.clients[0].costs = workload->costs;
	sim.clients[0].cost = workload->cost;
	sim.clients[0].outstanding = 2 * SIM_WORKERS;
}

/*
 * The share of the possible work that the best fixed size gets done. Where every task calls
 * the back end, a worker for each place does it all. Otherwise sizes have to be tried.
 */
static inline double best_fixed(const struct workload *workload, unsigned int places)
{
	double best = 0;

	if (workload->costs != CACHED || workload->excess == PLATEAU)
		return 1;
	for (unsigned int eighths = 9; eighths <= 13; eighths++) {
		unsigned int size = (places * eighths + 4) / 8;

		begin_workload(workload, sized(size, size, KPOOL_UNBOUNDED), size);
		sim.places = places;
		sim_run(workload->cost * 50);
		sim.done = sim.possible = 0;
		sim_run(workload->cost * 4000 / places);
		best = fmax(best, sim.done / sim.possible);
	}
	return best;
}

/* Every NR_WORKLOADS seeds in a row cover each kind once. The pool starts cold, at 2 workers. */
static inline struct workload play_workload(u64 seed)
{
	struct kpool_config config = sized(2, SIM_WORKERS, KPOOL_UNBOUNDED);
	struct workload workload = { .costs = seed % NR_COSTS,
				     .excess = seed / NR_COSTS % NR_EXCESSES,
				     .course = seed / NR_COSTS / NR_EXCESSES % NR_COURSES };
	double possible[PHASES], done = 0, best = 0;

	sim.random = ~seed << 32;
	workload.cost = between(100 * US, 2 * SECOND);
	for (unsigned int phase = 0; phase < PHASES; phase++)
		workload.places[phase] = between(4, 65);
	config.growth = KPOOL_GROW_ADAPTIVE;
	begin_workload(&workload, config, seed);
	for (unsigned int phase = 0; phase < PHASES; phase++) {
		sim.done = sim.possible = 0;
		play_phase(&workload, phase);
		done += sim.done;
		possible[phase] = sim.possible;
	}
	for (unsigned int phase = 0; phase < PHASES; phase++)
		best += possible[phase] * best_fixed(&workload, workload.places[phase]);
	workload.score = done / best;
	return workload;
}

#endif
