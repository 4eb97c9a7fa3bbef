// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Whose turn it is, among strands and among idle workers. The tests keep books of their own,
 * since stats() would collect the queue, and so hide what the one-lock paths do.
 */
#include "stage.h"

#define WORKERS 4
#define JOBS 40000
#define MAX_KEYS 5000

struct job {
	struct kpool_task task;
	struct line *line;
	struct job *next;
	bool waits;
};

/* What a strand should be doing. */
struct line {
	struct job *first, *last;
	bool runs;
};

static struct job jobs[JOBS], *running[STAGE_WORKERS];
static struct line lines[MAX_KEYS];
static unsigned int nr_jobs, nr_waiting, nr_run;

static struct job *first_waiting(struct line *line)
{
	while (line->first && !line->first->waits)
		line->first = line->first->next;
	return line->first;
}

/* Returns false if the worker got a task out of turn. */
static bool advance(unsigned int worker)
{
	struct job *job;

	if (running[worker])
		running[worker]->line->runs = false;
	/* An idle worker then returns at once, without polling a clock that stands still. */
	port_self.interrupted = true;
	job = running[worker] = (struct job *)step(worker, false);
	if (!job)
		return true;
	if (job->line->runs || job != first_waiting(job->line))
		return false;
	job->line->runs = true;
	job->waits = false;
	nr_waiting--;
	nr_run++;
	return true;
}

/* Lets the workers arrive that have been woken by now. */
static bool arrive(void)
{
	bool woken[STAGE_WORKERS] = {}, in_turn = true;

	for (unsigned int i = 0; i < stage.nr_workers; i++)
		woken[i] = stage.workers[i].woken;
	for (unsigned int i = 0; i < stage.nr_workers; i++)
		in_turn &= !woken[i] || advance(i);
	return in_turn;
}

static void begin(unsigned int workers, unsigned int capacity)
{
	struct duty duty;

	set_stage(sized(workers, workers, capacity));
	while (exec_prestart(&stage.ex, &duty))
		spawn(&duty);
}

static struct job *new_job(unsigned int key)
{
	struct job *job = &jobs[nr_jobs++];

	job->line = &lines[key];
	task_begin(&job->task);
	return job;
}

static int offer(struct job *job)
{
	struct line *line = job->line;
	int err = submit(&job->task);

	if (err)
		return err;
	if (first_waiting(line))
		line->last->next = job;
	else
		line->first = job;
	line->last = job;
	job->waits = true;
	nr_waiting++;
	return 0;
}

static int offer_on(unsigned int key)
{
	struct job *job = new_job(key);

	kpool_task_set_strand(&job->task, key + 1);
	return offer(job);
}

static bool has_idle_worker(void)
{
	for (unsigned int i = 0; i < WORKERS; i++) {
		if (!running[i])
			return true;
	}
	return false;
}

static bool could_start_one(unsigned int keys)
{
	for (unsigned int i = 0; i < keys && nr_waiting; i++) {
		if (!lines[i].runs && first_waiting(&lines[i]))
			return true;
	}
	return false;
}

FIXTURE(strands)
{
	int unused;
};

FIXTURE_SETUP(strands)
{
}

FIXTURE_TEARDOWN(strands)
{
	exec_destroy(&stage.ex);
}

FIXTURE_VARIANT(strands)
{
	unsigned int keys, capacity;
	u64 stride; /* between keys */
	unsigned int unplain; /* in a thousand tasks */
};

FIXTURE_VARIANT_ADD(strands, fewer_than_workers) {
	.keys = 3, .capacity = 20, .stride = 1,
};

FIXTURE_VARIANT_ADD(strands, few) {
	.keys = 6, .capacity = 600, .stride = 1,
};

FIXTURE_VARIANT_ADD(strands, few_with_priorities_and_timeouts) {
	.keys = 6, .capacity = 40, .stride = 1, .unplain = 20,
};

FIXTURE_VARIANT_ADD(strands, many) {
	.keys = MAX_KEYS, .capacity = 3000, .stride = 1,
};

FIXTURE_VARIANT_ADD(strands, many_that_differ_in_high_bits) {
	.keys = MAX_KEYS, .capacity = 3000, .stride = 1ULL << 48,
};

