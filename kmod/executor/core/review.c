// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Finding and visiting duties without a scan. The per-task path cannot afford an
 * index, so a duty enters one only when somebody needs to look a task up. That
 * happens once to each, however many calls ask, and in batches.
 *
 * Duties that await a review are at the head of the list, and a review moves each
 * to the tail. A new epoch has them all reviewed again, for a stop, a new timeout or
 * a large group that has failed.
 */
#include "internal.h"

static struct duty *next_to_review(struct executor *ex)
{
	struct duty *duty;

	if (list_empty(&ex->duties))
		return NULL;
	duty = list_first_entry(&ex->duties, struct duty, node);
	return duty->epoch == ex->epoch ? NULL : duty;
}

static void review(struct executor *ex, struct duty *duty)
{
	if (!duty->epoch)
		index_add(&ex->duties_by_task, &duty->by_task, duty->task_id);
	duty->epoch = ex->epoch;
	duty->plain = false;
	duty_will_move(ex, duty);
	list_move_tail(&duty->node, &ex->duties);

	overrun_watch(ex, duty);
	if (exec_state(ex) >= KPOOL_STOP || (duty->member.group && duty->member.group->result))
		duty_interrupt(ex, duty);
}

void review_all_again(struct executor *ex)
{
	assert_locked(ex);
	ex->epoch = ex->epoch + 1 ?: 1;
	ex->review_due = true;
}

/* Returns true when none is left. */
bool review_some(struct executor *ex)
{
	unsigned int count;

	assert_locked(ex);
	for (count = 0; count < LOCKED_BATCH && next_to_review(ex); count++)
		review(ex, next_to_review(ex));
	if (next_to_review(ex))
		return false;
	ex->review_due = false;
	return true;
}

/* May drop the locks. From its return until they are dropped, for_each_duty_of() misses none. */
void review_all(struct executor *ex)
{
	while (!review_some(ex))
		exec_relock(ex);
}

/*
 * Calls @visit for each duty that lasts meanwhile, until that returns true. Returns that duty,
 * or NULL. Needs main_lock too, and drops the other two after each batch.
 */
struct duty *visit_duties(struct executor *ex, bool (*visit)(struct duty *duty, void *arg),
			  void *arg)
{
	struct duty *duty = NULL;
	unsigned int count = 0;

	mutex_assert_held(&ex->main_lock);
	ex->to_visit = ex->duties.next;
	while (ex->to_visit != &ex->duties) {
		duty = container_of(ex->to_visit, struct duty, node);
		ex->to_visit = duty->node.next;
		if (visit(duty, arg))
			break;
		duty = NULL;
		if (++count % LOCKED_BATCH == 0)
			exec_relock(ex);
	}
	ex->to_visit = NULL;
	return duty;
}

/* A sealed duty has been reviewed, so this needs no review. */
bool task_is_sealed(struct executor *ex, unsigned long id)
{
	struct duty *duty;

	assert_locked(ex);
	if (!ex->nr_sealed)
		return false;
	for_each_duty_of(duty, ex, id) {
		if (duty->sealed)
			return true;
	}
	return false;
}

void duty_seal(struct executor *ex, struct duty *duty)
{
	if (duty->epoch != ex->epoch)
		review(ex, duty);
	ex->nr_sealed += !duty->sealed;
	duty->sealed = true;
}
