// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The thread factory for kthreads. */
#include <linux/freezer.h>
#include <linux/kthread.h>

#include "host.h"

static void count_out(struct host *host)
{
	atomic_dec(&host->placement.nr_kthreads);
	quota_uncharge(host->creator.quota, QUOTA_WORKERS);
}

static int count_in(struct host *host)
{
	int err = quota_charge(host->creator.quota, QUOTA_WORKERS);

	if (err)
		return err;
	if (cgroup_has_room(host, atomic_inc_return(&host->placement.nr_kthreads)))
		return 0;

	count_out(host);
	return -EAGAIN;
}

/* A thread that has said goodbye is still in the module's text until it is reaped. */
static void reap(struct work_struct *work)
{
	struct pool_kthread *thread = container_of(work, struct pool_kthread, reap);

	kthread_stop(thread->task);
	put_task_struct(thread->task);
	count_out(thread->host);
	host_drop_user(thread->host);
	kfree(thread);
}

/* A worker has an idle timeout for as long as it holds something that it should give up. */
static void resume_work(struct pool_kthread *thread)
{
	u64 run = kthread_step_out(thread);

	sched_kthread_resume();
	kthread_step_in(thread, run);
	thread->worker->idle_timeout = IDLE_TIMEOUT_NS;
}

/* A kthread becomes freezable only here, because until now its starter was waiting for it. */
static void prepare_work(struct thread_body *body)
{
	struct pool_kthread *thread = container_of(body, struct pool_kthread, body);
	struct placement *placement = &thread->host->placement;

	if (placement->freezable && (current->flags & PF_NOFREEZE))
		set_freezable();
	try_to_freeze();
	placement_keep_cpus(placement);
	if (unlikely(!thread->worker->idle_timeout))
		resume_work(thread);
}

static void run(struct thread_body *body)
{
	struct pool_kthread *thread = container_of(body, struct pool_kthread, body);

	placement_adopt(&thread->host->placement);
	pool_work(thread->spawn);
	cgroup_leave();
	queue_work(kpool_wq, &thread->reap);
}

int host_start_thread(struct kpool *pool, struct spawn *spawn)
{
	struct host *host = host_of(pool);
	struct pool_kthread *thread;
	struct task_struct *task;
	int err;

	err = count_in(host);
	if (err)
		return err;

	thread = kzalloc(sizeof(*thread), GFP_KERNEL_ACCOUNT);
	task = thread ? thread_create(&thread->body, pool->name) : ERR_PTR(-ENOMEM);
	if (IS_ERR(task)) {
		kfree(thread);
		count_out(host);
		return (int)PTR_ERR(task);
	}

	thread->body.run = run;
	thread->body.prepare_work = prepare_work;
	thread->host = host;
	thread->spawn = spawn;
	thread->task = get_task_struct(task);
	INIT_WORK(&thread->reap, reap);
	refcount_inc(&host->users);
	wake_up_process(task);
	return 0;
}

void host_worker_begin(struct kpool *pool, struct worker *worker)
{
	this_kthread()->worker = worker;
	sched_kthread_join(&host_of(pool)->sched, worker);
	resume_work(this_kthread());
}

void host_worker_end(struct kpool *pool, struct worker *worker)
{
	sched_kthread_leave();
}

void host_worker_idle(struct kpool *pool, struct worker *worker)
{
	thread_clear_interrupt();
	cgroup_leave();
	sched_kthread_pause();
	if (!this_kthread()->joined_at)
		worker->idle_timeout = 0;
}
