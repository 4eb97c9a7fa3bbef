/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the executor's files share. Unless it says otherwise, each needs both locks. */
#ifndef KPOOL_CORE_INTERNAL_H
#define KPOOL_CORE_INTERNAL_H

#include "executor/settings/config.h"
#include "deadline.h"
#include "executor.h"

/* Tasks that one hold of the locks may move, since they keep interrupts off. */
#define LOCKED_BATCH 256

static inline void assert_locked(struct executor *ex)
{
	spin_assert_held(&ex->out.lock);
	spin_assert_held(&ex->in.lock);
}

static inline unsigned int worker_count(const struct executor *ex)
{
	return ctl_count(atomic_read(&ex->ctl));
}

/* Even a core size of 0 keeps one worker while tasks wait. */
static inline unsigned int least_workers(const struct executor *ex)
{
	return max_t(unsigned int, ex->config.core_size, 1);
}

static inline s64 queue_length(const struct executor *ex)
{
	return (s64)(ex->in.pushed - ex->out.taken);
}

/*
 * Workers that will take a task without ending one first. That many tasks do
 * not count against the capacity, which is all that direct hand-off is.
 */
static inline s64 nr_takers(const struct executor *ex)
{
	if (ex->nr_busy >= ex->limit)
		return 0;
	return min(ex->nr_idle + ex->nr_spare, ex->limit - ex->nr_busy);
}

/* Tasks that no worker is on its way to. Negative if takers are left over. */
static inline s64 backlog(const struct executor *ex)
{
	return queue_length(ex) - nr_takers(ex);
}

static inline s64 nr_queued(const struct executor *ex)
{
	return max_t(s64, backlog(ex), 0);
}

static inline unsigned int nr_active(const struct executor *ex)
{
	return ex->nr_busy - ex->nr_first;
}

static inline bool has_waiting_tasks(const struct executor *ex)
{
	return queue_length(ex) || ex->stats.delayed;
}

static inline bool is_idle(const struct executor *ex)
{
	return !has_waiting_tasks(ex) && list_empty(&ex->ending) && list_empty(&ex->duties);
}

static inline bool has_timeouts(const struct executor *ex)
{
	return ex->config.queue_timeout_ns || ex->config.run_timeout_ns;
}

static inline bool backing_off(const struct executor *ex)
{
	return ex->retry_at != KPOOL_FOREVER;
}

/*
 * Needs out.lock only. The next task's memory is left alone, so that it stays out
 * of this CPU's cache: its link back is wrong until queue_collect().
 */
static inline struct kpool_task *queue_pop(struct executor *ex)
{
	struct list_head *ready = &ex->out.tasks[KPOOL_PRIORITY_NORMAL];
	struct list_head *first = ready->next;

	ready->next = first->next;
	if (list_empty(ready))
		ready->prev = ready;
	ex->out.taken++;
	return task_of(first);
}

static inline void queue_collect(struct executor *ex)
{
	struct list_head *ready = &ex->out.tasks[KPOOL_PRIORITY_NORMAL];

	ready->next->prev = ready;
	list_splice_tail_init(&ex->in.tasks, ready);
}

/* Needs neither lock. With both held, every queued task is in out.tasks. */
static inline void exec_lock(struct executor *ex)
{
	spin_take(&ex->out.lock);
	spin_take(&ex->in.lock);
	queue_collect(ex);
}

/* These two need out.lock only. @now is 0 where no one needs the time. */
static __always_inline void run_begins(struct executor *ex, struct duty *duty,
				       struct kpool_task *task, s64 now)
{
	duty->function = task->run;
	duty->started_at = now;
	duty->waited = now - task->priv.queued_at;
	duty->label = task->priv.label;
	trace_kpool_start(ex->name, task, duty->label);
}

static __always_inline struct sample run_ends(struct executor *ex, struct duty *duty, s64 now)
{
	struct sample sample = {
		.waited = duty->waited,
		.ran = now - duty->started_at,
		.label = duty->label,
		.failed = duty->result < 0,
	};

	trace_kpool_end(ex->name, duty->task, duty->result);
	if (duty->times)
		times_split(duty->times, &sample);
	return sample;
}

static inline s64 observed_time(const struct executor *ex)
{
	return ex->observer ? clock_now() : 0;
}

