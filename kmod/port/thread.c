// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The parts of the port that are too large to inline. */
#include <linux/freezer.h>
#include <linux/hash.h>
#include <linux/kthread.h>
#include <linux/sched/signal.h>

#include "port.h"

#define SLOT_HASH_BITS 8
/* Short enough that the hung-task detector sees the waiter move. */
#define WAIT_SLICE_NS (10 * (s64)NSEC_PER_SEC)

/* A module has no thread-local storage, so slots are hashed by their thread. */
static struct slot_bucket {
	struct kpool_spinlock lock;
	struct hlist_head slots;
} buckets[1 << SLOT_HASH_BITS];

unsigned long unique_id(void)
{
	static atomic_long_t last;

	return atomic_long_inc_return(&last) ?: atomic_long_inc_return(&last);
}

int completion_wait(struct completion *completion, s64 deadline, bool interruptible)
{
	while (!try_wait_for_completion(completion)) {
		s64 left = min_t(s64, deadline - clock_now(), WAIT_SLICE_NS);
		unsigned long ticks;
		long ret;

		if (left <= 0)
			return -ETIMEDOUT;

		ticks = nsecs_to_jiffies(left) + 1;
		if (interruptible)
			ret = wait_for_completion_interruptible_timeout(completion, ticks);
		else
			ret = (long)wait_for_completion_timeout(completion, ticks);
		if (ret)
			return ret < 0 ? -EINTR : 0;
	}
	return 0;
}

static int worker_main(void *data)
{
	struct thread_body *body = data;

	/* Only SIGKILL ends a killable sleep. This lets us send it, and nobody else. */
	allow_kernel_signal(SIGKILL);
	body->run(body);
	return 0;
}

static bool is_worker(struct task_struct *task)
{
	return (task->flags & PF_KTHREAD) && kthread_func(task) == worker_main;
}

/* The thread runs once it is woken. */
struct task_struct *thread_create(struct thread_body *body, const char *name)
{
	return kthread_create(worker_main, body, "kpool/%s", name);
}

void thread_prepare_work(void)
{
	struct thread_body *body = kthread_data(current);

	body->prepare_work(body);
}

int thread_sleep(s64 deadline, bool interruptible)
{
	ktime_t until = ns_to_ktime(deadline);
	int err = 0;

	if (deadline == KPOOL_FOREVER)
		schedule();
	else if (!deadline || !schedule_hrtimeout(&until, HRTIMER_MODE_ABS))
		err = -ETIMEDOUT;
	__set_current_state(TASK_RUNNING);

	if (freezing(current) && is_worker(current))
		try_to_freeze();
	return interruptible && signal_pending(current) ? -EINTR : err;
}

void thread_interrupt(struct port_thread *thread)
{
	struct task_struct *task = thread_task(thread);

	/* Pairs with kpool_interrupted(): a thread that sees the signal sees why it came. */
	smp_wmb();
	if (is_worker(task))
		send_sig(SIGKILL, task, 1);
	else
		wake_up_process(task);
}

bool thread_may_be_interrupted(void)
{
	return signal_pending(current) || !is_worker(current);
}

void thread_clear_interrupt(void)
{
	if (is_worker(current))
		flush_signals(current);
}

static struct slot_bucket *own_bucket(void)
{
	return &buckets[hash_ptr(current, SLOT_HASH_BITS)];
}

void thread_slot_push(struct thread_slot *slot)
{
	struct slot_bucket *bucket = own_bucket();

	slot->task = current;
	spin_take(&bucket->lock);
	hlist_add_head(&slot->node, &bucket->slots);
	spin_drop(&bucket->lock);
}

void thread_slot_pop(struct thread_slot *slot)
{
	struct slot_bucket *bucket = own_bucket();

	spin_take(&bucket->lock);
	hlist_del(&slot->node);
	spin_drop(&bucket->lock);
}

struct thread_slot *thread_slot_top(void)
{
	struct slot_bucket *bucket = own_bucket();
	struct thread_slot *slot;

	/* Only this thread adds its own slots, so an empty bucket is a sure answer. */
	if (hlist_empty(&bucket->slots))
		return NULL;

	spin_take(&bucket->lock);
	hlist_for_each_entry(slot, &bucket->slots, node) {
		if (slot->task == current)
			break;
	}
	spin_drop(&bucket->lock);
	return slot;
}

void thread_slots_init(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(buckets); i++)
		spin_init(&buckets[i].lock);
}
