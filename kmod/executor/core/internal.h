/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the executor's files share. Unless it says otherwise, each needs both locks. */
#ifndef KPOOL_CORE_INTERNAL_H
#define KPOOL_CORE_INTERNAL_H

#include "executor/settings/consent.h"
#include "deadline.h"
#include "executor.h"

/* Tasks that one hold of the locks may move, since they keep interrupts off. */
#define LOCKED_BATCH 256
/* Threads that it may wake, idle workers apart. */
#define WAKEUP_BATCH 4

struct wakeups {
	unsigned int count;
	struct wakeup each[WAKEUP_BATCH + 3];
};

static inline bool wakeups_have_room(const struct wakeups *wakeups)
{
	return wakeups->count < ARRAY_SIZE(wakeups->each);
}

static inline struct wakeup *wakeups_add(struct wakeups *wakeups)
{
	wakeups->each[wakeups->count] = (struct wakeup){};
	return &wakeups->each[wakeups->count++];
}

/* A thread that waits for room. */
struct submitter {
	struct list_head node; /* on blocked */
	struct list_head in_strand;
	struct waiter waiter;
	struct kpool_task *task; /* NULL once that has been accepted */
	bool retrying;
};

enum route {
	ROUTE_WORKER, /* as the first task of a new one */
	ROUTE_QUEUE,
	ROUTE_NONE,
};

static inline struct duty *duty_of_node(struct index_node *node)
{
	return node ? container_of(node, struct duty, by_task) : NULL;
}

#define for_each_duty_of(duty, ex, id)                                             \
	for ((duty) = duty_of_node(index_find(&(ex)->duties_by_task, id)); (duty); \
	     (duty) = duty_of_node(index_next(&(ex)->duties_by_task, &(duty)->by_task)))

/* Before a duty leaves its place on the list. Needs out.lock only. */
static inline void duty_will_move(struct executor *ex, struct duty *duty)
{
	if (unlikely(ex->to_visit == &duty->node))
		ex->to_visit = duty->node.next;
}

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

/* The queued tasks that no tenant's cap keeps from starting. */
static inline s64 nr_ready(const struct executor *ex)
{
	return queue_length(ex) - ex->fair.nr_capped;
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
	return nr_ready(ex) - nr_takers(ex);
}

static inline s64 nr_queued(const struct executor *ex)
{
	return max_t(s64, backlog(ex), 0);
}

static inline unsigned int nr_active(const struct executor *ex)
{
	return ex->nr_busy - ex->nr_first;
}

/* Workers whose task has been reported as ended, but that have yet to come for the next. */
static inline unsigned int nr_reporting(struct executor *ex)
{
	return (unsigned int)atomic_read(&ex->out.reports) - ex->out.reports_seen;
}

/* Tasks that take room, though no worker could take them. */
static inline s64 nr_parked(const struct executor *ex)
{
	return (s64)(ex->strands.nr_held + ex->stats.ending) + ex->fair.nr_capped;
}

/* What workers could start on now. A deque counts once, however many members it holds. */
static inline s64 nr_runnable(const struct executor *ex)
{
	return nr_ready(ex) + ex->nr_offers;
}

/* How many more workers would have something to do. */
static inline s64 demand(const struct executor *ex)
{
	return nr_runnable(ex) - nr_takers(ex);
}

static inline s64 free_capacity(const struct executor *ex)
{
	if (ex->config.queue_capacity == KPOOL_UNBOUNDED)
		return KPOOL_FOREVER / 2;
	return max_t(s64, ex->config.queue_capacity - nr_parked(ex), 0);
}

static inline s64 queue_room(const struct executor *ex)
{
	return free_capacity(ex) - backlog(ex);
}

static inline bool has_waiting_tasks(const struct executor *ex)
{
	return queue_length(ex) || ex->stats.delayed || ex->strands.nr_held;
}

static inline bool is_idle(const struct executor *ex)
{
	return !has_waiting_tasks(ex) && !ex->stats.ending && !ex->nr_duties &&
	       !ex->nr_group_deques;
}

