// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Waiting for the tasks that a pool has now, while more keep coming. Each waiting task
 * has the colour of its time. A flush counts what there is, changes the colour, and
 * counts down as the old ones end. One flush is under way at a time. If its waiters have
 * given up, the next takes its place, for as long as that reuses no task's colour.
 */
#include "internal.h"

#define NR_COLOURS 255 /* 0 is none */

static void count_down(struct executor *ex)
{
	if (--ex->flush.left)
		return;
	ex->flush.finished++;
	waiters_wake_all(ex, &ex->flush.waiters);
}

/* The task stops waiting. Returns true if the flush counts it. */
bool flush_take(struct executor *ex, struct kpool_task *task)
{
	bool is_old = ex->flush.left && task->priv.colour && task->priv.colour != ex->in.colour;

	task->priv.colour = 0;
	return is_old;
}

/* The task stops waiting, and no duty follows. */
void flush_forget(struct executor *ex, struct kpool_task *task)
{
	if (flush_take(ex, task))
		count_down(ex);
}

static bool began_before(struct executor *ex, const struct duty *duty)
{
	return ex->flush.left && duty->serial <= ex->flush.serial;
}

void flush_note_duty(struct executor *ex, struct duty *duty)
{
	if (duty->flushing || began_before(ex, duty))
		count_down(ex);
}

/* A trigger may have asked for this run before the flush began. */
void flush_add_rerun(struct executor *ex, struct duty *duty)
{
	if (!began_before(ex, duty) || !duty->task->priv.colour)
		return;
	duty->task->priv.colour = ex->in.colour - 1 ?: NR_COLOURS;
	ex->flush.left++;
}

static void begin(struct executor *ex)
{
	ex->flush.replaced = ex->flush.left ? ex->flush.replaced + 1 : 0;
	ex->flush.left = nr_ready(ex) + nr_parked(ex) + ex->nr_duties;
	ex->flush.serial = ex->out.serial;
	ex->flush.finished += !ex->flush.left;
	ex->in.colour = ex->in.colour % NR_COLOURS + 1;
}

/* Returns 0 or -ETIMEDOUT. */
int exec_flush(struct executor *ex, s64 deadline)
{
	int err = deadline ? 0 : -ETIMEDOUT;
	struct waiter waiter;
	u64 goal;

	exec_lock(ex);
	goal = ex->flush.finished + 1;
	if (ex->flush.left && (ex->flush.nr_callers || ex->flush.replaced == NR_COLOURS - 2))
		goal++;
	else
		begin(ex);
	ex->flush.nr_callers++;
	while (ex->flush.finished < goal && (!ex->flush.left || !err)) {
		if (!ex->flush.left)
			begin(ex);
		else
			err = waiter_sleep(ex, &waiter, &ex->flush.waiters, deadline, false);
	}
	ex->flush.nr_callers--;
	if (ex->flush.finished >= goal)
		err = 0;
	exec_unlock(ex);
	return err;
}
