// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * What follows from a change. Code under both locks only edits the executor's
 * data; every wake-up, order for a worker and timer is derived here, from the
 * data alone, as the locks are dropped. So no path can forget one.
 *
 * The locks keep interrupts off, and every task needs them. So under them nothing
 * scans a list, enters the kernel, frees memory or wakes more than a few threads.
 * Each woken thread comes through here in its turn, and wakes a few more.
 */
#include "internal.h"

#define HOST_NEWS (1U << 0)
#define HOST_TIMER (1U << 1)

static void wake_waiters(struct executor *ex, struct wakeups *wakeups)
{
	while (!list_empty(&ex->to_wake) && wakeups_have_room(wakeups)) {
		struct waiter *waiter = list_first_entry(&ex->to_wake, struct waiter, node);

		list_del_init(&waiter->node);
		waiter->woken = true;
		wakeup_prepare(wakeups_add(wakeups), waiter->thread);
	}
}

static bool has_spared_tasks(struct executor *ex)
{
	return ex->spared_until[KPOOL_PRIORITY_NORMAL] != &ex->out.tasks[KPOOL_PRIORITY_NORMAL];
}

/* Apart from the tenants' turns. */
static bool needs_attention(struct executor *ex)
{
	return ex->nr_unplain || ex->nr_expiring || ex->config.run_timeout_ns ||
	       has_spared_tasks(ex) || ex->nr_busy > ex->limit || blocking_has_stand_ins(ex) ||
	       workers_must_leave(ex) || !list_empty(&ex->blocked) || ex->nr_group_deques ||
	       ex->flush.left || ex->task_waiters.root || ex->shed.overloaded;
}

static void set_attention(struct executor *ex)
{
	bool needed = needs_attention(ex);

	ex->out.attention = needed || ex->fair.contested;
	ex->out.plain_lanes = ex->fair.contested && !needed && ex->config.fair &&
			      !ex->fair.nr_caps && !ex->config.queue_timeout_ns;
}

/* Returns the HOST_* bits of what the host has to hear of. */
static unsigned int reconcile_service(struct executor *ex)
{
	s64 alert_at = alerts_reconcile(ex);
	unsigned int chores = pending_chores(ex);
	s64 when = min(alert_at, timers_next_tick(ex));
	unsigned int changes = 0;

	if (ex->news || (chores & ~ex->chores)) {
		changes |= HOST_NEWS;
		ex->news = false;
	}
	if (chores != ex->chores)
		WRITE_ONCE(ex->chores, chores);
	if (when < ex->armed) {
		WRITE_ONCE(ex->armed, when);
		changes |= HOST_TIMER;
	}
	return changes;
}

static void tell_host(struct executor *ex, unsigned int changes, s64 armed)
{
	if (changes & HOST_NEWS)
		ex->ops->notify(ex);
	if (changes & HOST_TIMER)
		ex->ops->arm(ex, armed);
}

/* Frees @memory once the locks are dropped. Its first word is overwritten. */
void exec_discard(struct executor *ex, void *memory)
{
	spin_assert_held(&ex->out.lock);
	*(void **)memory = ex->discarded;
	ex->discarded = memory;
}

static void free_discarded(void *memory)
{
	while (memory) {
		void *next = *(void **)memory;

		mem_free(memory);
		memory = next;
	}
}

/* Returns what has to be freed. */
static void *release_out(struct executor *ex)
{
	void *discarded = ex->discarded;

	if (discarded)
		ex->discarded = NULL;
	WRITE_ONCE(ex->out.holds, ex->out.holds + 1);
	spin_drop(&ex->out.lock);
	return discarded;
}

/* Drops out.lock after a change from which nothing follows; see out.attention. */
void exec_unlock_out(struct executor *ex)
{
	free_discarded(release_out(ex));
}

void exec_unlock(struct executor *ex)
{
	struct wakeups wakeups;
	unsigned int changes;
	void *discarded;
	s64 armed;

	assert_locked(ex);
	wakeups.count = 0;
	if (!list_empty(&ex->blocked))
		blocked_reconcile(ex);
	policies_reconcile(ex);
	growth_reconcile(ex);
	idle_reconcile(ex, &wakeups);
	waits_reconcile(ex);
	wake_waiters(ex, &wakeups);
	if (!list_empty(&ex->to_interrupt))
		interrupts_send(ex, &wakeups);
	changes = reconcile_service(ex);
	armed = ex->armed;
	if (PORT_NOTIFIES_UNDER_LOCKS)
		tell_host(ex, changes, armed);
	admission_grant(ex);
	set_attention(ex);
	spin_drop(&ex->in.lock);
	discarded = release_out(ex);
	while (wakeups.count)
		wakeup_send(&wakeups.each[--wakeups.count]);
	if (!PORT_NOTIFIES_UNDER_LOCKS)
		tell_host(ex, changes, armed);
	free_discarded(discarded);
}

/* Lets others in, between two batches of a long job. Never sleeps. */
void exec_relock(struct executor *ex)
{
	exec_unlock(ex);
	exec_lock(ex);
}

/* Drops the locks and takes them again. May return 0 for no reason. */
int exec_sleep(struct executor *ex, s64 deadline, bool interruptible)
{
	int err;

	thread_prepare_sleep(interruptible);
	exec_unlock(ex);
	err = thread_sleep(deadline, interruptible);
	exec_lock(ex);
	return err;
}
