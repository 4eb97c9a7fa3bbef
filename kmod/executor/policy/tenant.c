// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * The records of tenants. One exists while its tenant has tasks in the queue or running, or
 * has a weight or a cap. A few more are kept, so that a tenant's debt outlasts a short pause.
 */
#include "executor/core/internal.h"

#define MAX_IDLE 64

/* The tenant that a label stands in for: FNV-1a, of as much as the statistics keep. */
u64 tenant_of_label(const char *label)
{
	u64 hash = 0xcbf29ce484222325ULL;
	size_t i;

	if (!label || !label[0])
		return 0;
	for (i = 0; label[i] && i < KPOOL_LABEL_SIZE - 1; i++)
		hash = (hash ^ (unsigned char)label[i]) * 0x100000001b3ULL;
	return hash;
}

/* At submit, while the label may be read. */
void tenant_identify(struct kpool_task *task)
{
	if (!(task->priv.flags & TASK_OWN_TENANT))
		task->priv.tenant = tenant_of_label(task->label);
}

/* Newcomers start a little behind, so that a stream of them moves the clocks on. */
static void tenant_init(struct executor *ex, struct tenant *tenant)
{
	unsigned int i;

	*tenant = (struct tenant){ .weight = 1, .run_ns = runs_mean(&ex->meter.recent) };
	INIT_LIST_HEAD(&tenant->node);
	for (i = 0; i < NR_PRIORITIES; i++) {
		tenant->lanes[i].tenant = tenant;
		tenant->lanes[i].used = ex->fair.clocks[i] + (tenant->run_ns >> USED_SHIFT) / 2;
		tenant->lanes[i].spared_until = &tenant->lanes[i].tasks;
		INIT_LIST_HEAD(&tenant->lanes[i].tasks);
	}
}

/* These two need neither lock. */
void tenants_init(struct executor *ex)
{
	INIT_LIST_HEAD(&ex->fair.idle);
	tenant_init(ex, &ex->fair.first);
}

void tenants_destroy(struct executor *ex)
{
	struct fair *fair = &ex->fair;

	while (fair->by_key.root) {
		struct index_node *node = fair->by_key.root;

		index_remove(&fair->by_key, node);
		mem_free(container_of(node, struct tenant, by_key));
	}
}

struct tenant *tenant_find(struct executor *ex, u64 key)
{
	struct index_node *node;

	assert_locked(ex);
	if (key == ex->in.tenant)
		return &ex->fair.first;
	node = index_find(&ex->fair.by_key, key);
	return node ? container_of(node, struct tenant, by_key) : NULL;
}

static struct tenant *forget_longest_idle(struct fair *fair)
{
	struct tenant *tenant = list_first_entry(&fair->idle, struct tenant, node);

	list_del(&tenant->node);
	fair->nr_idle--;
	index_remove(&fair->by_key, &tenant->by_key);
	return tenant;
}

static bool is_ruled(const struct tenant *tenant)
{
	return tenant->weight != 1 || tenant->max_running;
}

/* Finds or makes the record for @key, which the caller then gives a task or passes to put. */
struct tenant *tenant_get(struct executor *ex, u64 key, struct tenant **spare)
{
	struct tenant *tenant = tenant_find(ex, key);
	struct fair *fair = &ex->fair;

	if (tenant) {
		if (!list_empty(&tenant->node)) {
			list_del_init(&tenant->node);
			fair->nr_idle--;
		}
		return tenant;
	}

	if (spare)
		swap(tenant, *spare);
	else if (fair->nr_idle == MAX_IDLE)
		tenant = forget_longest_idle(fair);
	else
		tenant = mem_zalloc(sizeof(*tenant), false);
	if (!tenant)
		return &fair->first;

	tenant_init(ex, tenant);
	index_add(&fair->by_key, &tenant->by_key, key);
	return tenant;
}

void tenant_put(struct executor *ex, struct tenant *tenant)
{
	struct fair *fair = &ex->fair;

	if (tenant->queued || tenant->running || is_ruled(tenant) || tenant == &fair->first)
		return;
	if (fair->nr_idle == MAX_IDLE)
		exec_discard(ex, forget_longest_idle(fair));
	list_add_tail(&tenant->node, &fair->idle);
	fair->nr_idle++;
}

/* See kpool_set_tenant_share(). Needs neither lock, and may sleep. */
int exec_set_tenant_share(struct executor *ex, u64 key, unsigned int weight,
			  unsigned int max_running)
{
	struct tenant *tenant, *spare = mem_zalloc(sizeof(*spare), true);
	struct fair *fair = &ex->fair;

	if (!spare)
		return -ENOMEM;

	exec_lock(ex);
	tenant = tenant_get(ex, key, &spare);
	fair->nr_ruled -= is_ruled(tenant);
	fair->nr_caps += !!max_running - !!tenant->max_running;
	fair_set_share(ex, tenant, weight, max_running);
	fair->nr_ruled += is_ruled(tenant);
	tenant_put(ex, tenant);
	policies_apply(ex);
	exec_unlock(ex);
	mem_free(spare);
	return 0;
}
