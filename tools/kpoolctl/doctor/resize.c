// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Did the last change of size help? */
#include <sys/param.h>

#include "checks.h"

/*
 * More workers stay if they finish a tenth more. To have them back, it takes a quarter more.
 * The gap keeps noise from swinging the advice to and fro.
 */
#define GAIN_TO_STAY 1.1
#define GAIN_TO_RETURN 1.25
#define LOSS 0.95
#define ROUNDS_TO_JUDGE 3

static bool same_sizes(const struct kpool_config *a, const struct kpool_config *b)
{
	return a->core_size == b->core_size && a->max_size == b->max_size && a->growth == b->growth;
}

/* Without a backlog, a pool has as many workers as its load calls for, whatever its settings. */
static bool was_held_below(const struct phase *then, const struct phase *now)
{
	return (then->had_backlog ? then->workers : then->config.max_size) < now->workers;
}

static bool was_better(const struct phase *then, const struct phase *now, unsigned int symptoms)
{
	bool suffers = symptoms & ~DRAINS;

	if (same_sizes(&then->config, &now->config))
		return false;
	/* A pool that sizes itself spends some of its time on trying other sizes. */
	if (then->workers > now->workers || now->config.growth == KPOOL_GROW_ADAPTIVE)
		return suffers && then->times < 2 && then->rate > GAIN_TO_RETURN * now->rate;
	if (!was_held_below(then, now))
		return false;
	/* With a fixed number of clients there may be no backlog left, and yet less gets done. */
	if (now->rate < LOSS * then->rate)
		return suffers || then->had_backlog;
	return suffers && then->had_backlog && now->rate < GAIN_TO_STAY * then->rate;
}

static const struct phase *find_better(const struct history *history, unsigned int symptoms)
{
	const struct phase *best = NULL;

	for (size_t i = 0; i < history->count; i++) {
		const struct phase *then = &history->earlier[i];

		if (was_better(then, &history->now, symptoms) && (!best || then->rate > best->rate))
			best = then;
	}
	return best;
}

const struct phase *find_ceiling(const struct patient *p)
{
	const struct phase *now = &p->history.now, *ceiling = NULL;

	for (size_t i = 0; i < p->history.count; i++) {
		const struct phase *then = &p->history.earlier[i];

		if (then->workers > now->workers && !was_better(then, now, PILES_UP) &&
		    (!ceiling || then->workers < ceiling->workers))
			ceiling = then;
	}
	return ceiling;
}

void offer_adaptive(const struct patient *p, unsigned int most, json_t *finding)
{
	int64_t intended = p->view->info.intended.value[KPOOL_KEY_CORE_SIZE];
	const struct kpool_config *now = &p->view->config;
	struct cure cure = new_cure(p->view);

	/* It came in the same version as shed. */
	if (now->growth == KPOOL_GROW_ADAPTIVE || !has_setting(&p->view->info, KPOOL_KEY_SHED) ||
	    !propose_exactly(&cure, KPOOL_KEY_GROWTH, KPOOL_GROW_ADAPTIVE))
		return;
	propose(&cure, KPOOL_KEY_MAX_SIZE, MAX(most, now->max_size));
	/* Where more workers have failed, even the creator's size may be too large. */
	if (p->history.count && now->core_size)
		propose(&cure, KPOOL_KEY_CORE_SIZE, MIN(now->core_size, MAX(intended / 2, 1)));
	if (cure.config.max_size > cure.config.core_size)
		offer(finding, &cure,
		      "Or let the pool find its best size, and follow it as it changes");
}

static struct cure way_back(const struct patient *p, const struct phase *then)
{
	struct cure cure = new_cure(p->view);
	unsigned int max = then->config.max_size;

	/* Under a backlog no worker falls idle and retires, so only the maximum removes any. */
	if (then->workers < p->history.now.workers && then->had_backlog &&
	    then->config.growth != KPOOL_GROW_ADAPTIVE)
		max = MIN(max, MAX((unsigned int)then->workers, then->config.core_size));
	propose(&cure, KPOOL_KEY_MAX_SIZE, max);
	propose(&cure, KPOOL_KEY_CORE_SIZE, MIN(then->config.core_size, cure.config.max_size));
	propose_exactly(&cure, KPOOL_KEY_GROWTH, then->config.growth);
	return cure;
}

static void go_back(const struct patient *p, const struct phase *then, unsigned int symptoms)
{
	const struct phase *now = &p->history.now;
	json_t *finding = add_finding(p->findings, p->view->name, "go_back");
	struct cure cure = way_back(p, then);
	bool grew = then->workers < now->workers, worse = now->rate < LOSS * then->rate;

	tell(finding,
	     "The last change of size %s: %.0f workers finish %.3g tasks a second, where %.0f finished %.3g. The cure is to go back.",
	     worse ? "made it worse" : "did not help", now->workers, now->rate, then->workers,
	     then->rate);
	if (grew)
		tell(finding, "What the tasks share, such as a back end, a lock or the CPUs, %s.",
		     worse ? "slows down with concurrency" : "is at its limit");
	tell_symptoms(p, symptoms, finding);
	prescribe(finding, &cure, NEEDS_LESS_WORK);
	if (grew)
		offer_adaptive(p, (unsigned int)now->workers, finding);
}

static void say_too_early(const struct patient *p, const char *why)
{
	tell(add_finding(p->findings, p->view->name, "too_early"),
	     "It is too early to judge the last change of size: %s. Run doctor again shortly.",
	     why);
}

bool check_last_resize(const struct patient *p, unsigned int symptoms)
{
	const struct phase *now = &p->history.now, *better = find_better(&p->history, symptoms);
	double age_s = (double)(now->to_ns - now->from_ns) / NSEC_PER_SEC;

	if (symptoms && p->evidence->shrinking)
		say_too_early(p, "more workers than max_size were still finishing their tasks");
	else if (!better || p->evidence->shrinking)
		return false;
	/* By Little's law, a task then took workers / rate. */
	else if (age_s * better->rate < ROUNDS_TO_JUDGE * better->workers)
		say_too_early(p, "its tasks have hardly had the time to end");
	else
		go_back(p, better, symptoms);
	return true;
}
