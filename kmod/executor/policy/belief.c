// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A Bayesian filter. There is a guess for each curve and for each capacity near the size in use,
 * and each guess keeps its own estimate of the run time without load. A measurement adds weight
 * to the guesses that predicted it. So many noisy measurements at different sizes add up to one
 * answer, and none has to be believed alone.
 *
 * Between two measurements the capacity may creep or jump, and tasks may become longer or shorter.
 * So some weight always flows to other guesses, and any of them can come to lead.
 */
#include "belief.h"

#define ONE_IN(count) (CERTAIN / (count))
#define STEP (ONE / 8) /* from one capacity to the next */

/* The chances of a change between two measurements. */
#define CREEP ONE_IN(45) /* of the capacity by a step, each way */
#define JUMP_UP ONE_IN(660) /* of the capacity, to a given one above the size in use */
#define JUMP_DOWN ONE_IN(360) /* or below */
#define NEW_TASKS ONE_IN(15000) /* that take any other time */
#define ALL_NEW ONE_IN(57000) /* such tasks, and a given capacity as well */
#define ALL_NEW_ABOVE ONE_IN(370) /* likewise, for the last capacity */
#define ALL_NEW_BELOW ONE_IN(4800) /* and for the first */
/* New tasks explain any measurement, but only as well as a right guess with this error would. */
#define NEW_TASKS_ERROR (ONE * 3 / 5)

#define WANDER (ONE / 80) /* of the run time without load, between two measurements */
#define LEAST_ERROR (ONE / 21) /* of a measurement: no back end quite follows a curve */
#define MAX_VARIANCE (16 * ONE * ONE) /* of a measurement, lest products overflow */
#define LONGEST_RUN (44 * ONE) /* five hours; likewise */
#define FREEDOM 15 /* the degrees of the t distribution that errors are taken to have */
#define WORTH (ONE * 3 / 20) /* of what a worker could add, that it has to */

/*
 * A busy machine disturbs all the runs of a round together, and their spread does not show that.
 * So the noise grows with each measurement that surprises the leader, and shrinks with any other.
 */
#define SURPRISE 3 /* the square of the error, over its variance */
#define NOISE_RISE (ONE * 5 / 4)
#define NOISE_FALL (ONE * 23 / 24)
#define MOST_ERROR (ONE / 4) /* that the noise stands for */

/* Between two logarithms of workers over capacity, a curve's slope rises evenly from 0. */
static const struct {
	s64 from, to;
	s64 slope; /* after that */
	s64 rarity; /* a change to this curve is so many times rarer than none */
} curves[NR_CURVES] = {
	[CURVE_THRASH] = { -STEP / 2, STEP / 2, 2, 5 },
	[CURVE_PLATEAU] = { -STEP / 2, STEP / 2, 1, 20 },
	[CURVE_GRADUAL] = { -6 * ONE, ONE, 1, 50 },
};

/* How far the logarithm is above a straight line between two powers of two, to within 0.007. */
static s64 bulge(s64 fraction)
{
	return scale(scale(fraction, ONE - fraction), ONE * 7 / 20);
}

/* Of a positive @value. */
static s64 logarithm(s64 value)
{
	int whole = max(fls64(value), 1) - 1;
	s64 rest = (s64)((u64)value << (63 - whole) >> 53) - ONE;

	return whole * ONE + rest + bulge(rest);
}

static s64 power(s64 exponent)
{
	s64 rest = exponent % ONE;

	return ((ONE + rest - bulge(rest)) << exponent / ONE) / ONE;
}

static s64 log_workers(s64 workers)
{
	return logarithm(workers) - logarithm(ONE);
}

static s64 capacity(const struct belief *belief, int index)
{
	return belief->lowest + index * STEP;
}

/* Of the logarithm of the run time, against that of the workers. At ONE they gain nothing. */
static s64 slope(enum curve curve, s64 excess)
{
	s64 from = curves[curve].from, width = curves[curve].to - from;

	if (excess <= from)
		return 0;
	if (excess >= from + width)
		return curves[curve].slope * ONE;
	return div64_s64(curves[curve].slope * ONE * (excess - from), width);
}

/* The logarithm of the run time over that without load: the area under the slope. */
static s64 slowdown(enum curve curve, s64 excess)
{
	s64 bend = min(excess, curves[curve].to) - curves[curve].from;

	return slope(curve, excess) * (2 * (excess - curves[curve].from) - bend) / (2 * ONE);
}

