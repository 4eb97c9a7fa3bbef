// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scenario.h"

#define MS 1000000LL
#define LONG_MS 3600000

static void set_result(struct scenario *scenario, int err)
{
	const char *word = err > 0 ? "positive" : strerror(-err);

	if (!err)
		word = "ok";
	else if (err == -EBUSY)
		word = "full";
	else if (err == -ESHUTDOWN)
		word = "shut-down";
	else if (err == -ENOENT)
		word = "absent";
	else if (err == -EINVAL || err == -ERANGE)
		word = "invalid";
	snprintf(scenario->result, sizeof(scenario->result), "%s", word);
}

static int create(struct scenario *scenario, long core, long max, long capacity)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;

	config.core_size = core;
	config.max_size = max;
	config.queue_capacity = capacity < 0 ? KPOOL_UNBOUNDED : capacity;
	config.keep_alive_ns = LONG_MS * MS;
	config.growth = scenario->growth;
	config.interrupt_signal = GATE_SIGNAL;

	kpool_destroy(scenario->pool);
	scenario->pool = NULL;
	scenario->nr_tasks = 0;
	return kpool_create(&config, &scenario->pool);
}

static int execute(struct scenario *scenario, bool stubborn)
{
	struct gate *gate = &scenario->tasks[scenario->nr_tasks++];
	int err;

	gate_init(gate, stubborn);
	err = kpool_execute(scenario->pool, &gate->task);
	if (err)
		gate_advance(gate, WAITING, REFUSED);
	return err;
}

static int take_back(struct scenario *scenario, struct gate *gate)
{
	int err = kpool_remove(scenario->pool, &gate->task);

	if (!err)
		gate_advance(gate, WAITING, HANDED_BACK);
	return err;
}

static int set_one_size(struct kpool *pool, uint64_t field, long size)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;

	config.core_size = size;
	config.max_size = size;
	return kpool_reconfigure(pool, &config, field, NULL);
}

static void shutdown_now(struct scenario *scenario)
{
	struct kpool_task *task = NULL;
	int count = kpool_shutdown_now(scenario->pool, &task);
	char *end = stpcpy(scenario->result, "unrun");

	for (; task && count > 0; task = kpool_task_next(task), count--) {
		gate_advance((struct gate *)task, WAITING, HANDED_BACK);
		end += sprintf(end, ":%td", (struct gate *)task - scenario->tasks);
	}
	if (task || count)
		sprintf(end, ":miscounted");
}

static bool change_setting(struct scenario *scenario, const char *verb, const long *arg)
{
	struct kpool *pool = scenario->pool;

	if (!strcmp(verb, "resize"))
		set_result(scenario, kpool_resize(pool, arg[0], arg[1]));
	else if (!strcmp(verb, "core"))
		set_result(scenario, set_one_size(pool, KPOOL_FIELD(CORE_SIZE), arg[0]));
	else if (!strcmp(verb, "max"))
		set_result(scenario, set_one_size(pool, KPOOL_FIELD(MAX_SIZE), arg[0]));
	else if (!strcmp(verb, "keep-alive"))
		set_result(scenario, kpool_set_keep_alive(pool, arg[0] * MS));
	else if (!strcmp(verb, "core-timeout"))
		set_result(scenario, kpool_set_core_timeout(pool, arg[0]));
	else if (!strcmp(verb, "abort"))
		set_result(scenario, kpool_set_reject(pool, KPOOL_REJECT_ABORT));
	else if (!strcmp(verb, "caller-runs"))
		set_result(scenario, kpool_set_reject(pool, KPOOL_REJECT_CALLER_RUNS));
	else if (!strcmp(verb, "discard"))
		set_result(scenario, kpool_set_reject(pool, KPOOL_REJECT_DISCARD));
	else if (!strcmp(verb, "discard-oldest"))
		set_result(scenario, kpool_set_reject(pool, KPOOL_REJECT_DISCARD_OLDEST));
	else
		return false;
	return true;
}

static bool take_step(struct scenario *scenario, const char *verb, const long *arg)
{
	bool known = arg[0] >= 0 && arg[0] < scenario->nr_tasks;

	if (!strcmp(verb, "create"))
		set_result(scenario, create(scenario, arg[0], arg[1], arg[2]));
	else if (!scenario->pool)
		return false;
	else if (!strcmp(verb, "execute") && arg[0] == scenario->nr_tasks && arg[0] < MAX_TASKS)
		set_result(scenario, execute(scenario, arg[1]));
	else if (!strcmp(verb, "release") && known)
		set_result(scenario, sem_post(&scenario->tasks[arg[0]].released));
	else if (!strcmp(verb, "remove") && known)
		set_result(scenario, take_back(scenario, &scenario->tasks[arg[0]]));
	else if (!strcmp(verb, "prestart"))
		sprintf(scenario->result, "%d", kpool_prestart(scenario->pool));
	else if (!strcmp(verb, "shutdown"))
		set_result(scenario, kpool_shutdown(scenario->pool));
	else if (!strcmp(verb, "shutdown-now"))
		shutdown_now(scenario);
	else
		return change_setting(scenario, verb, arg);
	return true;
}

bool scenario_step(struct scenario *scenario, const char *step)
{
	char verb[32], *rest;
	long arg[3];
	int length;

	if (sscanf(step, "%31s%n", verb, &length) != 1)
		return false;

	rest = (char *)step + length;
	for (int i = 0; i < 3; i++)
		arg[i] = strtol(rest, &rest, 10);
	return !*rest && take_step(scenario, verb, arg);
}

void scenario_describe(struct scenario *scenario, char text[TEXT_SIZE])
{
	char letters[MAX_TASKS + 1] = "";
	struct kpool_stats stats = {};

	for (unsigned int i = 0; i < scenario->nr_tasks; i++)
		letters[i] = scenario->tasks[i].progress;
	if (scenario->pool)
		kpool_get_stats(scenario->pool, &stats);
	snprintf(
		text, TEXT_SIZE,
		"%s [%s] %s core=%u max=%u size=%u largest=%u active=%u queued=%llu completed=%llu rejected=%llu",
		scenario->result, letters, kpool_state_name(stats.state), stats.core_size,
		stats.max_size, stats.pool_size, stats.largest_pool_size, stats.active,
		stats.queued, stats.completed, stats.rejected);
}
