// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Signs that a pool has more work than it gets done, whatever the cause. */
#include <sys/param.h>

#include "checks.h"

#define NOTABLE_WAIT_NS (100 * NSEC_PER_MSEC)

double blocked_share(const struct patient *p)
{
	return (double)RISE(p->evidence, blocked_ns) / (double)observed_ns(p->evidence);
}

static int64_t backlog_rise(const struct patient *p)
{
	return (int64_t)RISE(p->evidence, queued);
}

int64_t time_to_drain_ns(const struct patient *p)
{
	return (int64_t)((double)observed_ns(p->evidence) * (double)p->stats->queued /
			 (double)MAX(-backlog_rise(p), 1));
}

/* A queue that is short beside the tasks' own time is what a queue is for. */
static bool has_backlog(const struct patient *p)
{
	const struct evidence *evidence = p->evidence;
	double span = (double)observed_ns(evidence), wait = (double)p->stats->oldest_wait_ns;

	/* What a task that arrives now can expect. The oldest leaves out those in a strand. */
	if (RISE(evidence, completed))
		wait = MAX(wait,
			   span * (double)p->stats->queued / (double)RISE(evidence, completed));
	return evidence->looks_queued >= evidence->looks - 1 && p->stats->queued &&
	       wait >= MAX(NOTABLE_WAIT_NS, MIN(mean_run_ns(evidence), span));
}

/* By more than the tasks that workers happen to be in the middle of, or with workers to spare. */
static bool is_draining(const struct patient *p)
{
	double arriving_ns = (double)offered(p->evidence) * mean_run_ns(p->evidence);
	int64_t fall = -backlog_rise(p);

	return fall > 0 &&
	       (arriving_ns < 0.85 * p->stats->active * (double)observed_ns(p->evidence) ||
		fall > MAX(p->stats->active, (int64_t)RISE(p->evidence, completed) / 10));
}

unsigned int find_symptoms(const struct patient *p)
{
	const struct evidence *evidence = p->evidence;
	uint64_t notable = offered(evidence) / 100;
	unsigned int symptoms = 0;

	if (RISE(evidence, rejected) && 2 * evidence->looks_full > evidence->looks)
		symptoms |= REJECTS;
	if (blocked_share(p) >= 0.1)
		symptoms |= BLOCKS;
	if (RISE(evidence, expired) > notable)
		symptoms |= EXPIRES;
	if (RISE(evidence, tasks_shed) > notable)
		symptoms |= SHEDS;
	if (has_backlog(p))
		symptoms |= !symptoms && is_draining(p) ? DRAINS : PILES_UP;
	return symptoms;
}

static unsigned int percent_of_offered(const struct patient *p, uint64_t count)
{
	return MIN(100 * count / MAX(offered(p->evidence), 1), 100);
}

static void tell_backlog(const struct patient *p, json_t *finding)
{
	const char *trend = "is not falling";

	if (is_draining(p))
		trend = "is falling";
	else if (backlog_rise(p) > p->stats->active)
		trend = "is growing";
	tell(finding, "The backlog %s: %llu tasks wait, the oldest for %s.", trend,
	     p->stats->queued, oldest_words(p->stats).text);
}

void tell_symptoms(const struct patient *p, unsigned int symptoms, json_t *finding)
{
	const struct evidence *evidence = p->evidence;

	if (symptoms & REJECTS)
		tell(finding, "It rejected %llu tasks in %s, %u%% of all%s.",
		     RISE(evidence, rejected), time_words(observed_ns(evidence)).text,
		     percent_of_offered(p, RISE(evidence, rejected)),
		     RISE(evidence, caller_ran) ? ", and their submitters ran them" : "");
	if (symptoms & BLOCKS && blocked_share(p) < 1.05)
		tell(finding, "Submitters are blocked, waiting for room, %.0f%% of the time.",
		     100 * MIN(blocked_share(p), 1));
	else if (symptoms & BLOCKS)
		tell(finding, "Submitters are blocked: on average %.1f of them wait for room.",
		     blocked_share(p));
	if (symptoms & EXPIRES)
		tell(finding,
		     "%u%% of its tasks expire: they wait past their timeout, and never run.",
		     percent_of_offered(p, RISE(evidence, expired)));
	if (symptoms & SHEDS)
		tell(finding, "It sheds %u%% of its tasks, to answer the rest in time.",
		     percent_of_offered(p, RISE(evidence, tasks_shed)));
	if (symptoms & (PILES_UP | DRAINS))
		tell_backlog(p, finding);
}

/* Whether @victim has few and quick tasks, which wait many times as long as they run. */
static bool is_crowded_out(struct runs victim, struct runs hog)
{
	return victim.count && 10 * victim.run_ns < hog.run_ns &&
	       victim.wait_ns > 10 * victim.run_ns &&
	       victim.wait_ns * (double)hog.count > 4 * hog.run_ns * (double)victim.count;
}

static void offer_fairness(const struct patient *p, json_t *finding)
{
	struct cure cure = new_cure(p->view);
	size_t hog = 0;

	if (p->view->config.fair || !propose_exactly(&cure, KPOOL_KEY_FAIR, true))
		return;
	for (size_t i = 0; i < p->view->nr_labels; i++)
		if (label_runs(p->evidence, i).run_ns > label_runs(p->evidence, hog).run_ns)
			hog = i;
	for (size_t i = 0; i < p->view->nr_labels; i++) {
		struct runs runs = label_runs(p->evidence, i);

		if (!is_crowded_out(runs, label_runs(p->evidence, hog)))
			continue;
		tell(finding, "'%s' crowds out '%s', whose tasks wait %s to run for %s.",
		     p->view->labels[hog].name, p->view->labels[i].name,
		     time_words((int64_t)(runs.wait_ns / (double)runs.count)).text,
		     time_words((int64_t)(runs.run_ns / (double)runs.count)).text);
		offer(finding, &cure, "To share the workers fairly between labels");
		return;
	}
}

/* Both reorder tasks and may drop some, so they are the operator's choice and never the cure. */
void offer_policies(const struct patient *p, unsigned int symptoms, json_t *finding)
{
	enum kpool_reject reject = p->view->config.reject;
	struct cure cure = new_cure(p->view);

	/* A program that holds its submitters back wants every task run. */
	if (symptoms & (PILES_UP | EXPIRES) && reject != KPOOL_REJECT_BLOCK &&
	    reject != KPOOL_REJECT_CALLER_RUNS && propose_exactly(&cure, KPOOL_KEY_SHED, true))
		offer(finding, &cure,
		      "If a late answer is of no use, drop stale tasks and answer the rest quickly");
	offer_fairness(p, finding);
}