TEST_F(strands, keep_their_order_their_room_and_no_worker_idle)
{
	unsigned int seed = 1, accepted = 0, cancelled = 0, refused = 0;

	begin(WORKERS, variant->capacity);
	while (nr_jobs < JOBS) {
		/* Tides, which fill the pool and empty it. */
		unsigned int choice = rand_r(&seed) % 100, submits = nr_jobs / 5000 % 2 ? 30 : 85;
		unsigned int key = rand_r(&seed) % variant->keys;
		bool at_rest = !stage.ex.in.nr_waking;

		stage.now += rand_r(&seed) % 1000;
		if (at_rest && has_idle_worker())
			ASSERT_FALSE(could_start_one(variant->keys));

		if (choice < submits) {
			bool fits = nr_waiting < variant->capacity ||
				    (has_idle_worker() && !lines[key].runs);
			struct job *job = new_job(key);
			int err;

			kpool_task_set_strand(&job->task, (key + 1) * variant->stride);
			if (rand_r(&seed) % 1000U < variant->unplain)
				kpool_task_set_priority(&job->task, KPOOL_PRIORITY_HIGH);
			if (rand_r(&seed) % 1000U < variant->unplain)
				kpool_task_set_timeouts(&job->task, HOUR, 0);
			err = offer(job);
			if (at_rest)
				ASSERT_EQ(fits ? 0 : -EBUSY, err);
			accepted += !err;
			refused += !!err;
		} else if (choice == 99 && nr_jobs && jobs[nr_jobs - 1].waits) {
			ASSERT_EQ(KPOOL_DUTY_END, cancel(&jobs[nr_jobs - 1].task));
			jobs[nr_jobs - 1].waits = false;
			nr_waiting--;
			cancelled++;
		} else if (running[choice % WORKERS]) {
			ASSERT_TRUE(advance(choice % WORKERS));
		}
		if (rand_r(&seed) % 2)
			ASSERT_TRUE(arrive());
	}
	for (unsigned int i = 0; i < WORKERS * (variant->capacity + 2 * WORKERS); i++)
		ASSERT_TRUE(advance(i % WORKERS));
	EXPECT_EQ(accepted, nr_run + cancelled);
	EXPECT_EQ(accepted, stats().ended);
	EXPECT_LT(0, refused);
	EXPECT_EQ(0, stage.ex.strands.count);
}

/* How many turns a flood on one strand takes before a newcomer gets the only worker. */
static unsigned int turns_before_a_newcomer(s64 earlier_ns, s64 run_ns)
{
	unsigned int turns = 0;

	for (unsigned int i = 0; i < 1000; i++)
		offer_on(0);
	for (unsigned int i = 0; i < 300; i++, stage.now += earlier_ns)
		advance(0);
	offer_on(1);
	for (; advance(0) && running[0] && running[0]->line == lines; stage.now += run_ns)
		turns++;
	return turns;
}

TEST(a_newcomer_goes_before_a_floods_next_task)
{
	begin(1, KPOOL_UNBOUNDED);
	EXPECT_EQ(0, turns_before_a_newcomer(20 * NSEC_PER_USEC, 20 * NSEC_PER_USEC));
	exec_destroy(&stage.ex);
}

TEST(a_flood_of_tiny_tasks_keeps_a_newcomer_for_microseconds)
{
	begin(1, KPOOL_UNBOUNDED);
	EXPECT_GT(100, turns_before_a_newcomer(100, 100));
	exec_destroy(&stage.ex);
}

TEST(a_flood_that_turns_slow_keeps_a_newcomer_for_four_turns_at_most)
{
	begin(1, KPOOL_UNBOUNDED);
	EXPECT_GE(4, turns_before_a_newcomer(100, 100 * MS));
	exec_destroy(&stage.ex);
}

TEST(a_burst_reaches_64_idle_workers_in_7_wake_ups_in_a_row)
{
	unsigned int in_a_row;

	begin(64, KPOOL_UNBOUNDED);
	for (unsigned int i = 0; i < 64; i++)
		ASSERT_EQ(0, offer(new_job(i)));
	for (in_a_row = 0; stage.ex.in.nr_waking; in_a_row++)
		ASSERT_TRUE(arrive());
	EXPECT_EQ(64, nr_run);
	EXPECT_GE(7, in_a_row);
}

TEST_HARNESS_MAIN
