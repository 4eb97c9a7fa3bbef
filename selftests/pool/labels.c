// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Statistics for each kind of task and for each worker. */
#include "observed.h"
#include "suite.h"

POOL_FIXTURE(labels);

/* Valid until the next call. */
static const struct kpool_label *label_of(struct kpool *pool, const char *name)
{
	static struct kpool_label label;

	for (unsigned int i = 0; !kpool_get_label(pool, i, &label); i++)
		if (!strcmp(label.name, name))
			return &label;
	die("there is no label '%s'", name);
}

static unsigned int count_labels(struct kpool *pool)
{
	struct kpool_label label;
	unsigned int count = 0;

	while (!kpool_get_label(pool, count, &label))
		count++;
	return count;
}

static uint64_t total(const struct kpool_histogram *histogram)
{
	uint64_t sum = 0;

	for (int i = 0; i < KPOOL_BUCKETS; i++)
		sum += histogram->buckets[i];
	return sum;
}

static unsigned int bucket_of(int64_t ns)
{
	unsigned int bucket = 0;

	while (kpool_histogram_bound(bucket) <= ns)
		bucket++;
	return bucket;
}

TEST_F(labels, runs_and_errors_are_counted_by_the_labels_text)
{
	struct kpool *pool = make_named(2, 2, 16);
	char copy[] = "parse";

	give(pool, labelled(returning(0), "parse"));
	give(pool, labelled(returning(7), copy));
	give(pool, labelled(returning(-EIO), "parse"));
	give(pool, labelled(returning(-EIO), "\"\n\xff"));
	give(pool, probe());
	give(pool, labelled(probe(), ""));
	drain(pool);

	EXPECT_EQ(3, label_of(pool, "parse")->count);
	EXPECT_EQ(1, label_of(pool, "parse")->errors);
	EXPECT_EQ(3, total(&label_of(pool, "parse")->wait));
	EXPECT_EQ(3, total(&label_of(pool, "parse")->run));
	EXPECT_EQ(1, label_of(pool, "\"\n\xff")->errors);
	EXPECT_EQ(2, label_of(pool, "(none)")->count);
	EXPECT_EQ(4, count_labels(pool));
}

TEST_F(labels, a_run_on_the_caller_counts_and_a_cancelled_task_does_not)
{
	struct kpool *pool = make_named(1, 1, 1);
	struct probe *queued;

	ASSERT_EQ(0, kpool_set_reject(pool, KPOOL_REJECT_CALLER_RUNS));
	occupy(pool, 1);
	queued = give(pool, labelled(probe(), "job"));
	give(pool, labelled(returning(-EIO), "job"));
	kpool_cancel_sync(pool, &queued->task);
	drain(pool);
	EXPECT_EQ(1, label_of(pool, "job")->count);
	EXPECT_EQ(1, label_of(pool, "job")->errors);
}

/* The moment at which the first task's gate opens parts each task's wait from its run. */
TEST_F(labels, waiting_and_running_are_timed_apart)
{
	struct kpool *pool = make_named(1, 1, 8);
	int64_t begun = now(), queued, opened, ended;
	const struct kpool_label *label;

	start(pool, labelled(gate(), "runs"));
	give(pool, labelled(probe(), "waits"));
	queued = now();
	linger();
	opened = now();
	drain(pool);
	ended = now();

	label = label_of(pool, "runs");
	EXPECT_GE(label->run.sum_ns, opened - queued);
	EXPECT_LE(label->wait.sum_ns, queued - begun);
	EXPECT_EQ(1, label->run.buckets[bucket_of(label->run.sum_ns)]);
	label = label_of(pool, "waits");
	EXPECT_GE(label->wait.sum_ns, opened - queued);
	EXPECT_LE(label->run.sum_ns, ended - opened);
	EXPECT_EQ(1, label->wait.buckets[bucket_of(label->wait.sum_ns)]);
}

