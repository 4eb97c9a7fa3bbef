// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What becomes of a task that is submitted. */
#include "internal.h"

static bool grows_eagerly(struct executor *ex)
{
	return ex->config.growth == KPOOL_GROW_EAGER && worker_count(ex) < ex->config.max_size;
}

/* A worker whose task has reported counts as idle, unless blocked submitters are ahead in line. */
static s64 nr_about_to_take(struct executor *ex)
{
	return list_empty(&ex->blocked) ? nr_reporting(ex) : 0;
}

static bool wants_worker(struct executor *ex)
{
	/* Tasks that are stranded without any worker keep their place in line. */
	if (!worker_count(ex))
		return !queue_length(ex);
	return worker_count(ex) < ex->config.core_size ||
	       (grows_eagerly(ex) && backlog(ex) >= nr_about_to_take(ex));
}

bool must_await_turn(struct executor *ex, const struct kpool_task *task)
{
	return strand_is_busy(ex, task) || fair_is_capped(ex, task);
}

enum route choose_route(struct executor *ex, const struct kpool_task *task, bool may_spawn)
{
	assert_locked(ex);
	if (unlikely(ex->stats.uncollected) && owner_room(ex, task) <= 0)
		return ROUTE_NONE;
	/* No worker could take it, idle or new, so it needs a place of its own. */
	if (must_await_turn(ex, task) && (!strand_is_ending(ex, task) || fair_is_capped(ex, task)))
		return free_capacity(ex) > nr_queued(ex) ? ROUTE_QUEUE : ROUTE_NONE;

	if (may_spawn && wants_worker(ex))
		return ROUTE_WORKER;
	if (queue_room(ex) > -nr_about_to_take(ex))
		return ROUTE_QUEUE;
	if (may_spawn && worker_count(ex) < ex->limit)
		return ROUTE_WORKER;
	return ROUTE_NONE;
}

/* How many plain tasks would take ROUTE_QUEUE and need no more than a wake-up. */
static s64 credit(struct executor *ex)
{
	s64 room;

	assert_locked(ex);
	if (exec_state(ex) != KPOOL_RUNNING || worker_count(ex) < least_workers(ex))
		return 0;
	if (ex->nr_sealed || !expiry_is_watched(ex) || !list_empty(&ex->blocked) ||
	    ex->fair.nr_caps)
		return 0;
	/* In these the first task that has to wait starts a worker, or the watch for blocking. */
	if (grows_eagerly(ex) || policies_watch_next_task(ex) ||
	    (ex->config.growth == KPOOL_GROW_ON_BLOCK && !blocking_is_watched(ex)))
		room = -backlog(ex);
	else
		room = min(queue_room(ex), alerts_credit(ex));
	if (ex->fair.contested)
		room = min_t(s64, room, FAIR_BATCH);
	return unlikely(ex->stats.uncollected) ? min(room, owner_room(ex, NULL)) : room;
}

/* Tells submitters what they may do under in.lock alone. */
void admission_grant(struct executor *ex)
{
	ex->in.credit = credit(ex);
	if (unlikely(ex->strands.nr_spare || ex->in.unsorted.most))
		strands_grant(ex);
}

/* Queues @task, even past the capacity, and orders the worker that it would have started. */
void admit_due(struct executor *ex, struct kpool_task *task)
{
	if (choose_route(ex, task, !backing_off(ex)) == ROUTE_WORKER)
		order_workers(ex, 1);
	task_enter(ex, task);
}

static int accept_queued(struct executor *ex, struct kpool_task *task)
{
	count_accepted(ex, task);
	task_enter(ex, task);
	return KPOOL_DUTY_NONE;
}

/* The task counts as accepted only once its worker has started. */
static int accept_first(struct executor *ex, struct kpool_task *task, struct submission *sub,
			struct duty *duty)
{
	/* A strand's order and a tenant's cap are kept by the queue, and a start may fail. */
	if ((sub->flags & EXEC_SUBMIT_ATOMIC) || task_strand(task) || ex->fair.nr_caps) {
		order_workers(ex, 1);
		return accept_queued(ex, task);
	}
	reserve_workers(ex, 1);
	ex->nr_busy++;
	ex->nr_first++;
	return duty_assign(ex, duty, KPOOL_DUTY_SPAWN, task, 0);
}

static int accept_delayed(struct executor *ex, struct kpool_task *task)
{
	if (timers_are_full(ex, task)) {
		count_overload(ex, task);
		return -ENOSPC;
	}
	count_accepted(ex, task);
	task_delay(ex, task, time_add(clock_now(), task->priv.tick));
	return KPOOL_DUTY_NONE;
}

static int run_on_caller(struct executor *ex, struct kpool_task *task, struct submission *sub,
			 struct duty *duty)
{
	count_accepted(ex, task);
	duty_run(ex, duty, task);
	duty->give_up = submission_deadline(sub);
	overrun_watch(ex, duty);
	return KPOOL_DUTY_RUN;
}

static int discard(struct executor *ex, struct kpool_task *task, struct submission *sub,
		   struct duty *duty)
{
	struct kpool_task *victim = NULL;

