/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A simulation of clients, a pool and the back end that its tasks call. The pool is the
 * real executor on the stage's clock; the rest is a model, and a function of its seed.
 */
#ifndef SELFTESTS_CORE_SIM_H
#define SELFTESTS_CORE_SIM_H

#include <math.h>

#include "stage.h"

/* For emulators and sanitizers, and for long lists of seeds. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 500

#define US NSEC_PER_USEC
#define SIM_WORKERS 256
#define SIM_JOBS 8192
#define SIM_CLIENTS 4
#define SIM_STRANDS 8
#define SIM_WAITS 4096 /* the latest are kept */

/* How the costs of a client's tasks are spread about their mean. */
enum costs {
	CONSTANT,
	JITTERED, /* by up to half */
	EXPONENTIAL,
	LOGNORMAL, /* sigma is 1 */
	PARETO, /* alpha is 1.5, cut off at 100 times the mean */
	MIXED, /* a tenth cost 20 times as much as the rest, unless the client says otherwise */
	CACHED, /* likewise, and the cheap ones do not call the back end */
	NR_COSTS,
};

/* What the back end does with more calls than it has places for. */
enum excess {
	PLATEAU, /* shares its places among them */
	THRASH, /* gets less done, in inverse proportion to the calls */
	THRASH_AT_ENTRY, /* likewise, but a call's speed is set as it begins */
	NR_EXCESSES, /* that the seeded workloads have */
	GRADUAL, /* slows down from the first call on, and never quite fills its places */
};

struct client {
	const char *label;
	u64 tenant;
	u64 nr_tenants; /* if not 0, each task is from one of this many, counted from the tenant */
	u64 strands; /* likewise */
	enum kpool_priority priority;
	enum costs costs;
	s64 cost; /* the mean time of a task at full speed */
	unsigned int one_in, dearer; /* for MIXED and CACHED; 0 for 10 and 20 */
	bool computes;
	bool silent; /* its tasks have no done */
	s64 gap; /* the mean time between its tasks, which come at random; or 0 */
	unsigned int outstanding; /* or it keeps this many in the pool */

	s64 next_at;
	unsigned int in_pool, running, most_running;
	u64 sent, refused, ran, in_time, shed, dropped;
	u64 out_of_order; /* starts, within a strand or, without any, among all */
	u64 last_started[SIM_STRANDS];
	s64 worked; /* workers' time */
	s64 waits[SIM_WAITS];
};

struct job {
	struct kpool_task task;
	struct client *client;
	struct job *next_free;
	u64 number;
	s64 cost, sent_at, started_at;
};

struct sim_worker {
	struct worker worker;
	struct kpool_heap_node alarm;
	struct job *job;
	double speed;
	bool exists, calls;
};

static struct {
	u64 random;
	struct client clients[SIM_CLIENTS];
	s64 patience; /* of the clients */
	enum excess excess;
	unsigned int places; /* of the back end; with 0 it hangs */

	struct job jobs[SIM_JOBS], *free_jobs;
	struct sim_worker workers[SIM_WORKERS];
	struct heap calls; /* by the progress at which they end */
	struct heap sleeps; /* calls whose speed is set, by the time at which they end */
	double progress; /* of a call that had been in the back end from the start */
	double sleep_speeds;
	unsigned int nr_calls, in_pool;
	double done, possible; /* work, by the back end */
} sim;

/* Above 0 and below 1. */
static inline double uniform(void)
{
	u64 bits = sim.random += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
	bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
	return ((bits >> 12) + 0.5) / (1ULL << 52);
}

static inline double cost_factor(const struct client *client)
{
	double u = uniform(), one_in = client->one_in ?: 10, dearer = client->dearer ?: 20;

	switch (client->costs) {
	case JITTERED:
		return 0.5 + u;
	case EXPONENTIAL:
		return -log(u);
	case LOGNORMAL:
		return exp(sqrt(-2 * log(u)) * cos(2 * M_PI * uniform()) - 0.5);
	case PARETO:
		return fmin(pow(u, -1 / 1.5) / 2.88, 100);
	case MIXED:
	case CACHED:
		return (u < 1 / one_in ? dearer : 1) / (1 + (dearer - 1) / one_in);
	default:
		return 1;
	}
}

