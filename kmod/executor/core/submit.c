// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The ways into the executor for a held task. */
#include "internal.h"

/* An idle worker is not to be woken for a task that may have to be held back. */
static bool note_unsorted(struct executor *ex, struct kpool_task *task, s64 credit)
{
	struct unsorted *unsorted = &ex->in.unsorted;

	if (unsorted->count >= unsorted->most || credit <= unsorted->reserve || ex->in.may_wake)
		return false;
	unsorted->tasks[unsorted->count++] = task;
	return true;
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

		if (unlikely(ex->tells_tenants) && task->priv.tenant != ex->in.tenant &&
		    !ex->fair.contested)
			break;
		if (unlikely(task->priv.flags & TASK_HAS_STRAND) &&
		    !note_unsorted(ex, task, ex->in.credit - n))
			break;
		WRITE_ONCE(task->priv.waits_in, ex);
		task->priv.place = TASK_QUEUED;
		task->priv.colour = ex->in.colour;
		if (now)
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

static __always_inline void label_task(struct executor *ex, struct kpool_task *task, bool may_sleep)
{
	if (task->label)
		task->priv.label = exec_label(ex, task->label, may_sleep);
	if (unlikely(READ_ONCE(ex->tells_tenants)))
		tenant_identify(task);
}

/*
 * Queues a task if that is all there is to do. Unlike every other call, it leaves the
 * executor alone once the task can run, and so needs nothing to keep the pool alive.
 */
bool exec_try_submit(struct executor *ex, struct kpool_task *task)
{
	label_task(ex, task, true);
	return enqueue_on_credit(ex, &task, 1);
}

/*
 * After SPAWN fails, the caller finishes that duty and submits again with
 * KPOOL_SUBMIT_NO_SPAWN. END may be for another task. Sleeps only to block.
 */
int exec_submit(struct executor *ex, struct kpool_task *task, struct submission *sub,
		struct duty *duty)
{
	bool may_sleep = !(sub->flags & EXEC_SUBMIT_ATOMIC);
	int ret;

	label_task(ex, task, may_sleep);
	if (enqueue_on_credit(ex, &task, 1))
		return KPOOL_DUTY_NONE;

	task->priv.queued_at = observed_time(ex);
	exec_lock(ex);
	ret = strand_get(ex, task, may_sleep);
	if (!ret) {
		ret = admit(ex, task, sub, duty);
		if (ret == -EINPROGRESS)
			ret = admit_blocking(ex, task, sub, duty);
		if (ret < 0)
			strand_put(ex, task);
	}
	exec_unlock(ex);
	return ret;
}

static bool enqueue_if_routed(struct executor *ex, struct kpool_task *task)
{
	bool routed;

	if (task->priv.schedule || task_strand(task) || !time_until(task_deadline(task)))
		return false;

	exec_lock(ex);
	routed = exec_state(ex) == KPOOL_RUNNING && list_empty(&ex->blocked) &&
		 !task_is_sealed(ex, task->priv.id) && choose_route(ex, task, true) == ROUTE_QUEUE;
	if (routed) {
		count_accepted(ex, task);
		task_enter(ex, task);
	}
	exec_unlock(ex);
	return routed;
}

/* Submits tasks for as long as they simply join the queue. Returns how many did. */
unsigned int exec_enqueue(struct executor *ex, struct kpool_task *const *tasks, unsigned int count)
{
	unsigned int done;

	for (done = 0; done < count; done++)
		label_task(ex, tasks[done], true);
	for (done = 0; done < count;) {
		unsigned int n = min_t(unsigned int, count - done, LOCKED_BATCH);

		n = enqueue_on_credit(ex, tasks + done, n);
		if (!n && !enqueue_if_routed(ex, tasks[done]))
			break;
		done += n ? n : 1;
	}
	return done;
}
