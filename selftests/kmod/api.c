// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What a module can count on. The rules that it shares with programs are in selftests/pool/. */
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "harness.h"

static void core_then_queue_then_max_then_rejection(void)
{
	struct probe *first = gate(), *queued = probe(NULL), *extra = gate();

	if (!create(sized(1, 2, 1)))
		return;
	await_begun(give(first));
	give(queued);
	EXPECT_EQ(1, stats()->pool_size);
	await_begun(give(extra));
	EXPECT_EQ(-EBUSY, kpool_execute(pool, &probe(NULL)->task));
	EXPECT_EQ(-EALREADY, kpool_execute(pool, &queued->task));
	EXPECT_EQ(0, atomic_read(&queued->runs));
	EXPECT_EQ(0, strcmp(first->comm, "kpool/test"));

	EXPECT_EQ(0, kpool_shutdown(pool));
	EXPECT_EQ(-ETIMEDOUT, kpool_await_termination(pool, MS));
	EXPECT_EQ(0, finish(first) | finish(extra) | finish(queued));
	EXPECT_EQ(0, kpool_await_termination(pool, LONG_WAIT));
	EXPECT_EQ(3, stats()->completed);
}

static void a_stop_ends_a_killable_sleep_and_hands_back_the_queue(void)
{
	struct probe *running = gate(), *queued = probe(NULL);
	struct kpool_task *unrun;

	if (!create(sized(1, 1, 8)))
		return;
	await_begun(give(running));
	give(queued);
	EXPECT_EQ(1, kpool_shutdown_now(pool, &unrun));
	EXPECT(unrun == &queued->task && !kpool_task_next(unrun));
	EXPECT_EQ(0, kpool_await_termination(pool, LONG_WAIT));
	EXPECT_EQ(-EINTR, running->result);
	EXPECT_EQ(0, atomic_read(&queued->runs) + atomic_read(&queued->dones));
}

static int nap(struct probe *probe)
{
	return signal_pending(current) ? -EINTR : kpool_sleep(MS);
}

static void an_interrupt_spares_the_next_task(void)
{
	struct probe *running = gate(), *next = probe(nap);

	if (!create(sized(1, 1, 8)))
		return;
	await_begun(give(running));
	give(next);
	EXPECT_EQ(0, kpool_cancel_sync(pool, &running->task));
	EXPECT_EQ(-EINTR, running->result);
	EXPECT_EQ(0, finish(next));
}

static int execute_with_irqs_off(struct probe *probe)
{
	static DEFINE_SPINLOCK(lock);
	int err;

	probe->task.label = "atomic";
	spin_lock_irq(&lock);
	err = kpool_execute_atomic(pool, &probe->task);
	spin_unlock_irq(&lock);
	return err;
}

static void an_atomic_submit_grows_the_pool_but_never_blocks_or_calls_back(void)
{
	struct probe *running = gate(), *dropped = probe(NULL);

	if (!create(sized(0, 1, 0)))
		return;
	EXPECT_EQ(0, execute_with_irqs_off(running));
	await_begun(running);
	EXPECT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_BLOCK));
	EXPECT_EQ(-EBUSY, execute_with_irqs_off(dropped));
	EXPECT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_CALLER_RUNS));
	EXPECT_EQ(-EBUSY, execute_with_irqs_off(dropped));
	EXPECT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_DISCARD));
	EXPECT_EQ(0, execute_with_irqs_off(dropped));
	EXPECT_EQ(-ECANCELED, finish(dropped));
	EXPECT(dropped->done_could_sleep);
}

static int submit_another(struct probe *self)
{
	return kpool_execute(pool, &probe(NULL)->task);
}

static void callbacks_inside_a_submit_do_not_nest(void)
{
	struct probe *outer = probe(submit_another);

	if (!create(sized(1, 1, 0)))
		return;
	await_begun(give(gate()));
	EXPECT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_CALLER_RUNS));
	EXPECT_EQ(-EBUSY, finish(give(outer)));
	EXPECT(outer->thread == current);
}

static int wait_for_self(struct probe *probe)
{
	EXPECT_EQ(-EDEADLK, kpool_wait_idle(pool, KPOOL_FOREVER));
	EXPECT_EQ(-EDEADLK, kpool_await_termination(pool, KPOOL_FOREVER));
	EXPECT_EQ(-EDEADLK, kpool_cancel_sync(pool, &probe->task));
	return submit_another(probe);
}

static void a_task_that_waits_for_itself_gets_an_error(void)
{
	struct kpool_config config = sized(1, 1, 0);

	config.reject = KPOOL_REJECT_BLOCK;
	if (create(config))
		EXPECT_EQ(-EDEADLK, finish(give(probe(wait_for_self))));
}

static int echo(void *arg)
{
	return (int)(long)arg;
}

static int await_subtask(struct probe *probe)
{
	struct kpool_future future;
	int result = 0;

	kpool_future_init(&future, echo, (void *)7L);
	EXPECT_EQ(0, kpool_submit(pool, &future));
	EXPECT_EQ(KPOOL_FUTURE_RAN, kpool_future_wait(&future, KPOOL_FOREVER, &result));
	return result;
}

