// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Strands: one task of a key at a time, in the order of their submits. Only the task
 * whose turn it is lies in the queue, so no priority or policy can change the order.
 * A key has a record only while the pool has a task of it.
 *
 * Every call here does nothing for a task that has no strand.
 */
#include "executor/core/internal.h"

#define MAX_SPARE 64

struct strand {
	struct list_head node; /* on holding or on spare */
	struct index_node by_key;
	unsigned long users; /* its tasks, from submit to the end of their run */
	/* One of these has the turn, or nobody has. */
	struct kpool_task *queued;
	struct duty *running;
	struct list_head held;
	struct list_head submitters; /* that are blocked */
};

void strands_init(struct executor *ex)
{
	INIT_LIST_HEAD(&ex->strands.holding);
	INIT_LIST_HEAD(&ex->strands.spare);
}

static struct strand *take_spare(struct executor *ex)
{
	struct strand *strand = list_first_entry(&ex->strands.spare, struct strand, node);

	list_del(&strand->node);
	ex->strands.nr_spare--;
	return strand;
}

static void add_spare(struct executor *ex, struct strand *strand)
{
	list_add(&strand->node, &ex->strands.spare);
	ex->strands.nr_spare++;
}

void strands_destroy(struct executor *ex)
{
	struct list_head *node = ex->strands.spare.next;

	for (; ex->strands.nr_spare; ex->strands.nr_spare--) {
		struct strand *strand = container_of(node, struct strand, node);

		node = node->next;
		mem_free(strand);
	}
}

static struct strand *strand_of(struct executor *ex, const struct kpool_task *task)
{
	struct index_node *node;

	if (!task_strand(task))
		return NULL;
	assert_locked(ex);
	node = index_find(&ex->strands.by_key, task_strand(task));
	return node ? container_of(node, struct strand, by_key) : NULL;
}

/* Returns 0 or -ENOMEM. May drop the locks. */
int strand_get(struct executor *ex, const struct kpool_task *task, bool may_sleep)
{
	struct strand *strand;

	if (!task_strand(task))
		return 0;

	while (!(strand = strand_of(ex, task)) && !ex->strands.nr_spare) {
		exec_unlock(ex);
		strand = mem_zalloc(sizeof(*strand), may_sleep);
		exec_lock(ex);
		if (!strand)
			return -ENOMEM;
		INIT_LIST_HEAD(&strand->held);
		INIT_LIST_HEAD(&strand->submitters);
		add_spare(ex, strand);
	}
	if (!strand) {
		strand = take_spare(ex);
		index_add(&ex->strands.by_key, &strand->by_key, task_strand(task));
	}
	strand->users++;
	return 0;
}

/* For a periodic task, which stays in the pool after its run. @strand may be NULL. */
void strand_keep(struct strand *strand)
{
	if (strand)
		strand->users++;
}

static void put(struct executor *ex, struct strand *strand)
{
	if (--strand->users)
		return;

	index_remove(&ex->strands.by_key, &strand->by_key);
	if (ex->strands.nr_spare < MAX_SPARE)
		add_spare(ex, strand);
	else
		exec_discard(ex, strand);
}

void strand_put(struct executor *ex, const struct kpool_task *task)
{
	struct strand *strand = strand_of(ex, task);

	if (strand)
		put(ex, strand);
}

static bool is_busy(const struct strand *strand)
{
	return strand && (strand->queued || strand->running);
}

bool strand_is_busy(struct executor *ex, const struct kpool_task *task)
{
	return is_busy(strand_of(ex, task));
}

/* Its only task has been reported as ended, so the turn is about to be @task's. */
bool strand_is_ending(struct executor *ex, const struct kpool_task *task)
{
	struct strand *strand = strand_of(ex, task);

	return strand && strand->running && READ_ONCE(strand->running->reported) &&
	       list_empty(&strand->held);
}

/* Returns true if it is the task's turn. Otherwise the task is held back. */
bool strand_enter(struct executor *ex, struct kpool_task *task)
{
	struct strand *strand = strand_of(ex, task);

	if (!is_busy(strand)) {
		if (strand)
			strand->queued = task;
		return true;
	}

	if (list_empty(&strand->held))
		list_add_tail(&strand->node, &ex->strands.holding);
	list_add_tail(&task->priv.link, &strand->held);
	ex->strands.nr_held++;
	return false;
}

static void unlink_held(struct executor *ex, struct strand *strand, struct kpool_task *task)
{
	list_del(&task->priv.link);
	ex->strands.nr_held--;
	if (list_empty(&strand->held))
		list_del(&strand->node);
}

void strand_unlink(struct executor *ex, struct kpool_task *task)
{
	unlink_held(ex, strand_of(ex, task), task);
}

/* The next turn is passed under both locks, so its task should be in the cache by then. */
static void prefetch_held(struct strand *strand)
{
	const char *task = (const char *)first_task(&strand->held);
	size_t offset;

	for (offset = 0; task && offset < sizeof(struct kpool_task); offset += L1_CACHE_BYTES)
		prefetchw(task + offset);
}

static void pass_turn(struct executor *ex, struct strand *strand)
{
	struct kpool_task *next = first_task(&strand->held);

	strand->running = NULL;
	strand->queued = next;
	if (next) {
		list_move_tail(&strand->node, &ex->strands.holding);
		unlink_held(ex, strand, next);
		task_queue(ex, next);
		prefetch_held(strand);
	} else if (!list_empty(&strand->submitters)) {
		waiter_wake(ex, &list_first_entry(&strand->submitters, struct submitter, in_strand)
					 ->waiter);
	}
}

/* @task had the turn, and has left the queue unrun. */
void strand_pass_turn(struct executor *ex, const struct kpool_task *task)
{
	struct strand *strand = strand_of(ex, task);

	if (strand)
		pass_turn(ex, strand);
}

/* The duty keeps the strand, since the task may be gone before that ends. */
struct strand *strand_begin_run(struct executor *ex, const struct kpool_task *task,
				struct duty *duty)
{
	struct strand *strand = strand_of(ex, task);

	if (strand) {
		strand->queued = NULL;
		strand->running = duty;
		happens_after(key_of_number(strand->by_key.key));
	}
	return strand;
}

void strand_end_run(struct executor *ex, struct strand *strand)
{
	happens_before(key_of_number(strand->by_key.key));
	pass_turn(ex, strand);
	put(ex, strand);
}

/* So that a blocked submitter hears of its turn. */
void strand_add_submitter(struct executor *ex, const struct kpool_task *task,
			  struct list_head *node)
{
	struct strand *strand = strand_of(ex, task);

	INIT_LIST_HEAD(node);
	if (strand)
		list_add_tail(node, &strand->submitters);
}

/* These two are for a task that is held back. */
bool strand_runs_here(struct executor *ex, const struct kpool_task *task)
{
	struct duty *running = strand_of(ex, task)->running;

	return running && running->thread == thread_self();
}

/* The task whose turn it is, unless that has begun. */
struct kpool_task *strand_first(struct executor *ex, const struct kpool_task *task)
{
	return strand_of(ex, task)->queued;
}

/* Of the strand that has stood still for longest, or NULL. */
struct kpool_task *strand_first_held(struct executor *ex)
{
	if (list_empty(&ex->strands.holding))
		return NULL;
	return first_task(&list_first_entry(&ex->strands.holding, struct strand, node)->held);
}
