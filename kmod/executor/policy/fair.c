// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Fair shares. Within a priority, the next task is that of the tenant who has used the least
 * of the workers' time. A run is charged as it goes on, so a tenant whose tasks hang cannot
 * collect every worker. Nobody saves up while away: a lane comes back at its priority's clock.
 *
 * While one tenant has the pool to itself, its tasks stay in the executor's own lists and take
 * the paths that hold a single lock. When another comes, those lists become the lanes of the
 * first tenant. Its tasks are not marked, so that takes one step however many there are.
 */
#include "executor/core/internal.h"

#define MAX_REFRESHES 8 /* of lanes that look least used, for one turn */
#define SIZE_SHIFT 16 /* keeps a count over a weight exact enough */
#define TURN_NS (100 * NSEC_PER_USEC) /* in which a worker may stay with one lane */
#define TURN_TASKS 16 /* after the first */
#define TURN_MIN_QUEUED 32 /* so that the order of tenants by size and age stays nearly right */

static unsigned int priority_of(const struct lane *lane)
{
	return lane - lane->tenant->lanes;
}

static s64 over_weight(const struct tenant *tenant, s64 value)
{
	return tenant->weight == 1 ? value : div64_s64(value, tenant->weight);
}

static s64 size_of(const struct tenant *tenant, s64 queued)
{
	return over_weight(tenant, queued * (1 << SIZE_SHIFT));
}

static s64 nr_capped(const struct tenant *tenant)
{
	s64 free = max_t(s64, (s64)tenant->max_running - tenant->running, 0);

	return tenant->max_running ? max_t(s64, tenant->queued - free, 0) : 0;
}

static void charge(struct fair *fair, struct lane *lane)
{
	s64 units;

	lane->used_rest += lane->running * (fair->now - lane->used_until);
	lane->used_until = fair->now;
	units = over_weight(lane->tenant, lane->used_rest >> USED_SHIFT);
	lane->used += units;
	lane->used_rest -= units * lane->tenant->weight << USED_SHIFT;
}

/* Runs count in advance too, or one lane would get all the workers that are free at once. */
static void requeue(struct fair *fair, struct lane *lane)
{
	struct heap *turns = &fair->turns[priority_of(lane)];
	struct tenant *tenant = lane->tenant;
	s64 ahead = over_weight(tenant, lane->running * tenant->run_ns >> USED_SHIFT);

	charge(fair, lane);
	if (lane->has_turn)
		heap_remove(turns, &lane->turn);
	else
		lane->used = max(lane->used, fair->clocks[priority_of(lane)] - ahead);

	lane->has_turn = !list_empty(&lane->tasks) &&
			 (!tenant->max_running || tenant->running < tenant->max_running);
	if (lane->has_turn)
		heap_add(turns, &lane->turn, lane->used + ahead);
}

static void requeue_all(struct fair *fair, struct tenant *tenant)
{
	struct lane *lane;

	for (lane = tenant->lanes; lane < tenant->lanes + NR_PRIORITIES; lane++)
		requeue(fair, lane);
}

static void count_queued(struct fair *fair, struct tenant *tenant, s64 more)
{
	if (tenant->queued)
		heap_remove(&fair->sizes, &tenant->size);
	fair->nr_capped -= nr_capped(tenant);
	tenant->queued += more;
	fair->nr_capped += nr_capped(tenant);
	if (tenant->queued)
		heap_add(&fair->sizes, &tenant->size, -size_of(tenant, tenant->queued));
}

static void count_running(struct fair *fair, struct lane *lane, int more)
{
	struct tenant *tenant = lane->tenant;

	charge(fair, lane);
	fair->nr_capped -= nr_capped(tenant);
	lane->running += more;
	tenant->running += more;
	fair->nr_running += more;
	fair->nr_capped += nr_capped(tenant);
	if (tenant->max_running)
		requeue_all(fair, tenant);
	else
		requeue(fair, lane);
}