static inline void count_accepted(struct executor *ex, const struct kpool_task *task)
{
	spin_assert_held(&ex->in.lock);
	ex->in.accepted++;
	trace_kpool_submit(ex->name, task, task_priority(task));
}

static inline void count_overload(struct executor *ex, const struct kpool_task *task)
{
	ex->stats.rejected++;
	ex->nr_overloads++;
	trace_kpool_reject(ex->name, task, ex->config.reject);
}

/* reconcile.c */
void exec_unlock(struct executor *ex);
int exec_sleep(struct executor *ex, s64 deadline, bool interruptible);

/* queue.c */
void queue_add(struct executor *ex, struct kpool_task *task);
struct kpool_task *queue_next(struct executor *ex);
void queue_note_turn(struct executor *ex, const struct kpool_task *task);
struct kpool_task *queue_least_wanted(struct executor *ex);
struct kpool_task *queue_oldest(struct executor *ex);
void task_withdraw(struct executor *ex, struct kpool_task *task);
void task_end_later(struct executor *ex, struct kpool_task *task, int result);

/* admission.c */
s64 admission_credit(struct executor *ex);
bool admission_may_unblock(struct executor *ex);
void admit_due(struct executor *ex, struct kpool_task *task);

/* worker.c */
bool workers_must_leave(struct executor *ex);
void wake_idle_worker(struct executor *ex, struct wakeup *wakeup); /* needs in.lock only */

/* gather.c */
void let_tasks_gather(struct executor *ex);

/* growth.c */
void reserve_workers(struct executor *ex, unsigned int count);
void order_workers(struct executor *ex, unsigned int count);
int take_order(struct executor *ex, struct duty *duty);
void spawn_failed(struct executor *ex, struct duty *duty);
void growth_reconcile(struct executor *ex);
void growth_reset_limit(struct executor *ex);

/* policy/blocking.c */
void blocking_refresh(struct executor *ex);
void blocking_reconcile(struct executor *ex);
bool blocking_is_watched(struct executor *ex);
bool blocking_has_stand_ins(struct executor *ex);
u64 blocked_run(struct worker *worker, bool often); /* needs main_lock only */
unsigned int blocked_workers(struct executor *ex); /* likewise */
void growth_sample(struct executor *ex); /* needs neither lock */

/* duty.c */
int duty_assign(struct executor *ex, struct duty *duty, enum kpool_duty_kind kind,
		struct kpool_task *task, int result);
int duty_run(struct executor *ex, struct duty *duty, struct kpool_task *task);
void duty_conclude(struct executor *ex, struct duty *duty);
unsigned int pending_chores(struct executor *ex);

/* cancel.c */
struct kpool_task *next_unrun(struct executor *ex);
bool task_is_sealed(struct executor *ex, const struct kpool_task *task);

/* interrupt.c */
void duty_interrupt(struct executor *ex, struct duty *duty);
void watch_run_timeout(struct executor *ex, struct duty *duty);
void scan_duties(struct executor *ex, s64 now);

/* lifecycle.c */
bool may_terminate(struct executor *ex);
void try_terminate(struct executor *ex); /* needs main_lock too */
int announce_next(struct executor *ex, struct duty *duty);
void announce_finish(struct executor *ex, struct duty *duty); /* needs neither lock */

/* labels.c */
struct observer *observer_new(void);
void observer_free(struct observer *observer);
void observer_count(struct executor *ex, const struct sample *sample); /* needs out.lock only */
void tally_flush(struct executor *ex, struct tally *tally); /* likewise */

/* alerts.c */
void alert_setting(struct executor *ex, enum kpool_key key, s64 old,
		   const struct kpool_actor *actor);
void alert_stop(struct executor *ex, const struct kpool_actor *actor);
s64 oldest_wait(struct executor *ex, s64 now);
s64 alerts_reconcile(struct executor *ex);
s64 alerts_credit(struct executor *ex);

/* wait.c */
struct waiter {
	struct list_head node;
	struct port_thread *thread;
	enum kpool_wait what;
	const struct kpool_task *task;
	bool woken;
};

void wake_waiters(struct executor *ex);

/* timers.c */
int timers_add(struct executor *ex, struct kpool_task *task);
bool timers_repeat(struct executor *ex, struct kpool_task *task);
bool task_is_stale(struct executor *ex, struct kpool_task *task);
s64 timers_next_tick(struct executor *ex);

#endif
