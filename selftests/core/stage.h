/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * An executor on a clock that the test sets. There is one thread, which plays
 * submitter, service and workers in turn, so every run is the same.
 */
#ifndef SELFTESTS_CORE_STAGE_H
#define SELFTESTS_CORE_STAGE_H

#include "executor/settings/config.h"
#include "executor/core/executor.h"

#undef ARRAY_SIZE
#include "kselftest_harness.h"

#define MS NSEC_PER_MSEC
#define SECOND NSEC_PER_SEC
#define HOUR (3600 * SECOND)
#define START (1000 * SECOND)
#define STAGE_WORKERS 64

static struct {
	struct executor ex;
	s64 now;
	s64 slept_until; /* the deadline of the last sleep */
	unsigned int clock_reads, ticks, interrupts;
	struct worker workers[STAGE_WORKERS];
	unsigned int nr_workers;
	bool fail_spawns;
} stage;

s64 clock_now(void)
{
	stage.clock_reads++;
	return stage.now;
}

/* Nobody could wake the sleeper, so the sleep is noted and interrupted. */
int futex_wait(int *word, int value, s64 deadline)
{
	stage.slept_until = deadline;
	port_self.interrupted = true;
	return 0;
}

void futex_wake(int *word, int count)
{
}

static void ignore_arm(struct executor *ex, s64 when)
{
}

static void ignore_notify(struct executor *ex)
{
}

static inline struct kpool_config sized(unsigned int core, unsigned int max, unsigned int queue)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;

	config.core_size = core;
	config.max_size = max;
	config.queue_capacity = queue;
	return config;
}

static inline void set_stage(struct kpool_config config)
{
	static const struct executor_ops ops = { ignore_arm, ignore_notify };
	struct pool_plan plan;

	stage.now = START;
	if (config_prepare(&plan, &config, NULL) || exec_init(&stage.ex, &plan, "stage", &ops))
		abort();
}

static inline struct kpool_stats stats(void)
{
	struct kpool_stats s;

	exec_query(&stage.ex, &s, NULL);
	if (s.accepted != s.delayed + s.queued + s.starting + s.running + s.ended)
		abort();
	return s;
}

static inline int set(enum kpool_key key, s64 value)
{
	struct kpool_values values = { .fields = 1ULL << key };

	values.value[key] = value;
	return exec_reconfigure(&stage.ex, &values, NULL, NULL);
}

static inline void spawn(struct duty *duty)
{
	if (stage.fail_spawns)
		exec_finish(&stage.ex, duty);
	else if (stage.nr_workers < STAGE_WORKERS)
		exec_worker_start(&stage.ex, &stage.workers[stage.nr_workers++], duty);
	else
		abort();
}

static inline void start_ordered_workers(void)
{
	struct duty duty;

	while (exec_next_chore(&stage.ex, KPOOL_DUTY_BIT(SPAWN), &duty))
		spawn(&duty);
}

/* Ticks at each moment that the executor asks for, and at no other. */
static inline void pass(s64 ns)
{
	s64 until = stage.now + ns;

	start_ordered_workers();
	while (stage.ex.armed <= until) {
		stage.now = max(stage.now, stage.ex.armed);
		stage.ticks++;
		exec_tick(&stage.ex);
		stage.interrupts += xchg(&port_self.interrupted, false);
		start_ordered_workers();
	}
	stage.now = until;
}

static inline void never_called(struct kpool_task *task, int result)
{
	abort();
}

static inline int schedule(struct kpool_task *task, enum kpool_schedule how, s64 delay, s64 period)
{
	struct timing timing = { how, delay, period };
	struct submission sub = {};
	struct duty duty;
	int ret;

	task->done = never_called;
	ret = task_set_timing(task, &timing);
	if (!ret)
		ret = exec_submit(&stage.ex, task, &sub, &duty);
	while (ret == KPOOL_DUTY_SPAWN) {
		spawn(&duty);
		sub.flags = KPOOL_SUBMIT_NO_SPAWN;
		ret = stage.fail_spawns ? exec_submit(&stage.ex, task, &sub, &duty) : 0;
	}
	return ret;
}

static inline int submit(struct kpool_task *task)
{
	return schedule(task, KPOOL_AT_ONCE, 0, 0);
}

/* Ends the worker's task, if any, and returns the next one that it is to run, if any. */
static inline struct kpool_task *step(unsigned int index, bool repeat)
{
	struct worker *worker = &stage.workers[index];
	int kind = exec_worker_next(&stage.ex, worker, repeat);

	port_self.interrupted = false;
	if (kind == KPOOL_DUTY_NONE)
		exec_worker_exit(&stage.ex, worker);
	return kind == KPOOL_DUTY_RUN ? worker->duty.task : NULL;
}

/* The next task that ends unrun, provided that it ends with @result. */
static inline struct kpool_task *ended_with(int result)
{
	struct duty duty;

	if (!exec_next_chore(&stage.ex, KPOOL_DUTY_BIT(END), &duty))
		return NULL;
	exec_finish(&stage.ex, &duty);
	return duty.result == result ? duty.task : NULL;
}

static inline int cancel(struct kpool_task *task)
{
	struct duty duty;
	int kind = exec_cancel(&stage.ex, task, 0, &duty);

	if (kind == KPOOL_DUTY_END)
		exec_finish(&stage.ex, &duty);
	return kind;
}

#endif
