// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What becomes of a task that is submitted. */
#include "internal.h"

enum route {
	ROUTE_WORKER, /* as the first task of a new one */
	ROUTE_QUEUE,
	ROUTE_NONE,
};

static s64 queue_room(struct executor *ex)
{
	if (ex->config.queue_capacity == KPOOL_UNBOUNDED)
		return KPOOL_FOREVER;
	return ex->config.queue_capacity - backlog(ex);
}

static bool grows_eagerly(struct executor *ex)
{
	return ex->config.growth == KPOOL_GROW_EAGER && worker_count(ex) < ex->config.max_size;
}

static bool wants_worker(struct executor *ex)
{
	/* Tasks that are stranded without any worker keep their place in line. */
	if (!worker_count(ex))
		return !queue_length(ex);
	return worker_count(ex) < ex->config.core_size || (grows_eagerly(ex) && backlog(ex) >= 0);
}

static enum route choose_route(struct executor *ex, bool may_spawn)
{
	assert_locked(ex);
	if (may_spawn && wants_worker(ex))
		return ROUTE_WORKER;
	if (queue_room(ex) > 0)
		return ROUTE_QUEUE;
	if (may_spawn && worker_count(ex) < ex->limit)
		return ROUTE_WORKER;
	return ROUTE_NONE;
}

/* How many plain tasks would take ROUTE_QUEUE and need no more than a wake-up. */
s64 admission_credit(struct executor *ex)
{
	assert_locked(ex);
	if (exec_state(ex) != KPOOL_RUNNING || worker_count(ex) < least_workers(ex))
		return 0;
	if (ex->nr_sealed || has_timeouts(ex))
		return 0;
	/* In these the first task that has to wait starts a worker, or the watch for blocking. */
	if (grows_eagerly(ex) ||
	    (ex->config.growth == KPOOL_GROW_ON_BLOCK && !blocking_is_watched(ex)))
		return -backlog(ex);
	return min(queue_room(ex), alerts_credit(ex));
}

bool admission_may_unblock(struct executor *ex)
{
	return exec_state(ex) != KPOOL_RUNNING || ex->config.reject != KPOOL_REJECT_BLOCK ||
	       choose_route(ex, !backing_off(ex)) != ROUTE_NONE;
}

/* Queues @task, even past the capacity, and orders the worker that it would have started. */
void admit_due(struct executor *ex, struct kpool_task *task)
{
	if (choose_route(ex, !backing_off(ex)) == ROUTE_WORKER)
		order_workers(ex, 1);
	queue_add(ex, task);
}

static int accept_queued(struct executor *ex, struct kpool_task *task)
{
	count_accepted(ex, task);
	queue_add(ex, task);
	return KPOOL_DUTY_NONE;
}

/* The task counts as accepted only once its worker has started. */
static int accept_first(struct executor *ex, struct kpool_task *task, unsigned int flags,
			struct duty *duty)
{
	if (flags & EXEC_SUBMIT_ATOMIC) {
		order_workers(ex, 1);
		return accept_queued(ex, task);
	}
	reserve_workers(ex, 1);
	ex->nr_busy++;
	ex->nr_first++;
	return duty_assign(ex, duty, KPOOL_DUTY_SPAWN, task, 0);
}

static int discard(struct executor *ex, struct kpool_task *task, unsigned int flags,
		   struct duty *duty)
{
	struct kpool_task *victim = NULL;

	if (ex->config.reject == KPOOL_REJECT_DISCARD_OLDEST)
		victim = queue_least_wanted(ex);
	if (victim) {
		task_withdraw(ex, victim);
		accept_queued(ex, task);
	} else {
		count_accepted(ex, task);
		victim = task;
	}
	ex->stats.discarded++;
	if (!(flags & EXEC_SUBMIT_ATOMIC))
		return duty_assign(ex, duty, KPOOL_DUTY_END, victim, -ECANCELED);

	task_end_later(ex, victim, -ECANCELED);
	return KPOOL_DUTY_NONE;
}

/* Returns -EINPROGRESS if the submitter is to block. */
static int reject(struct executor *ex, struct kpool_task *task, unsigned int flags,
		  struct duty *duty)
{
	enum kpool_reject policy = ex->config.reject;

	if (policy == KPOOL_REJECT_BLOCK || policy == KPOOL_REJECT_CALLER_RUNS) {
		if (flags & KPOOL_SUBMIT_TRY)
			return -EAGAIN;
		if (flags &
		    (policy == KPOOL_REJECT_BLOCK ? EXEC_SUBMIT_NO_BLOCK : EXEC_SUBMIT_NO_RUN))
			policy = KPOOL_REJECT_ABORT;
	}
	if (policy == KPOOL_REJECT_BLOCK && !(flags & KPOOL_SUBMIT_FROM_TASK))
		return -EINPROGRESS;

	count_overload(ex, task);
	if (policy == KPOOL_REJECT_BLOCK)
		return -EDEADLK;
	if (policy == KPOOL_REJECT_ABORT || (flags & KPOOL_SUBMIT_NO_CALLBACK))
		return -EBUSY;
	if (policy != KPOOL_REJECT_CALLER_RUNS)
		return discard(ex, task, flags, duty);

	count_accepted(ex, task);
	return duty_run(ex, duty, task);
}

