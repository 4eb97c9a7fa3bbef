// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Tasks that do not end. More workers would only hide them. */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "../proc.h"
#include "checks.h"

#define LONGEST_CHAIN 64 /* of threads that wait for each other's mutexes */
#define OUTLIER 10 /* times the longest run that has ended */
#define MOST_NAMED 8

struct suspect {
	const struct kpool_worker *worker;
	struct lock_wait wait;
	bool deadlocked;
};

/* Whether following the mutexes' owners from @owner comes round in a circle. */
static bool leads_to_a_cycle(int pid, int owner)
{
	for (int i = 0; owner && i < LONGEST_CHAIN; i++)
		owner = read_lock_wait(pid, owner).owner;
	return owner;
}

/* Of the runs that have ended with that label, or with NULL any. 0 if there are none. */
static int64_t longest_ended_ns(const struct view *view, const char *label)
{
	int64_t longest = 0;

	for (size_t i = 0; i < view->nr_labels; i++)
		if (!label || !strcmp(label, view->labels[i].name))
			longest = MAX(longest,
				      kpool_histogram_quantile(&view->labels[i].run, 1000000));
	return longest;
}

/*
 * Short of a proof, or of the age that the operator calls too long, it takes two of three signs:
 * the whole pool has stalled; the task waits with no time limit; it is far older than any before.
 */
static bool examine(const struct patient *p, struct suspect *suspect)
{
	const struct kpool_worker *worker = suspect->worker;
	bool stalled = has_stalled(p->evidence), too_long = worker->busy_ns >= p->too_long_ns;
	int64_t longest;
	int tid;

	if (!worker->busy || (!too_long && worker->busy_ns < observed_ns(p->evidence)))
		return false;

	tid = has_kthreads(p->view) ? 0 : worker_thread(p->view, worker);
	if (tid)
		suspect->wait = read_lock_wait(p->view->info.pid, tid);
	suspect->deadlocked = leads_to_a_cycle(p->view->info.pid, suspect->wait.owner);
	longest = longest_ended_ns(p->view, worker->label);
	if (!longest && stalled)
		longest = longest_ended_ns(p->view, NULL);
	/* Its kind has been seen to take as long, or a change of size may be what slows it. */
	if (worker->busy_ns < longest || (p->history.count && !suspect->wait.untimed))
		return suspect->deadlocked || too_long;
	return suspect->deadlocked || too_long ||
	       stalled + suspect->wait.untimed + (longest && worker->busy_ns / OUTLIER > longest) >=
		       2;
}

static int oldest_first(const void *a, const void *b)
{
	return ORDER(((const struct suspect *)b)->worker->busy_ns,
		     ((const struct suspect *)a)->worker->busy_ns);
}

static struct words doing_words(const struct suspect *suspect)
{
	if (suspect->wait.owner)
		return words("waits for a mutex that thread %d holds", suspect->wait.owner);
	if (suspect->wait.untimed)
		return words("waits for another thread, with no time limit");
	if (!suspect->worker->blocked)
		return words("is computing");
	if (*suspect->worker->sleeps_in)
		return words("sleeps in %s", suspect->worker->sleeps_in);
	return words("sleeps");
}

static void tell_suspects(json_t *finding, const struct suspect *suspects, size_t count)
{
	for (size_t i = 0; i < MIN(count, MOST_NAMED); i++) {
		const struct kpool_worker *worker = suspects[i].worker;

		tell(finding, "A task labelled '%s' has run for %s on thread %d%s%s, and %s.",
		     worker->label, time_words(worker->busy_ns).text, worker->tid,
		     *worker->function_name ? ", in " : "", worker->function_name,
		     doing_words(&suspects[i]).text);
	}
	if (count > MOST_NAMED)
		tell(finding, "%zu more are not listed.", count - MOST_NAMED);
}

static bool was_interrupted(const struct patient *p, const struct kpool_worker *worker)
{
	int64_t timeout = p->view->config.run_timeout_ns;
	int64_t began = p->evidence->last.time_ns - worker->busy_ns;

	for (size_t i = 0; i < p->view->nr_events; i++) {
		const struct kpool_event *event = &p->view->events[i];

		/* By the middle of the run that it struck: its end is close to the next. */
		if (event->kind == KPOOL_EVENT_INTERRUPT && event->value == worker->tid &&
		    event->time_ns - event->old_value / 2 > began)
			return true;
	}
	return timeout && worker->busy_ns > timeout;
}

