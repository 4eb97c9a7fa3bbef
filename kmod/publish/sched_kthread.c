// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Scheduler events for kthreads. If one cannot be watched, its pool goes over to sampling. */
#include "sched.h"

static struct executor *executor_of(struct sched_watch *watch)
{
	return container_of(watch->shared, struct executor, events.pool);
}

static void raise_alarm(struct irq_work *work)
{
	exec_check_alarm(executor_of(container_of(work, struct sched_watch, alarm)));
}

void sched_kthreads_init(struct sched_watch *watch, struct executor *ex)
{
	sched_watch_init(watch, &ex->events.pool, raise_alarm);
}

void sched_kthread_join(struct sched_watch *watch, struct worker *worker)
{
	struct watched *thread = kzalloc(sizeof(*thread), GFP_KERNEL_ACCOUNT);
	bool watched = thread && !watched_add(thread, watch, &worker->sched);

	if (!watched)
		kfree(thread);
	WRITE_ONCE(worker->sched.id, watched);
	exec_set_events(executor_of(watch), watched);
}

void sched_kthread_leave(void)
{
	struct watched *thread = watched_self();

	if (!thread)
		return;

	watched_remove(thread);
	WRITE_ONCE(thread->shared->id, 0);
	kfree_rcu(thread, rcu);
}

/* Before its first task, and its first after a pause. */
void sched_kthread_resume(void)
{
	struct watched *thread = watched_self();

	if (thread && !thread->holds_probes && watched_resume(thread)) {
		exec_set_events(executor_of(thread->watch), false);
		sched_kthread_leave();
	}
}

/* The worker has idled for a while. A pool like system may do so for weeks. */
void sched_kthread_pause(void)
{
	struct watched *thread = watched_self();

	if (thread)
		watched_pause(thread);
}