static void call_back(void *arg)
{
	atomic_inc(arg);
}

static void calls_futures_and_batches(void)
{
	struct kpool_task *batch[] = { &probe(NULL)->task, &probe(NULL)->task };
	static struct kpool_future futures[2];
	atomic_t calls = ATOMIC_INIT(0);

	if (!create(sized(1, 1, 8)))
		return;
	EXPECT_EQ(7, finish(give(probe(await_subtask))));
	kpool_future_init(&futures[0], echo, (void *)(long)-EIO);
	kpool_future_init(&futures[1], echo, NULL);
	EXPECT_EQ(0, kpool_invoke_all(pool, futures, 2, LONG_WAIT));
	EXPECT_EQ(1, kpool_invoke_any(pool, futures, 2, LONG_WAIT));
	EXPECT_EQ(2, kpool_execute_batch(pool, batch, 2));
	EXPECT_EQ(0, kpool_call(pool, call_back, &calls));
	EXPECT_EQ(0, kpool_close(pool, LONG_WAIT, 0));
	EXPECT_EQ(1, atomic_read(&calls));
	EXPECT_EQ(9, stats()->completed);
}

static int fail_third_run(struct probe *probe)
{
	return atomic_read(&probe->runs) == 3 ? -EIO : 0;
}

static void timers_and_deadlines(void)
{
	struct probe *far = probe(NULL), *periodic = probe(fail_third_run);
	struct probe *overrun = gate(), *stale = probe(NULL);
	s64 start = ktime_get_ns();

	if (!create(sized(1, 1, 8)))
		return;
	EXPECT_EQ(0, kpool_schedule(pool, &far->task, KPOOL_FOREVER));
	EXPECT_EQ(0, kpool_schedule_periodic(pool, &periodic->task, MS, MS, KPOOL_FIXED_RATE));
	EXPECT_EQ(-EIO, finish(periodic));
	EXPECT(ktime_get_ns() - start >= 3 * MS);
	EXPECT_EQ(0, kpool_remove(pool, &far->task));

	await_begun(give(far = gate()));
	EXPECT_EQ(0, kpool_task_set_timeouts(&stale->task, MS, 0));
	EXPECT_EQ(-ETIMEDOUT, finish(give(stale)));
	EXPECT_EQ(0, kpool_task_set_timeouts(&overrun->task, 0, MS));
	give(overrun);
	finish(far);
	EXPECT_EQ(0, kpool_wait_idle(pool, LONG_WAIT));
	EXPECT_EQ(-EINTR, overrun->result);
}

static void sleeping_tasks_grow_the_pool_as_far_as_they_need(void)
{
	struct kpool_config config = sized(1, 1000, 64);
	struct probe *last = NULL;
	int i;

	config.growth = KPOOL_GROW_ON_BLOCK;
	if (!create(config))
		return;
	for (i = 0; i < 8; i++)
		last = give(gate());
	await_begun(last);
	EXPECT(stats()->pool_size <= 8);
}

static atomic_t hook_calls[4];

static int count_worker_start(void **slot, void *data)
{
	*slot = data;
	atomic_inc(&hook_calls[0]);
	return 0;
}

static void count_worker_stop(void *slot, void *data)
{
	atomic_add(slot == data, &hook_calls[1]);
}

static void count_terminated(struct kpool *ended, void *data)
{
	atomic_inc(&hook_calls[2]);
}

static void count_alert(struct kpool *alerted, const struct kpool_event *event, void *data)
{
	atomic_add(event->kind == KPOOL_EVENT_REJECTIONS && !event->recovered, &hook_calls[3]);
}

static void hooks_labels_and_alerts(void)
{
	static const struct kpool_hooks hooks = {
		.worker_start = count_worker_start,
		.worker_stop = count_worker_stop,
		.terminated = count_terminated,
		.alert = count_alert,
	};
	struct kpool_config config = sized(1, 1, 0);
	struct probe *running = gate();
	static struct kpool_label label;
	int i;

	config.hooks = &hooks;
	config.hook_data = &config;
	running->task.label = "gate";
	if (!create(config))
		return;
	await_begun(give(running));
	for (i = 0; i < 3; i++)
		EXPECT_EQ(-EBUSY, kpool_execute(pool, &probe(NULL)->task));
	EXPECT_EQ(1, kpool_close(pool, 0, LONG_WAIT));
	EXPECT_EQ(0, kpool_get_label(pool, 2, &label));
	EXPECT(!strcmp(label.name, "gate") && label.count == 1 && label.errors == 1);
	kpool_destroy(pool);
	pool = NULL;
	for (i = 0; i < ARRAY_SIZE(hook_calls); i++)
		EXPECT_EQ(1, atomic_xchg(&hook_calls[i], 0));
}