struct place {
	enum curve curve;
	int index;
};

/* Of the likeliest guess. */
static struct place leader(const struct belief *belief)
{
	struct place lead = {};

	for (enum curve curve = 0; curve < NR_CURVES; curve++) {
		for (int i = 0; i < NR_CAPACITIES; i++) {
			if (belief->guesses[curve][i].weight >
			    belief->guesses[lead.curve][lead.index].weight)
				lead = (struct place){ curve, i };
		}
	}
	return lead;
}

/* Their weights add up, and the heavier one's estimate counts. */
static struct guess merge(struct guess one, struct guess other)
{
	struct guess both = one.weight >= other.weight ? one : other;

	both.weight = one.weight + other.weight;
	return both;
}

static struct guess part(struct guess whole, s64 chance)
{
	whole.weight = whole.weight * chance / CERTAIN;
	return whole;
}

static void slide_up(struct guess *row)
{
	struct guess last = row[NR_CAPACITIES - 1];

	row[1] = merge(row[0], row[1]);
	memmove(row, row + 1, (NR_CAPACITIES - 1) * sizeof(*row));
	row[NR_CAPACITIES - 2] = part(last, ONE_IN(16));
	row[NR_CAPACITIES - 1].weight -= row[NR_CAPACITIES - 2].weight;
}

static void slide_down(struct guess *row)
{
	row[NR_CAPACITIES - 2] = merge(row[NR_CAPACITIES - 2], row[NR_CAPACITIES - 1]);
	memmove(row + 1, row, (NR_CAPACITIES - 1) * sizeof(*row));
	row[0].weight = 0;
}

/* Moves the capacities so that @workers is in their middle. None below @least would matter. */
static void centre(struct belief *belief, s64 workers, s64 least)
{
	s64 lowest = max(workers - NR_CAPACITIES / 2 * STEP, least) / STEP * STEP;

	while (belief->lowest != lowest) {
		bool up = belief->lowest < lowest;

		for (enum curve curve = 0; curve < NR_CURVES; curve++)
			(up ? slide_up : slide_down)(belief->guesses[curve]);
		belief->lowest += up ? STEP : -STEP;
	}
}

/* A guess after some weight has flowed to its neighbours, and some from them. */
static struct guess crept(struct guess below, struct guess own, struct guess above)
{
	return merge(part(own, CERTAIN - 2 * CREEP), merge(part(below, CREEP), part(above, CREEP)));
}

/*
 * Moves the base of @held towards that of @seen, which would explain the measurement exactly. The
 * weight shrinks the further apart they were, and the less sure @held was of its base.
 */
static struct guess weigh(struct guess held, const struct guess *seen)
{
	s64 own = held.variance + WANDER * WANDER, total = own + seen->variance;
	s64 error = seen->base - held.base;
	s64 fit = div64_s64(CERTAIN * FREEDOM * total, FREEDOM * total + error * error);

	for (int exponent = 1; exponent < (FREEDOM + 1) / 2; exponent *= 2)
		fit = fit * fit / CERTAIN;
	held = part(held, fit);
	if (!held.weight)
		return held;
	held.weight = scale(held.weight, int_sqrt64(div64_s64(seen->variance * ONE * ONE, total)));
	held.base += div64_s64(error * own, total);
	held.variance = div64_s64(own * seen->variance, total);
	return held;
}

static void normalize(struct belief *belief)
{
	s64 sum = 0, factor;

	for (enum curve curve = 0; curve < NR_CURVES; curve++) {
		for (int i = 0; i < NR_CAPACITIES; i++)
			sum += belief->guesses[curve][i].weight;
	}
	factor = div64_s64(CERTAIN * CERTAIN, sum);
	for (enum curve curve = 0; curve < NR_CURVES; curve++) {
		for (int i = 0; i < NR_CAPACITIES; i++)
			belief->guesses[curve][i] = part(belief->guesses[curve][i], factor);
	}
}

/*
 * For the capacity at @index, which is @excess below the size in use: *@jump is the chance that the
 * back end has changed to it, and *@all_new that the tasks have changed as well. A jump brings the
 * leader's base along, and would keep overruling a base that needs several measurements to prove
 * itself. So the outermost guesses get none.
 */
