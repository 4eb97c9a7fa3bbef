// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* From evidence to causes. A pool whose tasks neither wait nor are refused needs no more workers. */
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "doctor.h"

#define HEADROOM 1.25
#define FEWEST_RUNS 4 /* for a mean run time to be believed */
#define MOST_GROWTH 8 /* in one step that no measurement backs */
#define MOST_WORKERS 1024 /* the module's default limit for one user */
#define RECENT_NS (600 * NSEC_PER_SEC)

struct patient {
	const struct evidence *evidence;
	const struct view *view;
	const struct kpool_stats *stats;
	int64_t span_ns; /* from the first look to the last */
	uint64_t rejected; /* in that span */
	double rate, run_ns; /* tasks offered each second, and their mean run time */
	double need; /* workers that those keep busy, or 0 if it is unknown */
	bool waiting; /* a task has been queued for the whole span */
	bool full; /* rejecting, with no room at most looks */
	bool blocked;
};

static __printf(2, 3) void tell(const struct view *view, const char *format, ...)
{
	char sentence[512], *safe;
	va_list args;

	va_start(args, format);
	vsnprintf(sentence, sizeof(sentence), format, args);
	va_end(args);
	safe = printable(sentence);
	printf("%s: %s\n", view->name, safe);
	free(safe);
}

void sum_runs(const struct view *view, uint64_t *runs, uint64_t *run_ns)
{
	*runs = 0;
	*run_ns = 0;
	for (size_t i = 0; i < view->nr_labels; i++) {
		*runs += view->labels[i].count;
		*run_ns += view->labels[i].run.sum_ns;
	}
}

/* Little's law. A task that its caller ran, or that was discarded, is also among the accepted. */
static void measure_need(struct patient *p)
{
	const struct kpool_stats *first = &p->evidence->first, *last = p->stats;
	uint64_t twice = last->caller_ran - first->caller_ran + last->discarded - first->discarded;
	uint64_t offered = last->accepted - first->accepted + p->rejected - MIN(twice, p->rejected);
	uint64_t runs, run_ns;

	sum_runs(p->view, &runs, &run_ns);
	runs -= p->evidence->first_runs;
	if (runs < FEWEST_RUNS)
		return;
	p->rate = (double)offered * NSEC_PER_SEC / (double)p->span_ns;
	p->run_ns = (double)(run_ns - p->evidence->first_run_ns) / (double)runs;
	p->need = p->rate * p->run_ns / NSEC_PER_SEC;
}

static struct patient examine(const struct evidence *evidence)
{
	const struct kpool_stats *stats = &evidence->last.stats;
	struct patient p = {
		.evidence = evidence,
		.view = &evidence->last,
		.stats = stats,
		.span_ns = MAX(stats->uptime_ns - evidence->first.uptime_ns, 1),
		.rejected = stats->rejected - evidence->first.rejected,
		.blocked = evidence->busy && 4 * evidence->blocked >= 3 * evidence->busy,
	};

	p.waiting = evidence->looks_queued == evidence->looks && stats->oldest_wait_ns >= p.span_ns;
	p.full = p.rejected && 2 * evidence->looks_full > evidence->looks;
	measure_need(&p);
	return p;
}

/* Beyond this many, workers that block as seldom as these only take turns on the CPUs. */
static double useful_workers(const struct patient *p)
{
	uint64_t running = p->evidence->busy - p->evidence->blocked;
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	cpu_set_t set;

	if (p->blocked || !running)
		return MOST_WORKERS;
	if (p->view->info.pid && !sched_getaffinity(p->view->info.pid, sizeof(set), &set))
		cpus = CPU_COUNT(&set);
	return MIN((double)cpus * (double)p->evidence->busy / (double)running, MOST_WORKERS);
}

static const struct kpool_worker *longest_busy(const struct view *view)
{
	const struct kpool_worker *longest = NULL;

	for (size_t i = 0; i < view->nr_workers; i++)
		if (view->workers[i].busy &&
		    (!longest || view->workers[i].busy_ns > longest->busy_ns))
			longest = &view->workers[i];
	return longest;
}

static bool is_unreachable(const struct patient *p)
{
	return p->view->config.growth == KPOOL_GROW_QUEUE_FULL &&
	       p->stats->pool_size < p->stats->max_size && p->stats->queued && !p->full &&
	       p->stats->queued < p->stats->queue_capacity;
}

static void tell_symptoms(const struct patient *p)
{
	const struct kpool_worker *worker = longest_busy(p->view);
	const struct kpool_stats *stats = p->stats;

	if (p->full)
		tell(p->view,
		     "The pool is too small: with %u of at most %u workers active and a queue of %u, it rejected %llu tasks in %s.",
		     stats->active, stats->max_size, stats->queue_capacity,
		     (unsigned long long)p->rejected, time_words(p->span_ns).text);
	else if (is_unreachable(p))
		tell(p->view,
		     "max_size %u is unreachable behind this queue: the pool grows past %u workers only when the queue is full, and that is at %s. The oldest task has waited %s.",
		     stats->max_size, stats->pool_size, queue_words(stats).text,
		     oldest_words(stats).text);
	else
		tell(p->view, "Tasks are piling up: %llu wait, the oldest for %s.", stats->queued,
		     oldest_words(stats).text);

	if (p->blocked && worker)
		tell(p->view,
		     "Workers are blocked, not busy: they sleep through %u%% of their tasks' time, the longest in '%s' for %s. More of them would cost little CPU.",
		     (unsigned int)(100 * p->evidence->blocked / p->evidence->busy), worker->label,
		     time_words(worker->busy_ns).text);
}

