// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Scheduler events for a program's threads. The probes cannot take a page fault, so the
 * memory that they share with the program is pinned. They read three words of it, and
 * the worst that those can do is to miscount this pool, or to wake one of its threads.
 */
#include <linux/mm.h>

#include "device/client.h"
#include "sched.h"

enum {
	THREAD_PAGE,
	BELL_PAGE,
	NR_PAGES
};

struct program_thread {
	struct watched watched;
	u32 id;
	u32 *bell; /* NULL once it has left; protected by the watch's lock */
	struct page *pages[NR_PAGES];
};

static bool wake_if_asleep(struct task_struct *task)
{
	/* Pairs with set_current_state(): switch_out() sees missed_alarm, or we see the state. */
	smp_mb();
	return (task_state(task) & TASK_INTERRUPTIBLE) && wake_up_process(task);
}

/*
 * A module cannot call futex_wake(). But a futex waiter that is woken by other means reads
 * its word again, and returns if that has changed. One that had just read it, and was not
 * asleep yet, has its alarm raised again as it leaves its CPU.
 */
static void wake_from_futex(struct watched *thread)
{
	if (wake_if_asleep(thread->task))
		return;

	WRITE_ONCE(thread->missed_alarm, true);
	wake_if_asleep(thread->task);
}

/* Waking a thread that counts as blocked could raise the alarm again, without end. */
static bool may_ring(struct program_thread *thread)
{
	return thread && thread->bell && !thread->watched.counted &&
	       READ_ONCE(thread->watched.state) != WATCHED_GONE;
}

static void raise_alarm(struct irq_work *work)
{
	struct sched_program *program = container_of(work, struct sched_program, watch.alarm);
	struct sched_watch *watch = &program->watch;
	struct program_thread *thread;
	unsigned long flags;
	bool rung;

	/* A task that is not gone yet stays allocated for a grace period. */
	rcu_read_lock();
	raw_spin_lock_irqsave(&watch->lock, flags);
	thread = xa_load(&program->threads, READ_ONCE(watch->shared->alarm_thread));
	rung = sched_alarm_is_due(watch) && may_ring(thread);
	if (rung) {
		/* Pairs with the program's bell_listen(), after which it looks at the alarm. */
		smp_store_release(thread->bell, KPOOL_BELL_ALARM);
	}
	raw_spin_unlock_irqrestore(&watch->lock, flags);
	if (rung)
		wake_from_futex(&thread->watched);
	rcu_read_unlock();
}

static void unpin(struct page **page)
{
	if (*page)
		unpin_user_pages_dirty_lock(page, 1, true);
	*page = NULL;
}

/* A filesystem does not expect its pages to be written behind its back, so those are refused. */
static void *pin(u64 address, size_t size, struct page **page)
{
	int pinned;

	if (!IS_ALIGNED(address, size) || address > ULONG_MAX)
		return ERR_PTR(-EINVAL);
	pinned = pin_user_pages_fast(address & PAGE_MASK, 1, FOLL_WRITE | FOLL_LONGTERM, page);
	if (pinned != 1) {
		*page = NULL;
		return ERR_PTR(pinned ?: -EFAULT);
	}
	if (PageAnon(*page) && !PageHighMem(*page))
		return page_address(*page) + offset_in_page(address);

	unpin_user_page(*page);
	*page = NULL;
	return ERR_PTR(-EFAULT);
}

static void free_thread(struct program_thread *thread)
{
	unpin(&thread->pages[THREAD_PAGE]);
	unpin(&thread->pages[BELL_PAGE]);
	kfree_rcu(thread, watched.rcu);
}

static void set_bell(struct sched_program *program, struct program_thread *thread, u32 *bell)
{
	raw_spin_lock_irq(&program->watch.lock);
	thread->bell = bell;
	raw_spin_unlock_irq(&program->watch.lock);
}

/* For the calling thread, or one that is gone. */
static void remove_thread(struct sched_program *program, struct program_thread *thread)
{
	lockdep_assert_held(&program->lock);
	set_bell(program, thread, NULL);
	xa_erase(&program->threads, thread->id);
	watched_remove(&thread->watched);
	free_thread(thread);
}

