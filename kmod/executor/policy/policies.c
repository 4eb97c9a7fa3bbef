// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What adaptive growth, shedding and fair shares need together. Off, they read no clock. */
#include "executor/core/internal.h"

/* After the observer has been made. */
void policies_init(struct executor *ex)
{
	ex->adaptive.look_at = KPOOL_FOREVER;
	ex->shed.look_at = KPOOL_FOREVER;
	tenants_init(ex);
	policies_apply(ex);
}

/* The settings, or a tenant's share, have changed. A cap holds whatever fair is set to. */
void policies_apply(struct executor *ex)
{
	bool tells_tenants = ex->config.fair || ex->fair.nr_caps;
	bool metered = tells_tenants || ex->config.shed || adaptive_is_on(ex);

	if (metered && !ex->metered)
		ex->metered_since = clock_now();
	ex->metered = metered;
	WRITE_ONCE(ex->timed, metered || ex->observer || ex->config.queue_timeout_ns);
	WRITE_ONCE(ex->tells_tenants, tells_tenants);
}

void policies_reconcile(struct executor *ex)
{
	if (!ex->metered && !ex->fair.contested && !ex->shed.excess)
		return;
	fair_reconcile(ex);
	adaptive_reconcile(ex);
	shed_reconcile(ex);
}

/* Must the first task that has to wait start a worker, or a policy's timer? */
bool policies_watch_next_task(struct executor *ex)
{
	if (ex->config.shed && ex->shed.look_at == KPOOL_FOREVER)
		return true;
	return adaptive_is_on(ex) &&
	       (ex->adaptive.look_at == KPOOL_FOREVER || worker_count(ex) < ex->limit);
}

s64 policies_next_tick(struct executor *ex)
{
	return min(ex->adaptive.look_at, ex->shed.look_at);
}

bool policy_may_drop(struct executor *ex, const struct kpool_task *task, enum kpool_key key)
{
	return task_may_be_dropped(task) && task_may_drop(ex, task, key);
}
