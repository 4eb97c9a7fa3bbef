/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The executor. Include <kpool.h> in a program and <linux/kpool.h> in a module.
 *
 * Any thread may make any call, the pool's own tasks included. In a module,
 * every call here may sleep, but for the triggers. A timeout of 0 polls,
 * KPOOL_FOREVER never expires, and a negative one gives -EINVAL.
 *
 * A call must begin while the pool exists. One that has begun is safe beside
 * kpool_destroy(), whether another thread or one of its own callbacks calls that.
 */
#ifndef KPOOL_POOL_H
#define KPOOL_POOL_H

/**
 * kpool_create() - Make a pool. It starts no worker.
 * @config: Its settings, or NULL for the defaults.
 * @pool: Receives it.
 *
 * Return: 0, an error of kpool_config_check(), -ENOMEM, -EAGAIN if no thread
 * can start, -EDQUOT past a per-user limit, -EEXIST if a module's pool has that
 * name, -EACCES for a nice value that is not allowed, -EBUSY if the interrupt
 * signal has a handler that restarts calls, why $KPOOL_SOCKET_DIR took no socket,
 * or for KPOOL_ENGINE_KERNEL why /dev/kpool did not open, or -EPROTONOSUPPORT.
 */
int kpool_create(const struct kpool_config *config, struct kpool **pool);

/**
 * kpool_destroy() - Shut a pool down, wait for every accepted task, and free it.
 * @pool: The pool, or NULL.
 *
 * From one of the pool's own tasks or hooks it returns at once, and the pool
 * frees itself when its last thread has left.
 */
void kpool_destroy(struct kpool *pool);

/**
 * kpool_name() - Get the name under which operators see a pool.
 * @pool: The pool.
 *
 * Return: The name, with "@ID" for a published pool of a program. Without a name,
 * "unnamed@ID" in the module, where every pool is in sysfs, and otherwise "".
 */
const char *kpool_name(const struct kpool *pool);

/**
 * kpool_execute() - Hand a task to a pool.
 * @pool: The pool that will run it.
 * @task: Belongs to the pool on success; still the caller's on failure, and
 *	then its done is not called.
 *
 * Below the core size the task starts a worker; else it joins the queue; else,
 * below the maximum, it starts a worker; else the rejection policy decides.
 *
 * Return: 0; -EBUSY if the pool is full; -ESHUTDOWN after either shutdown;
 * -EALREADY if a pool holds the task; -EINVAL without a run; -ECANCELED while
 * kpool_cancel_sync() waits for it; -ETIMEDOUT past its deadline; -ENOMEM for a
 * new strand. A submit that blocks adds -ETIMEDOUT, -EINTR if the calling task is
 * interrupted, and -EDEADLK from the pool's own threads.
 */
int kpool_execute(struct kpool *pool, struct kpool_task *task);

/**
 * kpool_execute_timed() - Hand a task to a pool, and wait for room if need be.
 * @pool: The pool that will run it. Its rejection policy does not matter: this call
 *	drops nothing and runs nothing on the caller.
 * @task: As for kpool_execute().
 * @timeout_ns: How long to wait at most; 0 only tries.
 *
 * Return: As kpool_execute(), but -ETIMEDOUT if the pool stays full. The pool's own
 * threads get -EDEADLK only for KPOOL_FOREVER.
 */
int kpool_execute_timed(struct kpool *pool, struct kpool_task *task, int64_t timeout_ns);

/**
 * kpool_execute_batch() - Hand over many tasks, in order, for the price of one.
 * @pool: The pool that will run them.
 * @tasks: Each is treated as by kpool_execute(), up to the first refusal.
 * @count: Of @tasks, at most INT_MAX.
 *
 * Return: How many leading tasks were accepted, or the refusal of the first.
 */
int kpool_execute_batch(struct kpool *pool, struct kpool_task *const *tasks, unsigned int count);

