// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Which queued task is next, and which makes way. The priority is chosen first, then the
 * tenant, then the oldest of its tasks or, under overload, the newest. Nothing scans a list.
 */
#include "executor/core/internal.h"

static const struct {
	enum kpool_priority priority;
	unsigned int turns; /* that it lets higher priorities take */
} classes[NR_PRIORITIES] = {
	{ KPOOL_PRIORITY_LOW, 16 },
	{ KPOOL_PRIORITY_NORMAL, 8 },
	{ KPOOL_PRIORITY_HIGH, 0 },
};

static bool class_is_ready(struct executor *ex, unsigned int rank)
{
	if (ex->fair.contested)
		return ex->fair.turns[classes[rank].priority].top;
	return !list_empty(&ex->out.tasks[classes[rank].priority]);
}

void queue_add(struct executor *ex, struct kpool_task *task)
{
	spin_assert_held(&ex->out.lock);
	if (ex->fair.contested)
		fair_add(ex, task);
	else
		list_add_tail(&task->priv.link, &ex->out.tasks[task_priority(task)]);
}

/* @spared_until belongs to the list that @task is in. */
void unlink_queued(struct kpool_task *task, struct list_head **spared_until)
{
	if (*spared_until == &task->priv.link)
		*spared_until = task->priv.link.prev;
	list_del(&task->priv.link);
}

void queue_remove(struct executor *ex, struct kpool_task *task)
{
	assert_locked(ex);
	if (ex->fair.contested)
		fair_remove(ex, task);
	else
		unlink_queued(task, &ex->spared_until[task_priority(task)]);
}

/* A task that cannot be shed would starve if newer ones passed it. */
static struct kpool_task *next_of_class(struct executor *ex, enum kpool_priority priority)
{
	struct list_head *tasks = &ex->out.tasks[priority];

	if (ex->fair.contested)
		tasks = fair_next(ex, priority);
	return task_of(shed_may_drop(ex, first_task(tasks)) ? tasks->prev : tasks->next);
}

/* The highest priority that waits, unless a lower one has let enough turns pass. */
struct kpool_task *queue_next(struct executor *ex)
{
	unsigned int rank, chosen = NR_PRIORITIES;

	assert_locked(ex);
	for (rank = 0; rank < NR_PRIORITIES; rank++) {
		if (!class_is_ready(ex, rank))
			continue;
		chosen = rank;
		if (ex->out.passed_over[rank] >= classes[rank].turns)
			break;
	}
	return chosen < NR_PRIORITIES ? next_of_class(ex, classes[chosen].priority) : NULL;
}

/* @task, which queue_next() has just chosen, takes its turn ahead of the lower priorities. */
void queue_note_turn(struct executor *ex, const struct kpool_task *task)
{
	unsigned int rank;

	assert_locked(ex);
	if (ex->fair.contested)
		fair_note_turn(ex, task_priority(task));
	for (rank = 0; rank < NR_PRIORITIES; rank++) {
		if (classes[rank].priority == task_priority(task)) {
			ex->out.passed_over[rank] = 0;
			return;
		}
		ex->out.passed_over[rank] = class_is_ready(ex, rank) ?
						    ex->out.passed_over[rank] + 1 :
						    0;
	}
}

/* The lowest priority's tasks, of the tenant who has the most queued. NULL if there are none. */
static struct list_head *least_wanted_tasks(struct executor *ex)
{
	struct tenant *heaviest = fair_heaviest(ex);
	unsigned int rank;

	for (rank = 0; rank < NR_PRIORITIES; rank++) {
		enum kpool_priority priority = classes[rank].priority;
		struct list_head *tasks = heaviest ? &heaviest->lanes[priority].tasks :
						     &ex->out.tasks[priority];

		if (!list_empty(tasks))
			return tasks;
	}
	return NULL;
}

/*
 * What DISCARD_OLDEST may drop, if anything. A task that was scheduled is never
 * dropped for want of room; one at the head of its class shields the class.
 */
struct kpool_task *queue_least_wanted(struct executor *ex)
{
	struct kpool_task *head;

	assert_locked(ex);
	if (backlog(ex) <= 0 && !ex->fair.nr_capped)
		return NULL;
	head = first_task(least_wanted_tasks(ex));
	return task_may_be_dropped(head) ? head : NULL;
}

/*
 * The task that makes way for @task in a full queue, if fairness calls for one: the newest
 * of the tenant who has the most. Tasks that wait behind their strands count as one tenant.
 */
struct kpool_task *queue_displaced_by(struct executor *ex, const struct kpool_task *task)
{
	struct tenant *heaviest = fair_heaviest(ex);
	s64 held = ex->strands.nr_held;
	struct kpool_task *victim = NULL;

	assert_locked(ex);
	if (!ex->config.fair || !ex->fair.contested)
		return NULL;

	if (held > (heaviest ? heaviest->queued : 0)) {
		victim = strand_first_held(ex);
		if (victim->priv.tenant == task->priv.tenant || strand_is_busy(ex, task) ||
		    !fair_is_lighter(ex, task, held, 1))
			return NULL;
	} else if (heaviest && fair_is_lighter(ex, task, heaviest->queued, heaviest->weight)) {
		victim = task_of(least_wanted_tasks(ex)->prev);
	}
	return victim && policy_may_drop(ex, victim, KPOOL_KEY_FAIR) ? victim : NULL;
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
	struct kpool_task *oldest = fair_oldest(ex);
	unsigned int priority;

	for (priority = 0; priority < NR_PRIORITIES; priority++)
		oldest = older(ex, oldest, priority, &ex->out.tasks[priority]);
	return oldest;
}

struct kpool_task *queue_oldest_unspared(struct executor *ex)
{
	struct kpool_task *oldest = fair_oldest_unspared(ex);
	unsigned int priority;

	for (priority = 0; priority < NR_PRIORITIES; priority++)
		oldest = older(ex, oldest, priority, ex->spared_until[priority]);
	return oldest;
}

/* For the oldest unspared task, which keeps its place. Only while the pool has a timeout. */
void queue_spare(struct executor *ex, struct kpool_task *task)
{
	if (ex->fair.contested)
		fair_spare(ex, task);
	else
		ex->spared_until[task_priority(task)] = &task->priv.link;
}

void queue_forget_spared(struct executor *ex)
{
	unsigned int priority;

	for (priority = 0; priority < NR_PRIORITIES; priority++)
		ex->spared_until[priority] = &ex->out.tasks[priority];
}