/* Of each of @calls calls. */
static inline double speed(unsigned int calls)
{
	double share = calls > sim.places ? (double)sim.places / calls : 1;

	if (sim.excess == GRADUAL)
		return (double)sim.places / (sim.places + calls);
	return sim.excess == PLATEAU ? share : share * share;
}

static inline void sim_begin(struct kpool_config config, u64 seed)
{
	if (stage.ex.ops)
		exec_destroy(&stage.ex);
	memset(&stage.ex, 0, sizeof(stage.ex));
	memset(&sim, 0, sizeof(sim));
	set_stage(config);
	exec_set_events(&stage.ex, true);
	sim.random = seed << 32;
	sim.places = UINT_MAX;
	for (unsigned int i = 0; i < SIM_JOBS; i++) {
		sim.jobs[i].next_free = sim.free_jobs;
		sim.free_jobs = &sim.jobs[i];
	}
}

static inline void free_job(struct job *job)
{
	job->client->in_pool--;
	sim.in_pool--;
	job->client = NULL;
	job->next_free = sim.free_jobs;
	sim.free_jobs = job;
}

static inline void begin_job(struct sim_worker *worker)
{
	struct job *job = container_of(worker->worker.duty.task, struct job, task);
	struct client *client = job->client;

	worker->job = job;
	job->started_at = stage.now;
	client->out_of_order += job->number < client->last_started[task_strand(&job->task)];
	client->last_started[task_strand(&job->task)] = job->number;
	client->running++;
	client->most_running = max(client->most_running, client->running);
	stage.ex.events.pool.blocked += !client->computes;
	worker->calls = client->costs != CACHED || job->cost > client->cost;
	worker->speed = 0;
	if (!worker->calls) {
		heap_add(&sim.sleeps, &worker->alarm, stage.now + job->cost);
		return;
	}
	sim.nr_calls++;
	worker->speed = sim.excess == THRASH_AT_ENTRY ? speed(sim.nr_calls) : 0;
	sim.sleep_speeds += worker->speed;
	if (worker->speed)
		heap_add(&sim.sleeps, &worker->alarm, stage.now + job->cost / worker->speed);
	else
		heap_add(&sim.calls, &worker->alarm, sim.progress + job->cost);
}

static inline void next_job(struct sim_worker *worker)
{
	int kind;

	/* An idle worker then returns at once, without polling a clock that stands still. */
	port_self.interrupted = true;
	kind = exec_worker_next(&stage.ex, &worker->worker, false);
	port_self.interrupted = false;
	if (kind == KPOOL_DUTY_RUN) {
		begin_job(worker);
	} else if (kind == KPOOL_DUTY_NONE) {
		exec_worker_exit(&stage.ex, &worker->worker);
		worker->exists = false;
	}
}

static inline void end_job(struct heap *heap)
{
	struct sim_worker *worker = container_of(heap->top, struct sim_worker, alarm);
	struct job *job = worker->job;
	struct client *client = job->client;

	heap_remove(heap, &worker->alarm);
	sim.sleep_speeds -= worker->speed;
	sim.nr_calls -= worker->calls;
	stage.ex.events.pool.blocked -= !client->computes;
	client->running--;
	client->waits[client->ran++ % SIM_WAITS] = job->started_at - job->sent_at;
	client->in_time += stage.now - job->sent_at <= sim.patience;
	client->worked += stage.now - job->started_at;
	next_job(worker);
	free_job(job);
}

static inline void start_worker(struct duty *duty)
{
	struct sim_worker *worker = sim.workers;

	while (worker->exists)
		worker++;
	*worker = (struct sim_worker){ .exists = true };
	if (exec_worker_start(&stage.ex, &worker->worker, duty) == KPOOL_DUTY_RUN)
		begin_job(worker);
	else
		next_job(worker);
}

static inline void carry_out(int kind, struct duty *duty)
{
	if (kind == KPOOL_DUTY_SPAWN) {
		start_worker(duty);
	} else if (kind == KPOOL_DUTY_END) {
		struct job *job = container_of(duty->task, struct job, task);

		job->client->shed += duty->result == -ESTALE;
		job->client->dropped += duty->result != -ESTALE;
		exec_finish(&stage.ex, duty);
		free_job(job);
	}
}

