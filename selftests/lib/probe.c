// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <unistd.h>

#include "probe.h"

#define MAX_PROBES 1024

static struct probe probes[MAX_PROBES];
static atomic_int nr_probes;
static atomic_int turns;

struct probe *probe_of(struct kpool_task *task)
{
	return (void *)((char *)task - offsetof(struct probe, task));
}

int probe_call(void *arg)
{
	struct probe *probe = arg;
	int result = 0;

	probe->turn = ++turns;
	probe->run_tid = gettid();
	probe->run_at = now();
	bump(&probe->runs);
	count_reaches(&probe->open, 1, HOUR);
	if (probe->body)
		result = probe->body(probe);
	probe->interrupted = kpool_interrupted();
	return result;
}

static int probe_run(struct kpool_task *task)
{
	return probe_call(probe_of(task));
}

static void probe_done(struct kpool_task *task, int result)
{
	struct probe *probe = probe_of(task);

	probe->result = result;
	probe->done_tid = gettid();
	probe->done_at = now();
	if (probe->in_done)
		probe->in_done(probe);
	bump(&probe->dones);
}

struct probe *doing(int (*body)(struct probe *probe), void *data)
{
	int index = nr_probes++;
	struct probe *probe;

	if (index >= MAX_PROBES)
		die("a test has at most %d probes", MAX_PROBES);
	probe = &probes[index];
	probe->task.run = probe_run;
	probe->task.done = probe_done;
	kpool_future_init(&probe->future, probe_call, probe);
	probe->open = 1;
	probe->body = body;
	probe->data = data;
	return probe;
}

struct probe *probe(void)
{
	return doing(NULL, NULL);
}

struct probe *gated(struct probe *probe)
{
	probe->open = 0;
	return probe;
}

struct probe *gate(void)
{
	return gated(probe());
}

static int sleep_forever(struct probe *probe)
{
	return kpool_sleep(KPOOL_FOREVER);
}

struct probe *sleeper(void)
{
	return doing(sleep_forever, NULL);
}

static int return_data(struct probe *probe)
{
	return (intptr_t)probe->data;
}

struct probe *returning(int result)
{
	return doing(return_data, (void *)(intptr_t)result);
}

int offer(struct kpool *pool, struct probe *probe)
{
	/* A pool that still holds the probe may be reading this. */
	if (!probe->pool)
		probe->pool = pool;
	return kpool_execute(pool, &probe->task);
}

static struct probe *accepted(struct probe *probe, int err)
{
	if (err)
		die("probe %td of this test was refused with %d", probe - probes + 1, err);
	return probe;
}

struct probe *give(struct kpool *pool, struct probe *probe)
{
	return accepted(probe, offer(pool, probe));
}

struct probe *give_later(struct kpool *pool, struct probe *probe, int64_t delay_ns)
{
	probe->pool = pool;
	return accepted(probe, kpool_schedule(pool, &probe->task, delay_ns));
}

struct probe *give_future(struct kpool *pool, struct probe *probe)
{
	probe->pool = pool;
	return accepted(probe, kpool_submit(pool, &probe->future));
}

struct probe *start(struct kpool *pool, struct probe *probe)
{
	int runs = probe->runs;

	give(pool, probe);
	if (!count_reaches(&probe->runs, runs + 1, LONG_WAIT))
		die("probe %td of this test never ran", probe - probes + 1);
	return probe;
}

void occupy(struct kpool *pool, int count)
{
	while (count--)
		start(pool, gate());
}

static int offer_to_own_pool(void *arg)
{
	struct probe *probe = arg;

	return offer(probe->pool, probe);
}

struct actor *offer_blocking(struct kpool *pool, struct probe *probe)
{
	probe->pool = pool;
	return actor_block(offer_to_own_pool, probe);
}

void release(struct probe *probe)
{
	bump(&probe->open);
}

void release_all(void)
{
	for (int i = 0; i < nr_probes; i++)
		if (!probes[i].open)
			release(&probes[i]);
}

int finish(struct probe *probe)
{
	release(probe);
	if (!count_reaches(&probe->dones, 1, LONG_WAIT))
		die("probe %td of this test never ended; it ran %d times", probe - probes + 1,
		    probe->runs);
	return probe->result;
}
