// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What is running, for an operator who looks for a stuck task, and may interrupt it. */
#include "executor/core/internal.h"

static s64 run_time(const struct duty *duty, s64 now)
{
	return max_t(s64, now - duty->started_at, 0);
}

static bool note_start(struct duty *duty, void *earliest)
{
	if (duty->kind == KPOOL_DUTY_RUN)
		*(s64 *)earliest = min(*(s64 *)earliest, duty->started_at);
	return false;
}

/* On workers and on callers. Only a pool with an observer knows when runs began. */
s64 longest_run(struct executor *ex)
{
	s64 earliest = KPOOL_FOREVER;

	visit_duties(ex, note_start, &earliest);
	return max_t(s64, clock_now() - earliest, 0);
}

/* Returns the function that it runs, or NULL. */
static const void *read_duty(struct executor *ex, const struct duty *duty,
			     struct kpool_worker *view)
{
	spin_assert_held(&ex->out.lock);
	view->busy = duty->kind != KPOOL_DUTY_NONE;
	if (duty->kind != KPOOL_DUTY_RUN)
		return NULL;

	view->run = duty->serial;
	if (ex->observer) {
		view->busy_ns = run_time(duty, clock_now());
		memcpy(view->label, ex->observer->labels[duty->label]->name, sizeof(view->label));
	}
	return duty->function;
}

static void read_worker(struct executor *ex, struct worker *worker, struct kpool_worker *view)
{
	const void *function;

	*view = (struct kpool_worker){
		.tid = thread_id(READ_ONCE(worker->duty.thread)),
		.blocked = !!blocked_run(worker, false),
	};
	spin_take(&ex->out.lock);
	function = read_duty(ex, worker_innermost(worker), view);
	spin_drop(&ex->out.lock);

	view->blocked &= view->busy;
	if (function)
		describe_function(function, view);
	if (view->blocked)
		describe_sleep(view);
}

/* Stores up to @count records of @size bytes, and returns how many. May sleep. */
int read_workers(struct executor *ex, u64 first, char *views, size_t size, size_t count)
{
	struct kpool_worker view;
	struct worker *worker;
	size_t stored = 0;

	mutex_lock(&ex->main_lock);
	list_for_each_entry(worker, &ex->workers, member) {
		if (stored == count)
			break;
		if (first) {
			first--;
			continue;
		}
		read_worker(ex, worker, &view);
		record_copy(views + stored++ * size, size, &view, sizeof(view));
	}
	mutex_unlock(&ex->main_lock);
	return (int)stored;
}

static bool is_run(struct duty *duty, void *serial)
{
	return duty->kind == KPOOL_DUTY_RUN && duty->serial == *(u64 *)serial;
}

/* See kpool_interrupt_run(). @outsider is NULL for the pool's creator. */
int exec_interrupt_run(struct executor *ex, u64 run, const struct kpool_actor *outsider)
{
	struct duty *duty;

	if (outsider && !ex->rules.may_interrupt)
		return -EPERM;

	mutex_lock(&ex->main_lock);
	exec_lock(ex);
	duty = visit_duties(ex, is_run, &run);
	if (duty && !duty->interrupt.raised) {
		alert_interrupt(ex, thread_id(duty->thread), run_time(duty, clock_now()), outsider);
		duty_interrupt(ex, duty);
	}
	exec_unlock(ex);
	mutex_unlock(&ex->main_lock);
	return duty ? 0 : -ESRCH;
}
