// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Threads that wait for a pool or for one of its tasks, and when they wake. */
#include "internal.h"

struct task_waiter {
	struct waiter waiter;
	struct index_node by_task;
	unsigned int runs; /* that have yet to end, or 0 if it waits for a seal to lift */
	bool over;
};

/* Sleeps once, on @list if there is one. Afterwards, woken says if someone meant to wake it. */
int waiter_sleep(struct executor *ex, struct waiter *waiter, struct list_head *list, s64 deadline,
		 bool interruptible)
{
	int err;

	waiter->thread = thread_self();
	waiter->woken = false;
	INIT_LIST_HEAD(&waiter->node);
	if (list)
		list_add_tail(&waiter->node, list);
	err = exec_sleep(ex, deadline, interruptible);
	list_del_init(&waiter->node);
	return err;
}

/* For one that is inside waiter_sleep(). */
void waiter_wake(struct executor *ex, struct waiter *waiter)
{
	assert_locked(ex);
	list_move_tail(&waiter->node, &ex->to_wake);
}

void waiters_wake_all(struct executor *ex, struct list_head *list)
{
	assert_locked(ex);
	list_splice_tail_init(list, &ex->to_wake);
}

static bool has_started_all(const struct executor *ex)
{
	return !ex->nr_spare;
}

void waits_reconcile(struct executor *ex)
{
	if (!list_empty(&ex->idle_waiters) && is_idle(ex))
		waiters_wake_all(ex, &ex->idle_waiters);
	if (!list_empty(&ex->start_waiters) && has_started_all(ex))
		waiters_wake_all(ex, &ex->start_waiters);
}

/* It is enough that the condition held at one moment: a pool may be idle only briefly. */
static int wait_on(struct executor *ex, struct list_head *list,
		   bool (*is_over)(const struct executor *ex), s64 deadline, bool interruptible)
{
	struct waiter waiter = {};
	int err = deadline ? 0 : -ETIMEDOUT;

	while (!waiter.woken && !is_over(ex)) {
		if (err)
			return err;
		err = waiter_sleep(ex, &waiter, list, deadline, interruptible);
	}
	return 0;
}

/* A run of the task has ended, or will not happen. */
static void note_end(struct executor *ex, unsigned long id)
{
	struct index_node *node;

	index_for_each(node, &ex->task_waiters, id) {
		struct task_waiter *waiter = container_of(node, struct task_waiter, by_task);

		if (waiter->over || (waiter->runs && --waiter->runs))
			continue;
		waiter->over = true;
		waiter_wake(ex, &waiter->waiter);
	}
}

void waits_note_duty(struct executor *ex, struct duty *duty)
{
	flush_note_duty(ex, duty);
	if (ex->task_waiters.root && duty->task && (duty->kind != KPOOL_DUTY_SPAWN || duty->sealed))
		note_end(ex, duty->task_id);
}

void waits_note_removal(struct executor *ex, struct kpool_task *task)
{
	flush_forget(ex, task);
	note_end(ex, task->priv.id);
}

static int wait_for_runs(struct executor *ex, unsigned long id, unsigned int runs, s64 deadline,
			 bool interruptible)
{
	struct task_waiter waiter = { .runs = runs };
	int err = deadline ? 0 : -ETIMEDOUT;

	index_add(&ex->task_waiters, &waiter.by_task, id);
	while (!waiter.over && !err)
		err = waiter_sleep(ex, &waiter.waiter, NULL, deadline, interruptible);
	index_remove(&ex->task_waiters, &waiter.by_task);
	return waiter.over ? 0 : err;
}

/* Returns 0, -ETIMEDOUT or -EINTR. @id names the task of KPOOL_WAIT_TASK. */
int exec_wait(struct executor *ex, enum kpool_wait what, unsigned long id, s64 deadline,
	      bool interruptible)
{
	int err = 0;

	if (what == KPOOL_WAIT_TERMINATED)
		return completion_wait(&ex->terminated, deadline, interruptible);

	exec_lock(ex);
	if (what == KPOOL_WAIT_IDLE)
		err = wait_on(ex, &ex->idle_waiters, is_idle, deadline, interruptible);
	else if (what == KPOOL_WAIT_STARTED)
		err = wait_on(ex, &ex->start_waiters, has_started_all, deadline, interruptible);
	while (what == KPOOL_WAIT_TASK && !err && task_is_sealed(ex, id))
		err = wait_for_runs(ex, id, 0, deadline, interruptible);
	exec_unlock(ex);
	return err;
}

static unsigned int count_runs(struct executor *ex, const struct kpool_task *task)
{
	unsigned int runs = 0;
	struct duty *duty;

	review_all(ex);
	if (READ_ONCE(task->priv.waits_in) == ex && task->priv.place != TASK_BLOCKED)
		runs += 1 + (task->priv.place == TASK_ENDING && task->priv.ending.rerun);
	for_each_duty_of(duty, ex, task_id(task)) {
		if (duty->task && duty->kind != KPOOL_DUTY_SPAWN)
			runs += 1 + !!duty->rerun;
	}
	return runs;
}

/* Waits for the runs of @task that have been accepted by now. Returns 0 or -ETIMEDOUT. */
int exec_flush_task(struct executor *ex, const struct kpool_task *task, s64 deadline)
{
	unsigned int runs;
	int err = 0;

	exec_lock(ex);
	runs = count_runs(ex, task);
	if (runs)
		err = wait_for_runs(ex, task_id(task), runs, deadline, false);
	exec_unlock(ex);
	return err;
}