	if (ex->config.reject == KPOOL_REJECT_DISCARD_OLDEST)
		victim = queue_least_wanted(ex);
	if (victim && task_may_drop(ex, victim, KPOOL_KEY_REJECT)) {
		task_withdraw(ex, victim);
		accept_queued(ex, task);
	} else if (task_may_drop(ex, task, KPOOL_KEY_REJECT)) {
		count_accepted(ex, task);
		strand_put(ex, task);
		victim = task;
	} else {
		return -EBUSY;
	}
	task_end_later(ex, victim, -ECANCELED, &ex->stats.discarded);
	return sub->flags & EXEC_SUBMIT_ATOMIC ? KPOOL_DUTY_NONE : task_end_now(ex, victim, duty);
}

/* Its done is left as a chore, since a submitter under these policies expects no callback. */
static bool displace(struct executor *ex, const struct kpool_task *task, enum kpool_reject policy)
{
	struct kpool_task *victim = NULL;

	if (policy == KPOOL_REJECT_ABORT || policy == KPOOL_REJECT_DISCARD)
		victim = queue_displaced_by(ex, task);
	if (victim) {
		count_overload(ex, victim);
		task_drop(ex, victim, -ECANCELED, &ex->stats.discarded);
	}
	return victim;
}

/* The pool's policy, or the one that this kind of submit has in its place. */
static enum kpool_reject policy_for(struct executor *ex, const struct kpool_task *task,
				    unsigned int flags)
{
	enum kpool_reject policy = ex->config.reject;

	if (flags & KPOOL_SUBMIT_WAIT)
		return KPOOL_REJECT_BLOCK;
	if ((flags & EXEC_SUBMIT_FEED) && policy != KPOOL_REJECT_CALLER_RUNS)
		policy = flags & KPOOL_SUBMIT_FROM_TASK ? KPOOL_REJECT_CALLER_RUNS :
							  KPOOL_REJECT_BLOCK;
	if (policy == KPOOL_REJECT_CALLER_RUNS && must_await_turn(ex, task))
		return KPOOL_REJECT_BLOCK;
	return policy;
}

/* A pool's own thread could be the one that has to make the room. */
static bool may_block(const struct submission *sub)
{
	return !(sub->flags & KPOOL_SUBMIT_FROM_TASK) ||
	       ((sub->flags & KPOOL_SUBMIT_WAIT) && submission_deadline(sub) != KPOOL_FOREVER);
}

/* Returns -EINPROGRESS if the submitter is to block. */
static int reject(struct executor *ex, struct kpool_task *task, struct submission *sub,
		  struct duty *duty)
{
	unsigned int flags = sub->flags;
	enum kpool_reject policy = policy_for(ex, task, flags);

	if (displace(ex, task, policy))
		return accept_queued(ex, task);
	if ((policy == KPOOL_REJECT_BLOCK && (flags & EXEC_SUBMIT_NO_BLOCK)) ||
	    (policy == KPOOL_REJECT_CALLER_RUNS && (flags & EXEC_SUBMIT_NO_RUN)))
		policy = KPOOL_REJECT_ABORT;
	if (policy == KPOOL_REJECT_BLOCK && may_block(sub))
		return -EINPROGRESS;

	if (!(flags & EXEC_SUBMIT_FEED))
		count_overload(ex, task);
	if (policy == KPOOL_REJECT_BLOCK)
		return -EDEADLK;
	if (policy == KPOOL_REJECT_ABORT || (flags & KPOOL_SUBMIT_NO_CALLBACK))
		return -EBUSY;
	if (policy == KPOOL_REJECT_CALLER_RUNS)
		return run_on_caller(ex, task, sub, duty);
	return discard(ex, task, sub, duty);
}

/* Returns 0, or why the pool takes no such task now, whatever room it has. */
int admission_refusal(struct executor *ex, const struct kpool_task *task, unsigned int flags)
{
	bool is_inside = (flags & EXEC_SUBMIT_SEQUEL) ||
			 (ex->draining && (flags & KPOOL_SUBMIT_FROM_TASK));

	if (exec_state(ex) > (is_inside ? KPOOL_SHUTDOWN : KPOOL_RUNNING)) {
		ex->stats.rejected++;
		return -ESHUTDOWN;
	}
	return task_is_sealed(ex, task->priv.id) ? -ECANCELED : 0;
}

/* Returns -EINPROGRESS, with nothing changed, if the submitter is to block. */
int admit(struct executor *ex, struct kpool_task *task, struct submission *sub, struct duty *duty)
{
	bool may_spawn = !(sub->flags & KPOOL_SUBMIT_NO_SPAWN);
	int err = admission_refusal(ex, task, sub->flags);

	if (err)
		return err;
	if (!time_until(task_deadline(task))) {
		ex->stats.rejected++;
		return -ETIMEDOUT;
	}
	if (sub->flags & EXEC_SUBMIT_SEQUEL) {
		count_accepted(ex, task);
		admit_due(ex, task);
		return KPOOL_DUTY_NONE;
	}
	if (task->priv.schedule)
		return accept_delayed(ex, task);
	if ((sub->flags & EXEC_SUBMIT_ATOMIC) && backing_off(ex))
		may_spawn = false;

	blocking_refresh(ex);
	fair_meet(ex, task);
	switch (blocked_come_first(ex) ? ROUTE_NONE : choose_route(ex, task, may_spawn)) {
	case ROUTE_WORKER:
		return accept_first(ex, task, sub, duty);
	case ROUTE_QUEUE:
		return accept_queued(ex, task);
	default:
		ex->saturated = true;
		return reject(ex, task, sub, duty);
	}
}