/* Returns " THREAD:RUN" for each of them that an interrupt may still end, to free(). */
static char *list_targets(const struct patient *p, const struct suspect *suspects, size_t count)
{
	size_t size, listed = 0;
	char *targets;
	FILE *text = must(open_memstream(&targets, &size));

	/* Each interrupt is an event, and the pool has to keep those for the next visit. */
	for (size_t i = 0; i < count && listed < KPOOL_EVENTS_KEPT / 2; i++) {
		const struct kpool_worker *worker = suspects[i].worker;

		if (suspects[i].deadlocked || was_interrupted(p, worker))
			continue;
		fprintf(text, " %d:%llu", worker->tid, worker->run);
		listed++;
	}
	fclose(text);
	return must(targets);
}

static void cure_stuck(const struct patient *p, json_t *finding, const struct suspect *suspects,
		       size_t count)
{
	static const char restart[] =
		"what they wait for has to answer, or the program to be restarted";
	char *targets = list_targets(p, suspects, count);
	struct cure cure = new_cure(p->view);

	if (!*targets) {
		if (!suspects->deadlocked)
			tell(finding, "Interrupting has not ended %s.", count > 1 ? "them" : "it");
		mark_incurable(finding, "the program has to be restarted, and mended");
	} else if (p->view->info.rules.may_interrupt) {
		set_cure(finding, command_for("interrupt", p->view->name, targets), NULL);
	} else if (suspects->worker->busy_ns >= p->too_long_ns && !p->view->config.run_timeout_ns) {
		tell(finding, "A run timeout interrupts every task that takes as long.");
		propose_exactly(&cure, KPOOL_KEY_RUN_TIMEOUT, p->too_long_ns);
		prescribe(finding, &cure, restart);
	} else {
		mark_incurable(finding, restart);
	}
	free(targets);
}

static void tell_stall(const struct patient *p, json_t *finding)
{
	tell(finding, "No task ended in %s, and %llu wait.",
	     time_words(observed_ns(p->evidence)).text, p->stats->queued);
}

bool check_stuck(const struct patient *p)
{
	struct suspect *suspects = must(calloc(p->view->nr_workers + 1, sizeof(*suspects)));
	size_t count = 0, deadlocked = 0;
	json_t *finding;

	for (size_t i = 0; i < p->view->nr_workers; i++) {
		suspects[count] = (struct suspect){ .worker = &p->view->workers[i] };
		if (examine(p, &suspects[count]))
			deadlocked += suspects[count++].deadlocked;
	}
	if (!count) {
		free(suspects);
		return false;
	}

	qsort(suspects, count, sizeof(*suspects), oldest_first);
	finding = add_finding(p->findings, p->view->name, deadlocked ? "deadlock" : "stuck");
	tell(finding, "%zu task%s stuck%s.", count, count > 1 ? "s are" : " is",
	     deadlocked ? ", in a deadlock" : "");
	tell_suspects(finding, suspects, count);
	if (has_stalled(p->evidence))
		tell_stall(p, finding);
	set_look(finding, command_for("stack", p->view->name, ""));
	cure_stuck(p, finding, suspects, count);
	free(suspects);
	return true;
}

/* Where no task has ever taken this long, there is no telling slow from stuck. */
bool check_stall(const struct patient *p)
{
	const struct evidence *evidence = p->evidence;
	json_t *finding;

	if (!has_stalled(evidence) ||
	    p->stats->longest_run_ns / 2 < longest_ended_ns(p->view, NULL) ||
	    2 * evidence->blocked < evidence->busy)
		return false;

	finding = add_finding(p->findings, p->view->name, "stalled");
	tell_stall(p, finding);
	tell(finding,
	     "Its %u busy worker%s been asleep in the same task throughout: stuck, or slower than that. Observing for longer, with --for, tells which.",
	     p->stats->active, p->stats->active > 1 ? "s have each" : " has");
	set_look(finding, command_for("stack", p->view->name, ""));
	mark_incurable(finding, "until tasks end, more workers may only get stuck too");
	return true;
}