/* A change at the front of @lane is made between these two. */
static void forget_ages(struct fair *fair, struct lane *lane)
{
	if (lane->spared_until != &lane->tasks)
		heap_remove(&fair->spared_ages, &lane->spared_age);
	if (lane->spared_until->next != &lane->tasks)
		heap_remove(&fair->ages, &lane->age);
}

static void note_ages(struct fair *fair, struct lane *lane)
{
	struct list_head *unspared = lane->spared_until->next;

	if (lane->spared_until != &lane->tasks)
		heap_add(&fair->spared_ages, &lane->spared_age,
			 first_task(&lane->tasks)->priv.queued_at);
	if (unspared != &lane->tasks)
		heap_add(&fair->ages, &lane->age, task_of(unspared)->priv.queued_at);
}

static void begin_contest(struct executor *ex)
{
	struct fair *fair = &ex->fair;
	struct tenant *first = &fair->first;
	struct lane *lane;

	fair->contested = true;
	fair->contested_after = ex->out.serial;
	fair->nr_inherited = ex->nr_running - fair->nr_running;
	fair->now = max(fair->now, clock_now());
	first->run_ns = runs_mean(&ex->meter.recent);
	queue_forget_spared(ex);
	count_queued(fair, first, queue_length(ex));
	for (lane = first->lanes; lane < first->lanes + NR_PRIORITIES; lane++) {
		list_splice_tail_init(&ex->out.tasks[priority_of(lane)], &lane->tasks);
		note_ages(fair, lane);
		lane->used = fair->clocks[priority_of(lane)] + (first->run_ns >> USED_SHIFT) + 1;
	}
	count_running(fair, &first->lanes[KPOOL_PRIORITY_NORMAL], fair->nr_inherited);
	requeue_all(fair, first);
}

static void end_contest(struct executor *ex)
{
	struct fair *fair = &ex->fair;
	struct tenant *first = &fair->first;
	struct lane *lane;

	count_queued(fair, first, -first->queued);
	count_running(fair, &first->lanes[KPOOL_PRIORITY_NORMAL], -fair->nr_inherited);
	for (lane = first->lanes; lane < first->lanes + NR_PRIORITIES; lane++) {
		forget_ages(fair, lane);
		lane->spared_until = &lane->tasks;
		list_splice_tail_init(&lane->tasks, &ex->out.tasks[priority_of(lane)]);
	}
	requeue_all(fair, first);
	fair->nr_inherited = 0;
	fair->contested = false;
}

/* Weights and caps need lanes even for a lone tenant. */
void fair_reconcile(struct executor *ex)
{
	struct fair *fair = &ex->fair;
	bool ruled = ex->tells_tenants && fair->nr_ruled;

	assert_locked(ex);
	if (!fair->contested && ruled)
		begin_contest(ex);
	else if (fair->contested && !ruled && fair->first.queued == queue_length(ex) &&
		 (!ex->tells_tenants || (!queue_length(ex) && !fair->nr_running)))
		end_contest(ex);
}

/* Before @task is admitted. A pool that is doing nothing passes to the tenant who comes next. */
void fair_meet(struct executor *ex, const struct kpool_task *task)
{
	assert_locked(ex);
	if (!ex->tells_tenants || ex->fair.contested || task->priv.tenant == ex->in.tenant)
		return;
	if (queue_length(ex) || ex->nr_duties || ex->fair.nr_running)
		begin_contest(ex);
	else
		ex->in.tenant = task->priv.tenant;
}

static struct tenant *get_tenant_of(struct executor *ex, const struct kpool_task *task)
{
	return ex->tells_tenants ? tenant_get(ex, task->priv.tenant, NULL) : &ex->fair.first;
}

static struct lane *lane_of(struct executor *ex, const struct kpool_task *task)
{
	struct tenant *tenant = &ex->fair.first;

