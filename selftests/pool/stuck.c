// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Finding a stuck task or a blocked submitter from outside, and interrupting one task. */
#include <kpool-ops.h>

#include "observed.h"
#include "suite.h"

POOL_FIXTURE(stuck);

static struct kpool_worker first_worker(struct kpool *pool)
{
	struct kpool_worker worker = {};

	AWAIT(kpool_get_workers(pool, 0, &worker, 1) == 1 && worker.blocked);
	return worker;
}

static struct kpool *interruptible(unsigned int workers)
{
	struct kpool_config config = named(workers, workers, 8);

	config.outside_interrupt = true;
	return create(&config);
}

TEST_F(stuck, a_long_run_is_an_incident_until_it_ends)
{
	struct kpool_config config = named(1, 1, 8);
	struct kpool_event event;
	struct kpool *pool;

	config.alert_stuck_ns = BRIEF;
	pool = create(&config);
	occupy(pool, 1);
	event = await_event(pool, KPOOL_EVENT_STUCK, false);
	EXPECT_GE(event.value, BRIEF);
	EXPECT_NE(NULL, strstr(in_words(&event), "a task has run for "));
	EXPECT_EQ(1U << KPOOL_EVENT_STUCK, stats(pool).alerts);
	EXPECT_GE(stats(pool).longest_run_ns, event.value);

	drain(pool);
	EXPECT_EQ(0, stats(pool).longest_run_ns);
	ASSERT_EQ(0, set_text(pool, "alert_calm_ms", "1"));
	event = await_event(pool, KPOOL_EVENT_STUCK, true);
	EXPECT_STREQ("recovered; no task is stuck", in_words(&event));
}

TEST_F(stuck, a_task_that_its_submitter_runs_can_be_the_stuck_one)
{
	struct kpool_config config = named(1, 1, 0);
	struct probe *first, *on_caller = gate();
	struct actor *caller;
	struct kpool *pool;

	config.reject = KPOOL_REJECT_CALLER_RUNS;
	pool = create(&config);
	first = start(pool, gate());
	caller = offer_blocking(pool, on_caller);
	AWAIT_COUNT(&on_caller->runs, 1);
	finish(first);
	AWAIT_STAT(pool, active, 0);
	ASSERT_EQ(0, set_text(pool, "alert_stuck_ms", "20"));
	EXPECT_EQ(0, await_event(pool, KPOOL_EVENT_STUCK, false).active);
	release(on_caller);
	EXPECT_EQ(0, actor_join(caller));
}

TEST_F(stuck, blocked_submitters_are_counted_while_they_wait)
{
	struct kpool *pool = make_rejecting(1, 0, KPOOL_REJECT_BLOCK);
	int64_t begun = now(), both;
	struct actor *actors[2];
	uint64_t total;

	occupy(pool, 1);
	for (int i = 0; i < 2; i++)
		actors[i] = offer_blocking(pool, probe());
	AWAIT_STAT(pool, blocked_submitters, 2);
	both = now();
	linger();
	both = now() - both;
	EXPECT_GE(stats(pool).blocked_ns, 2 * both);

	release_all();
	for (int i = 0; i < 2; i++)
		EXPECT_EQ(0, actor_join(actors[i]));
	total = stats(pool).blocked_ns;
	EXPECT_TRUE(total >= 2 * both && total <= 2 * (now() - begun));
	linger();
	EXPECT_EQ(total, stats(pool).blocked_ns);
	EXPECT_EQ(0, stats(pool).blocked_submitters);
	EXPECT_EQ(2, stats(pool).blocked_submits);
}

static void call_at_gate(void *probe)
{
	probe_call(probe);
}

TEST_F(stuck, a_worker_names_the_function_that_the_program_gave)
{
	struct kpool *pool = make_named(1, 1, 8), *outside = open_from_outside(pool);
	struct probe *task = start(pool, gate()), *call = gate(), *future = gate();

	ASSERT_EQ(0, kpool_call(pool, call_at_gate, call));
	give_future(pool, future);
	EXPECT_EQ((uintptr_t)task->task.run, first_worker(outside).function);

	release(task);
	AWAIT_COUNT(&call->runs, 1);
	EXPECT_EQ((uintptr_t)call_at_gate, first_worker(outside).function);

	release(call);
	AWAIT_COUNT(&future->runs, 1);
	EXPECT_EQ((uintptr_t)probe_call, first_worker(outside).function);
	kpool_destroy(outside);
}

