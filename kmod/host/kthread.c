// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The thread factory for kthreads. */
#include <linux/freezer.h>
#include <linux/kthread.h>

#include "host.h"

struct pool_kthread {
	struct thread_body body;
	struct host *host;
	struct spawn *spawn;
	struct task_struct *task;
	struct work_struct join;
};

/* A thread that has said goodbye is still in the module's text until it is joined. */
static void join(struct work_struct *work)
{
	struct pool_kthread *thread = container_of(work, struct pool_kthread, join);

	kthread_stop(thread->task);
	put_task_struct(thread->task);
	quota_uncharge(thread->host->creator.quota, QUOTA_WORKERS);
	host_drop_user(thread->host);
	kfree(thread);
}

/* A change to any cpuset may have reset the kthread's CPUs since its last task. */
static void prepare_work(struct thread_body *body)
{
	kthread_take_place(container_of(body, struct pool_kthread, body)->host);
}

static void run(struct thread_body *body)
{
	struct pool_kthread *thread = container_of(body, struct pool_kthread, body);

	kthread_take_place(thread->host);
	/* A module's task may hold locks across a sleep; an operation may not. */
	if (thread->host->creator.process)
		set_freezable();
	pool_work(thread->spawn);
	cgroup_go_home(thread->host);
	queue_work(kpool_wq, &thread->join);
}

int host_start_thread(struct kpool *pool, struct spawn *spawn)
{
	struct host *host = host_of(pool);
	struct pool_kthread *thread;
	struct task_struct *task;
	int err;

	err = quota_charge(host->creator.quota, QUOTA_WORKERS);
	if (err)
		return err;

	thread = kzalloc(sizeof(*thread), GFP_KERNEL_ACCOUNT);
	task = thread ? thread_create(&thread->body, pool->name) : ERR_PTR(-ENOMEM);
	if (IS_ERR(task)) {
		kfree(thread);
		quota_uncharge(host->creator.quota, QUOTA_WORKERS);
		return (int)PTR_ERR(task);
	}

	thread->body.run = run;
	thread->body.prepare_work = prepare_work;
	thread->host = host;
	thread->spawn = spawn;
	thread->task = get_task_struct(task);
	INIT_WORK(&thread->join, join);
	refcount_inc(&host->users);
	wake_up_process(task);
	return 0;
}

void host_worker_idle(struct kpool *pool, struct worker *worker)
{
	thread_clear_interrupt();
	cgroup_leave(host_of(pool), worker);
}