/* So a pool never has more entries than it has had threads at one time. */
static void remove_gone(struct sched_program *program)
{
	struct program_thread *thread;
	unsigned long id;

	if (!atomic_read(&program->watch.nr_gone))
		return;

	xa_for_each(&program->threads, id, thread) {
		/* Pairs with switch_out(). */
		if (smp_load_acquire(&thread->watched.state) == WATCHED_GONE) {
			atomic_dec(&program->watch.nr_gone);
			remove_thread(program, thread);
		}
		cond_resched();
	}
}

/* A pin can wait for the program, so it is taken without the lock. */
static int share_pool(struct sched_program *program, u64 address)
{
	struct page *page = NULL;
	struct kpool_sched_pool *shared = pin(address, sizeof(*shared), &page);
	int err;

	if (IS_ERR(shared))
		return (int)PTR_ERR(shared);

	mutex_lock(&program->lock);
	if (!program->page) {
		swap(program->page, page);
		program->address = address;
		program->watch.shared = shared;
	}
	err = program->address == address ? 0 : -EINVAL;
	mutex_unlock(&program->lock);
	unpin(&page);
	return err;
}

/* Takes over @thread. */
static int add_thread(struct sched_program *program, struct program_thread *thread,
		      struct kpool_sched_thread *shared, u32 *bell)
{
	int err;

	lockdep_assert_held(&program->lock);
	err = xa_alloc(&program->threads, &thread->id, thread, xa_limit_31b, GFP_KERNEL_ACCOUNT);
	if (err)
		goto free;
	err = watched_add(&thread->watched, &program->watch, shared);
	if (err)
		goto erase;
	err = watched_resume(&thread->watched);
	if (err) {
		remove_thread(program, thread);
		return err;
	}
	set_bell(program, thread, bell);
	WRITE_ONCE(shared->id, thread->id);
	return 0;

erase:
	xa_erase(&program->threads, thread->id);
free:
	free_thread(thread);
	return err;
}

/* KPOOL_IOC_JOIN */
int sched_program_join(struct sched_program *program, const void __user *user)
{
	struct kpool_sched_thread *shared;
	struct program_thread *thread;
	struct kpool_ioc_join arg;
	u32 *bell;
	int err;

	err = copy_argument(&arg, SIZES(kpool_ioc_join, 32), user);
	if (!err)
		err = arg.pad ? -EINVAL : share_pool(program, arg.pool);
	if (err)
		return err;
	thread = kzalloc(sizeof(*thread), GFP_KERNEL_ACCOUNT);
	if (!thread)
		return -ENOMEM;

	shared = pin(arg.thread, sizeof(*shared), &thread->pages[THREAD_PAGE]);
	bell = pin(arg.bell, sizeof(*bell), &thread->pages[BELL_PAGE]);
	err = PTR_ERR_OR_ZERO(shared) ?: PTR_ERR_OR_ZERO(bell);
	if (err) {
		free_thread(thread);
		return err;
	}

	mutex_lock(&program->lock);
	remove_gone(program);
	err = add_thread(program, thread, shared, bell);
	mutex_unlock(&program->lock);
	return err;
}

/* KPOOL_IOC_LEAVE */
int sched_program_leave(struct sched_program *program)
{
	struct watched *thread;
	bool joined;

	/* Another pool's entry could go at any time. */
	rcu_read_lock();
	thread = watched_self();
	joined = thread && thread->watch == &program->watch;
	rcu_read_unlock();
	if (!joined)
		return -ENOENT;

	WRITE_ONCE(thread->shared->id, 0);
	mutex_lock(&program->lock);
	remove_thread(program, container_of(thread, struct program_thread, watched));
	mutex_unlock(&program->lock);
	return 0;
}

void sched_program_init(struct sched_program *program)
{
	sched_watch_init(&program->watch, NULL, raise_alarm);
	mutex_init(&program->lock);
	xa_init_flags(&program->threads, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
}

/* The descriptor has gone. Threads that have not left may be running, and the probes with them. */
void sched_program_destroy(struct sched_program *program)
{
	struct program_thread *thread;
	unsigned long id;

	xa_for_each(&program->threads, id, thread) {
		set_bell(program, thread, NULL);
		watched_remove(&thread->watched);
		cond_resched();
	}
	if (!xa_empty(&program->threads))
		synchronize_rcu();
	sched_watch_destroy(&program->watch);

	xa_for_each(&program->threads, id, thread)
		free_thread(thread);
	xa_destroy(&program->threads);
	unpin(&program->page);
}