static void chances(int index, s64 excess, s64 *all_new, s64 *jump)
{
	if (index == 0 || index == NR_CAPACITIES - 1) {
		*all_new = index ? ALL_NEW_ABOVE : ALL_NEW_BELOW;
		*jump = 0;
	} else {
		*all_new = ALL_NEW;
		*jump = excess < 0 ? JUMP_UP : JUMP_DOWN;
	}
}

/* The logarithm of the run time, by one guess. */
static s64 predict(const struct belief *belief, struct place place, s64 workers)
{
	return belief->guesses[place.curve][place.index].base +
	       slowdown(place.curve, workers - capacity(belief, place.index));
}

static s64 noise(const struct belief *belief)
{
	return clamp_t(s64, belief->noise, LEAST_ERROR * LEAST_ERROR, MOST_ERROR * MOST_ERROR);
}

static void note_error(struct belief *belief, s64 error, s64 variance)
{
	belief->noise = scale(noise(belief),
			      error * error > SURPRISE * variance ? NOISE_RISE : NOISE_FALL);
}

/* A belief that is all zeros knows nothing. */
void belief_learn(struct belief *belief, const struct evidence *evidence, unsigned int least)
{
	s64 workers = log_workers(evidence->workers), run = logarithm(evidence->run_ns);
	/* A relative error is 1 / ln 2 times as large in a logarithm, and its square about twice. */
	s64 variance = 2 * min(evidence->variance, MAX_VARIANCE) + noise(belief);
	s64 new_fit = div64_s64(int_sqrt64(variance) * CERTAIN, NEW_TASKS_ERROR);
	struct place lead;
	struct guess jumped;

	centre(belief, workers, logarithm(least));
	lead = leader(belief);
	jumped = belief->guesses[lead.curve][lead.index];
	if (jumped.weight)
		note_error(belief, run - predict(belief, lead, workers),
			   variance + jumped.variance);
	for (enum curve curve = 0; curve < NR_CURVES; curve++) {
		struct guess *row = belief->guesses[curve], below = row[0];
		s64 rarity = curve == lead.curve ? 1 : curves[curve].rarity;

		for (int i = 0; i < NR_CAPACITIES; i++) {
			struct guess own = row[i], above = row[min(i + 1, NR_CAPACITIES - 1)];
			s64 excess = workers - capacity(belief, i), all_new, jump;
			struct guess seen = { 0, run - slowdown(curve, excess), variance };

			chances(i, excess, &all_new, &jump);
			jumped.weight = div64_s64(jump, rarity);
			seen.weight = div64_s64(all_new, rarity) + part(own, NEW_TASKS).weight;
			row[i] = merge(weigh(crept(below, own, above), &seen),
				       merge(weigh(jumped, &seen), part(seen, new_fit)));
			below = own;
		}
	}
	normalize(belief);
}

/* Is the step from one worker fewer to @size likely to be worth it? */
static bool is_worth(const struct belief *belief, unsigned int size)
{
	s64 workers = log_workers(size * ONE - ONE / 2), sum = 0;

	for (enum curve curve = 0; curve < NR_CURVES; curve++) {
		for (int i = 0; i < NR_CAPACITIES; i++)
			sum += belief->guesses[curve][i].weight *
			       slope(curve, workers - capacity(belief, i));
	}
	return sum < CERTAIN * (ONE - WORTH);
}

unsigned int belief_best_size(const struct belief *belief, unsigned int least, unsigned int most)
{
	while (least < most) {
		unsigned int middle = most - (most - least) / 2;

		if (is_worth(belief, middle))
			least = middle;
		else
			most = middle - 1;
	}
	return least;
}

/* That the capacity is above @size. */
s64 belief_chance_above(const struct belief *belief, unsigned int size)
{
	s64 workers = logarithm(size), sum = 0;

	for (enum curve curve = 0; curve < NR_CURVES; curve++) {
		for (int i = 0; i < NR_CAPACITIES; i++)
			sum += belief->guesses[curve][i].weight *
			       clamp_t(s64, capacity(belief, i) + STEP / 2 - workers, 0, STEP);
	}
	return sum / (CERTAIN * STEP / ONE);
}

/* By the likeliest guess. */
s64 belief_run_ns(const struct belief *belief, unsigned int size)
{
	s64 run = predict(belief, leader(belief), logarithm(size));

	return power(clamp_t(s64, run, 0, LONGEST_RUN));
}

enum curve belief_curve(const struct belief *belief)
{
	return leader(belief).curve;
}
