// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Following threads through the scheduler. The probes run for every thread of the host,
 * with a run queue locked and interrupts off: they look the thread up, count, and leave
 * any wake-up to an irq_work. Nothing hangs off a task, so it may die at any time.
 */
#include <linux/rhashtable.h>

#include "sched.h"

static const struct rhashtable_params table_params = {
	.head_offset = offsetof(struct watched, hashed),
	.key_offset = offsetof(struct watched, task),
	.key_len = sizeof(struct task_struct *),
	.min_size = 256, /* so that most misses find an empty bucket */
	.automatic_shrinking = true,
};

static struct rhashtable table;

void sched_watch_init(struct sched_watch *watch, struct kpool_sched_pool *shared,
		      void (*alarm)(struct irq_work *work))
{
	*watch = (struct sched_watch){ .shared = shared };
	raw_spin_lock_init(&watch->lock);
	/* Not IRQ_WORK_HARD_IRQ: an alarm may take spinlocks, which sleep on PREEMPT_RT. */
	init_irq_work(&watch->alarm, alarm);
}

/* No thread is left, and no probe is still looking at one. */
void sched_watch_destroy(struct sched_watch *watch)
{
	irq_work_sync(&watch->alarm);
}

bool sched_alarm_is_due(struct sched_watch *watch)
{
	u32 level = READ_ONCE(watch->shared->alarm_at);

	lockdep_assert_held(&watch->lock);
	return level && watch->blocked >= level;
}

static void set_counted(struct watched *thread, bool counted)
{
	struct sched_watch *watch = thread->watch;

	if (READ_ONCE(thread->counted) == counted)
		return;

	raw_spin_lock(&watch->lock);
	watch->blocked += counted - thread->counted;
	WRITE_ONCE(thread->counted, counted);
	WRITE_ONCE(thread->shared->blocked, counted);
	WRITE_ONCE(watch->shared->blocked, watch->blocked);
	if (counted) {
		/* Pairs with set_alarm(): it sees this block, or this sees its alarm. */
		smp_mb();
		if (sched_alarm_is_due(watch))
			irq_work_queue(&watch->alarm);
	}
	raw_spin_unlock(&watch->lock);
}

static void enter_state(struct watched *thread, enum watched_state state)
{
	u64 now = ktime_get_mono_fast_ns();
	u64 passed = max_t(s64, now - thread->since, 0);

	if (thread->state == WATCHED_SLEEPS)
		thread->blocked_ns += passed;
	else if (thread->state == WATCHED_WAITS)
		thread->cpu_wait_ns += passed;
	thread->since = now;
	WRITE_ONCE(thread->state, state);
	set_counted(thread, state == WATCHED_SLEEPS && READ_ONCE(thread->shared->inside));
}

static void switch_in(struct watched *thread)
{
	enter_state(thread, WATCHED_RUNS);
	WRITE_ONCE(thread->shared->blocked_ns, thread->blocked_ns);
	WRITE_ONCE(thread->shared->cpu_wait_ns, thread->cpu_wait_ns);
}

static void switch_out(struct watched *thread, bool preempted)
{
	struct task_struct *task = thread->task;

	/* It has been running, whatever the probes last saw before they were off. */
	WRITE_ONCE(thread->state, WATCHED_RUNS);
	if (task_state(task) == TASK_DEAD || task->self_exec_id != thread->exec_id) {
		atomic_inc(&thread->watch->nr_gone);
		/* Pairs with remove_gone(), which unpins its memory. */
		smp_store_release(&thread->state, WATCHED_GONE);
	} else if (preempted || task_is_running(task)) {
		enter_state(thread, WATCHED_WAITS);
	} else {
		enter_state(thread, WATCHED_SLEEPS);
		/* Pairs with wake_from_futex(); set_current_state() was the barrier. */
		if (READ_ONCE(thread->missed_alarm) && xchg(&thread->missed_alarm, false))
			irq_work_queue(&thread->watch->alarm);
	}
}

/* Under RCU. */
static __always_inline struct watched *find(struct task_struct *task)
{
	struct watched *thread = rhashtable_lookup(&table, &task, table_params);

	return thread && READ_ONCE(thread->state) != WATCHED_GONE ? thread : NULL;
}

void sched_note_switch(void *unused, bool preempted, struct task_struct *prev,
		       struct task_struct *next, unsigned int prev_state)
{
	struct watched *thread;

	rcu_read_lock();
	thread = find(prev);
	if (thread)
		switch_out(thread, preempted);
	thread = find(next);
	if (thread)
		switch_in(thread);
	rcu_read_unlock();
}

/* This also comes for a thread that was woken before it had left its CPU. */
void sched_note_wakeup(void *unused, struct task_struct *task)
{
	struct watched *thread;

	rcu_read_lock();
	thread = find(task);
	if (thread && READ_ONCE(thread->state) == WATCHED_SLEEPS)
		enter_state(thread, WATCHED_WAITS);
	rcu_read_unlock();
}

/* The entry of the calling thread, which only it or the end of its pool can remove. */
struct watched *watched_self(void)
{
	struct watched *thread;

	rcu_read_lock();
	thread = find(current);
	rcu_read_unlock();
	return thread;
}

/* Watches the calling thread, from watched_resume() on. @thread is zeroed. */
int watched_add(struct watched *thread, struct sched_watch *watch,
		struct kpool_sched_thread *shared)
{
	int err;

	thread->task = current;
	thread->watch = watch;
	thread->shared = shared;
	thread->exec_id = current->self_exec_id;
	err = rhashtable_lookup_insert_fast(&table, &thread->hashed, table_params);
	if (!err)
		get_task_struct(current);
	return err;
}

/*
 * Free @thread after a grace period. Its shared struct is in use for as long,
 * unless the caller is that thread, or it is gone.
 */
void watched_remove(struct watched *thread)
{
	rhashtable_remove_fast(&table, &thread->hashed, table_params);
	watched_pause(thread);
	put_task_struct(thread->task);
}

/* The calling thread runs, whatever the probes last saw of it. */
static void correct_state(struct watched *thread)
{
	local_irq_disable();
	WRITE_ONCE(thread->state, WATCHED_RUNS);
	set_counted(thread, false);
	local_irq_enable();
}

/* For the calling thread. Between a pause and this, the probes may be off. */
int watched_resume(struct watched *thread)
{
	int err;

	correct_state(thread);
	err = probes_get();
	correct_state(thread);
	thread->holds_probes = !err;
	return err;
}

void watched_pause(struct watched *thread)
{
	if (thread->holds_probes)
		probes_put();
	thread->holds_probes = false;
}

int sched_events_init(void)
{
	return rhashtable_init(&table, &table_params);
}

void sched_events_exit(void)
{
	probes_exit();
	rhashtable_destroy(&table);
}