/* Is there a worker that is not busy, or will one start for what waits? */
static inline bool others_can_work(const struct executor *ex)
{
	return nr_takers(ex) > 0 && exec_state(ex) < KPOOL_STOP;
}

/* Needs no lock on the worker's own thread. */
static inline bool worker_has_members(struct worker *worker)
{
	return worker->deque && deque_length(worker->deque);
}

/* In its owner's deque, or running there with no duty. */
static inline bool group_has_private_members(struct kpool_group *group)
{
	/* Pairs with member_ended(). */
	return smp_load_acquire(&group->added) != group->taken;
}

static inline bool group_has_waiting_members(struct kpool_group *group)
{
	return group_has_private_members(group) || !list_empty(&group->deques);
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
 * Needs out.lock only. The next task is only prefetched, since a store to it would wait for
 * that under the lock. So its link back is wrong until queue_merge().
 */
static inline struct kpool_task *queue_pop(struct executor *ex)
{
	struct list_head *ready = &ex->out.tasks[KPOOL_PRIORITY_NORMAL];
	struct list_head *first = ready->next;

	ready->next = first->next;
	if (list_empty(ready)) {
		ready->prev = ready;
	} else {
		prefetchw(ready->next);
		if (ex->timed)
			prefetchw(&task_of(ready->next)->priv.queued_at);
	}
	WRITE_ONCE(ex->out.taken, ex->out.taken + 1);
	return task_of(first);
}

void strands_sort(struct executor *ex);

static inline void queue_merge(struct executor *ex)
{
	struct list_head *ready = &ex->out.tasks[KPOOL_PRIORITY_NORMAL];

	if (unlikely(ex->in.unsorted.count))
		strands_sort(ex);
	ready->next->prev = ready;
	if (unlikely(ex->fair.contested))
		fair_sort(ex);
	list_splice_tail_init(&ex->in.tasks, ready);
}

/* Needs neither lock. With both held, every queued task is in out.tasks. */
static inline void exec_lock(struct executor *ex)
{
	spin_take_giving_way(&ex->out.lock, &ex->out.holds);
	spin_take(&ex->in.lock);
	queue_merge(ex);
}

/* Needs out.lock only. */
static inline u64 next_serial(struct executor *ex)
{
	WRITE_ONCE(ex->out.serial, ex->out.serial + 1);
	return ex->out.serial;
}

/* These four need out.lock only. @now is 0 where no one needs the time. */
static __always_inline void meter_run_begins(struct executor *ex, const struct duty *duty)
{
	if (duty->started_at && ex->metered)
		meter_begin(&ex->meter, duty->started_at);
}

static __always_inline void meter_run_ends(struct executor *ex, const struct duty *duty, s64 now)
{
	if (now && ex->metered && duty->started_at)
		meter_end(&ex->meter, duty->serial, duty->started_at, now - duty->started_at);
}

static __always_inline void run_begins(struct executor *ex, struct duty *duty,
				       struct kpool_task *task, s64 now)
{
	duty->function = now ? task_function(task) : (const void *)task->run;
	duty->started_at = now;
	duty->waited = now ? now - task->priv.queued_at : 0;
	duty->label = task->priv.label;
	meter_run_begins(ex, duty);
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

	meter_run_ends(ex, duty, now);
	trace_kpool_end(ex->name, duty->task, duty->result);
	if (duty->times)
		times_split(duty->times, &sample);
	return sample;
}

static inline s64 observed_time(const struct executor *ex)
{
	return READ_ONCE(ex->timed) ? clock_now() : 0;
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
void exec_unlock_out(struct executor *ex);
void exec_relock(struct executor *ex);
void exec_discard(struct executor *ex, void *memory);
int exec_sleep(struct executor *ex, s64 deadline, bool interruptible);

/* policy/queue.c */
void queue_add(struct executor *ex, struct kpool_task *task);
void unlink_queued(struct kpool_task *task, struct list_head **spared_until);
void queue_remove(struct executor *ex, struct kpool_task *task);
struct kpool_task *queue_next(struct executor *ex);
void queue_note_turn(struct executor *ex, const struct kpool_task *task);
struct kpool_task *queue_least_wanted(struct executor *ex);
struct kpool_task *queue_displaced_by(struct executor *ex, const struct kpool_task *task);
struct kpool_task *queue_oldest(struct executor *ex);
struct kpool_task *queue_oldest_unspared(struct executor *ex);
void queue_spare(struct executor *ex, struct kpool_task *task);
void queue_forget_spared(struct executor *ex);

/* policy/strand.c */
void strands_init(struct executor *ex); /* these two need neither lock */
void strands_destroy(struct executor *ex);
int strand_get(struct executor *ex, const struct kpool_task *task, bool may_sleep);
void strands_grant(struct executor *ex);
struct kpool_task *strand_successor(struct strand *strand);
void strand_keep(struct strand *strand);
void strand_put(struct executor *ex, const struct kpool_task *task);
bool strand_is_ending(struct executor *ex, const struct kpool_task *task);
bool strand_is_busy(struct executor *ex, const struct kpool_task *task);
bool strand_enter(struct executor *ex, struct kpool_task *task);
void strand_unlink(struct executor *ex, struct kpool_task *task);
void strand_pass_turn(struct executor *ex, const struct kpool_task *task);
struct strand *strand_begin_run(struct executor *ex, const struct kpool_task *task,
				struct duty *duty);
void strand_end_run(struct executor *ex, struct strand *strand);
void strand_add_submitter(struct executor *ex, const struct kpool_task *task,
			  struct list_head *node);
bool strand_runs_here(struct executor *ex, const struct kpool_task *task);
struct kpool_task *strand_first(struct executor *ex, const struct kpool_task *task);
struct kpool_task *strand_first_held(struct executor *ex);

/* waiting.c */
void task_queue(struct executor *ex, struct kpool_task *task);
void task_enter(struct executor *ex, struct kpool_task *task);
void task_delay(struct executor *ex, struct kpool_task *task, s64 tick);
void task_unlink(struct executor *ex, struct kpool_task *task);
void task_withdraw(struct executor *ex, struct kpool_task *task);
void task_end_later(struct executor *ex, struct kpool_task *task, int result, u64 *counter);
void task_drop(struct executor *ex, struct kpool_task *task, int result, u64 *counter);
int task_end_now(struct executor *ex, struct kpool_task *task, struct duty *duty);
struct kpool_task *next_unrun(struct executor *ex);

/* uncollected.c */
s64 owner_room(struct executor *ex, const struct kpool_task *task);

/* expiry.c */
void expiry_watch(struct executor *ex, struct kpool_task *task);
void expiry_unwatch(struct executor *ex, struct kpool_task *task);
bool task_expires(struct executor *ex, struct kpool_task *task);
void expiry_check(struct executor *ex, struct kpool_task *task);
bool expiry_is_watched(struct executor *ex);
s64 expiry_of_queue(struct executor *ex);
bool expiry_check_queue(struct executor *ex, s64 now);

/* admission.c */
bool must_await_turn(struct executor *ex, const struct kpool_task *task);
enum route choose_route(struct executor *ex, const struct kpool_task *task, bool may_spawn);
void admission_grant(struct executor *ex);
int admission_refusal(struct executor *ex, const struct kpool_task *task, unsigned int flags);
void admit_due(struct executor *ex, struct kpool_task *task);
int admit(struct executor *ex, struct kpool_task *task, struct submission *sub, struct duty *duty);

/* blocked.c */
bool blocked_come_first(struct executor *ex);
void blocked_accept(struct executor *ex, struct kpool_task *task);
void blocked_tell_all(struct executor *ex);
void blocked_reconcile(struct executor *ex);
int admit_blocking(struct executor *ex, struct kpool_task *task, struct submission *sub,
		   struct duty *duty);

/* idle.c */
bool workers_must_leave(struct executor *ex);
void enter_idle(struct executor *ex, struct worker *worker);
void note_awake(struct executor *ex, struct worker *worker);
void leave_idle(struct executor *ex, struct worker *worker);
void wake_idle_worker(struct executor *ex, struct wakeup *wakeup); /* needs in.lock only */
s64 retirement_time(struct executor *ex, const struct worker *worker);
void idle_reconcile(struct executor *ex, struct wakeups *wakeups);
bool idle_spin(struct executor *ex, struct worker *worker);
int idle_sleep(struct executor *ex, struct worker *worker, s64 deadline);

/* gather.c */
void let_tasks_gather(struct executor *ex);
bool may_pass_newcomers(struct executor *ex);
bool let_room_gather(struct executor *ex, s64 deadline);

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
void blocking_sample(struct executor *ex); /* needs neither lock */

/* duty.c */
int duty_assign(struct executor *ex, struct duty *duty, enum kpool_duty_kind kind,
		struct kpool_task *task, int result);
int duty_run(struct executor *ex, struct duty *duty, struct kpool_task *task);
int duty_assign_member(struct executor *ex, struct duty *duty, const struct member *member);
void duty_conclude(struct executor *ex, struct duty *duty);
unsigned int pending_chores(struct executor *ex);

/* review.c */
void review_all_again(struct executor *ex);
bool review_some(struct executor *ex);
void review_all(struct executor *ex);
struct duty *visit_duties(struct executor *ex, bool (*visit)(struct duty *duty, void *arg),
			  void *arg);
bool task_is_sealed(struct executor *ex, unsigned long id);
void duty_seal(struct executor *ex, struct duty *duty);

/* interrupt.c */
void interrupt_raise(struct executor *ex, struct interrupt *interrupt, struct port_thread *thread);
void interrupt_withdraw(struct executor *ex, struct interrupt *interrupt);
void interrupts_send(struct executor *ex, struct wakeups *wakeups);
bool interrupts_repeat_one(struct executor *ex, s64 now);
void duty_interrupt(struct executor *ex, struct duty *duty);

/* overrun.c */
void overrun_watch(struct executor *ex, struct duty *duty);
void overrun_unwatch(struct executor *ex, struct duty *duty);
bool overrun_check_one(struct executor *ex, s64 now);

/* trigger.c */
void trigger_rerun(struct executor *ex, struct duty *duty);

/* members.c */
void deque_abandon(struct executor *ex, struct worker *worker);
void members_leave_behind(struct executor *ex, struct worker *worker);
bool members_add(struct executor *ex, const struct member *member);
void members_add_deque(struct executor *ex, struct kpool_group *group, struct deque *deque);
bool members_next(struct executor *ex, struct member *member);
bool members_next_of(struct executor *ex, struct kpool_group *group, struct deque *own,
		     struct member *member);
bool members_next_below(struct executor *ex, struct kpool_group *group, struct deque *own,
			struct member *member);
bool members_take(struct executor *ex, struct duty *duty);

/* group.c */
void group_share(struct executor *ex, struct kpool_group *group);
void group_fail(struct executor *ex, struct kpool_group *group, int result);
int member_start(struct executor *ex, struct duty *duty, const struct member *member,
		 struct deque *own);
void group_member_ends(struct executor *ex, struct duty *duty);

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
int waiter_sleep(struct executor *ex, struct waiter *waiter, struct list_head *list, s64 deadline,
		 bool interruptible);
void waiter_wake(struct executor *ex, struct waiter *waiter);
void waiters_wake_all(struct executor *ex, struct list_head *list);
void waits_reconcile(struct executor *ex);
void waits_note_duty(struct executor *ex, struct duty *duty);
void waits_note_removal(struct executor *ex, struct kpool_task *task);

/* flush.c */
bool flush_take(struct executor *ex, struct kpool_task *task);
void flush_forget(struct executor *ex, struct kpool_task *task);
void flush_note_duty(struct executor *ex, struct duty *duty);
void flush_add_rerun(struct executor *ex, struct duty *duty);

/* timers.c */
bool timers_are_full(struct executor *ex, const struct kpool_task *task);
bool timers_repeat(struct executor *ex, struct kpool_task *task);
bool task_is_stale(struct executor *ex, struct kpool_task *task);
s64 timers_next_tick(struct executor *ex);

#endif