	if (task->priv.marks & TASK_HAS_LANE)
		tenant = tenant_find(ex, task->priv.tenant);
	return &tenant->lanes[task_priority(task)];
}

void fair_add(struct executor *ex, struct kpool_task *task)
{
	struct tenant *tenant = get_tenant_of(ex, task);
	struct lane *lane = &tenant->lanes[task_priority(task)];
	struct fair *fair = &ex->fair;

	if (tenant != &fair->first)
		task->priv.marks |= TASK_HAS_LANE;
	fair->now = max(fair->now, task->priv.queued_at);
	list_add_tail(&task->priv.link, &lane->tasks);
	count_queued(fair, tenant, 1);
	if (task->priv.link.prev == lane->spared_until)
		heap_add(&fair->ages, &lane->age, task->priv.queued_at);
	if (task->priv.link.prev == &lane->tasks)
		requeue(fair, lane);
}

/* Moves what submitters have queued on credit, which is a batch at most, into the lanes. */
void fair_sort(struct executor *ex)
{
	struct kpool_task *task;

	while ((task = first_task(&ex->in.tasks))) {
		list_del(&task->priv.link);
		fair_add(ex, task);
	}
}

/* A lock is held while a task leaves its lane, so it should be in the cache by then. */
static void prefetch_second(struct lane *lane)
{
	struct list_head *second = lane->tasks.next->next;

	if (second == &lane->tasks)
		return;
	__builtin_prefetch(second, 1);
	__builtin_prefetch(&task_of(second)->priv.queued_at);
	__builtin_prefetch(&task_of(second)->priv.tenant);
}

void fair_remove(struct executor *ex, struct kpool_task *task)
{
	struct lane *lane = lane_of(ex, task);
	struct fair *fair = &ex->fair;

	task->priv.marks &= ~TASK_HAS_LANE;
	forget_ages(fair, lane);
	unlink_queued(task, &lane->spared_until);
	note_ages(fair, lane);
	prefetch_second(lane);
	count_queued(fair, lane->tenant, -1);
	if (list_empty(&lane->tasks))
		requeue(fair, lane);
	tenant_put(ex, lane->tenant);
}

void fair_spare(struct executor *ex, struct kpool_task *task)
{
	struct lane *lane = lane_of(ex, task);

	forget_ages(&ex->fair, lane);
	lane->spared_until = &task->priv.link;
	note_ages(&ex->fair, lane);
}

static struct lane *least_used(struct fair *fair, enum kpool_priority priority)
{
	struct kpool_heap_node *top = fair->turns[priority].top;

	return top ? container_of(top, struct lane, turn) : NULL;
}

/* The tasks of the lane whose turn it is, or NULL. Lanes are charged only when it matters. */
struct list_head *fair_next(struct executor *ex, enum kpool_priority priority)
{
	struct fair *fair = &ex->fair;
	struct lane *lane = least_used(fair, priority);
	unsigned int i;

	for (i = 0; i < MAX_REFRESHES && lane && lane->running && lane->used_until < fair->now;
	     i++) {
		requeue(fair, lane);
		lane = least_used(fair, priority);
	}
	return lane ? &lane->tasks : NULL;
}

void fair_note_turn(struct executor *ex, enum kpool_priority priority)
{
	struct fair *fair = &ex->fair;

	fair->clocks[priority] = max(fair->clocks[priority], least_used(fair, priority)->used);
}

struct kpool_task *fair_oldest_unspared(struct executor *ex)
{
	struct kpool_heap_node *top = ex->fair.ages.top;

	return top ? task_of(container_of(top, struct lane, age)->spared_until->next) : NULL;
}

struct kpool_task *fair_oldest(struct executor *ex)
{
	struct kpool_heap_node *top = ex->fair.spared_ages.top;

	if (top && top->key <= heap_least(&ex->fair.ages))
		return first_task(&container_of(top, struct lane, spared_age)->tasks);
	return fair_oldest_unspared(ex);
}