/* Where nothing ends there is no run time to go by, only the tasks that are in sight. */
static double guess_size(const struct patient *p)
{
	uint64_t in_sight = p->stats->active + p->stats->queued + p->evidence->peak_rejected;

	return (double)MIN(in_sight, (uint64_t)MOST_GROWTH * MAX(p->stats->active, 1));
}

static bool check_size(const struct patient *p)
{
	bool outrun = p->need > 1.1 * p->stats->pool_size &&
		      (p->full || p->evidence->looks_queued == p->evidence->looks);
	enum kpool_growth growth = p->blocked ? KPOOL_GROW_ON_BLOCK : KPOOL_GROW_EAGER;
	double size = outrun ? p->need * HEADROOM + 1 : guess_size(p), useful = useful_workers(p);
	struct cure cure = { .view = p->view };

	/* A backlog in front of workers that compute, or that keep up, is what a queue is for. */
	if (!outrun && !p->full && !(p->waiting && (p->blocked || is_unreachable(p))))
		return false;

	tell_symptoms(p);
	if (outrun)
		tell(p->view,
		     "%.0f tasks arrive each second and run for %s, which calls for %.0f workers; it has %u.",
		     p->rate, time_words((int64_t)p->run_ns).text, size - 0.5, p->stats->pool_size);
	if (size > useful && !p->blocked)
		tell(p->view, "Its tasks compute, so its CPUs can keep only %u workers going.",
		     (unsigned int)useful);

	propose_workers(&cure, (unsigned int)MIN(size, useful),
			outrun ? KPOOL_GROW_QUEUE_FULL : growth);
	print_cure(&cure);
	return true;
}

/* Returns how many bursts the pool remembers since it was last given other sizes. */
static unsigned int recall_bursts(const struct view *view, uint64_t *largest)
{
	unsigned int bursts = 0;
	int64_t now = now_ns();

	*largest = 0;
	for (size_t i = 0; i < view->nr_events; i++) {
		const struct kpool_event *event = &view->events[i];

		if (event->kind == KPOOL_EVENT_SETTING && event->key <= KPOOL_KEY_QUEUE_CAPACITY) {
			bursts = 0;
			*largest = 0;
		}
		if (event->kind != KPOOL_EVENT_REJECTIONS || event->time_ns < now - RECENT_NS)
			continue;
		bursts += !event->recovered;
		if (bursts)
			*largest = MAX(*largest, (uint64_t)event->value);
	}
	return bursts;
}

static bool check_bursts(const struct patient *p)
{
	uint64_t capacity = p->stats->queue_capacity, largest;
	unsigned int bursts = recall_bursts(p->view, &largest);
	struct cure cure = { .view = p->view };

	/* Under caller_runs a rejection loses nothing: it is how the program paces itself. */
	if (p->view->config.reject == KPOOL_REJECT_CALLER_RUNS || capacity == KPOOL_UNBOUNDED ||
	    (!p->rejected && bursts < 2))
		return false;

	largest = MIN(MAX(largest, p->evidence->peak_rejected), KPOOL_MAX_CAPACITY);
	tell(p->view,
	     "Rejections come in bursts, of up to %llu tasks, with room to spare between them. A queue of %u is too short to carry one over.",
	     (unsigned long long)largest, p->stats->queue_capacity);
	/* Twice, since a look may have fallen in the middle of a burst. */
	propose(&cure, KPOOL_KEY_QUEUE_CAPACITY, (int64_t)capacity,
		(int64_t)MIN(capacity + 2 * largest, KPOOL_MAX_CAPACITY));
	print_cure(&cure);
	return true;
}

static bool check_timers(const struct patient *p)
{
	unsigned int limit = p->view->config.max_delayed;
	struct cure cure = { .view = p->view };

	if (!p->rejected || !p->stats->delayed || p->stats->delayed < limit - limit / 10)
		return false;

	tell(p->view, "It refuses to schedule more tasks: %llu wait for their time, of at most %u.",
	     p->stats->delayed, limit);
	propose(&cure, KPOOL_KEY_MAX_DELAYED, limit, MIN(2LL * limit, KPOOL_MAX_CAPACITY));
	print_cure(&cure);
	return true;
}

static bool check_long_task(const struct view *view, int64_t too_long_ns)
{
	const struct kpool_worker *worker = longest_busy(view);
	int64_t timeout = view->config.run_timeout_ns;
	struct cure cure = { .view = view };

	if (!worker || worker->busy_ns < too_long_ns || timeout > worker->busy_ns)
		return false;

	tell(view, "A task labelled '%s' has run for %s on thread %d, which is %s.", worker->label,
	     time_words(worker->busy_ns).text, worker->tid, worker_state(worker));
	if (timeout) {
		printf("  It is past run_timeout_ms. If it stays, it ignores interrupts; see where it is with: gdb -p %d -batch -ex 'thread apply all bt'\n",
		       view->info.pid ?: worker->tid);
		return true;
	}
	puts("  A run timeout interrupts it, and any other task that takes as long.");
	propose(&cure, KPOOL_KEY_RUN_TIMEOUT, 0, too_long_ns);
	print_cure(&cure);
	return true;
}

bool diagnose(const struct evidence *evidence, int64_t too_long_ns)
{
	struct patient p = examine(evidence);
	bool found = false;

	/* A pool that is shut down rejects on purpose, and will not need more workers. */
	if (p.stats->state == KPOOL_RUNNING)
		found = check_size(&p) || check_timers(&p) || check_bursts(&p);
	return check_long_task(p.view, too_long_ns) || found;
}
