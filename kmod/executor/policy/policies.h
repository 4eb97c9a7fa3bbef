/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the core calls of adaptive growth, shedding and fair shares. Most need both locks. */
#ifndef KPOOL_POLICY_POLICIES_H
#define KPOOL_POLICY_POLICIES_H

#include "adaptive.h"
#include "fair.h"
#include "shed.h"

struct duty;
struct executor;

/* policies.c */
void policies_init(struct executor *ex); /* needs neither lock */
void policies_apply(struct executor *ex);
void policies_reconcile(struct executor *ex);
bool policies_watch_next_task(struct executor *ex);
s64 policies_next_tick(struct executor *ex);
bool policy_may_drop(struct executor *ex, const struct kpool_task *task, enum kpool_key key);

/* adaptive.c */
bool adaptive_is_on(const struct executor *ex);
unsigned int adaptive_limit(struct executor *ex);
enum kpool_limit_reason adaptive_reason(const struct executor *ex);
bool adaptive_may_catch_up(struct executor *ex);
void adaptive_reconcile(struct executor *ex);
void adaptive_look(struct executor *ex); /* needs neither lock */

/* hang.c */
bool hang_wants_probe(struct executor *ex, s64 now);
void hang_note_returns(struct executor *ex, s64 now);
void hang_note_round(struct executor *ex, s64 now);

/* shed.c */
void shed_reconcile(struct executor *ex);
bool shed_may_drop(struct executor *ex, const struct kpool_task *task);
bool shed_one(struct executor *ex, struct kpool_task *task);
void shed_look(struct executor *ex, s64 now);

/* tenant.c */
u64 tenant_of_label(const char *label); /* these five need neither lock */
void tenant_identify(struct kpool_task *task);
void tenants_init(struct executor *ex);
void tenants_destroy(struct executor *ex);
int exec_set_tenant_share(struct executor *ex, u64 key, unsigned int weight,
			  unsigned int max_running);
struct tenant *tenant_find(struct executor *ex, u64 key);
struct tenant *tenant_get(struct executor *ex, u64 key, struct tenant **spare);
void tenant_put(struct executor *ex, struct tenant *tenant);

/* fair.c */
void fair_reconcile(struct executor *ex);
void fair_meet(struct executor *ex, const struct kpool_task *task);
void fair_add(struct executor *ex, struct kpool_task *task);
void fair_sort(struct executor *ex);
void fair_remove(struct executor *ex, struct kpool_task *task);
struct list_head *fair_next(struct executor *ex, enum kpool_priority priority);
void fair_note_turn(struct executor *ex, enum kpool_priority priority);
struct kpool_task *fair_oldest(struct executor *ex);
struct kpool_task *fair_oldest_unspared(struct executor *ex);
void fair_spare(struct executor *ex, struct kpool_task *task);
struct tenant *fair_heaviest(struct executor *ex);
bool fair_is_lighter(struct executor *ex, const struct kpool_task *task, s64 count,
		     unsigned int weight);
bool fair_is_capped(struct executor *ex, const struct kpool_task *task);
void fair_begin_run(struct executor *ex, const struct kpool_task *task, struct duty *duty);
struct kpool_task *fair_prolong_turn(struct executor *ex, struct duty *duty, s64 now);
void fair_end_run(struct executor *ex, struct duty *duty, s64 now);
void fair_set_share(struct executor *ex, struct tenant *tenant, unsigned int weight,
		    unsigned int max_running);

#endif