/* The tenant who has the most queued for its weight, or NULL. */
struct tenant *fair_heaviest(struct executor *ex)
{
	struct kpool_heap_node *top = ex->fair.sizes.top;

	return top ? container_of(top, struct tenant, size) : NULL;
}

/* Would @task's tenant, with it, still have less queued than @count tasks of @weight? */
bool fair_is_lighter(struct executor *ex, const struct kpool_task *task, s64 count,
		     unsigned int weight)
{
	struct tenant *tenant = tenant_find(ex, task->priv.tenant);
	s64 size = tenant ? size_of(tenant, tenant->queued + 1) : 1 << SIZE_SHIFT;

	return size < div64_s64(count << SIZE_SHIFT, weight);
}

/* Would @task have to wait for its tenant's cap, even if a worker were free? */
bool fair_is_capped(struct executor *ex, const struct kpool_task *task)
{
	struct tenant *tenant = ex->fair.nr_caps ? tenant_find(ex, task->priv.tenant) : NULL;

	return tenant && tenant->max_running &&
	       tenant->queued + tenant->running >= tenant->max_running;
}

void fair_begin_run(struct executor *ex, const struct kpool_task *task, struct duty *duty)
{
	duty->lane = &get_tenant_of(ex, task)->lanes[task_priority(task)];
	duty->turn_began = duty->started_at;
	duty->turn_tasks = 0;
	ex->fair.now = max(ex->fair.now, duty->started_at);
	count_running(&ex->fair, duty->lane, 1);
}

/*
 * Choosing a lane touches every tenant's record, which is much beside a task of microseconds. So a
 * worker may take a few such tasks from its own lane, whose time is charged all the same. The heaps
 * learn of it when the turn ends. Needs out.lock only, and out.plain_lanes.
 */
struct kpool_task *fair_prolong_turn(struct executor *ex, struct duty *duty, s64 now)
{
	struct lane *lane = duty->lane;
	struct kpool_task *task = first_task(&lane->tasks);

	spin_assert_held(&ex->out.lock);
	if (now - duty->turn_began >= TURN_NS || duty->turn_tasks == TURN_TASKS ||
	    lane->tenant->queued < TURN_MIN_QUEUED || lane->spared_until != &lane->tasks ||
	    (task->priv.flags & TASK_HAS_STRAND))
		return NULL;

	duty->turn_tasks++;
	task->priv.marks &= ~TASK_HAS_LANE;
	prefetch_second(lane);
	list_del(&task->priv.link);
	lane->tenant->queued--;
	WRITE_ONCE(ex->out.taken, ex->out.taken + 1);
	return task;
}

void fair_end_run(struct executor *ex, struct duty *duty, s64 now)
{
	struct fair *fair = &ex->fair;
	struct lane *lane = duty->lane;

	if (!lane && fair->nr_inherited && duty->serial <= fair->contested_after) {
		lane = &fair->first.lanes[KPOOL_PRIORITY_NORMAL];
		fair->nr_inherited--;
	}
	if (!lane)
		return;

	if (duty->lane && duty->turn_tasks) {
		forget_ages(fair, lane);
		note_ages(fair, lane);
		count_queued(fair, lane->tenant, 0);
	}
	fair->now = max(fair->now, now);
	if (duty->started_at)
		lane->tenant->run_ns += (fair->now - duty->started_at - lane->tenant->run_ns) / 4;
	count_running(fair, lane, -1);
	tenant_put(ex, lane->tenant);
}

void fair_set_share(struct executor *ex, struct tenant *tenant, unsigned int weight,
		    unsigned int max_running)
{
	struct fair *fair = &ex->fair;
	s64 queued = tenant->queued;

	requeue_all(fair, tenant);
	count_queued(fair, tenant, -queued);
	tenant->weight = weight;
	tenant->max_running = max_running;
	count_queued(fair, tenant, queued);
	requeue_all(fair, tenant);
}
