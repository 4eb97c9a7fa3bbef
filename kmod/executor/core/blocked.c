// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Submitters that wait for room, first come, first served. Whoever makes room queues
 * the first one's task on its behalf, so that nobody can take the place while it wakes.
 */
#include "internal.h"

#define MAX_PASSED 32 /* bounds the look under the locks */

#define submitter_of(entry) container_of(entry, struct submitter, node)

/* What keeps @task out need not keep out the submitters behind it. */
static bool may_be_passed(struct executor *ex, const struct kpool_task *task)
{
	return must_await_turn(ex, task) || owner_room(ex, task) <= 0;
}

/* The first in line for whom there is room. */
static struct submitter *next_to_serve(struct executor *ex)
{
	struct submitter *submitter;
	unsigned int passed = 0;

	list_for_each_entry(submitter, &ex->blocked, node) {
		if (submitter->retrying || exec_state(ex) != KPOOL_RUNNING)
			break;
		if (choose_route(ex, submitter->task, !backing_off(ex)) != ROUTE_NONE)
			return submitter;
		if (!may_be_passed(ex, submitter->task) || ++passed == MAX_PASSED)
			break;
	}
	return NULL;
}

/* Room that a blocked submitter can use is its own. */
bool blocked_come_first(struct executor *ex)
{
	return next_to_serve(ex);
}

static void hold_task(struct executor *ex, struct submitter *submitter)
{
	struct kpool_task *task = submitter->task;

	WRITE_ONCE(task->priv.waits_in, ex);
	task->priv.place = TASK_BLOCKED;
	task->priv.submitter = submitter;
}

static void leave(struct executor *ex, struct submitter *submitter)
{
	if (ex->blocked_to_tell == &submitter->node)
		ex->blocked_to_tell = submitter->node.next;
	list_del(&submitter->node);
	list_del(&submitter->in_strand);
	count_blocked(ex, -1);
}

/* Queues the task of a blocked submitter, whose submit then succeeds. */
void blocked_accept(struct executor *ex, struct kpool_task *task)
{
	struct submitter *submitter = task->priv.submitter;

	leave(ex, submitter);
	submitter->task = NULL;
	waiter_wake(ex, &submitter->waiter);
	count_accepted(ex, task);
	admit_due(ex, task);
}

/* The state or the settings have changed, so each has to look again. */
void blocked_tell_all(struct executor *ex)
{
	ex->blocked_to_tell = ex->blocked.next;
}

void blocked_reconcile(struct executor *ex)
{
	struct submitter *submitter;
	unsigned int n;

	for (n = 0; n < WAKEUP_BATCH && (submitter = next_to_serve(ex)); n++)
		blocked_accept(ex, submitter->task);
	for (; n < WAKEUP_BATCH && ex->blocked_to_tell != &ex->blocked; n++) {
		waiter_wake(ex, &submitter_of(ex->blocked_to_tell)->waiter);
		ex->blocked_to_tell = ex->blocked_to_tell->next;
	}
}

static s64 block_deadline(struct executor *ex, const struct kpool_task *task,
			  const struct submission *sub, s64 since)
{
	s64 deadline = min(submission_deadline(sub), task_deadline(task));

	if (sub->flags & (KPOOL_SUBMIT_WAIT | EXEC_SUBMIT_FEED))
		return deadline;
	return min(deadline,
		   time_add(since, max_t(s64, ex->config.block_timeout_ns - sub->waited, 0)));
}

/* It keeps its place in the line meanwhile. */
static int retry(struct executor *ex, struct submitter *submitter, struct submission *sub,
		 struct duty *duty)
{
	int ret;

	WRITE_ONCE(submitter->task->priv.waits_in, NULL);
	sub->flags &= ~KPOOL_SUBMIT_NO_SPAWN;
	if (backing_off(ex))
		sub->flags |= KPOOL_SUBMIT_NO_SPAWN;

	submitter->retrying = true;
	ret = admit(ex, submitter->task, sub, duty);
	submitter->retrying = false;
	return ret;
}

/* Returns as admit(), but never -EINPROGRESS. */
int admit_blocking(struct executor *ex, struct kpool_task *task, struct submission *sub,
		   struct duty *duty)
{
	struct submitter submitter = { .task = task };
	s64 since = clock_now();
	s64 slice_end = time_limit(since, sub->slice);
	int ret = -EINPROGRESS;

	if (let_room_gather(ex, block_deadline(ex, task, sub, since)))
		ret = admit(ex, task, sub, duty);
	if (ret != -EINPROGRESS)
		return ret;

	/* Its own retry can wake it, by discarding the task that it waits behind. */
	INIT_LIST_HEAD(&submitter.waiter.node);
	list_add_tail(&submitter.node, &ex->blocked);
	ex->stats.blocked_submits += !sub->waited;
	count_blocked(ex, 1);
	strand_add_submitter(ex, task, &submitter.in_strand);
	while (ret == -EINPROGRESS) {
		s64 deadline = block_deadline(ex, task, sub, since);
		int err;

		if (!time_until(deadline)) {
			count_overload(ex, task);
			ret = -ETIMEDOUT;
			break;
		}
		hold_task(ex, &submitter);
		err = waiter_sleep(ex, &submitter.waiter, NULL, min(deadline, slice_end), true);
		if (!submitter.task) {
			ret = KPOOL_DUTY_NONE;
			break;
		}
		ret = retry(ex, &submitter, sub, duty);
		if (ret == -EINPROGRESS && (err == -EINTR || !time_until(slice_end)))
			ret = -EINTR;
	}
	if (submitter.task)
		leave(ex, &submitter);
	list_del(&submitter.waiter.node);
	sub->waited = time_add(sub->waited, clock_now() - since);
	return ret;
}