static int compare_times(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

TEST(a_quantile_is_within_a_sixteenth_or_32_ns)
{
	static const unsigned int ranks[] = { 0, 500000, 900000, 990000, 999000, 1000000 };
	static int64_t times[1500];
	long seed = setting("KPOOL_SEED", 1);

	srand48(seed);
	for (int round = 0; round < 40; round++) {
		int count = 1 + lrand48() % ARRAY_SIZE(times), bits = 1 + lrand48() % 43;
		struct kpool_histogram histogram = {};

		for (int i = 0; i < count; i++) {
			times[i] = drand48() * (2LL << lrand48() % bits);
			histogram.buckets[bucket_of(times[i])]++;
		}
		qsort(times, count, sizeof(*times), compare_times);
		for (int i = 0; i < ARRAY_SIZE(ranks); i++) {
			int64_t rank = ((int64_t)count * ranks[i] + 999999) / 1000000;
			int64_t exact = times[rank ? rank - 1 : 0];
			int64_t error =
				llabs(kpool_histogram_quantile(&histogram, ranks[i]) - exact);

			if (error > 32 && error > exact / 16)
				die("seed %ld, round %d: rank %u is %lld ns off", seed, round,
				    ranks[i], (long long)error);
		}
	}
	EXPECT_EQ(0, kpool_histogram_quantile(&(struct kpool_histogram){}, 500000));
}

TEST_F(labels, labels_past_the_bound_are_counted_under_one_name)
{
	struct kpool *pool = make_named(1, 1, KPOOL_UNBOUNDED);
	static char names[300][16];

	for (int i = 0; i < ARRAY_SIZE(names); i++) {
		snprintf(names[i], sizeof(names[i]), "job-%d", i);
		give(pool, labelled(probe(), names[i]));
	}
	give(pool, labelled(probe(), "job-253"));
	drain(pool);

	EXPECT_EQ(KPOOL_MAX_LABELS, count_labels(pool));
	EXPECT_EQ(2, label_of(pool, "job-253")->count);
	EXPECT_EQ(300 - 254, label_of(pool, "(other)")->count);
}

TEST_F(labels, a_long_label_is_cut_short)
{
	struct kpool *pool = make_named(1, 1, 8);
	static char longer[5000], exact[KPOOL_LABEL_SIZE];

	memset(longer, 'x', sizeof(longer) - 1);
	memset(exact, 'x', sizeof(exact) - 1);
	give(pool, labelled(probe(), longer));
	give(pool, labelled(probe(), exact));
	give(pool, labelled(probe(), exact + 1));
	drain(pool);
	EXPECT_EQ(2, label_of(pool, exact)->count);
	EXPECT_EQ(1, label_of(pool, exact + 1)->count);
}

TEST_F(labels, reading_resets_nothing_and_an_operator_sees_the_same)
{
	struct kpool *pool = make_named(1, 1, 8), *outside = open_from_outside(pool);
	struct kpool_label first;

	give(pool, labelled(returning(-EIO), "job"));
	drain(pool);
	first = *label_of(pool, "job");
	EXPECT_EQ(1, first.count);
	EXPECT_EQ(0, memcmp(&first, label_of(outside, "job"), sizeof(first)));
	EXPECT_EQ(0, memcmp(&first, label_of(pool, "job"), sizeof(first)));
	kpool_destroy(outside);
}

TEST_F(labels, a_worker_shows_its_thread_its_task_and_for_how_long)
{
	struct kpool *pool = make_named(2, 2, 8), *outside = open_from_outside(pool);
	int64_t begun = now(), running, asked;
	struct probe *stuck = start(pool, labelled(gate(), "stuck"));
	struct kpool_worker workers[4];

	running = now();
	finish(give(pool, labelled(probe(), "quick")));
	AWAIT_STAT(pool, active, 1);
	uint64_t descriptors = open_descriptors();

	AWAIT(kpool_get_workers(outside, 0, workers, 1) == 1 && workers[0].blocked);

	asked = now();
	ASSERT_EQ(2, kpool_get_workers(outside, 0, workers, 4));
	EXPECT_EQ(stuck->run_tid, workers[0].tid);
	EXPECT_TRUE(workers[0].busy);
	EXPECT_STREQ("stuck", workers[0].label);
	EXPECT_GE(workers[0].busy_ns, asked - running);
	EXPECT_LE(workers[0].busy_ns, now() - begun);

	EXPECT_EQ(descriptors, open_descriptors());
	ASSERT_EQ(1, kpool_get_workers(outside, 1, workers, 4));
	EXPECT_FALSE(workers[0].busy || workers[0].blocked);
	EXPECT_STREQ("", workers[0].label);
	EXPECT_EQ(0, kpool_get_workers(outside, 2, workers, 4));
	kpool_destroy(outside);
}

TEST_F(labels, the_oldest_wait_is_that_of_any_priority)
{
	struct kpool *pool = make_named(1, 1, 8);
	struct probe *old = probe();
	int64_t queued, asked, wait;

	occupy(pool, 1);
	EXPECT_EQ(0, stats(pool).oldest_wait_ns);
	kpool_task_set_priority(&old->task, KPOOL_PRIORITY_LOW);
	give(pool, old);
	queued = now();
	linger();
	asked = now();
	give(pool, probe());
	EXPECT_GE(stats(pool).oldest_wait_ns, asked - queued);

	ASSERT_EQ(0, kpool_remove(pool, &old->task));
	wait = stats(pool).oldest_wait_ns;
	EXPECT_LE(wait, now() - asked);
	drain(pool);
	EXPECT_EQ(0, stats(pool).oldest_wait_ns);
}

TEST_HARNESS_MAIN