/**
 * kpool_schedule() - Run a task once, after a delay.
 * @pool: The pool that will run it.
 * @task: As for kpool_execute(). When due it joins the queue, even a full one.
 * @delay_ns: How long from now.
 *
 * Return: As kpool_execute(), -EINVAL for a negative delay, or -ENOSPC if
 * max_delayed tasks are waiting for their time.
 */
int kpool_schedule(struct kpool *pool, struct kpool_task *task, int64_t delay_ns);

/**
 * kpool_schedule_periodic() - Run a task again and again.
 * @pool: The pool that will run it.
 * @task: Held until its done, which it must have, is called: with the first
 *	result other than 0, or with -ECANCELED. Its runs never overlap.
 * @delay_ns: Before the first run.
 * @period_ns: At least KPOOL_MIN_PERIOD_NS.
 * @schedule: KPOOL_FIXED_RATE, KPOOL_FIXED_RATE_REPLAY or KPOOL_FIXED_DELAY.
 *
 * Return: As kpool_schedule(), or -ERANGE for a period that is too short.
 */
int kpool_schedule_periodic(struct kpool *pool, struct kpool_task *task, int64_t delay_ns,
			    int64_t period_ns, enum kpool_schedule schedule);

/**
 * kpool_trigger() - Have a task run at least once more, and never beside itself.
 * @pool: The pool that will run it. It needs no room there.
 * @task: Has no strand, and is no future's. It must outlive its runs, which
 *	kpool_cancel_sync() ends. Its done, if any, is called for each run.
 *
 * This is a workqueue's rule. In a module it is safe wherever kpool_execute_atomic() is.
 *
 * Return: 1 if this added a run, or 0 if one was due already. Otherwise -ESHUTDOWN,
 * -ECANCELED or -EINVAL as from kpool_execute(); -EALREADY if another pool holds the
 * task; or -EOPNOTSUPP for a program's pool of kthreads.
 */
int kpool_trigger(struct kpool *pool, struct kpool_task *task);

/**
 * kpool_trigger_after() - Trigger a task after a delay.
 * @pool: As for kpool_trigger().
 * @task: Likewise. A run that is due already keeps its time.
 * @delay_ns: How long from now.
 *
 * Return: As kpool_trigger().
 */
int kpool_trigger_after(struct kpool *pool, struct kpool_task *task, int64_t delay_ns);

/**
 * kpool_reschedule() - Move a task's next run to a new time, or trigger it for then.
 * @pool: As for kpool_trigger().
 * @task: Likewise. It may also be one that was scheduled or queued in any other way.
 * @delay_ns: How long from now.
 *
 * Return: As kpool_trigger().
 */
int kpool_reschedule(struct kpool *pool, struct kpool_task *task, int64_t delay_ns);

/**
 * kpool_remove() - Take back a task that has not begun. Its done is not called.
 * @pool: The pool that it was given to.
 * @task: The task.
 *
 * Return: 0, or -ENOENT if it is neither queued nor delayed there.
 */
int kpool_remove(struct kpool *pool, struct kpool_task *task);

/**
 * kpool_cancel() - Cancel a task without waiting for it.
 * @pool: The pool that it was given to.
 * @task: If it has not begun, its done gets -ECANCELED before this returns. If
 *	it is periodic, it does not run again.
 * @interrupt: Whether to interrupt it if it has begun.
 *
 * Return: 0 if it had not begun, -EINPROGRESS if it has, or -ENOENT.
 */
int kpool_cancel(struct kpool *pool, struct kpool_task *task, bool interrupt);

/**
 * kpool_cancel_sync() - Cancel a task, interrupt it if it runs, and wait for it.
 * @pool: The pool that it was given to.
 * @task: Afterwards it is not queued, running or in its done, even if it tries
 *	to submit itself again.
 *
 * Return: 0, or -EDEADLK if the caller would wait for itself.
 */
int kpool_cancel_sync(struct kpool *pool, struct kpool_task *task);

/**
 * kpool_cancel_wait() - Cancel a task and wait for it, but let a run finish undisturbed.
 * @pool: The pool that it was given to.
 * @task: As for kpool_cancel_sync().
 *
 * Return: As kpool_cancel_sync().
 */
