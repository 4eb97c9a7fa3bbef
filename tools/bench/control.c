// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* What one cancel, interrupt or change of settings costs, by the number of workers (-w). */
#include <err.h>
#include <errno.h>
#include <kpool.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>

#include "bench.h"

static const char choices[] = "contestants: kpool\n"
			      "workloads:   cancel cancel-wait interrupt retune\n";

static struct kpool *pool;
static struct kpool_task *running, *queued;
static sem_t begun, ended;

static int sleep_until_interrupted(struct kpool_task *task)
{
	sem_post(&begun);
	return kpool_sleep(KPOOL_FOREVER);
}

static void note_end(struct kpool_task *task, int result)
{
	sem_post(&ended);
}

static struct kpool_task *submit_one_per_worker(void)
{
	struct kpool_task *tasks = touched_memory(options.workers, sizeof(*tasks));

	for (unsigned int i = 0; i < options.workers; i++) {
		tasks[i].run = sleep_until_interrupted;
		tasks[i].done = note_end;
		must(kpool_execute(pool, &tasks[i]), "kpool_execute");
	}
	return tasks;
}

static void cancel(unsigned int i)
{
	must(kpool_cancel(pool, &queued[i], false), "kpool_cancel");
}

static void cancel_and_wait(unsigned int i)
{
	must(kpool_cancel_sync(pool, &running[i]), "kpool_cancel_sync");
}

static void interrupt(unsigned int i)
{
	if (kpool_cancel(pool, &running[i], true) != -EINPROGRESS)
		errx(1, "a task was not running");
	sem_wait(&ended);
}

static void retune(unsigned int i)
{
	must(kpool_set_keep_alive(pool, (3600000LL + i) * MS), "kpool_set_keep_alive");
}

static const struct workload {
	const char *name;
	void (*act)(unsigned int i);
	bool busy, backlog;
} workloads[] = {
	{ "cancel", cancel, true, true },
	{ "cancel-wait", cancel_and_wait, true, false },
	{ "interrupt", interrupt, true, false },
	{ "retune", retune, false, false },
};

static void measure(const struct workload *workload)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;

	config.core_size = options.workers;
	config.queue_capacity = options.workers;
	config.stack_size = 128 << 10;
	config.interrupt_signal = SIGURG;
	must(kpool_create(&config, &pool), "kpool_create");
	must(kpool_prestart(pool), "kpool_prestart");
	if (workload->busy)
		running = submit_one_per_worker();
	for (unsigned int i = 0; running && i < options.workers; i++)
		sem_wait(&begun);
	if (workload->backlog)
		queued = submit_one_per_worker();

	span_begin();
	for (unsigned int i = 0; i < options.workers; i++)
		workload->act(i);
	span_end();
	report_end(options.workers);
	kpool_shutdown_now(pool, NULL);
	kpool_destroy(pool);
}

int main(int argc, char **argv)
{
	parse_options(argc, argv, choices);
	sem_init(&begun, 0, 0);
	sem_init(&ended, 0, 0);
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++) {
		if (!strcmp(options.workload, workloads[i].name)) {
			measure(&workloads[i]);
			return 0;
		}
	}
	errx(2, "no workload '%s'\n%s", options.workload, choices);
}