/* Does all that the executor has asked its threads for. */
static inline void sim_serve(void)
{
	struct duty duty;

	while (stage.ex.chores || stage.ex.in.nr_waking) {
		if (stage.ex.chores)
			carry_out(exec_next_chore(&stage.ex, ~0U, &duty), &duty);
		else
			next_job(list_first_entry(&stage.ex.waking, struct sim_worker,
						  worker.duty.node));
	}
}

static inline bool send_job(struct client *client)
{
	struct job *job = sim.free_jobs;
	struct submission sub = { .flags = EXEC_SUBMIT_NO_BLOCK | EXEC_SUBMIT_NO_RUN };
	struct duty duty;
	int kind;

	sim.free_jobs = job->next_free;
	*job = (struct job){ .task = { .done = client->silent ? NULL : never_called,
				       .label = client->label },
			     .client = client,
			     .number = client->sent,
			     .cost = client->cost * cost_factor(client) + 1,
			     .sent_at = stage.now };
	task_begin(&job->task);
	kpool_task_set_tenant(&job->task,
			      client->tenant +
				      (client->nr_tenants ? client->sent % client->nr_tenants : 0));
	kpool_task_set_strand(&job->task, client->strands ? 1 + client->sent % client->strands : 0);
	kpool_task_set_priority(&job->task, client->priority);
	client->sent++;
	client->in_pool++;
	sim.in_pool++;
	kind = exec_submit(&stage.ex, &job->task, &sub, &duty);
	if (kind < 0) {
		client->refused++;
		free_job(job);
	}
	carry_out(kind, &duty);
	sim_serve();
	return kind >= 0;
}

/* Makes one task in @one_in so long that those take @percent of the time. Returns how long. */
static inline s64 make_rare(struct client *client, unsigned int one_in, unsigned int percent)
{
	client->one_in = one_in;
	client->dearer = (one_in - 1) * percent / (100 - percent);
	return client->cost * one_in * percent / 100;
}

static inline void send_burst(struct client *client, unsigned int count)
{
	while (count--)
		send_job(client);
}

/* Returns when it will send next. */
static inline s64 play_client(struct client *client)
{
	while (client->in_pool < client->outstanding && send_job(client))
		;
	if (!client->gap)
		return KPOOL_FOREVER;
	while (client->next_at <= stage.now) {
		send_job(client);
		client->next_at = stage.now - client->gap * log(uniform());
	}
	return client->next_at;
}

/* The most that is possible is a full back end, or one that has every task of the pool. */
static inline void move_clock(s64 to)
{
	double ns = to - stage.now;

	sim.progress += ns * speed(sim.nr_calls);
	sim.done += ns * (sim.calls.top ? sim.nr_calls * speed(sim.nr_calls) : sim.sleep_speeds);
	sim.possible += ns * min(sim.places, sim.in_pool);
	stage.now = to;
}

static inline s64 next_call_end(void)
{
	if (!sim.calls.top || !sim.places)
		return KPOOL_FOREVER;
	return stage.now + fmax(heap_least(&sim.calls) - sim.progress, 0) / speed(sim.nr_calls);
}

static inline void sim_run(s64 ns)
{
	s64 until = stage.now + ns;

	sim_serve();
	while (stage.now < until) {
		s64 next = until, call_end, sleep_end;

		for (unsigned int i = 0; i < SIM_CLIENTS; i++)
			next = min(next, play_client(&sim.clients[i]));
		call_end = next_call_end();
		sleep_end = heap_least(&sim.sleeps);
		next = min(min(next, stage.ex.armed), min(call_end, sleep_end));
		move_clock(max(next, stage.now));
		if (call_end <= stage.now)
			end_job(&sim.calls);
		else if (sleep_end <= stage.now)
			end_job(&sim.sleeps);
		else if (stage.ex.armed <= stage.now)
			exec_tick(&stage.ex);
		sim_serve();
	}
}

static inline int compare_times(const void *a, const void *b)
{
	return (*(const s64 *)a > *(const s64 *)b) - (*(const s64 *)a < *(const s64 *)b);
}

/* Of the tasks that ran. */
static inline s64 wait_percentile(struct client *client, unsigned int percent)
{
	size_t count = min_t(u64, client->ran, SIM_WAITS);

	qsort(client->waits, count, sizeof(*client->waits), compare_times);
	return client->waits[(count - 1) * percent / 100];
}

#endif