int kpool_cancel_wait(struct kpool *pool, struct kpool_task *task);

/**
 * kpool_flush_task() - Wait for the runs of one task that the pool has accepted by now.
 * @pool: The pool that it was given to.
 * @task: The task. If it is delayed, the wait includes the delay.
 * @timeout_ns: How long at most.
 *
 * Return: As kpool_wait_idle(), or -EOPNOTSUPP for a program's pool of kthreads.
 */
int kpool_flush_task(struct kpool *pool, struct kpool_task *task, int64_t timeout_ns);

/**
 * kpool_flush() - Wait for the tasks that are queued or running now.
 * @pool: The pool. Later tasks do not count, nor do delayed ones.
 * @timeout_ns: How long at most.
 *
 * Return: As kpool_flush_task().
 */
int kpool_flush(struct kpool *pool, int64_t timeout_ns);

/**
 * kpool_wait_idle() - Wait until every task has ended, and those they submitted.
 * @pool: The pool. Delayed and periodic tasks count.
 * @timeout_ns: How long at most.
 *
 * Return: 0, -ETIMEDOUT, or -EDEADLK from the pool's own tasks and hooks.
 */
int kpool_wait_idle(struct kpool *pool, int64_t timeout_ns);

/**
 * kpool_shutdown() - Refuse new tasks and let the accepted ones end. Does not wait.
 * @pool: The pool.
 *
 * Return: 0, also when repeated.
 */
int kpool_shutdown(struct kpool *pool);

/**
 * kpool_drain() - Shut a pool down, let its own tasks go on submitting, and wait.
 * @pool: The pool. Its periodic tasks stop. A later kpool_shutdown() or
 *	kpool_destroy() refuses the tasks' submits too.
 * @timeout_ns: How long to wait at most.
 *
 * Return: As kpool_await_termination().
 */
int kpool_drain(struct kpool *pool, int64_t timeout_ns);

/**
 * kpool_shutdown_now() - Refuse new tasks, interrupt running ones and take back the rest.
 * @pool: The pool.
 * @unrun: Receives the first task that never ran; see kpool_task_next(). Queued
 *	tasks come first, then delayed ones. If NULL, each is cancelled instead.
 *	Futures and kpool_call()s are always cancelled, and not listed.
 *
 * Through kpool_open() the tasks are their creator's, who cancels them.
 *
 * Return: How many tasks are listed or, without a list, were cancelled by this call.
 */
int kpool_shutdown_now(struct kpool *pool, struct kpool_task **unrun);

/**
 * kpool_await_termination() - Wait until a pool is TERMINATED.
 * @pool: The pool. By then every task has ended and every done has returned.
 * @timeout_ns: How long at most.
 *
 * Return: 0, -ETIMEDOUT, or -EDEADLK from the pool's own tasks and hooks.
 */
int kpool_await_termination(struct kpool *pool, int64_t timeout_ns);

/**
 * kpool_close() - Stop a pool gracefully: shut down, wait, stop, wait.
 * @pool: The pool. It still has to be destroyed.
 * @drain_ns: How long accepted tasks get to end by themselves.
 * @stop_ns: How long they get after that, once interrupted or cancelled.
 *
 * Return: 0 if all ended by themselves, 1 if the stop was needed, -ETIMEDOUT if
 * one still runs, or -EDEADLK from the pool's own tasks and hooks.
 */
int kpool_close(struct kpool *pool, int64_t drain_ns, int64_t stop_ns);

/**
 * kpool_reconfigure() - Change any set of settings in one step, or none of them.
 * @pool: The pool. The change reaches idle workers and waiting tasks at once.
 * @config: Holds the new values.
 * @fields: Which of them count: KPOOL_FIELD(CORE_SIZE) | KPOOL_FIELD(REJECT)...
 * @why: Optional. Receives the reason for a failure.
 *
 * Return: 0, an error of kpool_config_check(), -EDQUOT past a per-user limit, or,
 * through kpool_open(), -EPERM for what the pool's creator does not allow.
 */
