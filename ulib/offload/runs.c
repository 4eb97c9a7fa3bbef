// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Fallbacks that this process's threads run under CALLER_RUNS. The module decides
 * which of them are interrupted, and this side tells their threads.
 */
#include "remote.h"

void run_interrupt(struct remote_pool *remote, u32 id)
{
	struct duty *run;

	mutex_lock(&remote->tasks_lock);
	list_for_each_entry(run, &remote->runs, node) {
		if (run->serial == id) {
			WRITE_ONCE(run->interrupt.raised, true);
			thread_interrupt(run->thread);
		}
	}
	mutex_unlock(&remote->tasks_lock);
}

static bool fetch_interrupt(struct remote_pool *remote, u32 id)
{
	struct kpool_ioc_duty arg = { sizeof(arg), KPOOL_DUTY_BIT(INTERRUPT), { .id = id } };

	if (device_call(remote->fd, KPOOL_IOC_NEXT, &arg) || !arg.duty.kind)
		return false;
	run_interrupt(remote, arg.duty.id);
	return true;
}

/* The service thread would do it too, but it may be the one that runs the fallback. */
void fetch_interrupts(struct remote_pool *remote)
{
	bool any;

	mutex_lock(&remote->tasks_lock);
	any = !list_empty(&remote->runs);
	mutex_unlock(&remote->tasks_lock);
	while (any && fetch_interrupt(remote, 0))
		continue;
}

void run_begin(struct remote_pool *remote, struct duty *run)
{
	mutex_lock(&remote->tasks_lock);
	list_add(&run->node, &remote->runs);
	mutex_unlock(&remote->tasks_lock);
	/* Another thread may have been told of an interrupt before it could find the run. */
	fetch_interrupt(remote, run->serial);
}

void run_end(struct remote_pool *remote, struct duty *run)
{
	mutex_lock(&remote->tasks_lock);
	list_del(&run->node);
	mutex_unlock(&remote->tasks_lock);
	if (run->interrupt.raised)
		thread_clear_interrupt();
	run->interrupt.raised = false;
}