static void the_pool_system_serves_modules_and_cannot_be_stopped(void)
{
	struct probe *task = probe(NULL);

	EXPECT_EQ(-EPERM, kpool_shutdown(kpool_system()));
	EXPECT_EQ(-EPERM, kpool_shutdown_now(kpool_system(), NULL));
	kpool_destroy(kpool_system());
	EXPECT_EQ(0, kpool_execute(kpool_system(), &task->task));
	EXPECT_EQ(0, finish(task));
	EXPECT_EQ(0, kpool_cancel_sync(kpool_system(), &task->task));
	EXPECT_EQ(0, strcmp(task->comm, "kpool/system"));
}

static void a_name_is_taken_until_its_pool_is_destroyed(void)
{
	struct kpool_config config = sized(1, 1, 1);
	struct kpool *second;

	if (!create(config))
		return;
	EXPECT_EQ(-EEXIST, kpool_create(&config, &second));
	kpool_destroy(pool);
	pool = NULL;
	create(config);
}

static int start_slowly(void **slot, void *data)
{
	atomic_inc(data);
	return kpool_sleep(MS);
}

static void stop_counted(void *slot, void *data)
{
	atomic_dec(data);
}

static void no_starting_worker_outlives_its_pool(void)
{
	static const struct kpool_hooks hooks = { .worker_start = start_slowly,
						  .worker_stop = stop_counted };
	struct kpool_config config = sized(0, 16, 1);
	atomic_t workers = ATOMIC_INIT(0);
	struct probe *burst[8];
	int round, i;

	config.hooks = &hooks;
	config.hook_data = &workers;
	for (i = 0; i < ARRAY_SIZE(burst); i++)
		burst[i] = probe(NULL);
	for (round = 0; round < 10 && create(config); round++) {
		for (i = 0; i < ARRAY_SIZE(burst); i++)
			EXPECT_EQ(0, execute_with_irqs_off(burst[i]));
		kpool_destroy(pool);
		pool = NULL;
		EXPECT_EQ(0, atomic_read(&workers));
		for (i = 0; i < ARRAY_SIZE(burst); i++)
			EXPECT_EQ(1, atomic_xchg(&burst[i]->dones, 0));
	}
}

static int do_nothing(struct kpool_op_call *call)
{
	return 0;
}

static void an_opcode_has_one_owner(void)
{
	static const struct kpool_operation custom = { .opcode = 1000, .run = do_nothing };
	static const struct kpool_operation builtin = { .opcode = 1, .run = do_nothing };
	static const struct kpool_operation idle = { .opcode = 1001 };

	EXPECT_EQ(-EINVAL, kpool_register_operation(&builtin));
	EXPECT_EQ(-EINVAL, kpool_register_operation(&idle));
	EXPECT_EQ(0, kpool_register_operation(&custom));
	EXPECT_EQ(-EBUSY, kpool_register_operation(&custom));
	kpool_unregister_operation(&custom);
}

/* Holds whichever of its allocations fails; selftests/debug/faults.c fails each in turn. */
static void an_accepted_task_ends_and_a_refused_one_does_not(void)
{
	struct kpool_config config = sized(2, 2, 8);
	struct probe *task = probe(NULL);
	atomic_t calls = ATOMIC_INIT(0);
	int err = kpool_create(&config, &pool);

	if (err) {
		EXPECT_EQ(-ENOMEM, err);
		return;
	}
	task->task.label = "new";
	give(task);
	err = kpool_call(pool, call_back, &calls);
	EXPECT_EQ(0, kpool_close(pool, LONG_WAIT, 0));
	EXPECT_EQ(1, atomic_read(&task->runs));
	EXPECT_EQ(err != -ENOMEM, atomic_read(&calls));
}

/* clang-format off */
#define CASE(function) { #function, function }
/* clang-format on */

const struct test_case test_cases[] = {
	CASE(every_way_to_submit_and_to_wait_keeps_its_rule),
	CASE(waits_nest_until_the_stack_is_nearly_used_up),
	CASE(a_trigger_answers_and_runs_as_a_workqueue_does),
	CASE(an_interrupt_may_delay_a_task_and_move_its_time),
	CASE(an_adaptive_pool_grows_for_tasks_that_sleep),
	CASE(each_task_of_a_lasting_overload_is_run_or_shed),
	CASE(a_new_tenant_gets_room_and_a_worker_even_with_interrupts_off),
	CASE(core_then_queue_then_max_then_rejection),
	CASE(a_stop_ends_a_killable_sleep_and_hands_back_the_queue),
	CASE(an_interrupt_spares_the_next_task),
	CASE(an_atomic_submit_grows_the_pool_but_never_blocks_or_calls_back),
	CASE(callbacks_inside_a_submit_do_not_nest),
	CASE(a_task_that_waits_for_itself_gets_an_error),
	CASE(calls_futures_and_batches),
	CASE(timers_and_deadlines),
	CASE(sleeping_tasks_grow_the_pool_as_far_as_they_need),
	CASE(hooks_labels_and_alerts),
	CASE(the_pool_system_serves_modules_and_cannot_be_stopped),
	CASE(a_name_is_taken_until_its_pool_is_destroyed),
	CASE(no_starting_worker_outlives_its_pool),
	CASE(an_opcode_has_one_owner),
	CASE(an_accepted_task_ends_and_a_refused_one_does_not),
	{},
};
