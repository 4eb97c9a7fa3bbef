// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Would more workers help? Each step is small enough to be measured, and taken back. */
#include <sched.h>
#include <sys/param.h>
#include <unistd.h>

#include "checks.h"

#define HEADROOM 1.25
#define BLIND_STEP 2 /* times the workers, where nothing tells how many it takes */
#define LARGEST_STEP 4
#define MOST_WORKERS 1024 /* the module's default limit for one user */
#define SOON_NS (5 * NSEC_PER_SEC)

static unsigned int workers_now(const struct patient *p)
{
	return MAX(p->evidence->peak_active, 1);
}

static int usable_cpus(const struct view *view)
{
	cpu_set_t set;

	if (view->info.pid && !sched_getaffinity(view->info.pid, sizeof(set), &set))
		return CPU_COUNT(&set);
	return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

/* Of a task's time, not counting its waits for a CPU. */
static double sleeping_share(const struct patient *p)
{
	double asleep = (double)p->evidence->blocked / p->evidence->looks;

	return asleep ? asleep / (asleep + cpus_used(p->evidence)) : 0;
}

static bool mostly_sleeps(const struct patient *p)
{
	return sleeping_share(p) >= 0.75;
}

/* Beyond this many, workers that sleep as seldom as these only take turns on the CPUs. */
static unsigned int useful_workers(const struct patient *p)
{
	double computing = MAX(1 - sleeping_share(p), 1.0 / MOST_WORKERS);

	return (unsigned int)MIN(usable_cpus(p->view) / computing, MOST_WORKERS);
}

/* What submitters would offer if nothing held them back. */
static double demand(const struct patient *p)
{
	return per_second(p->evidence, offered(p->evidence)) / MAX(1 - blocked_share(p), 0.5);
}

/* By Little's law, where that calls for more workers than there are. Else 0. */
static unsigned int needed_workers(const struct patient *p)
{
	double need = demand(p) * mean_run_ns(p->evidence) / NSEC_PER_SEC;

	return need > 1.1 * workers_now(p) ? (unsigned int)MIN(need * HEADROOM + 1, MOST_WORKERS) :
					     0;
}

static unsigned int next_size(const struct patient *p)
{
	unsigned int now = workers_now(p), needed = needed_workers(p);
	unsigned int size = needed ? MIN(needed, LARGEST_STEP * now) : BLIND_STEP * now;

	if (find_ceiling(p))
		size = MIN(size, BLIND_STEP * now);
	return MIN(size, useful_workers(p));
}

static void tell_need(const struct patient *p, json_t *finding)
{
	if (needed_workers(p))
		tell(finding,
		     "%.0f tasks arrive each second and run for %s, which calls for %u workers; it has %u.",
		     demand(p), time_words((int64_t)mean_run_ns(p->evidence)).text,
		     needed_workers(p), workers_now(p));
	if (mostly_sleeps(p))
		tell(finding,
		     "Workers are blocked, not busy: they sleep through %.0f%% of their tasks' time, so more of them would cost little CPU.",
		     100 * sleeping_share(p));
}

/* A larger size that failed leaves room for a step below it only if it was far larger. */
static const struct phase *near_ceiling(const struct patient *p)
{
	const struct phase *ceiling = find_ceiling(p);

	return ceiling && ceiling->workers <= LARGEST_STEP * workers_now(p) ? ceiling : NULL;
}

/* A few more than there are could not be told from noise. */
static bool is_cpu_bound(const struct patient *p)
{
	return useful_workers(p) < HEADROOM * workers_now(p);
}

static bool is_held_back(const struct patient *p)
{
	return 2 * p->evidence->looks_held_back > p->evidence->looks;
}

bool check_unreachable(const struct patient *p, unsigned int symptoms)
{
	const struct kpool_stats *stats = p->stats;
	struct cure cure = new_cure(p->view);
	json_t *finding;

	if (!(symptoms & (PILES_UP | EXPIRES | DRAINS)) ||
	    (symptoms & DRAINS && time_to_drain_ns(p) < SOON_NS) ||
	    p->view->config.growth != KPOOL_GROW_QUEUE_FULL || symptoms & (REJECTS | BLOCKS) ||
	    stats->pool_size >= stats->max_size || stats->queued >= stats->queue_capacity ||
	    is_held_back(p) || is_cpu_bound(p) || near_ceiling(p))
		return false;

	finding = add_finding(p->findings, p->view->name, "unreachable");
	tell(finding,
	     "max_size %u is unreachable behind this queue: the pool grows past %u workers only when the queue is full, and that is at %s.",
	     stats->max_size, stats->pool_size, queue_words(stats).text);
	tell_symptoms(p, symptoms, finding);
	tell_need(p, finding);
	/* Growth on demand may go all the way to the maximum at once. */
	if (mostly_sleeps(p) && !find_ceiling(p) &&
	    stats->max_size <= 2 * LARGEST_STEP * workers_now(p))
		propose_workers(&cure, stats->max_size, KPOOL_GROW_ON_BLOCK);
	else
		propose_workers(&cure, MIN(next_size(p), stats->max_size), KPOOL_GROW_QUEUE_FULL);
	prescribe(finding, &cure, NEEDS_LESS_WORK);
	offer_adaptive(p, stats->max_size, finding);
	return true;
}

static json_t *say_draining(const struct patient *p)
{
	json_t *finding = add_finding(p->findings, p->view->name, "draining");

	tell(finding,
	     "The backlog is draining: %llu tasks wait, and at this rate none will in %s. No setting needs to change.",
	     p->stats->queued, time_words(time_to_drain_ns(p)).text);
	mark_harmless(finding);
	return finding;
}

static json_t *say_computing(const struct patient *p, unsigned int symptoms)
{
	json_t *finding = add_finding(p->findings, p->view->name, "computing");
	int cpus = usable_cpus(p->view);

	tell(finding, "Its tasks compute, and with %u worker%s it has enough for its %d CPU%s.",
	     workers_now(p), plural(workers_now(p)), cpus, plural(cpus));
	tell_symptoms(p, symptoms, finding);
	mark_incurable(finding, "it needs more CPUs, or less work");
	/* Holding the submitters to the CPUs' pace is what these policies are for. */
	if (!(symptoms & (EXPIRES | SHEDS)) && (symptoms & BLOCKS || RISE(p->evidence, caller_ran)))
		mark_harmless(finding);
	return finding;
}

static json_t *say_at_ceiling(const struct patient *p, unsigned int symptoms)
{
	json_t *finding = add_finding(p->findings, p->view->name, "saturated");
	const struct phase *ceiling = near_ceiling(p), *now = &p->history.now;

	tell(finding,
	     "More workers do not help: %.0f of them finished %.3g tasks a second, and %.0f finish %.3g. What the tasks share, such as a back end, is the limit.",
	     ceiling->workers, ceiling->rate, now->workers, now->rate);
	tell_symptoms(p, symptoms, finding);
	mark_incurable(finding, "that has to get faster, or to be given less work");
	offer_adaptive(p, (unsigned int)ceiling->workers, finding);
	return finding;
}

static json_t *say_incurable(const struct patient *p, unsigned int symptoms, const char *cause,
			     const char *sentence, const char *advice)
{
	json_t *finding = add_finding(p->findings, p->view->name, cause);

	tell(finding, "%s", sentence);
	tell_symptoms(p, symptoms, finding);
	mark_incurable(finding, advice);
	return finding;
}

static json_t *say_too_small(const struct patient *p, unsigned int symptoms)
{
	json_t *finding = add_finding(p->findings, p->view->name, "too_small");
	bool on_block = p->view->config.growth == KPOOL_GROW_ON_BLOCK && mostly_sleeps(p);
	struct cure cure = new_cure(p->view);

	tell(finding, "The pool is too small: %u of at most %u workers are active.", workers_now(p),
	     p->stats->max_size);
	tell_symptoms(p, symptoms, finding);
	tell_need(p, finding);
	propose_workers(&cure, next_size(p),
			on_block ? KPOOL_GROW_ON_BLOCK : KPOOL_GROW_QUEUE_FULL);
	prescribe(finding, &cure, NEEDS_LESS_WORK);
	if (mostly_sleeps(p))
		offer_adaptive(p, LARGEST_STEP * MAX(needed_workers(p), next_size(p)), finding);
	return finding;
}

static bool limits_itself(const struct patient *p)
{
	return p->view->config.growth == KPOOL_GROW_ADAPTIVE &&
	       p->evidence->peak_active < p->stats->max_size;
}

static json_t *diagnose(const struct patient *p, unsigned int symptoms)
{
	if (symptoms & DRAINS)
		return say_draining(p);
	if (RISE(p->evidence, threads_failed))
		return say_incurable(p, symptoms, "no_threads", "It cannot start more workers.",
				     "check the program's limits on processes and memory");
	if (is_held_back(p))
		return say_incurable(
			p, symptoms, "held_back",
			"Workers are free, but tasks wait for their strand or their tenant's cap.",
			NEEDS_LESS_WORK);
	if (p->evidence->peak_active < p->stats->core_size)
		return say_incurable(
			p, symptoms, "not_busy",
			"It had workers to spare at every look, so more would not help.",
			"its tasks come in short bursts, or their timeouts are too short");
	if (is_cpu_bound(p))
		return say_computing(p, symptoms);
	if (limits_itself(p))
		return say_incurable(p, symptoms, "self_limited",
				     words("It has chosen a limit of %s.",
					   limit_words(p->stats).text)
					     .text,
				     "it already takes as many workers as help");
	if (near_ceiling(p))
		return say_at_ceiling(p, symptoms);
	return say_too_small(p, symptoms);
}

bool check_size(const struct patient *p, unsigned int symptoms)
{
	json_t *finding;

	if (!symptoms)
		return false;
	finding = diagnose(p, symptoms);
	if (!has_cure(finding))
		offer_policies(p, symptoms, finding);
	return true;
}
