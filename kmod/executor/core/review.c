// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Finding and visiting duties without a scan. The per-task path cannot afford an
 * index, so a duty enters one only when somebody needs to look a task up. That
 * happens once to each, however many calls ask, and in batches.
 *
 * Duties that await a review are at the head of the list, and a review moves each
 * to the tail. A new epoch has them all reviewed again, for a stop or a new timeout.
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
	list_move_tail(&duty->node, &ex->duties);

	overrun_watch(ex, duty);
	if (exec_state(ex) >= KPOOL_STOP)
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
