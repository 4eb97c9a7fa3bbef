// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Which queued task is next. Nothing here scans a list. */
#include "executor/core/internal.h"

static const struct {
	enum kpool_priority priority;
	unsigned int turns; /* that it lets higher priorities take */
} classes[NR_PRIORITIES] = {
	{ KPOOL_PRIORITY_LOW, 16 },
	{ KPOOL_PRIORITY_NORMAL, 8 },
	{ KPOOL_PRIORITY_HIGH, 0 },
};

static struct kpool_task *class_head(struct executor *ex, unsigned int rank)
{
	return first_task(&ex->out.tasks[classes[rank].priority]);
}

void queue_add(struct executor *ex, struct kpool_task *task)
{
	assert_locked(ex);
	list_add_tail(&task->priv.link, &ex->out.tasks[task_priority(task)]);
}

void queue_remove(struct executor *ex, struct kpool_task *task)
{
	assert_locked(ex);
	if (ex->spared_until[task_priority(task)] == &task->priv.link)
		ex->spared_until[task_priority(task)] = task->priv.link.prev;
	list_del(&task->priv.link);
}

/* The highest priority that waits, unless a lower one has let enough turns pass. */
struct kpool_task *queue_next(struct executor *ex)
{
	struct kpool_task *next = NULL;
	unsigned int rank;

	assert_locked(ex);
	for (rank = 0; rank < NR_PRIORITIES; rank++) {
		struct kpool_task *head = class_head(ex, rank);

		if (!head)
			continue;
		if (ex->passed_over[rank] >= classes[rank].turns)
			return head;
		next = head;
	}
	return next;
}

/* @task takes a turn, ahead of the lower priorities. */
void queue_note_turn(struct executor *ex, const struct kpool_task *task)
{
	unsigned int rank;

	assert_locked(ex);
	for (rank = 0; rank < NR_PRIORITIES; rank++) {
		if (classes[rank].priority == task_priority(task)) {
			ex->passed_over[rank] = 0;
			return;
		}
		ex->passed_over[rank] = class_head(ex, rank) ? ex->passed_over[rank] + 1 : 0;
	}
}

/*
 * What DISCARD_OLDEST may drop, if anything. A task that was scheduled is never
 * dropped for want of room; one at the head of its class shields the class.
 */
struct kpool_task *queue_least_wanted(struct executor *ex)
{
	unsigned int rank;

	assert_locked(ex);
	if (backlog(ex) <= 0)
		return NULL;
	for (rank = 0; rank < NR_PRIORITIES; rank++) {
		struct kpool_task *head = class_head(ex, rank);

		if (head)
			return task_may_be_dropped(head) ? head : NULL;
	}
	return NULL;
}

/* The older of @oldest, which may be NULL, and the task after @link in the queue of @priority. */
static struct kpool_task *older(struct executor *ex, struct kpool_task *oldest,
				unsigned int priority, const struct list_head *link)
{
	assert_locked(ex);
	if (link->next == &ex->out.tasks[priority])
		return oldest;
	if (oldest && oldest->priv.queued_at <= task_of(link->next)->priv.queued_at)
		return oldest;
	return task_of(link->next);
}

struct kpool_task *queue_oldest(struct executor *ex)
{
	struct kpool_task *oldest = NULL;
	unsigned int priority;

	for (priority = 0; priority < NR_PRIORITIES; priority++)
		oldest = older(ex, oldest, priority, &ex->out.tasks[priority]);
	return oldest;
}

struct kpool_task *queue_oldest_unspared(struct executor *ex)
{
	struct kpool_task *oldest = NULL;
	unsigned int priority;

	for (priority = 0; priority < NR_PRIORITIES; priority++)
		oldest = older(ex, oldest, priority, ex->spared_until[priority]);
	return oldest;
}

/* For the oldest unspared task, which keeps its place. Only while the pool has a timeout. */
void queue_spare(struct executor *ex, struct kpool_task *task)
{
	ex->spared_until[task_priority(task)] = &task->priv.link;
}

void queue_forget_spared(struct executor *ex)
{
	unsigned int priority;

	for (priority = 0; priority < NR_PRIORITIES; priority++)
		ex->spared_until[priority] = &ex->out.tasks[priority];
}