static int admit(struct executor *ex, struct kpool_task *task, unsigned int flags,
		 struct duty *duty)
{
	bool may_spawn = !(flags & KPOOL_SUBMIT_NO_SPAWN);

	if (exec_state(ex) != KPOOL_RUNNING) {
		ex->stats.rejected++;
		return -ESHUTDOWN;
	}
	if (task_is_sealed(ex, task))
		return -ECANCELED;
	if (task->priv.schedule)
		return timers_add(ex, task);
	if ((flags & EXEC_SUBMIT_ATOMIC) && backing_off(ex))
		may_spawn = false;

	blocking_refresh(ex);
	switch (choose_route(ex, may_spawn)) {
	case ROUTE_WORKER:
		return accept_first(ex, task, flags, duty);
	case ROUTE_QUEUE:
		return accept_queued(ex, task);
	default:
		ex->saturated = true;
		return reject(ex, task, flags, duty);
	}
}

/* A blocked submitter stays on the list throughout, which holds off termination. */
static int admit_blocking(struct executor *ex, struct kpool_task *task, struct submission *sub,
			  struct duty *duty)
{
	struct waiter waiter = { .thread = thread_self() };
	s64 since = clock_now();
	s64 give_up = time_limit(since, sub->slice);
	int ret = -EINPROGRESS;

	list_add_tail(&waiter.node, &ex->blocked);
	ex->stats.blocked_submits += !sub->waited;
	count_blocked(ex, 1);
	while (ret == -EINPROGRESS) {
		s64 left = max_t(s64, ex->config.block_timeout_ns - sub->waited, 0);
		s64 deadline = time_add(since, left);
		unsigned int flags = sub->flags & ~KPOOL_SUBMIT_NO_SPAWN;
		s64 now = clock_now();
		int err;

		if (now >= deadline) {
			count_overload(ex, task);
			ret = -ETIMEDOUT;
			break;
		}
		waiter.woken = false;
		err = now >= give_up ? -EINTR : exec_sleep(ex, min(deadline, give_up), true);
		ret = admit(ex, task, backing_off(ex) ? flags | KPOOL_SUBMIT_NO_SPAWN : flags,
			    duty);
		if (ret == -EINPROGRESS && err == -EINTR)
			ret = -EINTR;
	}
	list_del(&waiter.node);
	count_blocked(ex, -1);
	sub->waited = time_add(sub->waited, clock_now() - since);
	return ret;
}

/* The per-task path: queues the leading tasks that the credit covers. */
static __always_inline unsigned int
enqueue_on_credit(struct executor *ex, struct kpool_task *const *tasks, unsigned int count)
{
	s64 now = observed_time(ex);
	struct wakeup wakeup = {};
	unsigned int n;

	spin_take(&ex->in.lock);
	for (n = 0; n < count && n < ex->in.credit && task_is_plain(tasks[n]); n++) {
		struct kpool_task *task = tasks[n];

		WRITE_ONCE(task->priv.waits_in, ex);
		task->priv.place = TASK_QUEUED;
		task->priv.queued_at = now;
		count_accepted(ex, task);
		list_add_tail(&task->priv.link, &ex->in.tasks);
	}
	ex->in.credit -= n;
	WRITE_ONCE(ex->in.pushed, ex->in.pushed + n);
	if (n && ex->in.may_wake)
		wake_idle_worker(ex, &wakeup);
	spin_drop(&ex->in.lock);
	wakeup_send(&wakeup);
	return n;
}

/*
 * Submits a held task. After SPAWN fails, the caller finishes that duty and
 * submits again with KPOOL_SUBMIT_NO_SPAWN. END may be for another task.
 * Sleeps only to block.
 */
int exec_submit(struct executor *ex, struct kpool_task *task, struct submission *sub,
		struct duty *duty)
{
	int ret;

	if (task->label)
		task->priv.label = exec_label(ex, task->label, !(sub->flags & EXEC_SUBMIT_ATOMIC));
	if (likely(enqueue_on_credit(ex, &task, 1)))
		return KPOOL_DUTY_NONE;

	task->priv.queued_at = observed_time(ex);
	exec_lock(ex);
	ret = admit(ex, task, sub->flags, duty);
	if (ret == -EINPROGRESS)
		ret = admit_blocking(ex, task, sub, duty);
	exec_unlock(ex);
	return ret;
}

static bool enqueue_if_routed(struct executor *ex, struct kpool_task *task)
{
	bool routed;

	exec_lock(ex);
	routed = exec_state(ex) == KPOOL_RUNNING && !task->priv.schedule &&
		 !task_is_sealed(ex, task) && choose_route(ex, true) == ROUTE_QUEUE;
	if (routed)
		accept_queued(ex, task);
	exec_unlock(ex);
	return routed;
}

/* Submits held tasks for as long as they simply join the queue. Returns how many did. */
unsigned int exec_enqueue(struct executor *ex, struct kpool_task *const *tasks, unsigned int count)
{
	unsigned int done;

	for (done = 0; done < count && ex->observer; done++) {
		if (tasks[done]->label)
			tasks[done]->priv.label = exec_label(ex, tasks[done]->label, true);
	}
	for (done = 0; done < count;) {
		unsigned int n = min_t(unsigned int, count - done, LOCKED_BATCH);

		n = enqueue_on_credit(ex, tasks + done, n);
		if (!n && !enqueue_if_routed(ex, tasks[done]))
			break;
		done += n ? n : 1;
	}
	return done;
}
