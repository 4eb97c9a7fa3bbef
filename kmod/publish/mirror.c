// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A program's pool as operators see it: the program's answers, or else its last ones. */
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

#include "executor/core/deadline.h"
#include "executor/observe/records.h"
#include "executor/settings/config.h"
#include "mirror.h"

/* Between two looks at a condition that the program does not report by itself. */
#define FIRST_PAUSE_NS (100 * NSEC_PER_USEC)
#define LONGEST_PAUSE_NS (10 * NSEC_PER_MSEC)

static struct mirror *mirror_of(struct target *target)
{
	return container_of(target, struct mirror, listing.target);
}

static int ask(struct mirror *mirror, struct order *order)
{
	mutex_lock(&mirror->lock);
	order_queue(mirror, order);
	mutex_unlock(&mirror->lock);
	return order_await(mirror, order, NULL);
}

/* Every answer brings the figures with it. Returns whether they are fresh. */
static bool refresh(struct mirror *mirror)
{
	struct order *order = order_new(KPOOL_IOC_QUERY, NULL);

	return order && ask(mirror, order) != -EHOSTDOWN;
}

/* As they will be once the program has carried out its orders. */
static void read_settings(struct mirror *mirror, struct kpool_values *values)
{
	struct order *order;

	lockdep_assert_held(&mirror->lock);
	*values = mirror->settings;
	list_for_each_entry(order, &mirror->orders, node) {
		if (order->command == KPOOL_IOC_RECONFIGURE)
			values_overlay(values, &order->arg.reconfigure.settings);
	}
}

static void mirror_query(struct target *target, struct kpool_stats *stats,
			 struct kpool_values *values)
{
	struct mirror *mirror = mirror_of(target);
	bool fresh = refresh(mirror);

	mutex_lock(&mirror->lock);
	read_settings(mirror, values);
	*stats = mirror->stats;
	stats->state = mirror->state;
	stats->stale_ns = fresh ? 0 : max_t(s64, clock_now() - mirror->reported_at, 1);
	mutex_unlock(&mirror->lock);

	stats->engine = KPOOL_ENGINE_KERNEL;
	stats->core_size = values->value[KPOOL_KEY_CORE_SIZE];
	stats->max_size = values->value[KPOOL_KEY_MAX_SIZE];
	stats->queue_capacity = values->value[KPOOL_KEY_QUEUE_CAPACITY];
}

/* From the program's numbering to the reader's; 0 if it names no thread of the program. */
static pid_t translate_tid(struct mirror *mirror, pid_t tid)
{
	struct pid *process = mirror->creator.process;
	struct task_struct *thread;

	rcu_read_lock();
	thread = pid_task(find_pid_ns(tid, ns_of_pid(process)), PIDTYPE_PID);
	tid = thread && task_tgid(thread) == process ? task_pid_vnr(thread) : 0;
	rcu_read_unlock();
	return tid;
}

static int ask_for_records(struct mirror *mirror, u32 what, u64 index, void *records, size_t size)
{
	struct order *order = order_new(KPOOL_IOC_INSPECT, NULL);

	if (!order)
		return -ENOMEM;

	order->arg.inspect.what = what;
	order->arg.inspect.index = index;
	order->arg.inspect.records_size = size;
	order->records = records;
	return ask(mirror, order);
}

static int mirror_inspect(struct target *target, u32 what, u64 index, void *records, size_t size)
{
	enum kpool_record kind = record_kind(what);
	struct mirror *mirror = mirror_of(target);
	int count = -EHOSTDOWN, i;

	if (kind == KPOOL_RECORD_LABEL || kind == KPOOL_RECORD_WORKER)
		count = ask_for_records(mirror, what, index, records, size);
	else
		refresh(mirror);
	if (count == -EHOSTDOWN || count == -ECONNRESET) {
		mutex_lock(&mirror->lock);
		count = mirror_recall(mirror, what, index, records, size);
		mutex_unlock(&mirror->lock);
	}

	for (i = 0; kind == KPOOL_RECORD_WORKER && i < count; i++) {
		struct kpool_worker *worker = records + i * record_size(what);

		worker->tid = translate_tid(mirror, worker->tid);
	}
	return count;
}

static bool mirror_next_event(struct target *target, u64 after, struct kpool_event *event)
{
	struct mirror *mirror = mirror_of(target);
	int count;

	mutex_lock(&mirror->lock);
	count = mirror_recall(mirror, KPOOL_RECORD_SIZED(KPOOL_RECORD_EVENT, sizeof(*event)), after,
			      event, sizeof(*event));
	mutex_unlock(&mirror->lock);
	return count;
}

/* A setting that only the program knows is the program's to check. */
static noinline int check_change(struct mirror *mirror, const struct kpool_values *change,
				 struct kpool_error *why)
{
	struct kpool_config from = KPOOL_CONFIG_INIT, to;
	struct kpool_values values;

