// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Strands: one task of a key at a time, in the order of their submits. Only the task
 * whose turn it is lies in the queue, so no priority or policy can change the order.
 * A key has a record only while the pool has a task of it.
 *
 * A submitter need not look at the strand: it may queue the task as it would any plain one.
 * Whoever takes both locks next sorts such tasks out, before anything else can see them.
 *
 * Every call here does nothing for a task that has no strand.
 */
#include "executor/core/internal.h"

#define MAX_SPARE (2 * MAX_UNSORTED)
#define LOOKAHEAD 8
#define TABLE_AT 128 /* strands */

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
	mem_free(ex->strands.table);
}

/* Keys that count up get neighbouring trees. */
static struct index *tree_of(struct executor *ex, u64 key)
{
	if (!ex->strands.table)
		return &ex->strands.by_key;

	key ^= key >> 2 * PORT_TABLE_BITS;
	key ^= key >> PORT_TABLE_BITS;
	return &ex->strands.table[key & ((1 << PORT_TABLE_BITS) - 1)];
}

/* The records move into a new table in one hold of the locks, so there must not be too many. */
static bool wants_table(const struct strands *strands)
{
	return !strands->table && strands->count >= TABLE_AT &&
	       strands->count <= TABLE_AT + MAX_UNSORTED;
}

/* Drops the locks meanwhile. Without memory, the one tree goes on. */
static void make_table(struct executor *ex)
{
	struct strands *strands = &ex->strands;
	struct index *table;

	exec_unlock(ex);
	table = mem_zalloc(sizeof(*table) << PORT_TABLE_BITS, true);
	exec_lock(ex);
	if (wants_table(strands))
		swap(strands->table, table);
	if (table)
		exec_discard(ex, table);

	while (strands->table && strands->by_key.root) {
		struct index_node *node = strands->by_key.root;

		index_remove(&strands->by_key, node);
		index_add(tree_of(ex, node->key), node, node->key);
	}
}

static struct strand *strand_of(struct executor *ex, const struct kpool_task *task)
{
	struct index_node *node;

	if (!task_strand(task))
		return NULL;
	spin_assert_held(&ex->out.lock);
	node = index_find(tree_of(ex, task_strand(task)), task_strand(task));
	return node ? container_of(node, struct strand, by_key) : NULL;
}

/* Needs a spare record if the strand has none. */
static struct strand *get(struct executor *ex, const struct kpool_task *task)
{
	struct strand *strand = strand_of(ex, task);

	if (!strand) {
		strand = take_spare(ex);
		index_add(tree_of(ex, task_strand(task)), &strand->by_key, task_strand(task));
		ex->strands.count++;
	}
	strand->users++;
	return strand;
}

/* Drops the locks meanwhile. Returns false if there was no memory at all. */
static bool add_spares(struct executor *ex, unsigned int count, bool may_sleep)
{
	struct list_head fresh;
	struct strand *strand;
	unsigned int made;

	INIT_LIST_HEAD(&fresh);
	exec_unlock(ex);
	for (made = 0; made < count && (strand = mem_zalloc(sizeof(*strand), may_sleep)); made++) {
		INIT_LIST_HEAD(&strand->held);
		INIT_LIST_HEAD(&strand->submitters);
		list_add(&strand->node, &fresh);
	}
	exec_lock(ex);
	list_splice_tail_init(&fresh, &ex->strands.spare);
	ex->strands.nr_spare += made;
	return made;
}

/* Returns 0 or -ENOMEM. May drop the locks. The more tasks wait, the more spares it makes. */
int strand_get(struct executor *ex, const struct kpool_task *task, bool may_sleep)
{
	unsigned int wanted;

	if (!task_strand(task))
		return 0;

	if (may_sleep && wants_table(&ex->strands))
		make_table(ex);
	wanted = min_t(u64, ex->strands.nr_held + queue_length(ex) + 2, MAX_UNSORTED);
	if (may_sleep && ex->strands.nr_spare < wanted / 2)
		add_spares(ex, wanted - ex->strands.nr_spare, true);
	while (!ex->strands.nr_spare && !strand_of(ex, task)) {
		if (!add_spares(ex, 1, may_sleep))
			return -ENOMEM;
	}
	get(ex, task);
	return 0;
}

/* After the credit has been worked out. Under a queue timeout, a held task needs a timer. */
void strands_grant(struct executor *ex)
{
	struct unsorted *unsorted = &ex->in.unsorted;

	unsorted->most = ex->config.queue_timeout_ns ?
				 0 :
				 min_t(u64, ex->strands.nr_spare, MAX_UNSORTED);
	unsorted->reserve = ex->in.credit - (free_capacity(ex) - nr_queued(ex));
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

	index_remove(tree_of(ex, strand->by_key.key), &strand->by_key);
	ex->strands.count--;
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

static void hold_back(struct executor *ex, struct strand *strand, struct kpool_task *task)
{
	if (list_empty(&strand->held))
		list_add_tail(&strand->node, &ex->strands.holding);
	list_add_tail(&task->priv.link, &strand->held);
	ex->strands.nr_held++;
}

/* Returns true if it is the task's turn. Otherwise the task is held back. */
bool strand_enter(struct executor *ex, struct kpool_task *task)
{
	struct strand *strand = strand_of(ex, task);

	if (is_busy(strand)) {
		hold_back(ex, strand, task);
		return false;
	}
	if (strand)
		strand->queued = task;
	return true;
}

static void prefetch_task(struct kpool_task *task)
{
	prefetchw(&task->priv.link);
	prefetchw(&task->priv.strand);
}

void strands_sort(struct executor *ex)
{
	struct unsorted *unsorted = &ex->in.unsorted;
	unsigned int i;

	assert_locked(ex);
	for (i = 0; i < unsorted->count; i++) {
		struct kpool_task *task = unsorted->tasks[i];
		struct strand *strand = get(ex, task);

		if (i + LOOKAHEAD < unsorted->count)
			prefetch_task(unsorted->tasks[i + LOOKAHEAD]);
		if (!is_busy(strand)) {
			strand->queued = task;
			continue;
		}
		list_del(&task->priv.link);
		WRITE_ONCE(ex->out.taken, ex->out.taken + 1);
		task->priv.place = TASK_HELD_BACK;
		hold_back(ex, strand, task);
	}
	unsorted->count = 0;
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

static void pass_turn(struct executor *ex, struct strand *strand)
{
	struct kpool_task *next = first_task(&strand->held);

	strand->running = NULL;
	strand->queued = next;
	if (next) {
		list_move_tail(&strand->node, &ex->strands.holding);
		unlink_held(ex, strand, next);
		WRITE_ONCE(ex->out.taken, ex->out.taken - 1);
		task_queue(ex, next);
		if (!list_empty(&strand->held))
			prefetch_task(first_task(&strand->held));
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

/* The task that is next when the run ends, or NULL. */
struct kpool_task *strand_successor(struct strand *strand)
{
	return first_task(&strand->held);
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