static bool sleeps_as_procfs_says(struct kpool *pool)
{
	struct kpool_worker worker = first_worker(pool);
	char path[64], wchan[64] = "";
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/wchan", worker.tid);
	file = fopen(path, "re");
	if (!file || !fgets(wchan, sizeof(wchan), file))
		die("cannot read %s", path);
	fclose(file);
	return !strcmp(worker.sleeps_in, strcmp(wchan, "0") ? wchan : "");
}

TEST_F(stuck, a_blocked_worker_says_what_it_sleeps_in)
{
	struct kpool *pool = make_named(1, 1, 8), *outside = open_from_outside(pool);

	occupy(pool, 1);
	AWAIT(sleeps_as_procfs_says(outside));
	kpool_destroy(outside);
}

TEST_F(stuck, nobody_outside_interrupts_unless_the_creator_allows_it)
{
	struct kpool *pool = make_named(1, 1, 8), *outside = open_from_outside(pool);
	struct probe *task = start(pool, gate());
	struct kpool_info info;

	ASSERT_EQ(0, kpool_get_info(outside, &info));
	EXPECT_FALSE(info.rules.may_interrupt);
	EXPECT_EQ(-EPERM, kpool_interrupt_run(outside, first_worker(outside).run));
	finish(task);
	EXPECT_FALSE(task->interrupted);
	EXPECT_EQ(0, stats(pool).events);

	task = start(pool, sleeper());
	EXPECT_EQ(0, kpool_interrupt_run(pool, first_worker(pool).run));
	EXPECT_EQ(-EINTR, finish(task));
	kpool_destroy(outside);
}

TEST_F(stuck, an_interrupt_strikes_one_run_and_says_by_whom)
{
	struct kpool *pool = interruptible(2), *outside = open_from_outside(pool);
	struct probe *victim = start(pool, sleeper()), *bystander = start(pool, gate());
	struct probe *next = give(pool, gate());
	struct kpool_worker worker = first_worker(outside);
	struct kpool_event event;

	ASSERT_EQ(0, kpool_interrupt_run(outside, worker.run));
	EXPECT_EQ(-EINTR, finish(victim));
	AWAIT_COUNT(&next->runs, 1);
	EXPECT_EQ(-ESRCH, kpool_interrupt_run(outside, worker.run));
	drain(pool);
	EXPECT_EQ(-ESRCH, kpool_interrupt_run(outside, 0));
	EXPECT_FALSE(next->interrupted || bystander->interrupted);

	EXPECT_EQ(1, stats(pool).events);
	event = await_event(outside, KPOOL_EVENT_INTERRUPT, false);
	EXPECT_EQ(victim->run_tid, event.value);
	EXPECT_GE(event.old_value, worker.busy_ns);
	EXPECT_TRUE(event.actor.outside);
	EXPECT_EQ(getpid(), event.actor.pid);
	EXPECT_NE(NULL, strstr(in_words(&event), " was interrupted after "));
	kpool_destroy(outside);
}

TEST_F(stuck, an_operation_is_named_without_a_kernel_address_and_can_be_interrupted)
{
	struct kpool_config config = named(1, 1, 8);
	struct kpool *pool, *outside;
	struct probe *op = probe();
	struct kpool_worker worker;

	config.workers = KPOOL_WORKERS_KTHREAD;
	config.outside_interrupt = true;
	pool = create(&config);
	outside = open_from_outside(pool);
	kpool_prep_sleep(&op->task, HOUR);
	give(pool, op);

	worker = first_worker(outside);
	if (engine_under_test() == KPOOL_ENGINE_KERNEL) {
		EXPECT_EQ(0, worker.function);
		EXPECT_NE(NULL, strstr(worker.function_name, "sleep"));
	} else {
		EXPECT_EQ((uintptr_t)op->task.run, worker.function);
	}
	AWAIT(sleeps_as_procfs_says(outside));
	ASSERT_EQ(0, kpool_interrupt_run(outside, worker.run));
	EXPECT_EQ(-EINTR, finish(op));
	kpool_destroy(outside);
}

TEST_HARNESS_MAIN