	read_settings(mirror, &values);
	if (change->fields & ~values.fields)
		return explain(why, -EINVAL, "unknown fields %#llx",
			       change->fields & ~values.fields);
	if (config_from_report(&from, &values))
		return explain(why, -EPROTO, "the program has reported impossible settings");

	to = from;
	values = *change;
	values.fields &= KPOOL_ALL_FIELDS;
	return config_from_values(&to, &values, why)			  ?:
		       config_check_settings(&to, KPOOL_MAX_WORKERS, why) ?:
		       rules_check(&mirror->rules, &mirror->intended, &from, &to, why);
}

static int mirror_reconfigure(struct target *target, const struct kpool_values *values,
			      const struct kpool_actor *outsider, struct kpool_error *why)
{
	struct order *order = order_new(KPOOL_IOC_RECONFIGURE, outsider);
	struct mirror *mirror = mirror_of(target);
	int err;

	if (!order)
		return -ENOMEM;
	order->arg.reconfigure.settings = *values;

	refresh(mirror);
	mutex_lock(&mirror->lock);
	err = check_change(mirror, values, why);
	if (!err)
		order_queue(mirror, order);
	mutex_unlock(&mirror->lock);
	if (err) {
		kfree(order);
		return err;
	}

	err = order_await(mirror, order, why);
	return err == -EHOSTDOWN ? 0 : err;
}

static bool shutdown_is_kept(struct mirror *mirror, unsigned int flags)
{
	struct order *order;

	lockdep_assert_held(&mirror->lock);
	list_for_each_entry(order, &mirror->orders, node) {
		if (order->kept && order->command == KPOOL_IOC_SHUTDOWN &&
		    order->arg.shutdown.flags >= flags)
			return true;
	}
	return false;
}

static int mirror_shutdown(struct target *target, unsigned int flags,
			   const struct kpool_actor *outsider)
{
	struct mirror *mirror = mirror_of(target);
	struct order *order;
	bool needless;
	int err;

	if (mirror->rules.no_stop)
		return -EPERM;

	mutex_lock(&mirror->lock);
	needless = shutdown_is_kept(mirror, flags);
	mutex_unlock(&mirror->lock);
	if (needless)
		return 0;

	order = order_new(KPOOL_IOC_SHUTDOWN, outsider);
	if (!order)
		return -ENOMEM;
	order->arg.shutdown.flags = flags;
	err = ask(mirror, order);
	return err == -EHOSTDOWN || err == -ECONNRESET ? 0 : err;
}

static int mirror_interrupt_run(struct target *target, u64 run, const struct kpool_actor *outsider)
{
	struct order *order = order_new(KPOOL_IOC_INTERRUPT, outsider);

	if (!order)
		return -ENOMEM;
	order->arg.interrupt.run = run;
	return ask(mirror_of(target), order);
}

/* Returns 0 once the pool has terminated, -ETIMEDOUT or -EINTR. */
static int await_termination(struct mirror *mirror, s64 timeout)
{
	int err = wait_event_interruptible_hrtimeout(mirror->listing.notified,
						     READ_ONCE(mirror->state) == KPOOL_TERMINATED,
						     timeout);

	return !err ? 0 : err == -ETIME ? -ETIMEDOUT : -EINTR;
}

/* The program only looks, and says -ETIMEDOUT if the condition does not hold. */
static int look(struct mirror *mirror, enum kpool_wait what)
{
	struct order *order = order_new(KPOOL_IOC_WAIT, NULL);
	int err;

	if (!order)
		return -ENOMEM;
	order->arg.wait.what = what;
	err = ask(mirror, order);
	return err == -ECONNRESET ? 0 : err;
}

static int mirror_wait(struct target *target, enum kpool_wait what, s64 deadline)
{
	s64 pause = what == KPOOL_WAIT_TERMINATED ? KPOOL_FOREVER : FIRST_PAUSE_NS;
	struct mirror *mirror = mirror_of(target);

	for (;;) {
		int err = look(mirror, what);

		if (err != -ETIMEDOUT && err != -EHOSTDOWN)
			return err;
		/* Each change of settings is followed by this wait. */
		if (err == -EHOSTDOWN && what == KPOOL_WAIT_STARTED)
			return -ETIMEDOUT;

		err = await_termination(mirror, min(pause, time_until(deadline)));
		if (err != -ETIMEDOUT || !time_until(deadline))
			return err;
		pause = 2 * min_t(s64, pause, LONGEST_PAUSE_NS / 2);
	}
}

const struct target_ops mirror_ops = {
	.query = mirror_query,
	.inspect = mirror_inspect,
	.next_event = mirror_next_event,
	.reconfigure = mirror_reconfigure,
	.shutdown = mirror_shutdown,
	.interrupt_run = mirror_interrupt_run,
	.wait = mirror_wait,
};