int kpool_reconfigure(struct kpool *pool, const struct kpool_config *config, uint64_t fields,
		      struct kpool_error *why);

/**
 * kpool_resize() - Set the core and maximum size in one step.
 * @pool: The pool.
 * @core_size: Raising it starts workers for waiting tasks.
 * @max_size: Lowering it retires workers as their tasks end.
 *
 * Return: As kpool_reconfigure().
 */
int kpool_resize(struct kpool *pool, unsigned int core_size, unsigned int max_size);

/**
 * kpool_set_queue_capacity() - Change the queue's bound. No waiting task is dropped.
 * @pool: The pool.
 * @capacity: A count, 0 for direct hand-off, or KPOOL_UNBOUNDED.
 *
 * Return: As kpool_reconfigure().
 */
int kpool_set_queue_capacity(struct kpool *pool, unsigned int capacity);

/**
 * kpool_set_keep_alive() - Change how long a surplus worker may idle.
 * @pool: The pool.
 * @keep_alive_ns: The time, or KPOOL_FOREVER.
 *
 * Return: As kpool_reconfigure().
 */
int kpool_set_keep_alive(struct kpool *pool, int64_t keep_alive_ns);

/**
 * kpool_set_core_timeout() - Choose whether core workers retire when idle.
 * @pool: The pool.
 * @allow: Whether they do.
 *
 * Return: As kpool_reconfigure().
 */
int kpool_set_core_timeout(struct kpool *pool, bool allow);

/**
 * kpool_set_reject() - Change the rejection policy, for blocked submitters too.
 * @pool: The pool.
 * @reject: The policy.
 *
 * Return: As kpool_reconfigure().
 */
int kpool_set_reject(struct kpool *pool, enum kpool_reject reject);

/**
 * kpool_set_growth() - Change when a pool goes beyond its core size.
 * @pool: The pool.
 * @growth: The rule.
 *
 * Return: As kpool_reconfigure().
 */
int kpool_set_growth(struct kpool *pool, enum kpool_growth growth);

#define KPOOL_MAX_WEIGHT 10000

/**
 * kpool_set_tenant_share() - Give one tenant a weight, or a cap on its running tasks.
 * @pool: The pool.
 * @tenant: As for kpool_task_set_tenant(), but not 0.
 * @weight: Its share of the workers' time and of the queue, where others have 1.
 * @max_running: At most this many of its tasks run at once, even beside idle
 *	workers, or 0 for any number. Only a task that is run by one that waits for it
 *	starts regardless.
 *
 * A weight counts while the pool shares fairly. In a pool with a cap, tenants take
 * turns whatever the fair setting says. A weight of 1 and no cap makes the pool forget the tenant.
 *
 * Context: May sleep.
 * Return: 0; -EINVAL for a tenant of 0, or a weight that is 0 or above KPOOL_MAX_WEIGHT;
 * -ENOMEM; or -EOPNOTSUPP for a program's pool of kthreads.
 */
int kpool_set_tenant_share(struct kpool *pool, uint64_t tenant, unsigned int weight,
			   unsigned int max_running);

/**
 * kpool_prestart() - Start the missing core workers.
 * @pool: The pool.
 *
 * Return: How many started, or the reason why the first could not.
 */
int kpool_prestart(struct kpool *pool);

/**
 * kpool_get_config() - Read a pool's current settings.
 * @pool: The pool.
 * @config: Initialised; receives the members that kpool_reconfigure() can change.
 *
 * Return: 0, or -EMSGSIZE if @config was not initialised.
 */
int kpool_get_config(struct kpool *pool, struct kpool_config *config);

/**
 * kpool_get_stats() - Take a balanced snapshot. Reading resets nothing.
 * @pool: The pool.
 * @stats: Receives it.
 *
 * Return: 0.
 */
int kpool_get_stats(struct kpool *pool, struct kpool_stats *stats);

/**
 * kpool_worker_data() - Get what the worker_start hook stored for the calling thread.
 *
 * Return: That pointer, or NULL on a thread that is not a worker.
 */
void *kpool_worker_data(void);

#endif
